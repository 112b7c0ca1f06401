"""Results and refusals, as people read them."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from pgguard import Problem, Refusal, Result
from pgguard.cli.terminal import say, say_table
from pgguard.values import show


def say_outcome(outcome: Result | Refusal) -> None:
    if isinstance(outcome, Result):
        _say_result(outcome)
    else:
        say_problems(outcome.verdict, outcome.problems, outcome.message)


def say_problems(verdict: str, problems: Sequence[Problem], message: str = "") -> None:
    say(f"{verdict}:" if problems else f"{verdict}: {message}")
    for problem in problems:
        say(f"  {problem.rule}: {problem.message}")
        if problem.fix:
            say(f"    fix: {problem.fix}")


def _say_result(result: Result) -> None:
    if result.columns:
        numeric = {
            index
            for index in range(len(result.columns))
            if any(type(row[index]) in (int, float, Decimal) for row in result.rows)
        }
        say_table([column.name for column in result.columns], [list(map(show, row)) for row in result.rows], numeric)
    count = "1 row" if len(result.rows) == 1 else f"{len(result.rows)} rows"
    say(f"({count}; the LIMIT was reached, so there may be more)" if result.limit_reached else f"({count})")
