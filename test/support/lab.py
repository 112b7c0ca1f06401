"""One cluster for a whole file of tests on run-time limits."""

from __future__ import annotations

from pathlib import Path

from cluster import Cluster, wait_until
from verdicts import Connection, value

SCRIPTS = [Path(__file__).parent.with_name(name) for name in ("shop.sql", "lab.sql")]

# The planner expects ten rounds of the recursion, so only a run-time limit can stop it.
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1::bigint UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r"
COUNT_ITEMS = "SELECT count(*) FROM shop.items"

# With these, workers alone scan shop.orders.
WORKERS_ONLY = {
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "parallel_leader_participation": "off",
}


class Lab:
    """A cluster that has loaded SCRIPTS, with a superuser's connection."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.dba = cluster.connect()

    def reset(self) -> None:
        """End every connection, and forget the roles' settings."""
        self.cluster.close_connections()
        self.dba = self.cluster.connect()
        others = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        wait_until(lambda: value(self.dba, f"SELECT count(pg_terminate_backend(pid)) {others}") == 0, "backends to end")
        self.dba.execute("ALTER ROLE llm_agent RESET ALL; ALTER ROLE member RESET ALL")

    def set(self, **settings: object) -> None:
        """Give llm_agent some of PostgreSQL's settings, for its next login."""
        for name, setting in settings.items():
            self.dba.execute(f"ALTER ROLE llm_agent SET {name} = '{setting}'")

    def limit(self, **limits: object) -> None:
        """Give llm_agent some of guard's settings, at once."""
        self.set(**{f"guard.{name}": setting for name, setting in limits.items()})

    def agent(self, **parameters: str) -> Connection:
        return self.cluster.connect("llm_agent", "postgres", **parameters)

    def wait_for_event(self, pid: int, event: str) -> None:
        query = "SELECT count(*) FROM pg_stat_activity WHERE pid = %s AND wait_event = %s"
        wait_until(lambda: value(self.dba, query, [pid, event]), f"the wait event {event}")

    def is_connected(self, pid: int) -> bool:
        return bool(value(self.dba, "SELECT count(*) FROM pg_stat_activity WHERE pid = %s", [pid]))
