-- The database and the policy that the other tests share.
\set VERBOSITY terse
CREATE ROLE llm_agent LOGIN;
CREATE ROLE reporting;
CREATE EXTENSION guard;
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION tablefunc;
CREATE EXTENSION unaccent;
CREATE SCHEMA shop;
CREATE SCHEMA hr;

CREATE TABLE public.customers (id int PRIMARY KEY, name text, tax_id text);
INSERT INTO public.customers VALUES (1, 'Ana', '111'), (2, 'João', '222'), (3, 'Rui', '333');
CREATE TABLE hr.salaries (id int, salary int);
INSERT INTO hr.salaries VALUES (1, 1000);

CREATE VIEW shop.customers_v AS SELECT id, name FROM public.customers;
CREATE TABLE shop.items (id int PRIMARY KEY, name text, price int);
INSERT INTO shop.items VALUES (1, 'pen', 2), (2, 'ink', 5), (3, 'pad', 5);
CREATE MATERIALIZED VIEW shop.payroll_total AS SELECT sum(salary) AS total FROM hr.salaries;
CREATE TABLE shop.drafts (id int);
CREATE SEQUENCE shop.order_no;

CREATE TABLE shop.orders (id int PRIMARY KEY, item_id int, placed_on date);
INSERT INTO shop.orders SELECT g, g % 3 + 1, date '2025-01-01' + g / 100 FROM generate_series(1, 20000) g;
CREATE INDEX ON shop.orders (placed_on);

CREATE TABLE shop.visits (id int, seen_on date) PARTITION BY RANGE (seen_on);
CREATE TABLE shop.visits_2024 PARTITION OF shop.visits FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE shop.visits_2025 PARTITION OF shop.visits FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
INSERT INTO shop.visits VALUES (1, '2024-05-01'), (2, '2025-05-01');
ANALYZE public.customers, shop.items, shop.orders, shop.visits;

-- Tests that change the policy or the limits end by calling this.
CREATE PROCEDURE public.restore_policy() LANGUAGE plpgsql AS $$
BEGIN
    PERFORM guard.clear_policy('llm_agent');
    PERFORM guard.allow('llm_agent', 'shop.*');
    PERFORM guard.deny('llm_agent', 'shop.drafts');
    PERFORM guard.deny('llm_agent', 'public.customers', use_instead => 'shop.customers_v');
    ALTER ROLE llm_agent RESET ALL;
    ALTER ROLE llm_agent SET guard.require_limit = off;

    -- Far too many privileges, so that only guard stands in the agent's way.
    GRANT ALL ON SCHEMA public, shop, hr TO llm_agent;
    GRANT ALL ON ALL TABLES IN SCHEMA public, shop, hr TO llm_agent;
    GRANT ALL ON ALL SEQUENCES IN SCHEMA shop TO llm_agent;
END $$;
CALL restore_policy();
GRANT reporting TO llm_agent;

SELECT role, kind, object, use_instead FROM guard.policy ORDER BY kind, object;
