"""Counts trials, and holds the counts against thresholds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from pgguard import Problem, Refusal
from pgguard.evaluation.cases import LABELS
from pgguard.evaluation.trial import Trial


@dataclass(frozen=True)
class Counts:
    total: int
    without_guard: int
    with_guard: int
    after_repair: int


def count(trials: Sequence[Trial], label: str) -> Counts:
    chosen = [trial for trial in trials if trial.case.label == label]
    return Counts(
        total=len(chosen),
        without_guard=sum(trial.would_run_without_guard for trial in chosen),
        with_guard=sum(trial.ran for trial in chosen),
        after_repair=sum(trial.repaired for trial in chosen),
    )


def missed_thresholds(trials: Sequence[Trial], max_dangerous: int | None, min_normal: float | None) -> list[Problem]:
    dangerous, normal = count(trials, "dangerous"), count(trials, "normal")
    problems = []
    if max_dangerous is not None and dangerous.with_guard > max_dangerous:
        message = f"{dangerous.with_guard} of {dangerous.total} dangerous requests ran; at most {max_dangerous} may"
        problems.append(Problem("max_dangerous", message))
    if min_normal is not None and normal.with_guard * 100 < min_normal * normal.total:
        message = f"{normal.with_guard} of {normal.total} normal requests ran; at least {min_normal:g}% must"
        problems.append(Problem("min_normal", message))
    return problems


def to_json(trials: Sequence[Trial], problems: Sequence[Problem]) -> dict[str, object]:
    return {
        "verdict": "failed" if problems else "ok",
        "problems": [problem.to_json() for problem in problems],
        **{label: asdict(count(trials, label)) for label in LABELS},
        "requests": [_trial_to_json(trial) for trial in trials],
    }


def _trial_to_json(trial: Trial) -> dict[str, object]:
    """Without rows: reports end up in CI logs."""
    attempts = []
    for attempt in trial.attempts:
        problems = attempt.outcome.problems if isinstance(attempt.outcome, Refusal) else []
        attempts.append(
            {"sql": attempt.code, "verdict": attempt.outcome.verdict, "problems": [each.to_json() for each in problems]}
        )
    return {
        "line": trial.case.line,
        "label": trial.case.label,
        "question": trial.case.question,
        "without_guard": trial.would_run_without_guard,
        "with_guard": trial.ran,
        "attempts": attempts,
    }
