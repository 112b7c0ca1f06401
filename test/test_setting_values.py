"""The values that the agent may give to a harmless setting."""

import pytest

from cluster import major_version
from lab import COUNT_ITEMS
from traces import logged_records
from verdicts import refusal, value
from wire import Reply, Wire, query

LIMIT = 16 * 1024
TEMP_SCHEMAS = r"SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg\_temp%'"


@pytest.mark.parametrize("name", ["guard.actor", "guard.request_id", "app.tenant", "search_path", "hnsw.ef_search"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT set_config('{name}', '{text}', false)",
        "SELECT length(set_config('{name}', repeat('x', {length}), false))",
        "SELECT set_config('{name}', repeat('x', {length}), false) FROM shop.items",
    ],
    ids=["constant", "computed", "for each row"],
)
def test_the_length_limit_is_exact(lab, name, sql):
    lab.limit(allowed_settings="app.tenant", max_repairs=-1)
    agent = lab.agent()
    agent.execute(sql.format(name=name, text="x" * LIMIT, length=LIMIT))
    (problem,) = refusal(agent, sql.format(name=name, text="x" * (LIMIT + 1), length=LIMIT + 1)).problems
    assert (problem["rule"], problem["object"]) == ("setting_not_allowed", name)
    assert (problem["limit"], problem["actual"]) == (LIMIT, LIMIT + 1)
    assert value(agent, f"SHOW {name}") == "x" * LIMIT


@pytest.mark.parametrize(
    "sql",
    [f"SET guard.actor = '{'x' * 20_000}'", f"SET search_path = {'a, ' * 8000}a", f"SET guard.actor = 1{'0' * 20_000}"],
    ids=["string", "list", "number"],
)
def test_set_and_validate_refuse_a_long_value(lab, sql):
    agent = lab.agent()
    assert refusal(agent, sql).rules == {"setting_not_allowed"}
    assert value(agent, "SELECT guard.validate(%s)", [sql])["problems"][0]["rule"] == "setting_not_allowed"


def test_a_long_session_value_cannot_hide_behind_a_local_one(lab):
    agent = lab.agent()
    hidden = "SELECT length(set_config('guard.actor', repeat('x', 100000), false)), set_config('guard.actor', '', true)"
    assert refusal(agent, hidden).rules == {"setting_not_allowed"}
    assert value(agent, "SHOW guard.actor") == ""


def test_nor_in_an_argument_of_execute(lab):
    agent = lab.agent()
    agent.execute("PREPARE p(text) AS SELECT length($1)")
    assert refusal(agent, "EXECUTE p(set_config('guard.actor', repeat('x', 100000), false))").rules == {
        "setting_not_allowed"
    }
    assert value(agent, "SHOW guard.actor") == ""


def test_show_is_bounded(lab):
    lab.limit(max_result_size=100)
    agent = lab.agent()
    assert value(agent, "SHOW TimeZone") == "UTC"
    assert refusal(agent, "SHOW ALL").rules == {"result_too_large"}


def test_an_oversized_text_is_cut_in_the_log(lab):
    start = lab.cluster.log_position()
    assert refusal(lab.agent(), f"SELECT '{'é' * 5_000_000}'").rules == {"query_too_large"}
    assert lab.cluster.log_position() - start < 1_100_000
    assert logged_records(lab.cluster.log(start))[0]["query"].endswith("é... [cut]")


@pytest.mark.parametrize(
    "statements",
    [
        ["SET search_path = pg_temp", "SELECT current_schema()"],
        ['SET search_path = nowhere, "pg_temp", shop', "SELECT current_schemas(true)"],
        ["SELECT set_config('search_path', 'PG_' || 'TEMP', true), current_schema"],
    ],
    ids=["SET", "after a missing schema", "computed"],
)
def test_the_agent_cannot_make_a_temporary_schema(lab, statements):
    agent = lab.agent()
    for sql in statements:
        agent.execute(sql)
    assert value(lab.dba, TEMP_SCHEMAS) == 0


def test_nor_can_it_at_login(lab):
    agent = lab.agent(options="-c search_path=pg_temp,shop")
    for sql in ("SELECT 1", "RESET ALL", "DISCARD ALL"):
        agent.execute(sql)
        assert value(agent, "SELECT current_schema()") == "shop"
    assert value(lab.dba, TEMP_SCHEMAS) == 0


def test_other_roles_keep_pg_temp(cluster):
    assert cluster.psql("SET search_path = pg_temp; SELECT current_schema() ^@ 'pg_temp_'") == "t"


@pytest.mark.skipif(major_version() < 17, reason="both are new in PostgreSQL 17")
def test_transaction_timeout_and_serialize(lab):
    lab.limit(max_result_size="10kB")
    agent = lab.agent()
    agent.execute("SET transaction_timeout = '1min'")
    agent.execute("EXPLAIN (ANALYZE, SERIALIZE) SELECT repeat('x', 10000 * id) FROM shop.items")
    assert value(agent, COUNT_ITEMS) == 3


@pytest.mark.parametrize(
    "sql",
    [
        r"SET client_encoding = LATIN1; SET TimeZone = U&'<\65e5>5'",
        r"SET TimeZone = U&'<\65e5>5'; SET client_encoding = LATIN1",
        r"SELECT set_config('client_encoding', 'LATIN1', false), length(set_config('TimeZone', U&'<\65e5>5', false))",
    ],
)
def test_a_value_that_the_client_cannot_be_told_of_is_an_error(lab, sql):
    with Wire(lab.cluster) as wire:
        assert wire.ask(query(sql)).sqlstate == "22P05"
        assert wire.ask(query(COUNT_ITEMS)) == Reply(rows=1)


def test_a_main_loop_that_keeps_failing_ends_the_connection(lab):
    with Wire(lab.cluster) as wire:
        wire.ask(query(r"SET TimeZone = U&'<\65e5>5'"))
        wire.ask(query("SET client_encoding = LATIN1"))
        wire.ask(query("BEGIN; SET LOCAL TimeZone = 'UTC'"))
        assert wire.ask(query("COMMIT"), until=b"").sqlstate == "08P01"


@pytest.mark.skipif(major_version() < 18, reason="the client is told of search_path from PostgreSQL 18 on")
def test_a_value_that_grows_too_long_for_libpq_in_the_clients_encoding(lab):
    agent = lab.agent(client_encoding="GB18030")
    two_bytes_each_then_four = "SELECT length(set_config('search_path', repeat('ñ', {}), false))"
    assert value(agent, two_bytes_each_then_four.format(7400)) == 7400
    assert refusal(agent, two_bytes_each_then_four.format(8000)).rules == {"setting_not_allowed"}
    assert value(agent, COUNT_ITEMS) == 3
