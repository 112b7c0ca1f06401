"""The repair budget: failures are counted by role and request id, wherever they happen."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from lab import COUNT_ITEMS, ENDLESS
from verdicts import attempt, value

FORBIDDEN = "TABLE secrets"
MISSPELT = "SELECT idd FROM shop.items"

serial = itertools.count()


@pytest.fixture
def request_id():
    return f"question {next(serial)}"


@pytest.mark.parametrize(
    ("sql", "sqlstate", "rule"),
    [
        (FORBIDDEN, "42Q01", "relation_not_allowed"),
        ("SELECT 1; SELECT 2", "42Q01", "multiple_statements"),
        (ENDLESS, "42Q01", "timeout"),
        (MISSPELT, "42703", "invalid_sql"),
        ("SELEC 1", "42601", "invalid_sql"),
        ("COMMIT; SELECT nope FROM pg_class", "42Q01", "multiple_statements"),
        ("COMMIT; DEALLOCATE nope", "26000", "invalid_sql"),
        ("SELECT acldefault('z', 10)", "XX000", "invalid_sql"),
        ("SELECT 1 / (id - 1) FROM shop.items", "22012", "invalid_sql"),
    ],
)
def test_the_failure_after_the_repair_is_final(lab, request_id, sql, sqlstate, rule):
    lab.limit(timeout=300)
    first = attempt(lab.agent(), request_id, sql)
    assert (first.sqlstate, first.attempts_left, first.rules) == (sqlstate, 1, {rule})
    assert first.message.endswith(". 1 attempt left.")

    second = attempt(lab.agent(), request_id, sql)
    assert (second.sqlstate, second.attempts_left) == ("42Q02", 0)
    assert [problem["rule"] for problem in second.problems] == [rule, "repairs_exhausted"]
    assert second.problems[0].get("sqlstate") == (sqlstate if rule == "invalid_sql" else None)
    assert "stop and tell the user" in second.message

    third = attempt(lab.agent(), request_id, COUNT_ITEMS)
    assert (third.sqlstate, third.rules) == ("42Q02", {"repairs_exhausted"})
    assert attempt(lab.agent(), request_id + " again", COUNT_ITEMS) is None


def test_a_success_neither_costs_nor_restores_an_attempt(lab, request_id):
    agent = lab.agent()
    outcomes = [attempt(agent, request_id, sql) for sql in (COUNT_ITEMS, FORBIDDEN, COUNT_ITEMS, FORBIDDEN)]
    assert [outcome and outcome.sqlstate for outcome in outcomes] == [None, "42Q01", None, "42Q02"]


@pytest.mark.parametrize(("repairs", "left"), [(0, [0]), (3, [3, 2, 1, 0]), (-1, [None] * 5)])
def test_max_repairs(lab, request_id, repairs, left):
    lab.limit(max_repairs=repairs)
    agent = lab.agent()
    assert [attempt(agent, request_id, FORBIDDEN).attempts_left for _ in left] == left


def test_without_an_id_nothing_is_counted(lab):
    agent = lab.agent()
    for _ in range(3):
        outcome = attempt(agent, "", FORBIDDEN)
        assert (outcome.sqlstate, outcome.attempts_left) == ("42Q01", None)


def test_roles_do_not_share_a_count(lab, request_id):
    for role in ("llm_agent", "member", "other_agent"):
        assert attempt(lab.cluster.connect(role), request_id, FORBIDDEN).attempts_left == 1


@pytest.mark.parametrize(
    "sql", ["SELECT 1", "SHOW TimeZone", "SELECT guard.status()", "SELECT guard.describe()", "SELECT guard.search('a')"]
)
def test_pings_pass_after_the_last_attempt(lab, request_id, sql):
    lab.limit(max_repairs=0)
    agent = lab.agent()
    assert attempt(agent, request_id, FORBIDDEN).sqlstate == "42Q02"
    assert attempt(agent, request_id, sql) is None


def test_a_prepared_query_and_an_open_cursor_end_with_the_last_attempt(lab, request_id):
    lab.limit(max_repairs=0)
    agent = lab.agent()
    agent.execute(f"PREPARE items AS {COUNT_ITEMS}")
    agent.execute("DECLARE held CURSOR WITH HOLD FOR TABLE shop.items")
    attempt(agent, request_id, FORBIDDEN)
    for sql in ("EXECUTE items", "FETCH held"):
        assert attempt(agent, request_id, sql).rules == {"repairs_exhausted"}


def test_what_is_not_the_querys_fault_costs_nothing(lab, request_id):
    agent = lab.agent()
    lab.limit(mode="block")
    for _ in range(2):
        assert attempt(agent, request_id, COUNT_ITEMS).sqlstate == "42Q03"
    lab.limit(mode="enforce")

    with ThreadPoolExecutor() as pool:
        lab.dba.execute("SELECT pg_advisory_lock(1)")
        waiting = pool.submit(attempt, agent, request_id, "SELECT gate()")
        lab.wait_for_event(agent.info.backend_pid, "advisory")
        agent.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            waiting.result()
    assert attempt(agent, request_id, FORBIDDEN).attempts_left == 1


def test_statements_in_the_failed_transaction_cost_nothing(lab, request_id):
    agent = lab.agent()
    agent.execute(f"BEGIN; SET LOCAL guard.request_id = '{request_id}'")
    for sql in (MISSPELT, MISSPELT, "SELEC 1"):
        with pytest.raises(psycopg.Error):
            agent.execute(sql)
    agent.execute("ROLLBACK")
    assert attempt(agent, request_id, COUNT_ITEMS) is None


def test_a_parameter_without_a_value_costs_an_attempt(lab, request_id):
    agent = lab.agent(options=f"-c guard.request_id={request_id.replace(' ', '')}")
    states = [agent.pgconn.exec_params(b"SELECT $1::int", []).error_field(ord("C")) for _ in range(2)]
    assert states == [b"08P01", b"42Q02"]


def test_advice_survives_a_narrow_client_encoding(lab, request_id):
    lab.dba.execute("CREATE TABLE shop.wide (名 text); SELECT guard.allow('llm_agent', 'shop.wide')")
    outcome = attempt(lab.agent(client_encoding="LATIN1"), request_id, "SELECT nope FROM shop.wide")
    assert (outcome.sqlstate, outcome.attempts_left) == ("42703", 1)
    assert "名" in outcome.problems[0]["fix"]


def test_simultaneous_failures_are_each_counted(lab, request_id):
    lab.limit(max_repairs=10)
    agents, start = [lab.agent() for _ in range(10)], threading.Barrier(10)

    def fail(agent):
        start.wait()
        return attempt(agent, request_id, FORBIDDEN).attempts_left

    with ThreadPoolExecutor(10) as pool:
        assert sorted(pool.map(fail, agents)) == list(range(1, 11))


@pytest.mark.slow
def test_a_flood_of_ids_fails_no_query(shop):
    shop.reload({"guard.log": "none", "log_min_messages": "fatal"})
    agent = shop.connect("llm_agent")
    # More than the table holds.
    for number in range(70_000):
        agent.pgconn.exec_(f"SET guard.request_id = '{number}'".encode())
        detail = agent.pgconn.exec_(b"VACUUM").error_field(ord("D"))
        assert json.loads(detail)["attempts_left"] == 1
    assert attempt(agent, "x" * 16_000, COUNT_ITEMS) is None
    assert attempt(agent, "69999", FORBIDDEN).sqlstate == "42Q02"


def test_a_standby_counts(start_cluster):
    primary = start_cluster(preload=[])
    primary.psql(Path(__file__).with_name("shop.sql"))
    standby = start_cluster(standby_of=primary)
    assert value(standby.connect("llm_agent"), "SELECT pg_is_in_recovery()")
    states = [attempt(standby.connect("llm_agent"), "q", sql).sqlstate for sql in (MISSPELT, FORBIDDEN, COUNT_ITEMS)]
    assert states == ["42703", "42Q02", "42Q02"]
