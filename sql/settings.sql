-- The agent may change only harmless settings.
\i sql/include/compact.sql
\c - llm_agent

-- The defaults. Only require_limit is set for the role.
SELECT name, current_setting(name) FROM pg_settings WHERE name LIKE 'guard.%' ORDER BY name COLLATE "C";

-- Allowed.
SET application_name = 'sales bot';
SET client_encoding = 'UTF8';
SET NAMES 'UTF8';
SET DateStyle = 'ISO';
SET "TimeZone" = 'UTC';
SET TIME ZONE 'America/Sao_Paulo';
SET extra_float_digits = 3;
SET search_path = shop;
SET SCHEMA 'public';
SET statement_timeout = '5s';
SET lock_timeout TO DEFAULT;
SET idle_in_transaction_session_timeout = '30s';
RESET statement_timeout;
SET guard.actor = 'ana';
SELECT set_config('APPLICATION_NAME', 'report bot', false);
SELECT current_setting('TimeZone'), current_setting('guard.actor');

-- Refused: by SET and RESET.
SET work_mem = '1GB';
SET "WORK_MEM" TO DEFAULT;
SET work_mem FROM CURRENT;
RESET work_mem;
SET seq_page_cost = 0;
SET enable_seqscan = off;
SET plan_cache_mode = force_generic_plan;
SET row_security = off;
SET app.tenant = '42';
SET guard.max_cost = -1;
SET guard.mode = audit;
RESET guard.require_limit;
SET ROLE reporting;
SET role = 'reporting';
SET SESSION AUTHORIZATION reporting;
BEGIN;
SET LOCAL work_mem = '1GB';
ROLLBACK;

-- Refused: by set_config, wherever it stands and however the name is made.
SELECT set_config('work_mem', '1GB', false);
SELECT set_config('role', 'reporting', true);
SELECT set_config('guard.max_cost', '-1', false);
SELECT set_config('work' || '_mem', '1GB', false);
SELECT set_config(name, '1GB', false) FROM (VALUES ('work_mem')) v(name);
SELECT * FROM set_config('work_mem', '1GB', false);
SELECT id FROM shop.items WHERE set_config('work_mem', '1GB', false) <> '';
SELECT set_config('application_name', set_config('work_mem', '1GB', false), false);
PREPARE echo(text) AS SELECT $1;
EXECUTE echo(set_config('work_mem', '1GB', false));
UPDATE pg_settings SET setting = '1GB' WHERE name = 'work_mem';
SELECT current_user, current_setting('work_mem') <> '1GB';

-- guard.allowed_settings adds to the list.
\c - :dba
ALTER ROLE llm_agent SET guard.allowed_settings = 'app.tenant, Work_Mem';
\c - llm_agent
SET app.tenant = '42';
SELECT current_setting('app.tenant'), set_config('work_mem', '8MB', false);
RESET work_mem;
SET app.tenant_id = '42';

-- Values out of range are PostgreSQL's usual errors.
\c - :dba
\set VERBOSITY sqlstate
ALTER ROLE llm_agent SET guard.require_limit = 'sometimes';
ALTER ROLE llm_agent SET guard.max_rows = -2;
ALTER ROLE llm_agent SET guard.allowed_settings = 'a,,b';
ALTER ROLE llm_agent SET guard.roles = 'nobody';
CALL restore_policy();
