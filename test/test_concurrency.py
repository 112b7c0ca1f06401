"""guard.max_concurrent: a fair, cancellable wait for a slot that is never leaked."""

import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import pairwise

import psycopg
import pytest

from lab import COUNT_ITEMS
from verdicts import refusal, value
from wire import Reply, Wire, query


@pytest.fixture
def start(lab):
    """Sends a query on a new connection, and returns once it waits. The role has one slot, and gate() is shut."""
    lab.limit(max_concurrent=1, timeout="1min")
    lab.dba.execute("SELECT pg_advisory_lock(1)")
    with ExitStack() as stack:

        def start(sql="SELECT gate()", waits_for="Extension", user="llm_agent"):
            wire = stack.enter_context(Wire(lab.cluster, user))
            wire.send(query(sql))
            lab.wait_for_event(wire.pid, waits_for)
            return wire

        yield start


def open_gate(lab):
    lab.dba.execute("SELECT pg_advisory_unlock(1)")


def test_waiters_are_served_in_order(lab, start):
    queue = [start(waits_for="advisory"), *(start() for _ in range(4))]
    for first, second in pairwise(queue):
        lab.dba.execute("SELECT pg_cancel_backend(%s)", [first.pid])
        lab.wait_for_event(second.pid, "advisory")
        assert value(lab.dba, "SELECT count(*) FROM pg_locks WHERE NOT granted") == 1


def test_a_role_and_its_members_fill_the_slots_together(lab, start):
    lab.limit(max_concurrent=2)
    wires = [start(waits_for="advisory"), start(waits_for="advisory", user="member"), start(user="member")]
    open_gate(lab)
    assert [wire.read() for wire in wires] == [Reply(rows=1)] * 3


def test_a_long_wait_ends_as_busy(lab, start):
    start(waits_for="advisory")
    lab.dba.execute("ALTER ROLE member SET guard.timeout = '500ms'")
    member = lab.cluster.connect("member")
    refused = refusal(member, COUNT_ITEMS)
    assert (refused.sqlstate, refused.rules) == ("42Q03", {"busy"})
    lab.dba.execute("ALTER ROLE member RESET ALL")
    open_gate(lab)
    assert value(member, COUNT_ITEMS) == 3


def test_the_wait_does_not_use_up_the_query_time(lab, start):
    start(waits_for="advisory")
    lab.set(statement_timeout="1s")
    waiter = start(COUNT_ITEMS)
    time.sleep(1.2)
    open_gate(lab)
    assert waiter.read() == Reply(rows=1)


def test_pings_and_other_roles_need_no_slot(lab, start):
    start(waits_for="advisory")
    assert value(lab.agent(), "SELECT 1") == 1
    assert value(lab.cluster.connect("other_agent"), COUNT_ITEMS) == 3


@pytest.mark.parametrize("victim", ["runner", "waiter"])
@pytest.mark.parametrize(("signal", "sqlstate"), [("pg_cancel_backend", "57014"), ("pg_terminate_backend", "57P01")])
def test_a_signal_leaks_no_slot_and_makes_none(lab, start, victim, signal, sqlstate):
    wires = {"runner": start(waits_for="advisory"), "waiter": start()}
    lab.dba.execute(f"SELECT {signal}(%s)", [wires[victim].pid])
    assert wires.pop(victim).read().sqlstate == sqlstate
    (survivor,) = wires.values()
    lab.wait_for_event(survivor.pid, "advisory")
    last = start(COUNT_ITEMS)
    open_gate(lab)
    assert survivor.read() == last.read() == Reply(rows=1)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 / (id - 2) FROM shop.items",
        "SELECT repeat('x', 1000000) FROM shop.items",
        "DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (id - 2) FROM shop.items",
    ],
)
def test_an_error_leaks_no_slot(lab, sql):
    lab.limit(max_concurrent=1)
    with pytest.raises(psycopg.DatabaseError):
        lab.agent().execute(sql)
    assert value(lab.agent(), COUNT_ITEMS) == 3


def test_an_open_cursor_holds_no_slot(lab):
    lab.limit(max_concurrent=1)
    agent = lab.agent()
    for sql in ("BEGIN", "DECLARE c CURSOR FOR TABLE shop.items", "FETCH 1 FROM c"):
        agent.execute(sql)
    assert value(lab.agent(), COUNT_ITEMS) == 3


def test_twenty_queries_share_two_slots(lab):
    lab.limit(max_concurrent=2, timeout="1min")
    agents = [lab.agent() for _ in range(20)]
    sql = "SELECT clock_timestamp(), pg_sleep(0.05), clock_timestamp()"
    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda agent: agent.execute(sql).fetchone(), agents))
    assert max(sum(began <= moment < ended for began, _, ended in runs) for moment, _, _ in runs) <= 2


def test_short_queries_neither_pass_the_limit_nor_starve_a_waiter(lab):
    """Each holds an advisory lock while it runs, so an overlap shows. A lost wake-up would end as busy."""
    lab.limit(max_concurrent=1, timeout="1min")
    lab.dba.execute(
        "CREATE OR REPLACE FUNCTION is_alone() RETURNS bool LANGUAGE plpgsql AS"
        " $$ BEGIN RETURN pg_try_advisory_lock(2) AND pg_sleep(0.0001) IS NOT NULL AND pg_advisory_unlock(2); END $$;"
        "SELECT guard.allow_function('llm_agent', 'public.is_alone')"
    )
    progress = [0] * 8

    def work(at):
        agent = lab.agent()
        while min(progress) < 50:
            assert value(agent, "SELECT is_alone() FROM shop.items LIMIT 1")
            progress[at] += 1

    with ThreadPoolExecutor(len(progress)) as pool:
        runs = [pool.submit(work, at) for at in range(len(progress))]
        wait(runs, return_when=FIRST_EXCEPTION)
        progress[:] = [50] * len(progress)
    assert [run.exception() for run in runs] == [None] * len(runs)
    assert value(lab.dba, "SELECT count(*) FROM guard.usage WHERE quota = 'slots' AND used > 0") == 0
