-- The outermost query needs a LIMIT, unless its shape bounds the rows.
\i sql/include/compact.sql
ALTER ROLE llm_agent SET guard.require_limit = on;
ALTER ROLE llm_agent SET guard.max_rows = 10;
\c - llm_agent

-- Allowed: a LIMIT of at most guard.max_rows, however it is written.
SELECT id FROM shop.items WHERE id = 1 LIMIT 10;
SELECT id FROM shop.items LIMIT 0;
SELECT id FROM shop.items ORDER BY id LIMIT 2 + 3 OFFSET 2;
SELECT id FROM shop.items WHERE id = 1 LIMIT '5';
SELECT id FROM shop.items WHERE id = 1 LIMIT 5.0;
SELECT id FROM shop.items ORDER BY id FETCH FIRST ROW ONLY;
SELECT id FROM shop.items UNION SELECT id FROM shop.visits ORDER BY 1 LIMIT 2;

-- Allowed: shapes that are bounded.
SELECT 1;
VALUES (1), (2);
SELECT count(*), max(price) FROM shop.items;
SELECT count(*) FROM shop.items HAVING count(*) > 1;
SELECT count(*) FROM shop.items LIMIT 5000;
SELECT (SELECT count(*) FROM shop.items) + (SELECT count(*) FROM shop.visits);
SELECT * FROM (SELECT id FROM shop.items ORDER BY id LIMIT 2) s;
WITH top AS (SELECT id FROM shop.items ORDER BY id LIMIT 2) SELECT id, count(*) FROM top GROUP BY id ORDER BY id;
WITH n AS (SELECT count(*) FROM shop.items), m AS (TABLE n) SELECT * FROM (TABLE m) s;
SELECT * FROM (SELECT min(id) FROM shop.items) a LEFT JOIN (SELECT max(id) FROM shop.items) b ON true;
SELECT count(*) FROM shop.items UNION ALL SELECT count(*) FROM shop.visits;
(SELECT id FROM shop.items ORDER BY id LIMIT 1) UNION (SELECT 7) ORDER BY 1;
EXPLAIN (COSTS OFF) SELECT * FROM shop.items;

-- Refused: no LIMIT on the outermost query.
SELECT * FROM shop.items;
TABLE shop.items;
SELECT * FROM shop.items LIMIT ALL;
SELECT * FROM shop.items LIMIT NULL;
SELECT * FROM shop.items OFFSET 1;
SELECT price, count(*) FROM shop.items GROUP BY price;
SELECT count(*) FROM shop.items GROUP BY ROLLUP (price);
SELECT count(*) OVER () FROM shop.items;
SELECT (SELECT count(*) FROM shop.visits) FROM shop.items;
SELECT * FROM shop.items WHERE id IN (SELECT id FROM shop.visits LIMIT 1);
WITH few AS (SELECT id FROM shop.items LIMIT 1) SELECT * FROM few, shop.items;
(SELECT id FROM shop.items LIMIT 1) UNION ALL SELECT id FROM shop.items;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50) TABLE n;
SELECT i.name FROM shop.items i, pg_am;
EXPLAIN ANALYZE SELECT * FROM shop.items;
DECLARE everything CURSOR WITH HOLD FOR SELECT * FROM shop.items;

-- Refused: a set-returning function undoes a bound.
SELECT generate_series(1, 50);
SELECT * FROM generate_series(1, 50);
SELECT unnest(array_agg(id)) FROM shop.orders;

-- Refused: a LIMIT that is too high, or that cannot be known before the query runs.
SELECT * FROM shop.items LIMIT 11;
SELECT * FROM shop.items LIMIT 10 * 10;
SELECT * FROM shop.items LIMIT 9223372036854775807;
SELECT * FROM shop.items FETCH FIRST 11 ROWS ONLY;
SELECT * FROM (SELECT * FROM shop.items LIMIT 11) s;
SELECT * FROM shop.items LIMIT (SELECT count(*) FROM shop.orders);

-- A parameter is judged by its value, at each run.
PREPARE page(int) AS SELECT id FROM shop.items ORDER BY id LIMIT $1;
EXECUTE page(1);
EXECUTE page(11);
EXECUTE page(NULL);
EXECUTE page(2);

-- auto asks for a LIMIT only when the planner expects too many rows.
\c - :dba
ALTER ROLE llm_agent RESET guard.require_limit;
\c - llm_agent
SELECT id FROM shop.items ORDER BY id;
SELECT item_id FROM shop.orders GROUP BY 1 ORDER BY 1;
SELECT id FROM shop.orders WHERE id = 7;
SELECT id FROM shop.items WHERE id = 1 LIMIT 5000;
SELECT id FROM shop.orders;
SELECT id FROM shop.orders LIMIT 11;

-- -1 lifts the ceiling.
\c - :dba
ALTER ROLE llm_agent SET guard.max_rows = -1;
\c - llm_agent
SELECT id FROM shop.orders LIMIT 15000 \g /dev/null
\echo :ROW_COUNT

\c - :dba
CALL restore_policy();
