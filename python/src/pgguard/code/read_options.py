"""What a user can say of a file that does not decide for itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from pgguard.code.policy import Limits
from pgguard.code.sandbox.exceeded import size_in_words
from pgguard.errors import PgGuardError


class UnreadableCsv(PgGuardError):
    """The file is no table, or can be read in two ways. Names the line, the value and what settles it."""


@dataclass(frozen=True)
class ReadOptions:
    """Rows are named by their line in the file, from 1. A `header_row` of 0 says that there is no header."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    header_row: int | None = None
    short_rows: bool = False
    doubtful_rows: Literal["keep", "skip"] | None = None
    keep_rows: Collection[int] = ()
    skip_rows: Collection[int] = ()
    text_columns: Collection[str] = ()
    sheet: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UnreadableCsv(f"--decimal takes . or , and not {self.decimal!r}")
        if self.doubtful_rows not in (None, "keep", "skip"):
            raise UnreadableCsv(f"--doubtful-rows takes keep or skip, and not {self.doubtful_rows!r}")
        if both := {*self.keep_rows} & {*self.skip_rows}:
            raise UnreadableCsv(f"line {min(both)} is given to both --keep-row and --skip-row")


def require_size(what: str, size: int, limits: Limits) -> None:
    if size > limits.largest_input:
        keys = "limits.input" if limits.largest_input == limits.input else "limits.memory"
        limit = size_in_words(limits.largest_input)
        raise UnreadableCsv(f"{what} has {size} bytes, and the limit is {limit}; raise {keys} in the policy")
