"""pgguard describe"""

import argparse

from pgguard.cli import options
from pgguard.cli.terminal import say_json, say_lines


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("describe", help="print the allowed schema and the rules")
    parser.add_argument("patterns", metavar="PATTERN", nargs="*", help="only these relations, such as 'analytics.pix*'")
    parser.add_argument("--sample-values", action="store_true", help="add the values of columns that have few")
    options.add_json_option(parser)
    options.add_database_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    with options.open_database(args) as database:
        description = database.describe(args.patterns, args.sample_values)
    if args.json:
        say_json({"verdict": "ok", "problems": [], "description": description})
    else:
        say_lines(description)
    return 0
