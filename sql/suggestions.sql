-- guard.stats and guard.suggestions, and the refusal for a missing grant.
\i sql/include/compact.sql
CREATE TABLE public."It's *odd*" (id int);
CREATE TABLE public.staff (id int, pay int);
CREATE VIEW shop.staff_v AS SELECT id FROM public.staff;
CREATE FUNCTION public."Late Fee"() RETURNS int LANGUAGE sql IMMUTABLE RETURN 1;
CREATE TABLE shop.ungranted (id int);
CREATE SCHEMA closed CREATE TABLE prices (id int, cost int);
SELECT guard.allow('llm_agent', 'closed.prices');
REVOKE ALL ON shop.ungranted FROM llm_agent;
REVOKE USAGE ON SCHEMA closed FROM llm_agent;
SELECT guard.reset_trace();

\c - llm_agent
TABLE shop.ungranted;
SELECT id FROM closed.prices;
SELECT guard.validate('TABLE shop.ungranted') -> 'problems' -> 0 ->> 'rule';
\o /dev/null
\set VERBOSITY sqlstate
TABLE "It's *odd*";
SELECT "Late Fee"(), pg_sleep(0) FROM "It's *odd*";
SELECT FROM staff, customers, shop.drafts, pg_authid, guard.rule;
-- One repair that works, with a ping in between, and one that does not.
SET guard.request_id = 'mended';
TABLE customers;
SELECT 1;
TABLE shop.customers_v;
SET guard.request_id = 'lost';
SELECT nope FROM shop.items;
SELECT 1;
TABLE customers;
TABLE shop.items;
\o
\set VERBOSITY terse

\c - :dba
\pset tuples_only off
SELECT role, rule, statements, allowed, refused, failed, refusal_rate, repairs, repair_rate, dropped FROM guard.stats;
SELECT rule, object, refusals, sql, advice FROM guard.suggestions WHERE object <> 'guard.max_cost';
\pset tuples_only on
SELECT sql FROM guard.suggestions WHERE object = 'guard.max_cost';

-- The calls work, and what they mend leaves the list.
SELECT string_to_table(sql, '; ') FROM guard.suggestions WHERE object <> 'guard.max_cost' \gexec
SELECT object, advice FROM guard.suggestions WHERE object <> 'guard.max_cost';
SET ROLE llm_agent;
SELECT "Late Fee"(), pg_sleep(0), count(*)
FROM (TABLE "It's *odd*" UNION TABLE shop.ungranted UNION TABLE shop.drafts UNION SELECT id FROM closed.prices) s;
RESET ROLE;

SELECT guard.forget('llm_agent', 'public.staff'), guard.allow('llm_agent', 'public.staff'),
       guard.deny_column('llm_agent', 'public.staff', 'pay');
SET ROLE llm_agent;
TABLE staff;
RESET ROLE;
SELECT object, sql, advice FROM guard.suggestions WHERE rule = 'column_not_allowed';

-- Column grants are enough for the columns that they cover.
REVOKE ALL ON closed.prices FROM llm_agent;
GRANT SELECT (id) ON closed.prices TO llm_agent;
SET ROLE llm_agent;
SELECT count(id) FROM closed.prices;
SELECT count(cost) FROM closed.prices;
RESET ROLE;

SELECT guard.reset_trace();
SELECT count(*) FROM guard.stats;
DROP VIEW shop.staff_v;
DROP TABLE public."It's *odd*", public.staff, shop.ungranted, closed.prices;
DROP FUNCTION public."Late Fee";
DROP SCHEMA closed;
CALL restore_policy();
