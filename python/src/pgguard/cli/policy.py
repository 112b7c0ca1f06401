"""pgguard policy export and pgguard policy plan"""

import argparse
import sys

from pgguard import PgGuardError
from pgguard.cli import options
from pgguard.cli.plan_report import say_plan
from pgguard.cli.terminal import note, say_json, say_lines

ACCESS_WIDENS = 1


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("policy", help="as the DBA: export the policy, or see what a file would change")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    export = actions.add_parser("export", help="print the policy and the limits as a file for psql")
    export.add_argument(
        "--role", action="append", default=[], help="only this role and those that it inherits from; may be repeated"
    )
    export.add_argument("--scan", action="store_true", help="add the rules that guard.scan proposes")
    options.add_dsn_option(export)
    export.set_defaults(run=run_export)

    plan = actions.add_parser(
        "plan",
        help="show what a file would open, close or mask, and change nothing",
        epilog="The exit status is 1 if access widens, 0 if it does not, and 2 after an error.",
    )
    plan.add_argument("file", metavar="FILE", help="the policy file, or - to read it from standard input")
    plan.add_argument(
        "--replay",
        dest="logs",
        action="append",
        default=[],
        metavar="LOG",
        help="list the queries in this server log whose verdict would change; may be repeated",
    )
    plan.add_argument("--replay-database", metavar="NAME", help="the database's name in the log (default: this one's)")
    plan.add_argument(
        "--timeout",
        type=options.number_between(0.1, 86400),
        default=30,
        metavar="SECONDS",
        help="the longest that the file may run, and so hold its locks (default: 30)",
    )
    options.add_json_option(plan)
    options.add_dsn_option(plan)
    plan.set_defaults(run=run_plan)


def run_export(args: argparse.Namespace) -> int:
    from pgguard.review.connection import connect_as_dba
    from pgguard.review.export import export

    with connect_as_dba(args.dsn) as connection:
        script = export(connection, args.role, scan=args.scan)
    if sys.stdout is None or sys.stdout.isatty():
        say_lines(script)
    else:
        # The file says that it is UTF-8, whatever the locale is.
        sys.stdout.buffer.write(script.encode())
    return 0


def run_plan(args: argparse.Namespace) -> int:
    from pgguard.review.connection import connect_as_dba
    from pgguard.review.plan import make_plan
    from pgguard.review.rehearsal import Rehearsal
    from pgguard.server_log import LogReader

    if [args.file, *args.logs].count("-") > 1:
        raise PgGuardError("only one of the file and the logs can be standard input")
    if args.replay_database and not args.logs:
        raise PgGuardError("--replay-database goes with --replay")
    source = "standard input" if args.file == "-" else args.file
    script = options.read_file(args.file)
    if not script.strip():
        raise PgGuardError(f"{source} is empty")

    log = LogReader(args.logs)
    with connect_as_dba(args.dsn) as connection:
        rehearsal = Rehearsal(connection, script, source, args.timeout)
        plan = make_plan(rehearsal, log if args.logs else None, args.replay_database)
    for warning in log.warnings:
        note(f"pgguard: {warning}")
    if args.json:
        say_json(plan.to_json())
    else:
        say_plan(plan)
    return ACCESS_WIDENS if plan.widens else 0
