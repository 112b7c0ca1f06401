"""The mean processor time of a backend, which unlike instructions includes the kernel and cold caches."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

from speed import report
from speed.latency import on_one_core
from speed.servers import Servers, Variant
from speed.statements import prepare_select
from verdicts import Connection

ROUNDS = 9
BATCHES = 10
STATEMENTS = 500


def microseconds_used(connection: Connection) -> float:
    return int(Path(f"/proc/{connection.info.backend_pid}/schedstat").read_text().split()[0]) / 1000


def compare(
    servers: Servers, variants: Sequence[Variant], select: Callable[[Connection, int], None]
) -> dict[Variant, list[float]]:
    """Prints each variant's time for a statement beside the first's, and returns it. Every statement counts."""
    order = random.Random(0)
    times: dict[Variant, list[float]] = {variant: [] for variant in variants}
    for _ in range(ROUNDS):
        connections = {variant: variant.connect(servers) for variant in variants}
        with on_one_core(list(connections.values())):
            for connection in connections.values():
                prepare_select(connection)
                select(connection, STATEMENTS)
            before = {variant: microseconds_used(connection) for variant, connection in connections.items()}
            for _batch in range(BATCHES):
                for variant in order.sample(variants, len(variants)):
                    select(connections[variant], STATEMENTS)
        for variant, connection in connections.items():
            times[variant].append((microseconds_used(connection) - before[variant]) / (BATCHES * STATEMENTS))
            connection.close()
    for variant, values in times.items():
        ratios = report.ratios(values, times[variants[0]])
        report.line(variant.label, report.spread(values, ".1f"), report.spread(ratios, ".3f"))
    return times
