-- Each reference to a relation must be narrowed on its required column.
\i sql/include/compact.sql
CREATE TABLE shop.logs (tag varchar(10), n int, ok boolean, during daterange, "At" timestamptz, tags text[]);
CREATE VIEW shop.orders_v AS TABLE shop.orders;
SELECT guard.allow('llm_agent', 'shop.logs'), guard.allow('llm_agent', 'shop.orders_v'),
       guard.allow('llm_agent', 'shop.visits_2025');
SELECT guard.require_filter('llm_agent', 'shop.visits', 'seen_on');

-- Each call lists the queries that get another verdict than the one given.
CREATE FUNCTION pg_temp.misjudged(rule text, template text, VARIADIC parts text[]) RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT part || ': ' || verdict
    FROM unnest(parts) part, guard.validate(format(template, part), 'llm_agent') verdict
    WHERE coalesce(verdict #>> '{problems,0,rule}', 'ok') <> rule
$$;
SELECT left(pg_temp.misjudged('ok', 'SELECT FROM shop.visits WHERE %s', 'true'), 4);

SELECT pg_temp.misjudged('ok', 'SELECT FROM shop.visits v WHERE %s',
    $$seen_on = '2025-01-01'$$, $$'2025-01-01' < seen_on$$, 'seen_on >= now() - interval ''1 day''',
    $$seen_on BETWEEN SYMMETRIC '2025-02-01' AND '2025-01-01'$$,
    $$seen_on BETWEEN '-infinity' AND current_date$$,
    $$seen_on IN ('2025-01-01', current_date)$$, $$seen_on = ANY ('{2025-01-01}')$$,
    $$seen_on <@ daterange('2025-01-01', NULL)$$, $$'[2025-01-01,2025-02-01)'::daterange @> seen_on$$,
    'seen_on = current_date OR (id = 1 AND seen_on > current_date)', 'seen_on = current_date OR false',
    'seen_on > current_date OR seen_on IS NULL', 'NOT seen_on < current_date',
    'NOT (seen_on <> current_date OR id = 1)', 'NOT seen_on NOT IN (current_date, current_date - 1)',
    '(seen_on = current_date) IS TRUE', 'seen_on IS NOT DISTINCT FROM current_date',
    '(seen_on, id) > (current_date, 1)', '(id, seen_on) = (1, current_date)', 'seen_on::timestamp > now()',
    'CASE WHEN id = 1 THEN seen_on = current_date ELSE seen_on > current_date END',
    'seen_on = (SELECT max(placed_on) FROM shop.orders)',
    $$seen_on > coalesce((SELECT max(placed_on) FROM shop.orders), '-infinity')$$,
    $$seen_on >= coalesce(nullif('', '')::date, current_date)$$,
    '(id, seen_on) IN (SELECT id, placed_on FROM shop.orders WHERE id = 1)',
    'EXISTS (SELECT FROM shop.orders WHERE placed_on = seen_on AND placed_on = current_date)');

SELECT pg_temp.misjudged('filter_required', 'SELECT FROM shop.visits v WHERE %s',
    'id = 1', 'seen_on IS NOT NULL', 'seen_on <> current_date', 'NOT seen_on = current_date',
    'seen_on NOT IN (current_date, current_date - 1)', 'seen_on NOT BETWEEN current_date AND current_date',
    'seen_on IS DISTINCT FROM current_date', 'seen_on = seen_on', 'seen_on >= seen_on - 1',
    'seen_on IN (seen_on, current_date)', 'seen_on = (SELECT v.seen_on)', 'seen_on IN (SELECT v.seen_on)',
    'seen_on = coalesce(NULL, seen_on)', 'seen_on > current_date - id',
    $$seen_on > '-infinity'$$, $$seen_on < 'infinity'::timestamp - interval '1 day'$$,
    $$seen_on < 'Infinity'::text::date$$, $$seen_on < (SELECT date 'infinity')$$,
    $$seen_on < ANY ('{2025-01-01,infinity}')$$, $$seen_on = ALL ('{}')$$,
    $$seen_on <@ '(,)'::daterange$$, $$seen_on <@ daterange(NULL, 'infinity')$$,
    'seen_on = current_date OR true', 'seen_on = current_date OR id > 0',
    'seen_on < current_date OR seen_on >= current_date', 'seen_on IS NULL OR seen_on IS NOT NULL',
    'NOT (seen_on < current_date AND id = 1)', '(seen_on = current_date) IS NOT NULL',
    '(seen_on = current_date) IS NOT TRUE', '(id, seen_on) > (0, current_date)',
    $$seen_on::text LIKE '%'$$, 'extract(year FROM seen_on) > 0',
    'seen_on NOT IN (SELECT placed_on FROM shop.orders)', 'seen_on = (SELECT max(seen_on + 0) FROM shop.visits)',
    'NOT EXISTS (SELECT WHERE seen_on = current_date)', 'EXISTS (SELECT count(*) WHERE v.seen_on = current_date)');

-- A plain comparison with a constant vouches only for its own column, in its own reference.
SELECT pg_temp.misjudged('ok', 'SELECT FROM shop.visits WHERE %s',
    $$id = 1 AND (id > 0 AND seen_on >= '2025-01-01')$$, $$seen_on < 'infinity' AND seen_on > '2025-01-01'$$);
SELECT pg_temp.misjudged('filter_required', '%s',
    $$SELECT FROM shop.visits WHERE id = 1 AND seen_on <> '2025-01-01'$$,
    $$SELECT FROM shop.visits WHERE seen_on = '2025-01-01' OR id = 1$$,
    $$SELECT FROM shop.visits a, shop.visits b WHERE a.seen_on = '2025-01-01'$$,
    $$SELECT (SELECT count(*) FROM shop.visits) FROM shop.visits WHERE seen_on = '2025-01-01'$$,
    $$WITH whole AS (TABLE shop.visits) SELECT FROM shop.visits WHERE seen_on = '2025-01-01'$$);

-- date_trunc() is as good as the column, unless its unit can undo that.
SELECT pg_temp.misjudged('ok', 'SELECT FROM shop.visits WHERE %s',
    $$date_trunc('month', seen_on) = '2025-05-01'$$, $$now() - interval '1 day' < date_trunc('week', seen_on::timestamp)$$,
    $$date_trunc('day', seen_on, 'UTC')::date IN (current_date, current_date - 1)$$,
    $$date_trunc('month', seen_on) = date_trunc('month', current_date)$$);
SELECT pg_temp.misjudged('filter_required', 'SELECT FROM shop.visits WHERE %s',
    $$date_trunc('month', seen_on) <> '2025-05-01'$$, $$date_trunc('month', seen_on) <= seen_on$$,
    $$date_trunc('month', seen_on) < 'infinity'$$, $$date_trunc(id::text, seen_on) = '2025-05-01'$$,
    $$date_trunc(NULL, seen_on) IS NULL$$, $$date_trunc('month', seen_on + id) = '2025-05-01'$$,
    $$seen_on < date_trunc('month', timestamp 'infinity')$$);
SELECT pg_temp.misjudged('ok', '%s',
    $$PREPARE p (text) AS SELECT FROM shop.visits WHERE date_trunc($1, seen_on) = '2025-05-01'$$,
    $$SELECT * FROM (SELECT date_trunc('month', seen_on) AS m FROM shop.visits GROUP BY 1) s WHERE m = '2025-05-01'$$,
    $$SELECT FROM shop.visits GROUP BY date_trunc('month', seen_on) HAVING date_trunc('month', seen_on) > now()$$);
SELECT pg_temp.misjudged('filter_required',
    'PREPARE p (text) AS SELECT FROM (SELECT date_trunc($1, seen_on) AS m FROM shop.visits) s WHERE %s',
    'm IS NULL', 'm IS NOT DISTINCT FROM NULL');

-- The first and last day need no filter, but they are no filter either.
SELECT pg_temp.misjudged('ok', 'SELECT %s',
    'min(seen_on), max(seen_on) FROM shop.visits', 'max(v.seen_on) - min(seen_on), 1 FROM shop.visits v',
    'max(seen_on::timestamp)::text FROM shop.visits WHERE id = 1 HAVING min(seen_on) IS NOT NULL',
    'FROM shop.visits WHERE seen_on = (SELECT max(seen_on) FROM shop.visits)',
    'FROM shop.visits WHERE seen_on > (SELECT max(seen_on) FROM shop.visits) - 7',
    'FROM shop.visits WHERE seen_on <= (SELECT max(seen_on) FROM shop.visits WHERE seen_on < current_date)',
    'FROM shop.visits, (SELECT min(seen_on) lo, max(seen_on) hi FROM shop.visits) s WHERE seen_on BETWEEN hi - 7 AND hi');
SELECT pg_temp.misjudged('filter_required', 'SELECT %s',
    'min(seen_on), count(*) FROM shop.visits', 'max(seen_on), max(id) FROM shop.visits', 'max(id) FROM shop.visits',
    'max(seen_on) FROM shop.visits GROUP BY id', 'max(seen_on) OVER () FROM shop.visits',
    'max(seen_on) FILTER (WHERE id = 1) FROM shop.visits', 'max(seen_on) FROM shop.visits HAVING count(*) > 1',
    'max(seen_on) FROM shop.visits ORDER BY sum(id)', 'max(seen_on), (SELECT sum(v.id)) FROM shop.visits v',
    'max(seen_on) FROM shop.visits, shop.items', 'max(seen_on) FROM shop.visits WHERE id IN (SELECT id FROM shop.visits)',
    '(SELECT max(seen_on) FROM shop.visits WHERE id = i.id) FROM shop.items i',
    'FROM shop.visits WHERE seen_on >= (SELECT min(seen_on) FROM shop.visits)',
    'FROM shop.visits WHERE seen_on <= ALL (SELECT max(seen_on) FROM shop.visits)',
    'FROM shop.visits, (SELECT min(seen_on) lo, max(seen_on) hi FROM shop.visits) s WHERE seen_on BETWEEN lo AND hi');

-- A subquery is a list of values only if it has its own filters, and ALL only if there is a value.
SELECT pg_temp.misjudged('ok', 'WITH s AS (TABLE shop.visits) SELECT FROM s WHERE %s',
    'seen_on IN (SELECT placed_on FROM shop.orders WHERE id = 1)',
    'seen_on IN (SELECT seen_on FROM shop.visits WHERE seen_on > current_date)',
    'seen_on IN (SELECT seen_on FROM s WHERE seen_on > current_date)',
    'seen_on = current_date AND seen_on IN (SELECT seen_on FROM shop.visits)',
    'seen_on > ALL (SELECT max(placed_on) FROM shop.orders)', 'seen_on > ALL (VALUES (current_date), (NULL))',
    'seen_on > ALL (SELECT current_date UNION SELECT placed_on FROM shop.orders)',
    'seen_on > ALL (ARRAY[current_date])', $$seen_on > ALL ('{2025-01-01}')$$,
    'NOT seen_on <> ALL (SELECT placed_on FROM shop.orders)');

SELECT pg_temp.misjudged('filter_required', 'WITH s AS (TABLE shop.visits) SELECT FROM s WHERE %s',
    'seen_on IN (SELECT seen_on FROM shop.visits)', 'seen_on IN (SELECT seen_on FROM s)',
    'seen_on >= ANY (SELECT seen_on FROM shop.visits GROUP BY 1)',
    'seen_on IN (SELECT placed_on FROM shop.orders JOIN shop.visits ON seen_on = placed_on)',
    'seen_on IN (SELECT seen_on FROM shop.visits) AND seen_on IN (SELECT seen_on FROM shop.visits)',
    'seen_on = current_date AND EXISTS (SELECT FROM shop.orders WHERE placed_on IN (SELECT seen_on FROM shop.visits))',
    'seen_on = ALL (SELECT current_date WHERE false)', 'seen_on > ALL (SELECT placed_on FROM shop.orders WHERE id < 0)',
    'seen_on = ALL (SELECT current_date LIMIT 0)', 'seen_on = ALL (SELECT current_date EXCEPT SELECT current_date)',
    'NOT seen_on <> ANY (SELECT current_date OFFSET 1)', '(id, seen_on) = ALL (SELECT 1, current_date WHERE false)',
    'seen_on = ALL (ARRAY(SELECT current_date WHERE false))', 'seen_on = ALL (ARRAY[]::date[])',
    $$seen_on = ALL (ARRAY['{}'::date[]])$$, 'seen_on = ALL (array_remove(ARRAY[current_date], current_date))',
    'CASE seen_on WHEN seen_on THEN true END',
    'EXISTS (WITH own AS (SELECT seen_on AS day) SELECT WHERE seen_on = (TABLE own))');

-- Infinity is no bound, however it gets there, unless the query only tests for it or falls back on it.
SELECT pg_temp.misjudged('ok', $$WITH ends (near, far) AS (SELECT current_date, date 'infinity')
    SELECT FROM shop.visits, ends WHERE %s$$,
    'seen_on < near', 'seen_on = far', 'seen_on < (SELECT near FROM ends)', 'seen_on BETWEEN near AND far',
    'seen_on < least(near, far)', $$seen_on > greatest(near, '-infinity')$$, 'seen_on < nullif(near, far)',
    'seen_on < coalesce(near, far)', 'seen_on < CASE WHEN near = far THEN near - 1 ELSE near END',
    'seen_on <@ daterange(near, far)', 'seen_on <@ daterange((SELECT near FROM ends), NULL)',
    $$seen_on <@ '{[2025-01-01,2025-02-01)}'::datemultirange$$, $$seen_on IN ('infinity', '-infinity')$$,
    $$seen_on < (SELECT a FROM (VALUES (current_date, date 'infinity'), (NULL, NULL)) v (a, b) LIMIT 1)$$,
    $$seen_on < (SELECT max(placed_on) FROM shop.orders WHERE placed_on < 'infinity')$$);

SELECT pg_temp.misjudged('filter_required', $$WITH ends (near, far) AS (SELECT current_date, date 'infinity')
    SELECT FROM shop.visits, ends WHERE %s$$,
    'seen_on < far', 'seen_on < (SELECT max(far) FROM ends)', 'seen_on < ANY (SELECT far FROM ends)',
    'seen_on < CASE WHEN true THEN far ELSE near END', 'seen_on < greatest(near, far)', 'seen_on < least(NULL, far)',
    $$seen_on > least(near, '-infinity')$$, 'seen_on < nullif(far, near)', 'seen_on < coalesce(NULL, far)',
    'seen_on < coalesce(nullif(near, near), far)', 'seen_on < coalesce((SELECT near WHERE false), far)',
    'seen_on < (ARRAY[near, far])[2]', $$seen_on < ('{infinity}'::date[])[1]$$, 'seen_on < ANY (ARRAY[ARRAY[far]])',
    $$seen_on < ANY ('{infinity}'::text[]::date[])$$, 'seen_on < far::text::date', 'seen_on < (ROW(1, far)::shop.visits).seen_on',
    'seen_on < ANY (VALUES (near), (far))', 'seen_on < ANY (SELECT near UNION SELECT far)',
    'seen_on < ANY (SELECT * FROM unnest(ARRAY[far]))', $$seen_on > to_timestamp(-float8 'infinity')$$,
    $$seen_on <@ (SELECT daterange '(,)')$$, $$seen_on <@ '{(,)}'::datemultirange$$, 'seen_on <@ daterange(NULL, far)',
    $$seen_on < ('(1,infinity)'::shop.visits).seen_on$$,
    'EXISTS (SELECT FROM shop.orders WHERE placed_on = far AND seen_on < placed_on)',
    'seen_on < ANY (WITH RECURSIVE r (a, b) AS (SELECT near, far UNION SELECT b, a FROM r) SELECT a FROM r)');

-- Joins.
SELECT pg_temp.misjudged('ok', 'SELECT FROM %s',
    'shop.visits v JOIN shop.items i ON seen_on = current_date',
    'shop.items i LEFT JOIN shop.visits v ON v.id = i.id AND seen_on = current_date',
    'shop.visits v RIGHT JOIN shop.items i ON seen_on = current_date',
    'shop.items i LEFT JOIN shop.visits v USING (id) WHERE seen_on = current_date',
    'shop.visits a JOIN shop.visits b USING (seen_on) WHERE seen_on = current_date',
    '(shop.visits a LEFT JOIN shop.visits b USING (seen_on)) j WHERE j.seen_on > current_date',
    'shop.orders o LEFT JOIN shop.visits ON seen_on = placed_on AND placed_on = current_date',
    'shop.visits a, shop.visits b, shop.visits c WHERE a.seen_on = b.seen_on AND b.seen_on = c.seen_on - 1 AND c.seen_on = current_date',
    'generate_series(now(), now(), ''1 day'') d LEFT JOIN shop.visits ON seen_on = d::date',
    '(VALUES (current_date), (current_date - 1)) d (day) JOIN shop.visits ON seen_on = day',
    '(SELECT max(placed_on) AS day FROM shop.orders) d, shop.visits WHERE seen_on > day - 7',
    'shop.orders o, LATERAL (SELECT FROM shop.visits WHERE seen_on = placed_on LIMIT 1) l WHERE placed_on = current_date',
    'shop.orders WHERE placed_on = current_date AND placed_on IN (SELECT seen_on FROM shop.visits)');

SELECT pg_temp.misjudged('filter_required', 'SELECT FROM %s',
    'shop.visits v LEFT JOIN shop.items i ON seen_on = current_date',
    'shop.items i RIGHT JOIN shop.visits v ON seen_on = current_date',
    'shop.items i FULL JOIN shop.visits v ON v.id = i.id AND seen_on = current_date',
    'shop.items i LEFT JOIN shop.visits v USING (id) WHERE seen_on IS NULL',
    'shop.visits a JOIN shop.visits b USING (seen_on)',
    'shop.visits a JOIN shop.visits b USING (id) WHERE a.seen_on = current_date',
    'shop.visits a LEFT JOIN shop.visits b ON a.seen_on = b.seen_on AND b.seen_on = current_date',
    'shop.visits a, shop.visits b WHERE a.seen_on > current_date AND b.seen_on < a.seen_on',
    'shop.visits JOIN shop.orders ON seen_on = placed_on',
    'shop.visits, LATERAL (SELECT seen_on AS day LIMIT 1) l WHERE seen_on = day',
    'shop.visits, unnest(ARRAY[seen_on]) day WHERE seen_on = day',
    'shop.items WHERE EXISTS (SELECT FROM shop.visits)', 'shop.visits_2025');

-- A filter outside a subquery counts if it could stand inside.
SELECT pg_temp.misjudged('ok', 'WITH s (day) AS (%s) SELECT FROM (TABLE s) t WHERE day = current_date',
    'SELECT seen_on FROM shop.visits ORDER BY id', 'SELECT DISTINCT seen_on, id FROM shop.visits',
    'SELECT seen_on, count(*) FROM shop.visits GROUP BY 1',
    'SELECT seen_on, rank() OVER (PARTITION BY seen_on ORDER BY id) FROM shop.visits',
    'SELECT DISTINCT ON (seen_on) seen_on, id FROM shop.visits',
    'SELECT seen_on FROM shop.visits UNION ALL SELECT seen_on FROM shop.visits_2025');

SELECT pg_temp.misjudged('filter_required', 'WITH s (day) AS (%s) SELECT FROM (TABLE s) t WHERE day = current_date',
    'SELECT seen_on FROM shop.visits LIMIT 5', 'SELECT seen_on FROM shop.visits OFFSET 5',
    'SELECT max(seen_on) FROM shop.visits GROUP BY id', 'SELECT seen_on FROM shop.visits GROUP BY ROLLUP (1)',
    'SELECT seen_on, rank() OVER (ORDER BY id) FROM shop.visits',
    'SELECT DISTINCT ON (id) seen_on FROM shop.visits', 'SELECT current_date, seen_on FROM shop.visits',
    'SELECT seen_on FROM shop.visits UNION ALL SELECT current_date FROM shop.visits',
    'SELECT seen_on FROM shop.visits UNION ALL SELECT current_date LIMIT 5');

SELECT pg_temp.misjudged('ok', '%s',
    'SELECT seen_on FROM shop.visits GROUP BY 1 HAVING seen_on = current_date',
    'WITH s AS (TABLE shop.visits) SELECT FROM s a, s b WHERE a.seen_on < current_date AND b.seen_on = current_date',
    'WITH RECURSIVE d (day) AS (SELECT current_date UNION SELECT day + 1 FROM d WHERE day < current_date + 7)
     SELECT FROM d JOIN shop.visits ON seen_on = day LIMIT 5',
    'PREPARE p AS SELECT FROM shop.visits WHERE seen_on = ANY ($1)', 'EXPLAIN TABLE shop.visits');

SELECT pg_temp.misjudged('filter_required', '%s',
    'SELECT count(*) FILTER (WHERE seen_on = current_date) FROM shop.visits',
    'SELECT id FROM shop.visits GROUP BY 1 HAVING max(seen_on) = current_date',
    'WITH s AS (TABLE shop.visits) SELECT FROM s a, s b WHERE a.seen_on = current_date',
    'WITH s AS MATERIALIZED (TABLE shop.visits) SELECT FROM s WHERE seen_on = current_date',
    'EXPLAIN ANALYZE TABLE shop.visits', 'DECLARE c CURSOR FOR TABLE shop.visits');

-- A bound travels along a long chain of joins.
SELECT guard.validate(format('PREPARE p AS SELECT FROM shop.visits v0 %s WHERE v300.seen_on = current_date',
           string_agg(format('JOIN shop.visits v%s ON v%1$s.seen_on = v%s.seen_on', n, n - 1), ' ')), 'llm_agent') -> 'ok'
FROM generate_series(1, 300) n;

-- Other types.
SELECT guard.require_filter('llm_agent', 'shop.logs', 'tag');
SELECT pg_temp.misjudged('ok', 'SELECT FROM shop.logs WHERE %s', $$tag IN ('a', 'b')$$, $$tag LIKE 'a%'$$, $$tag = ''$$,
    $$starts_with(tag, 'a')$$);
SELECT pg_temp.misjudged('filter_required', 'SELECT FROM shop.logs WHERE %s',
    $$tag LIKE '%'$$, $$tag LIKE '%' || ''$$, $$tag LIKE ANY ('{a%,%}')$$, $$tag >= ''$$, $$tag NOT LIKE 'a%'$$,
    $$starts_with(tag, '')$$, $$NOT starts_with(tag, 'a')$$, $$starts_with('a', tag)$$, 'starts_with(tag, tag)',
    $$tag LIKE (SELECT '%')$$, $$tag >= CASE WHEN true THEN '' END$$, $$starts_with(tag, '' || '')$$);
SELECT count(guard.require_filter('llm_agent', 'shop.logs', c)) FROM unnest('{n,ok,during,At,tags}'::text[]) c;
SELECT pg_temp.misjudged('ok', '%s', $$SELECT FROM shop.logs
    WHERE tag = 'a' AND n > 1.5 AND NOT ok AND during @> current_date AND "At"::date = current_date AND 'a' = ANY (tags)$$);
SELECT p ->> 'object', substring(p ->> 'fix' FROM 'WHERE.*')
FROM jsonb_array_elements(guard.validate('TABLE shop.logs', 'llm_agent') -> 'problems') p;

-- As the agent meets it, on a view too.
SELECT guard.require_filter('llm_agent', 'shop.orders_v', 'placed_on');
\c - llm_agent
SELECT count(*) FROM shop.visits v;
SELECT count(*) FROM shop.visits WHERE seen_on >= '2025-01-01';
SELECT count(*) FROM shop.orders_v;
SELECT count(*) FROM shop.orders_v WHERE placed_on = '2025-01-02';
SELECT split_part(guard.describe('shop.visits'), E'\n\n', 1);

\c - :dba
-- The SQL of a function that passes by default is judged too.
CREATE FUNCTION public.peek() RETURNS bigint LANGUAGE plpgsql IMMUTABLE
AS 'BEGIN RETURN (SELECT count(*) FROM shop.visits); END';
ALTER EXTENSION tablefunc ADD FUNCTION peek;
SET ROLE llm_agent;
SELECT peek();
RESET ROLE;
ALTER EXTENSION tablefunc DROP FUNCTION peek;
DROP FUNCTION peek;

SELECT guard.forget('llm_agent', 'shop.visits', 'require_filter');
SELECT guard.validate('TABLE shop.visits', 'llm_agent') -> 'ok';
DROP TABLE shop.logs;
DROP VIEW shop.orders_v;
CALL restore_policy();
