"""Reads the result that python_main.py wrote. The script could have written any bytes in its place."""

import json
import math
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NoReturn

from pgguard.code.frame import Frame
from pgguard.outcome import Column

_MAX_DEPTH = 60
# A short text could stand for a number that takes minutes or gigabytes to write out.
_MAX_INTEGER_BITS = 2**17
_MAX_EXPONENT = 1000
# Many keys with one hash make a dict take quadratic time.
_MAX_SAME_HASH = 256


def decode_result(data: bytes) -> object:
    """Raises ValueError for anything but the expected form."""
    try:
        return _value(json.loads(data.decode(), parse_constant=_refuse), 0)
    except (TypeError, ArithmeticError, RecursionError) as error:
        raise ValueError(error) from None


def _refuse(what: str) -> NoReturn:
    raise ValueError(f"it holds {what}")


def _value(node: Any, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        _refuse("too many levels")
    if isinstance(node, str):
        # Refuses a lone surrogate, which nothing could print.
        node.encode()
    if isinstance(node, list):
        return [_value(item, depth + 1) for item in node]
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [(kind, str(text))]:
            return _scalar(kind, text)
        case [("frame", list(columns))]:
            return _frame(columns, depth)
        case [(kind, list(items))]:
            return _collection(kind, _value(items, depth))
    _refuse("an unknown form")


def _scalar(kind: str, text: str) -> object:
    match kind:
        case "int":
            integer = int(text, 16)
            return integer if integer.bit_length() <= _MAX_INTEGER_BITS else _refuse("an integer that is too long")
        case "float" if not math.isfinite(float(text)):
            return float(text)
        case "decimal":
            number = Decimal(text)
            if number.is_snan() or abs(number.adjusted()) > _MAX_EXPONENT + len(text):
                _refuse("a decimal that is out of range")
            return number
        case "bytes":
            return bytes.fromhex(text)
        case "datetime":
            return datetime.fromisoformat(text)
        case "date":
            return date.fromisoformat(text)
        case "time":
            return time.fromisoformat(text)
        case "timedelta":
            days, seconds, microseconds = map(int, text.split())
            return timedelta(days, seconds, microseconds)
    _refuse("an unknown type")


def _collection(kind: str, items: list[Any]) -> object:
    match kind:
        case "tuple":
            return tuple(items)
        case "set":
            return set(_keys(items))
        case "frozenset":
            return frozenset(_keys(items))
        case "dict":
            return dict(zip(_keys(items[::2]), items[1::2], strict=True))
    _refuse("an unknown type")


def _keys(keys: list[Any]) -> list[Any]:
    if max(Counter(map(hash, keys)).values(), default=0) > _MAX_SAME_HASH:
        _refuse("too many keys with one hash")
    return keys


def _frame(nodes: list[Any], depth: int) -> Frame:
    columns, cells = [], []
    for node in nodes:
        match _value(node, depth):
            case [str(name), str(dtype), list(values)]:
                columns.append(Column(name, dtype))
                cells.append(values)
            case _:
                _refuse("a malformed table")
    return Frame(columns, list(zip(*cells, strict=True)))
