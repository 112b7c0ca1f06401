"""guard.timeout and guard.idle_timeout."""

import random
import time
from contextlib import ExitStack

import psycopg
import pytest

from cluster import wait_until
from lab import COUNT_ITEMS, ENDLESS, WORKERS_ONLY
from verdicts import refusal, value
from wire import FLUSH, SYNC, Reply, Wire, bind, execute, parse, query

SLOW_ROWS = "SELECT pg_sleep(0.1) FROM generate_series(1, 30)"
IDLE_IN_TRANSACTION = "25P03"


@pytest.mark.parametrize(
    "sql",
    [
        ENDLESS,
        f"EXPLAIN ANALYZE {ENDLESS}",
        f"DECLARE c CURSOR WITH HOLD FOR {ENDLESS}",
        "EXPLAIN SELECT slow_constant()",
        "SELECT set_config('statement_timeout', '0', true), pg_sleep(60)",
    ],
    ids=["query", "explain analyze", "held cursor", "planning", "lifted from within"],
)
def test_a_slow_statement_is_refused_and_the_connection_goes_on(lab, sql):
    lab.limit(timeout="200ms")
    agent = lab.agent(options="-c statement_timeout=0")
    refused = refusal(agent, sql)
    assert (refused.sqlstate, refused.rules, refused.problems[0]["limit"]) == ("42Q01", {"timeout"}, 200)
    assert refused.problems[0]["fix"] in refused.message
    lab.limit(timeout="1min")
    assert value(agent, COUNT_ITEMS) == 3


def test_the_statements_of_a_message_share_one_timeout(lab):
    lab.limit(timeout="500ms")
    agent = lab.agent()
    brief = "SELECT count(*) FROM pg_am, generate_series(1, 20000);"
    # Few enough to be judged at once: until then only the first statement's timer runs.
    refused = refusal(agent, brief * 500)
    assert (refused.rules, refused.problems[0]["limit"]) == ({"timeout"}, 500)
    assert "statements together" in refused.message

    # Its timer ends with a message that is quick enough.
    agent.execute("SHOW TimeZone; SHOW DateStyle")
    lab.limit(timeout="1min")
    agent.execute("SELECT pg_sleep(0.7)")


def test_the_cursors_that_one_commit_holds_share_one_timeout(lab):
    lab.limit(timeout="1s")
    agent = lab.agent()
    agent.execute("BEGIN")
    for number in range(10):
        agent.execute(f"DECLARE c{number} CURSOR WITH HOLD FOR SELECT pg_sleep(0.3)")
    assert refusal(agent, "COMMIT").rules == {"timeout"}


def test_a_timer_that_fires_too_late_does_not_refuse_the_next_statement(lab):
    """The server sends an EXECUTE's rows from a store, and looks for no cancel after the last."""
    lab.limit(timeout="1s", max_result_size="16MB")
    with Wire(lab.cluster) as wire:
        assert wire.ask(query("PREPARE wide AS SELECT repeat('x', 4000000)")) == Reply()
        wire.send(query("EXECUTE wide"))
        lab.wait_for_event(wire.pid, "ClientWrite")
        time.sleep(1.1)
        assert wire.read() == Reply(rows=1)
        assert wire.ask(query(COUNT_ITEMS)) == Reply(rows=1)


def test_a_client_that_does_not_read_its_errors_keeps_no_lock(lab):
    lab.limit(idle_timeout="300ms")
    lab.dba.execute("""
        CREATE FUNCTION complain(words text) RETURNS int LANGUAGE plpgsql
        AS $$ BEGIN RAISE '%', words USING DETAIL = words, HINT = words, TABLE = words, COLUMN = words; END $$;
        SELECT guard.allow_function('llm_agent', 'complain')""")
    locks = "SELECT count(*) FROM pg_locks WHERE relation = 'shop.items'::regclass"
    stalled = "SELECT count(*) FROM pg_stat_activity WHERE pid = %s AND wait_event IS DISTINCT FROM 'ClientWrite'"
    with ExitStack() as stack:
        # With several sizes, the socket fills in the middle of an error for some.
        for size in range(2000, 4000, 400):
            wire = stack.enter_context(Wire(lab.cluster))
            wire.send(query(f"SELECT complain(repeat('x', {size})) FROM shop.items") * 200)
            wait_until(lambda pid=wire.pid: not value(lab.dba, stalled, [pid]), "the socket to fill")
        wait_until(lambda: not value(lab.dba, locks), "the locks to go")


def test_workers_end_with_the_timeout(lab):
    lab.set(**WORKERS_ONLY)
    agent, sql = lab.agent(), "SELECT count(*) FROM shop.orders WHERE pg_sleep(id * 60) IS NULL"
    assert "Gather" in str(value(agent, f"EXPLAIN (FORMAT JSON) {sql}"))
    lab.limit(timeout="200ms")
    assert refusal(agent, sql).rules == {"timeout"}
    workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker'"
    wait_until(lambda: value(lab.dba, workers) == 0, "the workers to end", seconds=30)


@pytest.mark.parametrize("prepare", [False, True])
def test_a_lock_wait_counts(lab, prepare):
    agent = lab.agent()
    assert value(agent, COUNT_ITEMS, prepare=prepare) == 3
    lab.limit(timeout="200ms")
    agent.execute("RESET ALL")
    with lab.dba.transaction():
        lab.dba.execute("LOCK shop.items")
        refused = refusal(agent, COUNT_ITEMS, prepare=prepare)
    assert refused.rules == {"timeout"}
    assert "waiting for a lock" in refused.message


@pytest.mark.parametrize(
    "requests",
    [
        ["SET statement_timeout = 0"],
        ["SET statement_timeout = '1h'"],
        ["SELECT set_config('statement_timeout', '0', false)"],
        ["RESET ALL"],
        ["DISCARD ALL"],
        ["BEGIN", "SET statement_timeout = 0", "SET LOCAL statement_timeout = '1h'", "COMMIT"],
        ["BEGIN", "SAVEPOINT s", "SET LOCAL statement_timeout = 0", "ROLLBACK TO s"],
    ],
    ids="; ".join,
)
def test_the_role_cannot_lift_the_timeout(lab, requests):
    agent = lab.agent()
    for request in requests:
        agent.execute(request)
    assert value(agent, "SHOW statement_timeout") == "10s"


@pytest.mark.parametrize("local", [100, 300])
def test_a_local_timeout_cannot_hide_a_lifted_one(lab, local):
    lab.limit(timeout=300)
    agent = lab.agent()
    with lab.dba.transaction():
        lab.dba.execute("LOCK shop.items")
        agent.execute(
            f"SELECT set_config('statement_timeout', '0', false), set_config('statement_timeout', '{local}', true)"
        )
        assert refusal(agent, COUNT_ITEMS).rules == {"timeout"}


def test_the_role_can_shorten_the_timeout(lab):
    agent = lab.agent()
    agent.execute("SET statement_timeout = 200")
    assert refusal(agent, "SELECT pg_sleep(60)").problems[0]["limit"] == 200


def test_a_cancel_is_not_called_a_timeout(lab):
    lab.limit(timeout="1min")
    with Wire(lab.cluster) as wire:
        wire.send(query("SELECT pg_sleep(60)"))
        lab.wait_for_event(wire.pid, "PgSleep")
        lab.dba.execute("SELECT pg_cancel_backend(%s)", [wire.pid])
        assert wire.read().sqlstate == "57014"


@pytest.mark.parametrize(
    ("opening", "fetch"),
    [
        (query(f"DECLARE c CURSOR FOR {SLOW_ROWS}"), query("FETCH 1 FROM c")),
        (query(f"DECLARE c CURSOR FOR {SLOW_ROWS}"), query("MOVE 1 IN c")),
        (parse(SLOW_ROWS) + bind("c") + SYNC, execute("c", rows=1) + SYNC),
    ],
    ids=["fetch", "move", "batches"],
)
def test_the_fetches_of_one_query_share_its_time(lab, opening, fetch):
    lab.limit(timeout="500ms")
    with Wire(lab.cluster) as wire:
        replies = [wire.ask(message) for message in [query("BEGIN"), opening, *[fetch] * 10]]
    assert next(reply for reply in replies if reply.sqlstate).rules == {"timeout"}


def test_the_time_that_a_client_is_idle_does_not_count(lab):
    lab.limit(timeout="2s")
    sql = "SELECT id FROM shop.items"
    with ExitStack() as stack:
        cursor, synced, unsynced, parsed, bound = (stack.enter_context(Wire(lab.cluster)) for _ in range(5))
        for wire in (cursor, synced):
            wire.ask(query("BEGIN"))
        cursor.ask(query(f"DECLARE c CURSOR FOR {sql}"))
        assert cursor.ask(query("FETCH 1 FROM c")) == Reply(rows=1)
        assert synced.ask(parse(sql), bind("c"), execute("c", rows=1), SYNC) == Reply(rows=1)
        assert unsynced.ask(parse(sql), bind(), execute(rows=1), FLUSH, until=b"sE") == Reply(rows=1)
        assert parsed.ask(parse(sql), FLUSH, until=b"1E") == Reply()
        assert bound.ask(parse(sql), bind(), FLUSH, until=b"2E") == Reply()

        time.sleep(2.2)
        assert cursor.ask(query("FETCH ALL FROM c")) == Reply(rows=2)
        assert synced.ask(execute("c"), SYNC) == Reply(rows=2)
        assert unsynced.ask(execute(), SYNC) == Reply(rows=2)
        assert parsed.ask(bind(), execute(), SYNC) == Reply(rows=3)
        assert bound.ask(execute(), SYNC) == Reply(rows=3)


def test_a_statement_is_still_timed_after_an_idle_spell(lab):
    lab.limit(timeout="200ms")
    with Wire(lab.cluster) as wire:
        wire.send(parse("SELECT pg_sleep(30)"), bind(), FLUSH)
        time.sleep(0.4)
        assert wire.ask(execute(), SYNC).rules == {"timeout"}


@pytest.mark.parametrize(
    "messages",
    [
        query("BEGIN") + query("SET idle_in_transaction_session_timeout = 0") + query(COUNT_ITEMS),
        query("BEGIN") + query("SELECT * FROM secrets"),
        parse(COUNT_ITEMS) + FLUSH,
        parse(COUNT_ITEMS) + bind() + execute() + FLUSH,
        parse("TABLE shop.items") + bind() + execute(rows=1) + FLUSH,
        parse(COUNT_ITEMS) + bind() + execute()[:3],
    ],
    ids=["in a block", "in a failed block", "parsed", "executed", "suspended", "half a message"],
)
def test_an_idle_transaction_ends_the_connection(lab, messages):
    lab.limit(idle_timeout="200ms")
    with Wire(lab.cluster) as wire:
        assert wire.ask(messages, until=b"").sqlstate == IDLE_IN_TRANSACTION


@pytest.mark.parametrize(
    ("limit", "messages"),
    [("idle_timeout", query(COUNT_ITEMS)), ("timeout", parse("SELECT 1") + FLUSH)],
    ids=["watchdog", "reprieve"],
)
def test_a_timer_may_fire_while_the_backend_exits(lab, limit, messages):
    lab.limit(**{limit: "30ms"})
    chance = random.Random(1)
    for _ in range(150):
        with Wire(lab.cluster) as wire:
            moment = time.monotonic() + 0.030 - chance.uniform(0, 0.003)
            wire.ask(messages, until=b"1ZE")
            time.sleep(max(0, moment - time.monotonic() - 0.003))
            while time.monotonic() < moment:
                pass
    assert lab.cluster.crashes() == []


def test_a_client_that_stops_reading_is_ended_and_frees_its_slot(lab):
    lab.limit(idle_timeout="200ms", max_result_size=-1, max_concurrent=1)
    with Wire(lab.cluster) as wire:
        wire.send(query("SELECT repeat('x', 100000) FROM shop.orders LIMIT 1000"))
        wait_until(lambda: not lab.is_connected(wire.pid), "the backend to end")
    lab.limit(idle_timeout="1min")
    assert value(lab.agent(), COUNT_ITEMS) == 3


def test_neither_work_nor_rest_outside_a_transaction_is_idle_time(lab):
    lab.limit(idle_timeout="300ms")
    agent = lab.agent()
    agent.execute("SELECT pg_sleep(0.5)")
    with pytest.raises(psycopg.errors.DivisionByZero):
        agent.execute("SELECT 1 / 0")
    time.sleep(0.5)
    assert value(agent, COUNT_ITEMS) == 3
