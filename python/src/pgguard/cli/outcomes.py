"""Results and refusals, as people read them."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from pgguard import Problem, Refusal, Result
from pgguard.cli.terminal import note, say, say_lines, say_table
from pgguard.outcome import longest_wait
from pgguard.values import counted, show

if TYPE_CHECKING:
    from pgguard.code import CodeResult


def say_code_outcome(outcome: CodeResult | Refusal) -> None:
    from pgguard.code import Frame

    if stdout := getattr(outcome, "stdout", ""):
        say_lines(stdout)
    if isinstance(outcome, Refusal):
        say_outcome(outcome)
        return
    for line in outcome.stderr.splitlines():
        note(line)
    if isinstance(outcome.result, Frame):
        _say_result(Result(outcome.result.columns, outcome.result.rows))
    elif outcome.language == "python" and outcome.result is not None:
        say_lines(show(outcome.to_json()["result"]))


def say_outcome(outcome: Result | Refusal) -> None:
    if isinstance(outcome, Result):
        _say_result(outcome)
    else:
        say_problems(outcome.verdict, outcome.problems, outcome.message)


def say_problems(verdict: str, problems: Sequence[Problem], message: str = "") -> None:
    say(f"{verdict}:" if problems else f"{verdict}: {message}")
    for problem in problems:
        place = f"line {problem.line}: " if problem.line else ""
        say(f"  {problem.rule}: {place}{problem.message}")
        if problem.fix:
            say(f"    fix: {problem.fix}")
    if (seconds := longest_wait(problems)) is not None:
        say(f"retry after: {seconds} s")


def _say_result(result: Result) -> None:
    if result.columns:
        numeric = {
            index
            for index in range(len(result.columns))
            if any(type(row[index]) in (int, float, Decimal) for row in result.rows)
        }
        say_table([column.name for column in result.columns], [list(map(show, row)) for row in result.rows], numeric)
    count = counted(len(result.rows), "row")
    say(f"({count}; the LIMIT was reached, so there may be more)" if result.limit_reached else f"({count})")
    for notice in result.notices:
        say(notice)
