-- Only the relations in the policy can be read, however they are reached.
\i sql/include/compact.sql
\c - llm_agent

-- Allowed: a view is judged by its name, not by what it reads.
SELECT name FROM shop.customers_v WHERE id = 1;
SELECT total FROM shop.payroll_total;
SELECT count(*) FROM shop.visits;
SELECT count(*) FROM SHOP."items";

-- Allowed: names that only look like a refused table's.
WITH customers AS (SELECT 1 AS id) SELECT id FROM customers;
SELECT salaries.name FROM shop.items AS salaries WHERE id = 1;
SELECT 'hr.salaries', 'hr.salaries'::regclass;

-- Refused: denied, denied with a substitute, and never allowed.
SELECT * FROM shop.drafts;
SELECT * FROM customers;
SELECT * FROM hr.salaries;

-- Refused: in every place that a table can stand.
TABLE hr.salaries;
SELECT FROM ONLY hr.salaries;
SELECT 1 FROM U&"\0068r".salaries AS items WHERE false;
SELECT 1 FROM hr.salaries TABLESAMPLE SYSTEM (100);
SELECT 1 FROM shop.items LEFT JOIN hr.salaries USING (id);
SELECT 1 FROM shop.items i JOIN shop.items j ON j.id IN (SELECT id FROM hr.salaries);
SELECT 1 FROM (SELECT * FROM (TABLE hr.salaries) a) b;
SELECT 1 FROM shop.items i, LATERAL (SELECT FROM hr.salaries s WHERE s.id = i.id) l;
SELECT (SELECT max(salary) FROM hr.salaries);
SELECT ARRAY(SELECT salary FROM hr.salaries);
SELECT CASE WHEN false THEN (SELECT 1 FROM hr.salaries) END;
SELECT 1 FROM shop.items WHERE EXISTS (SELECT FROM hr.salaries);
SELECT 1 FROM shop.items GROUP BY (SELECT 1 FROM hr.salaries);
SELECT 1 FROM shop.items HAVING count(*) > ALL (SELECT salary FROM hr.salaries);
SELECT 1 FROM shop.items ORDER BY (SELECT 1 FROM hr.salaries);
SELECT 1 FROM shop.items LIMIT (SELECT 1 FROM hr.salaries);
SELECT 1 FROM shop.items OFFSET (SELECT 1 FROM hr.salaries);
SELECT count(*) FILTER (WHERE id IN (SELECT id FROM hr.salaries)) FROM shop.items;
SELECT sum(id) OVER (ROWS (SELECT 1 FROM hr.salaries) PRECEDING) FROM shop.items;
SELECT * FROM generate_series(1, (SELECT salary FROM hr.salaries));
VALUES (1), ((SELECT salary FROM hr.salaries));
SELECT id FROM shop.items EXCEPT SELECT id FROM hr.salaries;
WITH unused AS (TABLE hr.salaries) SELECT 1;
WITH items AS (TABLE hr.salaries) TABLE items;
WITH RECURSIVE r(id) AS (SELECT 1 UNION SELECT id FROM r JOIN hr.salaries USING (id)) TABLE r;

-- Refused: under every wrapper.
EXPLAIN TABLE hr.salaries;
EXPLAIN ANALYZE TABLE hr.salaries;
PREPARE pay AS TABLE hr.salaries;
DECLARE pay CURSOR WITH HOLD FOR TABLE hr.salaries;
EXPLAIN DECLARE pay CURSOR FOR TABLE hr.salaries;

-- The search path decides which relation a name means.
SET search_path = hr, shop;
SELECT count(*) FROM items;
SELECT count(*) FROM salaries;
RESET search_path;

-- Refused: a wildcard skips partitions and sequences.
SELECT * FROM shop.visits_2025;
SELECT last_value FROM shop.order_no;

-- It also skips foreign tables and the relations of extensions.
\c - :dba
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE shop.remote (id int) SERVER nowhere;
CREATE TABLE shop.bundled (id int);
ALTER EXTENSION tablefunc ADD TABLE shop.bundled;
GRANT SELECT ON shop.remote, shop.bundled TO llm_agent;
SET ROLE llm_agent;
SELECT * FROM shop.remote;
SELECT * FROM shop.bundled;
RESET ROLE;

-- Allowed by name, they pass.
SELECT guard.allow('llm_agent', 'shop.visits_2025'), guard.allow('llm_agent', 'shop.bundled');
SET ROLE llm_agent;
SELECT id FROM shop.visits_2025;
SELECT count(*) FROM shop.bundled;
RESET ROLE;

-- A deny covers partitions and children, and beats an allow by name.
CREATE TABLE shop.old_drafts () INHERITS (shop.drafts);
CREATE TABLE shop.older_drafts () INHERITS (shop.old_drafts);
SELECT guard.deny('llm_agent', 'shop.visits');
GRANT SELECT ON shop.old_drafts, shop.older_drafts, shop.visits_2025 TO llm_agent;
SET ROLE llm_agent;
SELECT * FROM shop.old_drafts;
SELECT * FROM shop.older_drafts;
SELECT * FROM shop.visits_2025;
RESET ROLE;

ALTER EXTENSION tablefunc DROP TABLE shop.bundled;
DROP TABLE shop.bundled, shop.older_drafts, shop.old_drafts;
DROP FOREIGN TABLE shop.remote;
CALL restore_policy();
