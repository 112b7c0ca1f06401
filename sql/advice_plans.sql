-- A costly plan names its cause, along with the query's other problems.
\i sql/include/compact.sql
-- Estimates differ between versions, so they are masked.
\set VERBOSITY sqlstate
\set masked 'SELECT regexp_replace(:''LAST_ERROR_MESSAGE'', ''(pairs about|is) [0-9]+([,.][0-9]+)*'', ''\\1 N'', ''g'');'
CREATE TABLE hr.logins AS
SELECT g AS id, timestamp '2025-01-01' + g * interval '10 min' AS at FROM generate_series(1, 20000) g;
CREATE INDEX ON hr.logins (at);
ANALYZE hr.logins;
CREATE VIEW shop.logins_v AS SELECT id, at AS logged_at FROM hr.logins;
CREATE VIEW shop.login_ids_v AS SELECT id FROM hr.logins;
CREATE VIEW shop.login_days_v AS SELECT id, at AS logged_at, at::date AS day FROM hr.logins;
CREATE VIEW shop.login_ranks_v AS
SELECT (SELECT count(*) FROM hr.logins b WHERE b.id < a.id) AS rank FROM hr.logins a;
GRANT SELECT ON shop.logins_v, shop.login_ids_v, shop.login_days_v, shop.login_ranks_v TO llm_agent;
ALTER ROLE llm_agent SET guard.max_cost = 100;
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent

-- It lacks a LIMIT, and would be too expensive with one.
SELECT item_id, count(*) FROM shop.orders GROUP BY 1;
:masked

-- A LIMIT is all that it lacks.
SELECT id FROM shop.orders;
:masked

-- The big scan and the column that would narrow it, under the view's names and never the table's.
SELECT sum(id) FROM shop.logins_v;
:masked
SELECT sum(id) FROM shop.login_ids_v;
:masked

-- Filters that defeat the index.
SELECT sum(id) FROM shop.logins_v WHERE logged_at::date = '2025-02-03';
:masked
SELECT sum(id) FROM shop.logins_v WHERE date_trunc('month', logged_at) = '2025-02-01';
:masked
SELECT sum(id) FROM shop.logins_v WHERE extract(year FROM logged_at) = 2025;
:masked
SELECT sum(id) FROM shop.login_days_v WHERE day = '2025-02-03';
:masked

-- A period that is too long.
SELECT sum(id) FROM shop.logins_v WHERE logged_at >= '2025-01-02';
:masked

-- A join without a condition.
SELECT count(*) FROM shop.orders, shop.logins_v;
:masked

-- A subquery that is the view's, and one that is the agent's.
SELECT max(rank) FROM shop.login_ranks_v;
:masked
SELECT count(*) FROM shop.logins_v WHERE id NOT IN (SELECT generate_series(1, 1000000));
:masked

-- A LIMIT makes the scan look cheap, and the timeout gives the same advice.  No row passes the
-- filter, and pg_sleep makes the scan outlast the timeout on any machine.
\c - :dba
SELECT FROM guard.allow_function('llm_agent', 'pg_catalog.pg_sleep');
ALTER ROLE llm_agent RESET guard.max_cost;
ALTER ROLE llm_agent SET cpu_tuple_cost = 5; -- as if the table were big
ALTER ROLE llm_agent SET guard.timeout = '2s';
\c - llm_agent
SELECT id FROM shop.logins_v WHERE logged_at::date = '2025-02-03' AND pg_sleep(id)::text = 'x' LIMIT 1;
:masked

\c - :dba
DROP VIEW shop.logins_v, shop.login_ids_v, shop.login_days_v, shop.login_ranks_v;
DROP TABLE hr.logins;
CALL restore_policy();
