"""pgguard validate"""

import argparse

from pgguard.cli import options
from pgguard.cli.outcomes import say_problems
from pgguard.cli.terminal import say, say_json, say_table


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("validate", help="judge a query without running it")
    parser.add_argument("sql", metavar="SQL", help="the query, or - to read it from standard input")
    options.add_json_option(parser)
    options.add_database_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    sql = options.read_text(args.sql, "SQL")
    with options.open_database(args) as database:
        validation = database.validate(sql)
    if args.json:
        say_json(validation.to_json())
    elif not validation.ok:
        say_problems(validation.verdict, validation.problems)
    else:
        say("ok" if validation.cost is None else f"ok: estimated cost {validation.cost}, rows {validation.rows}")
        if validation.columns:
            say_table(["column", "type"], [[column.name, column.type] for column in validation.columns])
    return 0 if validation.ok else 1
