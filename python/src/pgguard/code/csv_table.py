"""Where the table is among a file's records: its header, its rows, and the words that stand around them."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high

import numpy as np

from pgguard.code.csv_cells import YEAR, as_date, as_number
from pgguard.code.csv_labels import label_of
from pgguard.code.csv_records import MAX_COLUMNS, Positions, Record, Records, listed
from pgguard.code.read_options import ReadOptions, UnreadableCsv

_SAMPLE_RECORDS = 100
_WIDTH_RECORDS = 500
_MAX_TITLES = 30
_TAIL_RECORDS = 20
_UNIT = re.compile(r"[-–%$€£¥]|\[.{1,15}\]|\(\D{1,15}\)|°[CF]|[kmc]?[gm]|m?[sl]|h|min|kWh?|pcs|USD|EUR|GBP|CHF")
_REMARK = re.compile(
    r"[#*©]|(source|notes?|quelle|stand|fonte|notas?|obs)\b.*:"
    r"|(generated|exported|printed|created|end of|gerado|emitido)\b|\(?\d+ (rows?|records?|registros?)\b",
    re.IGNORECASE,
)


@dataclass
class CsvTable:
    records: Records
    options: ReadOptions
    notes: list[str]
    header: Record | None
    width: int
    rows: Positions  # Of the records that are data, as far as is known.
    titles: list[Record] = field(default_factory=list)

    def skip(self, positions: Positions | list[int], why: str) -> None:
        """Leaves these rows out, unless the user keeps them."""
        if len(skipped := self._unless_kept(positions)):
            self.rows = self.rows[~np.isin(self.rows, skipped)]
            self.note(skipped, f"skipped {why}")
            if not len(self.rows):
                raise UnreadableCsv(f"no row is left: {self.notes[-1]}; --keep-row keeps one")

    def doubt(self, positions: Positions | list[int], what: str) -> None:
        """For rows that may or may not be data."""
        doubtful = self._unless_kept(positions)
        if self.options.doubtful_rows == "skip":
            self.skip(doubtful, f"what may be {what}")
        elif self.options.doubtful_rows == "keep":
            self.note(doubtful, f"kept what may be {what}")
        elif len(doubtful):
            line, rows = self.records.lines[doubtful[0]], listed(doubtful, self.records.__getitem__)
            raise UnreadableCsv(
                f"{rows} may be data or {what}; give --doubtful-rows keep or --doubtful-rows skip,"
                f" or for one row --keep-row {line} or --skip-row {line}"
            )

    def note(self, positions: Positions | list[int], words: str) -> None:
        if len(positions):
            self.notes.append(f"{words}, {listed(positions, self.records.__getitem__)}")

    def _unless_kept(self, positions: Positions | list[int]) -> Positions:
        rows = np.asarray(positions, np.intp)
        return rows[~np.isin(self.records.lines[rows], [*self.options.keep_rows])]


def find_table(records: Records, options: ReadOptions, notes: list[str]) -> CsvTable:
    separator = records.separator.encode()
    is_blank = records.matching(rb'(?:[ \t%s]|""|\xc2\xa0)*+' % re.escape(separator), b'\n \t"\xc2\xa0' + separator)
    filled = np.flatnonzero(~is_blank)
    for line in {options.header_row or None, *options.keep_rows, *options.skip_rows} - {None}:
        if line not in records.lines[filled]:
            raise UnreadableCsv(f"an option names line {line}, but no row with text begins there")
    unwanted = np.isin(records.lines[filled], [*options.skip_rows])
    candidates = filled[~unwanted & (records.lines[filled] >= (options.header_row or 0))]
    sample = [record for at in candidates[:_SAMPLE_RECORDS] if (record := records[at]).filled]
    if not sample:
        raise UnreadableCsv("the file is empty")

    start = _count_titles(sample) if options.header_row is None else 0
    first, header = sample[start], None if options.header_row == 0 else sample[start]
    rows = candidates[candidates >= first.position + bool(header)]
    if not len(rows):
        raise UnreadableCsv(f"there are no rows below {header}; give --no-header if that is data")
    # Unnamed columns at the end count only if the first rows have as many cells.
    width, cells = first.reach, min(len(record.cells) for record in sample[start : start + 2])
    if cells > width:
        width = max([width, *(reach for at in rows[:_WIDTH_RECORDS] if (reach := records[at].reach) <= cells)])
    if not header and options.short_rows:
        width = int(records.widths[rows].max())
    if width > MAX_COLUMNS:
        raise UnreadableCsv(f"line {first.line} has more than the limit of {MAX_COLUMNS} columns")

    table = CsvTable(records, options, notes, header, width, rows, sample[:start])
    table.note(filled[~unwanted & (filled < first.position)], "skipped what is above the table")
    table.note(filled[unwanted], "skipped as told")
    if header and width > 1:
        spelling = records.data[records.starts[header.position] : records.ends[header.position]]
        # Files that were joined keep their byte order marks.
        is_repeat = records.matching(
            rb"(?:\xef\xbb\xbf)?" + re.escape(spelling), b"\xef\xbb" + spelling[:2] + spelling[-1:]
        )
        table.skip(rows[is_repeat[rows]], "repeats of the header")
    below = [record for record in sample[start:] if record.cells != first.cells]
    table.skip([below[0].position] if header and _is_units_row(below[:3]) else [], "the columns' units")
    _skip_footers(table)
    _check_widths(table, first)
    return table


def _check_widths(table: CsvTable, first: Record) -> None:
    records, rows = table.records, table.rows
    short = rows[records.widths[rows] < table.width]
    record, fix = next(records.overflowing(rows, table.width), None), "correct the line, or give"
    if not record and len(short) and not table.options.short_rows:
        record, fix = records[short[0]], "give --short-rows if its last cells are empty,"
    if record:
        raise UnreadableCsv(
            f"{record} has {len(record.cells)} cells, but line {first.line} has {table.width}; {fix} --skip-row"
            f" {record.line}, --header-row if that is not line {first.line}, or --separator if it is not"
            f" {records.separator!r}"
        )
    table.note(short, "took the last cells of short rows for empty")


def _count_titles(sample: list[Record]) -> int:
    """A title is much emptier than the rows, or somewhat emptier and set apart from them."""
    usual = max(median_high(len(record.filled) for record in sample), min(2, len(sample[-1].filled)))
    width = median_high(len(record.cells) for record in sample)
    if all(len(record.filled) == 1 for record in sample):
        return _count_titles_of_one_column(sample)
    start = 0
    for at, (record, below) in enumerate(pairwise(sample[: _MAX_TITLES + 1])):
        filled = record.filled
        if len(filled) >= usual and not (filled[0].startswith("#") and len(record.cells) != width):
            break
        if not record.cells[0].strip() and below.cells[0].strip() and len(filled) == len(below.filled) - 1:
            break  # A header whose first column has no name.
        is_emptier = len(filled) < len(below.filled) and len(filled) * 2 <= usual
        names_follow = all(YEAR.fullmatch(text) or not _is_value(text) for text in below.filled)
        if (
            len(filled) == 1
            or filled[0].startswith("#")
            or filled[0].endswith(":")
            or (names_follow and (is_emptier or _has_gap(record, below)))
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
            f"{sample[0]} may be a title or the only column's name; give --header-row {sample[0].line} if it is the"
            f" name, or else --header-row {sample[1].line}"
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


def _skip_footers(table: CsvTable) -> None:
    tail = [record for at in table.rows[-_TAIL_RECORDS:] if (record := table.records[at]).filled]
    footers: list[int] = []
    unsure: list[int] = []
    while len(tail) > 1 and (verdict := _is_footer(table, tail[-1], tail[:-1])) is not False:
        (footers if verdict else unsure).insert(0, tail.pop().position)
    table.skip(footers, "what is below the table")
    table.doubt(unsure, "a remark")


def _is_footer(table: CsvTable, record: Record, above: list[Record]) -> bool | None:
    """None if the file does not decide."""
    label, *rest = record.filled
    rows = [row for row in above if len(row.filled) > 1] or above
    short = len(record.cells) < table.width and not table.options.short_rows
    # A row of full width with one word in it is data with missing values.
    prose = " " in label or ":" in label
    if _REMARK.match(label) and (short or (prose and not rest)) and not any(_REMARK.match(r.filled[0]) for r in rows):
        return True
    if rest or table.width == 1 or _is_value(label) or not record.cells[0].strip():
        return False
    if (short or prose) and (all(_is_value(row.cells[0].strip()) for row in rows) or label_of(rows[-1].filled[0])):
        return True
    set_apart = _has_gap(rows[-1], record) and not (len(rows) > 1 and _has_gap(rows[-2], rows[-1]))
    if short and (len(label.split()) > 3 or not any(map(str.isalnum, label)) or (prose and set_apart)):
        return True
    return None if prose and set_apart else False
