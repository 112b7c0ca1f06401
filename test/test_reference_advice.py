"""Advice on wrong names never changes what the query means, and its fixes can be applied together."""

import psycopg
import pytest

SCHEMA = """
CREATE ROLE llm_agent LOGIN;
CREATE EXTENSION guard;
CREATE TABLE employees (id int PRIMARY KEY, name text, manager_id int REFERENCES employees, dept_id int);
CREATE TABLE customers (id int PRIMARY KEY, name text, city text, ssn text, meta jsonb);
CREATE TABLE orders (
    id int PRIMARY KEY, customer_id int REFERENCES customers, sold_by int REFERENCES employees, status text, total int);
CREATE TABLE payments (id int PRIMARY KEY, order_id int REFERENCES orders, amount int, status text);
CREATE TABLE categories (id int PRIMARY KEY, label text);
CREATE TABLE products (id int PRIMARY KEY, category_id int REFERENCES categories);
CREATE TABLE order_items (order_id int REFERENCES orders, product_id int REFERENCES products, quantity int);
CREATE TABLE cards (id int PRIMARY KEY, number text, brand text);
CREATE TABLE rooms (number text);
CREATE VIEW cards_v AS SELECT id, brand FROM cards;
CREATE VIEW dossiers AS SELECT id, ssn FROM customers;
SELECT guard.allow('llm_agent', 'public.*');
SELECT guard.deny_column('llm_agent', 'customers', 'ssn');
SELECT guard.deny('llm_agent', 'cards', use_instead => 'cards_v');
ALTER ROLE llm_agent SET guard.require_limit = off;
"""

# A query, a line with "+" for each thing that its advice says, and one with "-" for each that it must not.
CASES = """
SELECT 1 FROM employees e JOIN employees x ON x.dep_id = e.dept_id
+ write x.dept_id
SELECT 1 FROM orders o JOIN payments p ON p.amont = o.total
+ write p.amount
SELECT 1 FROM customers c JOIN employees e ON e.city = c.city
- foreign keys
SELECT CASE WHEN p.customer_id = c.id THEN 1 END FROM customers c, payments p
- foreign keys
SELECT 1 FROM customers c, payments p WHERE NOT p.customer_id = c.id
- foreign keys
SELECT 1 FROM customers a JOIN customers b ON b.parent_id = a.id
- orders
SELECT 1 FROM orders o JOIN payments p ON p.id = o.payment
+ keys: p.order_id = o.id
SELECT 1 FROM employees e JOIN employees m ON e.boss = m.id
+ keys: m.id = e.manager_id
SELECT 1 FROM orders o JOIN payments p ON p.status = o.status AND p.ord = o.id
+ write p.order_id
SELECT 1 FROM customers c CROSS JOIN payments p WHERE p.customer_id = c.id
+ orders.customer_id = c.id AND p.order_id = orders.id, with public.orders added
SELECT 1 FROM customers c JOIN payments p ON customer_id = c.id
+ JOIN public.orders ON orders.customer_id = c.id JOIN public.payments p ON p.order_id = orders.id
SELECT 1 FROM customers c FULL JOIN payments p ON p.customer_id = c.id
- JOIN

SELECT 1 FROM orders o WHERE o.customer_id IN (SELECT c.customer_id FROM customers c)
+ write c.id
SELECT 1 FROM customers c JOIN orders o ON c.customer_id::text = o.customer_id::text
+ keys: o.customer_id = c.id
SELECT 1 FROM customers c JOIN orders o ON c.customer_id = customer_id
+ keys: o.customer_id = c.id
SELECT 1 FROM customers c JOIN orders o ON c.customer_id IS NOT DISTINCT FROM o.customer_id
+ keys: o.customer_id = c.id
SELECT 1 FROM customers c JOIN orders o ON c.customer_id <> o.customer_id
+ write c.id
SELECT c.customer_id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
+ write c.id
SELECT c.customer_id FROM customers c LEFT JOIN orders o ON o.customer_id = c.customer_id
+ write c.id

SELECT amount FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
+ with LEFT JOIN public.payments ON payments.order_id = o.id
SELECT 1 FROM customers c JOIN payments p ON p.customer_id = c.id JOIN orders o ON o.id = p.order_id
+ JOIN public.orders o ON o.customer_id = c.id
+ join o only there
SELECT 1 FROM customers c, payments p, orders o WHERE p.customer_id = c.id AND o.total > 5
+ keys: o.customer_id = c.id AND p.order_id = o.id
- added
SELECT total FROM customers c JOIN payments p ON p.customer_id = c.id JOIN products x ON x.customer_id = c.id
+ keys: JOIN public.order_items ON order_items.order_id = orders.id
+ for total write orders.total
SELECT amount, quantity FROM customers c
+ with JOIN public.order_items ON order_items.order_id = orders.id
SELECT name, total FROM customer
+ ON orders.customer_id = customers.id
SELECT 1 FROM products p JOIN product_categories x ON x.product_id = p.id JOIN categories c ON c.id = x.category_id
+ public.products.category_id = public.categories.id
- instead

SELECT o.id, c.name FROM customers c
+ has no o
SELECT t1.city FROM customers
+ write customers.city
SELECT customer.name, c.id FROM customers c
+ write c.name
SELECT o.total, o.statu, c.name FROM customers c
+ with JOIN public.orders o ON o.customer_id = c.id
+ write o.status
SELECT id, orders.total, payments.amount FROM customers
+ with JOIN public.payments ON payments.order_id = orders.id
+ qualify id: customers.id, orders.id or payments.id
SELECT 1 FROM customers c JOIN payments p ON p.order_id = orders.id
+ ahead of the ON
SELECT customers.nmae, customers.ssn FROM customers c
+ by its alias c; for c.nmae write c.name
+ public.customers.ssn is not allowed
SELECT customers.ssn FROM orders
+ public.customers.ssn is not allowed
SELECT dossiers.ssn FROM orders
- public.dossiers

WITH a AS (SELECT avg(total) AS amount FROM orders) SELECT id FROM orders WHERE total > amount
+ (SELECT amount FROM a)
WITH payments AS (SELECT 1 AS x) SELECT payments.x FROM orders
+ join the WITH query payments
WITH ids AS (SELECT id FROM customers) SELECT 1 FROM orders WHERE customer_id IN (ids)
+ (SELECT id FROM ids)
WITH totals AS (SELECT 1 AS x) SELECT total.x FROM total
+ with the alias total
WITH a AS (SELECT * FROM sales), monthly_sales AS (SELECT * FROM a) SELECT * FROM monthly_sales
- monthly_sales
WITH RECURSIVE tree AS (SELECT 1 AS i UNION SELECT i FROM tre) SELECT * FROM tree
+ for tre write tree
- RECURSIVE
WITH RECURSIVE t AS (SELECT 1 AS i UNION SELECT i FROM t) SEARCH DEPTH FIRST BY i SET place SELECT x.i, place FROM t
- place
SELECT 1 FROM (SELECT 1 FROM orders WHERE customer_id = c.id) s, customers c
+ LATERAL before the subquery that reads c.id, and move that after public.customers
SELECT s.name FROM (SELECT name AS n FROM customers) s
+ write s.n
SELECT s.total FROM (SELECT id FROM orders) s
+ add total
SELECT s.customer_id FROM (SELECT count(*) FROM orders GROUP BY customer_id) s
+ add customer_id
SELECT s.total FROM (SELECT customer_id FROM orders GROUP BY customer_id) s
+ would change its rows
SELECT s.total FROM (SELECT DISTINCT customer_id FROM orders) s
+ would change its rows
SELECT 1 FROM customers c JOIN (SELECT customer_id FROM orders) s ON s.id = c.id
+ s has customer_id

SELECT nmae, count(*) FROM customers GROUP BY 1 ORDER BY count
- count
SELECT name AS "FullName" FROM customers ORDER BY FullName
+ write "FullName"
SELECT count(*) AS order_count FROM orders GROUP BY status ORDER BY order_cnt
+ write order_count
SELECT c.id FROM customers c UNION SELECT o.id FROM orders o ORDER BY c.id
+ for c.id write id
SELECT c.id FROM customers c UNION SELECT o.id FROM orders o ORDER BY c.name
+ the result's own column names
SELECT a.nmae FROM customers a JOIN customers b USING (ssn)
- lacks
SELECT meta["Plan"] FROM customers
+ 'Plan'
SELECT 1 FROM orders WHERE id > "totl"
+ write total
SELECT label FROM category
+ use public.categories instead

SELECT 1 FROM cards JOIN (SELECT 'x'::text AS number) n USING (number)
+ it lacks number
SELECT 1 FROM cards NATURAL JOIN rooms
+ it lacks number
SELECT number FROM (SELECT * FROM cards) s
+ it lacks number
SELECT 1 FROM cards WHERE EXISTS (SELECT FROM orders WHERE status = number)
+ it lacks number
SELECT number FROM card
+ use public.cards_v instead; it lacks number
- rooms
SELECT brand FROM dbo.cards
+ use public.cards_v instead

SELECT nvl(month, 0) FROM orders
+ orders has id
SELECT transform(ARRAY[total], x -> x + 1) FROM orders
- real column
SELECT TOP 1 datediff(month, now(), now())
+ extract(month
WITH len(n) AS (SELECT 1), nvl(m) AS (SELECT 2) SELECT TOP 1 n FROM len, (SELECT 1) month(m), (SELECT 2) AS year(y)
- write
SELECT TOP 1 c.total FROM customers c, orders o
- join
SELECT TOP 1 c.total FROM customers c WHERE c.id IN (SELECT o.customer_id FROM orders o)
- o.total
SELECT TOP 1 t.city FROM customers t WHERE t.id IN (SELECT t.customer_id FROM orders t)
- customer_id
"""


def read_cases():
    cases = []
    for line in filter(None, CASES.splitlines()):
        if line[0] in "+-":
            cases[-1][1].append((line[2:], line[0] == "+"))
        else:
            cases.append((line, []))
    return cases


@pytest.fixture(scope="module")
def agent(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(SCHEMA)
    return lambda: cluster.connect("llm_agent")


def advice(agent, query):
    with agent() as connection, pytest.raises(psycopg.DatabaseError) as error:
        connection.execute(query)
    return error.value.diag.message_primary.partition("guard: ")[2]


@pytest.mark.parametrize(("query", "wanted"), read_cases())
def test_advice(agent, query, wanted):
    fix = advice(agent, query)

    assert fix
    assert [(words, words in fix) for words, _ in wanted] == wanted, fix


def test_a_join_of_json_tables(agent):
    with agent() as connection:
        if connection.info.server_version < 170000:
            pytest.skip("JSON_TABLE came with PostgreSQL 17")
    table = "JSON_TABLE('[]', '$' COLUMNS (a int))"

    assert "use x or y" in advice(agent, f"SELECT 1 FROM {table} x JOIN {table} y ON z.a = 1")
    assert "real column" not in advice(
        agent, f"SELECT 1 FROM {table} JOIN {table} ON z.a = x.a JOIN orders o ON o.x = z.a"
    )
