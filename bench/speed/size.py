"""How guard's share of a query's instructions grows when the query is ten times the size."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from speed import report
from speed.instructions import Counter
from speed.options import Options
from speed.servers import GUARD, GUARD_NARROWED, STOCK, Variant, running
from speed.statements import load_accounts, send

ROUNDS = 3
VARIANTS = (STOCK, GUARD, GUARD_NARROWED)


def joins(size: int) -> str:
    joined = " ".join(f"JOIN pgbench_accounts t{n} ON t{n}.aid = {n}" for n in range(1, size))
    return f"SELECT t0.abalance FROM pgbench_accounts t0 {joined} WHERE t0.aid = 1"


def nesting(size: int) -> str:
    query = "SELECT 1"
    for _ in range(size):
        query = f"SELECT bid FROM pgbench_accounts WHERE aid = ({query})"
    return query


def in_list(size: int) -> str:
    return f"SELECT sum(abalance) FROM pgbench_accounts WHERE aid IN ({', '.join(map(str, range(size)))})"


def columns(size: int) -> str:
    return f"SELECT {', '.join(f'abalance + {n}' for n in range(size))} FROM pgbench_accounts WHERE aid = 1"


SHAPES: dict[Callable[[int], str], int] = {joins: 5, nesting: 10, in_list: 200, columns: 100}


def guard_shares(counters: dict[Variant, Counter], name: str, query: str) -> dict[Variant, report.Series]:
    work = partial(send, statement=query)
    for counter in counters.values():
        counter.warm_up(work)
    counts = defaultdict(list)
    for variant in VARIANTS * ROUNDS:
        counts[variant].append(counters[variant].count(f"{name} {variant.label}", work))
    shares = {variant: report.differences(counts[variant], counts[STOCK]) for variant in VARIANTS[1:]}
    report.line(name, f"{min(counts[STOCK]):,}", *(report.spread(share, "+,.0f") for share in shares.values()))
    return shares


def run(options: Options) -> None:
    with running("stock", "guard") as servers:
        load_accounts(servers)
        for server in servers.values():
            # The search for a join order would drown guard's share in its own noise.
            server.configure({"join_collapse_limit": 1})
            server.restart_under_callgrind()
        counters = {v: Counter(servers[v.server], v.connect(servers), options.profiles) for v in VARIANTS}
        report.heading("Size of the query: instructions")
        report.line("", *(variant.label for variant in VARIANTS))
        for shape, size in SHAPES.items():
            small, large = (guard_shares(counters, f"{shape.__name__} {n}", shape(n)) for n in (size, 10 * size))
            for variant in small:
                if min(*small[variant], *large[variant]) <= 0:
                    report.line(f"=> growth of {variant.label}: not resolved, as a share is lost in the noise")
                    continue
                report.target(
                    f"growth of {variant.label}", report.ratios(large[variant], small[variant]), ".1f", at_most=10
                )
