-- A small database and policy for the tests that need a real client.
CREATE ROLE llm_agent LOGIN;
CREATE SCHEMA shop;
CREATE TABLE shop.items AS SELECT g AS id FROM generate_series(1, 3) g;
CREATE TABLE shop.orders AS SELECT g AS id, date '2025-01-01' + g / 100 AS placed_on FROM generate_series(1, 20000) g;
CREATE INDEX ON shop.orders (placed_on);
CREATE TABLE public.secrets AS SELECT 'hidden' AS secret;
CREATE FUNCTION public.answer() RETURNS int LANGUAGE sql IMMUTABLE RETURN 42;
ANALYZE shop.items, shop.orders, public.secrets;

CREATE EXTENSION guard;
SELECT guard.allow('llm_agent', 'shop.*');

-- Too many privileges, so that only guard stands in the agent's way.
GRANT ALL ON ALL TABLES IN SCHEMA shop, public TO llm_agent;
