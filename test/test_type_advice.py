"""Advice on types, applied just as it is written, gives the answer that the query was meant to give."""

import re

import psycopg
import pytest

from cluster import CHECKOUT, major_version
from locales import GERMAN, environment_with, server_translates

# A condition, and the rows of shop.t that it is meant to select.
CONDITIONS = {
    # JSON
    "doc->>'n' > 10": "2 3",
    "10 < doc ->> 'n'": "2 3",
    "doc->>'n' BETWEEN 2 AND 50": "1 2",
    "doc->>'n' NOT IN (9, 100)": "2",
    "doc->>'n' = ANY (ARRAY[9, 100])": "1 3",
    "doc->>'n' IS DISTINCT FROM 9": "2 3",
    "doc->>'n' IN (SELECT id * 9 FROM shop.t)": "1",
    "doc->>'b' = true": "1",
    "doc->'n' > 10": "2 3",
    "doc['n'] > 10": "2 3",
    "raw->'n' > '10'": "2 3",
    "(doc->'n') * (raw->'n') = 81": "1",
    "doc->'k' = 'app'": "1",
    "'app' <> doc->'k'": "2",
    "doc->'k' IN ('app', 'web')": "1 2",
    "doc->'k' ILIKE 'APP'": "1",
    "doc->'k' ~ '^app'": "1",
    "doc#>'{o,k}' LIKE 'x'": "1",
    "doc->'k' = lower('APP')": "1",
    "doc->'d' = day": "1 2",
    "(doc->'d')::date = day": "1 2",
    "doc LIKE '%web%'": "2",
    "doc->>'n'::numeric > 10": "2 3",
    "name || doc->>'k' = 'Anaapp'": "1",
    "doc->>'n' * 2 + 1 = 42": "2",
    "doc->>'amount' + 1 IS NULL": "1 2 3",
    "doc->'k' @> 'app'": "1",
    "doc->>'$.n' > 10": "2 3",
    "doc->'$.k' = 'app'": "1",
    "blob->>'$.k' = 'web'": "2",
    "raw = '{\"n\":9}'": "1",
    "blob->>'k' = 'web'": "2",
    "raw @> '{\"n\": 9}'": "1",
    # Arrays
    "id IN (ARRAY[1, 2])": "1 2",
    "id NOT IN (ARRAY[1, 2])": "3",
    "tags = 'b'": "1 2",
    "tags = lower('A')": "1",
    "tags @> 'a'": "1",
    "tags = ''": "3",
    "tags <> '[]'": "1 2",
    "labels && ARRAY['b']": "2",
    "tags LIKE 'a%'": "1",
    "tags ILIKE 'B'": "1 2",
    "stage = ANY (ARRAY['paid', 'open'])": "1 2",
    "id <> ALL (ARRAY['1', '2'])": "3",
    "stage = ANY ('paid')": "1",
    # Dates
    "date_trunc('year', at) = 2025": "2 3",
    "date_trunc('month', at) IN (12, 1)": "1",
    "day >= 2025-03-01": "2 3",
    "2025/3/1 < day": "3",
    "stamp < 2025-03-01": "1",
    "day BETWEEN 2024-12-01 AND 2025-03-01": "1 2",
    "day = 20250301": "2",
    "day < 'today' - 1": "1 2 3",
    "at < 'now' - interval '1 day'": "1 2 3",
    "day = 2025": "2 3",
    "at = '2025-03'": "2 3",
    "at > 2024": "2 3",
    "2024 >= at": "1",
    "at <= '2025-03'": "1 2 3",
    "day >= '2025-03'": "2 3",
    "day < 202503": "1",
    "day BETWEEN 2023 AND 2024": "1",
    "at BETWEEN '2025-01' AND '2025-03'": "2 3",
    "at <> '2024'": "2 3",
    "at > 1735689600": "2 3",
    "at < 1735689600000": "1",
    "at LIKE '2025-03%'": "2 3",
    "day LIKE '2024-1%'": "1",
    "day LIKE '2025-03-3%'": "3",
    "day = 2025-03": "2 3",
    "to_char(day, 'YYYY-MM') = 2025-03": "2 3",
    "to_char(day, 'YYYY/MM/DD') = 2025/03/01": "2",
    "to_char(day, 'YYYY') = 2025-1": "1",
    "at + 1.0/2 = '2025-03-01 12:00'": "2",
    "day NOT LIKE '%-03-%'": "1",
    "at ~ '23:30'": "1",
    "at > timestamp '2025-04-01' - '7 days'": "3",
    "day > '2025-04-01' - interval '7 days'": "3",
    "at > '2025-03-31 12:30' - interval '1 hour'": "3",
    "day + big = '2025-01-01'": "1",
    "at + 1 = '2025-03-02'": "2",
    "stamp + interval '30 minutes' = '2025-01-01'": "1",
    "at - stamp = '0'": "1 2 3",
    "age(timestamp '2026-01-01', at) >= 1": "1",
    "date '2025-04-01' - day > '30 days'": "1 2",
    "date '2025-04-01' - day > interval '31 days'": "1",
    "at::time > 12": "1",
    "at::bigint = 1740787200": "2",
    "20250301::date = day": "2",
    "day > 1735689600::date": "2 3",
    "date(20250301) = day AND date(1735689600) < day": "2",
    "took > 30": "2",
    "took / interval '1 day' = 0.5": "3",
    "stamp > day": "",
    "stamp > at - interval '1 minute'": "1 2 3",
    "day + interval '1 quarter' = '2025-06-01'": "2",
    "extract(epoch FROM date '2025-04-01' - day) / 86400 > 30": "1 2",
    "date_part('day', date '2025-04-01' - day) / 2 = 0.5": "3",
    # Booleans
    "flag = 1": "1 3",
    "0 = flag": "2",
    "flag IN (0, 1)": "1 2 3",
    "flag + (id > 1) = 2": "3",
    "flag::numeric = 1": "1 3",
    # Text and numbers
    "digits > 10": "2 3",
    "digits = 9": "1",
    "code IN (1, 02)": "1 2",
    "digits = 20.50": "2",
    "substr(stamp, 6, 2) = 3": "2 3",
    "left(stamp, 4) = 2024": "1",
    "amount::money > 20": "3",
    "code = id": "1 2 3",
    "digits * 2 = 41": "2",
    "digits / '2' = 50": "3",
    "nullif(digits, 9) IS NULL": "1",
    "CASE digits WHEN 9 THEN true END": "1",
    "id > '1.5'": "2 3",
    "ratio % 2 = 0.5": "2",
    "amount = ''": "2",
    "amount <> 'NULL'": "1 3",
    "id LIKE '2%'": "2",
    "id == 2": "2",
    "digits == 9": "1",
    "amount <=> NULL": "2",
    # Enums and others
    "stage = lower('PAID')": "1",
    "stage = phase": "1",
    "stage <> ''": "1 2",
    "stage < lower('PAID')": "2",
    "stage ILIKE 'P%'": "1",
    "key = lower('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11')": "1",
    # Several at once
    "digits > 10 AND flag = 1 AND day >= 2025-03-01 AND lower(stage) IS NULL": "3",
    "id IN (SELECT id FROM shop.t u WHERE u.digits > 10 AND t.flag = 0)": "2",
    "round(digits * ratio, 1) > '20' AND round(ratio, 1) = 3": "3",
}

# A select list over shop.t, and its values in the order of the rows.
VALUES = {
    # Choices
    "coalesce(stage, 'none')": "paid open none",
    "CASE WHEN id > 1 THEN stage ELSE 'first' END": "first open NULL",
    "coalesce(amount, 'n/a')": "10 n/a 30",
    "coalesce(amount, name)": "10 Rui 30",
    "coalesce(doc->'k', 'none')": "app web none",
    "coalesce(doc->>'n', 0) + 1": "10 21.5 101",
    "coalesce(digits, 0) > 10": "f t t",
    "coalesce(flag, 0)": "t f t",
    "lag(stage, 1, 'none') OVER (ORDER BY id)": "none paid open",
    "greatest(digits, 10)": "10 20.5 100",
    # Arithmetic
    "name + ' ' + code": "Ana 1 Rui 02 Ana 3",
    "'#' + name": "#Ana #Rui #Ana",
    "name + ' ' + id": "Ana 1 Rui 2 Ana 3",
    "right('00' + id::varchar, 2)": "01 02 03",
    "name + code": "Ana1 Rui02 Ana3",
    "(doc->>'n') + (raw->>'n')": "18 41.0 200",
    "digits - code": "8 18.5 97",
    "digits * code": "9 41.0 300",
    "id || big": "11 22 33",
    # Dates
    "extract(year FROM date '2026-01-01' - day)": "1 0 0",
    "extract(month FROM date '2025-05-01' - day)": "4 2 1",
    "extract(year FROM 1735689600)": "2025 2025 2025",
    "date_part('year', 1735689600000)": "2025 2025 2025",
    "extract(hour FROM stamp)": "23 0 12",
    "extract(year FROM doc->'d')": "2024 2025 NULL",
    "extract(month FROM '2025-03-01')": "3 3 3",
    "date_trunc(day, 'month')::date": "2024-12-01 2025-03-01 2025-03-01",
    "date_trunc(stamp, 'year')::date": "2024-01-01 2025-01-01 2025-01-01",
    "trunc(at)::text = day || ' 00:00:00'": "t t t",
    "trunc(at, 'DD') = day": "t t t",
    "trunc(at, 'IW')::date": "2024-12-30 2025-02-24 2025-03-31",
    "trunc(at, 'MM')::date": "2024-12-01 2025-03-01 2025-03-01",
    "trunc(at, 'Q')::date": "2024-10-01 2025-01-01 2025-01-01",
    "trunc(day, 'YYYY')::date": "2024-01-01 2025-01-01 2025-01-01",
    "trunc(at, 'HH')::time": "23:00:00 00:00:00 12:00:00",
    "date(2025, id, 1)": "2025-01-01 2025-02-01 2025-03-01",
    "date(extract(year FROM day), 1, 1)": "2024-01-01 2025-01-01 2025-01-01",
    "date('now', '-7 days') = current_date - 7": "t t t",
    "date(at, '+1 hour')": "2025-01-01 2025-03-01 2025-03-31",
    "date(stamp, 'start of month')": "2024-12-01 2025-03-01 2025-03-01",
    "date(day, 'start of year')": "2024-01-01 2025-01-01 2025-01-01",
    "date(86400 * id, 'unixepoch')": "1970-01-02 1970-01-03 1970-01-04",
    "date(at::timestamptz, 'America/Recife')": "2024-12-31 2025-02-28 2025-03-31",
    "date(at, 'America/Recife')": "2024-12-31 2025-02-28 2025-03-31",
    "extract(month FROM 20250301)": "3 3 3",
    "to_date(at, 'YYYY-MM')": "2024-12-01 2025-03-01 2025-03-01",
    "to_timestamp(big * 86400000, 3)::date": "1970-01-02 1970-01-03 1970-01-04",
    "to_timestamp('2025-03-01') = at": "f t f",
    "to_date(at) = day": "t t t",
    "to_date(at, 'YYYY-MM-DD') = day": "t t t",
    "to_date(20250300 + id, 'YYYYMMDD')": "2025-03-01 2025-03-02 2025-03-03",
    "to_timestamp(stamp) = at": "t t t",
    "to_timestamp(at, 'YYYY-MM-DD HH24:MI') = at": "t t t",
    "(SELECT count(*) FROM generate_series(day, date '2025-03-02'))": "62 2 0",
    "(SELECT count(*) FROM generate_series(day, date '2025-03-08', 7))": "10 2 0",
    "age(stamp, '2024-12-31 23:30') = '0'": "t f f",
    # Formatting
    "format(at, 'yyyy-MM HH:mm')": "2024-12 23:30 2025-03 00:00 2025-03 12:00",
    "format(day, 'dd MMMM')": "31 December 01 March 31 March",
    "format(ratio, 2)": "1.26 2.50 3.00",
    "to_char(id)": "1 2 3",
    "to_char(digits, 'FM990.00')": "9.00 20.50 100.00",
    "to_char(stamp, 'YYYY')": "2024 2025 2025",
    "to_number(digits) + 1": "10 21.5 101",
    "to_number(digits, 10), to_number(digits, 10, 1)": "9 9.0 21 20.5 100 100.0",
    "to_char(stamp, 'YYYY-MM-01')": "2024-12-01 2025-03-01 2025-03-01",
    "substr(day, 1, 7)": "2024-12 2025-03 2025-03",
    "substring(at FROM 12 FOR 2)": "23 00 12",
    # Aggregates
    "sum(flag)": "2",
    "sum(id > 1) OVER (ORDER BY id)": "0 1 2",
    "round(avg(flag), 2)": "0.67",
    "max(flag), min(flag) FILTER (WHERE id <> 2), min(id > 1)": "t t f",
    "max(doc->'n')": "100",
    "sum(doc->'n')": "129.5",
    "sum(DISTINCT digits)": "129.5",
    "max(key)": "b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "max(id, 2), min(id, 2, 3)": "2 1 2 2 3 2",
    "avg(day)": "2025-02-19",
    "avg(at)": "2025-02-19 11:50:00",
    "count(DISTINCT name, flag), count(DISTINCT name, amount)": "2 2",
    "string_agg(name ORDER BY id)": "Ana,Rui,Ana",
    "count(name, amount)": "2",
    "string_agg(id)": "1,2,3",
    "string_agg(id, '+' ORDER BY id DESC)": "3+2+1",
    "string_agg(id, '; ') WITHIN GROUP (ORDER BY digits::numeric DESC)": "3; 2; 1",
    "array_agg(name) WITHIN GROUP (ORDER BY name)": "{Ana,Ana,Rui}",
    "percentile_cont(0.5) WITHIN GROUP (ORDER BY digits)": "20.5",
    # Other calls
    "round(ratio, 2)": "1.26 2.50 3.00",
    "round(id / 3::real * 100, big)": "33.3 66.67 100.000",
    "left(name, amount / 10)": "A NULL Ana",
    "left(name, code)": "A Ru Ana",
    "upper(doc->'k')": "APP WEB NULL",
    "length(big * 10)": "2 2 2",
    "length(doc->'k')": "3 3 NULL",
    "log(10 ^ id, 10)::int": "1 2 3",
    "array_length(tags)": "2 1 0",
    "array_length(doc->'l')": "2 0 1",
    "unnest(doc->'l')": "1 2 3",
    "jsonb_typeof(blob), json_typeof(doc->'n')": "object number object number object number",
    "fee(amount)::int": "1 NULL 3",
    "total(digits)": "18 41.0 200",
    "public.fee(ratio * 100)::int": "13 25 30",
    "shop.similarity(name, 'Ana')": "1 0 1",
}

QUERIES = {
    **{f"SELECT id FROM shop.t WHERE {condition} ORDER BY id": ids for condition, ids in CONDITIONS.items()},
    **{f"SELECT {items} FROM shop.t": values for items, values in VALUES.items()},
    "SELECT stage FROM shop.t WHERE id = 1 UNION ALL SELECT 'Total'": "paid Total",
    "WITH c (i, n, d) AS (SELECT id, doc->>'n', day - 1 FROM shop.t) SELECT i FROM c WHERE n > 10 AND d = 2025": "2 3",
    "SELECT x FROM unnest(ARRAY['9', '20']) x WHERE x > 10": "20",
    "SELECT round(x, 1) FROM unnest(ARRAY[1.26::real]) x": "1.3",
    "SELECT coalesce(x, 'none') FROM unnest(ARRAY[NULL::shop.stage]) x": "none",
    "SELECT nmae FROM shop.t WHERE digits > 10 AND flag = 0": "Rui",
}

# A query, and words that its advice must have.
IN_WORDS = {
    "SELECT 1 FROM shop.t WHERE stage = 'closed'": "use 'open' or 'paid'",
    "SELECT coalesce(stage, 'piad') FROM shop.t": "use 'open' or 'paid'",
    "SELECT 1 FROM shop.t WHERE digits > 1 AND stage IN ('open', 'closed')": "for 'closed' use 'open' or 'paid'",
    "SELECT 1 FROM shop.tt WHERE 1 = true": "for 1 = true write true = true",
    "SELECT 1 FROM shop.t WHERE digitz > 10": "for digitz write digits; for digitz > 10 write digitz::numeric > 10",
    "SELECT 1 FROM t WHERE flag = 1": "for flag = 1 write flag = true",
    "SELECT 1 FROM shop.t WHERE 'id' > 2": "for the column write id",
    "SELECT 1 FROM shop.t WHERE stage = 'paid'::stage": "for the type stage write shop.stage",
    "SELECT 1 FROM shop.t WHERE stage = ANY (ARRAY['open', 'closed'])": "for 'closed' use 'open' or 'paid'",
    "SELECT 1 FROM shop.t WHERE stage = 1": "compare stage with one of its labels",
    "SELECT 1 FROM shop.t WHERE doc = 'app'": "doc ->> 'key'",
    "SELECT 2 * doc->>'n' FROM shop.t": "(x ->> 'key')::numeric",
    "SELECT nullif(amount, '') FROM shop.t": "only text can be empty",
    "SELECT sum('amount') FROM shop.t": "for the column write amount",
    "SELECT extract(week FROM day - day) FROM shop.t": "multiply or divide (day - day)",
    "SELECT date '2025-03'": "from '2025-03-01' to just before '2025-04-01'",
    "SELECT 1 FROM shop.t WHERE doc = name": "doc ->> 'key'",
    "SELECT 1 FROM shop.t WHERE at > big": "extract(year FROM at), or for Unix time to_timestamp(big)",
    "SELECT extract(day FROM id) FROM shop.t": "id is a number, not a date",
    "SELECT date('now', 'start of month', '-1 day')": "apply date_trunc() and add intervals in their order",
    "SELECT format(day, 'D') FROM shop.t": "to_char(day, 'YYYY-MM-DD')",
    "SELECT format(amount, 'N2') FROM shop.t": "to_char(amount, 'FM999,999,990.00')",
    "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY day) FROM shop.t": "percentile_disc",
    "SELECT decode(name, 'Ana', 1, 0) FROM shop.t": "CASE WHEN x IS NOT DISTINCT FROM a THEN b ELSE c END",
    "SELECT initcap(name, 1) FROM shop.t": "change the number of arguments to fit initcap(text)",
    "SELECT nmae, extract(dayofweek FROM day) FROM shop.t": "extract(dow FROM x)",
    "SELECT ceil(amount, 2) FROM shop.t": "get the effect of any that you drop in another way",
    "SELECT 1 FROM shop.t WHERE doc->>'$.o.k' = 1": "-> 'a' -> 'b' ->> 0",
    "SELECT doc->>'n' * doc->>'n' FROM shop.t": "likewise for any other JSON field",
    "SELECT 100 - doc->>'n' FROM shop.t": "(x ->> 'key')::numeric",
    "SELECT sum(coalesce(amount, '')) FROM shop.t": "to compute with it write NULL for the text",
    "SELECT string_agg(DISTINCT id ORDER BY id) FROM shop.t": "cast in its ORDER BY too",
    "SELECT countif(flag) / count(*) FROM shop.t": "(a)::numeric / (b) to keep it",
    "SELECT 100 * sum(if(flag, 1, 0)) / count(*) FROM shop.t": "(a)::numeric / (b) to keep it",
    "SELECT year(stamp) FROM shop.t": "needs ::timestamp",
    "SELECT dateadd(day, -7, '2025-03-01')": "needs ::timestamp",
    f"SELECT round({' + '.join(['ratio'] * 30)}, 2) FROM shop.t": "for round(..., 2) write round((...)::numeric, 2)",
    f"SELECT digits IN ({', '.join(['1.5'] * 300)}) FROM shop.t": "in the comparison, for digits write digits::numeric",
}

# A select list for which a rewrite would fail, or run and give a wrong answer; and the words that it gets instead.
NOT_REWRITTEN = {
    "at + 1/24": "1 / 24 is 0 here",
    "at - 30 * (1/1440)": "1 / 24 is 0 here",
    "at > 202503010000": "write a date in quotes",
    "at > 2025030100": "write a date in quotes",
    "day > 01/03/2025": "write a date in quotes",
    "(now() - at) / 86400 > 5": "extract(epoch FROM a - b)",
    "((now() - at) * 24)::int": "extract(epoch FROM a - b)",
    "round((now() - at) * 24, 2)": "extract(epoch FROM a - b)",
    "at AT TIME ZONE 3": "name the time zone",
    "date_trunc(at, day)": "put the unit first and in quotes",
    "date('now', '-' || id || ' days')": "for the modifiers of date()",
    "to_char(stamp, '%Y-%m')": "give the format as a picture",
    "to_char(day, 112)": "give the format as a picture",
    "format(day, 'yyyy-mm-dd')": "to_char(day, 'YYYY-MM-DD')",
    "substr(day, -2)": "right(day::text, n)",
    "100 * doc->>'n' / 2": "JSON field in parentheses",
    "tags = 'a,b'": "ARRAY['a', 'b']",
    "tags @> '[\"a\"]'": "ARRAY['a', 'b']",
    "tags IN ('a', 'b')": "tags && '{a,b}'",
    "(doc->'l')::int[]": "jsonb_array_elements_text",
    "string_agg(name ORDER BY id, '; ')": "put the separator before ORDER BY",
}
IN_WORDS |= {f"SELECT {items} FROM shop.t": words for items, words in NOT_REWRITTEN.items()}

# Nothing that could be said of these would be right, or allowed.
UNADVISED = [
    "SELECT sum(day) FROM shop.t",
    "SELECT abs(at) FROM shop.t",
    "SELECT key > 5 FROM shop.t",
    "SELECT name = (SELECT tags FROM shop.t LIMIT 1) FROM shop.t",
    "SELECT ARRAY[ratio] <=> ARRAY[ratio] FROM shop.t",
    "SELECT day * 2 FROM shop.t",
    "SELECT 1 FROM shop.t LIMIT true",
    "SELECT 'boss'::hr.grade",
    "SELECT 'chief'::grade",
    'SELECT U&"digits" > 10 FROM shop.t',
    "SELECT sum(name IS NOT NFC NORMALIZED) FROM shop.t",
]

# Each has only the mistake that is put before it.
SOUND = [
    "(id, name) = (1, 'Ana'), (id, name) IN (SELECT id, name FROM shop.t), (id, name) = (SELECT 1, 'a')",
    "doc->'k' = '\"app\"', doc->'n' > '10', doc @> '{}', doc - 'k', doc->'l'->>0, doc->>'0'::int",
    "day = '2025-03-01', day > '250301', at < 'infinity', day - '2025-03-01', took > '2025', took = '1-2'",
    "id IN ('1.5', 2.5), ratio = 'NaN', amount > '1e3', tags = '{a}', 'a' = ANY (tags), id = ANY ('{1}')",
    "date(stamp), text(id), make_interval(days => id), concat_ws(',', VARIADIC tags), ARRAY['1']::int[]",
    "coalesce(NULL, id, 1.5), coalesce(day, at), CASE stage WHEN 'open' THEN 'a' ELSE name END",
    "(SELECT name > 1 FROM (SELECT 1 AS name) s), (SELECT digits > 1 FROM generate_series(1, 1) digits)",
    "(SELECT name > 1 FROM (SELECT *, 'a' FROM (SELECT 1) a) s (name, other))",
    "name SIMILAR TO 'A%', name LIKE 'A!%' ESCAPE '!', at AT TIME ZONE 'UTC', trim(BOTH 'a' FROM name)",
    "rank(1) WITHIN GROUP (ORDER BY id), mode() WITHIN GROUP (ORDER BY name), count(*)",
]

NEW_TEXT = r"(?:'[^']*'|[^',;()]|\((?:'[^']*'|[^'()]|\((?:'[^']*'|[^'()]|\([^()]*\))*\))*\))+"


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(environment=environment_with(GERMAN) if server_translates() else None)
    cluster.psql(CHECKOUT / "sql" / "setup.sql")
    cluster.psql(CHECKOUT / "test" / "type_advice.sql")
    return cluster


@pytest.fixture(scope="module")
def agent(server):
    return server.connect("llm_agent")


def advice_on(agent, query):
    with pytest.raises(psycopg.Error) as caught:
        agent.execute(query)
    return caught.value.diag.message_primary.partition("guard: ")[2].removesuffix(".")


def repaired(query, advice):
    replacements = re.findall(rf"(?:^|; |select lists, )for (.+?) write ({NEW_TEXT})", advice)
    assert replacements, advice
    for old, new in replacements:
        assert old in query, advice
        query = query.replace(old, new, 1)
    return query


def answer_to(agent, query):
    result = agent.execute(query).pgresult
    values = (result.get_value(row, column) for row in range(result.ntuples) for column in range(result.nfields))
    return " ".join("NULL" if value is None else value.decode() for value in values)


@pytest.mark.parametrize("query", QUERIES)
def test_the_repaired_query_gives_what_was_meant(agent, query):
    advice = advice_on(agent, query)
    assert answer_to(agent, repaired(query, advice)) == QUERIES[query], advice


@pytest.mark.parametrize("query", IN_WORDS, ids=lambda query: query[:80])
def test_advice_in_words(agent, query):
    assert IN_WORDS[query] in advice_on(agent, query)


@pytest.mark.parametrize("query", UNADVISED)
def test_no_advice_where_none_would_work(agent, query):
    assert advice_on(agent, query) == ""


@pytest.mark.parametrize("query", ["SELECT hidden(1)", "SELECT forbidden(ratio) FROM shop.t"])
def test_a_forbidden_function_is_not_made_to_work(agent, query):
    assert re.fullmatch(r"function \S+ is not allowed; remove it", advice_on(agent, query))


@pytest.mark.parametrize("items", SOUND)
def test_nothing_is_said_of_what_fits(agent, items):
    agent.execute(f"SELECT {items} FROM shop.t")
    assert advice_on(agent, f"SELECT nmae, {items} FROM shop.t") == "for nmae write name"


@pytest.mark.parametrize("items", NOT_REWRITTEN)
def test_no_rewrite_that_would_mislead(agent, items):
    assert f"for {items} write" not in advice_on(agent, f"SELECT {items} FROM shop.t")


@pytest.mark.parametrize(
    "items", ["countif(flag) * 100.0 / count(*)", "ifnull(amount, 0) / 2", "ifnull(id, 0), id / 2"]
)
def test_a_division_that_no_habit_changes_is_left_alone(agent, items):
    assert "fraction" not in advice_on(agent, f"SELECT {items} FROM shop.t")


@pytest.mark.skipif(major_version() < 17, reason="SQL/JSON came with 17")
def test_the_calls_of_sql_json_are_quoted_whole(agent):
    for condition in ["JSON_VALUE(doc, '$.n') > 10", "10 < abs(JSON_VALUE(doc, '$.n' DEFAULT '0' ON EMPTY))"]:
        query = f"SELECT id FROM shop.t WHERE {condition}"
        assert answer_to(agent, repaired(query, advice_on(agent, query))) == "2 3"
    assert advice_on(agent, "SELECT sum(name IS JSON) FROM shop.t") == ""
    assert advice_on(agent, "SELECT JSON_VALUE(doc, '$.n'), 1 2 FROM shop.t") == ""


def test_select_lists_of_unequal_length_are_not_matched_by_place(agent):
    advice = advice_on(agent, "SELECT id, name FROM shop.t UNION SELECT name FROM shop.t")
    assert advice.startswith("select the same columns")
    assert "::" not in advice


def test_nothing_is_built_on_a_guess(agent):
    assert "extract" not in advice_on(agent, "SELECT extract(epoch FROM stamp - span) FROM shop.t")


def test_no_input_function_is_run(agent):
    assert advice_on(agent, "SELECT nmae, '{a}'::watched[] FROM shop.t") == "for nmae write name"


def test_the_culprit_of_a_long_query_is_found(agent):
    query = f"SELECT 1 FROM shop.t WHERE {' AND '.join(['id > 0'] * 4000)} AND digits > 10"
    assert advice_on(agent, query) == "for digits > 10 write digits::numeric > 10"


def test_every_remedy_has_a_case(agent):
    advice = "\n".join(advice_on(agent, query) for query in [*QUERIES, *IN_WORDS])
    tables = "".join(table.read_text() for table in CHECKOUT.glob("src/diagnose/*_remedies.c"))
    templates = re.findall(r'"([^"\n]*\$[^"\n]*)"', tables) + re.findall(r'\.remark = "(.*)"', tables)

    assert len(templates) > 100
    patterns = {text: ".+".join(map(re.escape, re.split(r"\$.(?:\.[a-z]+)?", text))) for text in templates}
    assert [text for text, pattern in patterns.items() if not re.search(pattern, advice)] == []


@pytest.mark.skipif(not server_translates(), reason="this PostgreSQL was built without translations")
def test_the_language_of_the_error_does_not_matter(server, agent):
    queries = [*QUERIES, *IN_WORDS]
    english = [advice_on(agent, query) for query in queries]
    server.psql(f"ALTER ROLE llm_agent SET lc_messages = '{GERMAN}'")
    foreigner = server.connect("llm_agent")
    server.psql("ALTER ROLE llm_agent RESET lc_messages")

    with pytest.raises(psycopg.errors.UndefinedFunction, match="Operator existiert nicht"):
        foreigner.execute("SELECT 1 = true")
    assert [advice_on(foreigner, query) for query in queries] == english
