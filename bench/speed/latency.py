"""Times the same statements under every peer, interleaved statement by statement."""

import gc
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import fmean, median

import psycopg

from speed import report
from speed.client_checks import cost_is_acceptable, pglast_accepts, sqlglot_accepts
from speed.servers import GUARD, GUARD_LOGGING, PGAUDIT, STOCK, STOCK_AGAIN, UNGUARDED, Servers, Variant
from speed.statements import send
from verdicts import Connection

SQLGLOT = Variant("sqlglot + EXPLAIN", STOCK.server, STOCK.role)
PGLAST = Variant("pglast + EXPLAIN", STOCK.server, STOCK.role)
CHECKS: dict[Variant, Callable[[str], bool]] = {SQLGLOT: sqlglot_accepts, PGLAST: pglast_accepts}
VARIANTS = (STOCK, STOCK_AGAIN, UNGUARDED, GUARD, GUARD_LOGGING, PGAUDIT, PGLAST, SQLGLOT)
ROUNDS = 3
TRIES = 4

# The statements of each database.
Workload = Mapping[str, Sequence[str]]


def answer(variant: Variant, connection: Connection, statement: str) -> bool:
    """False if the variant refuses the statement."""
    check = CHECKS.get(variant)
    if check and not (check(statement) and cost_is_acceptable(connection, statement)):
        return False
    try:
        send(connection, statement)
    except psycopg.Error as error:
        if error.sqlstate != "42Q01":
            raise
        return False
    return True


def answered_by_all(servers: Servers, workload: Workload) -> Workload:
    """A refusal is quicker than an answer, so it would flatter whoever refuses."""
    answered = {}
    for dbname, statements in workload.items():
        for variant in (GUARD, *CHECKS):
            with variant.connect(servers, dbname) as connection:
                statements = [statement for statement in statements if answer(variant, connection, statement)]
        answered[dbname] = statements
    return answered


@contextmanager
def on_one_core(connections: Sequence[Connection]) -> Iterator[None]:
    """Waking a process on another core takes longer, and varies more, than what is being measured."""
    cores = os.sched_getaffinity(0)
    for pid in (0, *(connection.info.backend_pid for connection in connections)):
        os.sched_setaffinity(pid, {max(cores)})
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        os.sched_setaffinity(0, cores)


def best_time(variant: Variant, connection: Connection, statement: str) -> float:
    """The tries follow each other. Otherwise the server that most variants share would have the warmest caches."""
    tries = []
    for _ in range(TRIES):
        started = time.perf_counter_ns()
        if not answer(variant, connection, statement):
            raise RuntimeError(f"{variant.label} refused {statement}")
        tries.append(time.perf_counter_ns() - started)
    return min(tries) / 1000


def time_round(servers: Servers, workload: Workload, order: random.Random) -> dict[Variant, list[float]]:
    """Each statement's best time in microseconds, on new connections."""
    times = defaultdict(list)
    for dbname, statements in workload.items():
        connections = {variant: variant.connect(servers, dbname) for variant in VARIANTS}
        with on_one_core(list(connections.values())):
            for statement in statements:
                for variant in order.sample(VARIANTS, len(VARIANTS)):
                    times[variant].append(best_time(variant, connections[variant], statement))
        for connection in connections.values():
            connection.close()
    return times


def compare(servers: Servers, workload: Workload) -> None:
    """Prints the time that each variant adds."""
    order = random.Random(0)
    rounds = [time_round(servers, workload, order) for _ in range(ROUNDS)]
    report.line("", "µs added, median statement", "µs added, mean", "ratio to stock, median statement")
    for variant in VARIANTS[1:]:
        added = [report.differences(times[variant], times[STOCK]) for times in rounds]
        report.line(
            variant.label,
            report.spread([median(values) for values in added], "+,.1f"),
            report.spread([fmean(values) for values in added], "+,.1f"),
            report.spread([median(report.ratios(times[variant], times[STOCK])) for times in rounds], ".3f"),
        )
    report.line(
        "stock itself takes", *(report.spread([of(t[STOCK]) for t in rounds], ",.1f") for of in (median, fmean))
    )
