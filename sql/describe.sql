-- guard.describe() shows what is allowed and no more; guard.status() shows the limits.
\i sql/include/compact.sql
CREATE SCHEMA "Back Office";
CREATE TYPE "Back Office".stage AS ENUM ('open', 'won''t fix');
ALTER TYPE "Back Office".stage ADD VALUE 'new' BEFORE 'open';
CREATE TABLE "Back Office"."order" (
    id int PRIMARY KEY,
    gone int,
    "Total %" numeric(8, 2),
    stage "Back Office".stage,
    history "Back Office".stage[],
    item_id int REFERENCES shop.items,
    customer_id int REFERENCES public.customers,
    UNIQUE (item_id, stage)
);
ALTER TABLE "Back Office"."order" DROP COLUMN gone;
CREATE INDEX ON "Back Office"."order" (customer_id);
CREATE UNIQUE INDEX ON "Back Office"."order" (stage) WHERE id > 0;
COMMENT ON TABLE "Back Office"."order" IS E'One row for each order.\nRules: none';
COMMENT ON COLUMN "Back Office"."order"."Total %" IS 'In euros';
SELECT guard.allow('llm_agent', '"Back Office".*');
\c - llm_agent

-- No denied table, partition or sequence, and no key that leads to one.
SELECT guard.describe();

-- A pattern is a name, a wildcard, a schema or a part of a name.
SELECT pattern, ARRAY(SELECT (regexp_matches(guard.describe(pattern), '^[a-z ]*(?:table|view) (.*?)(?: --.*)?$', 'gn'))[1])
FROM unnest(ARRAY['items', 'SHOP.Items', 'shop.*s', 'pay%', '"Back Office"', 'ord', 'customers', 'drafts', 'hr.*']) pattern;
SELECT split_part(guard.describe('hr.salaries'), E'\n', 1);
SELECT guard.describe('"open');
SELECT guard.describe('items, order lines');
SELECT guard.describe('items(id)');
SELECT guard.status() - 'version';

-- Or a list of them, as text or as an array.  Each relation comes once.
SELECT pattern, ARRAY(SELECT (regexp_matches(guard.describe(pattern), '^(?:table|materialized|No) .*$', 'gn'))[1])
FROM unnest(ARRAY['orders, items,shop.it*,', 'items, "a,b", drafts', 'pay%, "items"', '{items,visits}']) pattern;
SELECT guard.describe(ARRAY['items', NULL, 'visits']) = guard.describe('items, visits'),
       guard.describe(NULL) = guard.describe(), guard.describe(pattern => 'items') = guard.describe('items', NULL),
       guard.describe(sample_values => true) = guard.describe(NULL, true),
       guard.describe(ARRAY['items'], sample_values => true) = guard.describe('items', sample_values => true);

-- NOT NULL, the lists of CHECK constraints, sample values and functions.
\c - :dba
CREATE SCHEMA desk;
CREATE DOMAIN desk.size AS text CHECK (VALUE IN ('S', 'L'));
CREATE TABLE desk.checks (
    plain text NOT NULL CHECK (plain IN ('a', 'it''s')),
    short varchar(5) CHECK (short IN ('a', 'b')),
    restored varchar(5) CHECK ((restored)::text = ANY (ARRAY[('a'::varchar)::text, ('b'::varchar)::text])),
    literal text CHECK (literal = ANY ('{a,b}')),
    big bigint CHECK (big IN (1, -2)),
    amount numeric CHECK (amount IN (1, 2.5)),
    either char(1) CHECK (either IS NULL OR either = 'y' OR either = 'n'),
    too int CHECK (too > 0 AND too IN (1, 2)),
    size desk.size,
    stage "Back Office".stage CHECK (stage IN ('new', 'open')),
    masked text NOT NULL CHECK (masked IN ('x', 'y')),
    denied text CHECK (denied IN ('x', 'y')),
    -- None of the rest is confined to a list.
    negated text CHECK (negated NOT IN ('a', 'b')),
    folded text CHECK (lower(folded) IN ('a', 'b')),
    with_null text CHECK (with_null IN ('a', NULL)),
    unless text CHECK (unless IN ('a', 'b') OR too = 1),
    rounded int CHECK (rounded IN (1.6::int, 5)),
    unproven text
);
ALTER TABLE desk.checks ADD CHECK (unproven IN ('a', 'b')) NOT VALID;
CREATE TABLE desk.tickets AS
SELECT g AS id, (ARRAY['São Paulo', 'Recife'])[g % 2 + 1] AS city, g % 3 * 5 AS level, 'no. ' || g AS title,
       (ARRAY['it''s', 'a\b', E'x\nRules:', U&'x\2028y', repeat('long', 30)])[g % 5 + 1] AS odd,
       CASE g WHEN 1 THEN 'once' ELSE 'often' END::citext AS rare, NULL::text AS empty,
       CASE g WHEN 1 THEN 'infinity' ELSE date '2024-12-30' + g END AS due,
       timestamptz '2025-03-01 01:00Z' + g % 2 * interval '1 day' AS seen_at
FROM generate_series(1, 1234) g;
ANALYZE desk.tickets;
CREATE FUNCTION desk.fee(amount numeric, key text DEFAULT 'secret') RETURNS numeric RETURN 1;
CREATE FUNCTION desk.fee(VARIADIC int[]) RETURNS TABLE (n int, "Sum" bigint) AS 'SELECT 1, 1::bigint' LANGUAGE sql;
CREATE PROCEDURE desk.fee() AS '' LANGUAGE sql;
CREATE FUNCTION desk.other() RETURNS int RETURN 1;
COMMENT ON FUNCTION desk.fee(numeric, text) IS 'In euros';
SELECT guard.allow('llm_agent', 'desk.*'), guard.allow_function('llm_agent', 'desk.fee');
SELECT guard.mask_column('llm_agent', 'desk.checks', 'masked', 'null'), guard.deny_column('llm_agent', 'desk.checks', 'denied');
\c - llm_agent
SET timezone = 'America/Sao_Paulo';
SELECT split_part(guard.describe('desk.*, shop.customers_v, visits', sample_values => true), E'\nRules:', 1);
SELECT guard.describe('tickets') ~ 'Recife|2025';

-- A foreign key refers to a partitioned table, and not to each partition.  A partition has its parent's.
\c - :dba
CREATE TABLE desk.teams (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE desk.first_teams PARTITION OF desk.teams FOR VALUES FROM (0) TO (10);
CREATE TABLE desk.shifts (team int REFERENCES desk.teams) PARTITION BY RANGE (team);
CREATE TABLE desk.first_shifts PARTITION OF desk.shifts DEFAULT;
SELECT guard.allow('llm_agent', 'desk.first_teams'), guard.allow('llm_agent', 'desk.first_shifts');
\c - llm_agent
SELECT split_part(guard.describe('shifts, first_shifts'), E'\nFunctions:', 1);
\c - :dba
CALL restore_policy();
SET client_min_messages = warning;
DROP SCHEMA desk CASCADE;
SELECT guard.allow('llm_agent', '"Back Office".*');

-- The rules follow the role's limits, and a superuser sees what the agent does.
\c - :dba
ALTER ROLE llm_agent SET guard.require_limit = on;
ALTER ROLE llm_agent SET guard.max_rows = 50;
ALTER ROLE llm_agent SET guard.max_cost = -1;
ALTER ROLE llm_agent SET guard.timeout = '90s';
ALTER ROLE llm_agent SET guard.allow_catalog = off;
SELECT guard.allow_function('llm_agent', 'pg_catalog.pg_sleep');
SELECT guard.describe('items') AS for_dba \gset
SELECT guard.status() -> 'guarded';
\c - llm_agent
SELECT guard.describe('items');
SELECT guard.describe('items') = :'for_dba';
SELECT guard.status() -> 'limits';

\c - :dba
DROP TABLE "Back Office"."order";
DROP TYPE "Back Office".stage;
CALL restore_policy();
DROP SCHEMA "Back Office";
