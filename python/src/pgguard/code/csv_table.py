"""Where the table is among a file's records: its header, its rows, and what stands around them."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high

from pgguard.code.csv_cells import MISSING, as_date, as_number, number_value
from pgguard.code.csv_columns import Survey
from pgguard.code.csv_records import Record, Source, UnreadableCsv, cut, shown

MAX_COLUMNS = 500

_MAX_TITLES = 30
_MAX_FOOTERS = 10
_FIRST_ROWS = 5
_TOTAL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt(summe)?|insgesamt|razem)"
    r"( général| general)?( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[-–%$€£¥]|\[.{1,15}\]|\(\D{1,15}\)|°[CF]|[kmc]?[gm]|m?[sl]|h|min|kWh?|pcs|USD|EUR|GBP|CHF")
_REMARK = re.compile(
    r"[#*©]|(source|notes?|quelle|stand)\b.*:|(generated|exported|printed|created|end of)\b|\(?\d+ (rows?|records?)\b",
    re.IGNORECASE,
)


@dataclass
class CsvTable:
    source: Source
    header: Record
    surveys: list[Survey]
    notes: list[str]
    kept: list[int] = field(default_factory=list)  # The positions of the columns that have a name or a value.
    rows: int = 0
    first_rows: list[Record] = field(default_factory=list)
    last_position: int = 0
    empty_rows: list[int] = field(default_factory=list)  # Those that pandas does not skip by itself.
    repeated_headers: list[int] = field(default_factory=list)
    units_row: int | None = None
    has_footer: bool = False
    has_extra_cells: bool = False
    spaced: bool = False
    inner_total: Record | None = None

    @property
    def width(self) -> int:
        return len(self.surveys)

    def add(self, record: Record) -> None:
        cells = record.cells
        if len(cells) != len(self.header.cells):
            self.has_extra_cells = True
        if len(cells) < self.width or any(cell.strip() for cell in cells[self.width :]):
            raise UnreadableCsv(
                f"line {record.line}: {_shown(self.source, record)} has {len(cells)} cells, but the header on line"
                f" {self.header.line} has {self.width}; correct the line, or give --separator if it is not"
                f" {self.source.separator!r}"
            )
        for survey, cell in zip(self.surveys, cells, strict=False):
            survey.add(record.line, cell)
        if not self.inner_total and _TOTAL.fullmatch(cells[0].strip()):
            self.inner_total = record
        if self.rows < _FIRST_ROWS:
            self.first_rows.append(record)
        self.rows += 1
        self.last_position = record.position
        self.spaced |= record.spaced


def find_table(source: Source) -> CsvTable:
    sample = source.sample()
    if not sample:
        raise UnreadableCsv("the file is empty")
    start = _count_titles(sample)
    header = sample[start]
    # Unnamed columns at the end count only if the first rows have as many cells.
    named = _reach(header)
    width = max(named, min(len(record.cells) for record in sample[start : start + 2]))
    if width > named:
        width = max(named, *(_reach(record) for record in sample[start:] if _reach(record) <= width))
    if width > MAX_COLUMNS:
        raise UnreadableCsv(f"line {header.line} has {width} columns, and the limit is {MAX_COLUMNS}")
    notes = [f"skipped line {title.line} above the header: {_shown(source, title)}" for title in sample[:start]]
    table = CsvTable(source, header, [Survey() for _ in range(width)], notes, spaced=header.spaced)
    below = [record for record in sample[start:] if record.cells != header.cells]
    if _is_units_row(below[:3]):
        units = below[0]
        table.units_row = units.position
        notes.append(f"skipped line {units.line}, which holds the columns' units: {_shown(source, units)}")
    _read_rows(table)
    if not table.rows:
        raise UnreadableCsv(f"line {header.line}: there are no rows below the header {_shown(source, header)}")
    _check_header(table)
    if start == 1 and source.separator_is_guessed:
        _check_not_one_column(table, sample[0])
    _name_columns(table)
    return table


def _shown(source: Source, record: Record) -> str:
    return shown(source.separator.join(record.cells[: _reach(record)]))


def _reach(record: Record) -> int:
    return max(at for at, cell in enumerate(record.cells) if cell.strip()) + 1


def _count_titles(sample: list[Record]) -> int:
    """A title is much emptier than the rows, or somewhat emptier and set apart from them."""
    usual = max(median_high(len(record.filled) for record in sample), min(2, len(sample[-1].filled)))
    width = median_high(len(record.cells) for record in sample)
    if usual == 1 and all(len(record.filled) == 1 for record in sample):
        return _count_titles_of_one_column(sample)
    start = 0
    for at, (record, below) in enumerate(pairwise(sample[: _MAX_TITLES + 1])):
        filled = record.filled
        if len(filled) >= usual and not (filled[0].startswith("#") and len(record.cells) != width):
            break
        if not record.cells[0].strip() and below.cells[0].strip() and len(filled) == len(below.filled) - 1:
            break  # A header whose first column has no name.
        if (
            len(filled) == 1
            or filled[0].startswith("#")
            or filled[0].endswith(":")
            or (len(filled) < len(below.filled) and not any(map(_is_value, below.filled)) and len(filled) * 2 <= usual)
            or (_has_gap(record, below) and not any(map(_is_value, below.filled)))
            or (len(record.cells) < width and any(map(_is_value, filled)))
        ):
            start = at + 1
        elif len(filled) > 2:
            break
    return start


def _count_titles_of_one_column(sample: list[Record]) -> int:
    """Only a gap shows them, and only values show where the header is."""
    gaps = [at for at in range(1, min(len(sample), 5)) if _has_gap(sample[at - 1], sample[at])]
    if len(gaps) != 1 or gaps[0] + 1 == len(sample) or _is_value(sample[gaps[0]].filled[0]):
        return 0
    [start] = gaps
    if _is_value(sample[start + 1].filled[0]):
        return start
    if start == 1:
        raise UnreadableCsv(
            f"line {sample[0].line}: {shown(sample[0].filled[0])} may be a title or the only column's name;"
            " delete the title, or the empty line below the name"
        )
    return 0


def _has_gap(above: Record, below: Record) -> bool:
    return below.position > above.position + 1


def _is_value(text: str) -> bool:
    return bool(as_number(text) or as_date(text))


def _is_units_row(rows: list[Record]) -> bool:
    """The first row holds nothing but units, and one of them stands above numbers."""
    return (
        len(rows) > 1
        and all(_UNIT.fullmatch(text) for text in rows[0].filled)
        and any(
            unit.strip() and all(as_number(cell.strip()) for cell in below)
            for unit, *below in zip(*(row.cells for row in rows), strict=False)
        )
        and not any(_UNIT.fullmatch(text) for row in rows[1:] for text in row.filled[:1])
    )


def _read_rows(table: CsvTable) -> None:
    """The last records wait until the rows above show whether they belong to the table."""
    tail: deque[Record] = deque()
    for record in table.source.records():
        if record.position <= table.header.position or record.position == table.units_row:
            continue
        if not "".join(record.cells).strip():
            if record.cells:
                table.empty_rows.append(record.position)
        elif record.cells == table.header.cells and table.width > 1:
            table.repeated_headers.append(record.position)
        else:
            tail.append(record)
            if len(tail) > _MAX_FOOTERS:
                table.add(tail.popleft())
    end = len(tail)
    while end > 1 and _is_footer(table, tail[end - 1], list(tail)[: end - 1]):
        end -= 1
    for at, record in enumerate(tail):
        if at < end:
            table.add(record)
        else:
            table.has_footer = True
            table.notes.append(f"skipped line {record.line} below the data: {_shown(table.source, record)}")
    if table.empty_rows:
        table.notes.append(f"skipped empty rows: {len(table.empty_rows)}")
    if table.repeated_headers:
        table.notes.append(f"skipped repeats of the header: {len(table.repeated_headers)}")
    if total := table.inner_total:
        table.notes.append(f"kept line {total.line} as data, though it may be a total: {_shown(table.source, total)}")
    table.has_footer |= any(at > table.last_position for at in table.empty_rows + table.repeated_headers)
    table.empty_rows = [at for at in table.empty_rows if at < table.last_position]
    table.repeated_headers = [at for at in table.repeated_headers if at < table.last_position]


def _is_footer(table: CsvTable, record: Record, above: list[Record]) -> bool:
    label, *rest = record.filled
    rows = [row for row in above if len(row.filled) > 1] or above
    set_apart = _has_gap(rows[-1], record) and not (len(rows) > 1 and _has_gap(rows[-2], rows[-1]))
    only_numbers = all(as_number(text) or text.lower() in MISSING for text in rest)
    if _TOTAL.fullmatch(label) and only_numbers and (rest or table.width > 1):
        if set_apart or _adds_up(table, record) or _breaks_pattern(record, rows):
            return True
        if table.inner_total or any(row.filled[0] == label for row in above):
            return False
        raise UnreadableCsv(
            f"line {record.line}: {_shown(table.source, record)} looks like a total, but is not the sum of the rows"
            " above; delete the line, or rename it if it is data"
        )
    if as_number(label) and only_numbers and not record.cells[0].strip():
        return len(rows) > 1 and all(row.cells[0].strip() for row in rows) and _adds_up(table, record)
    short = len(record.cells) < table.width
    # A row of full width with one word in it is data with missing values.
    prose = " " in label or ":" in label
    if _REMARK.match(label) and (short or (prose and not rest)) and not any(_REMARK.match(r.filled[0]) for r in rows):
        return True
    if rest or table.width == 1 or _is_value(label) or not record.cells[0].strip():
        return False
    among_values = all(_is_value(row.cells[0].strip()) for row in rows)
    if short and (among_values or len(label.split()) > 3 or not any(map(str.isalnum, label))):
        return True
    return prose and (among_values or set_apart)


def _breaks_pattern(record: Record, rows: list[Record]) -> bool:
    """It has no value in a column where the rows above all have one, or lacks a text that they all have."""
    for at, cell in enumerate(record.cells):
        column = [row.cells[at].strip() for row in rows if at < len(row.cells)]
        if all(column) and not _is_value(cell.strip()) and (not cell.strip() or all(map(_is_value, column))):
            return True
    return False


def _adds_up(table: CsvTable, total: Record) -> bool:
    """One of its numbers is the sum of its column, under either decimal mark."""
    rest = {
        (at, mark): number_value(cell.strip(), mark)
        for at, cell in enumerate(total.cells)
        if (number := as_number(cell.strip()))
        for mark in number.marks
    }
    rest = {key: value for key, value in rest.items() if value}
    for record in table.source.records():
        if table.header.position < record.position < total.position:
            for at, mark in rest:
                text = record.cells[at].strip() if at < len(record.cells) else ""
                if (number := as_number(text)) and mark in number.marks:
                    rest[at, mark] -= number_value(text, mark)
    return any(abs(value) < 0.005 for value in rest.values())


def _check_header(table: CsvTable) -> None:
    """A first row taken for the header would be missing from every answer."""
    typed = [
        (cell.strip(), survey.kind)
        for cell, survey in zip(table.header.cells, table.surveys, strict=False)
        if survey.kind in ("number", "date") and cell.strip()
    ]
    if not typed or not all(as_number(text) if kind == "number" else as_date(text) for text, kind in typed):
        return
    # Years or a count from 0 or 1 are names.
    names = [text for text, _ in typed]
    if all(re.fullmatch(r"(19|20)\d\d", name) for name in names) or (
        len(names) > 2 and names in ([str(first + at) for at in range(len(names))] for first in (0, 1))
    ):
        table.notes.append(f"took line {table.header.line} for the header: {_shown(table.source, table.header)}")
        return
    raise UnreadableCsv(
        f"line {table.header.line}: {_shown(table.source, table.header)} looks like data; put a row with a name for"
        f" each column above it, or give --separator if it is not {table.source.separator!r}"
    )


def _check_not_one_column(table: CsvTable, title: Record) -> None:
    """A list of names like `Doe, Jane` also splits evenly, and its header then looks like a title."""
    all_text = all(survey.kind == "text" for survey in table.surveys)
    if all_text and table.width == 2 and len(title.cells) == 1 and not _has_gap(title, table.header):
        separator = table.source.separator
        raise UnreadableCsv(
            f"line {title.line}: {_shown(table.source, title)} may be a title or the only column's name; give"
            f" --separator {separator!r} for two columns, or --separator {';' if separator == ',' else ','!r} for one"
        )


def _name_columns(table: CsvTable) -> None:
    taken: set[str] = set()
    for at, (cell, survey) in enumerate(zip(table.header.cells, table.surveys, strict=False)):
        written = " ".join(cell.split())
        if not written and survey.is_empty:
            continue
        name = base = cut(written) or f"column_{at + 1}"
        copy = 1
        while name in taken:
            copy += 1
            name = f"{base}_{copy}"
        if name != written:
            table.notes.append(f"named column {at + 1} {name!r}: its name is empty, repeated or too long")
        taken.add(name)
        survey.name = name
        table.kept.append(at)
