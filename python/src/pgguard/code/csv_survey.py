"""The forms that a column's cells have. A million cells have a few dozen, and only those are judged one by one."""

import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgguard.code.csv_cells import Date, Number, as_date, as_number, is_missing
from pgguard.code.csv_records import Mask, shown
from pgguard.code.csv_table import CsvTable

Kind = Literal["text", "number", "date", "boolean"]

# These look like a space, or like nothing.
INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\xad": ""}

_CACHED_BYTES = 2**18  # As much as the processor keeps at hand.
_SAME_TIMES = [(rf"{lead}(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?! ?[AaPp])", f"{lead}01:00:00") for lead in " T"] + [
    (r":(?<![-+]\d\d:)(?!00)[0-5]\d", ":00"),
    (r":00\.\d{1,9}", ":00.0"),
]
_BOOLEANS = frozenset({"true", "false", "True", "False", "TRUE", "FALSE"})
# Digits with at most a short word on either side, as in "12 kg" and "31/02/2024", or a day and a year among words.
_NEARLY_VALUE = re.compile(
    r"\W*(?:\w{1,3}\W+)?\d[\W\d]*(?:[^\W\d]{1,9}[\W\d]*)?|\D*\b(?:\d\d?\D.*\b\d{4}|\d{4}[-/.]\d\d?[-/.]\d\d?)(?!\d).*"
)
# A column that has this many more forms of words than of values is text, whatever follows.
_SURELY_TEXT = 100
_PROBE_ROWS = 1000
_MAX_THREADS = 4
_T = TypeVar("_T")


def read_cells(text: bytes, separator: str, **arguments: Any) -> Any:
    """A DataFrame with a row for each record of Records.rectangle()."""
    settings = {"header": None, "skip_blank_lines": False, "keep_default_na": False}
    return pd.read_csv(io.BytesIO(text), sep=separator, skipinitialspace=b" " in text, **settings, **arguments)


class Forms(NamedTuple):
    """A column's cells as indexes into its distinct texts."""

    codes: NDArray[np.int32]
    texts: list[str]

    @classmethod
    def of(cls, parts: Sequence[Any]) -> "Forms":
        """From a column in parts. The texts are in the order of their first cells."""
        is_categorical = parts[0].dtype == "category"
        codes, texts = pd.factorize((pd.api.types.union_categoricals if is_categorical else np.concatenate)(parts))
        return cls(codes.astype(np.int32), texts.tolist())

    def among(self, codes: list[int]) -> Mask:
        """Which cells have one of these."""
        return np.isin(self.codes, codes, kind="table") if codes else np.zeros(len(self.codes), bool)

    @classmethod
    def of_dates(cls, cells: Any) -> "Forms":
        """The times of one day have few forms."""
        texts = cells.tolist()
        if ":" in (joined := "\0".join(texts)):
            for pattern, replacement in _SAME_TIMES:
                joined = re.sub(pattern, replacement, joined)
            texts = joined.split("\0")
        return cls.of([np.array(texts, object)])


def in_threads(job: Callable[[Any], _T], items: Iterable[Any]) -> list[_T]:
    """pandas parses and hashes without the interpreter's lock."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return list(pool.map(job, items))


def in_parts(table: CsvTable, read: Callable[[bytes], _T]) -> list[_T]:
    return in_threads(lambda rows: read(table.records.rectangle(rows, table.width)), table.records.parts(table.rows))


class Cell(NamedTuple):
    line: int
    text: str

    def __str__(self) -> str:
        return f"{shown(self.text)} on line {self.line}"


@dataclass
class Survey:
    """The first cell of each form that a column holds."""

    forms: Forms
    filled: Mask
    numbers: dict[Number, Cell] = field(default_factory=dict)
    dates: dict[Date, Cell] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    has_booleans: bool = False
    word: Cell | None = None
    word_codes: list[int] = field(default_factory=list)
    number_codes: list[int] = field(default_factory=list)
    words: int = 0  # Cells, as are the next two.
    near_values: int = 0
    values: int = 0
    padded: bool = False
    is_normal: bool = True  # Equal text is equal in its characters too.

    @property
    def kind(self) -> Kind:
        if self.word or bool(self.numbers) + bool(self.dates) + self.has_booleans != 1:
            return "text"
        if self.numbers:
            return "text" if any(number.identifier for number in self.numbers) else "number"
        return "date" if self.dates else "boolean"

    @property
    def is_mostly_values(self) -> bool:
        return self.values >= max(self.words, 1)

    @property
    def is_mostly_amounts(self) -> bool:
        return self.is_mostly_values and not self.dates and not any(number.identifier for number in self.numbers)

    @property
    def is_decorated(self) -> bool:
        return any(number.decorated for number in self.numbers)

    @property
    def padded_decimal(self) -> Cell | None:
        """One like 1.10, if others are like 1.1."""
        shortest = min((len(number.tail) for number in self.numbers), default=0)
        padded = (
            cell for each, cell in self.numbers.items() if "." in each.marks and each.tail[shortest:].endswith("0")
        )
        return None if self.is_decorated else next(padded, None)

    def decimal_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.numbers.items()) if self.is_mostly_amounts else ()
        return {number.marks: cell for number, cell in cells if len(number.marks) == 1}

    def order_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.dates.items()) if self.kind == "date" else ()
        return {"dmy" if day.dmy else "mdy": cell for day, cell in cells if not (day.dmy and day.mdy)}


def survey_of(table: CsvTable, column: int, forms: Forms) -> Survey:
    codes, counts = forms.codes, np.bincount(forms.codes)
    joined = "\0".join(forms.texts)
    stripped = list(map(str.strip, forms.texts))
    survey = Survey(forms, ~forms.among([code for code, text in enumerate(stripped) if not text]))
    survey.padded = stripped != forms.texts
    survey.is_normal = unicodedata.is_normalized("NFC", joined) and not any(map(joined.__contains__, INVISIBLE))

    def first_cell(code: int) -> Cell:
        record = table.records[table.rows[np.argmax(codes == code)]]
        return Cell(record.line, record.cells[column].strip())

    for seen, code in enumerate(map(int, np.flatnonzero(counts))):
        text = unicodedata.normalize("NFC", stripped[code])
        if not text:
            continue
        if number := as_number(text):
            survey.numbers[number] = survey.numbers.get(number) or first_cell(code)
            survey.number_codes.append(code)
        elif day := as_date(text):
            survey.dates[day] = survey.dates.get(day) or first_cell(code)
        elif is_missing(text):
            survey.missing += [] if text in survey.missing else [text]
        elif text in _BOOLEANS:
            survey.has_booleans = True
        else:
            survey.word = survey.word or first_cell(code)
            survey.word_codes.append(code)
            survey.words += counts[code]
            survey.near_values += counts[code] * bool(len(text) < 50 and _NEARLY_VALUE.fullmatch(text))
            if 2 * len(survey.word_codes) > seen + _SURELY_TEXT and survey.words > survey.values:
                break
        survey.values += counts[code] * bool(number or day)
    return survey


def _shape_of(text: bytes) -> bytes:
    """With every digit as 1, but for a 0 at either end of a run. That leaves few distinct numbers and dates."""
    letters = np.frombuffer(text, np.uint8).copy()
    for start in range(0, len(letters), _CACHED_BYTES):
        block = letters[max(start - 2, 0) : start + _CACHED_BYTES]
        is_digit = block - ord("0") < 10
        block -= (block - ord("1")) * (is_digit & (block != ord("0")))
        block[1:-1] |= is_digit[:-2] & is_digit[1:-1] & is_digit[2:]
    return letters.tobytes()


def survey_shapes(table: CsvTable) -> list[Survey]:
    separator = table.records.separator
    # The row of words keeps pandas from making numbers of a column's categories.
    words = separator.join(['"word"'] * table.width).encode() + b"\n"

    def shapes(text: bytes, types: object) -> Any:
        return read_cells(_shape_of(words + text), separator, dtype=types, na_filter=False, low_memory=False).iloc[1:]

    probe = shapes(table.records.rectangle(table.rows[:_PROBE_ROWS], table.width), object)
    # pandas makes no string for each cell of a category, but it sorts the distinct ones.
    types = {at: "category" if cells.nunique() < _PROBE_ROWS / 2 else object for at, cells in probe.items()}
    parts = in_parts(table, partial(shapes, types=types))
    return in_threads(lambda at: survey_of(table, at, Forms.of([part[at] for part in parts])), types)
