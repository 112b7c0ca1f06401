"""Picks the subcommand, and turns every way of ending into an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pgguard import PgGuardError
from pgguard.cli import ask, describe, evaluate, mcp, policy, query, script, search, trace, validate
from pgguard.cli.terminal import note, say

SUBCOMMANDS = (query, validate, describe, search, ask, evaluate, script, mcp, policy, trace)

CANNOT_RUN = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PgGuardError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked, as that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        say(f"pgguard {version('pgguard')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if argv is None else argv)
        # Here a failed write can still be handled; at exit it cannot.
        print(end="", flush=True)
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:
        note(f"pgguard: {error.filename}: {error.strerror}" if error.filename else f"pgguard: {error}")
        _discard_output()
        return CANNOT_RUN


def _run(argv: Sequence[str]) -> int:
    try:
        args = _parse(argv)
        return int(args.run(args))
    except PgGuardError as error:
        note(f"pgguard: {error}")
        return CANNOT_RUN


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="pgguard", description="Run model-written SQL under guard, or Python and shell isolated.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show pgguard's version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in SUBCOMMANDS:
        module.add_parser(subparsers)
    if argv and argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version"):
        parser.error(f"the command comes first, then its options: one of {', '.join(subparsers.choices)}")
    args = parser.parse_args(argv)
    files = [getattr(args, "file", None), *getattr(args, "logs", [])]
    for position, word in enumerate(argv, 1):
        # Python keeps bytes that it cannot decode as surrogates. Only a file's name may have them.
        if any("\ud800" <= char <= "\udfff" for char in word) and word not in files:
            parser.error(f"argument {position} is not valid {sys.getfilesystemencoding()}")
    return args


def _discard_output() -> None:
    """Keep Python's last flush from failing again."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
