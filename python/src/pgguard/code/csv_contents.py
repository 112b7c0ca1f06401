"""What a table holds: its columns with their types, and the totals among its rows."""

import re
from collections import defaultdict
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pgguard.code.csv_columns import CsvColumn, Typist, common_decimal
from pgguard.code.csv_header import check_header, column_names
from pgguard.code.csv_records import listed, shown
from pgguard.code.csv_survey import Forms, in_parts, read_cells, survey_of, survey_shapes
from pgguard.code.csv_table import CsvTable
from pgguard.code.csv_totals import skip_totals
from pgguard.code.read_options import UnreadableCsv


def find_columns(table: CsvTable) -> dict[int, CsvColumn]:
    """Those that have a name or a value, by position. Leaves the totals out of the table's rows.

    pandas reads the rows twice: for the shapes of all cells, and then for the numbers and dates themselves.
    """
    rows, surveys = table.rows, survey_shapes(table)
    check_header(table, surveys)
    names = column_names(table, [bool(each.filled.any()) for each in surveys])
    amounts = {}
    for at, name in names.items():
        # Among words, what is ambiguous is reported below, if the column proves to be of numbers.
        with suppress(UnreadableCsv) if surveys[at].word else nullcontext():
            if surveys[at].is_mostly_amounts and name not in table.options.text_columns:
                amounts[at] = Typist(table, surveys, at, name).number()
    amounts = {at: column for at, column in amounts.items() if column.kind == "number"}
    dates = [at for at, survey in enumerate(surveys) if survey.dates and survey.is_mostly_values]
    cells = _read_values(table, amounts, dates)
    values = {at: _numbers(cells[at], column) for at, column in amounts.items()}
    skip_totals(table, surveys, values)

    kept = np.isin(rows, table.rows, kind="table")
    for at in dates if kept.all() else names:
        codes, texts = Forms.of_dates(cells[at]) if at in dates else surveys[at].forms
        surveys[at] = survey_of(table, at, Forms(codes[kept], texts))
    columns = {}
    for at, name in names.items():
        twins = _twins(cells[at][kept], values[at][kept]) if at in amounts and surveys[at].padded_decimal else []
        columns[at] = Typist(table, surveys, at, name).column(amounts.get(at), twins)
    table.notes += _notes(columns, min(amounts, default=0))
    return columns


def _notes(columns: dict[int, CsvColumn], first_amount: int) -> list[str]:
    """Each once, with all the columns that it holds for."""
    remarks = defaultdict(list)
    for at, column in columns.items():
        own, filled = [*column.notes], column.survey.filled
        if column.missing:
            own.append(f"read {', '.join(map(shown, column.missing))} as missing")
        is_label = column.kind == "text" and (at == min(columns) or at < first_amount)
        if is_label and filled[0] and filled.mean() <= 2 / 3:
            own.append("it is often empty, so each of its values may stand for the rows below it too")
        for remark in own:
            remarks[remark].append(shown(column.name))
    return [f"column {listed(alike)}: {remark}" for remark, alike in remarks.items()]


def _twins(texts: Any, values: Any) -> list[str]:
    """Two spellings of one number, if there are any."""
    spellings = pd.DataFrame({"text": texts.str.strip(), "value": values}).dropna().drop_duplicates()
    return [*spellings[spellings.duplicated("value", keep=False)].sort_values("value", kind="stable").text[:2]]


def _read_values(table: CsvTable, amounts: dict[int, CsvColumn], dates: list[int]) -> Any:
    """Numbers as floats where pandas can parse them, and otherwise as text."""
    decimal = common_decimal(amounts.values())
    direct = [
        at
        for at, column in amounts.items()
        if column.pandas_reads(decimal) and column.survey.kind == "number" and not column.survey.padded_decimal
    ]
    types = dict.fromkeys([*amounts, *dates], object) | dict.fromkeys(direct, float)
    arguments: dict[str, Any] = {"decimal": decimal, "na_values": {at: ["", *amounts[at].missing] for at in direct}}
    thousands = ",."[decimal == ","] if any(amounts[at].grouped for at in direct) else None
    arguments |= {"usecols": [*types], "dtype": types, "thousands": thousands}
    read = partial(read_cells, separator=table.records.separator, **arguments)
    parts = in_parts(table, read) if types else []
    return {at: pd.concat([part[at] for part in parts], ignore_index=True) for at in types}


def _numbers(cells: Any, column: CsvColumn) -> Any:
    """The edits are made in one text of all the cells, which is several times as fast."""
    if cells.dtype != object:
        return cells.to_numpy()
    is_number = column.survey.forms.among(column.survey.number_codes)
    text = "\n".join(map(str.strip, cells.to_numpy()[is_number]))
    for pattern, replacement in column.edits:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    mark = column.decimal or "."
    digits = text.encode().translate(None, bytes(set(range(256)) - set(f"-+0123456789eE{mark}\n".encode())))
    numbers = np.full(len(cells), np.nan)
    numbers[is_number] = read_cells(digits, ";", dtype=float, decimal=mark)[0]
    return numbers
