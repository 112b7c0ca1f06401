-- What the cases read, besides the tables of sql/setup.sql.
CREATE TYPE shop.stage AS ENUM ('open', 'paid');
CREATE TABLE shop.sales (
    id int, buyer text, amount numeric, is_gift boolean, stage shop.stage,
    sold_on date, sold_at timestamp, tags text[], doc jsonb);
INSERT INTO shop.sales VALUES
    (1, 'Ana', 10, true, 'paid', '2025-03-02', '2025-03-02 10:59:30', '{a,b}', '{"key": "x", "n": 9}'),
    (2, 'Rui', NULL, false, 'open', '2025-03-03', '2025-03-03 11:01:00', '{b}', '{"key": "y", "n": 20}'),
    (3, 'Ana', 30, false, NULL, '2025-04-30', '2025-04-30 23:00:00', '{}', '{"n": 100}');
ANALYZE shop.sales;
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO llm_agent;
