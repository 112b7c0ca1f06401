"""The throughput of 64 pgbench clients."""

import random
import re
from collections import defaultdict

from speed import report
from speed.options import Options
from speed.servers import GUARD, GUARD_LOGGING, PGAUDIT, STOCK, STOCK_AGAIN, Server, running
from speed.statements import ACCOUNTS, POINT_SELECT, load_accounts

CLIENTS = 64
ROUNDS = 11
VARIANTS = (STOCK, STOCK_AGAIN, GUARD, GUARD_LOGGING, PGAUDIT)


def throughput(server: Server, role: str) -> float:
    script = server.home / "select.sql"
    script.write_text(f"\\set aid random(1, {ACCOUNTS})\n{POINT_SELECT.format(':aid')};\n")
    script.chmod(0o644)
    printed = server.run("pgbench", "--no-vacuum", "-c", CLIENTS, "-j", 2, "-T", 1, "-f", script, server.dsn(role))
    return float(re.findall(r"tps = ([\d.]+)", printed)[0])


def run(_: Options) -> None:
    order = random.Random(0)
    rates = defaultdict(list)
    with running("stock", "guard", "pgaudit") as servers:
        load_accounts(servers)
        for variant in VARIANTS:
            variant.connect(servers).close()
        for _round in range(ROUNDS):
            for variant in order.sample(VARIANTS, len(VARIANTS)):
                rates[variant].append(throughput(servers[variant.server], variant.role))
    report.heading(f"{CLIENTS} clients: point selects a second, and their ratio to stock")
    for variant in VARIANTS:
        ratios = report.ratios(rates[variant], rates[STOCK])
        report.line(variant.label, report.spread(rates[variant]), report.spread(ratios, ".3f"))
    report.target(f"{GUARD.label} / stock", report.ratios(rates[GUARD], rates[STOCK]), ".3f", at_least=0.93)
