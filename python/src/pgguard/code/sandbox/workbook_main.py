"""Runs inside the sandbox: writes a workbook's sheets as CSV, to /out/0, /out/1 and so on."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

_CURRENCY = re.compile(r'\[\$([^-\]]+)|(?<!\[)([A-Z]*\$|[€£¥₹]|(?<=")[^\W\d]{2,3}(?= ?"))')
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\b[^>]*\shidden=["'](?:1|true)""")
_MERGED_ROWS = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3}(\d{1,7}):[A-Z]{1,3}(?!\2\b)\d{1,7})""")


class Refused(Exception):
    pass


def spelling(cell: Any, decimal: str) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, float):
        # Excel keeps 15 digits. A fourth decimal shows that the point is no thousands separator.
        text = re.sub(r"^(-?\d+\.\d{3})$", r"\g<1>0", re.sub(r"^(-?\d)e", r"\1.0e", f"{value:.15g}"))
        return text.replace(".", decimal)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    # Excel writes a carriage return as _x000D_.
    return "" if value is None else re.sub(r"(?:\r|_x000D_)\n?", "\n", str(value)).replace("\0", "")


def rows_of(path: str, title: str, *, results: bool) -> Iterator[tuple[Any, ...]]:
    with Path(path).open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=results)[title]
        # Programs often state a wrong size.
        sheet.reset_dimensions()
        yield from sheet.iter_rows()


def computed_rows(path: str, title: str) -> Iterator[tuple[Any, ...]]:
    """openpyxl gives a cell's formula or its saved result, so only a sheet with formulas is read twice."""
    results, next_result = rows_of(path, title, results=True), 0
    # A program that cannot calculate saves 0 for every formula, and asks the next one to do it.
    with zipfile.ZipFile(path) as archive:
        settings = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
    unsaved = (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', settings) else (None,)
    for at, row in enumerate(rows_of(path, title, results=False)):
        if not any(cell.data_type == "f" for cell in row):
            yield row
            continue
        computed, next_result = next(islice(results, at - next_result, None)), at + 1
        for formula, cell in zip(row, computed, strict=True):
            if formula.data_type == "f" and cell.value in unsaved and cell.data_type == "n":
                raise Refused(
                    f"the formula in cell {formula.coordinate} of sheet {title!r} has no saved result; open the"
                    " workbook in a spreadsheet program, and save it"
                )
        yield computed


def write_sheet(path: str, title: str, target: Path, max_columns: int, decimal: str) -> list[str]:
    """Returns notes on the currencies, which only the cells' formats show."""
    lines, formats = [], defaultdict(set)
    for row in computed_rows(path, title):
        cells = [spelling(cell, decimal) for cell in row]
        for cell in row:
            if type(cell.value) in (int, float):
                formats[cell.column_letter].add((cell.number_format or "").replace("\\", ""))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > max_columns:
            raise Refused(f"sheet {title!r} has more than the limit of {max_columns} columns")
        csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
        lines.append((line.getvalue()[:-1], len(cells)))
    width = max((count for _, count in lines), default=0)
    with target.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{text}{',' * (width - count if count else 0)}\n" for text, count in lines or [("", 0)])
    currencies = {
        column: sorted({(match[1] or match[2])[:10] for each in own if (match := _CURRENCY.search(each))})
        for column, own in formats.items()
    }
    mixed = [(column, signs[:5]) for column, signs in currencies.items() if len(signs) > 1]
    return [f"column {column} shows amounts in {signs}, which are read as plain numbers" for column, signs in mixed[:5]]


def notes_on_rows(sheet: Any) -> list[str]:
    """openpyxl does not tell these things while it streams."""
    with sheet._get_source() as source:
        xml = source.read()
    notes = []
    if _HIDDEN_ROW.search(xml):
        notes.append("the sheet has rows that are hidden or filtered out, and they count as data")
    if merged := _MERGED_ROWS.search(xml):
        notes.append(f"a merged cell such as {merged[1].decode()} has its value only in its first row")
    return notes


def convert(path: str, wanted: list[str], max_columns: int, decimal: str) -> dict[str, Any]:
    """The titles and notes of the sheets that were written, or why none was."""
    with Path(path).open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True).worksheets
        titles = [sheet.title for sheet in sheets]
        for sheet in sheets:
            sheet.reset_dimensions()
        notes = {sheet.title: notes_on_rows(sheet) for sheet in sheets}
        shown = [
            sheet.title
            for sheet in ([] if wanted else sheets)
            if sheet.sheet_state == "visible" and any(value is not None for row in sheet.values for value in row)
        ]
    listed = ", ".join(map(repr, (shown or titles)[:30]))
    try:
        if not titles:
            raise Refused("the workbook is damaged, or has no sheet of cells; save it again as xlsx or CSV")
        if not wanted and len(shown) != 1:
            raise Refused(
                f"the workbook has {len(shown) or 'no'} visible sheets with cells; give --sheet, from {listed}"
            )
        chosen: list[tuple[str, list[str]]] = []
        for name in wanted or shown:
            # Excel does not tell titles apart by their case.
            alike = [title for title in titles if title.strip().casefold() == name.strip().casefold()]
            if not alike:
                raise Refused(f"there is no sheet {name!r}; give --sheet, from {listed}")
            title, target = name if name in alike else alike[0], Path("/out", str(len(chosen)))
            chosen.append((title, notes[title] + write_sheet(path, title, target, max_columns, decimal)))
    except Refused as refusal:
        return {"refusal": str(refusal)}
    return {"sheets": chosen}
