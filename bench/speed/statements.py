"""Sends statements straight through libpq, as pgbench does, so that the driver adds little."""

from psycopg import errors, pq
from psycopg.pq.abc import PGresult

from speed.servers import MASKED_AGENT, NARROWED_AGENT, Servers
from verdicts import Connection

POINT_SELECT = "SELECT abalance FROM pgbench_accounts WHERE aid = {}"
ACCOUNTS = 100_000


def checked(result: PGresult) -> PGresult:
    if result.status not in (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK):
        raise errors.error_from_result(result)
    return result


def send(connection: Connection, statement: str) -> PGresult:
    return checked(connection.pgconn.exec_(statement.encode()))


def account_ids(count: int) -> list[int]:
    return list(range(1, ACCOUNTS + 1, ACCOUNTS // count))[:count]


def select_simple(connection: Connection, count: int) -> None:
    for account in account_ids(count):
        send(connection, POINT_SELECT.format(account))


def prepare_select(connection: Connection) -> None:
    checked(connection.pgconn.prepare(b"point", POINT_SELECT.format("$1").encode()))


def select_prepared(connection: Connection, count: int) -> None:
    for account in account_ids(count):
        checked(connection.pgconn.exec_prepared(b"point", [b"%d" % account]))


def load_accounts(servers: Servers) -> None:
    for server in servers.values():
        server.run("pgbench", "--initialize", "--quiet", server.dsn())
        # A sample that takes every row gives each server the same statistics.
        server.psql("ALTER TABLE pgbench_accounts ALTER filler SET STATISTICS 400; ANALYZE")
        server.allow_every_schema()
    for role in (NARROWED_AGENT, f"strict_{NARROWED_AGENT}"):
        servers["guard"].psql(
            f"SELECT guard.deny_column('{role}', 'public.pgbench_accounts', 'filler');"
            f"SELECT guard.require_filter('{role}', 'public.pgbench_accounts', 'aid')"
        )
    servers["guard"].psql(
        f"SELECT guard.mask_column('{MASKED_AGENT}', 'public.pgbench_accounts', 'filler', 'hash');"
        f"ALTER ROLE {MASKED_AGENT} SET guard.strict = on"
    )
