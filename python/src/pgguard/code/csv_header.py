"""Whether the first row is a header, and the names that it gives."""

import unicodedata
from collections.abc import Collection

from pgguard.code.csv_cells import YEAR, as_date, as_number, is_missing
from pgguard.code.csv_records import cut
from pgguard.code.csv_survey import Survey
from pgguard.code.csv_table import CsvTable
from pgguard.code.read_options import UnreadableCsv


def check_header(table: CsvTable, surveys: list[Survey]) -> None:
    """A first row taken for the header would be missing from every answer."""
    header, separator = table.header, table.records.separator
    if not header or table.options.header_row:
        return
    typed = [
        (cell.strip(), survey) for cell, survey in zip(header.cells, surveys, strict=False) if survey.is_mostly_values
    ]
    names = [text for text, _ in typed if text and not is_missing(text)]
    values = [text for text, survey in typed if (as_date(text) if survey.dates else as_number(text))]
    # Years, or a count from 0 or 1, are names.
    are_names = all(map(YEAR.fullmatch, names)) or (
        len(names) > 2 and names in ([str(first + at) for at in range(len(names))] for first in (0, 1))
    )
    if values and values == names and not are_names:
        raise UnreadableCsv(
            f"{header} looks like data; give --no-header if it is, --header-row {header.line} if it is not, or"
            f" --separator if that is not {separator!r}"
        )
    # A list of names like `Doe, Jane` also splits evenly, and its header then looks like a title.
    title = table.titles[0] if len(table.titles) == 1 and table.records.separator_is_guessed else None
    if title and not typed and table.width == 2 and len(title.cells) == 1 and title.position + 1 == header.position:
        raise UnreadableCsv(
            f"{title} may be a title or the only column's name; give --separator {separator!r} for two columns, or"
            f" --separator {';' if separator == ',' else ','!r} for one"
        )
    below = table.records[table.rows[0]]
    are_named_below = [
        survey.counts["word"] == 1 and survey.word and survey.word.line == below.line for _, survey in typed
    ]
    # One column is enough below a gap, which a pivot table leaves under its filter.
    if all(are_named_below) and len(typed) >= (1 if below.position > header.position + 1 else 2):
        raise UnreadableCsv(
            f"{below} may be a second row of names; give --header-row {below.line} to use those, --skip-row"
            f" {below.line} to leave them out, or --header-row {header.line} if they are data"
        )
    is_led_by_gap = not below.cells[0].strip() and surveys[0].counts["empty"] == 1
    if is_led_by_gap and len(below.filled) > 1 and not any(as_number(text) or as_date(text) for text in below.filled):
        table.note([below.position], "kept as data what may be a second row of names (--skip-row leaves it out)")
    if values or not names:
        table.note([header.position], "took for the header what may be data (--no-header changes that)")


def unused_name(base: str, taken: Collection[str]) -> str:
    name, copy = base, 1
    while name in taken:
        copy += 1
        name = f"{base}_{copy}"
    return name


def column_names(table: CsvTable, surveys: list[Survey]) -> dict[int, str]:
    """By position, and distinct. A column with neither a name nor a value has none."""
    names: dict[int, str] = {}
    for at, survey in enumerate(surveys):
        written = " ".join(unicodedata.normalize("NFC", table.header.cells[at]).split()) if table.header else ""
        if not written and survey.counts["empty"] == len(table.rows):
            continue
        name = unused_name(cut(written) or f"column_{at + 1}", names.values())
        if table.header and name != written:
            table.notes.append(f"named column {at + 1} {name!r}: its name is empty, repeated or too long")
        names[at] = name
    return names
