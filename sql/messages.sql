-- A message of several statements is judged whole, before its first one runs. \; joins statements.
\i sql/include/compact.sql
\set SHOW_ALL_RESULTS off
\c - llm_agent

-- Refused.
SELECT 1 \; SELECT 2;
SELECT id FROM shop.items \; SELECT id FROM shop.items;
DELETE FROM shop.items \; SELECT id FROM shop.items;
SELECT id FROM shop.items \; DELETE FROM shop.items;
SELECT id FROM shop.items \; /* ; */ \; \; SELECT 2;
BEGIN \; SELECT id FROM shop.items \; COMMIT;
SELECT count(*) FROM pg_class \; SELECT id FROM shop.items;
SELECT version() \; SELECT count(*) FROM pg_class, shop.items;
SHOW work_mem \; DROP TABLE shop.items;
SELECT version() \; SELECT query FROM pg_stat_activity;
SELECT version() \; SELECT pg_sleep(0) FROM pg_am;

-- The harmless first statement of a refused message has not run.
PREPARE kept AS SELECT 'still prepared';
DEALLOCATE kept \; SELECT id FROM shop.items;
EXECUTE kept;
DEALLOCATE kept \; SET work_mem = '1GB';
EXECUTE kept;
BEGIN;
COMMIT \; DROP TABLE shop.items;
SELECT 'the transaction is still open, and failed';

-- Ending a failed transaction opens no way in.
ROLLBACK \; SELECT salary FROM hr.salaries;
ROLLBACK;

-- Allowed: one statement, whatever surrounds it.
SELECT count(*) FROM shop.items \; \; ;
\; SELECT count(*) FROM shop.items;
SELECT count(*) FROM shop.items \; /* SELECT 2; /* nested; */ */ ;
SELECT ';', $$;$$, E'\';', 1 AS ";" FROM shop.items WHERE id = 1;

-- Allowed: only housekeeping and catalog queries.
SET application_name = 'bot' \; SET TIME ZONE 'UTC' \; SHOW application_name;
SELECT pg_advisory_unlock_all() \; CLOSE ALL \; UNLISTEN * \; RESET ALL;
SET SESSION AUTHORIZATION DEFAULT \; RESET ALL \; DEALLOCATE ALL \; DISCARD TEMP;
SELECT version() \; SELECT oid FROM pg_type \; SELECT relname FROM pg_class WHERE relname = 'items';
BEGIN \; SET LOCAL guard.request_id = 'q1' \; SAVEPOINT s \; COMMIT;
