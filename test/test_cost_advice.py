"""What a refusal for cost blames, and that its fix works when it is applied to the letter."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluster import major_version, wait_until
from verdicts import refusal, value

TABLES = """
CREATE TABLE shop.events AS
SELECT g % 3 AS item, timestamptz '2023-11-01' + g * interval '10 min' AS at FROM generate_series(1, 50000) g;
CREATE INDEX ON shop.events (at);
CREATE VIEW shop.events_v AS SELECT item, at AS seen_at, at::date AS seen_on FROM shop.events;

-- In no order, so that the index wins only for a very short period.
CREATE DOMAIN shop.moment AS timestamp;
CREATE TABLE shop.shuffled AS
SELECT g AS id, (timestamp '2022-01-01' + g * 7919 % 50000 * interval '10 min')::shop.moment AS at,
       repeat('x', 60) AS pad
FROM generate_series(1, 50000) g;
CREATE INDEX ON shop.shuffled (at);

-- Most rows are from ten days in the middle, and from one day.
CREATE TABLE shop.burst AS
SELECT timestamp '2021-01-01' + g * interval '1 hour' AS at FROM generate_series(1, 8000) g
UNION ALL SELECT timestamp '2021-06-01' + g * interval '15 s' FROM generate_series(1, 57600) g ORDER BY 1;
CREATE INDEX ON shop.burst (at);
CREATE TABLE shop.spike AS
SELECT date '2021-01-01' + CASE WHEN g < 5000 THEN g / 20 ELSE 100 END AS day
FROM generate_series(1, 60000) g ORDER BY 1;
CREATE INDEX ON shop.spike (day);

-- The last partitions are empty.
CREATE TABLE shop.monthly (day date, n int) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE public.%I PARTITION OF shop.monthly FOR VALUES FROM (%L) TO (%L)',
              to_char(m, '"m"MM'), m::date, (m + interval '1 month')::date)
FROM generate_series(timestamp '2020-01-01', '2020-12-01', '1 month') m \\gexec
INSERT INTO shop.monthly SELECT date '2020-01-01' + g % 182, g FROM generate_series(1, 90000) g;

CREATE TABLE shop.daily (day date, n int) PARTITION BY LIST (day);
CREATE TABLE shop.today PARTITION OF shop.daily FOR VALUES IN (current_date);
CREATE TABLE shop.before PARTITION OF shop.daily DEFAULT;
INSERT INTO shop.daily SELECT current_date - (g > 9)::int, g FROM generate_series(1, 50000) g;

CREATE TABLE public.people AS SELECT g AS person_no, g % 1000 AS score FROM generate_series(1, 2000) g;
CREATE VIEW shop.people_v AS SELECT person_no AS id, score AS points FROM public.people;
CREATE VIEW public.ranks AS
SELECT person_no, (SELECT count(*) FROM public.people q WHERE q.score > p.score) AS n FROM public.people p;
CREATE VIEW shop.ranked AS SELECT person_no AS id, n FROM public.ranks;
CREATE VIEW shop.pairs AS SELECT a.person_no AS id, b.person_no AS other FROM public.people a, public.people b;
CREATE VIEW shop.twins AS SELECT * FROM shop.pairs WHERE id = other;
CREATE VIEW shop.top_pairs AS SELECT * FROM shop.pairs ORDER BY id * other LIMIT 1000;
CREATE VIEW shop.idle AS SELECT person_no AS id FROM public.people WHERE score NOT IN (SELECT n FROM shop.monthly);
CREATE VIEW shop.counted AS
WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + g FROM r, generate_series(1, 1000) g) SELECT n FROM r;
CREATE VIEW shop.numbered AS SELECT at, row_number() OVER (ORDER BY item) AS n FROM shop.events;
CREATE VIEW shop.merged AS SELECT day AS on_day FROM shop.spike UNION ALL SELECT day FROM shop.monthly;
CREATE VIEW shop.weekdays AS SELECT item, at FROM shop.events WHERE extract(isodow FROM at) < 6;

-- The planner puts these functions' bodies in the place of their calls.
CREATE FUNCTION public.is_live(at timestamptz) RETURNS bool STABLE LANGUAGE sql AS $$SELECT at::date >= '2024-10-05'$$;
CREATE FUNCTION public.next(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 1';
CREATE VIEW shop.live AS SELECT * FROM shop.events WHERE public.is_live(at);
CREATE VIEW shop.outdone AS
SELECT person_no AS id, (SELECT count(*) FROM public.people q WHERE q.score > public.next(p.score)) AS n
FROM public.people p;
CREATE TABLE shop.embargoed AS TABLE shop.events;
CREATE INDEX ON shop.embargoed (at);
ALTER TABLE shop.embargoed ENABLE ROW LEVEL SECURITY;
CREATE POLICY live ON shop.embargoed USING (public.is_live(at));

CREATE TABLE shop.secured AS TABLE shop.events;
CREATE INDEX ON shop.secured (at);
ALTER TABLE shop.secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON shop.secured USING (item = 1);
CREATE TABLE shop.masked AS TABLE shop.events;
CREATE INDEX ON shop.masked (at);
CREATE VIEW shop.masked_v AS TABLE shop.masked;
CREATE TABLE shop.halves (day date, n int) PARTITION BY RANGE (day);
CREATE TABLE public.first_half PARTITION OF shop.halves FOR VALUES FROM (MINVALUE) TO ('2020-04-01');
CREATE TABLE public.second_half PARTITION OF shop.halves DEFAULT;
INSERT INTO shop.halves SELECT * FROM shop.monthly ORDER BY day;
CREATE INDEX ON shop.halves (day);
CREATE TABLE shop.visits AS SELECT date '2019-03-01' + g AS day FROM generate_series(1, 100) g;

-- One value, or none, fills most of the rows.
CREATE TABLE shop.skewed AS
SELECT CASE WHEN g > 500 THEN 0 ELSE g END AS state, CASE WHEN g <= 500 THEN date '2020-01-01' + g END AS closed,
       CASE WHEN g > 500 THEN 'infinity' ELSE date '2020-01-01' + g END AS until, g <= 50 AS is_void
FROM generate_series(1, 50000) g;
CREATE INDEX ON shop.skewed (state);
CREATE INDEX ON shop.skewed (closed);
CREATE INDEX ON shop.skewed (until);
CREATE INDEX ON shop.skewed (is_void);
CREATE TABLE shop.documents AS SELECT jsonb_build_object('n', g) AS body FROM generate_series(1, 50000) g;
CREATE INDEX ON shop.documents USING gin (body);
CREATE TABLE shop.tenants AS SELECT e.* FROM shop.events e, generate_series(1, 3) ORDER BY item, at;
CREATE INDEX ON shop.tenants (item, at);
ANALYZE;

CREATE TABLE shop.fresh WITH (autovacuum_enabled = off) AS TABLE shop.events;
CREATE INDEX ON shop.fresh (at);
CREATE TABLE shop.fresh_visits WITH (autovacuum_enabled = off) AS TABLE shop.visits;

SELECT guard.allow('llm_agent', 'shop.*');
SELECT guard.allow_function('llm_agent', 'pg_catalog.pg_sleep');
SELECT guard.deny('llm_agent', 'public.second_half');
SELECT guard.mask_column('llm_agent', 'shop.masked', 'at', 'year');
SELECT guard.require_filter('llm_agent', 'shop.visits', 'day');
SELECT guard.require_filter('llm_agent', 'shop.fresh_visits', 'day');
ALTER ROLE llm_agent SET work_mem = '1MB';
"""
SLEEPERS = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
DATE = r"\d{4}-\d\d-\d\d"


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(Path(__file__).with_name("shop.sql"))
    cluster.psql(TABLES)
    return cluster


@pytest.fixture
def connect(server):
    def connect_with(**limits):
        admin = server.connect()
        for name, setting in {"max_cost": 500, "timeout": "30s", **limits}.items():
            admin.execute(f"ALTER ROLE llm_agent SET guard.{name} = '{setting}'")
        return server.connect("llm_agent")

    yield connect_with
    server.close_connections()


@pytest.fixture
def agent(connect):
    return connect()


def example_in(message):
    return re.search(r"as in WHERE (.*)\.$", message)[1]


def offered_filter(agent, condition):
    return example_in(refusal(agent, f"SELECT count(*) FROM shop.events WHERE {condition}").message)


def test_an_offered_range_selects_the_same_rows(server, agent):
    for condition in [
        "at::date = '2024-03-01'",
        "date(at) BETWEEN '2024-03-01' AND '2024-03-03'",
        "at::date > '2024-03-01' AND at::date < timestamp '2024-03-03 12:00'",
        "date_trunc('month', at) = '2024-02-01'",
        "date_trunc('month', at) >= '2024-03-15' AND date_trunc('week', at) <= '2024-04-10'",
        "extract(year FROM at) = 2023 AND extract(month FROM at) = 12",
        "extract(year FROM at) = 2024 AND extract(month FROM at) = 2 AND extract(day FROM at) = 29",
        "extract(year FROM at) < 2024",
        "date_part('year', at) BETWEEN 2022 AND 2023",
        "at::date = current_date - (current_date - date '2024-05-05')",
    ]:
        wanted = value(server.connect(), f"SELECT count(*) FROM shop.events WHERE {condition}")
        assert value(agent, f"SELECT count(*) FROM shop.events WHERE {offered_filter(agent, condition)}") == wanted > 0


def test_no_range_is_offered_that_could_mean_something_else(agent):
    for condition in [
        "date_trunc('day', at + interval '3 days') = '2024-03-01'",
        "date_trunc('month', at) = '2024-03-15'",
        "extract(year FROM at) = 2024 AND extract(dow FROM at) = 1",
    ]:
        message = refusal(agent, f"SELECT count(*) FROM shop.events WHERE {condition}").message
        assert "keep that filter" in message
        assert example_in(message) == "at >= 'start' AND at < 'end'"


def test_no_bound_is_an_hour_that_the_clocks_showed_twice(agent):
    agent.execute("SET timezone = 'America/New_York'")
    for test in "= '2023-11-05 00:00'", "= '2023-11-05 01:00-04'", "> '2023-11-05 01:00-04'":
        assert offered_filter(agent, f"date_trunc('hour', at) {test}") == "at >= 'start' AND at < 'end'"
    for condition in "date_trunc('hour', at) = '2023-11-05 02:00'", "at::date = '2023-11-05'":
        assert "'start'" not in offered_filter(agent, condition)


def test_a_date_is_not_compared_with_an_hour(agent):
    query = "SELECT count(*) FROM shop.spike WHERE date_trunc('hour', day) > '2021-09-01 10:00'"
    assert example_in(refusal(agent, query).message) == "day >= '2021-09-02'"


@pytest.mark.parametrize("test", ["NOT is_void", "is_void = false", "is_void IS NOT TRUE"])
def test_a_column_that_is_held_to_one_value_is_not_offered(agent, test):
    query = f"SELECT count(*) FROM shop.skewed WHERE state = 0 AND closed IS NULL AND until = 'infinity' AND {test}"
    assert "is enough by itself" in refusal(agent, query).message


def test_a_column_that_has_a_filter_is_asked_for_a_narrower_one(agent):
    query = "SELECT count(*) FROM shop.skewed WHERE closed IS NULL AND until = 'infinity' AND state <> 7"
    assert refusal(agent, query).message.endswith("filter on its indexed column state with =.")


@pytest.mark.skipif(major_version() >= 18, reason="from 18 an index can skip over its first column")
def test_two_columns_of_an_index_are_offered_together(agent):
    message = refusal(agent, "SELECT count(*) FROM shop.tenants").message
    assert "hold item to one value and filter on the bare column at" in message


def test_an_operator_that_is_dropped_under_a_query_does_no_harm(server, connect):
    agent = connect(max_cost=-1, timeout="2s")
    dba = server.connect()
    dba.execute("CREATE OPERATOR shop.<<< (FUNCTION = int4lt, LEFTARG = int, RIGHTARG = int)")
    query = "SELECT count(pg_sleep(1)) FROM shop.skewed WHERE state OPERATOR(shop.<<<) 5"
    with ThreadPoolExecutor() as pool:
        refused = pool.submit(refusal, agent, query)
        wait_until(lambda: refused.done() or value(dba, SLEEPERS), "the query to run")
        dba.execute("DROP OPERATOR shop.<<< (int, int)")
        assert refused.result().rules == {"timeout"}


def test_an_index_for_other_operators_is_not_given_up_on(agent):
    query = "SELECT count(*) FROM shop.documents"
    assert refusal(agent, query).message.endswith("; filter on its indexed column body.")
    assert value(agent, query + """ WHERE body @> '{"n": 1}'""") == 1


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ("SELECT count(*) FROM shop.events WHERE {}", "true"),
        ("SELECT count(*) FROM shop.events WHERE {}", "at >= '2023-11-05' AND at < '2024-08-17 10:00'"),
        ("SELECT count(*) FROM shop.events WHERE {}", "at > now() - interval '100 years'"),
        ("SELECT count(*) FROM shop.events WHERE {}", "extract(year FROM at) = 2024"),
        ("SELECT count(*) FROM shop.events WHERE {}", "at BETWEEN '-infinity' AND '9999-12-31'"),
        ("SELECT count(*) FROM shop.events_v WHERE {}", "true"),
        ("SELECT count(*) FROM shop.events_v WHERE {}", "seen_on = '2024-02-02'"),
        ("SELECT count(*) FROM shop.events_v WHERE {}", "seen_on >= '2023-12-02'"),
        ("SELECT count(*) FROM shop.shuffled WHERE {}", "true"),
        ("SELECT count(pad) FROM shop.shuffled WHERE {}", "at BETWEEN '2022-05-01' AND '2022-05-03 12:00'"),
        ("SELECT count(*) FROM shop.burst WHERE {}", "true"),
        ("SELECT count(*) FROM shop.tenants WHERE item = 1 AND {}", "true"),
        ("SELECT count(*) FROM shop.tenants WHERE item = 1 AND {}", "at::date = '2024-03-01'"),
        ("SELECT count(*) FROM shop.spike WHERE {}", "true"),
        ("SELECT count(*) FROM shop.monthly WHERE {}", "true"),
        ("SELECT count(*) FROM shop.monthly WHERE {}", "day <= '2020-03-31'"),
        ("SELECT count(DISTINCT at) FROM shop.events JOIN shop.items ON id = item WHERE {} GROUP BY id", "true"),
        ("SELECT count(at) FROM shop.items LEFT JOIN shop.events ON id = item WHERE {}", "true"),
        ("WITH e AS (SELECT rank() OVER (ORDER BY item) FROM shop.events WHERE {}) SELECT max(rank) FROM e", "true"),
    ],
)
def test_the_example_passes_and_finds_rows(server, agent, query, condition):
    example = example_in(refusal(agent, query.format(condition)).message)
    assert value(agent, query.format(example)) > 0

    # It selects nothing that the query did not ask for.
    within = query.format(f"{example} AND {condition}")
    assert value(server.connect(), within) == value(server.connect(), query.format(example))


@pytest.mark.parametrize(
    ("table", "column"), [("events", "at"), ("shuffled", "at"), ("burst", "at"), ("monthly", "day"), ("weekdays", "at")]
)
def test_the_length_fits_anywhere_and_is_not_needlessly_short(server, agent, table, column):
    query = f"SELECT count(*) FROM shop.{table}"
    count, unit = re.search(r"a period of (\d+) (?:calendar )?(\w+?)s? fits", refusal(agent, query).message).groups()
    length = f"{count} * interval '{'3 months' if unit == 'quarter' else '1 ' + unit}'"
    starts = server.connect().execute(
        f"SELECT date_trunc('{unit}', min({column}))::timestamp FROM "
        f"(SELECT {column}, ntile(20) OVER (ORDER BY {column}) FROM shop.{table}) t GROUP BY ntile"
    )

    def passes(start, times):
        period = f"{column} >= '{start}' AND {column} < timestamp '{start}' + {times} * {length}"
        return value(agent, "SELECT guard.validate(%s)", [f"{query} WHERE {period}"])["ok"]

    starts = [start for (start,) in starts]
    assert all(passes(start, 1) for start in starts)
    assert not all(passes(start, 4) for start in starts)


def test_a_table_that_is_read_twice_needs_the_filter_twice(agent):
    query = "SELECT count(*) FROM (SELECT FROM shop.events WHERE {} UNION ALL SELECT FROM shop.events WHERE {}) t"
    message = refusal(agent, query.format("true", "true")).message
    assert "wherever the query reads it" in message
    assert value(agent, query.format(example_in(message), example_in(message))) > 0
    message = refusal(agent, query.format("at < '2024-05-01'", "at >= '2024-05-01'")).message
    assert "fits" not in message
    assert "each time with its own values" in message


def test_a_union_in_a_view_is_filtered_on_the_views_column(agent):
    assert example_in(refusal(agent, "SELECT count(*) FROM shop.merged").message).startswith("on_day >= ")


def test_a_cursor_and_a_prepared_statement_get_a_period_that_passes(agent):
    query = "SELECT count(*) FROM shop.events WHERE at >= {}"
    agent.execute(f"PREPARE events AS {query.format('$1')}")
    for sql in [
        "EXECUTE events('2023-12-01')",
        f"DECLARE c CURSOR WITH HOLD FOR {query.format('date $$2023-12-01$$')}",
    ]:
        assert value(agent, f"SELECT count(*) FROM shop.events WHERE {example_in(refusal(agent, sql).message)}") > 0


def test_bound_values_and_validate_get_the_same_advice(agent):
    message = refusal(agent, "SELECT count(*) FROM shop.events WHERE at < '2024-08-01'").message
    assert "a period of" in message
    assert refusal(agent, "SELECT count(*) FROM shop.events WHERE at < %s", ["2024-08-01"]).message == message
    verdict = value(agent, "SELECT guard.validate($$SELECT count(*) FROM shop.events WHERE at < '2024-08-01'$$)")
    assert verdict["problems"][0]["fix"] in message


def test_no_length_is_promised_where_one_day_is_too_much(agent):
    assert "no busy period fits, but a quiet one does" in refusal(agent, "SELECT count(*) FROM shop.spike").message


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM shop.spike WHERE day = '2021-04-11'",
        "SELECT max(n) FROM shop.numbered",
        "SELECT count(*) FROM shop.events e JOIN shop.shuffled ON id = item",
    ],
)
def test_no_period_is_promised_where_none_would_fit(agent, query):
    message = refusal(agent, query).message
    assert "is enough by itself" in message
    assert "fits" not in message


@pytest.mark.parametrize(
    "relation", ["secured", "weekdays", "masked", "masked_v", "halves", "fresh", "live", "embargoed"]
)
def test_no_date_comes_from_hidden_values_or_from_nowhere(agent, relation):
    refused = refusal(agent, f"SELECT count(*) FROM shop.{relation}")
    assert refused.rules == {"cost_too_high"}
    assert not re.search(DATE, refused.message)


def test_a_required_filter_is_shown_with_dates_that_have_rows(agent):
    example = example_in(refusal(agent, "SELECT count(*) FROM shop.visits v").message)
    assert value(agent, f"SELECT count(*) FROM shop.visits v WHERE {example}") == 7
    assert (
        example_in(refusal(agent, "SELECT count(*) FROM shop.fresh_visits").message) == "day >= 'start' AND day < 'end'"
    )


@pytest.mark.parametrize("test", ["o.id NOT IN", "o.id <> ALL", "NOT o.id = ANY"])
def test_not_exists_passes_at_the_default_ceiling(connect, test):
    agent = connect(max_cost=250000)
    message = refusal(
        agent, f"SELECT count(*) FROM shop.orders o WHERE {test} (SELECT n * 2 FROM shop.monthly)"
    ).message
    assert "write NOT EXISTS" in message
    assert "NULL" in message
    assert "still cost" not in message
    repaired = "SELECT count(*) FROM shop.orders o WHERE NOT EXISTS (SELECT 1 FROM shop.monthly m WHERE m.n * 2 = o.id)"
    assert value(agent, repaired) == 10000


def test_not_exists_comes_with_the_filter_that_it_needs(agent):
    message = refusal(agent, "SELECT count(*) FROM shop.people_v WHERE id NOT IN (SELECT n FROM shop.monthly)").message
    assert "write NOT EXISTS" in message
    missing = f"NOT EXISTS (SELECT 1 FROM shop.monthly WHERE n = id AND {example_in(message)})"
    assert value(agent, f"SELECT count(*) FROM shop.people_v WHERE {missing}") > 0


@pytest.mark.parametrize("test", ["id > ALL", "id = 1 OR id NOT IN", "id = 1 OR id IN"])
def test_not_exists_is_offered_for_nothing_else(agent, test):
    message = refusal(agent, f"SELECT count(*) FROM shop.people_v WHERE {test} (SELECT n FROM shop.monthly)").message
    assert "a subquery searches shop.monthly again" in message


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(n) FROM shop.ranked",
        "SELECT sum(n) FROM shop.outdone",
        "SELECT max(id * other) FROM shop.pairs",
        "SELECT max(other) FROM shop.pairs JOIN shop.people_v USING (id)",
    ],
)
def test_a_costly_view_gets_a_filter_that_works(agent, query):
    message = refusal(agent, query).message
    assert "inside the view" in message
    assert not re.search("public|person_no|score|join|subquery", message)
    assert value(agent, f"{query} WHERE {example_in(message).replace('value', '7')}") > 0


@pytest.mark.parametrize("view", ["top_pairs", "idle", "counted"])
def test_a_view_that_no_filter_helps_is_too_costly_as_it_is(agent, view):
    message = refusal(agent, f"SELECT count(*) FROM shop.{view}").message
    assert f"inside the view shop.{view}; the view is too costly as it is" in message


def test_a_view_is_not_blamed_for_a_subquery_over_it(agent):
    query = "SELECT (SELECT other FROM shop.twins t WHERE t.id = p.id) FROM shop.people_v p LIMIT 1000"
    assert "correlated subquery" in refusal(agent, query).message


@pytest.mark.parametrize("relation", ["shop.weekdays", "shop.live", "shop.embargoed"])
def test_the_filter_of_a_view_or_a_policy_is_not_blamed(agent, relation):
    assert f"reads too much of {relation}" in refusal(agent, f"SELECT count(*) FROM {relation}").message


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT max(a.id * b.id) FROM shop.people_v a, shop.people_v b", "add a join condition"),
        ("SELECT count(*) FROM shop.people_v, shop.events_v", "add a join condition"),
        ("SELECT max((SELECT count(*) FROM shop.people_v WHERE points > r.id)) FROM shop.ranked r", "rewrite it"),
        ("SELECT (SELECT count(*) FROM shop.events WHERE item = id) FROM shop.items", "subquery reads shop.events"),
        ("SELECT count(*) FROM shop.weekdays WHERE at::date = '2024-03-01'", "wraps the indexed column at"),
    ],
)
def test_the_agents_own_constructs_are_blamed_over_views_too(agent, query, words):
    assert words in refusal(agent, query).message


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT count(pg_sleep(n)) FROM shop.ranked", "filter the view on its column id"),
        ("SELECT count(pg_sleep(id)) FROM shop.top_pairs", "too costly as it is"),
        ("SELECT count(pg_sleep(id)) FROM shop.shuffled", "(the data runs from about 2022-01-0"),
        ("SELECT count(pg_sleep(1)) FROM shop.tenants WHERE item = current_date - current_date", "indexed column at"),
        ("SELECT count(*) FROM shop.orders WHERE -id NOT IN (SELECT n FROM shop.monthly)", "write NOT EXISTS"),
    ],
)
def test_a_timeout_gets_the_advice_that_needs_no_planning(connect, query, words):
    refused = refusal(connect(max_cost=-1, timeout="1s"), query)
    assert refused.rules == {"timeout"}
    assert words in refused.message


def test_pruning_counts_for_each_run_of_a_subquery(agent):
    sql = "SELECT (SELECT count(*) FROM shop.daily WHERE day = current_date AND n = id) FROM shop.items"
    assert value(agent, sql) == 1
