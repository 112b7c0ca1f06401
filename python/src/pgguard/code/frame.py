"""A script's table as plain data."""

from dataclasses import dataclass
from typing import Any

from pgguard.outcome import Column


@dataclass(frozen=True)
class Frame:
    """A column's type is the name of its pandas dtype. A missing value is None."""

    columns: list[Column]
    rows: list[tuple[Any, ...]]
