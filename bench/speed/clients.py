"""The throughput of 64 pgbench clients."""

import random
import re
import subprocess
from collections import defaultdict
from statistics import fmean

from cluster import program
from speed import report
from speed.options import Options
from speed.servers import GUARD, GUARD_LOGGING, GUARD_STRICT_LOGGING, PGAUDIT, STOCK, STOCK_AGAIN, Server, running
from speed.statements import ACCOUNTS, POINT_SELECT, load_accounts

CLIENTS = 64
SECONDS = 3
ROUNDS = 9
VARIANTS = (STOCK, STOCK_AGAIN, GUARD, GUARD_LOGGING, GUARD_STRICT_LOGGING, PGAUDIT)


def throughput(server: Server, role: str) -> float:
    script = server.home / "select.sql"
    script.write_text(f"\\set aid random(1, {ACCOUNTS})\n{POINT_SELECT.format(':aid')};\n")
    options = [
        "--no-vacuum",
        f"--client={CLIENTS}",
        "--jobs=2",
        f"--time={SECONDS}",
        "--progress=1",
        f"--file={script}",
    ]
    done = subprocess.run([program("pgbench"), *options, server.dsn(role)], capture_output=True, text=True, check=False)
    rates = re.findall(r"^progress: .* s, ([\d.]+) tps", done.stderr, re.MULTILINE)
    if done.returncode or len(rates) < 2:
        raise RuntimeError(f"pgbench failed: {done.stderr}")
    # The first second goes to filling the caches of the new backends.
    return fmean(map(float, rates[1:]))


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
    for variant in (GUARD_LOGGING, GUARD_STRICT_LOGGING):
        report.target(f"{variant.label} / stock", report.ratios(rates[variant], rates[STOCK]), ".3f", at_least=0.8)
