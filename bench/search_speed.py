"""Time guard.search and guard.describe on a large schema, with and without protected columns."""

import argparse
import random
import statistics
import time
from pathlib import Path

from cluster import Cluster
from verdicts import value

WORDS = """account address amount balance batch branch budget campaign carrier category channel city claim contract
country currency customer delivery department discount employee event invoice item ledger order partner payment
período price product refund region sale shipment situação status stock supplier tax ticket vendor""".split()  # noqa: SIM905
OWN_COLUMNS = 6
RELATIONS_PER_VIEW = 5

POLICIES = {
    "allow only": "SELECT guard.allow('llm_agent', 'app.*')",
    # A rule on every relation, and row security, leave search the most to work out.
    "strict": """ALTER ROLE llm_agent SET guard.strict = on;
                 ALTER TABLE app.{first} ENABLE ROW LEVEL SECURITY;
                 SELECT guard.mask_column('llm_agent', 'app.*', 'email', 'email'),
                        guard.deny_column('llm_agent', 'app.*', 'password')""",
}
CALLS = [
    "search('zebra')",
    "search('id')",
    "search('password')",
    "search('refunds by customer city')",
    "search('total amount and tax of the invoices for each supplier, region and periodo')",
    "describe('{first}', sample_values => true)",
    "describe()",
]


def schema(relations: int) -> tuple[str, str]:
    """Returns the script, and the name of its first table."""
    choose = random.Random(1)

    def phrase(count: int, separator: str = " ") -> str:
        return separator.join(choose.sample(WORDS, count))

    script = ["CREATE ROLE llm_agent LOGIN; CREATE SCHEMA app;"]
    tables: list[str] = []
    for n in range(relations):
        name = f"{phrase(2, '_')}_{n}"
        if n % RELATIONS_PER_VIEW == RELATIONS_PER_VIEW - 1:
            script.append(f"CREATE VIEW app.{name} AS SELECT * FROM app.{tables[-1]};")
            continue
        tables.append(name)
        own = [f"{word}_{phrase(1)}" for word in choose.sample(WORDS, OWN_COLUMNS)]
        script.append(
            f"""CREATE TABLE app.{name} (id int PRIMARY KEY, email varchar(99), password varchar(99), created_on date,
                                         {", ".join(f"{column} int" for column in own)});
                COMMENT ON TABLE app.{name} IS 'One row for each {phrase(6)}';"""
        )
        script += [f"COMMENT ON COLUMN app.{name}.{column} IS 'The {phrase(5)}';" for column in own[::2]]
    return "\n".join([*script, "VACUUM; CREATE EXTENSION guard;"]), tables[0]


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def measure(cluster: Cluster, call: str, connections: int) -> str:
    """Medians for a connection's first statement, and for the same one again."""
    runs = []
    for _ in range(connections):
        with cluster.connect("llm_agent") as agent:
            pid = agent.info.backend_pid
            times = []
            for _ in range(2):
                start, cpu = time.perf_counter(), cpu_seconds(pid)
                answer = value(agent, f"SELECT guard.{call}")
                times += [time.perf_counter() - start, cpu_seconds(pid) - cpu]
            runs.append(times)
    first, first_cpu, second, second_cpu = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
    return (
        f"first {first:4.0f} ms (CPU {first_cpu:4.0f}), second {second:4.0f} ms (CPU {second_cpu:4.0f}), "
        f"{len(answer):6} characters"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relations", type=int, default=10_000)
    parser.add_argument("--connections", type=int, default=7)
    options = parser.parse_args()

    script, first = schema(options.relations)
    settings = {"autovacuum": "off", "max_locks_per_transaction": 1024, "shared_buffers": "128MB"}
    with Cluster(settings=settings) as cluster:
        cluster.psql(script)
        for name, policy in POLICIES.items():
            cluster.psql(policy.format(first=first))
            for call in CALLS:
                print(
                    f"{name:10} {measure(cluster, call.format(first=first), options.connections)}  {call}", flush=True
                )


if __name__ == "__main__":
    main()
