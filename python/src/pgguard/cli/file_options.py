"""Options that name the assistant's files, and say how to read them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pgguard import PgGuardError
from pgguard.cli.code_options import add_sandbox_options, load_policy
from pgguard.cli.options import whole_number
from pgguard.cli.terminal import note

if TYPE_CHECKING:
    from pgguard.code import Assistant

_LISTS = ("keep_rows", "skip_rows", "text_columns", "sheet")
_line = whole_number("a line's number, from 1", 1, 2**31 - 1)


class _ForFile(argparse.Action):
    """Appends (file, option, field of ReadOptions, value) to `reading`. A file of None means all files."""

    def __call__(self, parser: object, args: argparse.Namespace, value: Any, option_string: str | None = None) -> None:
        value = self.const if self.nargs == 0 else value == "dmy" if self.dest == "day_first" else value
        args.reading = [*args.reading, (args.current_file, option_string, self.dest, value)]


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("CSV files and workbooks", "Most files need only --csv.")
    group.add_argument(
        "--csv", "--input", action="append", default=[], metavar="FILE", help="or .xlsx; may be repeated"
    )
    group.add_argument(
        "--for", dest="current_file", metavar="FILE", help="the options after it are for this file alone"
    )
    parser.set_defaults(reading=[])

    def add(option: str, text: str, **details: Any) -> None:
        group.add_argument(option, action=_ForFile, default=argparse.SUPPRESS, help=text, **details)

    add("--sheet", "a workbook's sheet; may be repeated", metavar="NAME")
    add("--separator", "between cells", metavar="CHARACTER")
    add("--decimal", "the decimal mark", choices=[".", ","], metavar="CHARACTER")
    add("--encoding", "such as cp1250", metavar="NAME")
    add("--date-order", "whether the day or the month comes first", dest="day_first", choices=["dmy", "mdy"])
    add("--no-header", "the first row is data", dest="header_row", nargs=0, const=0)
    add("--header-row", "the line that names the columns", type=_line, metavar="LINE")
    add("--short-rows", "a row may leave out its last cells", nargs=0, const=True)
    add("--doubtful-rows", "for rows that may be totals or remarks", choices=["keep", "skip"])
    add("--keep-row", "this row is data; may be repeated", dest="keep_rows", type=_line, metavar="LINE")
    add("--skip-row", "this row is not; may be repeated", dest="skip_rows", type=_line, metavar="LINE")
    add("--text-column", "this column holds codes; may be repeated", dest="text_columns", metavar="NAME")
    add_sandbox_options(parser)


def require_no_file_options(args: argparse.Namespace) -> None:
    """Somebody who gives --timeout or --trace for SQL must not think that it works."""
    names = ("policy", "allow_import", "allow_binary", "timeout", "trace", "output")
    given = [f"--{name.replace('_', '-')}" for name in names if getattr(args, name, None)]
    given += [option for _, option, _, _ in args.reading]
    if args.current_file:
        given.append("--for")
    if given:
        raise PgGuardError(f"{given[0]} works only with --csv")


def open_assistant(args: argparse.Namespace) -> Assistant:
    from pgguard.code import Assistant

    common: dict[str, Any] = {}
    own: dict[str, dict[str, Any]] = {}
    for file, _, field, value in args.reading:
        settings = own.setdefault(Path(file).name, {}) if file else common
        settings[field] = [*settings.get(field, []), value] if field in _LISTS else value
    assistant = Assistant(args.csv, policy=load_policy(args), trace=args.trace, options=own, **common)
    for line in assistant.notes:
        note(f"pgguard: {line}")
    return assistant
