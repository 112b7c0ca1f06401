"""Quotas, and the views that show their use."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest

from cluster import wait_until
from lab import COUNT_ITEMS, ENDLESS, SCRIPTS, Lab
from traces import rows, send, take_records
from verdicts import attempt, refusal, value
from wire import FLUSH, SYNC, Reply, Wire, bind, execute, parse, query

EXCEEDED = ("42Q03", {"quota_exceeded"})
FORBIDDEN = "TABLE secrets"


def orders(count):
    return f"SELECT id FROM shop.orders LIMIT {count}"


@pytest.fixture
def lab(start_cluster):
    """A cluster for each test, since only a restart clears what has been used."""
    return Lab(start_cluster(settings={"guard.roles": "llm_agent, other_agent"}, loaded=SCRIPTS))


def usage(lab, quota="rows", actor=None, role="llm_agent"):
    found = rows(lab.dba, "TABLE guard.usage")
    return next((row for row in found if (row["role"], row["actor"], row["quota"]) == (role, actor, quota)), None)


def used(lab, *arguments, **keywords):
    return usage(lab, *arguments, **keywords)["used"]


def passes(connection, sql):
    return not connection.pgconn.exec_(sql.encode()).error_message


def as_actor(lab, actor):
    return lab.agent(options=f"-c guard.actor={actor}")


def test_a_table_cannot_be_paged_out(lab):
    lab.limit(quota_rows=2500)
    pages = [f"SELECT id FROM shop.orders ORDER BY id LIMIT 1000 OFFSET {1000 * page}" for page in range(4)]
    with Wire(lab.cluster) as wire:
        replies = [wire.ask(query(page)) for page in pages]
    assert replies == [Reply(1000), Reply(1000), Reply(500, *EXCEEDED), Reply(0, *EXCEEDED)]
    assert [(record["rows"], record["bytes"]) for record in take_records(lab.dba)] == [
        (1000, 4000),
        (1000, 4000),
        (500, 2000),
        (None, None),
    ]

    shown = usage(lab)
    assert 3500 < shown.pop("retry_after") <= 3600
    assert shown == {
        "role": "llm_agent",
        "actor": None,
        "quota": "rows",
        "used": 2500,
        "maximum": 2500,
        "fraction": 1,
        "period": timedelta(hours=1),
    }


def test_the_refusal_says_which_quota_and_for_how_long(lab):
    lab.limit(quota_rows=10)
    agent = lab.agent()
    agent.execute(orders(10))
    with pytest.raises(psycopg.Error) as raised:
        agent.execute(COUNT_ITEMS)
    assert raised.value.diag.message_primary == (
        "guard: this role's quota of 10 rows for each 1h is used up; "
        "do not try again now, but stop and tell the user to wait 60 minutes."
    )
    for report in (
        json.loads(raised.value.diag.message_detail),
        value(agent, "SELECT guard.validate(%s)", [COUNT_ITEMS]),
    ):
        (problem,) = report["problems"]
        assert 3500 < report["retry_after"] == problem["retry_after"] <= 3600
        assert [problem[key] for key in ("rule", "object", "limit", "actual")] == [
            "quota_exceeded",
            "guard.quota_rows",
            10,
            10,
        ]


def test_a_query_that_could_never_fit_is_told_so(lab):
    lab.limit(quota_rows=10)
    assert "needs more than all of it" in refusal(lab.agent(), orders(11)).message


def test_a_spent_quota_leaves_only_housekeeping_and_pings_and_costs_no_attempt(lab):
    lab.limit(quota_rows=1)
    agent = lab.agent()
    assert value(agent, COUNT_ITEMS, prepare=True) == 3
    for sql in (
        COUNT_ITEMS,
        FORBIDDEN,
        "SELECT nope FROM shop.items",
        "SELECT count(*) FROM pg_class",
        "EXPLAIN SELECT slow_constant()",
    ):
        refused = attempt(agent, "one question", sql)
        assert (refused.sqlstate, refused.rules) == EXCEEDED, sql
    assert refusal(agent, COUNT_ITEMS, prepare=True).rules == {"quota_exceeded"}
    for sql in (
        "BEGIN",
        "SET timezone = 'UTC'",
        "SELECT version()",
        "SHOW ALL",
        "COMMIT",
        "SELECT 1",
        "SELECT guard.status()",
        "DISCARD ALL",
    ):
        agent.execute(sql)
    assert used(lab) == 1

    lab.limit(quota_rows=2)
    assert attempt(agent, "one question", COUNT_ITEMS) is None


def test_reflection_and_discarded_rows_take_only_time(lab):
    lab.limit(quota_rows=10, quota_size="1kB")
    agent = lab.agent()
    agent.execute("SELECT attname FROM pg_attribute")
    agent.execute(f"EXPLAIN ANALYZE {orders(100)}")
    with agent.transaction():
        agent.execute(f"DECLARE c CURSOR FOR {orders(100)}")
        agent.execute("MOVE ALL c")
    agent.execute("SELECT pg_sleep(0.01) WHERE pg_sleep(0.01) IS NULL")
    assert (used(lab), used(lab, "size")) == (0, 0)
    assert used(lab, "time") >= 10


def test_size(lab):
    lab.limit(quota_size="2kB", max_result_size=-1)
    with Wire(lab.cluster) as wire:
        assert wire.ask(query("SELECT repeat('x', 600) FROM shop.orders LIMIT 10")) == Reply(3, *EXCEEDED)
        assert wire.ask(query("SELECT repeat('x', 248) FROM shop.orders LIMIT 1")) == Reply(1)
        assert wire.ask(query(COUNT_ITEMS)) == Reply(0, *EXCEEDED)
    assert used(lab, "size") == 2048


@pytest.mark.parametrize(
    "form", ["{}::int = 0", "to_tsquery('english', {}) IS NULL", "set_config('guard.request_id', {}, false) = ''"]
)
def test_data_in_an_error_a_notice_or_a_setting_counts_as_size(lab, form):
    lab.limit(quota_size="1MB")
    agent = lab.agent()
    send(agent, "SELECT nope", "SELECT set_config('guard.actor', 'free', false)", "TABLE shop.orders LIMIT 5000")
    assert used(lab, "size") == 0
    send(agent, "SELECT FROM shop.items WHERE id = 1 AND " + form.format("repeat(' ', 3000 * id)"))
    assert 3000 <= used(lab, "size") < 3100


def test_a_size_may_pass_two_gigabytes(lab):
    lab.limit(quota_size="3TB")
    assert value(lab.agent(), "SELECT guard.status() #>> '{limits, quota_size}'") == "3TB"
    assert usage(lab, "size")["maximum"] == 3 * 2**40


OPEN = query("BEGIN") + query(f"DECLARE c CURSOR FOR {orders(100)}")
HOLD = query(f"DECLARE c SCROLL CURSOR WITH HOLD FOR {orders(100)}")
WAYS = {
    "fetch": (OPEN, query("FETCH 10 c")),
    "fetch in the extended protocol": (OPEN, parse("FETCH 10 c") + bind() + execute() + SYNC),
    "portal": (query("BEGIN") + parse(orders(100)) + bind("c") + SYNC, execute("c", rows=10) + SYNC),
    "execute": (query(f"PREPARE p AS {orders(10)}"), query("EXECUTE p")),
    "held cursor": (HOLD, query("FETCH 10 c")),
    "held cursor read again": (HOLD, query("MOVE ABSOLUTE 0 c") + query("FETCH 10 c")),
    "held cursor as a portal": (HOLD, execute("c", rows=10) + SYNC),
}


def exchange(wire, messages):
    """The reply to the last of several messages that each end with ReadyForQuery."""
    wire.send(messages)
    replies = []
    while messages:
        if messages[:1] in b"QS":
            replies.append(wire.read())
        messages = messages[1 + int.from_bytes(messages[1:5]) :]
    return replies[-1]


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_rows_counts_just_those_that_arrive(lab, way):
    lab.limit(quota_rows=25)
    opening, step = WAYS[way]
    with Wire(lab.cluster) as wire:
        assert exchange(wire, opening) == Reply()
        first, second, third = (exchange(wire, step) for _ in range(3))
    assert (first, second, (third.sqlstate, third.rules)) == (Reply(10), Reply(10), EXCEEDED)
    assert used(lab) == 20 + third.rows <= 25


def test_a_cursor_that_takes_the_last_row_may_still_end(lab):
    lab.limit(quota_rows=100)
    with Wire(lab.cluster) as wire:
        exchange(wire, OPEN)
        assert [wire.ask(query("FETCH 50 c")) for _ in range(3)] == [Reply(50), Reply(50), Reply(0)]


def test_copy_counts(lab):
    lab.limit(quota_rows=5)
    with Wire(lab.cluster) as wire:
        assert wire.ask(query("COPY shop.items TO STDOUT")) == Reply()
        assert used(lab) == 3
        assert wire.ask(query(f"COPY ({orders(3)}) TO STDOUT (FORMAT binary)")) == Reply(0, *EXCEEDED)
    assert used(lab) == 5


def test_rows_before_an_error_count(lab):
    lab.limit(quota_rows=10_000, max_rows=150)
    with Wire(lab.cluster) as wire:
        assert wire.ask(query("SELECT 1 / (id - 8) FROM shop.orders LIMIT 10")) == Reply(7, "22012")
        assert used(lab) == 7
        assert wire.ask(query("SELECT id FROM shop.orders WHERE id % 1 = 0")) == Reply(150, "42Q01", {"too_many_rows"})
    assert used(lab) == 157


def test_rows_before_a_disconnect_count(lab):
    lab.limit(quota_rows=10_000, max_result_size=-1)
    with Wire(lab.cluster) as wire:
        wire.send(query("SELECT repeat('x', 20000) FROM shop.orders LIMIT 1000"))
        lab.wait_for_event(wire.pid, "ClientWrite")
    wait_until(lambda: not lab.is_connected(wire.pid), "the backend to end")
    (record,) = take_records(lab.dba)
    assert used(lab) == record["rows"] > 0


@pytest.mark.parametrize("timeout", ["1min", "0"])
@pytest.mark.parametrize("sql", [ENDLESS, f"EXPLAIN ANALYZE {ENDLESS}", f"DECLARE c CURSOR WITH HOLD FOR {ENDLESS}"])
def test_a_query_ends_when_the_time_quota_does(lab, sql, timeout):
    lab.limit(quota_time="300ms", timeout=timeout)
    agent = lab.agent()
    for each in (sql, COUNT_ITEMS):
        (problem,) = refusal(agent, each).problems
        assert (problem["object"], problem["limit"]) == ("guard.quota_time", 300)
    assert value(agent, "SELECT 1") == 1
    assert used(lab, "time") >= 300


def test_the_time_quota_leaves_no_timer_behind(lab):
    lab.limit(quota_time="1s", timeout=0)
    with Wire(lab.cluster) as wire:
        assert wire.ask(parse(orders(2)), bind(), execute(), FLUSH, until=b"CE") == Reply(2)
        time.sleep(1.2)
        assert wire.ask(parse(orders(2)), bind(), execute(), SYNC) == Reply(2)


@pytest.mark.parametrize(
    "sql", [ENDLESS, "EXPLAIN SELECT slow_constant()", "SELECT guard.validate('SELECT slow_constant()')"]
)
def test_time_counts_though_it_ends_in_a_timeout(lab, sql):
    lab.limit(quota_time="1h", timeout="200ms")
    send(lab.agent(), sql)
    assert used(lab, "time") >= 199


def test_waiting_is_free(lab):
    """Neither the wait for a slot counts, nor the client's pause."""
    lab.limit(quota_time="1h", max_concurrent=0, timeout="1s")
    agent = lab.agent()
    assert refusal(agent, COUNT_ITEMS).rules == {"busy"}
    lab.limit(max_concurrent=1)
    with agent.transaction():
        agent.execute(f"DECLARE c CURSOR FOR {orders(2)}")
        time.sleep(1)
        agent.execute("FETCH c")
    assert used(lab, "time") < 1000


@pytest.mark.parametrize(
    "again", [query(COUNT_ITEMS), bind("", "p") + execute() + SYNC, query("FETCH c")], ids=["query", "prepared", "held"]
)
def test_asking_again_does_not_lengthen_the_wait(lab, again):
    with Wire(lab.cluster) as wire:
        exchange(wire, HOLD)
        lab.limit(quota_time="500ms")
        assert wire.ask(parse(COUNT_ITEMS, "p"), bind("", "p"), execute(), SYNC) == Reply(1)
        assert wire.ask(query(ENDLESS)) == Reply(0, *EXCEEDED)
        before = used(lab, "time")
        assert [wire.ask(again) for _ in range(500)] == [Reply(0, *EXCEEDED)] * 500
    assert used(lab, "time") == before


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT pg_sleep(1); SET ROLE llm_agent; {COUNT_ITEMS}",
        f"DO $$ BEGIN PERFORM pg_sleep(1); SET ROLE llm_agent; EXECUTE '{COUNT_ITEMS}'; RESET ROLE; END $$",
    ],
    ids=["one message", "DO"],
)
def test_the_applications_work_before_set_role_is_not_the_agents(lab, sql):
    lab.limit(quota_time="1h")
    lab.cluster.connect().execute(sql)
    assert used(lab) == 1
    assert used(lab, "time") < 1000


def test_refusals(lab):
    lab.limit(quota_refusals=3)
    agent = lab.agent()
    send(agent, "SELECT nope", "SELECT 1 / 0", "SELECT guard.validate('TABLE secrets')")
    states = [
        refusal(agent, sql).sqlstate for sql in (FORBIDDEN, "DELETE FROM shop.items", "TABLE shop.orders", FORBIDDEN)
    ]
    assert states == ["42Q01", "42Q01", "42Q01", "42Q03"]
    assert refusal(agent, COUNT_ITEMS).problems[0]["object"] == "guard.quota_refusals"
    assert used(lab, "refusals") == 3


@pytest.mark.parametrize("repairs", [0, 1])
def test_each_requests_first_refusal_counts_even_if_it_is_final(lab, repairs):
    lab.limit(quota_refusals=2, max_repairs=repairs)
    agent = lab.agent()
    assert attempt(agent, "a typo", "SELECT nope").sqlstate != "42Q03"
    assert [attempt(agent, request, FORBIDDEN).rules - {"repairs_exhausted"} for request in "abc"] == [
        {"relation_not_allowed"},
        {"relation_not_allowed"},
        {"quota_exceeded"},
    ]


def test_with_a_quota_of_no_refusals_the_first_is_the_last(lab):
    lab.limit(quota_refusals=0)
    agent = lab.agent()
    assert value(agent, COUNT_ITEMS) == 3
    assert [refusal(agent, sql).sqlstate for sql in (FORBIDDEN, COUNT_ITEMS)] == ["42Q01", "42Q03"]


def test_members_and_databases_share_a_quota_and_other_roles_do_not(lab):
    lab.dba.execute("CREATE DATABASE second TEMPLATE template0")
    lab.cluster.psql(
        "CREATE EXTENSION guard; CREATE TABLE t AS SELECT 1; SELECT guard.allow('llm_agent', 'public.t')",
        dbname="second",
    )
    lab.dba.execute("ALTER ROLE other_agent SET guard.quota_rows = 3")
    lab.limit(quota_rows=3)
    assert passes(lab.cluster.connect("member"), COUNT_ITEMS)
    assert passes(lab.cluster.connect("llm_agent", "second"), "TABLE t")
    switched = lab.cluster.connect()
    switched.execute("SET ROLE llm_agent")
    assert [passes(switched, COUNT_ITEMS) for _ in range(2)] == [True, False]
    assert passes(lab.cluster.connect("other_agent"), "TABLE shop.items")
    assert (used(lab), used(lab, role="other_agent")) == (3, 3)


def test_usage_shows_a_quota_that_only_a_member_has_in_one_database(lab):
    assert (usage(lab)["used"], usage(lab)["maximum"]) == (None, None)
    lab.dba.execute("ALTER ROLE member IN DATABASE postgres SET guard.quota_rows = 7")
    lab.cluster.connect("member").execute(COUNT_ITEMS)
    assert (usage(lab)["used"], usage(lab)["maximum"]) == (1, 7)


def test_usage_goes_by_the_settings_of_the_agents_database_and_not_the_readers(lab):
    lab.dba.execute("CREATE DATABASE second TEMPLATE template0")
    lab.dba.execute("ALTER DATABASE second SET guard.quota_rows = 7")
    lab.dba.execute("ALTER DATABASE postgres SET guard.quota_refusals = 5")
    lab.dba = lab.cluster.connect()
    lab.cluster.connect("llm_agent", "second").execute("SELECT 1")
    assert [usage(lab, quota)["maximum"] for quota in ("rows", "refusals")] == [7, None]


def test_the_window_slides(lab):
    """At no time do the rows of the last window pass the quota, and retry_after is long enough."""
    window = 2
    lab.limit(quota_rows=20, quota_window=f"{window}s")
    agent = lab.agent()
    served = []
    while len(served) < 50:
        began = time.monotonic()
        if passes(agent, COUNT_ITEMS):
            served.append((began, time.monotonic()))
        time.sleep(0.03)
    assert all(ended - began >= window for (began, _), (_, ended) in zip(served, served[20:], strict=False))

    while passes(agent, COUNT_ITEMS):
        pass
    waits = value(agent, "SELECT guard.validate(%s)", [COUNT_ITEMS]).get("retry_after", 0)
    assert waits <= window
    time.sleep(waits)
    assert passes(agent, COUNT_ITEMS)


def test_a_member_with_a_short_window_does_not_shorten_the_roles(lab):
    """Its many slices of time must be merged, and lose nothing."""
    lab.limit(quota_rows=100)
    lab.dba.execute("ALTER ROLE member SET guard.quota_window = '1s'")
    assert passes(lab.agent(), COUNT_ITEMS)
    member = lab.cluster.connect("member")
    for _ in range(99):
        assert passes(member, COUNT_ITEMS)
        time.sleep(0.035)
    assert used(lab) == 100
    assert not passes(lab.agent(), COUNT_ITEMS)
    assert passes(member, COUNT_ITEMS)


def test_a_window_that_was_shortened_is_forgotten(lab):
    """Otherwise its slices of time would keep those of the new one coarse."""
    lab.limit(quota_rows=1000, quota_window="3s")
    agent = lab.agent()
    assert passes(agent, COUNT_ITEMS)
    lab.limit(quota_window="1s")
    for pause in (2, 1.1):
        time.sleep(pause)
        assert passes(agent, COUNT_ITEMS)
    lab.limit(quota_window="1h")
    assert used(lab) <= 1


@pytest.mark.parametrize(("page", "quota"), [(1, 2000), (10, 20_000), (20_000, 30_000)])
def test_fifty_clients_get_the_quota_and_little_more(lab, page, quota):
    lab.limit(quota_rows=quota, max_concurrent=-1, max_rows=-1, timeout="1min")

    def read_all(_):
        received = 0
        with Wire(lab.cluster) as wire:
            while True:
                reply = wire.ask(query(orders(page)))
                received += reply.rows
                if reply.sqlstate:
                    assert reply.rules == {"quota_exceeded"}
                    return received

    with ThreadPoolExecutor(50) as pool:
        received = sum(pool.map(read_all, range(50)))
    assert quota <= received == used(lab) <= quota + 50 * min(page, 100)


def test_an_actor_has_its_share_and_the_role_its_total(lab):
    lab.limit(quota_rows=100, quota_actor_share=30)
    ana = as_actor(lab, "ana")
    assert passes(ana, orders(30))
    refused = refusal(ana, COUNT_ITEMS)
    assert (refused.problems[0]["limit"], refused.message[:24]) == (30, "guard: this user's quota")
    assert passes(as_actor(lab, "Ana"), orders(30))
    assert passes(lab.agent(), orders(35))
    assert refusal(as_actor(lab, "bia"), orders(10)).problems[0]["limit"] == 100
    assert [used(lab, actor=actor) for actor in ("ana", "Ana", "bia", None)] == [30, 30, 5, 100]
    assert usage(lab, actor="bia")["maximum"] == 30


def test_long_names_that_differ_only_at_their_end_are_two_actors(lab):
    lab.limit(quota_rows=100, quota_actor_share=1)
    agent = lab.agent()
    for end in "ab":
        agent.execute("SELECT set_config('guard.actor', %s, false)", ["é" * 1000 + end])
        assert [passes(agent, COUNT_ITEMS) for _ in range(2)] == [True, False]
    assert used(lab, actor="é" * 200) == 1


def test_a_flood_of_actors_fails_no_query_and_frees_nobody(lab):
    flood = 12_000
    lab.limit(quota_rows=flood + 200, quota_actor_share=1, log="none")
    share = math.ceil((flood + 200) / 100)
    ana = as_actor(lab, "ana")
    assert passes(ana, orders(share))
    agent = lab.agent()
    for number in range(flood):
        assert passes(agent, f"SET guard.actor = 'user {number}'")
        assert passes(agent, COUNT_ITEMS)
    assert not passes(ana, COUNT_ITEMS)
    assert value(lab.dba, "SELECT count(DISTINCT actor) FROM guard.usage") <= 4096
    assert used(lab) == flood + share
    assert not passes(as_actor(lab, "one_more"), orders(201 - share))


def test_a_standby_counts_for_itself(start_cluster):
    primary = start_cluster()
    primary.psql(Path(__file__).with_name("shop.sql"))
    primary.psql("ALTER ROLE llm_agent SET guard.quota_rows = 3")
    standby = start_cluster(standby_of=primary)
    for server in (standby, primary):
        assert [passes(server.connect("llm_agent"), "TABLE shop.items") for _ in range(2)] == [True, False]
        assert server.psql("SELECT used FROM guard.usage WHERE quota = 'rows'") == "3"


def test_audit_mode_records_what_it_would_refuse(lab):
    lab.limit(mode="audit", quota_rows=5, quota_window="1min")
    agent = lab.agent()
    for _ in range(3):
        assert len(agent.execute("TABLE shop.items", prepare=True).fetchall()) == 3
    lab.limit(quota_rows=-1, quota_refusals=1)
    send(agent, FORBIDDEN, COUNT_ITEMS)
    assert [(record["verdict"], record["rules"]) for record in take_records(lab.dba)] == [
        ("allowed", []),
        ("would_refuse", ["quota_exceeded"]),
        ("would_refuse", ["quota_exceeded"]),
        ("would_refuse", ["relation_not_allowed"]),
        ("would_refuse", ["quota_exceeded"]),
    ]


def test_a_statement_prepared_over_quota_is_not_held_against_it_later(lab):
    lab.limit(mode="audit", quota_rows=1, quota_window="1s")
    agent = lab.agent()
    send(agent, COUNT_ITEMS, f"PREPARE p AS {COUNT_ITEMS}", "EXECUTE p")
    wait_until(lambda: not used(lab), "the window to pass")
    send(agent, "EXECUTE p")
    assert take_records(lab.dba)[-1]["verdict"] == "allowed"


def test_a_cursor_from_audit_mode_is_held_to_the_quota_afterwards(lab):
    lab.limit(mode="audit", quota_rows=5)
    with Wire(lab.cluster) as wire:
        exchange(wire, OPEN)
        lab.limit(mode="enforce")
        assert wire.ask(execute("c"), SYNC) == Reply(5, *EXCEEDED)


def test_suggested_quotas_let_the_audited_work_pass(lab):
    def work(connection):
        return [passes(connection, "SELECT repeat('x', 1000) FROM shop.orders LIMIT 1000") for _ in range(2)]

    def suggestions():
        found = rows(lab.dba, "SELECT * FROM guard.suggestions WHERE rule = 'quota_exceeded'")
        return {row["object"].removeprefix("guard.quota_"): row for row in found}

    work(lab.cluster.connect("other_agent"))
    assert suggestions() == {}

    lab.limit(mode="audit")
    work(lab.agent())
    work(lab.cluster.connect("member"))
    send(lab.agent(), "TABLE pg_attribute", *["DELETE FROM secrets"] * 6)
    proposed = suggestions()
    assert {name: proposed[name]["sql"] for name in ("rows", "size", "refusals")} == {
        "rows": "ALTER ROLE llm_agent SET guard.quota_rows = '8000';",
        "size": "ALTER ROLE llm_agent SET guard.quota_size = '7813kB';",
        "refusals": "ALTER ROLE llm_agent SET guard.quota_refusals = '12';",
    }
    advice = proposed["rows"]["advice"]
    assert advice.startswith("In its busiest window of 01:00:00 it used 4000. The trace covers only 00:0")

    lab.cluster.psql("".join(row["sql"] for row in proposed.values()))
    lab.limit(mode="enforce")
    assert [all(work(lab.agent())) for _ in range(5)] == [True] * 4 + [False]


def test_a_suggestion_gives_room_to_an_actor_that_has_used_up_its_share(lab):
    lab.limit(quota_rows=10_000, quota_actor_share=25)
    assert passes(as_actor(lab, "bia"), orders(1000))
    ana = as_actor(lab, "ana")
    assert [passes(ana, orders(1000)) for _ in range(3)] == [True, True, False]
    (row,) = rows(lab.dba, "SELECT * FROM guard.suggestions WHERE object = 'guard.quota_rows'")
    assert row["sql"] == "ALTER ROLE llm_agent SET guard.quota_rows = '20000';"
    assert row["advice"].startswith("In one window of 01:00:00 an actor used 2500, and each may have 25% of the quota.")


def test_suggestions_go_by_the_busiest_window(lab):
    lab.limit(mode="audit", quota_window="1s")
    agent = lab.agent()
    for count in (700, 900, 800):
        agent.execute(orders(count))
        time.sleep(1.05)
    assert value(lab.dba, "SELECT sql FROM guard.suggestions WHERE object = 'guard.quota_rows'").endswith("'1800';")


def test_usage_shows_the_slots_in_use(lab):
    lab.dba.execute("SELECT pg_advisory_lock(1)")
    with Wire(lab.cluster) as wire:
        wire.send(query("SELECT gate()"))
        lab.wait_for_event(wire.pid, "advisory")
        assert [usage(lab, "slots")[column] for column in ("used", "maximum", "fraction")] == [1, 8, 0.125]
        lab.dba.execute("SELECT pg_advisory_unlock(1)")
        wire.read()
    assert used(lab, "slots") == 0


@pytest.mark.parametrize("view", ["usage", "counters", "trace"])
def test_who_may_read_the_views(lab, view):
    lab.dba.execute("CREATE ROLE watcher LOGIN IN ROLE pg_monitor; CREATE ROLE bystander LOGIN")
    lab.agent().execute(COUNT_ITEMS)
    assert value(lab.cluster.connect("watcher"), f"SELECT count(*) FROM guard.{view}") > 0

    lab.dba.execute("GRANT pg_monitor TO llm_agent")
    lab.limit(mode="audit")
    for role, sql in [
        ("llm_agent", f"TABLE guard.{view}"),
        ("bystander", f"TABLE guard.{view}"),
        ("bystander", "SELECT guard.trace_entries()"),
    ]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            lab.cluster.connect(role).execute(sql)


@pytest.mark.parametrize(
    "setting", ["quota_window = 0", "quota_actor_share = 101", "quota_size = -2", "quota_rows = 'many'"]
)
def test_a_senseless_value_is_an_error(lab, setting):
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        lab.dba.execute(f"ALTER ROLE llm_agent SET guard.{setting}")
