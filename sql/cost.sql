-- A plan that costs more than guard.max_cost is refused.
\i sql/include/compact.sql
-- Costs differ between versions, so messages are shown with their figures masked.
\set VERBOSITY sqlstate
\set masked 'SELECT regexp_replace(:''LAST_ERROR_MESSAGE'', ''[0-9]+ (calendar )?[a-z]+(?= fits)|[0-9]+([,.][0-9]+)*'', ''N'', ''g'');'
CREATE TABLE shop.daily (day date, n int) PARTITION BY LIST (day);
DO $$ BEGIN
    FOR age IN -1..18 LOOP
        EXECUTE format('CREATE TABLE shop.daily_%s PARTITION OF shop.daily FOR VALUES IN (%L)', age + 1, current_date - age);
    END LOOP;
END $$;
INSERT INTO shop.daily SELECT current_date + 1 - g % 20, 1 FROM generate_series(1, 10000) g;
ANALYZE shop.daily;
GRANT SELECT ON shop.daily TO llm_agent;
ALTER ROLE llm_agent SET guard.max_cost = 100;
\c - llm_agent

-- Refused, naming the table and its indexed or partitioning date column.
SELECT sum(item_id) FROM shop.orders;
:masked
SELECT i.name, count(*) FROM shop.items i JOIN shop.orders o ON o.item_id = i.id GROUP BY 1 LIMIT 3;
:masked
SELECT sum(n) FROM shop.daily;
:masked

-- Refused, with no table to blame.
SELECT count(*) FROM generate_series(1, 100000);
:masked

-- Refused under every wrapper that runs the plan.
EXPLAIN ANALYZE SELECT sum(item_id) FROM shop.orders;
DECLARE total CURSOR WITH HOLD FOR SELECT sum(item_id) FROM shop.orders;
SELECT (SELECT sum(item_id) FROM shop.orders);
WITH every AS MATERIALIZED (SELECT sum(item_id) FROM shop.orders) TABLE every;

-- Allowed: narrowed, cut short, or only explained.
SELECT count(*) FROM shop.orders WHERE placed_on = '2025-01-05';
SELECT id FROM shop.orders ORDER BY id LIMIT 2;
EXPLAIN (COSTS OFF) SELECT sum(item_id) FROM shop.orders;

-- Allowed: partitions that the executor prunes as it starts do not count.
SELECT sum(n) FROM shop.daily WHERE day = current_date;
SELECT (SELECT sum(n) FROM shop.daily WHERE day = current_date);

-- Refused: a filter that prunes too little.
SELECT sum(n) FROM shop.daily WHERE day <= current_date;

-- A prepared statement is judged by the values of each run, even after many cheap ones.
PREPARE until(date) AS SELECT sum(item_id) FROM shop.orders WHERE placed_on <= $1;
SELECT $$EXECUTE until('2025-01-01')$$ FROM generate_series(1, 7) \gexec
EXECUTE until('2026-01-01');
EXPLAIN ANALYZE EXECUTE until('2026-01-01');
EXPLAIN EXECUTE until('2026-01-01') \g /dev/null

-- Explaining a statement does not let its cached plan through.
PREPARE whole AS SELECT sum(item_id) FROM shop.orders;
EXPLAIN EXECUTE whole \g /dev/null
EXECUTE whole;

-- -1 lifts the ceiling.
\c - :dba
ALTER ROLE llm_agent SET guard.max_cost = -1;
\c - llm_agent
SELECT sum(item_id) FROM shop.orders;

\c - :dba
DROP TABLE shop.daily;
CALL restore_policy();
