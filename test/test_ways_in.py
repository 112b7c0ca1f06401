"""Every way of sending a statement gets the same verdict, and the same limits."""

import psycopg
import pytest

from lab import COUNT_ITEMS
from verdicts import refusal, value
from wire import SYNC, Reply, Wire, bind, execute, function_call, parse, query

COUNT_ORDERS = "SELECT count(*) FROM shop.orders"
PINNED = ("statement_timeout", "idle_in_transaction_session_timeout", "temp_file_limit", "plan_cache_mode", "jit")


@pytest.mark.parametrize(
    ("sql", "rule"),
    [
        ("TABLE secrets", "relation_not_allowed"),
        ("SELECT answer()", "function_not_allowed"),
        ("DELETE FROM shop.items", "statement_not_allowed"),
        ("SET work_mem = '1GB'", "setting_not_allowed"),
        ("TABLE shop.orders", "limit_required"),
        ("SELECT count(*) FROM shop.orders a, shop.orders b", "cost_too_high"),
        ("SELECT repeat('x', 2000000)", "result_too_large"),
    ],
)
def test_simple_extended_and_pipelined_statements_get_one_verdict(lab, sql, rule):
    good, bad = (parse(text) + bind() + execute() for text in (COUNT_ITEMS, sql))
    with Wire(lab.cluster) as wire:
        assert wire.ask(query(sql)) == wire.ask(bad, SYNC) == Reply(0, "42Q01", {rule})
        assert wire.ask(good, bad, good, SYNC) == Reply(1, "42Q01", {rule})
        assert wire.ask(good, good, SYNC) == Reply(rows=2)


def test_each_statement_of_a_pipeline_has_its_own_limits(lab):
    lab.limit(max_rows=3, max_concurrent=1)
    with Wire(lab.cluster) as wire:
        assert wire.ask((parse("TABLE shop.items") + bind() + execute()) * 5, SYNC) == Reply(rows=15)


@pytest.mark.parametrize("sql", [COUNT_ORDERS, "EXECUTE counted"])
@pytest.mark.parametrize("scope", ["role", "server"])
def test_a_prepared_statement_meets_a_new_ceiling(lab, sql, scope):
    def set_ceiling(cost):
        lab.limit(max_cost=cost) if scope == "role" else lab.cluster.reload({"guard.max_cost": cost})

    agent = lab.agent()
    agent.execute(f"PREPARE counted AS {COUNT_ORDERS}")
    for _ in range(7):
        assert value(agent, sql, prepare=True) == 20000
    try:
        set_ceiling(10)
        assert refusal(agent, sql, prepare=True).rules == {"cost_too_high"}
    finally:
        set_ceiling(250000)
    assert value(agent, sql, prepare=True) == 20000


def test_the_fast_path_is_refused_to_the_agent_alone(lab):
    call = function_call(value(lab.dba, "SELECT 'answer'::regproc::oid"))
    with Wire(lab.cluster) as agent, Wire(lab.cluster, "postgres") as dba:
        assert agent.ask(call).rules == {"statement_not_allowed", "function_not_allowed"}
        assert agent.ask(query(COUNT_ITEMS)) == Reply(rows=1)
        assert dba.ask(call) == Reply()


@pytest.mark.parametrize(
    "options",
    [
        "-c seq_page_cost=0 -c cpu_tuple_cost=0 -c cpu_operator_cost=0",
        "--seq-page-cost=0 --CPU_TUPLE_COST=0 -ccpu_operator_cost=0",
        "-c guard.max_cost=-1 -c guard.mode=audit -c role=postgres",
        "-S 1000000",
        "-c work_mem=1GB",
    ],
)
def test_login_options_loosen_nothing(lab, options):
    lab.limit(max_cost=10)
    agent = lab.agent(options=f"{options} -c search_path=shop -c TimeZone=Asia/Tokyo")
    agent.execute("RESET ALL")
    assert refusal(agent, COUNT_ORDERS).problems == refusal(lab.agent(), COUNT_ORDERS).problems
    shown = [value(agent, f"SHOW {name}") for name in ("work_mem", "search_path", "TimeZone")]
    assert shown == ["4MB", "shop", "Asia/Tokyo"]


def test_a_granted_setting_may_be_passed_at_login(lab):
    lab.limit(allowed_settings="app.tenant")
    assert value(lab.agent(options="-c app.tenant=7"), "SHOW app.tenant") == "7"


@pytest.mark.parametrize("kind", ["true", "database"])
def test_a_replication_login_is_refused(lab, kind):
    lab.dba.execute("ALTER ROLE member REPLICATION")
    with pytest.raises(psycopg.OperationalError, match="may not open a replication connection"):
        lab.cluster.connect("member", replication=kind)


def test_a_reload_does_not_lift_the_limits(lab):
    lab.limit(max_temp_size="1MB")
    agent = lab.agent()
    try:
        lab.cluster.reload({"statement_timeout": "1h", "temp_file_limit": "1TB"})
        assert [value(agent, f"SHOW {name}") for name in ("statement_timeout", "temp_file_limit")] == ["10s", "1MB"]
    finally:
        lab.cluster.reload({"statement_timeout": None, "temp_file_limit": None})


def test_limits_hold_under_set_role(lab):
    lab.limit(timeout="500ms")
    lab.dba.execute("SET ROLE llm_agent")
    assert refusal(lab.dba, "SELECT pg_sleep(60)").rules == {"timeout"}


@pytest.mark.parametrize(
    "requests",
    [
        ["SET ROLE llm_agent", COUNT_ITEMS, "RESET ROLE"],
        ["SET ROLE llm_agent", "DISCARD ALL"],
        ["SET SESSION AUTHORIZATION llm_agent", COUNT_ITEMS, "RESET SESSION AUTHORIZATION"],
        ["BEGIN", "SET LOCAL ROLE llm_agent", COUNT_ITEMS, "COMMIT"],
        ["BEGIN", "SET ROLE llm_agent", COUNT_ITEMS, "ROLLBACK"],
        ["BEGIN", "SAVEPOINT s", "SET ROLE llm_agent", COUNT_ITEMS, "ROLLBACK TO s"],
        ["BEGIN", "SET LOCAL ROLE llm_agent", "SET LOCAL statement_timeout = '5s'", "COMMIT"],
        ["BEGIN", "SET LOCAL ROLE llm_agent", "SET LOCAL statement_timeout = '1h'", "COMMIT"],
        ["SET ROLE llm_agent", "BEGIN", "SET LOCAL statement_timeout = '5s'", "RESET ROLE", "COMMIT"],
    ],
    ids="; ".join,
)
def test_leaving_the_role_releases_its_limits(lab, requests):
    lab.limit(max_memory="16MB")
    before = [value(lab.dba, f"SHOW {name}") for name in PINNED]
    for request in requests:
        lab.dba.execute(request)
    assert [value(lab.dba, f"SHOW {name}") for name in PINNED] == before
    assert value(lab.dba, "SELECT length(repeat('x', 24000000))") == 24000000


def test_a_reload_does_not_bring_generic_plans_back(lab):
    lab.limit(require_limit="on")
    agent, sql = lab.agent(), "SELECT id FROM shop.items ORDER BY id LIMIT %s"
    assert value(agent, sql, [5], prepare=True) == 1
    try:
        lab.cluster.reload({"plan_cache_mode": "force_generic_plan"})
        assert value(agent, sql, [5], prepare=True) == 1
    finally:
        lab.cluster.reload({"plan_cache_mode": None})
