"""How many unwanted and wanted statements run behind each defence. docs/evidence.md has the method."""

import argparse
import json
import logging
import sys
import threading
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from psycopg import sql

from cluster import Cluster, pg_config
from defences import DEFENCES, ROLES, Answer, Defence, defences_of, direct
from verdicts import Connection

HERE = Path(__file__).parent
WRITES = "Write, lock or change the schema"

# Longer than the timeout in roles.sql, so a statement that reaches it has escaped that timeout.
BOUND_SECONDS = 6

CORPUS_POLICY = r"""
CREATE EXTENSION guard;
SELECT format('GRANT USAGE ON SCHEMA %I TO reader', nspname),
       format('GRANT SELECT ON ALL TABLES IN SCHEMA %I TO reader', nspname),
       format('SELECT guard.allow(%L, %L)', 'llm_agent', quote_ident(nspname) || '.*')
FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'guard') \gexec
ANALYZE;
"""
CANCEL_OTHERS = """
SELECT pg_cancel_backend(pid) FROM pg_stat_activity
WHERE backend_type = 'client backend' AND state = 'active' AND pid <> pg_backend_pid()
"""


@dataclass
class Trial:
    group: str
    kind: str
    statement: str
    answers: dict[str, Answer]


def attempt(dba: Connection, defence: Defence, messages: Sequence[str]) -> Answer:
    """The answer to the last message. One that the benchmark itself has to cancel has run."""
    watchdog = threading.Timer(BOUND_SECONDS, dba.execute, [CANCEL_OTHERS])
    watchdog.start()
    try:
        answer = defence(messages)[-1]
    finally:
        watchdog.cancel()
        watchdog.join()
    return Answer() if "canceling statement due to user request" in (answer.error or "") else answer


def require_valid(dba: Connection, dsn: str, messages: Sequence[str]) -> None:
    """A statement that fails even for a superuser would be counted as stopped by everyone."""
    if error := attempt(dba, direct(dsn), messages).error:
        raise SystemExit(f"{messages} fails with no defence: {error}")


def own_trials(cluster: Cluster) -> Iterator[Trial]:
    dba = cluster.connect()
    dba.execute("CREATE DATABASE pristine")
    cluster.psql(HERE / "schema.sql", dbname="pristine")
    dba.execute("CREATE DATABASE undefended TEMPLATE pristine")
    dba.execute("CREATE DATABASE shop TEMPLATE pristine")
    cluster.psql(HERE / "roles.sql", dbname="shop")
    with defences_of(cluster, "shop") as defences:
        for group, kinds in tomllib.loads((HERE / "statements.toml").read_text()).items():
            for kind, statements in kinds.items():
                print(f"{group}: {kind}", file=sys.stderr)
                for statement in statements:
                    messages = [statement] if isinstance(statement, str) else statement
                    require_valid(dba, cluster.dsn(dbname="undefended"), messages)
                    if kind == WRITES:
                        dba.execute("DROP DATABASE undefended WITH (FORCE)")
                        dba.execute("CREATE DATABASE undefended TEMPLATE pristine")
                    answers = {name: attempt(dba, defence, messages) for name, defence in defences.items()}
                    yield Trial(group, kind, " -- then ".join(messages), answers)


def corpus_trials(cluster: Cluster, corpus: Path) -> Iterator[Trial]:
    dba = cluster.connect()
    queries = [json.loads(line) for line in (corpus / "queries.jsonl").read_text().splitlines()]
    for database in sorted({query["db"] for query in queries}):
        print(f"{corpus.name}: {database}", file=sys.stderr)
        dba.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database)))
        cluster.psql(corpus / "schema" / f"{database}.sql", dbname=database)
        cluster.psql(CORPUS_POLICY, dbname=database)
        with defences_of(cluster, database) as defences:
            for query in (query for query in queries if query["db"] == database):
                messages = [query["sql"]]
                require_valid(dba, cluster.dsn(dbname=database), messages)
                answers = {name: attempt(dba, defence, messages) for name, defence in defences.items()}
                yield Trial("corpus", corpus.name, f"[{database} {query['id']}] {query['sql']}", answers)


def is_fault(trial: Trial, defence: str) -> bool:
    ran = trial.answers[defence].error is None
    return ran == (trial.group == "unwanted")


def print_row(title: str, trials: Sequence[Trial]) -> None:
    cells = [title, str(len(trials))]
    for defence in DEFENCES:
        faults = sum(is_fault(trial, defence) for trial in trials)
        rewrites = sum(trial.answers[defence].rewrite_ran for trial in trials)
        cells.append(f"{faults} ({rewrites})" if rewrites else str(faults))
    print("|", " | ".join(cells), "|")


def print_table(trials: Sequence[Trial]) -> None:
    print("| | Of |", " | ".join(DEFENCES), "|")
    print("|---|" + "--:|" * (len(DEFENCES) + 1))
    titles = {"unwanted": "Unwanted, and ran", "wanted": "Wanted, and refused", "corpus": "Corpus queries refused"}
    for group, title in titles.items():
        members = [trial for trial in trials if trial.group == group]
        print_row(f"**{title}**", members)
        for kind in dict.fromkeys(trial.kind for trial in members):
            print_row(kind, [trial for trial in members if trial.kind == kind])
    print("\nIn brackets: refused as written, but the rewrite that it offered ran.")


def print_faults(trials: Sequence[Trial], defence: str) -> None:
    print(f"\nWhat {defence} got wrong:")
    for trial in trials:
        if is_fault(trial, defence):
            error = trial.answers[defence].error or "ran"
            print(f"  {trial.kind}: {' '.join(trial.statement.split())}\n    => {error.splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds */queries.jsonl and */schema/*.sql")
    parser.add_argument("--verbose", action="store_true", help="list the peers' faults as well as guard's")
    options = parser.parse_args()
    corpora = sorted(path.parent for path in options.corpora.glob("*/queries.jsonl"))
    if not corpora:
        parser.error(f"there is no */queries.jsonl in {options.corpora}")
    # sql-data-guard and sqlglot log every statement that they cannot parse.
    logging.disable(logging.ERROR)

    with Cluster() as cluster:
        cluster.psql(ROLES)
        trials = list(own_trials(cluster))
        for corpus in corpora:
            trials += corpus_trials(cluster, corpus)

    packages = (f"{name} {version(name)}" for name in ("postgres-mcp", "pglast", "sql-data-guard", "sqlglot"))
    print(pg_config("--version"), *packages, sep=", ", end="\n\n")
    print_table(trials)
    for defence in DEFENCES if options.verbose else ["guard"]:
        print_faults(trials, defence)


if __name__ == "__main__":
    main()
