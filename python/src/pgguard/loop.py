"""Ask, check, repair once, refuse. Nothing here knows the language that the model writes."""

import os
from collections.abc import Awaitable, Callable, Collection, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypedDict, TypeVar

from pgguard.checks import Check, failed_checks
from pgguard.content import text_of
from pgguard.errors import PgGuardError
from pgguard.fences import SQL, UnclearReply, final_code
from pgguard.outcome import Problem, Refusal, Result, Success

R = TypeVar("R", bound=Success)


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


Model = Callable[[list[Message]], str]
AsyncModel = Callable[[list[Message]], Awaitable[str]]

# The first try and one repair.
ATTEMPTS = 2

EXHAUSTED = Problem(
    "repairs_exhausted", "no attempts are left for this request", "do not try again, but stop and tell the user"
)


@dataclass(frozen=True)
class Attempt(Generic[R]):
    code: str
    outcome: R | Refusal


@dataclass(frozen=True)
class Answer(Generic[R]):
    attempts: list[Attempt[R]]

    @property
    def outcome(self) -> R | Refusal:
        return self.attempts[-1].outcome

    @property
    def ok(self) -> bool:
        return not isinstance(self.outcome, Refusal)

    def to_json(self) -> dict[str, Any]:
        brief = ("verdict", "problems", "message")
        attempts = [
            {"code": each.code} | {key: value for key, value in each.outcome.to_json().items() if key in brief}
            for each in self.attempts
        ]
        return self.outcome.to_json() | {"attempts": attempts}


def new_request_id() -> str:
    return os.urandom(16).hex()


def repair_messages(messages: Sequence[Message], reply: str, feedback: str) -> list[Message]:
    request = f"{feedback}\n\nThat did not work. Reply with only the corrected code."
    return [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": request}]


def final_refusal(refusal: Refusal) -> Refusal:
    """For a last failure that the server has not called final: it may not even have seen it."""
    if not refusal.repairable:
        return refusal
    problems = [*refusal.problems, EXHAUSTED]
    message = "\n".join(map(str, problems))
    return replace(refusal, message=message, problems=problems, verdict="refused", attempts_left=0, repairable=False)


class Budget:
    """One request's attempts, counted here for the failures that no server sees."""

    def __init__(self) -> None:
        self.attempts_left = ATTEMPTS

    def charge(self, refusal: Refusal) -> Refusal:
        """Count a failure. The one that uses up the budget comes back final."""
        self.attempts_left -= 1
        return refusal if self.attempts_left > 0 else final_refusal(refusal)


@dataclass(frozen=True)
class _Run:
    code: str


def _steps(messages: list[Message], labels: Collection[str]) -> Generator[list[Message] | _Run, Any, Answer[Any]]:
    """The loop itself. It yields messages for the model and code to run, so that it serves with or without await."""
    attempts: list[Attempt[Any]] = []
    budget, failed = Budget(), ""
    while budget.attempts_left:
        content = yield list(messages)
        if (reply := text_of(content)) is None:
            what = "parts that hold a refusal or no text" if isinstance(content, list) else type(content).__name__
            raise PgGuardError(f"the model must return text, not {what}")
        try:
            code = failed = final_code(reply, labels, failed)
        except UnclearReply as unclear:
            code, outcome = reply, Refusal.of([Problem("unclear_reply", str(unclear), "send one code block alone")])
        else:
            outcome = yield _Run(code)
        if not isinstance(outcome, Refusal) or not outcome.repairable:
            return Answer([*attempts, Attempt(code, outcome)])
        attempts.append(Attempt(code, budget.charge(outcome)))
        messages = repair_messages(messages, reply, outcome.text)
    return Answer(attempts)


def checked(outcome: R | Refusal, checks: Sequence[Check]) -> R | Refusal:
    problems = [] if isinstance(outcome, Refusal) else failed_checks(outcome, checks)
    if not problems:
        return outcome
    # A mask may be why a check failed, and the model sees nothing else of this result.
    notices = outcome.notices if isinstance(outcome, Result) else []
    return Refusal("\n".join([*map(str, problems), *notices]), problems)


def answer(
    messages: list[Message], model: Model, run: Callable[[str], R | Refusal], labels: Collection[str] = SQL
) -> Answer[R]:
    """`labels` are those of a code fence in the language that `run` takes."""
    steps = _steps(messages, labels)
    response: object = None
    while True:
        try:
            step = steps.send(response)
        except StopIteration as end:
            return Answer(end.value.attempts)
        response = run(step.code) if isinstance(step, _Run) else model(step)


async def answer_async(
    messages: list[Message],
    model: AsyncModel,
    run: Callable[[str], Awaitable[R | Refusal]],
    labels: Collection[str] = SQL,
) -> Answer[R]:
    steps = _steps(messages, labels)
    response: object = None
    while True:
        try:
            step = steps.send(response)
        except StopIteration as end:
            return Answer(end.value.attempts)
        response = await (run(step.code) if isinstance(step, _Run) else model(step))
