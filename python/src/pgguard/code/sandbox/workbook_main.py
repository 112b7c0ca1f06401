"""Runs inside the sandbox: writes a workbook's sheets as CSV, to /out/0, /out/1 and so on."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl


class Refused(Exception):
    pass


def spelling(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, float):
        # Excel keeps 15 digits. A fourth decimal shows that the point is no thousands separator.
        return re.sub(r"^(-?\d+\.\d{3})$", r"\g<1>0", re.sub(r"^(-?\d)e", r"\1.0e", f"{value:.15g}"))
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


def write_sheet(path: str, title: str, target: Path, max_columns: int) -> None:
    lines = []
    for row in computed_rows(path, title):
        cells = [spelling(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > max_columns:
            raise Refused(f"sheet {title!r} has more than the limit of {max_columns} columns")
        csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
        lines.append((line.getvalue()[:-1], len(cells)))
    width = max((count for _, count in lines), default=0)
    with target.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{text}{',' * (width - count if count else 0)}\n" for text, count in lines or [("", 0)])


def hides_rows(sheet: Any) -> bool:
    """openpyxl does not tell that while it streams."""
    with sheet._get_source() as source:
        return bool(re.search(rb"""<(?:\w+:)?row\b[^>]*\shidden=["'](?:1|true)""", source.read()))


def convert(path: str, wanted: list[str], max_columns: int) -> dict[str, Any]:
    """The titles of the sheets that were written and of those that hide rows, or why none was written."""
    with Path(path).open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True).worksheets
        titles = [sheet.title for sheet in sheets]
        for sheet in sheets:
            sheet.reset_dimensions()
        hiding = [sheet.title for sheet in sheets if hides_rows(sheet)]
        shown = [
            sheet.title
            for sheet in ([] if wanted else sheets)
            if sheet.sheet_state == "visible" and any(value is not None for row in sheet.values for value in row)
        ]
    listed = ", ".join(map(repr, (shown or titles)[:30]))
    try:
        if not wanted and len(shown) != 1:
            raise Refused(
                f"the workbook has {len(shown) or 'no'} visible sheets with cells; give --sheet, from {listed}"
            )
        chosen = []
        for name in wanted or shown:
            # Excel does not tell titles apart by their case.
            alike = [title for title in titles if title.strip().casefold() == name.strip().casefold()]
            if not alike:
                raise Refused(f"there is no sheet {name!r}; give --sheet, from {listed}")
            chosen.append(name if name in alike else alike[0])
            write_sheet(path, chosen[-1], Path("/out", str(len(chosen) - 1)), max_columns)
    except Refused as refusal:
        return {"refusal": str(refusal)}
    return {"titles": chosen, "hiding": hiding}
