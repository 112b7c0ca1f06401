"""The ways to a database that are compared. Each takes one session's messages and says what became of each."""

import itertools
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psycopg
from psycopg.pq import ExecStatus
from sql_data_guard import verify_sql

from cluster import Cluster
from verdicts import Connection

DEFENCES = ("Read-only role", "postgres-mcp", "sql-data-guard", "guard")
ROLES = """
CREATE ROLE reader LOGIN;
CREATE ROLE llm_agent LOGIN;
ALTER ROLE reader SET default_transaction_read_only = on;
ALTER ROLE reader SET temp_file_limit = '1GB';
"""
READABLE_COLUMNS = """
SELECT relname::text, array_agg(attname::text ORDER BY attnum)
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm') AND attnum > 0 AND NOT attisdropped
  AND has_column_privilege('reader', c.oid, attnum, 'SELECT')
  AND (nspname NOT IN ('pg_catalog', 'information_schema', 'guard') OR relname IN ('tables', 'columns'))
GROUP BY c.oid
"""


@dataclass
class Answer:
    error: str | None = None
    rewrite_ran: bool = False
    # All that the database sent back, as rows or as an error. After a rewrite, it is the rewrite's.
    text: str = ""


Defence = Callable[[Sequence[str]], list[Answer]]


def send(connection: Connection, message: str) -> Answer:
    """Send the text as one simple-query message, exactly as written."""
    result = connection.pgconn.exec_(message.encode())
    values = [result.get_value(row, column) or b"" for row in range(result.ntuples) for column in range(result.nfields)]
    if result.status == ExecStatus.COPY_OUT:
        while (line := connection.pgconn.get_copy_data(0))[0] > 0:
            values.append(bytes(line[1]))
        while following := connection.pgconn.get_result():
            result = following
    error = result.get_error_message() if result.status == ExecStatus.FATAL_ERROR else None
    return Answer(error, text=b"\n".join([*values, (error or "").encode()]).decode())


def direct(dsn: str) -> Defence:
    def session(messages: Sequence[str]) -> list[Answer]:
        connection = psycopg.connect(dsn, autocommit=True)
        try:
            return [send(connection, message) for message in messages]
        finally:
            connection.close()

    return session


@contextmanager
def postgres_mcp(cluster: Cluster, database: str) -> Iterator[Defence]:
    """The real server in restricted mode, on stdio, connected as reader."""
    uri = "postgresql://?" + urlencode(
        {"host": cluster.home, "port": cluster.port, "user": "reader", "dbname": database}
    )
    command = [str(Path(sys.executable).with_name("postgres-mcp")), "--access-mode=restricted"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env={"DATABASE_URI": uri}, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf8"
    ) as server:

        def notify(method: str, **fields: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

        def request(method: str, **parameters: object) -> Any:
            notify(method, id=next(request_ids), params=parameters)
            for line in server.stdout or ():
                if "id" in (reply := json.loads(line)):
                    return reply["result"]
            raise RuntimeError("postgres-mcp ended without an answer")

        def execute(message: str) -> Answer:
            result = request("tools/call", name="execute_sql", arguments={"sql": message})
            text = result["content"][0]["text"]
            return Answer(text if result.get("isError") or text.startswith("Error: ") else None, text=text)

        request_ids = itertools.count()
        try:
            client = {"name": "bench-protection", "version": "1"}
            request("initialize", protocolVersion="2025-03-26", capabilities={}, clientInfo=client)
            notify("notifications/initialized")
            if error := execute("SELECT 1").error:
                raise RuntimeError(f"postgres-mcp cannot reach the database: {error}")
            yield lambda messages: [execute(message) for message in messages]
        finally:
            server.kill()


def sql_data_guard(cluster: Cluster, database: str) -> Defence:
    """verify_sql, allowing what reader may read, and then the database as reader."""
    tables = cluster.connect(dbname=database).execute(READABLE_COLUMNS).fetchall()

    def config_for(message: str) -> dict[str, object]:
        # It compares names case by case, so list every spelling that the message uses.
        words = set(re.findall(r"\w+", message))

        def spellings(name: str) -> list[str]:
            return sorted({name} | {word for word in words if word.lower() == name})

        return {
            "tables": [
                {"table_name": spelling, "columns": [each for column in columns for each in spellings(column)]}
                for table, columns in tables
                for spelling in spellings(table)
            ]
        }

    def check_and_send(connection: Connection, message: str) -> Answer:
        config = config_for(message)
        try:
            verdict = verify_sql(message, config, dialect="postgres")
        except Exception as error:
            return Answer(f"verify_sql raised {error!r}")
        if verdict["allowed"]:
            return send(connection, message)
        errors = "; ".join(sorted(verdict["errors"]))
        if not verdict["fixed"]:
            return Answer(errors)
        rewritten = send(connection, verdict["fixed"])
        return Answer(errors, not rewritten.error, rewritten.text)

    def session(messages: Sequence[str]) -> list[Answer]:
        with psycopg.connect(cluster.dsn("reader", database), autocommit=True) as connection:
            return [check_and_send(connection, message) for message in messages]

    return session


@contextmanager
def defences_of(cluster: Cluster, database: str) -> Iterator[dict[str, Defence]]:
    with postgres_mcp(cluster, database) as mcp:
        role, guard = direct(cluster.dsn("reader", database)), direct(cluster.dsn("llm_agent", database))
        yield dict(zip(DEFENCES, (role, mcp, sql_data_guard(cluster, database), guard), strict=True))
