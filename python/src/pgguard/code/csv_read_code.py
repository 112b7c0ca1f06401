"""The pandas code that reads a table. Text from the file enters it only through repr."""

from collections import defaultdict

from pgguard.code.csv_cells import ISO, ISO_WITH_ZONE
from pgguard.code.csv_columns import CsvColumn
from pgguard.code.csv_table import CsvTable

# More empty rows than this are filtered out instead of listed.
_MAX_LISTED_ROWS = 20
# pandas takes these endings for compression.
_ARCHIVES = (".gz", ".bz2", ".zip", ".xz", ".zst", ".tar")


def write_read_code(table: CsvTable, columns: list[CsvColumn], name: str) -> str:
    filtered = len(table.empty_rows) + len(table.repeated_headers) > _MAX_LISTED_ROWS
    decimal = next((column.decimal for column in columns if column.decimal), ".")
    direct = [column for column in columns if not filtered and _pandas_reads(column, decimal)]
    converted = [column for column in columns if column not in direct]

    # skiprows can lose count in a quoted line break, so such titles are skipped line by line.
    by_hand = table.header.line != table.header.position + 1
    opening, arguments = _opening(table, name, by_hand)
    arguments += _shape_arguments(table, columns, filtered, table.header.position if by_hand else 0)
    if decimal == "," and any(column.decimal for column in direct):
        arguments.append("decimal=','")
    if any(column.grouped for column in direct):
        arguments.append("thousands='.'" if decimal == "," else "thousands=','")
    if texts := [column for column in columns if column.kind in ("text", "date") or column in converted]:
        types = ", ".join(f"{column.name!r}: str" for column in texts)
        arguments.append("dtype=str" if texts == columns else f"dtype={{{types}}}")
    if formats := {column.name: column.formats[0] for column in direct if column.kind == "date"}:
        arguments += [f"parse_dates={list(formats)!r}", f"date_format={formats!r}"]
    missing = {column.name: ["", *(column.missing if column in direct else ())] for column in columns}
    arguments.append("keep_default_na=False")
    arguments.append(f"na_values={missing!r}" if any(column.missing for column in direct) else "na_values=['']")

    lines = ["import pandas as pd", *opening, f"df = pd.read_csv({', '.join(arguments)})"]
    if filtered:
        lines.append("df = df[df.fillna('').apply(lambda cells: cells.str.strip() != '').any(axis=1)]")
        if table.repeated_headers:
            lines.append("df = df[(df.fillna('') != df.fillna('').iloc[0]).any(axis=1)]")
        else:
            lines.append("df = df.iloc[1:]")
        lines.append("df = df.reset_index(drop=True)")
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for column in converted:
        alike[_conversion(column)].append(column.name)
    for steps, names in alike.items():
        lines += [f"for name in {names!r}:", *(f"    {step}" for step in steps)]
    return "\n".join(lines) + "\n"


def _pandas_reads(column: CsvColumn, decimal: str) -> bool:
    if column.padded:
        return False
    if column.kind == "date":
        return len(column.formats) == 1 and column.formats != (ISO_WITH_ZONE,)
    return not column.decorated and column.decimal in (None, decimal)


def _opening(table: CsvTable, name: str, by_hand: bool) -> tuple[list[str], list[str]]:
    """The statements before the call, and its first arguments."""
    source = table.source
    statements = []
    arguments = [repr(f"/data/{name}"), f"encoding={source.encoding!r}"]
    opened = f"open({', '.join(arguments)})"  # Python's own open turns every line ending into \n.
    if by_hand:
        statements = [f"file = {opened}", f"for _ in range({table.header.line - 1}):", "    file.readline()"]
        arguments = ["file"]
    elif source.odd_line_ends:
        arguments = [opened]
    arguments.append(f"sep={source.separator!r}")
    if name.lower().endswith(_ARCHIVES):
        arguments.append("compression=None")
    if table.spaced:
        arguments.append("skipinitialspace=True")
    return statements, arguments


def _shape_arguments(table: CsvTable, columns: list[CsvColumn], filtered: bool, consumed: int) -> list[str]:
    """pandas counts rows from the end of the `consumed` records."""
    names = [column.name for column in columns]
    # Before filtering the header is a row: pandas takes the width from the first row, which must not be blank.
    own_names = filtered or names != table.header.cells or table.has_extra_cells
    above = table.header.position - consumed + (own_names and not filtered)
    inner = [] if filtered else table.empty_rows + table.repeated_headers
    units = [] if table.units_row is None else [table.units_row]
    arguments = []
    if inner or units:
        arguments.append(f"skiprows={[*range(above), *sorted(at - consumed for at in inner + units)]}")
    elif above:
        arguments.append(f"skiprows={above}")
    if own_names:
        arguments += ["header=None", f"names={names!r}"]
    if len(names) != len(table.header.cells) or table.has_extra_cells or (filtered and table.empty_rows):
        arguments.append(f"usecols={table.kept!r}")
    if filtered:
        # Blank lines count as rows too, so that nrows is exact.
        rows = table.last_position - table.header.position + 1 - len(units)
        arguments += ["skip_blank_lines=False", f"nrows={rows}"]
    elif table.has_footer:
        arguments.append(f"nrows={table.rows}")
    return arguments


def _conversion(column: CsvColumn) -> tuple[str, ...]:
    """Statements that turn the text in df[name] into the column's type."""
    steps = ["text = df[name].str.strip()", f"text = text.mask(text.isin({['', *column.missing]!r}))"]
    if column.kind == "number":
        mark = column.decimal or "."
        if column.negated:
            steps.append("text = text.str.replace('−', '-').str.replace(r'^(.*)[-)]$', r'-\\1', regex=True)")
        if column.unit:
            steps.append(f"text = text.str.replace({column.unit!r}, '')")
        if column.decorated or column.grouped:
            steps.append(f"text = text.str.replace('[^-+0-9eE{mark}]', '', regex=True)")
        value = "pd.to_numeric(text.str.replace(',', '.'))" if mark == "," else "pd.to_numeric(text)"
    elif column.formats == (ISO_WITH_ZONE,):
        value = f"pd.to_datetime(text, format={ISO!r}, utc=True)"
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
        value = "text"
    return (*steps, f"df[name] = {value}")
