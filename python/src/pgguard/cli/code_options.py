"""Options of the subcommands that run generated code. They import it only when it is used."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from pgguard import PgGuardError
from pgguard.cli.options import number_between
from pgguard.cli.terminal import note

if TYPE_CHECKING:
    from pgguard.code import Assistant, Policy


def add_sandbox_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("generated code")
    group.add_argument("--policy", metavar="FILE", help="a TOML file of lists and limits")
    group.add_argument("--allow-import", action="append", default=[], metavar="NAME", help="may be repeated")
    group.add_argument("--allow-binary", action="append", default=[], metavar="NAME", help="may be repeated")
    group.add_argument("--timeout", type=number_between(0.01, 86400, unit="s"), metavar="SECONDS", help="default: 30")
    group.add_argument("--trace", metavar="FILE", help="append one JSON line for each run")


def add_csv_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("CSV files", "The last four are for a file that is ambiguous.")
    group.add_argument("--csv", "--input", action="append", default=[], metavar="FILE", help="may be repeated")
    group.add_argument("--separator", metavar="CHARACTER")
    group.add_argument("--decimal", choices=[".", ","], metavar="CHARACTER")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--date-order", choices=["dmy", "mdy"])
    add_sandbox_options(parser)


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FOLDER", help="save the files that the code writes in /out; overwrites none"
    )


def require_no_code_options(args: argparse.Namespace) -> None:
    """Somebody who gives --timeout or --trace for SQL must not think that it works."""
    for name in (
        "policy",
        "allow_import",
        "allow_binary",
        "timeout",
        "trace",
        "output",
        "separator",
        "decimal",
        "encoding",
        "date_order",
    ):
        if getattr(args, name, None):
            raise PgGuardError(f"--{name.replace('_', '-')} works only with --csv")


def load_policy(args: argparse.Namespace) -> Policy:
    from pgguard.code import Policy
    from pgguard.code.sandbox.mounts import find_program

    if missing := [name for name in args.allow_binary if not find_program(name)]:
        raise PgGuardError(f"--allow-binary: there is no program {missing[0]} on this machine")
    policy = Policy.load(args.policy) if args.policy else Policy()
    return policy.extended(args.allow_import, args.allow_binary, args.timeout)


def open_assistant(args: argparse.Namespace) -> Assistant:
    from pgguard.code import Assistant

    assistant = Assistant(
        args.csv,
        policy=load_policy(args),
        trace=args.trace,
        separator=args.separator,
        decimal=args.decimal,
        encoding=args.encoding,
        day_first=args.date_order == "dmy" if args.date_order else None,
    )
    for line in assistant.notes:
        note(f"pgguard: {line}")
    return assistant


def save_files(files: dict[str, bytes], folder: str | None) -> None:
    if not folder:
        if files:
            note(f"pgguard: the code wrote {', '.join(sorted(files))}; give --output FOLDER to keep such files")
        return
    root = Path(folder).resolve()
    for name in files:
        if (root / name).resolve() != root / name or (root / name).exists():
            raise PgGuardError(f"{Path(folder, name)} exists already, or is behind a link; no file was saved")
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with (root / name).open("xb") as file:
            file.write(content)
