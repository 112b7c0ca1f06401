"""Options and arguments that several subcommands share."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import pgguard
from pgguard import PgGuardError
from pgguard.decoding import decode
from pgguard.openai import OpenAIChat

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"


def add_dsn_option(group: argparse._ActionsContainer) -> None:
    group.add_argument("--dsn", default="", help="connection string or URI (default: PGHOST, PGUSER and the like)")


def add_database_options(parser: argparse.ArgumentParser, *, offer_unguarded: bool = True) -> None:
    group = parser.add_argument_group("database")
    add_dsn_option(group)
    group.add_argument("--actor", help="the end user, for the trace")
    group.add_argument(
        "--set",
        dest="settings",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting to fix before the query, such as a row-security tenant; may be repeated",
    )
    parser.set_defaults(allow_unguarded=False)
    if offer_unguarded:
        group.add_argument("--allow-unguarded", action="store_true", help="go on even if guard is not enforcing")


def database_arguments(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "dsn": args.dsn,
        "allow_unguarded": args.allow_unguarded,
        "actor": args.actor,
        "settings": dict(args.settings),
    }


def open_database(args: argparse.Namespace) -> pgguard.Database:
    return pgguard.Database(**database_arguments(args))


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model", "The key, if one is needed, comes from OPENAI_API_KEY.")
    group.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible endpoint (default: OPENAI_BASE_URL)")
    group.add_argument("--model", metavar="NAME", help="the model's name there")
    group.add_argument("--temperature", type=number_between(0, 2), metavar="T", help="default: the endpoint's own")
    group.add_argument(
        "--model-timeout", type=number_between(0.1, 86400), default=120, metavar="SECONDS", help="default: 120"
    )


def open_model(args: argparse.Namespace) -> OpenAIChat:
    base_url = args.base_url or os.environ.get("OPENAI_BASE_URL")
    if not base_url:
        raise PgGuardError("no endpoint for the model: give --base-url or set OPENAI_BASE_URL")
    if not args.model:
        raise PgGuardError("no model: give --model")
    key = os.environ.get("OPENAI_API_KEY")
    return OpenAIChat(base_url, args.model, api_key=key, temperature=args.temperature, timeout=args.model_timeout)


def read_text(argument: str, what: str) -> str:
    """The argument itself, or standard input for a dash."""
    text = read_standard_input() if argument == "-" else argument
    if not text.strip():
        raise PgGuardError(f"the {what} is empty")
    return text


def read_file(name: str) -> str:
    """A dash is standard input. Raises OSError."""
    return read_standard_input() if name == "-" else decode(Path(name).read_bytes(), name)


def read_standard_input() -> str:
    if sys.stdin is None:
        raise PgGuardError("standard input is closed")
    return decode(sys.stdin.buffer.read(), "standard input")


def number_between(low: float, high: float, *, unit: str = "") -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            number = float(text.removesuffix(unit))
        except ValueError:
            number = math.nan
        if not low <= number <= high:
            raise argparse.ArgumentTypeError(f"expected a number from {low:g} to {high:g}, not {text!r}")
        return number

    return parse


def whole_number(expected: str, low: int = 0, high: float = math.inf) -> Callable[[str], int]:
    """`expected` describes it, for the error."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")
        return int(text)

    return parse


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value
