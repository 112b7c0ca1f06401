-- What shows only while a query runs is refused then, and the connection goes on.
\i sql/include/compact.sql
ALTER ROLE llm_agent SET guard.max_rows = 2;
ALTER ROLE llm_agent SET guard.max_result_size = '1kB';
ALTER ROLE llm_agent SET guard.max_query_size = 150;
ALTER ROLE llm_agent SET guard.max_temp_size = '100kB';
ALTER ROLE llm_agent SET work_mem = '64kB';
\c - llm_agent

SELECT id FROM shop.items ORDER BY id;
SELECT repeat(name, 400) FROM shop.items WHERE id = 1;
SELECT md5(id::text) FROM shop.orders ORDER BY 1 OFFSET 19999;
SELECT count(*) FROM shop.orders WHERE id IN (1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009, 1010, 1011, 1012, 1013, 1014, 1015, 1016, 1017, 1018, 1019);

-- A cursor's fetches count together.
BEGIN;
DECLARE items CURSOR FOR SELECT id FROM shop.items ORDER BY id;
FETCH 2 FROM items;
FETCH 1 FROM items;
ROLLBACK;

-- The role can shorten its time, but not lengthen it.
SET statement_timeout = 0;
SHOW statement_timeout;
SET statement_timeout = '500ms';
\set VERBOSITY sqlstate
WITH RECURSIVE r(n) AS (SELECT 1::bigint UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r;
\set VERBOSITY terse

-- A result that fills the highest LIMIT may not be the whole answer.
\c - :dba
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent
SELECT id FROM shop.items ORDER BY id LIMIT 2;

\c - :dba
ALTER ROLE llm_agent SET guard.mode = block;
\c - llm_agent
SELECT count(*) FROM shop.items;
SELECT 1;

\c - :dba
CALL restore_policy();
