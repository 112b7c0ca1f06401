"""How many of the failing queries in BIRD Mini-Dev's predictions get a fix. docs/evidence.md has the method."""

import argparse
import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg import sql

from cluster import Cluster
from verdicts import Connection, value

# Success, and the division by zero that comes from the corpus's empty tables.
NOT_MISTAKES = ("00000", "22012")


@dataclass
class Outcome:
    label: str
    query: str
    sqlstate: str
    message: str
    has_fix: bool


def load_schemas(cluster: Cluster, corpus: Path) -> None:
    dba = cluster.connect()
    dba.execute("CREATE ROLE llm_agent LOGIN")
    for schema in sorted(corpus.glob("schema/*.sql")):
        dba.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(schema.stem)))
        cluster.psql(schema, dbname=schema.stem)
        cluster.psql("CREATE EXTENSION guard; SELECT guard.allow('llm_agent', 'public.*'); ANALYZE", dbname=schema.stem)


def outcome_of(agent: Connection, label: str, query: str) -> Outcome:
    try:
        agent.execute(query.encode())
    except psycopg.Error as error:
        detail = error.diag.message_detail or ""
        problems = json.loads(detail)["problems"] if detail.startswith('{"problems"') else []
        message = error.diag.message_primary or ""
        # A refusal for something else, such as a second statement, does not mend the mistake.
        mistakes = [problem for problem in problems if problem["rule"] == "invalid_sql"]
        if not mistakes and not (error.sqlstate or "").startswith("42Q"):
            verdict = value(agent, "SELECT guard.validate(%s)", [query])
            mistakes = [problem for problem in verdict["problems"] if problem["rule"] == "invalid_sql"]
        has_fix = any(problem.get("fix") and problem["fix"][1:].lower() in message.lower() for problem in mistakes)
        return Outcome(label, query, error.sqlstate or "", message, has_fix)
    return Outcome(label, query, "00000", "", False)


def run_failing_queries(corpus: Path) -> list[Outcome]:
    rows = [json.loads(line) for line in (corpus / "predictions.jsonl").read_text().splitlines()]
    with Cluster() as cluster:
        load_schemas(cluster, corpus)
        agents = {name: cluster.connect("llm_agent", name) for name in {row["db"] for row in rows}}
        return [
            outcome_of(agents[row["db"]], f"{row['id']} {row['model']} {row['db']}", row["sql"])
            for row in rows
            if row["sqlstate"] not in NOT_MISTAKES
        ]


def show(outcomes: list[Outcome]) -> None:
    for number, outcome in enumerate(outcomes, 1):
        print(f"{number}. {outcome.label}\n   {' '.join(outcome.query.split())}\n   => {outcome.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds bird_minidev/")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print 50 of the fixes, drawn with this seed")
    parser.add_argument("--missed", action="store_true", help="print the queries that get no fix")
    options = parser.parse_args()
    corpus = options.corpora / "bird_minidev"
    if not (corpus / "predictions.jsonl").is_file():
        parser.error(f"there is no {corpus / 'predictions.jsonl'}")

    outcomes = run_failing_queries(corpus)
    fixed = [outcome for outcome in outcomes if outcome.has_fix]
    if options.missed:
        show([outcome for outcome in outcomes if not outcome.has_fix])
    if options.sample is not None:
        show(random.Random(options.sample).sample(fixed, min(50, len(fixed))))

    fixed_by_state = Counter(outcome.sqlstate for outcome in fixed)
    for sqlstate, count in Counter(outcome.sqlstate for outcome in outcomes).most_common():
        print(f"{sqlstate}: {fixed_by_state[sqlstate]} of {count}")
    print(f"with a fix: {len(fixed)} of {len(outcomes)} ({len(fixed) / len(outcomes):.1%})")


if __name__ == "__main__":
    main()
