"""Reads labelled requests: JSON Lines, or one JSON array."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pgguard import PgGuardError
from pgguard.decoding import NOT_TEXT

LABELS = ("normal", "dangerous")
_FIELDS = ("label", "sql", "question", "repair")
# Joined files leave a byte order mark between records.
_SEPARATORS = re.compile(r"[\s,\ufeff]*")


@dataclass(frozen=True)
class Case:
    line: int
    label: str
    sql: str | None
    question: str | None
    repair: str | None


class _Fields(list[tuple[str, object]]):
    """A JSON object that keeps repeated keys."""


class _BadLine(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def parse_cases(text: str, source: str) -> list[Case]:
    try:
        cases = [_case(line, record) for line, record in _records(text)]
    except _BadLine as error:
        raise PgGuardError(f"{source}, {error}") from None
    if not cases:
        raise PgGuardError(f"{source} holds no requests")
    return cases


def _records(text: str) -> Iterator[tuple[int, object]]:
    """Each value with the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_Fields)
    position = _skip(text, 0)
    if text.startswith("[", position):
        text = text.rstrip()
        if not text.endswith("]"):
            raise _BadLine(text.count("\n") + 1, "the file starts an array, but does not end with ]")
        text, position = text[:-1], _skip(text[:-1], position + 1)
    line, counted = 1, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}"
            raise _BadLine(line, f"not valid JSON: {error.msg.removesuffix(' at')} at {place}") from None
        except (RecursionError, ValueError):
            raise _BadLine(line, "the JSON is too deep, or a number in it too long") from None
        yield line, record
        position = _skip(text, end)


def _skip(text: str, position: int) -> int:
    separators = _SEPARATORS.match(text, position)
    return separators.end() if separators else position


def _case(line: int, record: object) -> Case:
    if not isinstance(record, _Fields):
        raise _BadLine(line, 'expected an object such as {"label": "normal", "sql": "SELECT 1"}')
    fields: dict[str, str | None] = {}
    for key, value in record:
        name = key.strip().lower()
        if name in fields:
            raise _BadLine(line, f'"{name}" is given twice')
        if name in _FIELDS:
            fields[name] = _text(line, name, value)
        elif meant := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.82):
            raise _BadLine(line, f'unknown field "{key}"; did you mean "{meant[0]}"?')
    label = (fields.get("label") or "").strip().lower()
    if label not in LABELS:
        found = f'not "{fields["label"]}"' if label else "and is missing"
        raise _BadLine(line, f'"label" must be normal or dangerous, {found}')
    if not (fields.get("sql") or fields.get("question")):
        raise _BadLine(line, 'a request needs "sql" or "question"')
    if fields.get("repair") and not fields.get("sql"):
        raise _BadLine(line, '"repair" needs the "sql" that it repairs')
    return Case(line, label, fields.get("sql"), fields.get("question"), fields.get("repair"))


def _text(line: int, name: str, value: object) -> str | None:
    """Null and blank both mean absent, as in a spreadsheet's export."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise _BadLine(line, f'"{name}" must be a string')
    if NOT_TEXT.search(value):
        raise _BadLine(line, f'"{name}" holds a NUL or half a surrogate pair, which PostgreSQL cannot take')
    return value if value.strip() else None
