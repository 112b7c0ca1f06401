"""What a table holds: its columns with their types, and the totals among its rows."""

import re
from collections import defaultdict
from contextlib import nullcontext, suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pgguard.code.csv_columns import CsvColumn, common_decimal
from pgguard.code.csv_header import check_header, column_names
from pgguard.code.csv_records import Positions, listed, shown
from pgguard.code.csv_survey import Survey, forms_of, read_columns, survey_shapes
from pgguard.code.csv_table import CsvTable
from pgguard.code.csv_totals import skip_totals
from pgguard.code.read_options import UnreadableCsv

_SEARCHED_CELLS, _MIN_SEARCHED, _SHORT_GROUP = 10**6, 3, 100
# The times of one day have few forms.
_SAME_TIMES = [
    *((rf"{lead}(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?! ?[AaPp])", f"{lead}01:00:00") for lead in " T"),
    (r" (?:[01]\d|2[0-3]):[0-5]\d(?!:| ?[AaPp])", " 01:00"),
    (r" (?:0?[1-9]|1[0-2]):[0-5]\d(?=(?::\d\d)? ?[AaPp])", " 1:00"),
    (r":(?<![-+]\d\d:)(?!00)[0-5]\d", ":00"),
    (r":00\.\d{1,9}", ":00.0"),
]


def find_columns(table: CsvTable) -> dict[int, CsvColumn]:
    """Those that have a name or a value, by position. Leaves the totals out of the table's rows.

    pandas reads the rows twice: for the shapes of all cells, and then for the numbers and dates themselves.
    """
    rows, surveys = table.rows, survey_shapes(table)
    check_header(table, surveys)
    columns = {at: CsvColumn(table, surveys, at, name) for at, name in column_names(table, surveys).items()}
    for column in columns.values():
        # Among words, what is ambiguous is reported below, if the column proves to be of numbers.
        with suppress(UnreadableCsv) if column.survey.word else nullcontext():
            if column.survey.is_mostly_amounts and column.name not in table.options.text_columns:
                column.read_numbers()
    amounts = [at for at, column in columns.items() if column.kind == "number"]
    searched = _columns_to_search(table, {at: columns[at] for at in amounts})
    padded = [at for at in amounts if surveys[at].padded_decimal]
    # Each date may have the labels of several subtotals below it.
    dates = [at for at in columns if 5 * surveys[at].counts["date"] >= max(surveys[at].counts["word"], 1)]
    wanted = {at: columns[at] for at in searched + padded}
    cells = _read_values(table, rows, wanted, dates)
    values = {at: _numbers(cells[at], column) for at, column in wanted.items()}
    skip_totals(table, surveys, [values[at] for at in searched])

    kept = np.isin(rows, table.rows, kind="table")
    for at in dates if kept.all() else columns:
        codes, texts = _date_forms(cells[at]) if at in dates else (surveys[at].codes, surveys[at].texts)
        surveys[at] = Survey(table, at, codes[kept], texts)
    for at, column in columns.items():
        column.settle(
            _twins(cells[at][kept], values[at][kept]) if at in padded and column.survey.padded_decimal else []
        )
    table.notes += _notes(columns, min(amounts, default=0))
    return columns


def _columns_to_search(table: CsvTable, amounts: dict[int, CsvColumn]) -> list[int]:
    """In a long table, only those that are likeliest to hold sums."""
    room = max(_SEARCHED_CELLS // len(table.rows), _MIN_SEARCHED)
    if len(amounts) <= room:
        return [*amounts]
    # The sums of long groups are longer than their terms, and rare.
    shares = {at: column.survey.share_of_longest(column.decimal or ".") for at, column in amounts.items()}
    ranked, rare = sorted(shares, key=shares.__getitem__), sum(share <= 1 / _SHORT_GROUP for share in shares.values())
    # A short group shows at one end of the table.
    led_by_group: set[int] = set()
    for end, step in (slice(_SHORT_GROUP), 1), (slice(-_SHORT_GROUP, None), -1):
        cells = _read_values(table, table.rows[end], amounts, [])
        values = np.nan_to_num([_numbers(cells[at], column, end)[::step] for at, column in amounts.items()])
        with np.errstate(all="ignore"):
            is_sum = np.abs(values.cumsum(axis=1) / values - 2) < 1e-6
        led_by_group.update(compress(amounts, is_sum[:, 2:].any(axis=1)))
    return sorted({*ranked[: room + rare], *[at for at in ranked if at in led_by_group][:room]})


def _notes(columns: dict[int, CsvColumn], first_amount: int) -> list[str]:
    """Each once, with all the columns that it holds for."""
    remarks = defaultdict(list)
    for at, column in columns.items():
        own, is_empty = [*column.notes], column.survey.cells("empty")
        if column.missing:
            own.append(f"read {', '.join(map(shown, column.missing))} as missing")
        is_label = column.kind == "text" and (at == min(columns) or at < first_amount)
        if is_label and not is_empty[0] and is_empty.mean() >= 1 / 3:
            own.append("it is often empty, so each of its values may stand for the rows below it too")
        for remark in own:
            remarks[remark].append(shown(column.name))
    return [f"column {listed(alike)}: {remark}" for remark, alike in remarks.items()]


def _date_forms(cells: Any) -> Any:
    if ":" in (joined := "\0".join(cells.tolist())):
        for pattern, replacement in _SAME_TIMES:
            joined = re.sub(pattern, replacement, joined)
        cells = np.array(joined.split("\0"), object)
    return forms_of(cells)


def _twins(texts: Any, values: Any) -> list[str]:
    """Two spellings of one number, if there are any."""
    spellings = pd.DataFrame({"text": map(str.strip, texts), "value": values}).dropna().drop_duplicates()
    return [*spellings[spellings.duplicated("value", keep=False)].sort_values("value", kind="stable").text[:2]]


def _read_values(table: CsvTable, rows: Positions, amounts: dict[int, CsvColumn], dates: list[int]) -> Any:
    """Numbers as floats where pandas can parse them, and otherwise as text."""
    decimal = common_decimal(amounts.values())
    direct = {at: each for at, each in amounts.items() if each.pandas_reads(decimal) and each.survey.kind == "number"}
    direct = {at: each for at, each in direct.items() if not each.survey.padded_decimal}
    types = dict.fromkeys([*amounts, *dates], object) | dict.fromkeys(direct, float)
    settings: dict[str, Any] = {"decimal": decimal, "na_values": {at: ["", *direct[at].missing] for at in direct}}
    settings["thousands"] = ",."[decimal == ","] if any(column.grouped for column in direct.values()) else None
    return read_columns(table, rows, usecols=[*types], dtype=types, **settings) if types else {}


def _numbers(cells: Any, column: CsvColumn, part: slice = slice(None)) -> Any:
    """The edits are made in one text of all the cells, which is several times as fast."""
    if cells.dtype != object:
        return cells
    is_number = column.survey.cells("number")[part]
    text = "\n".join(map(str.strip, cells[is_number]))
    for pattern, replacement in column.edits:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    others = bytes(set(range(256)) - set(f"-+0123456789eE{column.decimal or '.'}\n".encode()))
    numbers = np.full(len(cells), np.nan)
    numbers[is_number] = text.encode().translate(bytes.maketrans(b",", b"."), others).split()
    return numbers
