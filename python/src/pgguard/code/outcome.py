"""What comes of running generated code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from pgguard import Column, Refusal, dumps
from pgguard.code.frame import Frame
from pgguard.values import plain


def _with_plain_tables(value: Any) -> Any:
    match value:
        case Frame():
            return {"columns": [dict(vars(column)) for column in value.columns], "rows": plain(value.rows)}
        case list() | tuple():
            return [_with_plain_tables(item) for item in value]
        case set() | frozenset():
            return sorted(map(_with_plain_tables, value), key=dumps)
        case Mapping():
            return {str(plain(key)): _with_plain_tables(item) for key, item in value.items()}
        case _:
            return plain(value)


def as_table(value: Any) -> Frame:
    """How the result checks see a value: a dict is one row, and a list has a row for each item."""
    if isinstance(value, Frame):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    if not items or not all(isinstance(item, Mapping) for item in items):
        return Frame([Column("result", "object")], [(item,) for item in items])
    keys = list(dict.fromkeys(key for item in items for key in item))
    return Frame([Column(str(key), "object") for key in keys], [tuple(map(item.get, keys)) for item in items])


@dataclass(frozen=True)
class CodeResult:
    """`result` is the Python script's variable of that name, or the shell's output. `files` are those in /out."""

    language: Literal["python", "shell"]
    result: Any
    stdout: str = ""
    stderr: str = ""
    files: dict[str, bytes] = field(default_factory=dict)

    ok: ClassVar[Literal[True]] = True
    verdict: ClassVar[Literal["ok"]] = "ok"

    @cached_property
    def _table(self) -> Frame:
        return as_table(self.stdout.splitlines() if self.language == "shell" else self.result)

    @property
    def columns(self) -> Sequence[Column]:
        return self._table.columns

    @property
    def rows(self) -> Sequence[Sequence[Any]]:
        return self._table.rows

    @property
    def text(self) -> str:
        if self.language == "shell":
            return self.stdout
        printed = f"\nIt printed:\n{self.stdout}" if self.stdout else ""
        return f"result = {dumps(_with_plain_tables(self.result))}{printed}"

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "problems": [],
            "result": _with_plain_tables(self.result),
            "stdout": self.stdout,
            "stderr": self.stderr,
            "files": sorted(self.files),
        }


@dataclass(frozen=True)
class CodeRefusal(Refusal):
    stdout: str = ""
    stderr: str = ""

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"result": None, "stdout": self.stdout, "stderr": self.stderr}
