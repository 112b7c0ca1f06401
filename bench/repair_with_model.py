"""How often a model's one repair succeeds with guard's message and with PostgreSQL's. See docs/evidence.md."""

import argparse
import hashlib
import json
import math
import sys
import threading
import urllib.request
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import psycopg
from psycopg import sql

from cluster import Cluster
from pgguard import Database, Refusal
from pgguard.fences import unfence
from pgguard.loop import Message, Model, repair_messages
from pgguard.prompt import sql_messages
from verdicts import Connection

Rows = Counter[tuple[str, ...]]


@dataclass
class Question:
    text: str
    references: list[str] = field(default_factory=list)


@dataclass
class Try:
    code: str
    stock_error: str | None
    guard_error: str | None
    is_right: bool


@dataclass
class Trial:
    question: str
    first: Try
    after_guard: Try | None
    after_stock: Try | None


class CachedModel:
    """An OpenAI-compatible endpoint at temperature 0, whose replies are kept in a file of JSON lines."""

    def __init__(self, endpoint: str, name: str, max_tokens: int, cache: Path) -> None:
        self._url = endpoint.rstrip("/") + "/chat/completions"
        self._options = {"model": name, "temperature": 0, "max_tokens": max_tokens}
        self._cache = cache
        self._lock = threading.Lock()
        cache.touch()
        self._replies: dict[str, str] = dict(map(json.loads, cache.read_text().splitlines()))

    def __call__(self, messages: list[Message]) -> str:
        body = json.dumps({**self._options, "messages": messages}).encode()
        key = hashlib.sha256(body).hexdigest()
        if key not in self._replies:
            request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
            with urllib.request.urlopen(request, timeout=600) as response:
                self._replies[key] = json.load(response)["choices"][0]["message"]["content"] or ""
            with self._lock, self._cache.open("a") as file:
                print(json.dumps([key, self._replies[key]]), file=file)
        return self._replies[key]


def read_questions(corpus: Path) -> dict[str, list[Question]]:
    """Each database's distinct questions, in the file's order."""
    found: dict[str, dict[str, Question]] = {}
    for row in map(json.loads, (corpus / "queries.jsonl").read_text().splitlines()):
        question = found.setdefault(row["db"], {}).setdefault(row["question"], Question(row["question"]))
        question.references.append(row["sql"])
    return {name: list(questions.values()) for name, questions in found.items()}


def load_database(cluster: Cluster, corpus: Path, name: str) -> None:
    dba = cluster.connect()
    dba.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    cluster.psql(corpus / "schema" / f"{name}.sql", dbname=name)
    cluster.psql(
        "CREATE EXTENSION guard; SELECT guard.allow('llm_agent', relnamespace::regnamespace || '.*') FROM pg_class"
        " JOIN pg_stat_user_tables ON relid = oid WHERE schemaname <> 'guard' GROUP BY relnamespace; ANALYZE",
        dbname=name,
    )


def comparable(cell: object) -> str:
    return f"{float(cell):.6g}" if isinstance(cell, float | Decimal) or type(cell) is int else str(cell)


def run_on_stock(reader: Connection, code: str) -> Rows | str:
    """The rows, without regard to the order of rows or columns, or else the whole error as psql shows it."""
    try:
        with reader.transaction(force_rollback=True):
            cursor = reader.execute(code.encode())
            if cursor.description is None:
                return "ERROR:  the statement returns no rows"
            return Counter(tuple(sorted(map(comparable, row))) for row in cursor)
    except psycopg.Error as error:
        return error.pgresult.get_error_message() if error.pgresult else str(error)


def run_trial(question: Question, description: str, model: Model, agent: Database, reader: Connection) -> Trial:
    references = [run_on_stock(reader, reference) for reference in question.references]

    def attempt(reply: str) -> Try:
        code = unfence(reply)
        stock, guarded = run_on_stock(reader, code), agent.query(code)
        guard_error = guarded.text if isinstance(guarded, Refusal) else None
        if isinstance(stock, str):
            return Try(code, stock, guard_error, False)
        # Any wrong filter would match an empty reference.
        return Try(code, None, guard_error, bool(stock) and stock in references)

    messages = sql_messages(description, question.text)
    reply = model(messages)
    first = attempt(reply)

    def repair(feedback: str | None) -> Try | None:
        return attempt(model(repair_messages(messages, reply, feedback))) if feedback else None

    print(".", end="", file=sys.stderr, flush=True)
    return Trial(question.text, first, repair(first.guard_error), repair(first.stock_error))


def run_database(cluster: Cluster, name: str, questions: list[Question], model: Model) -> list[Trial]:
    reader = cluster.connect("reader", name, options="-c default_transaction_read_only=on -c statement_timeout=10s")
    with Database(cluster.dsn("llm_agent", name)) as agent:
        description = agent.describe()
        return [run_trial(question, description, model, agent, reader) for question in questions]


def mcnemar(only_one: int, only_other: int) -> float:
    """The exact two-sided p-value for the pairs that disagree."""
    pairs = only_one + only_other
    return min(1.0, 2 * sum(math.comb(pairs, k) for k in range(min(only_one, only_other) + 1)) / (1 << pairs))


MEASURES: dict[str, Callable[[Try], bool]] = {
    "runs on PostgreSQL": lambda each: each.stock_error is None,
    "runs under guard": lambda each: each.guard_error is None,
    "gives the reference's rows": lambda each: each.is_right,
}


def report(trials: list[Trial]) -> None:
    pairs = [(each.after_guard, each.after_stock) for each in trials if each.after_guard and each.after_stock]
    policy_only = [each.after_guard for each in trials if each.after_guard and not each.after_stock]
    print(f"\n{len(trials)} questions; {len(pairs)} first attempts fail on both, {len(policy_only)} only under guard")
    for name, holds in MEASURES.items():
        counts = Counter((holds(guard), holds(stock)) for guard, stock in pairs)
        both, guard_only, stock_only = counts[True, True], counts[True, False], counts[False, True]
        print(
            f"{name}:\n  first attempt: {sum(holds(each.first) for each in trials)}\n"
            f"  repair: guard's message {both + guard_only}, PostgreSQL's {both + stock_only}"
            f" (both {both}, only guard's {guard_only}, only PostgreSQL's {stock_only},"
            f" p = {mcnemar(guard_only, stock_only):.2g})\n"
            f"  repair of what only guard refused: {sum(map(holds, policy_only))}"
        )
    for name, repairs in (
        ("guard's", [(each.first, each.after_guard) for each in trials]),
        ("PostgreSQL's", [(each.first, each.after_stock) for each in trials]),
    ):
        same = [first.code.split() == second.code.split() for first, second in repairs if second]
        print(f"query unchanged after {name} message: {sum(same)} of {len(same)}")


def show_failures(trials: list[Trial]) -> None:
    for trial in trials:
        if trial.after_guard and trial.after_guard.guard_error:
            print(f"\n{trial.question}")
            for each in (trial.first, trial.after_guard):
                print(f"  {' '.join(each.code.split())}\n  => {each.guard_error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds queries.jsonl and schema/")
    parser.add_argument("--endpoint", required=True, help="such as http://127.0.0.1:8080/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--cache", type=Path, required=True, help="the file that keeps the model's replies")
    parser.add_argument("--databases", nargs="+", metavar="NAME", help="all by default; they are asked in parallel")
    parser.add_argument("--questions", type=int, metavar="N", help="only the first N of each database")
    parser.add_argument("--max-tokens", type=int, default=128)
    parser.add_argument("--failures", action="store_true", help="print the repairs that guard's message did not save")
    options = parser.parse_args()
    if not (options.corpus / "queries.jsonl").is_file():
        parser.error(f"there is no {options.corpus / 'queries.jsonl'}")
    questions = read_questions(options.corpus)
    names = options.databases or list(questions)
    if unknown := set(names) - set(questions):
        parser.error(f"the corpus has no database {min(unknown)}")

    model = CachedModel(options.endpoint, options.model, options.max_tokens, options.cache)
    with Cluster() as cluster, ThreadPoolExecutor(len(names)) as pool:
        cluster.psql("CREATE ROLE llm_agent LOGIN; CREATE ROLE reader LOGIN IN ROLE pg_read_all_data")
        for name in names:
            load_database(cluster, options.corpus, name)
        runs = [pool.submit(run_database, cluster, name, questions[name][: options.questions], model) for name in names]
        try:
            trials = [trial for run in runs for trial in run.result()]
        except OSError as error:
            sys.exit(f"cannot ask the model at {options.endpoint}: {error}")
    if options.failures:
        show_failures(trials)
    report(trials)


if __name__ == "__main__":
    main()
