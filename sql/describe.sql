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
SELECT guard.status() - 'version';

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
