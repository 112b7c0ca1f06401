"""The forms that a column's cells have. A million cells have a few dozen, and only those are judged one by one."""

import codecs
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial, reduce
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgguard.code.csv_cells import Date, Number, as_date, as_number, is_missing
from pgguard.code.csv_records import Bytes, Mask, Positions, shown
from pgguard.code.csv_table import CsvTable
from pgguard.code.csv_threads import in_threads

Kind = Literal["text", "number", "date", "boolean"]

# These look like a space, or like nothing.
INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\xad": ""}

_BOOLEANS = frozenset({"true", "false", "True", "False", "TRUE", "FALSE"})
# Digits with at most a short word on either side, as in "12 kg" and "31/02/2024", or a day and a year among words.
_NEARLY_VALUE = re.compile(
    r"\W*(?:\w{1,3}\W+)?\d[\W\d]*(?:[^\W\d]{1,9}[\W\d]*)?|\D*\b(?:\d\d?\D.*\b\d{4}|\d{4}[-/.]\d\d?[-/.]\d\d?)(?!\d).*"
)
_SURELY_TEXT = 100  # A column that has this many more forms of words than of values is text, whatever follows.
_PROBE_ROWS, _PROBE_CELLS = 200, 10_000
_MAX_FIXED_BYTES = 32
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Of Fibonacci hashing.


class Cell(NamedTuple):
    line: int
    text: str

    def __str__(self) -> str:
        return f"{shown(self.text)} on line {self.line}"


class Survey:
    """What a column holds, with the first cell of each form. `codes` has each cell's index in `texts`."""

    def __init__(self, table: CsvTable, column: int, codes: NDArray[Any], texts: list[str]) -> None:
        self.codes, self.texts, self._table, self._column = codes, texts, table, column
        self.numbers: dict[Number, Cell] = {}
        self.dates: dict[Date, Cell] = {}
        self.word: Cell | None = None
        self.missing: list[str] = []
        self.counts = Counter[str]()  # Of the cells of each sort.
        self._codes_of = defaultdict[str, list[int]](list)
        joined, stripped = "\0".join(texts), list(map(str.strip, texts))
        self.padded = stripped != texts
        self.is_normal = unicodedata.is_normalized("NFC", joined) and not any(map(joined.__contains__, INVISIBLE))

        self._codes_of["empty"] = [code for code, text in enumerate(stripped) if not text]
        counts = self._counts = np.bincount(codes, minlength=len(texts))
        self.counts["empty"] = counts[self._codes_of["empty"]].sum()
        for seen, code in enumerate(code for code in np.flatnonzero(counts).tolist() if stripped[code]):
            text = unicodedata.normalize("NFC", stripped[code])
            sort = self._judge(text, code)
            self._codes_of[sort].append(code)
            self.counts[sort] += counts[code]
            self.counts["near"] += counts[code] * bool(
                sort == "word" and len(text) < 50 and _NEARLY_VALUE.fullmatch(text)
            )
            if 2 * len(self._codes_of["word"]) > seen + _SURELY_TEXT and self.counts["word"] > self.values:
                break

        self._codes_of["amount"] = [code for code in self._codes_of["number"] if "1" in texts[code]]  # Not 0.
        self.is_mostly_values = self.values >= max(self.counts["word"], 1)
        self.code = next((cell for number, cell in self.numbers.items() if number.identifier), None)
        self.is_mostly_amounts = self.is_mostly_values and not self.dates and not self.code
        self.is_decorated = any(number.decorated for number in self.numbers)
        kinds: list[Kind] = [kind for kind in ("number", "date", "boolean") if self.counts[kind]]
        self.kind: Kind = kinds[0] if len(kinds) == 1 and not self.word and not self.code else "text"

    def _judge(self, text: str, code: int) -> str:
        if number := as_number(text):
            self.numbers[number] = self.numbers.get(number) or self._first_cell(code)
            return "number"
        if day := as_date(text):
            self.dates[day] = self.dates.get(day) or self._first_cell(code)
            return "date"
        if is_missing(text):
            self.missing += [] if text in self.missing else [text]
            return "missing"
        if text in _BOOLEANS:
            return "boolean"
        self.word = self.word or self._first_cell(code)
        return "word"

    def _first_cell(self, code: int) -> Cell:
        records, row = self._table.records, self._table.rows[np.argmax(self.codes == code)]
        return Cell(int(records.lines[row]), records.cells(row, self._column, 1)[0].strip())

    def cells(self, sort: str) -> Mask:
        is_one = np.zeros(len(self.texts), bool)
        is_one[self._codes_of[sort]] = True
        return is_one.take(self.codes) if is_one.any() != is_one.all() else np.full(len(self.codes), is_one[0])

    @property
    def values(self) -> int:
        return self.counts["number"] + self.counts["date"]

    @property
    def padded_decimal(self) -> Cell | None:
        """One like 1.10, if others are like 1.1."""
        shortest = min((len(number.tail) for number in self.numbers), default=0)
        cells = (cell for each, cell in self.numbers.items() if "." in each.marks and each.tail[shortest:][-1:] == "0")
        return None if self.is_decorated else next(cells, None)

    def share_of_longest(self, mark: str) -> float:
        """That of the numbers with the most digits before this decimal mark."""
        codes = self._codes_of["number"]
        digits = np.array([len(re.sub(rf"\D*?[{mark}].*|(?<=\d)[eE].*|\D", "", self.texts[code])) for code in codes])
        return float(self._counts[codes][digits == digits.max()].sum() / len(self.codes))

    def decimal_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.numbers.items()) if self.is_mostly_amounts else ()
        return {number.marks: cell for number, cell in cells if len(number.marks) == 1}

    def order_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.dates.items()) if self.kind == "date" else ()
        return {"dmy" if day.dmy else "mdy": cell for day, cell in cells if not (day.dmy and day.mdy)}


def survey_shapes(table: CsvTable) -> list[Survey]:
    # pandas is fastest at short cells as bytes of a fixed width. A cell that fills its width may have been cut.
    sizes = {at: (length + 1) // 8 * 8 + 8 for at, length in enumerate(_longest_in_last_rows(table))}
    types = {at: f"S{size}" if size <= _MAX_FIXED_BYTES else "O" for at, size in sizes.items()}
    read = partial(read_columns, table, table.rows, _shape_of, na_filter=False, low_memory=False)
    columns = {at: cells.astype(types[at], copy=False) for at, cells in read(dtype=types).items()}
    cut = [at for at, size in sizes.items() if types[at] != "O" and columns[at].view(np.uint8)[size - 1 :: size].any()]
    columns |= read(dtype=object, usecols=cut) if cut else {}
    return in_threads(lambda at: Survey(table, at, *forms_of(columns.pop(at))), types)


def _longest_in_last_rows(table: CsvTable) -> list[int]:
    """In bytes, for each column. A short row has no cell in the last ones."""
    rows = table.rows[-min(_PROBE_CELLS // table.width, _PROBE_ROWS) :]
    columns = zip_longest([""] * table.width, *(table.records.cells(at, 0, table.width) for at in rows), fillvalue="")
    return [max(len(cell.encode()) for cell in cells) for cells in columns]


def forms_of(cells: NDArray[Any]) -> tuple[NDArray[Any], list[str]]:
    if cells.dtype == object:
        codes, texts = pd.factorize(cells)
        return codes, texts.tolist()
    words = cells.view(np.uint64).reshape(len(cells), -1).T
    codes, hashes = pd.factorize(reduce(lambda hashes, word: (hashes ^ hashes >> 31) * _MIXER + word, words))
    firsts = np.searchsorted(np.maximum.accumulate(codes), range(len(hashes)))
    return codes.astype(np.min_scalar_type(len(hashes))), [text.decode() for text in cells[firsts].tolist()]


def _shape_of(letters: Bytes) -> Bytes:
    """With every digit as 1, but for a 0 at either end of a run. That leaves few distinct numbers and dates."""
    is_digit = letters - ord("0") < 10
    shape: Bytes = np.minimum(letters, is_digit.view(np.uint8) - 1 | ord("1"))  # For all but digits that is 255.
    shape[1:-1] |= is_digit[:-2] & is_digit[1:-1] & is_digit[2:]
    return shape


def read_columns(table: CsvTable, rows: Positions, edit: Callable[[Bytes], Bytes] = np.asarray, **settings: Any) -> Any:
    """An array of these rows' cells for each column, by its position."""
    records = table.records
    settings |= {"sep": records.separator, "header": None, "keep_default_na": False, "skip_blank_lines": False}

    def read(part: Positions) -> Any:
        runs = (edit(records.rectangle(run, table.width)).data for run in records.parts(part))
        text = b"".join([codecs.BOM_UTF8, *runs])  # pandas drops the first mark, which must not be a cell's.
        return pd.read_csv(io.BytesIO(text), skipinitialspace=b" " in text, **settings)

    # pandas has a fixed cost for each column of each part.
    parts = in_threads(read, records.parts(rows, max(4, table.width // 25)))
    return dict(in_threads(lambda at: (at, _joined([part[at].to_numpy() for part in parts])), parts[0].columns))


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """numpy copies plain bytes three times as fast as strings of bytes."""
    kind = parts[0].dtype
    return np.concatenate([part.view(np.uint8) if kind.char == "S" else part for part in parts]).view(kind)
