-- A function is judged however the query reaches it.
\i sql/include/compact.sql
CREATE SCHEMA lib;
GRANT USAGE ON SCHEMA lib TO llm_agent;
SET search_path = lib;
CREATE FUNCTION one() RETURNS int LANGUAGE sql IMMUTABLE RETURN 1;
CREATE FUNCTION label(shop.items) RETURNS text LANGUAGE sql IMMUTABLE RETURN $1.name;
CREATE FUNCTION plus(int, int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + $2;
CREATE AGGREGATE total(int) (SFUNC = plus, STYPE = int, INITCOND = 0);

-- A type whose cast and whole ordering are the database's own functions.
CREATE TYPE box3 AS (n int);
CREATE FUNCTION to_box(int) RETURNS box3 LANGUAGE sql IMMUTABLE AS 'SELECT ROW($1)::lib.box3';
CREATE CAST (int AS box3) WITH FUNCTION to_box AS IMPLICIT;
CREATE FUNCTION below(box3, box3) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1.n < $2.n;
CREATE FUNCTION same(box3, box3) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1.n = $2.n;
CREATE FUNCTION above(box3, box3) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1.n > $2.n;
CREATE FUNCTION compare(box3, box3) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1.n - $2.n;
CREATE OPERATOR < (FUNCTION = below, LEFTARG = box3, RIGHTARG = box3);
CREATE OPERATOR = (FUNCTION = same, LEFTARG = box3, RIGHTARG = box3);
CREATE OPERATOR > (FUNCTION = above, LEFTARG = box3, RIGHTARG = box3);
CREATE OPERATOR CLASS box3_ops DEFAULT FOR TYPE box3 USING btree
AS OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 compare(box3, box3);
CREATE TABLE shop.boxes AS SELECT to_box(g) AS b FROM generate_series(1, 2) g;
GRANT SELECT ON shop.boxes TO llm_agent;
\c - llm_agent
SET search_path = lib;

-- Refused: a call, in any clause.
SELECT id FROM shop.items WHERE id = one();
SELECT 1 FROM shop.items i JOIN shop.items j ON i.id = one();
SELECT 1 FROM shop.items GROUP BY id + one();
SELECT 1 FROM shop.items HAVING count(*) > one();
SELECT id FROM shop.items ORDER BY id + one();
SELECT id FROM shop.items OFFSET one();
SELECT abs(coalesce(1, (ARRAY[1])[one()]));
SELECT CASE WHEN false THEN one() END;
VALUES (1), (one());
WITH unused AS (SELECT one()) SELECT 1;
SELECT count(*) FILTER (WHERE id = one()) FROM shop.items;
SELECT array_agg(id ORDER BY id + one()) FROM shop.items;
SELECT percentile_disc(one()) WITHIN GROUP (ORDER BY id) FROM shop.items;
SELECT sum(id) OVER (PARTITION BY one()) FROM shop.items;
SELECT sum(id) OVER (ROWS one() PRECEDING) FROM shop.items;
SELECT i.label FROM shop.items i;

-- Refused: in FROM, and in TABLESAMPLE.
SELECT * FROM one();
SELECT * FROM ROWS FROM (generate_series(1, 2), one()) WITH ORDINALITY;
SELECT * FROM shop.items i, LATERAL plus(i.id, 1);
SELECT id FROM shop.items TABLESAMPLE SYSTEM (one());
SELECT id FROM shop.items TABLESAMPLE SYSTEM (100) REPEATABLE (one());

-- Refused: as an aggregate or a window function.
SELECT total(id) FROM shop.items;
SELECT total(id) OVER () FROM shop.items;

-- Refused: behind a cast.
SELECT 1::box3;
SELECT ARRAY[id]::box3[] FROM shop.items;
SELECT array_agg(id)::box3[] FROM shop.items;

-- Refused: behind an operator.
SELECT b < b FROM shop.boxes;
SELECT b OPERATOR(lib.=) ANY (ARRAY[b]) FROM shop.boxes;
SELECT b IN (SELECT b FROM shop.boxes) FROM shop.boxes;
SELECT b IS DISTINCT FROM b FROM shop.boxes;
SELECT nullif(b, b) FROM shop.boxes;
SELECT CASE b WHEN b THEN 1 END FROM shop.boxes;
SELECT (b, 1) < (b, 2) FROM shop.boxes;
SELECT 1 FROM shop.boxes x JOIN shop.boxes y USING (b);

-- Refused: behind sorting and grouping.
SELECT b FROM shop.boxes ORDER BY b USING >;
SELECT b FROM shop.boxes ORDER BY b;
SELECT b FROM shop.boxes GROUP BY b;
SELECT DISTINCT b FROM shop.boxes;
SELECT b FROM shop.boxes UNION SELECT b FROM shop.boxes;
SELECT count(DISTINCT b) FROM shop.boxes;
SELECT rank() OVER (ORDER BY b) FROM shop.boxes;
SELECT greatest(b, b) FROM shop.boxes;

-- Refused: in a cursor, and in the arguments of EXECUTE.
DECLARE ones CURSOR WITH HOLD FOR SELECT one();
PREPARE echo(int) AS SELECT $1;
PREPARE echo_box(box3) AS SELECT $1;
EXECUTE echo(one());
EXECUTE echo(length(pg_sleep(0)::text));
EXPLAIN EXECUTE echo(one());
EXECUTE echo_box(1);

-- Allowed: the same table and statement, with none of those functions.
SELECT b FROM shop.boxes ORDER BY (b).n DESC;
SELECT count(*) FROM (SELECT b FROM shop.boxes UNION ALL SELECT b FROM shop.boxes) u;
EXECUTE echo(abs(-1) + 1);

-- Allowed, once the DBA says so.
\c - :dba
SELECT guard.allow_function('llm_agent', 'lib.*');
\c - llm_agent
SELECT lib.total(id), 1::lib.box3 FROM shop.items;
SELECT DISTINCT b FROM shop.boxes ORDER BY b DESC;

\c - :dba
SET client_min_messages = warning;
DROP TABLE shop.boxes;
DROP SCHEMA lib CASCADE;
CALL restore_policy();
