"""What a table holds: its columns with their types, and the totals among its rows."""

import re
from collections import defaultdict
from contextlib import nullcontext, suppress
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from pgguard.code.csv_columns import CsvColumn, Typist, common_decimal
from pgguard.code.csv_header import check_header, column_names
from pgguard.code.csv_labels import STATISTIC, Label, labels_of
from pgguard.code.csv_records import Mask, listed, shown
from pgguard.code.csv_survey import Forms, Survey, in_parts, in_threads, read_cells, read_shapes, survey_of
from pgguard.code.csv_table import CsvTable
from pgguard.code.csv_text import Source
from pgguard.code.csv_totals import DOUBTFUL, MAX_AFTER_TOTAL, NOTABLE, SURE, Signs, points_of
from pgguard.code.read_options import UnreadableCsv

_MAX_AMOUNT = 1e100  # Its sums do not overflow.


def find_columns(table: CsvTable, source: Source) -> dict[int, CsvColumn]:
    """Those that have a name or a value, by position. Leaves the totals out of the table's rows.

    pandas reads the rows twice: for the shapes of all cells, and then for the numbers and dates themselves.
    """
    records, rows = table.records, table.rows
    forms = read_shapes(table)
    filled = [~each.among([at for at, text in enumerate(each.texts) if not text.strip()]) for each in forms]
    surveys = [survey_of(each, at, records, rows) for at, each in enumerate(forms)]
    check_header(table, surveys, source.separator_is_guessed)
    names = column_names(table, [bool(each.any()) for each in filled])

    typist = Typist(surveys, None if source.is_sheet else records.separator, table.options)
    amounts = {}
    for at, name in names.items():
        # Among words, what is ambiguous is reported below, if the column proves to be of numbers.
        with suppress(UnreadableCsv) if surveys[at].word else nullcontext():
            if surveys[at].is_mostly_amounts and name not in table.options.text_columns:
                amounts[at] = typist.number(name, surveys[at])
    amounts = {at: column for at, column in amounts.items() if column.kind == "number"}
    dates = [at for at, survey in enumerate(surveys) if survey.dates and survey.is_mostly_values]
    cells = _read_values(table, surveys, amounts, dates)
    values = {at: _numbers(cells[at], column, forms[at], surveys[at]) for at, column in amounts.items()}

    points = points_of(_signs(table, forms, filled, surveys, values))
    table.skip(rows[points == SURE], "totals and balances")
    table.doubt(rows[points == DOUBTFUL], "a total")
    table.note(rows[points == NOTABLE], "kept as data what could be a total (--skip-row leaves a row out)")

    kept = np.isin(rows, table.rows, kind="table")
    for at in dates:
        forms[at] = Forms.of_dates(cells[at])
    for at in dates if kept.all() else names:
        surveys[at] = survey_of(forms[at], at, records, rows, kept)
    columns, remarks = {}, defaultdict(list)
    for at, name in names.items():
        twins = _twins(cells[at][kept], values[at][kept]) if at in amounts and _may_be_codes(surveys[at]) else []
        columns[at] = column = typist.column(name, surveys[at], amounts.get(at), twins)
        for remark in column.notes:
            remarks[remark].append(shown(name))
        if column.missing:
            remarks[f"read {', '.join(map(shown, column.missing))} as missing"].append(shown(name))
        is_label = column.kind == "text" and (at == min(names) or at < min(amounts, default=0))
        if is_label and filled[at][0] and filled[at][kept].mean() <= 2 / 3:
            remarks["it is often empty, so each of its values may stand for the rows below it too"].append(shown(name))
    table.notes += [f"column {listed(alike)}: {remark}" for remark, alike in remarks.items()]
    return columns


def _may_be_codes(survey: Survey) -> bool:
    """Whether it may hold both 1.1 and 1.10, and holds nothing like 1.05 or $1."""
    tails = {number.tail for number in survey.numbers} - {""}
    plain = not any(number.decorated for number in survey.numbers) and not any(tail[0] == "0" for tail in tails)
    return plain and any(tail[-1] == "0" and len(tail) > min(map(len, tails)) for tail in tails)


def _twins(texts: Any, values: Any) -> list[str]:
    """Two spellings of one number, if there are any."""
    spellings = pd.DataFrame({"text": texts.str.strip(), "value": values}).dropna().drop_duplicates()
    return [*spellings[spellings.duplicated("value", keep=False)].sort_values("value", kind="stable").text[:2]]


def _read_values(table: CsvTable, surveys: list[Survey], amounts: dict[int, CsvColumn], dates: list[int]) -> Any:
    """Numbers as floats where pandas can parse them, and otherwise as text."""
    decimal = common_decimal(amounts.values())
    direct = [
        at
        for at, column in amounts.items()
        if column.pandas_reads(decimal) and surveys[at].kind == "number" and not _may_be_codes(surveys[at])
    ]
    types = dict.fromkeys([*amounts, *dates], object) | dict.fromkeys(direct, float)
    arguments: dict[str, Any] = {"decimal": decimal, "na_values": {at: ["", *amounts[at].missing] for at in direct}}
    thousands = ",."[decimal == ","] if any(amounts[at].grouped for at in direct) else None
    arguments |= {"usecols": [*types], "dtype": types, "thousands": thousands}
    read = partial(read_cells, separator=table.records.separator, **arguments)
    parts = in_parts(table, read) if types else []
    return {at: pd.concat([part[at] for part in parts], ignore_index=True) for at in types}


def _numbers(cells: Any, column: CsvColumn, forms: Forms, survey: Survey) -> Any:
    """The edits are made in one text of all the cells, which is several times as fast."""
    if cells.dtype != object:
        return cells.to_numpy()
    is_number = forms.among(survey.number_codes)
    texts = cells.to_numpy()[is_number].tolist()
    text = "\n".join(map(str.strip, texts) if column.padded else texts)
    for pattern, replacement in column.edits:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    mark = column.decimal or "."
    digits = text.encode().translate(None, bytes(set(range(256)) - set(f"-+0123456789eE{mark}\n".encode())))
    numbers = np.full(len(cells), np.nan)
    numbers[is_number] = read_cells(digits, ";", dtype=float, decimal=mark)[0]
    return numbers


def _clear_gaps(amounts: Any) -> float:
    """Gives the error that a sum of them may have."""
    sizes = np.abs(amounts)
    is_gap = ~(sizes < _MAX_AMOUNT)
    amounts[is_gap] = sizes[is_gap] = 0
    return float(1e-12 * sizes.sum())


def _signs(
    table: CsvTable, forms: list[Forms], filled: list[Mask], surveys: list[Survey], values: dict[int, Any]
) -> Signs:
    count = len(table.rows)
    apart = np.diff(table.rows, prepend=table.rows[0]) > 1
    labels, words = np.zeros(count, np.uint8), np.zeros(count, np.int16)
    has_gap = apart & (2 * apart.sum() < count - 1)
    lacks_amount, is_foreign = np.zeros((2, count), bool)
    amounts = np.array([*values.values()]).reshape(-1, count).T
    noise = np.array(in_threads(_clear_gaps, amounts.T))
    for at, (each, is_filled, survey) in enumerate(zip(forms, filled, surveys, strict=True)):
        gaps = ~is_filled & (2 * np.count_nonzero(is_filled) > count)
        is_word = each.among(survey.word_codes if survey.is_mostly_values else [])
        has_gap |= gaps
        is_foreign |= is_word
        words += is_word if at in values else is_filled
        # A label on every row is a category, as "Total" for the sex in a census.
        if survey.word and not (own := labels_of(each.texts)[each.codes]).all():
            labels |= own
        if at in values:
            lacks_amount |= gaps
    tail = (table.records[at].filled for at in table.rows[:0:-1][:MAX_AFTER_TOTAL])
    statistics = sum(1 for _ in takewhile(lambda cells: any(map(STATISTIC.fullmatch, cells[:1])), tail))
    is_term = amounts != 0
    blank = ~is_term.any(axis=1) & bool(values)
    bare, balance = labels & Label.BARE != 0, labels & Label.BALANCE != 0
    detailed, nameless = (words > 1) & ~(bare & balance), (words == 0) & (2 * np.count_nonzero(words) >= count)
    odd = has_gap | is_foreign
    return Signs(
        amounts,
        noise,
        is_term,
        blank,
        labels != 0,
        bare,
        balance,
        detailed,
        nameless,
        odd,
        lacks_amount,
        is_foreign,
        statistics,
    )
