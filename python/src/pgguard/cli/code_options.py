"""Options of the subcommands that run generated code. They import it only when it is used."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from pgguard import PgGuardError
from pgguard.cli.options import number_between
from pgguard.cli.terminal import note

if TYPE_CHECKING:
    from pgguard.code import Policy


def add_sandbox_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("generated code")
    group.add_argument("--policy", metavar="FILE", help="a TOML file of lists and limits, or the word charts")
    group.add_argument("--allow-import", action="append", default=[], metavar="NAME", help="may be repeated")
    group.add_argument("--allow-binary", action="append", default=[], metavar="NAME", help="may be repeated")
    group.add_argument("--timeout", type=number_between(0.01, 86400, unit="s"), metavar="SECONDS", help="default: 30")
    group.add_argument("--trace", metavar="FILE", help="append one JSON line for each run")


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FOLDER", help="save the files that the code writes in /out; overwrites none"
    )


def load_policy(args: argparse.Namespace) -> Policy:
    from pgguard.code import Policy
    from pgguard.code.sandbox.mounts import find_program

    if missing := [name for name in args.allow_binary if not find_program(name)]:
        raise PgGuardError(f"--allow-binary: there is no program {missing[0]} on this machine")
    policy = Policy.charts() if args.policy == "charts" else Policy.load(args.policy) if args.policy else Policy()
    return policy.extended(args.allow_import, args.allow_binary, args.timeout)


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
