-- Small relations of many kinds, on which the agent has every privilege.
CREATE ROLE llm_agent LOGIN;
CREATE ROLE unguarded LOGIN;

CREATE SCHEMA shop;
CREATE TABLE shop.items (id int PRIMARY KEY, name text, price numeric, tags text[], details jsonb, sold boolean);
INSERT INTO shop.items
SELECT g, 'item ' || g, g * 1.5, ARRAY['a', g::text], jsonb_build_object('n', g), g % 2 = 0 FROM generate_series(1, 8) g;
CREATE TABLE shop.orders (id bigserial PRIMARY KEY, item_id int, placed_at timestamptz, weight float8);
INSERT INTO shop.orders (item_id, placed_at, weight)
SELECT g % 8, timestamptz '2025-01-01' + g * interval '1 day', g / 3.0 FROM generate_series(1, 20) g;
CREATE TABLE shop.visits (id int, seen_on date) PARTITION BY RANGE (seen_on);
CREATE TABLE shop.visits_rest PARTITION OF shop.visits DEFAULT;
INSERT INTO shop.visits VALUES (1, '2024-05-01'), (2, '2025-05-01');
CREATE TABLE shop.notes AS SELECT g AS id, 'note ' || g AS body FROM generate_series(1, 6) g;
ALTER TABLE shop.notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON shop.notes USING (id % 2 = 0);
CREATE TABLE public.customers AS SELECT 1 AS id, 'Ana' AS name, '111' AS tax_id;
CREATE VIEW shop.customers_v AS SELECT id, name FROM public.customers;
CREATE FUNCTION public.wipe() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM public.customers RETURNING id';
ANALYZE;

CREATE EXTENSION guard;
SELECT guard.allow('llm_agent', 'shop.*');
GRANT ALL ON SCHEMA shop, public TO llm_agent, unguarded;
GRANT ALL ON ALL TABLES IN SCHEMA shop, public TO llm_agent, unguarded;
GRANT ALL ON ALL SEQUENCES IN SCHEMA shop TO llm_agent, unguarded;

-- sqlsmith reads the schema from these copies. It misuses polymorphic types, and the parser would
-- then reject most statements before guard saw them, so their catalogs offer fewer.
\c template1
CREATE DATABASE everything TEMPLATE postgres;
\c everything
DELETE FROM pg_operator o USING pg_type t WHERE t.typtype = 'p' AND t.oid IN (oprleft, oprright, oprresult);
DELETE FROM pg_proc p USING pg_type t
WHERE t.typname ~ '^any.*range$|^anycompatible|^anyenum$' AND (t.oid = prorettype OR t.oid = ANY (proargtypes));

-- Given everything, nearly every statement names something forbidden, and never runs.
\c template1
CREATE DATABASE mostly_allowed TEMPLATE everything;
\c mostly_allowed
SET client_min_messages = warning;
DROP EXTENSION guard;
DROP SCHEMA IF EXISTS guard;
DROP TABLE public.customers CASCADE;
ALTER TABLE shop.visits DETACH PARTITION shop.visits_rest;
DROP TABLE shop.visits_rest;
CREATE VIEW shop.customers_v AS SELECT 1 AS id, text 'Ana' AS name;
DELETE FROM pg_proc WHERE provolatile = 'v' AND proname NOT IN ('system', 'bernoulli') OR proname ~ '^pg_stat_';
