-- A refusal lists every problem, in a message that stands alone and as JSON in DETAIL.
\i sql/include/compact.sql
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent
\set VERBOSITY default

-- One problem of each rule that is found before planning.
SELECT name FROM customers LIMIT 5;
\echo :SQLSTATE
SELECT pg_sleep(1);
SET work_mem = '1GB';
DROP TABLE shop.items;
SELECT * FROM shop.items;
SELECT * FROM shop.items LIMIT 5000;

-- Several at once.
DELETE FROM shop.drafts \; SELECT * FROM shop.items;
SELECT pg_sleep(1), nextval('shop.order_no') FROM customers, hr.salaries;

-- A problem is reported once, however often it occurs.
SELECT pg_sleep(1), pg_sleep(2) FROM hr.salaries a, hr.salaries b LIMIT 1;

-- PostgreSQL's own errors keep their code.
\set VERBOSITY sqlstate
SELEC 1;
SELECT nothing FROM shop.items LIMIT 1;
SELECT * FROM shop.nothing LIMIT 1;
SELECT 1 / 0;
\set VERBOSITY terse

-- The advice never offers a relation that is outside the policy.
\c - :dba
SET client_min_messages = error;
SELECT guard.deny('llm_agent', 'hr.salaries', use_instead => 'shop.drafts');
\c - llm_agent
SELECT * FROM hr.salaries LIMIT 1;

\c - :dba
CALL restore_policy();
