-- Advice on names: everything at once, and what only looks like a column or a table.
\i sql/include/compact.sql
CREATE TYPE shop.size AS (width int, height int);
CREATE TABLE shop.parcels (id int, meta jsonb, size shop.size, fragile boolean, sent_on date);
CREATE SCHEMA archive;
CREATE TABLE archive.items (id int, title text);
SELECT guard.allow('llm_agent', 'archive.*');
SELECT guard.allow('llm_agent', 'shop.parcels');
\c - llm_agent

-- A wrong table's name does not hide the columns' mistakes.
SELECT nmae, o.placed FROM orders o;
SELECT erp.shop.parcels.id, fargile FROM erp.shop.parcels;
SELECT fargile FROM erp.dbo.parcels;
SELECT "ID" FROM "SHOP"."ORDERS";
SELECT id FROM customers_v WHERE name = "Ana";
SELECT TOP 3 o.palced_on FROM orders o;
SELECT TOP 3 extract(year FROM orders) FROM shop.items WHERE id IS DISTINCT FROM visits;

-- Of two tables with the name, the columns or the schema choose.
SELECT id FROM items;
SELECT title, prcie FROM items;
SELECT id FROM archive.itmes;

-- The old name lives on as an alias if columns are qualified by it.
SELECT odrers.id FROM odrers;
SELECT customers.name FROM public.customers;

-- A substitute's missing columns, whether or not the query has another mistake.
SELECT name, tax_id FROM public.customers;
SELECT c.tax_id FROM shop.items i JOIN public.customers c ON c.id = i.id WHERE price > 1;
SELECT nmae, tax_id FROM public.customers;
SELECT guard.validate('SELECT tax_id FROM public.customers') #>> '{problems,0,fix}';

-- Neither * nor an alias of the select list needs a column.
SELECT * FROM public.customers;
SELECT name AS tax_id FROM public.customers ORDER BY tax_id;

-- The query's own names.
WITH n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n;
WITH a AS (SELECT x FROM b), b AS (SELECT 2 AS x) SELECT x FROM a;
WITH t AS (SELECT 1 AS x) SELECT y FROM shop.t;
WITH totals AS (SELECT 1 AS x) SELECT x FROM total;
SELECT (WITH t AS (SELECT 1 AS x) SELECT x FROM t) FROM t;
SELECT x FROM (SELECT 1 AS x) t WHERE x = (SELECT max(x) FROM t);
SELECT id FROM shop.items i WHERE price = (SELECT max(price) FROM i);

-- A CTE that has the name of the table that it reads is not recursive.
WITH orders AS (SELECT id FROM orders) SELECT id FROM orders;

-- In sight only with LATERAL, or from another place in FROM.
SELECT 1 FROM shop.items i, (SELECT count(*) FROM shop.orders o WHERE o.item_id = i.id) s;
SELECT 1 FROM shop.items i, (SELECT price * 2) s;
SELECT 1 FROM shop.items i RIGHT JOIN (SELECT i.id) s ON true;
SELECT 1 FROM shop.items i JOIN shop.orders o ON v.id = o.id JOIN shop.visits v ON true;
SELECT 1 FROM shop.items i, shop.visits v JOIN shop.orders o ON o.item_id = i.id;

-- An alias of the select list can be repeated only where its expression may stand.
SELECT row_number() OVER (ORDER BY id) AS n FROM shop.items WHERE n = 1;
SELECT generate_series(1, id) AS n FROM shop.items WHERE n = 1;
SELECT name, count(*) AS n FROM shop.items WHERE n > 1 GROUP BY name;
SELECT nmae, count(*) AS n FROM shop.items GROUP BY 1 HAVING n > 1 ORDER BY n;
SELECT nmae, price AS p FROM shop.items GROUP BY 1, p ORDER BY p;

-- A unit is told from a column of the same name.
SELECT date_trunc(month, year) FROM (SELECT now() AS month) s;
SELECT date_trunc('month', day) FROM shop.orders;

-- JSON keys and fields.
SELECT p.meta.channel FROM shop.parcels p;
SELECT meta.sender.homeTown FROM shop.parcels;
SELECT p.meta.sender.town FROM shop.parcels p;
SELECT meta ->> sentBy FROM shop.parcels;
SELECT size.width FROM shop.parcels;

-- Every ambiguous name, but none that USING has merged or that ORDER BY takes from the select list.
SELECT id, name FROM shop.items i, shop.customers_v c;
SELECT prcie, id FROM shop.items JOIN shop.orders USING (id);
SELECT prcie, i.id FROM shop.items i, shop.orders o ORDER BY id;

-- There is no max(boolean).
SELECT fragile, count(*) FROM shop.parcels;

-- A required filter and the LIMIT are told with the mistake, unless the query may have them.
\c - :dba
SELECT guard.require_filter('llm_agent', 'shop.parcels', 'id');
SELECT guard.deny('llm_agent', 'archive.items', use_instead => 'shop.parcels');
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent
SELECT id, p.fargile FROM parcels p LIMIT 5000;
SELECT fargile FROM shop.parcels WHERE id = 1 LIMIT 1000;
SELECT fargile FROM shop.items i JOIN shop.parcels USING (id) WHERE i.id = 1 LIMIT 1;
SELECT id FROM archive.items LIMIT 1;

\c - :dba
DROP TABLE shop.parcels, archive.items;
DROP TYPE shop.size;
DROP SCHEMA archive;
CALL restore_policy();
