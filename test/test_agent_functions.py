"""guard.validate, guard.describe, guard.search and guard.status: on any text, and in any state of the server."""

import random
from pathlib import Path

import psycopg
import pytest

from lab import COUNT_ITEMS, WORKERS_ONLY
from verdicts import refusal, value

SECRETS = "SELECT * FROM public.secrets"
MEGABYTE = 1024 * 1024


def validate(connection, text, role=None):
    return value(connection, "SELECT guard.validate(%s, %s)", [text, role])


def rules(connection, text, role=None):
    verdict = validate(connection, text, role)
    assert verdict["ok"] == (not verdict["problems"])
    return {problem["rule"] for problem in verdict["problems"]}


def assert_all_answer(agent):
    assert rules(agent, "SELECT 1") == set()
    assert "Rules:" in value(agent, "SELECT guard.describe()")
    assert "Rules:" in value(agent, "SELECT guard.describe(sample_values => true)")
    assert value(agent, "SELECT guard.search('items')").startswith(("table shop.items", "No relation is allowed"))
    assert value(agent, "SELECT guard.status()")["guarded"]


ODD_TEXTS = {
    "noise": ("".join(map(chr, random.Random(1).choices(range(1, 128), k=MEGABYTE))), "invalid_sql"),
    "wide noise": ("".join(map(chr, random.Random(2).choices(range(1, 0xD000), k=MEGABYTE // 4))), "invalid_sql"),
    "open string": ("SELECT '" + "\x01" * (MEGABYTE - 10), "invalid_sql"),
    "long bad number": ("SELECT '" + "é" * (MEGABYTE // 2 - 10) + "'::int", "invalid_sql"),
    "bad escape": (r"SELECT E'\xff'", "invalid_sql"),
    "brackets": ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "invalid_sql"),
    "long sum": ("SELECT 1" + "+1" * 200_000, "invalid_sql"),
    "many statements": ("SELECT 1;" * 50_000, "multiple_statements"),
    "too long": ("x" * (MEGABYTE + 1), "query_too_large"),
    "huge constant": ("SELECT length(repeat('x', 900000000))", "memory_exceeded"),
    "many big constants": ("SELECT " + ", ".join(["repeat('x', 100000)"] * 1500), "memory_exceeded"),
}


@pytest.mark.parametrize("name", ODD_TEXTS)
def test_any_text_gets_a_short_verdict(lab, name):
    text, rule = ODD_TEXTS[name]
    lab.limit(timeout="2min", max_memory="128MB", max_result_size="16kB")
    agent = lab.agent()
    with agent.transaction():
        assert rules(agent, text) == {rule}
        assert value(agent, COUNT_ITEMS) == 3


def test_many_calls_in_one_query_hold_no_memory(lab):
    lab.limit(timeout="2min", max_memory="32MB")
    texts = [COUNT_ITEMS, SECRETS, "SELECT nope FROM shop.items", "SELEC"]
    query = """SELECT count(*) FILTER (WHERE guard.validate((%s::text[])[n %% 4 + 1]) -> 'ok' = 'true')
               FROM generate_series(1, 8000) n"""
    assert value(lab.agent(), query, [texts]) == 2000


def test_a_statement_prepared_from_an_empty_text(lab):
    agent = lab.agent()
    agent.pgconn.prepare(b"empty", b"")
    assert validate(agent, "EXECUTE empty")["columns"] == []


def test_a_parallel_plan_is_costed_and_not_run(lab):
    lab.set(**WORKERS_ONLY)
    query = "SELECT count(*) FROM shop.orders WHERE 1 / (id - 5) > 0"
    agent = lab.agent()
    plan = value(agent, f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]
    assert "Gather" in str(plan)
    for verdict in validate(agent, query), validate(lab.dba, query, "llm_agent"):
        assert verdict["ok"]
        assert verdict["cost"] == pytest.approx(plan["Total Cost"], abs=1)
    with pytest.raises(psycopg.errors.DivisionByZero):
        agent.execute(query)


def test_slow_planning_is_a_verdict(lab):
    lab.limit(timeout="1s")
    agent = lab.agent()
    with agent.transaction():
        assert rules(agent, "SELECT slow_constant()") == {"timeout"}
        assert value(agent, "SELECT 1") == 1


def test_catching_timeouts_does_not_make_a_query_endless(lab):
    lab.limit(timeout="200ms")
    query = "SELECT count(guard.validate('SELECT slow_constant()')) FROM generate_series(1, 1000)"
    assert refusal(lab.agent(), query).rules == {"timeout"}


def test_a_cancel_is_not_a_verdict(lab):
    agent = lab.agent()
    agent.pgconn.send_query(b"SELECT guard.validate('SELECT slow_constant()')")
    lab.wait_for_event(agent.info.backend_pid, "PgSleep")
    lab.dba.execute("SELECT pg_cancel_backend(%s)", [agent.info.backend_pid])
    assert agent.pgconn.get_result().error_field(psycopg.pq.DiagnosticField.SQLSTATE) == b"57014"


def test_no_lock_outlasts_the_call(lab):
    agent = lab.agent()
    locks = "SELECT count(*) FROM pg_locks WHERE relation = 'shop.items'::regclass"
    with agent.transaction():
        assert rules(agent, COUNT_ITEMS) == set()
        assert value(lab.dba, locks) == 0


def test_validate_costs_no_attempt_and_outlives_the_last(lab):
    agent = lab.agent()
    agent.execute("SET guard.request_id = 'dry runs'")
    for _ in range(3):
        assert rules(agent, SECRETS) == {"relation_not_allowed"}
        assert rules(agent, "SELEC") == {"invalid_sql"}
    assert [refusal(agent, SECRETS).sqlstate for _ in range(2)] == ["42Q01", "42Q02"]

    for text in COUNT_ITEMS, SECRETS, "SELEC":
        assert "repairs_exhausted" in rules(agent, text)
        assert rules(agent, text) == refusal(agent, text).rules
    assert_all_answer(agent)


def test_validate_knows_the_seal(lab):
    agent = lab.agent()
    with agent.transaction():
        assert rules(agent, "SET LOCAL guard.request_id = 'tried'") == set()
        agent.execute("SET LOCAL guard.request_id = 'sealed'")
        assert rules(agent, "SET guard.actor = 'other'") == {"setting_not_allowed"}


def test_under_block(lab):
    agent = lab.agent()
    agent.execute("DECLARE held CURSOR WITH HOLD FOR SELECT * FROM shop.items")
    lab.limit(mode="block")
    assert_all_answer(agent)
    assert value(agent, "SELECT guard.status()")["mode"] == "block"
    for text in COUNT_ITEMS, "FETCH held":
        assert rules(agent, text) == refusal(agent, text).rules == {"blocked"}


def test_under_audit_validate_tells_what_would_be_refused(lab):
    lab.limit(mode="audit")
    assert rules(lab.agent(), SECRETS) == {"relation_not_allowed"}


def test_under_no_policy(lab):
    lab.dba.execute("SELECT guard.clear_policy('other_agent')")
    agent = lab.cluster.connect("other_agent")
    assert_all_answer(agent)
    assert rules(agent, "SELECT random()") == refusal(agent, "SELECT random()").rules == {"no_policy"}
    assert value(agent, "SELECT guard.describe()").startswith("No relation is allowed.")


def test_describe_shrinks_to_fit_the_result_size(lab):
    tables = "".join(f"CREATE TABLE wide.table_{n} (id int, name text, born date);" for n in range(300))
    lab.dba.execute(f"CREATE SCHEMA wide; {tables} SELECT guard.allow('member', 'wide.*')")
    member = lab.cluster.connect("member")

    def described(size, pattern=None):
        lab.limit(max_result_size=size)
        return value(member, "SELECT guard.describe(%s)", [pattern]).splitlines()

    assert described("1MB").count("  born date") == 300
    assert {"shop.items", "wide.table_299"} <= set(described("8kB"))
    assert {"shop.* (2)", "wide.* (300)", "Rules:"} <= set(described("2kB"))
    assert "  born date" in described("2kB", "table_299")


def test_a_primary_without_the_preload_and_its_standby(start_cluster):
    primary = start_cluster(preload=[])
    primary.psql(Path(__file__).with_name("shop.sql"))
    dba = primary.connect()
    assert value(dba, "SELECT guard.status()")["guarded"] is False
    assert rules(dba, COUNT_ITEMS, "llm_agent") == set()
    assert rules(dba, SECRETS, "llm_agent") == {"relation_not_allowed"}
    assert rules(dba, "SELECT nope FROM shop.items") == {"invalid_sql"}

    dba.execute("SELECT guard.deny('llm_agent', 'shop.orders')")
    dba.execute("ALTER ROLE llm_agent SET guard.require_limit = on")
    assert rules(dba, "TABLE shop.orders") == {"relation_not_allowed", "limit_required"}
    description = value(dba, "SELECT guard.describe()")
    assert "shop.items" in description
    assert "shop.orders" not in description

    agent = start_cluster(standby_of=primary).connect("llm_agent")
    assert_all_answer(agent)
    assert value(agent, "SELECT guard.status()")["standby"]
    assert value(agent, "SELECT guard.describe()") == description
    for text in "TABLE shop.orders", "TABLE shop.items", "DELETE FROM shop.items":
        assert rules(agent, text) == refusal(agent, text).rules
    assert rules(agent, "BEGIN READ WRITE") == rules(agent, COUNT_ITEMS) == set()
