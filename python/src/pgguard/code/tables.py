"""The tables in the assistant's files, each with a variable of its own."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pgguard.code.csv_header import unused_name
from pgguard.code.csv_layout import CsvLayout, inspect_csv, layout_of
from pgguard.code.csv_records import Records
from pgguard.code.csv_table import find_table
from pgguard.code.policy import Policy
from pgguard.code.read_options import ReadOptions, UnreadableCsv, require_size
from pgguard.code.workbook import is_workbook, read_sheets


def inspect_files(
    files: Mapping[str, Path], options: Mapping[str, ReadOptions], policy: Policy
) -> dict[str, CsvLayout]:
    """By the file's name, with the sheet's for a workbook."""
    layouts: dict[str, CsvLayout] = {}
    variables: list[str] = []
    for name, path in files.items():
        own = options[name]
        wanted = [own.sheet] if isinstance(own.sheet, str) else own.sheet
        is_alone = len(files) == 1 and len(wanted) < 2
        scope = f"; an option after --for {name} is for this file alone" * (len(files) > 1)
        with _naming(name, scope):
            require_size("the file", path.stat().st_size, policy.limits)
            if not is_workbook(path):
                variables.append("df" if is_alone else _variable(Path(name).stem, variables))
                layouts[name] = inspect_csv(path.read_bytes(), name, own, variables[-1])
                continue
            sheets = read_sheets(path, wanted, own.decimal or ".", policy)
        for title, (data, notes) in sheets.items():
            label = f"{name}, sheet {title!r}"
            variables.append("df" if is_alone else _variable(title if len(sheets) > 1 else Path(name).stem, variables))
            with _naming(label, scope):
                layouts[label] = layout_of(find_table(Records(data, ",", is_sheet=True), own, notes), variables[-1])

    if any(own.sheet for own in options.values()) and layouts.keys() == files.keys():
        raise UnreadableCsv("--sheet: none of the files is a workbook")
    known = {column for layout in layouts.values() for column in layout.names}
    if unknown := {column for own in options.values() for column in own.text_columns} - known:
        raise UnreadableCsv(f"--text-column: there is no column {min(unknown)!r}")
    return layouts


@contextmanager
def _naming(label: str, scope: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableCsv(f"{label}: {error.strerror}") from None
    except UnreadableCsv as error:
        raise UnreadableCsv(f"{label}: {error}{scope * (' --' in str(error))}") from None


def _variable(name: str, taken: Collection[str]) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return unused_name("_".join(["df", *re.findall("[a-z0-9]+", letters.lower()[:40])]), taken)
