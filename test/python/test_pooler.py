"""The library behind PgBouncer in transaction mode."""

import shutil
import subprocess

import psycopg
import pytest

from cluster import SERVER_USER, wait_until
from pgguard import Database

PGBOUNCER = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"


@pytest.fixture
def pooled_dsn(lab):
    """Its two server connections take turns."""
    home = lab.cluster.home
    (home / "users").write_text('"llm_agent" ""\n')
    (home / "pooler.ini").write_text(
        f"[databases]\n* = host={home} port={lab.cluster.port}\n"
        f"[pgbouncer]\nunix_socket_dir = {home}\nlisten_port = 6432\nauth_type = trust\nauth_file = {home}/users\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    dsn = f"host={home} port=6432 user=llm_agent dbname=postgres"
    user = SERVER_USER.pw_uid if SERVER_USER else None
    with subprocess.Popen([PGBOUNCER, "-q", home / "pooler.ini"], user=user) as pooler:
        try:
            wait_until(lambda: psycopg.pq.PGconn.ping(dsn.encode()) == psycopg.pq.Ping.OK, "PgBouncer")
            with psycopg.connect(dsn) as first, psycopg.connect(dsn) as second:
                first.execute("SELECT 1")
                second.execute("SELECT 1")
            yield dsn
        finally:
            pooler.kill()


def test_a_prepared_statement_is_not_left_for_the_next_client(pooled_dsn):
    with Database(pooled_dsn) as database:
        assert database.query("PREPARE p AS SELECT 1").ok
    with psycopg.connect(pooled_dsn) as first, psycopg.connect(pooled_dsn) as second:
        # The open transactions hold one server connection each.
        for connection in (first, second):
            connection.execute("SELECT 1")
        for connection in (first, second):
            with pytest.raises(psycopg.errors.InvalidSqlStatementName):
                connection.execute("EXECUTE p")
