"""The log's line is JSON with the record's values, whatever the text and whatever came before it."""

import json
import re
from contextlib import suppress
from datetime import datetime

import psycopg
import pytest

from cluster import Cluster, major_version, wait_until
from lab import COUNT_ITEMS

EVERY_ASCII = "".join(map(chr, range(1, 128))).replace("'", "")


def lines_since(cluster, start, codec="utf8"):
    lines = cluster.log_file.read_bytes()[start:].decode(codec).split("\n")
    return [json.loads(line.partition("LOG:  guard: ")[2]) for line in lines if "LOG:  guard: {" in line]


@pytest.mark.parametrize(
    ("encoding", "codec", "word"), [("UTF8", "utf8", "😀é"), ("LATIN1", "latin1", "ÿé"), ("EUC_JP", "euc_jp", "表能")]
)
def test_texts_of_every_length_about_the_buffers(lab, encoding, codec, word):
    lab.dba.execute(f"CREATE DATABASE {codec} ENCODING '{encoding}' TEMPLATE template0")
    agent, start = lab.cluster.connect("llm_agent", codec), lab.cluster.log_position()
    lengths = [*range(500, 1100), 50_000, 0, *range(7700, 8200, 7), 1]
    sent = [f"SELECT length('{text}{'x' * length}')" for text in (word, word + EVERY_ASCII) for length in lengths]
    for sql in sent:
        with suppress(psycopg.ProgrammingError):
            agent.execute(sql)
    assert [line["query"] for line in lines_since(lab.cluster, start, codec)] == sent


def test_the_figures_are_those_of_the_trace(lab):
    lab.dba.execute("SELECT guard.reset_trace()")
    agent, start = lab.agent(), lab.cluster.log_position()
    for sql in [COUNT_ITEMS, "TABLE secrets", "SELECT pg_sleep(0.02)", "TABLE shop.orders LIMIT 7"] * 60:
        with suppress(psycopg.ProgrammingError):
            agent.execute(sql)
    names = ["pid", "rows", "bytes", "limit_reached", "duration_ms", "verdict", "rules", "relations"]
    traced = lab.dba.execute(f"SELECT at, cost, {', '.join(names)} FROM guard.trace ORDER BY at").fetchall()
    assert len(traced) == 240
    for line, (at, cost, *others) in zip(lines_since(lab.cluster, start), traced, strict=True):
        assert datetime.fromisoformat(line["at"].replace("Z", "+00:00")) == at
        assert line["cost"] == pytest.approx(cost, abs=0.0051)
        assert [line[name] for name in names] == others


@pytest.mark.parametrize("padding", [0, 50_000])
def test_a_first_statement_that_runs_out_of_memory_gets_its_line(lab, padding):
    lab.limit(max_memory="32MB", max_cost=-1, timeout="1min")
    agent, start = lab.agent(), lab.cluster.log_position()
    sql = f"SELECT cardinality(array_agg(repeat('x', 100) || a.id)) FROM shop.orders a, shop.orders b{' ' * padding}"
    for _ in range(2):
        with pytest.raises(psycopg.Error, match="memory"):
            agent.execute(sql)
        agent.execute(COUNT_ITEMS)
    assert [line["query"].strip() for line in lines_since(lab.cluster, start)] == [sql.strip(), COUNT_ITEMS] * 2


@pytest.mark.skipif(major_version() < 15, reason="jsonlog is new in PostgreSQL 15")
def test_two_formats_get_the_same_lines_when_memory_is_short():
    settings = {"logging_collector": "on", "log_destination": "csvlog,jsonlog", "log_filename": "out.log"}
    with Cluster(settings=settings) as cluster:
        cluster.psql("CREATE ROLE llm_agent LOGIN; CREATE EXTENSION guard; SELECT guard.allow('llm_agent', 'public.*')")
        dba = cluster.connect()
        for kilobytes in range(0, 1500, 30):
            dba.execute(f"ALTER ROLE llm_agent SET guard.max_memory = {kilobytes}")
            with cluster.connect("llm_agent") as agent, suppress(psycopg.Error):
                agent.execute("SELECT 1 /*" + '"' * 40_000 + "*/")
        traced = sorted(verdict for (verdict,) in dba.execute("SELECT verdict FROM guard.trace"))
        assert {"allowed", "refused"} <= {*traced}
        dba.execute("DO $$BEGIN RAISE LOG 'the last entry'; END$$")
        for file in cluster.data / "log" / "out.csv", cluster.data / "log" / "out.json":
            wait_until(lambda file=file: "the last entry" in file.read_text(), "the collector")
            assert sorted(re.findall(r"verdict\W+(\w+)", file.read_text())) == traced


def test_a_backend_that_ends_inside_the_parser_adds_no_position_to_its_line(lab):
    lab.limit(timeout="1min")
    agent, start = lab.agent(), lab.cluster.log_position()
    pid = agent.info.backend_pid
    with lab.cluster.connect() as holder, holder.transaction():
        holder.execute("LOCK shop.items")
        agent.pgconn.send_query(COUNT_ITEMS.encode())
        waiting = "SELECT FROM pg_locks WHERE pid = %s AND NOT granted"
        wait_until(lambda: lab.dba.execute(waiting, [pid]).rowcount, "the wait for the table")
        lab.dba.execute("SELECT pg_terminate_backend(%s, 60000)", [pid])
    assert [line["sqlstate"] for line in lines_since(lab.cluster, start)] == ["57P01"]
