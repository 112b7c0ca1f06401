"""The pandas code that reads a table. Text from the file enters it only through repr."""

from collections import defaultdict

import numpy as np

from pgguard.code.csv_cells import ISO
from pgguard.code.csv_columns import CsvColumn, common_decimal
from pgguard.code.csv_table import CsvTable

_MAX_LISTED_ROWS = 40
# read_csv parses a date anew each time that it meets it, which is slow for all but ISO 8601.
_MAX_PARSED_DATES = 50_000
# pandas takes these endings for compression.
_ARCHIVES = (".gz", ".bz2", ".zip", ".xz", ".zst", ".tar")


def row_arguments(table: CsvTable, names: list[str]) -> list[str] | None:
    """What makes read_csv find just the table's rows in the file itself; None if no short call can."""
    records, rows, header = table.records, table.rows, table.header
    widths = records.widths[rows]
    is_named = bool(header and header.cells == names and (widths == len(names)).all())
    other = np.arange(len(records.ends)) < rows[-1]
    other[rows] = False
    if header and is_named:
        other[header.position] = False
    skipped = np.flatnonzero(other & (records.ends > records.starts)).tolist()
    is_even = table.width <= widths.min() == widths.max()
    if len(skipped) > _MAX_LISTED_ROWS or records.spans_lines(other) or not is_even:
        return None
    arguments = [f"skiprows={skipped}"] * bool(skipped) + ["header=None", f"names={names!r}"] * (not is_named)
    return arguments + [f"nrows={len(rows)}"] * bool((records.ends > records.starts)[rows[-1] + 1 :].any())


def write_read_code(variable: str, name: str, arguments: list[str], columns: list[CsvColumn], rows: int) -> str:
    """`arguments` say where the rows and the columns are in /data/`name`."""
    decimal = common_decimal(columns)
    direct = [column for column in columns if column.pandas_reads(decimal)]
    direct = [column for column in direct if rows <= _MAX_PARSED_DATES or column.formats in ((), (ISO,))]
    converted = [column for column in columns if column not in direct]

    arguments = [repr(f"/data/{name}"), *arguments, *["compression=None"] * name.lower().endswith(_ARCHIVES)]
    if decimal == "," and any(column.decimal for column in direct):
        arguments.append("decimal=','")
    if any(column.grouped for column in direct):
        arguments.append("thousands='.'" if decimal == "," else "thousands=','")
    # pandas 2 turns dates into nanoseconds if they have a dtype too.
    if texts := [column for column in columns if column.kind == "text" or column in converted]:
        types = ", ".join(f"{column.name!r}: str" for column in texts)
        arguments.append("dtype=str" if texts == columns else f"dtype={{{types}}}")
    if formats := {column.name: column.formats[0] for column in direct if column.kind == "date"}:
        arguments += [f"parse_dates={list(formats)!r}", f"date_format={formats!r}"]
    missing = {column.name: ["", *(column.missing if column in direct else ())] for column in columns}
    arguments.append("keep_default_na=False")
    arguments.append(f"na_values={missing!r}" if any(column.missing for column in direct) else "na_values=['']")

    lines = ["import pandas as pd", f"{variable} = pd.read_csv({', '.join(arguments)})"]
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for column in converted:
        alike[_conversion(column, f"{variable}[name]")].append(column.name)
    for steps, names in alike.items():
        lines += [f"for name in {names!r}:", *(f"    {step}" for step in steps)]
    return "\n".join(lines) + "\n"


def _conversion(column: CsvColumn, cells: str) -> tuple[str, ...]:
    """Statements that turn the text in `cells` into the column's type, each distinct text once."""
    normalize = "" if column.survey.is_normal else ".str.normalize('NFC')"
    steps = [f"text = pd.Index({cells}.dropna().unique()).to_series(){normalize}.str.strip()"]
    steps.append(f"text = text.mask(text.isin({['', *column.missing]!r}))")
    edits = list(column.edits)
    if column.kind == "number" and (column.survey.is_decorated or column.grouped):
        edits.append((f"[^-+0-9eE{column.decimal or '.'}]+", ""))
    if column.decimal == ",":
        edits.append((",", "."))
    if edits:
        steps += [f"for old, new in {edits!r}:", "    text = text.str.replace(old, new, regex=True)"]
    if column.kind == "number":
        value = "pd.to_numeric(text)"
    elif len(column.formats) == 1:
        value = f"pd.to_datetime(text, format={column.formats[0]!r})"
    elif column.formats:
        # pandas' ISO8601 takes 01.02.03 for a year first, so it gets only what the others leave.
        ordered = sorted(column.formats, key=lambda pattern: pattern == ISO)
        first, *others = (f"pd.to_datetime(text, format={pattern!r}, errors='coerce')" for pattern in ordered)
        value = first + "".join(f".fillna({other})" for other in others)
    elif column.kind == "boolean":
        value = "text.str.lower().map({'true': True, 'false': False})"
    else:
        value = "text.str.strip()" if column.edits else "text"
    return (*steps, f"{cells} = {cells}.map({value})")
