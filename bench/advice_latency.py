"""The time that advice adds to an error when 10,000 relations are allowed. docs/performance.md has the method."""

import statistics
import time

import psycopg

from cluster import Cluster, pg_config
from verdicts import Connection

RELATIONS = 10_000
CONNECTIONS = 9
REPEATS = 10

# The last field is a part of the advice, so that an error without any cannot pass for a quick one.
CASES = [
    ("misspelt column", "SELECT amuont FROM mart.sales_5000", "write amount"),
    ("ambiguous column", "SELECT id FROM mart.sales_1 a, mart.sales_2 b", "a.id or b.id"),
    ("function of another dialect", "SELECT ifnull(amount, 0) FROM mart.sales_5000", "coalesce"),
    ("syntax of another dialect", "SELECT TOP 5 id FROM mart.sales_5000", "LIMIT n"),
    ("unknown table (search)", "SELECT id FROM mart.slaes_5000", "mart.sales_5000"),
    ("column of another table (search)", "SELECT only_9999 FROM mart.sales_1", "mart.sales_9999"),
    ("column of no table (search)", "SELECT nowhere FROM mart.sales_1", "real column"),
]


def create_relations(cluster: Cluster) -> None:
    columns = "id int, amount numeric, sold_on date, region text, channel text, units int, note text"
    cluster.psql(f"""
        CREATE ROLE llm_agent LOGIN;
        CREATE ROLE unguarded LOGIN;
        CREATE SCHEMA mart;
        GRANT USAGE ON SCHEMA mart TO unguarded;
        SELECT format('CREATE TABLE mart.sales_%s ({columns}, only_%1$s int)', n)
        FROM generate_series(1, {RELATIONS}) n \\gexec
        CREATE EXTENSION guard;
        SELECT guard.allow('llm_agent', 'mart.*');
        VACUUM ANALYZE pg_class, pg_attribute;
    """)


def time_error(connection: Connection, query: str, advice: str) -> float:
    start = time.perf_counter()
    try:
        connection.execute(query.encode(), prepare=False)
    except psycopg.Error as error:
        elapsed = time.perf_counter() - start
        if advice not in (error.diag.message_primary or ""):
            raise
        return elapsed * 1000
    raise AssertionError(f"no error: {query}")


def first_and_warm(cluster: Cluster, role: str, query: str, advice: str) -> tuple[float, float]:
    """Median milliseconds for a connection's first error, and for its later ones."""
    first, warm = [], []
    for _ in range(CONNECTIONS):
        with cluster.connect(role) as connection:
            connection.execute("SELECT 1")
            first.append(time_error(connection, query, advice))
            warm += [time_error(connection, query, advice) for _ in range(REPEATS)]
    return statistics.median(first), statistics.median(warm)


def main() -> None:
    with Cluster(settings={"max_locks_per_transaction": 512, "autovacuum": "off"}) as cluster:
        create_relations(cluster)
        print(f"{pg_config('--version')}, {RELATIONS} allowed relations; milliseconds added")
        print(f"{'':34}{'first':>8}{'warm':>8}")
        for name, query, advice in CASES:
            first, warm = first_and_warm(cluster, "llm_agent", query, advice)
            plain_first, plain_warm = first_and_warm(cluster, "unguarded", query, "")
            print(f"{name:34}{first - plain_first:8.2f}{warm - plain_warm:8.2f}", flush=True)


if __name__ == "__main__":
    main()
