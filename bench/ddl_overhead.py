"""Prints the time that guard's event triggers add to DDL, with few rules and with many."""

import statistics
import time

from cluster import Cluster
from verdicts import Connection

ROUNDS = 100
TRIGGERS = ("guard_ddl_start", "guard_ddl_end", "guard_ddl_drop")
COMMANDS = {
    "create an allowed table": "CREATE TABLE a.t (id int)",
    "add a column": "ALTER TABLE a.t ADD x int",
    "rename it": "ALTER TABLE a.t RENAME TO u",
    "drop it": "DROP TABLE a.u",
    "create a temporary table": "CREATE TEMP TABLE t (id int)",
    "drop that": "DROP TABLE t",
}


def milliseconds(connection: Connection, sql: str) -> float:
    start = time.perf_counter()
    connection.execute(sql, prepare=False)
    return (time.perf_counter() - start) * 1000


def measure(connection: Connection) -> None:
    """Rounds with and without the triggers alternate, so that a change of load falls on both."""
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(ROUNDS):
        for state in ("ENABLE", "DISABLE"):
            for trigger in TRIGGERS:
                connection.execute(f"ALTER EVENT TRIGGER {trigger} {state}")
            for name, sql in COMMANDS.items():
                times.setdefault((name, state), []).append(milliseconds(connection, sql))
    for name in COMMANDS:
        on, off = (statistics.median(times[name, state]) for state in ("ENABLE", "DISABLE"))
        print(f"  {name:26}{off:6.2f} ms without, {on - off:+6.2f} ms with")


def main() -> None:
    for rules in (10, 10_000):
        with Cluster(settings={"client_min_messages": "error"}) as cluster:
            cluster.psql(f"""
                CREATE EXTENSION guard; CREATE ROLE llm_agent; CREATE SCHEMA a;
                SELECT guard.allow('llm_agent', 'a.*');
                SELECT guard.deny('llm_agent', 'a.denied_' || n) FROM generate_series(2, {rules}) n;
                ANALYZE guard.rule""")
            print(f"{rules} rules")
            measure(cluster.connect())


if __name__ == "__main__":
    main()
