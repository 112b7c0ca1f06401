"""Database.query and its async twin, against a real server."""

import asyncio
import inspect
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from cluster import major_version, wait_until
from lab import COUNT_ITEMS
from pgguard import AsyncDatabase, BadLookup, Column, ConnectionFailed, Database, NotGuarded, PgGuardError, dumps
from pgguard.checks import NotNull
from pgguard.protocol import connection_options
from traces import take_records
from verdicts import value


class Blocking:
    """Lets the tests call an AsyncDatabase as they do a Database."""

    def __init__(self, *arguments, **options):
        self.loop, self.database = asyncio.Runner(), AsyncDatabase(*arguments, **options)

    def __getattr__(self, name):
        method = getattr(self.database, name)
        assert inspect.iscoroutinefunction(method)
        return lambda *arguments, **options: self.loop.run(method(*arguments, **options))


@pytest.fixture(params=[Database, Blocking], ids=["sync", "async"])
def connect(request, lab):
    opened = []

    def open_database(dsn=None, **options):
        opened.append(request.param(dsn or lab.cluster.dsn("llm_agent"), **options))
        return opened[-1]

    yield open_database
    for database in opened:
        database.close()


def test_a_result_and_whether_it_fills_its_limit(connect):
    database = connect()
    full = database.query("Here it is:\n```sql\nSELECT id, '100%' AS id FROM shop.items LIMIT 2;\n```\nDone.")
    assert (full.columns, full.rows) == ([Column("id", "integer"), Column("id", "text")], [(1, "100%"), (2, "100%")])
    assert full.limit_reached
    assert "there may be more" in full.text
    whole = database.query("TABLE shop.items LIMIT 4")
    assert not whole.limit_reached
    assert whole.text == '["id"]\n[1]\n[2]\n[3]\n3 rows.'


@pytest.mark.parametrize(
    "sql", ["SELECT 1", "SHOW TimeZone", "SELECT FROM pg_am", f"EXPLAIN ANALYZE {COUNT_ITEMS}", ""]
)
def test_what_reads_no_data(connect, sql):
    database = connect()
    assert (database.query(sql).read_data, database.query(COUNT_ITEMS).read_data) == (False, True)


def test_refusals_are_typed_and_counted(connect, request):
    database, request_id = connect(), request.node.name
    first = database.query("SELECT i_d FROM shop.items", request_id=request_id)
    assert (first.verdict, first.sqlstate, first.attempts_left, first.repairable) == ("failed", "42703", 1, True)
    assert first.problems[0].fix == "for i_d write id"
    second = database.query("DELETE FROM shop.items; TABLE secrets", request_id=request_id)
    assert (second.verdict, second.final, second.repairable) == ("refused", True, False)
    assert [problem.rule for problem in second.problems] == [
        "multiple_statements",
        "statement_not_allowed",
        "relation_not_allowed",
        "repairs_exhausted",
    ]
    assert database.query(COUNT_ITEMS).rows == [(3,)]


@pytest.mark.parametrize("text", ["SELECT '\0'", "SELECT '\ud800'"])
def test_text_that_cannot_be_sent(connect, text):
    assert connect().query(text).verdict == connect().validate(text).verdict == "failed"


def test_the_actor_and_settings_are_sealed_and_nothing_outlives_the_query(lab, connect):
    lab.limit(allowed_settings="app.tenant")
    database, odd = connect(actor="ana", settings={"app.tenant": 1}, max_connections=1), "'; --%s"
    take_records(lab.dba)
    show = "SELECT current_setting('app.tenant'), current_setting('search_path') FROM shop.items LIMIT 1"
    assert database.query(show, actor=odd, settings={"app.tenant": odd}).rows == [(odd, '"$user", public')]
    assert [record["actor"] for record in take_records(lab.dba)] == [odd]

    for text in ("SET app.tenant = 2", "COMMIT; SET search_path = shop", "SET search_path = shop; END"):
        assert database.query(text).verdict == "refused"
    for text in ("SET search_path = shop", "PREPARE p AS SELECT 1", "PREPARE p AS SELECT 1"):
        assert database.query(text).ok
    assert database.query(show).rows == [("1", '"$user", public')]

    with pytest.raises(PgGuardError, match="work_mem is not allowed"):
        database.query(show, settings={"work_mem": "1GB"})
    assert database.query(show).ok


def test_it_runs_nothing_unless_guard_enforces(lab, connect):
    database = connect()
    assert database.query(COUNT_ITEMS).ok
    lab.limit(mode="audit")
    for unsafe, reason in [
        (database, "only audited"),
        (connect(lab.cluster.dsn()), "not guarded"),
        (connect(lab.cluster.dsn(dbname="template1")), "lacks the guard extension"),
    ]:
        with pytest.raises(NotGuarded, match=reason):
            unsafe.query("SELECT 1")
        with pytest.raises(NotGuarded, match=reason):
            unsafe.ask("anything", pytest.fail)

    trusting = connect(lab.cluster.dsn(), allow_unguarded=True)
    assert trusting.query("TABLE secrets").rows == [("hidden",)]
    for text in ("DELETE FROM secrets", "COMMIT; DELETE FROM secrets"):
        assert trusting.query(text).verdict == "failed"
    assert value(lab.dba, "TABLE secrets") == "hidden"


def test_no_connection_is_one_line(lab, connect):
    with pytest.raises(ConnectionFailed, match=r'^[^\n]*role "nobody" does not exist$'):
        connect(lab.cluster.dsn("nobody")).query("SELECT 1")


def test_a_dropped_connection_is_retried_and_costs_nothing(lab, connect, request):
    database = connect()
    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory'"
    lab.dba.execute("SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(
            database.query, "SELECT gate(), 1 / (3 - max(id)) FROM shop.items", request_id=request.node.name
        )
        wait_until(lambda: lab.dba.execute(waiting).rowcount, "the query")
        lab.dba.execute(f"SELECT pg_terminate_backend(({waiting}), 60000), pg_advisory_unlock(1)")
        assert (outcome.result().sqlstate, outcome.result().attempts_left) == ("22012", 1)


def test_busy_is_retried_once(lab, connect):
    lab.limit(max_concurrent=0, timeout=200)
    take_records(lab.dba)
    outcome = connect().query(COUNT_ITEMS)
    assert (outcome.sqlstate, outcome.repairable, outcome.final) == ("42Q03", False, False)
    assert [record["rules"] for record in take_records(lab.dba)] == [["busy"]] * 2


def test_a_recovery_conflict_is_retried(start_cluster):
    primary = start_cluster(preload=[])
    for name in ("shop.sql", "lab.sql"):
        primary.psql(Path(__file__).parent.with_name(name))
    standby = start_cluster(standby_of=primary, settings={"max_standby_streaming_delay": 0, "guard.timeout": "1min"})
    dba = standby.connect()
    dba.execute("SELECT pg_advisory_lock(1)")
    with Database(standby.dsn("llm_agent")) as database, ThreadPoolExecutor() as pool:
        outcome = pool.submit(database.query, "SELECT count(*) FROM shop.items WHERE gate() IS NOT NULL")
        wait_until(
            lambda: value(dba, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory'"), "the query"
        )
        primary.psql("BEGIN; LOCK shop.items; INSERT INTO shop.items VALUES (4); COMMIT")
        standby.wait_for_replay()
        dba.execute("SELECT pg_advisory_unlock(1)")
        assert outcome.result().rows == [(4,)]
    assert "conflict with recovery" in standby.log()


def test_the_pool_is_bounded_and_shared(lab):
    dsn, sql = lab.cluster.dsn("llm_agent"), "SELECT pg_backend_pid(), {} FROM shop.items LIMIT 1"
    with Database(dsn, max_connections=2) as database, ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(database.query, map(sql.format, range(40))))

    async def gather():
        async with AsyncDatabase(dsn, max_connections=2) as database:
            return await asyncio.gather(*(database.query(sql.format(n)) for n in range(40)))

    for results in (threaded, asyncio.run(gather())):
        pids, numbers = zip(*(result.rows[0] for result in results), strict=True)
        assert numbers == tuple(range(40))
        assert len(set(pids)) <= 2


def test_validate_describe_and_status(connect):
    database = connect()
    assert database.validate("```sql\nTABLE shop.items\n```").columns == [Column("id", "integer")]
    assert database.validate("TABLE secrets").problems[0].object == "public.secrets"
    assert database.describe("items").startswith("table shop.items\n")
    assert database.status()["mode"] == "enforce"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("0.10", '"0.10"'),
        ("1e-30", '"0.000000000000000000000000000001"'),
        ("'NaN'::numeric", '"NaN"'),
        ("'{NaN,-Infinity,0.30000000000000004}'::float8[]", '["NaN", "-Infinity", 0.30000000000000004]'),
        ("ARRAY[9007199254740991, 9007199254740993]", '[9007199254740991, "9007199254740993"]'),
        ("'{2025-02-03,infinity,0044-03-15 BC}'::date[]", '["2025-02-03", "infinity", "0044-03-15 BC"]'),
        ("'2025-02-03 04:05:06.000007+00'::timestamptz", '"2025-02-03T01:05:06.000007-03:00"'),
        ("'2025-02-03 04:05'::timestamp", '"2025-02-03T04:05:00"'),
        ("'{04:05+05:30,24:00+00}'::timetz[]", '["04:05:00+05:30", "24:00:00+00"]'),
        ("'1 year 2 mons -3 days 00:00:04.5'::interval", '"P1Y2M-3DT4.5S"'),
        ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"'),
        ("'\\x00ff'::bytea", '"\\\\x00ff"'),
        ("'{{a,NULL},{NULL,\"é\"}}'::text[]", '[["a", null], [null, "é"]]'),
        ('\'{"n": 12345678901234567890.10, "x": [null]}\'::jsonb', '{"n": 12345678901234567890.10, "x": [null]}'),
        ("E'{\"a\":\\n1}'::json", '{"a": 1}'),
        ("int4range(1, 5)", '"[1,5)"'),
        ("ROW(1, 'a b')", '"(1,\\"a b\\")"'),
        ("NULL::int", "null"),
    ],
)
def test_values_are_faithful(lab, sql, expected):
    lab.set(DateStyle="German", TimeZone="America/Sao_Paulo", extra_float_digits=-5, bytea_output="escape")
    with Database(lab.cluster.dsn("llm_agent")) as database:
        result = database.query(f"SELECT {sql}")
    assert dumps(result.to_json()["rows"]) == f"[[{expected}]]"
    assert json.loads(dumps(result.to_json(), ascii_only=True).encode("ascii"))["rows"] == [[json.loads(expected)]]


def test_rows_hold_pythons_types_and_columns_any_types_name(lab):
    lab.dba.execute("CREATE TYPE mood AS ENUM ('glad')")
    with Database(lab.cluster.dsn("llm_agent")) as database:
        result = database.query("SELECT 1.5, date '2025-02-03', 'glad'::mood, ARRAY[1]")
    assert result.rows == [(Decimal("1.5"), date(2025, 2, 3), "glad", [1])]
    assert [column.type for column in result.columns] == ["numeric", "date", "mood", "integer[]"]


def test_validate_judges_under_the_settings_of_a_query(connect):
    database, sql = connect(settings={"search_path": "shop"}), "TABLE items"
    assert (database.validate(sql).ok, database.query(sql).ok, connect().validate(sql).ok) == (True, True, False)


def test_a_database_in_another_encoding(lab, connect, request):
    name = f"latin_{request.node.callspec.id}"
    lab.dba.execute(f"CREATE DATABASE {name} ENCODING 'LATIN1' TEMPLATE template0")
    lab.cluster.psql("CREATE EXTENSION guard; SELECT guard.allow('llm_agent', 'public.*')", dbname=name)
    database = connect(lab.cluster.dsn("llm_agent", name), settings={"search_path": "public"})
    assert database.query("SELECT 'é'").rows == [("é",)]
    for outcome in (database.validate("SELECT '€'"), database.query("SELECT '€'")):
        assert (outcome.verdict, outcome.problems[0].sqlstate) == ("failed", "22P05")


def test_arguments_that_cannot_be_sent(connect):
    with pytest.raises(PgGuardError, match="unpaired surrogate"):
        connect().query("SELECT 1", actor="\udc80")
    with pytest.raises(PgGuardError, match="unpaired surrogate"):
        connect().describe("\udc80")


def test_libpqs_variable_sets_the_connection_timeout(monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "45")
    assert [connection_options(dsn)["connect_timeout"] for dsn in ("", "connect_timeout=3")] == ["45", "3"]


def test_a_json_integer_of_any_length(connect):
    assert connect().query("SELECT '1e5000'::jsonb").rows[0][0].value == 10**5000


def test_checks_from_a_generator_hold_for_the_repair_too(connect):
    answer = connect().ask("anything", lambda _: "SELECT NULL AS a", checks=(NotNull(name) for name in "a"))
    assert [attempt.outcome.problems[0].rule for attempt in answer.attempts] == ["result_null"] * 2


def test_a_cancelled_task_stops_its_query_and_frees_its_connection(lab):
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory'"
    lab.limit(timeout="10min")
    lab.dba.execute("SELECT pg_advisory_lock(1)")

    async def cancel():
        async with AsyncDatabase(lab.cluster.dsn("llm_agent"), max_connections=1) as database:
            task = asyncio.create_task(database.query("SELECT gate()"))
            await asyncio.to_thread(wait_until, lambda: value(lab.dba, waiting), "the query")
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            wait_until(lambda: not value(lab.dba, waiting), "the query to stop")
            return await database.query(COUNT_ITEMS)

    assert asyncio.run(cancel()).rows == [(3,)]


def test_copy_is_a_mistake_to_repair(connect):
    database = connect()
    outcome = database.query("COPY (TABLE shop.items) TO STDOUT")
    assert (outcome.repairable, outcome.problems[0].fix) == (True, "send the SELECT alone")
    assert database.query("COPY secrets TO STDOUT").problems[0].rule == "relation_not_allowed"
    assert database.query(COUNT_ITEMS).rows


@pytest.mark.parametrize(
    "sql",
    [
        """SELECT 'é' AS "é", set_config('client_encoding', 'LATIN1', false)""",
        """SELECT 'é' AS "é", set_config('client_encoding', 'SQL_ASCII', true)""",
        """SELECT '"é"'::json, set_config('client_encoding', 'LATIN1', true)""",
        "SELECT set_config('client_encoding', 'EUC_TW', false)",
        "SET client_encoding = EUC_TW",
        "SELECT 'é', set_config('client_encoding', e, false) FROM unnest('{LATIN1,UTF8}'::text[]) e LIMIT 9",
    ],
    ids=["garbled", "undecodable", "json", "unknown to Python", "SET", "changed back"],
)
@pytest.mark.parametrize("user", ["llm_agent", "postgres"])
def test_changing_the_encoding_is_a_mistake_to_repair(lab, connect, sql, user):
    database = connect(lab.cluster.dsn(user), allow_unguarded=True)
    outcome = database.query(sql)
    assert (outcome.repairable, outcome.problems[0].object) == (True, "client_encoding")
    assert database.query("SELECT 'é'").rows == [("é",)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII", "EUC_TW"])
def test_the_callers_encoding_changes_nothing(lab, connect, encoding):
    database = connect(lab.cluster.dsn("llm_agent", client_encoding=encoding), settings={"Client_Encoding": encoding})
    assert database.query("SELECT 'é', length('é')").rows == [("é", 1)]
    assert database.validate('SELECT 1 AS "é"').columns[0].name == "é"


@pytest.mark.parametrize("user", ["llm_agent", "postgres"])
def test_a_long_search_path_is_a_mistake_to_repair(lab, connect, user):
    database = connect(lab.cluster.dsn(user), allow_unguarded=True)
    outcome = database.query("SELECT length(set_config('search_path', repeat('x', 40000), true))")
    if user == "postgres" and major_version() < 18:
        assert outcome.rows == [(40000,)]
    else:
        assert (outcome.repairable, outcome.problems[0].rule) == (True, "setting_not_allowed")
    assert database.query(COUNT_ITEMS).rows == [(3,)]


@pytest.mark.parametrize("pattern", ["a.b.c.d", '"open', "\0", ["items", "a.b.c.d"]])
def test_a_bad_pattern_is_told_from_other_errors(connect, pattern):
    with pytest.raises(BadLookup, match="pattern"):
        connect().describe(pattern)


def test_search_lists_and_sample_values(connect):
    database = connect()
    found = database.search("when placed")
    assert "shop.orders" in found and "placed_on" in found and "shop.items" not in found
    for patterns in (["items", "shop.ord*"], ("items", "orders"), []):
        assert "shop.items" in database.describe(patterns) and "shop.orders" in database.describe(patterns)
    assert "shop.orders" not in database.describe(["items"])
    for pattern in ("orders", ["items", "orders"], None):
        assert "2025-01-01" in database.describe(pattern, sample_values=True)
        assert "2025-01-01" not in database.describe(pattern)
    with pytest.raises(BadLookup, match="NUL"):
        database.search("\0")


def test_the_trace_says_who_looked(lab, connect):
    database = connect(actor="ana")
    take_records(lab.dba)
    database.describe("orders", sample_values=True)
    database.search("orders")
    database.describe(actor="bob")
    database.search("orders", actor="bob")
    assert [record["actor"] for record in take_records(lab.dba)] == ["ana", "ana", "bob", "bob"]


@pytest.mark.parametrize("actor", [None, "ana"])
def test_an_old_extension_is_told_from_none(lab, connect, request, actor):
    name = "old_" + request.node.callspec.id.lower().replace("-", "_")
    lab.dba.execute(f"CREATE DATABASE {name}")
    database = connect(lab.cluster.dsn("llm_agent", name), actor=actor)
    with pytest.raises(NotGuarded, match="CREATE EXTENSION"):
        connect(lab.cluster.dsn("postgres", name), actor=actor).search("towns")

    script = "CREATE EXTENSION guard VERSION '1.0'; CREATE TABLE towns (); SELECT guard.allow('llm_agent', 'public.*')"
    lab.cluster.psql(script, dbname=name)
    assert all("public.towns" in database.describe(pattern) for pattern in (None, "towns", ["towns", "roads"]))
    for call in (lambda: database.search("towns"), lambda: database.describe(sample_values=True)):
        with pytest.raises(PgGuardError, match=r"needs version 1\.1.*ALTER EXTENSION guard UPDATE"):
            call()
