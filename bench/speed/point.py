"""pgbench's point select, simple and prepared."""

from collections.abc import Callable, Sequence

from speed import cpu, latency, report
from speed.instructions import Counter
from speed.options import Options
from speed.servers import (
    GUARD,
    GUARD_ACTOR,
    GUARD_LOGGING,
    GUARD_MASKED,
    GUARD_METERED,
    GUARD_NARROWED,
    GUARD_SHARING,
    GUARD_STRICT,
    GUARD_STRICT_LOGGING,
    GUARD_STRICT_NARROWED,
    PGAUDIT,
    STOCK,
    STOCK_AGAIN,
    UNGUARDED,
    Servers,
    Variant,
    running,
)
from speed.statements import (
    POINT_SELECT,
    account_ids,
    load_accounts,
    prepare_select,
    select_prepared,
    select_simple,
)
from verdicts import Connection

STATEMENTS = 100
TIMED_STATEMENTS = 500
ROUNDS = 3

PLAIN = (GUARD, GUARD_STRICT)
NARROWED = (GUARD_NARROWED, GUARD_STRICT_NARROWED)
LOGGING = (GUARD_LOGGING, GUARD_STRICT_LOGGING)
MAIN = (STOCK, UNGUARDED, *PLAIN, *NARROWED, *LOGGING, PGAUDIT)
FURTHER = (GUARD_MASKED, GUARD_METERED, GUARD_ACTOR, GUARD_SHARING)


def count_selects(
    servers: Servers, variants: Sequence[Variant], select: Callable[[Connection, int], None], options: Options
) -> dict[Variant, list[float]]:
    def work(connection: Connection) -> None:
        select(connection, STATEMENTS)

    counters = {v: Counter(servers[v.server], v.connect(servers), options.profiles) for v in variants}
    for counter in counters.values():
        prepare_select(counter.connection)
        counter.warm_up(work)
    counts: dict[Variant, list[float]] = {variant: [] for variant in variants}
    for _ in range(ROUNDS):
        for variant, counter in counters.items():
            counts[variant].append(counter.count(f"{select.__name__} {variant.label}", work) / STATEMENTS)
    for variant, values in counts.items():
        report.line(variant.label, report.spread(values), report.spread(report.ratios(values, counts[STOCK]), ".4f"))
    return counts


def judge(figures: dict[Variant, list[float]], variants: Sequence[Variant], base: Variant, most: float) -> None:
    for variant in variants:
        ratios = report.ratios(figures[variant], figures[base])
        report.target(f"{variant.label} / {base.label}", ratios, ".4f", at_most=most)


def run(options: Options) -> None:
    with running("stock", "guard", "pgaudit") as servers:
        load_accounts(servers)
        for server in servers.values():
            server.restart_under_callgrind()
        report.heading("Point select, simple: instructions, and their ratio to stock")
        counts = count_selects(servers, (*MAIN, *FURTHER), select_simple, options)
        judge(counts, [UNGUARDED], STOCK, 1.005)
        judge(counts, PLAIN, STOCK, 1.04)
        judge(counts, NARROWED, STOCK, 1.07)
        judge(counts, LOGGING, PGAUDIT, 1.08)
        judge(counts, [GUARD_MASKED, GUARD_METERED], GUARD, 1.01)
        judge(counts, [GUARD_SHARING], GUARD_ACTOR, 1.01)
        report.heading("Point select, prepared: instructions, and their ratio to stock")
        judge(count_selects(servers, MAIN, select_prepared, options), (*PLAIN, *NARROWED), STOCK, 1.2)


def run_timed(_: Options) -> None:
    with running("stock", "guard", "pgaudit") as servers:
        load_accounts(servers)
        report.heading("Point select, simple: the backend's mean µs of processor time, and their ratio to stock")
        judge(cpu.compare(servers, (*MAIN, STOCK_AGAIN), select_simple), (*PLAIN, *NARROWED), STOCK, 1.08)
        report.heading("Point select, prepared: the same")
        cpu.compare(servers, (STOCK, GUARD, GUARD_LOGGING, PGAUDIT), select_prepared)
        report.heading("Point select, simple: time at the client")
        latency.compare(
            servers, {"postgres": [POINT_SELECT.format(account) for account in account_ids(TIMED_STATEMENTS)]}
        )
