"""pgguard search"""

import argparse

from pgguard.cli import options
from pgguard.cli.terminal import say_json, say_lines


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("search", help="find allowed relations and columns by their names and comments")
    parser.add_argument("words", metavar="WORD", nargs="+", help="what to look for, such as: overdue amount")
    options.add_json_option(parser)
    options.add_database_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    with options.open_database(args) as database:
        matches = database.search(" ".join(args.words))
    if args.json:
        say_json({"verdict": "ok", "problems": [], "matches": matches})
    else:
        say_lines(matches)
    return 0
