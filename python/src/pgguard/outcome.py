"""What comes of one attempt: a result or a refusal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, Protocol, Self

from pgguard.values import counted, dumps, plain


@dataclass(frozen=True)
class Problem:
    """One broken rule. `position` counts characters and `line` lines, both from 1. `retry_after` is in seconds."""

    rule: str
    message: str
    fix: str | None = None
    object: str | None = None
    position: int | None = None
    line: int | None = None
    limit: float | None = None
    actual: float | None = None
    sqlstate: str | None = None
    retry_after: int | None = None

    @classmethod
    def from_json(cls, problem: Mapping[str, Any]) -> Self:
        """Ignores the fields that a newer server may add."""
        return cls(**{each.name: problem[each.name] for each in fields(cls) if each.name in problem})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        return f"{place}{self.message}; {self.fix}." if self.fix else f"{place}{self.message}."


def longest_wait(problems: Sequence[Problem]) -> int | None:
    return max((problem.retry_after for problem in problems if problem.retry_after is not None), default=None)


@dataclass(frozen=True)
class Column:
    name: str
    type: str

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "type": self.type}


class Table(Protocol):
    """What the result checks look at."""

    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def rows(self) -> Sequence[Sequence[Any]]: ...


class Success(Table, Protocol):
    """What the loop needs of a result, whatever language gave it."""

    @property
    def text(self) -> str: ...

    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Result:
    """Rows are tuples, since two columns may have one name. `notices` name the masked columns that the query read."""

    columns: list[Column]
    rows: list[tuple[Any, ...]]
    limit_reached: bool = False
    read_data: bool = True
    notices: list[str] = field(default_factory=list)

    ok: ClassVar[Literal[True]] = True
    verdict: ClassVar[Literal["ok"]] = "ok"

    @property
    def text(self) -> str:
        """For the model: the columns' names and each row as a JSON array, whether there may be more, and notices."""
        return "\n".join([*self.table_lines(), *self.closing_lines])

    def table_lines(self) -> Iterator[str]:
        yield dumps([column.name for column in self.columns])
        yield from (dumps(plain(row)) for row in self.rows)

    @property
    def closing_lines(self) -> list[str]:
        count = counted(len(self.rows), "row")
        more = " The result fills its LIMIT, so there may be more: do not present it as complete."
        return [f"{count}.{more if self.limit_reached else ''}", *self.notices]

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "problems": [],
            "columns": [column.to_json() for column in self.columns],
            "rows": plain(self.rows),
            "limit_reached": self.limit_reached,
            "notices": self.notices,
        }


@dataclass(frozen=True)
class Refusal:
    """`verdict` is "refused" by guard or by a check, or "failed" with an error of the code's own."""

    message: str
    problems: list[Problem] = field(default_factory=list)
    verdict: Literal["refused", "failed"] = "refused"
    sqlstate: str | None = None
    attempts_left: int | None = None
    repairable: bool = True

    ok: ClassVar[Literal[False]] = False

    @classmethod
    def of(cls, problems: Sequence[Problem], verdict: Literal["refused", "failed"] = "refused") -> Self:
        return cls("\n".join(map(str, problems)), list(problems), verdict)

    @property
    def final(self) -> bool:
        """No attempt is left for this question."""
        return any(problem.rule == "repairs_exhausted" for problem in self.problems)

    @property
    def retry_after(self) -> int | None:
        """The seconds until the quotas have room again, if one is what stands in the way."""
        return longest_wait(self.problems)

    @property
    def text(self) -> str:
        return self.message

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "problems": [problem.to_json() for problem in self.problems],
            "message": self.message,
            "sqlstate": self.sqlstate,
            "attempts_left": self.attempts_left,
            "retry_after": self.retry_after,
        }


def require_data(outcome: Result | Refusal) -> Result | Refusal:
    """An empty reply or a SET passes the server, but answers no question."""
    if isinstance(outcome, Result) and not outcome.columns:
        return Refusal.of([Problem("result_columns", "the text holds no query", "send one SELECT")])
    return outcome
