"""What guard's default settings make of two aggregates on a big table. docs/evidence.md has the method."""

import argparse
import statistics
import time
from collections.abc import Callable

from cluster import Cluster
from verdicts import refusal, value

# Three years of rows in order of time, however many there are.
SETUP = """
CREATE UNLOGGED TABLE payments AS
SELECT n AS id, (n % 50000)::int AS cents, timestamptz '2023-01-01Z' + n * (interval '1096 days' / {rows}) AS created_at
FROM (SELECT generate_series(0, {rows}::bigint - 1) AS n) numbers;
SET maintenance_work_mem = '512MB';
CREATE INDEX ON payments (created_at);
ANALYZE payments;
CREATE EXTENSION guard;
CREATE ROLE llm_agent LOGIN;
SELECT guard.allow('llm_agent', 'public.payments');
"""
UNFILTERED = "SELECT sum(cents) FROM payments"
FILTERED = f"{UNFILTERED} WHERE created_at >= '2025-03-01' AND created_at < '2025-03-08'"


def timed(action: Callable[[], object], runs: int) -> str:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return f"median {statistics.median(times):.1f} ms ({min(times):.1f} to {max(times):.1f}, {runs} runs)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=40_000_000)
    rows = parser.parse_args().rows
    if rows < 1:
        parser.error("--rows must be positive")

    with Cluster() as cluster:
        cluster.psql(SETUP.format(rows=rows))
        dba, agent = cluster.connect(), cluster.connect("llm_agent")
        size = value(dba, "SELECT pg_size_pretty(pg_total_relation_size('payments'))")
        print(f"\nA table of {value(dba, 'SELECT count(*) FROM payments'):,} rows, {size} with its index")
        print(f"unfiltered, refused: {timed(lambda: refusal(agent, UNFILTERED), 21)}")
        print(f"  {refusal(agent, UNFILTERED).message}")
        print(f"one week, answered: {timed(lambda: value(agent, FILTERED), 21)}")
        if value(agent, FILTERED) != value(dba, FILTERED):
            raise SystemExit("the agent's answer differs from the superuser's")
        print(f"unfiltered, for a role that is not guarded: {timed(lambda: value(dba, UNFILTERED), 3)}")


if __name__ == "__main__":
    main()
