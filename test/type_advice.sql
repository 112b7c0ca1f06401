-- What test_type_advice.py reads, besides the tables of sql/setup.sql.
CREATE TYPE shop.stage AS ENUM ('open', 'paid');
CREATE TYPE shop.phase AS ENUM ('paid', 'void');
CREATE TYPE hr.grade AS ENUM ('junior', 'chief');
CREATE DOMAIN shop.code AS varchar(8);

-- As text, 100 < 20.5 < 9.
CREATE TABLE shop.t (
    id int, big bigint, amount numeric, ratio float8, name text, digits text, code shop.code, stamp text, span text,
    flag boolean, stage shop.stage, phase shop.phase, day date, at timestamp, took interval, key uuid,
    tags text[], labels varchar[], doc jsonb, raw json, blob text);
INSERT INTO shop.t VALUES
    (1, 1, 10, 1.256, 'Ana', '9', '1', '2024-12-31 23:30', '01:00', true, 'paid', 'paid', '2024-12-31', '2024-12-31 23:30', '2 days',
     'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{a,b}', '{a}', '{"k": "app", "n": 9, "b": true, "d": "2024-12-31", "l": [1, 2], "o": {"k": "x"}}', '{"n": 9}', '{"k": "app"}'),
    (2, 2, NULL, 2.5, 'Rui', '20.5', '02', '2025-03-01 00:00', '02:00', false, 'open', 'void', '2025-03-01', '2025-03-01 00:00', '40 days',
     'b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{b}', '{b}', '{"k": "web", "n": 20.5, "b": false, "d": "2025-03-01", "l": []}', '{"n": 20.5}', '{"k": "web"}'),
    (3, 3, 30, 3, 'Ana', '100', '3', '2025-03-31 12:00', '03:00', true, NULL, 'paid', '2025-03-31', '2025-03-31 12:00', '12 hours',
     NULL, '{}', '{}', '{"n": 100, "l": [3]}', '{"n": 100}', '{}');
ANALYZE shop.t;
GRANT SELECT ON shop.t TO llm_agent;

CREATE FUNCTION shop.fee(numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT $1 / 10';
CREATE FUNCTION shop.hidden(numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT $1';
CREATE FUNCTION public.forbidden(numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT $1';
SELECT guard.allow_function('llm_agent', 'shop.fee');

-- SQLite's total() is another thing.
CREATE FUNCTION public.total(numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT $1 * 2';
SELECT guard.allow_function('llm_agent', 'public.total');

-- Advice must not run this.
CREATE FUNCTION public.alarm(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'it ran'; END $$;
CREATE DOMAIN public.watched AS text CHECK (public.alarm(VALUE));

ALTER ROLE llm_agent SET timezone = 'UTC';
ALTER ROLE llm_agent SET guard.require_limit = off;
