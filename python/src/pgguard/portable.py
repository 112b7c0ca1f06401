"""Outcomes as ordinary lists and dicts, for frameworks that serialise with a JSON library of their own."""

import json
from decimal import Decimal
from typing import Any

from pgguard.values import MAX_SAFE_INTEGER, Json, plain

# The MCP SDK cannot read a message that is nested 200 deep.
MAX_DEPTH = 100


def portable(value: Any) -> Any:
    """The value with each `Json` parsed. A number or a document that would not arrive intact stays text."""
    match value := plain(value):
        case Json(text):
            try:
                document = json.loads(text, parse_int=_integer, parse_float=_fraction, object_pairs_hook=_object)
                # json, unlike jsonb, may hold half of a surrogate pair, which UTF-8 cannot.
                json.dumps(document, ensure_ascii=False).encode()
                return document if _depth(document) <= MAX_DEPTH else text
            except (ValueError, ArithmeticError, RecursionError):
                return text
        case list():
            return [portable(item) for item in value]
        case dict():
            return {key: portable(item) for key, item in value.items()}
        case _:
            return value


def _integer(text: str) -> int | str:
    return int(text) if Decimal(text).copy_abs() <= MAX_SAFE_INTEGER else text


def _fraction(text: str) -> float | str:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _depth(document: Any) -> int:
    if not isinstance(document, list | dict):
        return 0
    return 1 + max(map(_depth, document.values() if isinstance(document, dict) else document), default=0)
