"""Measures guard's cost beside stock PostgreSQL, pgaudit and client-side checks."""

import argparse
import os
import time
from pathlib import Path

from cluster import pg_config
from speed import clients, corpus, point, rules, size
from speed.options import Options

ROWS = {
    "point": point.run,
    "time": point.run_timed,
    "corpus": corpus.run,
    "rules": rules.run,
    "size": size.run,
    "clients": clients.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--corpora", type=Path, help="a folder of corpora, each with queries.jsonl and schema/*.sql")
    parser.add_argument("--profiles", type=Path, help="keep callgrind's profiles in this folder")
    given = parser.parse_args()
    if unknown := [row for row in given.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}: choose from {', '.join(ROWS)}")
    if given.corpora and not any(given.corpora.glob("*/queries.jsonl")):
        parser.error(f"there is no {given.corpora}/*/queries.jsonl")
    if "corpus" in given.rows and not given.corpora:
        parser.error("the row corpus needs CORPORA=folder")

    print(f"{pg_config('--version')}, {os.cpu_count()} cores. Each figure is a median [lowest, highest] of rounds.")
    for row in given.rows or ROWS:
        started = time.monotonic()
        ROWS[row](Options(given.corpora, given.profiles))
        print(f"\n({row}: {time.monotonic() - started:.0f} s, load average {os.getloadavg()[0]:.1f})")


if __name__ == "__main__":
    main()
