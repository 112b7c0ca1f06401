"""pgguard policy plan --replay, and the reader of the server's logs."""

import gzip
import json
from contextlib import suppress

import psycopg
import pytest

import trace_logs
from cluster import wait_until
from command import pgguard, reason
from pgguard.server_log import LogReader
from trace_logs import ALL_FORMATS, FORMATS, log_of

SCHEMA = """
CREATE EXTENSION guard;
CREATE ROLE llm_agent LOGIN;
CREATE ROLE discreet LOGIN IN ROLE llm_agent;
ALTER ROLE discreet SET guard.log_literals = off;
CREATE TABLE orders (id int, day date, note text, data jsonb);
CREATE TABLE towns (name text);
CREATE TABLE secrets (word text);
SELECT guard.allow('llm_agent', 'public.orders'), guard.allow('llm_agent', 'public.towns');
"""
FILE = b"SELECT guard.deny('llm_agent', 'public.orders'), guard.allow('llm_agent', 'public.secrets')"
QUOTED = 'SELECT id AS "a,""b"""\nFROM orders WHERE note = \'São\' LIMIT 1'
FORGED = trace_logs.message(query="forged")
WITH_CONSTANTS = [
    "SELECT note, count(*) FROM orders WHERE id IN (1, 2) AND note LIKE 'a' || '%' GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    "SELECT date_trunc('month', day), id, sum(id) * 100.0 / 3 FROM orders GROUP BY 1, 2 LIMIT 5 OFFSET 1",
    "SELECT id FROM orders WHERE day BETWEEN date '2026-01-01' AND now() - interval '7 days' LIMIT 1",
    "SELECT id::numeric(12, 2), data ->> 'a' FROM orders WHERE data ? 'a' AND data ?| ARRAY['b'] LIMIT 1",
    "SELECT concat(note, '-'), CASE WHEN id > 1 THEN 'a' ELSE 'b' END, count(1) FROM orders GROUP BY 1, 2 LIMIT 1",
    "SELECT 1 + 2, now() AT TIME ZONE 'UTC', timestamp with time zone '2026-01-01' FROM orders LIMIT 1",
    "EXPLAIN SELECT id FROM orders WHERE id = 4 LIMIT 1",
]


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings=ALL_FORMATS)
    cluster.psql(SCHEMA)
    agent, discreet = cluster.connect("llm_agent"), cluster.connect("discreet")
    for text in [
        QUOTED,
        QUOTED,
        "SELECT word FROM secrets LIMIT 1",
        "TABLE towns LIMIT 1",
        FORGED,
        f"x\nLOG:  {FORGED}",
    ]:
        with suppress(psycopg.Error):
            agent.execute(text)
    agent.execute("SELECT id FROM orders WHERE id = %s LIMIT %s", [1, 1])
    agent.execute("SELECT id FROM orders WHERE %s IS NULL OR id = %s LIMIT 1", [1, 1])
    for text in WITH_CONSTANTS:
        discreet.execute(text)
    for name in FORMATS:
        wait_until(lambda name=name: "EXPLAIN" in log_of(cluster, name).read_text(), "the log")
    return cluster


def plan(cluster, *options):
    return pgguard("policy", "plan", "-", "--dsn", cluster.dsn(), *options, stdin=FILE)


def replay(cluster, log, *options):
    return json.loads(plan(cluster, "--json", "--replay", log, *options).stdout)["replay"]


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(server, name):
    report = replay(server, log_of(server, name))
    changed = [
        (query["query"], query["count"], query["before"]["verdict"], query["after"]["rules"])
        for query in report["changed"]
    ]
    assert changed[:4] == [
        (QUOTED, 2, "ok", ["relation_not_allowed"]),
        ("SELECT word FROM secrets LIMIT 1", 1, "refused", []),
        ("SELECT id FROM orders WHERE id = $1 LIMIT $2", 1, "ok", ["relation_not_allowed"]),
        ("SELECT id FROM orders WHERE $1 IS NULL OR id = $2 LIMIT 1", 1, "ok", ["relation_not_allowed"]),
    ]
    assert [("?" in text, before) for text, _, before, _ in changed[4:]] == [(True, "ok")] * len(WITH_CONSTANTS)
    assert (report["unchanged"], report["not_judged"]) == (1, 2)
    assert "forged" not in [record.query for record in LogReader([str(log_of(server, name))])]


@pytest.mark.parametrize("settings", [{"guard.quota_rows": 0}, {"guard.blocked_roles": "llm_agent"}], ids=str)
def test_a_role_that_is_stopped_just_now_is_replayed_all_the_same(start_cluster, settings):
    cluster = start_cluster(settings=settings)
    cluster.psql(SCHEMA)
    with pytest.raises(psycopg.Error):
        cluster.connect("llm_agent").execute(QUOTED)
    (query,) = replay(cluster, cluster.log_file)["changed"]
    assert (query["before"]["verdict"], query["after"]["rules"]) == ("ok", ["relation_not_allowed"])


def test_for_people(server):
    output = plan(server, "--replay", log_of(server, "log")).stdout
    assert (
        "Replay of 15 records: 12 would change, 2 could not be judged.\n  ok -> refused, llm_agent, 2 times:" in output
    )


@pytest.mark.parametrize("name", FORMATS)
def test_logs_as_people_keep_them(server, tmp_path, name):
    text = log_of(server, name).read_text()
    records = list(LogReader([str(log_of(server, name))]))
    file = tmp_path / "log"
    for data in [
        gzip.compress(text.encode()),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("latin1"),
        text[40:].encode(),
    ]:
        file.write_bytes(data)
        assert list(LogReader([str(file)])) == records

    file.write_text(text[: text.rindex("EXPLAIN")])
    reader = LogReader([str(file)])
    assert (list(reader), reader.damaged) == (records[:-1], 1)


def line(query, **fields):
    return trace_logs.line(query=query, **fields)


@pytest.mark.slow
def test_a_large_log_with_cut_texts_and_strangers(server, tmp_path):
    file = tmp_path / "log"
    lines = [line(f"SELECT name FROM towns WHERE name = '{n}' LIMIT 1") for n in range(6000)]
    lines += [line("TABLE orders LIMIT 1"), line("TABLE orders... [cut]"), line("TABLE towns", role="gone")]
    file.write_text("".join([*lines, line("TABLE orders LIMIT 2", database="live")] * 2))
    report = replay(server, file)
    assert [(query["query"], query["count"]) for query in report.pop("changed")] == [("TABLE orders LIMIT 1", 2)]
    assert report == {"unchanged": 12002, "not_judged": 2, "other_databases": 2}
    assert replay(server, file, "--replay-database", "live")["changed"][0]["query"] == "TABLE orders LIMIT 2"


def test_a_file_that_prepares_a_statement(server):
    script = b"PREPARE rules AS " + FILE + b"; EXECUTE rules"
    done = pgguard("policy", "plan", "-", "--dsn", server.dsn(), "--replay", log_of(server, "log"), stdin=script)
    assert (done.returncode, done.stdout) == (1, plan(server, "--replay", log_of(server, "log")).stdout)


def test_a_stale_replica_is_replayed_all_the_same(start_cluster):
    cluster = start_cluster(settings={"guard.max_lag": "1s"})
    cluster.psql(SCHEMA)
    cluster.psql("CREATE SUBSCRIPTION never CONNECTION '' PUBLICATION nothing WITH (connect = false)")
    with pytest.raises(psycopg.Error, match="not known to be current"):
        cluster.connect("llm_agent").execute(QUOTED)
    (query,) = replay(cluster, cluster.log_file)["changed"]
    assert (query["before"]["verdict"], query["after"]["rules"]) == ("ok", ["relation_not_allowed"])


def test_a_missing_log(server):
    assert "cannot read missing.log: No such file" in reason(plan(server, "--replay", "missing.log"))
