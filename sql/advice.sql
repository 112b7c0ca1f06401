-- PostgreSQL's own errors come with advice that fixes the query.
\i sql/include/compact.sql
CREATE TYPE shop.state AS ENUM ('open', 'won''t ship', 'done');
CREATE TYPE hr.grade AS ENUM ('junior', 'senior');
CREATE TABLE shop."Tickets" (id int, item_id int, "Opened On" date, "customerName" text, state shop.state, "order" int);
CREATE TABLE hr.reviews (id int, grade hr.grade, bonus int);
GRANT SELECT ON shop."Tickets", hr.reviews TO llm_agent;
CREATE SCHEMA vault;
CREATE TABLE vault.keys (id int, secret text);
CREATE ROLE bystander LOGIN;
GRANT USAGE ON SCHEMA shop TO bystander;
\c - llm_agent

-- Unknown column: the table in the query that has it, or else the allowed one.
SELECT o.price FROM shop.orders o JOIN shop.items i ON i.id = o.item_id;
SELECT price FROM shop.orders;
SELECT price FROM shop.orders WHERE item_id IN (SELECT id FROM shop.items);

-- Its near spelling, quoted as it must be, and failing that the real columns.
SELECT prcie FROM shop.items;
SELECT customerName FROM shop."Tickets";
SELECT opened_on FROM shop."Tickets";
SELECT items_name FROM shop.items;
SELECT customer FROM shop."Tickets";
SELECT colour FROM shop.items;

-- The other side of a join is not offered, as i.price = i.price would join nothing.
SELECT 1 FROM shop.orders o JOIN shop.items i ON o.price = i.price;

-- Aliases, subqueries and qualifiers.
SELECT price * 2 AS twice FROM shop.items WHERE twice > 4;
SELECT s.price FROM (SELECT id FROM shop.items) s;
WITH c(n) AS (SELECT id FROM shop.items) SELECT m FROM c;
SELECT items.id FROM shop.items i;
SELECT x.price FROM shop.items i;
SELECT x.colour FROM shop.items i;
SELECT x.id;

-- Ambiguous and ungrouped columns.
SELECT id FROM shop.orders o JOIN shop.items i ON i.id = o.item_id;
SELECT id FROM (SELECT 1 AS id, 2 AS id) s;
SELECT name, count(*) FROM shop.items;

-- Unknown table: the nearest allowed ones, with their schema.
SELECT * FROM items;
SELECT * FROM shop.itmes;
SELECT * FROM store.items;
SELECT * FROM shop.tickets;
SELECT * FROM weather;

-- A bad enum value.
SELECT id FROM shop."Tickets" WHERE state = 'closed';

-- Types that do not fit.
SELECT id FROM shop.items WHERE name = 5;
SELECT 1 FROM shop.items i JOIN shop.orders o ON i.name = o.id;
SELECT id FROM shop.orders WHERE placed_on LIKE '2025%';
SELECT name ->> 'a' FROM shop.items;
SELECT name * name FROM shop.items;
SELECT initcap(price) FROM shop.items;
SELECT initcap(name, 1) FROM shop.items;

-- Quotes of the wrong kind, or none.
SELECT id FROM shop.items WHERE name = "pen";
SELECT 'price' * 2 FROM shop.items;
SELECT t.Opened On FROM shop."Tickets" t;
SELECT order FROM shop."Tickets";
SELECT id FROM shop.items WHERE name = ‘pen’;

-- Syntax.  \gexec sends a text that psql would otherwise split or wait on.
SELECT unnest(ARRAY[
    'Here is the query: SELECT id FROM shop.items',
    'Based on the schema, I cannot answer that.',
    E'SELECT id FROM shop.items;\n\nThis query lists the items.',
    $$SELECT id FROM shop.items WHERE name = 'O\'Brien'$$,
    $$SELECT id FROM shop.items WHERE name = 'pen$$,
    'SELECT (1 + (2)',
    'SELECT id FROM shop.items WHERE',
    'SELECT sum(price WHERE id = 1) FROM shop.items',
    'SELECT id FROM shop.items WHERE id = 1 WHERE price = 2',
    'SELECT 1 FROM shop.items i WHERE i.id = 1 JOIN shop.orders o ON true']) \gexec

-- All at once: the server stops at the first wrong name, and the advice goes on.
SELECT nmae, prcie, ifnull(id, 0), placed_on FROM shop.items;
SELECT 1 FROM shop.itmes, shop.odrers, shop.itmes again;

-- Behind a syntax error too, except where an alias may be a subquery's.
SELECT unnest(ARRAY[
    'SELECT o.item\_id, o.price, i.nmae, year(o.placed\_on) FROM shop.orders o JOIN shop.items AS i ON true',
    'SELECT `i`.`prcie` FROM `shop`.`items` i',
    'SELECT i.n FROM (SELECT i.id AS n FROM shop.items i) i LIMIT 1, 2']) \gexec

-- Long and garbled texts still get their verdict.
SELECT guard.validate('SELECT `a` FROM shop.items i ' || repeat(noise, 900000 / octet_length(noise))) #>> '{problems,0,sqlstate}'
FROM unnest(ARRAY['/* ', 'i.é', '`é', '"', 'from i.', ') i.x(', 'i.x\_ = ']) noise;

-- A forbidden table or function is reported with the mistake, and nothing of it is offered.
SELECT taxid FROM public.customers;
SELECT salray FROM hr.salaries;
SELECT secert FROM vault.keys;
SELECT TOP 1 name FROM public.customers;
SELECT id FROM hr.reviews WHERE grade = 'boss';
SELECT nmae, pg_sleep(1) FROM shop.items;

-- Nor is a forbidden column or table offered for an allowed one.
SELECT tax_id FROM shop.customers_v;
SELECT bonus, salary, secret FROM shop.items;
SELECT * FROM shop.draft;
SELECT * FROM salaries;
SELECT * FROM shop.visits_2023;

-- With nothing specific to say, there is no advice.
SELECT frobnicate(1);
SELECT 'many'::int;
SELECT 1 2;

-- The error keeps its SQLSTATE.
SELECT prcie FROM shop.items;
\echo :LAST_ERROR_SQLSTATE

-- Advice does not depend on what the server logs, and a missing LIMIT is told with the mistake.
\c - :dba
ALTER ROLE llm_agent SET log_min_messages = panic;
ALTER ROLE llm_agent SET guard.require_limit = on;
\c - llm_agent
SELECT prcie FROM shop.items;
SELECT max(prcie) FROM shop.items;

-- Another role's errors are as they were.
\c - bystander
SELECT prcie FROM shop.items;
SELECT * FROM shop.itmes;
SELECT ifnull(1, 2);
SELECT 1 LIMIT 1, 2;

\c - :dba
DROP OWNED BY bystander;
DROP ROLE bystander;
DROP TABLE shop."Tickets", hr.reviews, vault.keys;
DROP TYPE shop.state, hr.grade;
DROP SCHEMA vault;
CALL restore_policy();
