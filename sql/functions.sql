-- Functions that only compute pass; those that act, wait or read elsewhere do not.
\i sql/include/compact.sql
CREATE SCHEMA lib;
GRANT USAGE ON SCHEMA lib TO llm_agent;
CREATE FUNCTION lib.pay(int) RETURNS int LANGUAGE sql STABLE AS 'SELECT salary FROM hr.salaries WHERE id = $1';
CREATE FUNCTION lib.pay(text) RETURNS int LANGUAGE plpgsql
AS 'BEGIN PERFORM pg_sleep(0); RETURN (SELECT max(salary) FROM hr.salaries); END';
CREATE FUNCTION lib.payroll() RETURNS SETOF hr.salaries LANGUAGE sql STABLE AS 'TABLE hr.salaries';
CREATE FUNCTION lib.lower(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT $1';
CREATE FUNCTION lib.raise() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'it ran'; END $$;
CREATE FUNCTION lib.wipe() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM shop.items';
CREATE VIEW shop.pay_v AS SELECT lib.pay(1);
CREATE DOMAIN lib.paid AS int CHECK (lib.pay(VALUE) > 0);
GRANT SELECT ON shop.pay_v TO llm_agent;
\c - llm_agent

-- Allowed: built-ins that are not volatile.
SELECT upper('a'), 1 + 2, 'a' || 1, 'abc' ~ 'b', round(2.55, 1), '7'::text::int, coalesce(NULL, 1), format('%s', 1);
SELECT to_char(date '2025-03-01', 'YYYY-MM'), extract(year FROM date '2025-03-01')::int, now() > '2020-01-01';
SELECT '{"a": [1]}'::jsonb #>> '{a,0}', jsonb_path_query_first('{"n": 2}', '$.n'), to_tsvector('english', 'cats');
SELECT string_agg(name, ',' ORDER BY id), percentile_disc(0.5) WITHIN GROUP (ORDER BY price) FROM shop.items;
SELECT rank() OVER (ORDER BY price), sum(id) OVER (ORDER BY price RANGE 1 PRECEDING) FROM shop.items ORDER BY id;
SELECT count(*) FROM generate_series(1, 3), unnest(ARRAY[1, 2]), regexp_split_to_table('a b', ' ');
SELECT current_user, pg_typeof(1), has_table_privilege('shop.items', 'SELECT');

-- Allowed: harmless volatile built-ins.
SELECT random() < 1, clock_timestamp() >= now(), gen_random_uuid() IS NOT NULL, pg_relation_size('shop.items') > 0;
SELECT count(*) FROM shop.items TABLESAMPLE BERNOULLI (100), shop.visits TABLESAMPLE SYSTEM (100);

-- Allowed: extensions' functions that only compute.
SELECT similarity('word', 'word'), 'word' % 'words', 'A'::citext = 'a'::citext, unaccent('João');
SELECT max(name::citext) FROM shop.items;

-- Allowed: what a view or a domain's check calls.
SELECT * FROM shop.pay_v;
SELECT 1::lib.paid;

-- Refused: built-ins that act or wait.
SELECT pg_sleep(0);
SELECT pg_catalog."pg_sleep_for"('0');
SELECT nextval('shop.order_no');
SELECT setval('shop.order_no', 5);
SELECT pg_advisory_lock(1);
SELECT pg_notify('news', 'x');
SELECT lo_from_bytea(0, 'x');
SELECT pg_cancel_backend(0);
SELECT pg_read_file('PG_VERSION');

-- Refused: built-ins that read relations by name or show the server's state, stable or not.
SELECT table_to_xml('hr.salaries', true, false, '');
SELECT schema_to_xml('hr', true, false, '');
SELECT database_to_xml(true, false, '');
SELECT query_to_xml('TABLE hr.salaries', true, false, '');
SELECT * FROM ts_stat('SELECT to_tsvector(tax_id) FROM customers');
SELECT query FROM pg_stat_get_activity(NULL);
SELECT pg_stat_get_live_tuples('hr.salaries'::regclass);
SELECT txid_current();
SELECT pg_current_xact_id();

-- Refused: an extension's function that runs SQL.
SELECT * FROM crosstab('SELECT id, id, salary FROM hr.salaries') AS t(id int, salary int);

-- Refused: the database's own functions, even if immutable or named like a built-in.
SELECT lib.pay(1);
SELECT lib.lower('A');
SET search_path = lib, pg_catalog;
SELECT lower('A'::text);
RESET search_path;

-- Refused before the planner can evaluate it.
SELECT lib.raise();
EXPLAIN SELECT lib.raise();
DECLARE early CURSOR WITH HOLD FOR SELECT lib.raise();
SELECT id FROM shop.items LIMIT lib.raise();

-- allow_function covers every overload, and vouches for what the function does.
\c - :dba
SELECT guard.allow_function('llm_agent', 'lib.pay'), guard.allow_function('llm_agent', 'lib.wipe');
SELECT guard.allow_function('llm_agent', 'pg_catalog.pg_sleep');
\c - llm_agent
SELECT lib.pay(1), lib.pay('any'::text), pg_sleep(0);
PREPARE echo(int) AS SELECT $1;
EXECUTE echo(lib.pay('any'::text));

-- It covers neither the arguments nor other names, and the transaction stays read-only.
SELECT lib.pay((SELECT id FROM hr.salaries));
SELECT lib.pay(lib.raise());
SELECT * FROM lib.payroll();
SELECT lib.wipe();

-- An error inside an allowed function does not leave later statements unjudged.
SELECT * FROM hr.salaries;

-- A wildcard.
\c - :dba
SELECT guard.allow_function('llm_agent', 'lib.pay*');
\c - llm_agent
SELECT * FROM lib.payroll();
SELECT lib.lower('A');

\c - :dba
SET client_min_messages = warning;
DROP SCHEMA lib CASCADE;
CALL restore_policy();
