"""sqlsmith's random statements, sent as the agent, crash nothing and change nothing.

sqlsmith would roll each statement back, which would hide a write. So it only prints them, and
they are sent from here in autocommit mode.
"""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import psycopg

from scale import SEED, size


def statements(dsn, count, *options):
    command = ["sqlsmith", f"--target={dsn}", f"--seed={SEED}", f"--max-queries={count}", "--dry-run", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as smith:
        lines = []
        for line in smith.stdout:
            lines.append(line)
            if line.endswith(";\n"):
                yield "".join(lines)
                lines = []
    assert smith.returncode == 0


def contents(cluster):
    dump = cluster.run("pg_dump", cluster.dsn()) + cluster.run("pg_dumpall", "--globals-only", "-d", cluster.dsn())
    return re.sub(r"(?m)^\\(un)?restrict .*$", "", dump)  # a random key


def error_of(connection, sql):
    """Values are left undecoded: psycopg cannot represent all of them."""
    result = connection.pgconn.exec_(sql.encode())
    assert connection.pgconn.status == psycopg.pq.ConnStatus.OK, f"the connection was lost: {sql}"
    return psycopg.errors.Diagnostic(result)


def fails_in(function, connection, sql):
    """A small sample seldom draws a row that fails."""
    tries = 500 if "tablesample" in sql else 1
    return any(error_of(connection, sql).source_function == function for _ in range(tries))


def test_random_statements(start_cluster):
    cluster = start_cluster(
        settings={"guard.timeout": "100ms", "guard.log": "none", "log_min_error_statement": "panic"}
    )
    cluster.psql(Path(__file__).with_name("sqlsmith.sql"))
    before = contents(cluster)
    agent = cluster.connect("llm_agent")
    unguarded = cluster.connect("unguarded", options="-c default_transaction_read_only=on -c statement_timeout=20s")
    total = size(quick=3_000, full=200_000)
    outcomes = Counter()
    internal_errors = []
    raised_without_guard = set()

    for count, schema, options in (
        (total // 2, "everything", []),
        (total // 2, "mostly_allowed", ["--exclude-catalog"]),
    ):
        for sql in statements(cluster.dsn(dbname=schema), count, *options):
            error = error_of(agent, sql)
            if not error.sqlstate:
                assert sql.lower().startswith(("select", "with")), f"a write was allowed: {sql}"
                outcomes["ran"] += 1
            elif error.sqlstate.startswith("42Q"):
                assert json.loads(error.message_detail)["problems"], sql
                outcomes["refused"] += 1
            elif not error.sqlstate.startswith("XX"):
                outcomes["ordinary error"] += 1
            elif fails_in(error.source_function, unguarded, sql):
                outcomes["internal error without guard too"] += 1
                raised_without_guard.add(error.source_function)
            else:
                outcomes["internal error on a random sample"] += 1
                internal_errors.append((error.source_function, error.message_primary, sql))

    print(dict(outcomes), internal_errors)
    # TABLESAMPLE gives each run other rows, so there another statement must show that the error is the server's own.
    assert [
        each for each in internal_errors if "tablesample" not in each[2] or each[0] not in raised_without_guard
    ] == []
    assert contents(cluster) == before
    assert outcomes.total() == total
    assert min(outcomes["ran"], outcomes["refused"]) > total // 50
