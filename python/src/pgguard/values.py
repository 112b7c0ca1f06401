"""Values as JSON and as text, with nothing lost."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

# Beyond this, a reader that uses floating point would change an integer.
MAX_SAFE_INTEGER = 2**53 - 1


@dataclass(frozen=True)
class Json:
    """A json or jsonb value. It keeps its text, so its numbers stay exact and its null is not SQL's."""

    text: str

    @property
    def value(self) -> Any:
        # int() refuses a text of over 4300 digits.
        return json.loads(self.text, parse_float=Decimal, parse_int=lambda digits: int(Decimal(digits)))


def plain(value: Any) -> Any:
    """The value as `dumps` takes it. What JSON has no exact form for becomes a string."""
    match value:
        case None | bool() | str() | Json():
            return value
        case int():
            return value if abs(value) <= MAX_SAFE_INTEGER else format(Decimal(value), "f")
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            return format(value, "f")
        case date() | time():
            return value.isoformat()
        case timedelta():
            seconds = Decimal(value // timedelta(microseconds=1)).scaleb(-6)
            return f"PT{seconds.normalize():f}S"
        case bytes() | memoryview():
            return "\\x" + value.hex()
        case list() | tuple():
            return [plain(item) for item in value]
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case _:
            return str(value)


def dumps(value: Any, *, ascii_only: bool = False) -> str:
    """JSON on one line. Unlike json.dumps, it writes a `Json` as it is."""
    if ascii_only:
        return as_ascii(dumps(value))
    match value:
        case Json(text):
            # In valid JSON, a line break or a tab can only be white space.
            return text.translate({9: " ", 10: " ", 13: " "})
        case list() | tuple():
            return "[" + ", ".join(map(dumps, value)) + "]"
        case Mapping():
            return "{" + ", ".join(f"{dumps(str(key))}: {dumps(item)}" for key, item in value.items()) + "}"
        case _:
            return json.dumps(plain(value), ensure_ascii=False)


def as_ascii(json_text: str) -> str:
    return re.sub(r"[^\x00-\x7e]+", lambda run: json.dumps(run[0])[1:-1], json_text)


def show(value: Any) -> str:
    """For people. It may hold control characters."""
    value = plain(value)
    if value is None:
        return "NULL"
    return value if isinstance(value, str) else dumps(value)


def counted(number: int, noun: str) -> str:
    """As in "1 row" and "2 rows"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
