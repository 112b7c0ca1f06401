-- The built-in functions that are not immutable, and the catalogs, that pass with no rule are
-- exactly those in sql/include/census.txt. Review any name that this test reports, then either
-- refuse it in src/policy/defaults.c or add it there.
\i sql/include/compact.sql
\set ECHO none
CREATE TYPE census_enum AS ENUM ();
BEGIN;
CREATE SCHEMA census;
CREATE EXTENSION dblink SCHEMA census;
SET LOCAL search_path = census;

SELECT dblink_connect(format('host=%L port=%s dbname=%L user=llm_agent',
    coalesce(nullif(current_setting('unix_socket_directories'), ''), 'localhost'),
    current_setting('port'), current_database()));

-- PREPARE has the query judged without running it. Any error but the rule's refusal ends the test.
CREATE FUNCTION passes(query text, rule text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM dblink_exec('PREPARE probe AS ' || query);
    PERFORM dblink_exec('DEALLOCATE probe');
    RETURN true;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    IF SQLSTATE = '42Q01' AND detail ~ rule THEN
        RETURN false;
    END IF;
    RAISE 'no verdict on %: %', query, SQLERRM;
END $$;

CREATE FUNCTION argument_of(type regtype) RETURNS text
RETURN CASE
    WHEN type::text IN ('"any"', 'anyelement', 'anynonarray', 'anycompatible') THEN 'NULL::int'
    WHEN type::text IN ('anyarray', 'anycompatiblearray') THEN 'NULL::int[]'
    WHEN type::text IN ('anyrange', 'anycompatiblerange') THEN 'NULL::int4range'
    WHEN type::text IN ('anymultirange', 'anycompatiblemultirange') THEN 'NULL::int4multirange'
    WHEN type::text = 'anyenum' THEN 'NULL::public.census_enum'
    ELSE 'NULL::' || format_type(type, -1)
END;

CREATE FUNCTION call_of(p pg_proc) RETURNS text
RETURN format('SELECT %s.%I(%s)', p.pronamespace::regnamespace, p.proname, (
    SELECT string_agg(
        CASE WHEN n = p.pronargs AND p.provariadic NOT IN (0, '"any"'::regtype) THEN 'VARIADIC ' ELSE '' END
            || argument_of(type), ', ' ORDER BY n)
    FROM unnest(p.proargtypes) WITH ORDINALITY a (type, n)));

-- SQL cannot call a function that takes or returns the type internal. set_config is judged by its setting.
CREATE TABLE probed AS
SELECT 'function' AS kind, proname::text AS name, passes(call_of(p), 'function_not_allowed') AS passes
FROM pg_proc p
WHERE oid < 16384 AND provolatile <> 'i' AND proname <> 'set_config'
    AND 'internal'::regtype <> ALL (proargtypes::oid[] || prorettype)
UNION ALL
SELECT relnamespace::regnamespace::text, relname, passes('SELECT FROM ' || oid::regclass, 'relation_not_allowed')
FROM pg_class WHERE oid < 16384 AND relkind IN ('r', 'v');

CREATE VIEW passing AS
SELECT kind, name || CASE WHEN count(*) > 1 THEN '*' || count(*) ELSE '' END AS name
FROM probed WHERE passes GROUP BY kind, probed.name;

CREATE TABLE lines (line text);
\copy lines FROM 'sql/include/census.txt'
CREATE VIEW reviewed AS
SELECT part[1] AS kind, string_to_table(part[4], ' ') AS name
FROM lines, regexp_match(line, '^(\w+) (\d+)-(\d+): (.*)') part
WHERE current_setting('server_version_num')::int / 10000 BETWEEN part[2]::int AND part[3]::int;

SELECT kind, 'some pass: ' || bool_or(passes), 'some are refused: ' || bool_or(NOT passes)
FROM probed GROUP BY kind ORDER BY kind;
SELECT 'passes, but was not reviewed', * FROM (TABLE passing EXCEPT TABLE reviewed) names ORDER BY kind, name;
SELECT 'was reviewed, but does not pass', * FROM (TABLE reviewed EXCEPT TABLE passing) names ORDER BY kind, name;

SELECT dblink_disconnect();
ROLLBACK;
DROP TYPE census_enum;
