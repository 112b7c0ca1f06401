"""pgguard query"""

import argparse

from pgguard.cli import options
from pgguard.cli.outcomes import say_outcome
from pgguard.cli.terminal import say_json


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("query", help="run one query, and print its rows or the refusal")
    parser.add_argument("sql", metavar="SQL", help="the query, or - to read it from standard input")
    parser.add_argument("--request-id", metavar="ID", help="count this attempt with others (default: a new id)")
    options.add_json_option(parser)
    options.add_database_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    sql = options.read_text(args.sql, "SQL")
    with options.open_database(args) as database:
        outcome = database.query(sql, request_id=args.request_id)
    if args.json:
        say_json(outcome.to_json())
    else:
        say_outcome(outcome)
    return 0 if outcome.ok else 1
