"""guard.max_lag, guard.lag() and the doctor, on real standbys and subscribers."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from cluster import major_version, wait_until
from pooler import transaction_pooler
from traces import take_records
from verdicts import refusal, value

pytestmark = pytest.mark.slow

SHOP = Path(__file__).with_name("shop.sql")
ITEMS = "SELECT count(*) FROM shop.items"
WRITE = "INSERT INTO shop.items SELECT max(id) + 1 FROM shop.items"
LIMIT = 2
UNKNOWN = 1e9
REPLICA = {"guard.max_lag": f"{LIMIT}s", "wal_retrieve_retry_interval": "200ms", "autovacuum": "off"}
PRIMARY = {"wal_level": "logical", "autovacuum": "off"}
DOCTORS_ITEMS = ["lag", "subscriptions", "unfilled_tables"]


def ask(server, sql, parameters=None):
    with server.connect() as dba:
        return value(dba, sql, parameters)


def lag(replica):
    return ask(replica, "SELECT guard.lag()")


def clock(server):
    return ask(server, "SELECT clock_timestamp()")


def let_pass(server, seconds):
    """Without asking for the lag, which would be an observation."""
    start = clock(server)
    time.sleep(seconds)
    wait_until(lambda: (clock(server) - start).total_seconds() > seconds, "time to pass")


def let_idle(replica):
    """Until the link has carried nothing for longer than the limit."""
    heard = """SELECT last_msg_receipt_time FROM pg_stat_wal_receiver
               UNION ALL SELECT last_msg_receipt_time FROM pg_stat_subscription"""
    silence = f"SELECT now() - max(at) > interval '{LIMIT + 1} s' FROM ({heard}) heard (at)"
    wait_until(lambda: ask(replica, silence), "an idle link")


def assert_counts_from(replica, moment):
    """The lag began about then, and not with an earlier write or a later look."""
    began = ask(replica, "SELECT clock_timestamp() - make_interval(secs => guard.lag())")
    assert abs((began - moment).total_seconds()) < LIMIT


def assert_served(replica):
    wait_until(lambda: lag(replica) == 0, "the replica to be current")
    with replica.connect("llm_agent") as agent:
        assert value(agent, ITEMS) == ask(replica, ITEMS)


def assert_refused(replica):
    wait_until(lambda: lag(replica) > LIMIT, "the replica to be stale")
    with replica.connect("llm_agent") as agent:
        refused = refusal(agent, ITEMS)
    assert (refused.sqlstate, refused.rules) == ("42Q03", {"replica_stale"})
    return refused


def findings(server):
    sql = "SELECT item, status, advice FROM guard.doctor() WHERE status <> 'ok' AND item = ANY (%s)"
    with server.connect() as dba:
        return dba.execute(sql, [DOCTORS_ITEMS]).fetchall()


def wait_for_finding(server, item, status, words):
    def advice():
        return [text for *found, text in findings(server) if found == [item, status] and words in text]

    seen = []
    wait_until(lambda: seen.extend(advice()) or seen, f"the doctor to say {words}")
    return seen[0]


def is_watched(server):
    return ask(server, "SELECT guard.lag_is_watched()")


@contextmanager
def frozen_senders(primary):
    """As when the network drops every packet."""
    senders = ask(primary, "SELECT array_agg(pid) FROM pg_stat_replication")
    postmaster = int((primary.data / "postmaster.pid").read_text().split()[0])
    for pid in (postmaster, *senders):
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in (postmaster, *senders):
            os.kill(pid, signal.SIGCONT)


def skewed_clock(offset):
    library = subprocess.check_output(["faketime", "now", "printenv", "LD_PRELOAD"], text=True).strip()
    return {"LD_PRELOAD": library, "FAKETIME": offset, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def start_primary(factory, settings=None, **arguments):
    primary = factory(preload=[], settings=PRIMARY | (settings or {}), loaded=[SHOP], **arguments)
    primary.psql("ALTER TABLE shop.items ADD PRIMARY KEY (id)")
    return primary


def start_standby(factory, primary, **settings):
    standby = factory(standby_of=primary, settings=REPLICA | settings)
    assert_served(standby)
    return standby


def subscribe(subscriber, publisher, name, tables, options="", dbname="postgres"):
    publisher.psql(f"CREATE PUBLICATION {name} FOR TABLE {tables} {options}")
    subscriber.psql(f"CREATE SUBSCRIPTION {name} CONNECTION '{publisher.dsn()}' PUBLICATION {name}", dbname=dbname)


def start_subscriber(factory, publisher, **settings):
    subscriber = factory(settings=REPLICA | {"max_logical_replication_workers": 6} | settings, loaded=[SHOP])
    subscriber.psql("ALTER TABLE shop.items ADD PRIMARY KEY (id); TRUNCATE shop.items, shop.orders")
    subscribe(subscriber, publisher, "shop", "shop.items, shop.orders")
    assert_served(subscriber)
    return subscriber


@pytest.fixture
def primary(start_cluster):
    return start_primary(start_cluster)


@pytest.fixture
def standby(start_cluster, primary):
    return start_standby(start_cluster, primary)


@pytest.fixture
def subscriber(start_cluster, primary):
    return start_subscriber(start_cluster, primary)


@pytest.fixture(params=["standby", "subscriber"])
def replica(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def stale(start_module_cluster):
    standby = start_standby(start_module_cluster, start_primary(start_module_cluster))
    standby.primary.psql(
        """CREATE ROLE audited LOGIN IN ROLE llm_agent; ALTER ROLE audited SET guard.mode = audit;
           CREATE ROLE patient LOGIN IN ROLE llm_agent; ALTER ROLE patient SET guard.max_lag = '1h';
           CREATE ROLE careless LOGIN IN ROLE llm_agent; ALTER ROLE careless SET guard.max_lag = -1;
           CREATE ROLE monitor LOGIN IN ROLE pg_monitor; CREATE ROLE stranger LOGIN"""
    )
    standby.wait_for_replay()
    standby.psql("SELECT pg_wal_replay_pause()")
    assert_refused(standby)
    return standby


def test_the_refusal_says_how_stale_and_what_to_do(stale):
    refused = assert_refused(stale)
    (problem,) = refused.problems
    assert problem["limit"] == LIMIT * 1000 < problem["actual"] <= round(lag(stale) * 1000)
    assert "seconds ago, and the limit is 2s" in refused.message
    assert "try again later, or stop and tell the user" in refused.message


@pytest.mark.parametrize(
    "sql",
    [
        "COPY shop.items TO STDOUT",
        f"EXPLAIN ANALYZE {ITEMS}",
        "DECLARE c CURSOR WITH HOLD FOR SELECT id FROM shop.items LIMIT 1",
        "TABLE shop.orders",
        "SELECT nope FROM shop.items",
    ],
)
def test_the_refusal_comes_first_on_every_way_to_the_data(stale, sql):
    agent = stale.connect("llm_agent")
    assert refusal(agent, sql).rules == {"replica_stale"}
    verdict = value(agent, "SELECT guard.validate(%s)", [sql])
    assert [problem["rule"] for problem in verdict["problems"]] == ["replica_stale"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1",
        "BEGIN",
        "SET timezone = 'UTC'",
        "SELECT count(*) FROM pg_class",
        "SELECT guard.describe()",
        "SELECT guard.search('a')",
    ],
)
def test_the_refusal_spares_what_reads_no_data(stale, sql):
    stale.connect("llm_agent").execute(sql)


@pytest.mark.parametrize("role", ["patient", "careless"])
def test_the_refusal_follows_the_roles_limit_and_status_does_not(stale, role):
    agent = stale.connect(role)
    assert value(agent, ITEMS) == 3
    assert value(agent, "SELECT guard.status()")["lag"] > LIMIT


def test_the_refusal_is_only_recorded_in_audit_mode(stale):
    dba = stale.connect()
    take_records(dba)
    assert value(stale.connect("audited"), ITEMS) == 3
    assert [(r["verdict"], r["rules"]) for r in take_records(dba)] == [("would_refuse", ["replica_stale"])]


def test_only_monitors_may_call_lag(stale):
    assert value(stale.connect("monitor"), "SELECT guard.lag()") > LIMIT
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        stale.connect("stranger").execute("SELECT guard.lag()")


def test_the_doctor_names_the_roles_that_are_refused(stale):
    assert "guard.max_lag of: llm_agent." in wait_for_finding(stale, "lag", "error", " s ago")
    assert "guard.max_lag of: audited." in wait_for_finding(stale, "lag", "warning", " s ago")


def test_a_primary_has_no_lag_and_no_watcher(shop):
    shop.reload({"guard.max_lag": "1ms"})
    agent = shop.connect("llm_agent")
    assert value(agent, ITEMS) == 3
    assert value(agent, "SELECT guard.status()")["lag"] is None
    assert lag(shop) is None
    assert not is_watched(shop)
    assert findings(shop) == []


def test_an_idle_primary_is_no_lag_and_a_stopped_one_is_from_then_on(primary, replica):
    let_idle(replica)
    stopped = clock(replica)
    primary.stop("immediate")
    let_pass(replica, LIMIT + 1)
    assert_counts_from(replica, stopped)
    assert_refused(replica)
    assert findings(replica) != []

    primary.start()
    assert_served(replica)
    let_idle(replica)
    assert lag(replica) == 0
    assert findings(replica) == []


def test_a_silent_primary_is_lag_once_a_ping_is_overdue(primary, replica):
    replica.reload({"wal_receiver_timeout": "4s"})
    let_pass(replica, 5)
    assert_served(replica)
    primary.psql(WRITE)
    with frozen_senders(primary):
        frozen = clock(replica)
        let_pass(replica, 5)
        assert_counts_from(replica, frozen)
        assert_refused(replica)
    assert_served(replica)


def test_a_restart_forgets_no_lag(primary, replica):
    primary.psql(WRITE)
    wait_until(lambda: ask(replica, ITEMS) == 4, "the write")
    replica.restart()
    assert_served(replica)

    primary.stop()
    assert_refused(replica)
    replica.restart()
    assert lag(replica) > LIMIT
    primary.start()
    assert_served(replica)


def test_a_replica_without_the_library_cannot_tell(replica):
    replica.restart({"shared_preload_libraries": ""})
    assert lag(replica) == UNKNOWN
    assert findings(replica) == []


@pytest.mark.parametrize("offset", ["+1h", "-1h"])
def test_the_clocks_need_not_agree(start_cluster, offset):
    primary = start_primary(start_cluster, environment=skewed_clock(offset))
    standby, subscriber = start_standby(start_cluster, primary), start_subscriber(start_cluster, primary)
    assert abs((clock(primary) - clock(standby)).total_seconds()) > 3000
    primary.psql(WRITE)
    for replica in (standby, subscriber):
        wait_until(lambda replica=replica: ask(replica, ITEMS) == 4, "the write")
        assert lag(replica) < 60

    standby.psql("SELECT pg_wal_replay_pause()")
    paused = clock(standby)
    subscriber.psql("ALTER SUBSCRIPTION shop DISABLE")
    wait_until(lambda: not is_watched(subscriber), "the worker to end")
    disabled = clock(subscriber)
    let_pass(standby, LIMIT + 1)
    assert_counts_from(standby, paused)
    assert_counts_from(subscriber, disabled)
    primary.stop()


def test_paused_replay_is_lag_behind_pgbouncer_and_for_a_cached_plan(standby):
    agent = standby.connect("llm_agent")
    assert value(agent, ITEMS, prepare=True) == 3
    with transaction_pooler(standby) as dsn, psycopg.connect(dsn, autocommit=True) as pooled:
        let_idle(standby)
        paused = clock(standby)
        standby.psql("SELECT pg_wal_replay_pause()")
        assert_refused(standby)
        assert_counts_from(standby, paused)
        assert refusal(agent, ITEMS, prepare=True).rules == refusal(pooled, ITEMS).rules == {"replica_stale"}

        standby.psql(wait_for_finding(standby, "lag", "warning", "paused").partition("Run:")[2])
        assert_served(standby)
        assert value(agent, ITEMS, prepare=True) == value(pooled, ITEMS) == 3


def test_replay_held_by_a_conflict_is_lag_from_the_write(primary, standby):
    standby.reload({"max_standby_streaming_delay": -1})
    with standby.connect() as reader:
        reader.execute("BEGIN; TABLE secrets")
        let_idle(standby)
        written = clock(standby)
        primary.psql("TRUNCATE secrets")
        let_pass(standby, LIMIT + 1)
        assert_counts_from(standby, written)
        assert_refused(standby)
    assert_served(standby)


def test_delayed_replay_is_lag_from_the_oldest_write_that_it_holds(primary, standby):
    standby.reload({"recovery_min_apply_delay": "1h"})
    let_idle(standby)
    assert lag(standby) == 0
    written = clock(standby)
    with primary.connect() as writer:
        wait_until(lambda: writer.execute(WRITE) and lag(standby) > 2 * LIMIT, "lag")
    assert_counts_from(standby, written)

    standby.restart()
    assert lag(standby) > 2 * LIMIT
    standby.reload({"recovery_min_apply_delay": 0})
    assert_served(standby)


def test_half_a_record_is_no_lag(primary, standby):
    writer = primary.connect()
    writer.execute("BEGIN")
    halfway = "SELECT pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn() AND guard.lag() = 0"

    def leaves_half_a_record_that_is_no_lag():
        writer.execute("SELECT pg_logical_emit_message(true, 'guard', repeat('x', 3000000))")
        let_pass(standby, 1)
        return ask(standby, halfway)

    wait_until(leaves_half_a_record_that_is_no_lag, "a partly sent record")


def test_a_stream_that_has_had_nothing_to_carry_is_no_lag(primary, standby):
    def is_current_without_a_message():
        primary.psql(f"{WRITE}; SELECT pg_switch_wal()")
        standby.wait_for_replay()
        standby.restart()
        let_pass(standby, 1)
        return ask(standby, "SELECT bool_or(latest_end_lsn IS NULL) AND guard.lag() = 0 FROM pg_stat_wal_receiver")

    wait_until(is_current_without_a_message, "a stream that starts at the end of the WAL")


def test_promotion_ends_the_lag_and_the_watcher(primary, standby):
    agent = standby.connect("llm_agent")
    primary.stop()
    assert_refused(standby)
    assert is_watched(standby)
    standby.psql("SELECT pg_promote()")
    assert value(agent, ITEMS) == 3
    assert lag(standby) is None
    wait_until(lambda: not is_watched(standby), "the watcher to end")


def test_without_the_watcher_lag_counts_from_the_last_look(start_cluster):
    primary = start_primary(start_cluster, {"max_worker_processes": 0})
    standby = start_standby(start_cluster, primary, max_worker_processes=0)
    wait_for_finding(standby, "lag", "warning", "max_worker_processes")
    looked = clock(standby)
    let_pass(standby, LIMIT + 1)
    primary.stop()
    assert_counts_from(standby, looked)


def test_the_watcher_takes_no_slot_that_a_subscription_needs(start_cluster, primary):
    subscriber = start_subscriber(start_cluster, primary, max_logical_replication_workers=2, max_worker_processes=3)
    wait_for_finding(subscriber, "lag", "warning", "2 more than max_logical_replication_workers")
    subscriber.restart({"max_worker_processes": 4})
    wait_until(lambda: is_watched(subscriber), "the watcher")


def test_a_cascading_standby(start_cluster, primary, standby):
    leaf = start_standby(start_cluster, standby)
    standby.psql("SELECT pg_wal_replay_pause()")
    primary.psql(WRITE)
    assert_refused(standby)
    assert_served(leaf)
    assert ask(leaf, ITEMS) == 4

    standby.psql("SELECT pg_wal_replay_resume(); SELECT pg_promote()")
    standby.psql(WRITE)
    wait_until(lambda: ask(leaf, ITEMS) == 5, "the new timeline")
    assert_served(leaf)
    standby.stop()
    assert_refused(leaf)


def test_a_heartbeat_shows_a_break_further_up_the_cascade(start_cluster, primary, standby):
    leaf = start_standby(start_cluster, standby)
    leaf.reload({"wal_receiver_timeout": 0})
    assert_refused(leaf)

    def beat_and_look():
        primary.psql("SELECT pg_current_xact_id(), pg_logical_emit_message(true, 'heartbeat', '')")
        return lag(leaf)

    wait_until(lambda: beat_and_look() < LIMIT, "a heartbeat")
    standby.psql("ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()")
    wait_until(lambda: beat_and_look() > LIMIT, "the break to show")


def test_commits_that_arrive_late_show_a_sender_that_is_behind(start_cluster, primary, standby):
    leaf = start_standby(start_cluster, standby)
    link = ask(standby, "SHOW primary_conninfo").replace("'", "''")
    standby.psql("ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()")
    wait_until(lambda: ask(standby, "SELECT count(*) FROM pg_stat_wal_receiver") == 0, "the break")
    primary.psql(WRITE)
    written = clock(leaf)
    let_pass(leaf, LIMIT + 1)

    # The leaf stops after that commit, as it would if the rest were slow to come.
    leaf.reload({"max_standby_streaming_delay": -1})
    leaf.connect().execute("BEGIN; TABLE secrets")
    primary.psql("TRUNCATE secrets")
    standby.psql(f"ALTER SYSTEM SET primary_conninfo = '{link}'; SELECT pg_reload_conf()")
    wait_until(lambda: ask(leaf, ITEMS) == 4, "the write")
    assert_counts_from(leaf, written)


def test_recovery_from_an_archive_is_as_old_as_its_last_commit(start_cluster, primary):
    archive = primary.home / "archive"
    copy = f"mkdir -p {archive} && cp %p {archive}/new && mv {archive}/new {archive}/%f"
    primary.restart({"archive_mode": "on", "archive_command": copy})
    standby = start_standby(start_cluster, primary, restore_command=f"cp {archive}/%f %p")
    standby.psql("ALTER SYSTEM SET primary_conninfo = ''")
    standby.restart()
    assert lag(standby) == UNKNOWN

    written = clock(standby)
    primary.psql(WRITE)
    let_pass(standby, LIMIT + 1)
    primary.psql("SELECT pg_switch_wal()")
    wait_until(lambda: ask(standby, ITEMS) == 4, "the segment")
    assert_counts_from(standby, written)
    assert_refused(standby)


def test_a_disabled_subscription_is_lag_and_a_dropped_one_is_not(subscriber):
    agent = subscriber.connect("llm_agent")
    assert value(agent, ITEMS) == 3
    let_idle(subscriber)
    subscriber.psql("ALTER SUBSCRIPTION shop DISABLE")
    wait_until(lambda: not is_watched(subscriber), "the watcher to end")
    disabled = clock(subscriber)
    assert_refused(subscriber)
    assert_counts_from(subscriber, disabled)

    subscriber.psql(wait_for_finding(subscriber, "subscriptions", "error", "disabled: shop").partition("Run:")[2])
    assert_served(subscriber)
    assert is_watched(subscriber)

    subscriber.psql("ALTER SUBSCRIPTION shop DISABLE")
    subscriber.restart()
    refused = assert_refused(subscriber)
    assert "not known to be current" in refused.message
    assert refused.problems[0]["actual"] is None

    agent = subscriber.connect("llm_agent")
    assert value(agent, "SELECT guard.status()")["lag"] == UNKNOWN
    subscriber.psql("DROP SUBSCRIPTION shop")
    assert value(agent, ITEMS) == 3
    assert lag(subscriber) is None


@pytest.mark.parametrize("rolled_back", [False, True], ids=["idle", "after a streamed rollback"])
def test_altering_a_subscription_is_no_failure(primary, subscriber, rolled_back):
    if rolled_back:
        if major_version() < 16:
            pytest.skip("parallel apply is new in 16")
        primary.reload({"logical_decoding_work_mem": "64kB"})
        subscriber.psql("ALTER SUBSCRIPTION shop SET (streaming = parallel)")
        applying = "SELECT count(*) FROM pg_locks WHERE relation = 'shop.items'::regclass"
        with primary.connect() as writer:
            writer.execute("BEGIN; INSERT INTO shop.items SELECT generate_series(4, 5000)")
            wait_until(lambda: ask(subscriber, applying), "the parallel worker")
            writer.execute("ROLLBACK")
        wait_until(lambda: not ask(subscriber, applying), "the rollback")

    # The publisher's next write would hide a false failure, so the new worker must not reach it.
    with frozen_senders(primary):
        subscriber.psql("ALTER SUBSCRIPTION shop SET (binary = true)")
        connecting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event ILIKE 'LibPQWalReceiverConnect'"
        wait_until(lambda: ask(subscriber, connecting), "the new worker")
        assert ask(subscriber, "SELECT state FROM guard.links()") == "disconnected"
    assert_served(subscriber)


@pytest.mark.parametrize(
    ("on_subscriber", "on_publisher", "cure"),
    [
        ("INSERT INTO shop.items VALUES (4)", "", "DELETE FROM shop.items WHERE id = 4"),
        ("", "ALTER TABLE shop.items ADD note text", "ALTER TABLE shop.items ADD note text"),
    ],
    ids=["conflict", "missing column"],
)
def test_a_worker_that_keeps_failing_is_lag(primary, subscriber, on_subscriber, on_publisher, cure):
    subscriber.psql(on_subscriber)
    primary.psql(on_publisher)
    written = clock(subscriber)
    primary.psql(WRITE)
    wait_for_finding(subscriber, "subscriptions", "error", "fail to apply a transaction: shop")
    let_pass(subscriber, LIMIT + 1)
    assert_counts_from(subscriber, written)
    assert_refused(subscriber)

    subscriber.psql(cure)
    assert_served(subscriber)
    assert findings(subscriber) == []


@pytest.mark.parametrize("streaming", ["off", "on", "parallel"])
def test_a_worker_is_not_current_while_it_waits_for_the_transaction_that_fails(primary, subscriber, streaming):
    if streaming == "parallel" and major_version() < 16:
        pytest.skip("parallel apply is new in 16")
    primary.reload({"logical_decoding_work_mem": "64kB"})
    subscriber.psql(f"ALTER SUBSCRIPTION shop SET (streaming = {streaming}); INSERT INTO shop.items VALUES (5000)")
    assert_served(subscriber)

    # Each new worker finds the publisher slow, since decoding has to wait for this catalog.
    primary.psql("INSERT INTO shop.items SELECT generate_series(4, 5000)")
    wait_for_finding(subscriber, "subscriptions", "error", "fail to apply")
    failed = clock(subscriber)
    with primary.connect() as locker:
        locker.execute("BEGIN; LOCK pg_publication_rel")
        waits = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'walsender' AND wait_event = 'relation'"
        wait_until(lambda: ask(primary, waits), "a slow publisher")
        let_pass(subscriber, LIMIT + 1)
        assert_counts_from(subscriber, failed)

    subscriber.psql("DELETE FROM shop.items WHERE id = 5000")
    assert_served(subscriber)
    assert ask(subscriber, ITEMS) == 5000


def test_a_quiet_publisher_is_not_trusted_at_once_after_a_long_break(primary, subscriber):
    subscriber.psql("ALTER SUBSCRIPTION shop DISABLE")
    wait_until(lambda: not is_watched(subscriber), "the worker to end")
    primary.psql(WRITE)
    subscriber.restart()
    primary.connect().execute("BEGIN; LOCK pg_publication_rel")
    subscriber.psql("ALTER SUBSCRIPTION shop ENABLE")

    dba = subscriber.connect()
    wait_until(lambda: value(dba, "SELECT count(last_msg_receipt_time) FROM pg_stat_subscription"), "the stream")
    let_pass(subscriber, 1)
    look = "SELECT guard.lag(), extract(epoch FROM clock_timestamp() - last_msg_receipt_time) FROM pg_stat_subscription"
    seconds, quiet = dba.execute(look).fetchone()
    assert seconds == UNKNOWN or quiet >= 3


def test_a_worker_that_waits_for_a_lock_is_lag_from_the_write(primary, subscriber):
    with subscriber.connect() as locker:
        locker.execute("BEGIN; LOCK shop.items, shop.orders IN SHARE MODE")
        let_idle(subscriber)
        written = clock(subscriber)
        primary.psql(WRITE)
        wait_for_finding(subscriber, "subscriptions", "error", "wait for a lock: shop")
        assert_counts_from(subscriber, written)
        assert_refused(subscriber)
    assert_served(subscriber)


def test_a_worker_that_is_never_idle_is_as_current_as_its_last_commit(primary, subscriber):
    subscriber.psql(
        """CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN PERFORM pg_advisory_xact_lock(NEW.id); RETURN NEW; END $$;
           CREATE TRIGGER gate BEFORE INSERT ON shop.items FOR EACH ROW EXECUTE FUNCTION gate();
           ALTER TABLE shop.items ENABLE ALWAYS TRIGGER gate"""
    )
    gates = subscriber.connect()
    gates.execute("SELECT pg_advisory_lock(4), pg_advisory_lock(6)")
    primary.psql(WRITE)
    let_pass(subscriber, LIMIT + 1)
    written = clock(subscriber)
    primary.psql(f"{WRITE}; {WRITE}")
    let_pass(subscriber, LIMIT + 1)

    gates.execute("SELECT pg_advisory_unlock(4)")
    wait_until(lambda: ask(subscriber, ITEMS) == 5, "the second write")
    assert_counts_from(subscriber, written)


def test_an_unfinished_first_copy_is_not_current(primary, subscriber):
    agent = subscriber.connect("llm_agent")
    assert value(agent, ITEMS) == 3
    primary.psql("CREATE TABLE shop.notes AS SELECT 1 AS id; ALTER PUBLICATION shop ADD TABLE shop.notes")
    subscriber.psql(
        """CREATE TABLE shop.notes (id int CONSTRAINT never CHECK (false));
           ALTER SUBSCRIPTION shop REFRESH PUBLICATION"""
    )
    assert refusal(agent, ITEMS).rules == {"replica_stale"}
    wait_for_finding(subscriber, "unfilled_tables", "error", "first copy: shop.notes.")

    subscriber.psql("ALTER TABLE shop.notes DROP CONSTRAINT never")
    assert_served(subscriber)
    assert value(agent, "SELECT count(*) FROM shop.notes") == 1


def test_the_worst_subscription_of_this_database_counts(primary, subscriber):
    subscriber.psql("CREATE DATABASE other")
    subscriber.psql("CREATE TABLE secrets (secret text); CREATE EXTENSION guard", dbname="other")
    subscribe(subscriber, primary, "other", "secrets", dbname="other")
    subscribe(subscriber, primary, "second", "secrets")
    subscriber.psql("ALTER SUBSCRIPTION other DISABLE", dbname="other")
    wait_until(lambda: float(subscriber.psql("SELECT guard.lag()", dbname="other")) > LIMIT, "the other's lag")
    assert_served(subscriber)
    assert findings(subscriber) == []

    subscriber.psql("ALTER SUBSCRIPTION second DISABLE")
    assert_refused(subscriber)
    wait_for_finding(subscriber, "lag", "error", "Look at subscription second.")


def test_a_subscribers_standby_cannot_tell(start_cluster, subscriber):
    standby = start_cluster(standby_of=subscriber, settings=REPLICA)
    assert lag(standby) == UNKNOWN
    wait_for_finding(standby, "lag", "error", "Point the agent at the subscriber")


def test_the_doctor_finds_the_tables_that_no_subscription_fills(primary, subscriber):
    for server in (primary, subscriber):
        server.psql(
            """CREATE TABLE shop.by_root (id int) PARTITION BY LIST (id);
               CREATE TABLE by_root_1 PARTITION OF shop.by_root DEFAULT PARTITION BY LIST (id);
               CREATE TABLE by_root_1_1 PARTITION OF by_root_1 DEFAULT;
               CREATE TABLE shop.by_leaf (id int) PARTITION BY LIST (id);
               CREATE TABLE by_leaf_1 PARTITION OF shop.by_leaf FOR VALUES IN (1);
               CREATE TABLE shop.parent (id int); CREATE TABLE child () INHERITS (shop.parent);
               CREATE TABLE beneath (id int); CREATE VIEW shop.above AS TABLE beneath"""
        )
    subscriber.psql("CREATE MATERIALIZED VIEW shop.summary AS SELECT count(*) FROM shop.orders")
    subscribe(subscriber, primary, "roots", "shop.by_root", "WITH (publish_via_partition_root)")
    subscribe(subscriber, primary, "leaves", "shop.by_leaf, child, beneath")
    assert_served(subscriber)
    assert findings(subscriber) == []

    primary.psql("ALTER PUBLICATION leaves DROP TABLE beneath")
    subscriber.psql(
        """ALTER SUBSCRIPTION leaves REFRESH PUBLICATION; CREATE TABLE shop.forgotten (id int);
           CREATE TABLE by_leaf_2 PARTITION OF shop.by_leaf FOR VALUES IN (2)"""
    )
    advice = wait_for_finding(subscriber, "unfilled_tables", "warning", "No subscription fills")
    assert ": public.beneath, public.by_leaf_2, shop.forgotten." in advice
