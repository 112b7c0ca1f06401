"""What comes of running generated code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar, Literal

from pgguard import Column, Refusal, dumps
from pgguard.code.frame import Frame
from pgguard.values import plain, show

Language = Literal["python", "shell"]

_IMAGES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def _with_plain_tables(value: Any) -> Any:
    match value:
        case Frame():
            return {"columns": [column.to_json() for column in value.columns], "rows": plain(value.rows)}
        case list() | tuple():
            return [_with_plain_tables(item) for item in value]
        case set() | frozenset():
            return sorted(map(_with_plain_tables, value), key=dumps)
        case Mapping():
            keys = [show(key) for key in value]
            items = [_with_plain_tables(item) for item in value.values()]
            # As keys of an object, 1 and "1" would be one.
            if len(set(keys)) < len(keys):
                return [[plain(key), item] for key, item in zip(value, items, strict=True)]
            return dict(zip(keys, items, strict=True))
        case _:
            return plain(value)


def _line_value(line: str) -> str | int | Decimal:
    if not re.fullmatch(r"\s*-?[0-9]{1,100}(\.[0-9]+)?\s*", line):
        return line
    return Decimal(line) if "." in line else int(line)


def _as_table(value: Any) -> Frame:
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

    language: Language
    result: Any
    stdout: str = ""
    stderr: str = ""
    files: dict[str, bytes] = field(default_factory=dict)

    ok: ClassVar[Literal[True]] = True
    verdict: ClassVar[Literal["ok"]] = "ok"

    @cached_property
    def _table(self) -> Frame:
        return _as_table(list(map(_line_value, self.stdout.splitlines())) if self.language == "shell" else self.result)

    @property
    def columns(self) -> Sequence[Column]:
        return self._table.columns

    @property
    def rows(self) -> Sequence[Sequence[Any]]:
        return self._table.rows

    @property
    def images(self) -> dict[str, str]:
        """The media type of each of the files that is a picture."""
        return {
            name: kind for name, data in self.files.items() for start, kind in _IMAGES.items() if data.startswith(start)
        }

    @property
    def text(self) -> str:
        if self.language == "shell":
            return self.stdout
        printed = f"\nIt printed:\n{self.stdout}" if self.stdout else ""
        wrote = f"\nIt wrote: {', '.join(sorted(self.files))}" if self.files else ""
        return f"result = {dumps(_with_plain_tables(self.result))}{wrote}{printed}"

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
