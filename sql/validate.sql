-- guard.validate() gives the verdict that running the text would, and runs nothing.
\i sql/include/compact.sql
ALTER ROLE llm_agent SET guard.require_limit = on;
ALTER ROLE llm_agent SET guard.max_cost = 200;
CREATE MATERIALIZED VIEW shop.unfilled AS SELECT 1 AS n WITH NO DATA;
CREATE FUNCTION public.noisy() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'ran'; RETURN 1; END $$;
SELECT guard.allow_function('llm_agent', 'public.noisy');
GRANT SELECT ON shop.unfilled TO llm_agent;

-- The rules of a verdict, or PostgreSQL's own SQLSTATE.
\set rules 'jsonb_path_query_array(v, ''$.problems[*].rule''), jsonb_path_query_array(v, ''$.problems[*].sqlstate'')'
\c - llm_agent

SELECT guard.validate('SELECT id, name AS "Item", price::numeric(5, 2) FROM shop.items LIMIT 2') - 'cost';
SELECT guard.validate('SELECT name FROM customers LIMIT 1');
SELECT (guard.validate('SELECT nmae FROM shop.items LIMIT 1') #> '{problems, 0}') - 'fix';
SELECT guard.validate('SELECT nmae FROM shop.items LIMIT 1') #>> '{problems, 0, fix}' ~ '\mname\M';
SELECT (guard.validate('SELECT count(*) FROM shop.orders') -> 'cost')::numeric > 200;

PREPARE by_day(date) AS SELECT sum(item_id) FROM shop.orders WHERE placed_on > $1;
PREPARE top(int) AS SELECT * FROM shop.items LIMIT $1;
PREPARE names(text[]) AS SELECT count(*) FROM shop.items WHERE name = ANY ($1);

-- Each verdict leaves the transaction usable.
BEGIN;
SELECT text, :rules FROM unnest(ARRAY[
    '', ';', '-- nothing', NULL,
    'SELECT * FROM shop.orders',
    'SELECT * FROM shop.items LIMIT 999 + 2',
    'SELECT pg_sleep(1) FROM hr.salaries',
    'DELETE FROM shop.items',
    'SELECT 1; SELECT 2',
    'SET TIME ZONE ''UTC''; SHOW TimeZone',
    'SET TIME ZONE ''Mars''',
    'SET work_mem = ''1GB''',
    'SHOW nothing',
    'COMMIT',
    'SELEC 1',
    'SELECT 1 / 0',
    'SELECT $1',
    'SELECT count(*) FROM shop.unfilled',
    'EXPLAIN SELECT * FROM shop.orders, shop.unfilled',
    'EXPLAIN ANALYZE SELECT * FROM shop.orders',
    'DECLARE c CURSOR FOR SELECT * FROM shop.items',
    'FETCH nothing', 'CLOSE nothing', 'DEALLOCATE nothing', 'EXECUTE nothing', 'DEALLOCATE top',
    'PREPARE top AS SELECT 1',
    'PREPARE other AS SELECT $2::int',
    'PREPARE other AS SELECT * FROM hr.salaries LIMIT $1',
    'EXECUTE top(5)', 'EXECUTE top(5000)', 'EXECUTE top', 'EXECUTE top(pg_sleep(1)::text::int)',
    'EXECUTE names(1)',
    'EXECUTE by_day(''2030-01-01'')', 'EXECUTE by_day(current_date - 36500)',
    'SELECT guard.validate(''SELECT guard.validate(''''DROP TABLE t'''')'')'
]) text, guard.validate(text) v LIMIT 100;
EXECUTE top(1);
COMMIT;

-- Nothing runs and nothing is set.
SELECT text, guard.validate(text) -> 'ok' FROM unnest(ARRAY[
    'SELECT noisy()', 'EXPLAIN ANALYZE SELECT noisy()', 'SELECT * FROM noisy()',
    'SELECT (SELECT noisy()) FROM shop.visits WHERE seen_on = current_date + noisy() LIMIT 1',
    'EXECUTE by_day(current_date + noisy())',
    'SET search_path = hr', 'SELECT set_config(''search_path'', ''hr'', false)'
]) text LIMIT 100;
SHOW search_path;
SELECT noisy();

-- Only a superuser names another role, and gets that role's verdict.
SELECT guard.validate('SELECT 1', 'llm_agent') -> 'ok';
SELECT guard.validate('SELECT 1', 'reporting');
\c - :dba
SELECT :rules FROM guard.validate('SELECT * FROM shop.orders') v;
SELECT :rules FROM guard.validate('SELECT * FROM shop.orders', 'reporting') v;
SELECT guard.validate('SELECT 1', 'no_such_role');
SET ROLE reporting;
SELECT guard.validate('SELECT 1', 'llm_agent');
RESET ROLE;

-- Names resolve by the role's search_path, not by the caller's.
SET search_path = shop;
SELECT :rules FROM guard.validate('SELECT count(*) FROM items', 'llm_agent') v;
SET search_path = hr;
ALTER ROLE llm_agent SET search_path = shop;
SELECT :rules FROM guard.validate('SELECT count(*) FROM items', 'llm_agent') v;
SHOW search_path;
RESET search_path;

-- What the planner runs has the role's rights, and cannot regain the caller's.
CREATE FUNCTION public.run(command text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'as %', current_user;
    EXECUTE command;
    RETURN 1;
END $$;
CREATE FUNCTION public.folded(command text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
$$ BEGIN RETURN public.run(command); END $$;
SELECT guard.allow_function('llm_agent', 'public.folded');
SELECT command, guard.validate(format('SELECT public.folded(%L)', command), 'llm_agent') #>> '{problems, 0, sqlstate}'
FROM unnest(ARRAY[
    'SELECT 1', 'SELECT * FROM pg_authid', 'DELETE FROM shop.items', 'SET ROLE NONE',
    'RESET SESSION AUTHORIZATION', 'PREPARE planted AS SELECT 1'
]) command;
SELECT current_user = :'dba', current_setting('transaction_read_only');

DROP MATERIALIZED VIEW shop.unfilled;
DROP FUNCTION public.noisy, public.run, public.folded;
CALL restore_policy();
