"""pgguard ask"""

import argparse
from collections.abc import Callable
from typing import Any

from pgguard import Answer, PgGuardError
from pgguard.cli import code_options, file_options, options
from pgguard.cli.outcomes import say_code_outcome, say_outcome
from pgguard.cli.terminal import say, say_json, say_lines


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("ask", help="have a model answer a question, with one repair")
    parser.add_argument("question", metavar="QUESTION", help="the question, or - to read it from standard input")
    options.add_json_option(parser)
    options.add_model_options(parser)
    options.add_database_options(parser)
    file_options.add_file_options(parser)
    code_options.add_output_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = options.open_model(args)
    question = options.read_text(args.question, "question")
    if args.csv and (args.dsn or args.actor or args.settings):
        raise PgGuardError("--dsn, --actor and --set are for a database, and do not go with --csv")
    if args.csv:
        assistant = file_options.open_assistant(args)
        answer = assistant.ask(question, model)
        code_options.save_files(getattr(answer.outcome, "files", {}), args.output)
        return _report(answer, say_code_outcome, args, notes=assistant.notes)
    file_options.require_no_file_options(args)
    with options.open_database(args) as database:
        return _report(database.ask(question, model), say_outcome, args)


def _report(answer: Answer[Any], say_one: Callable[[Any], None], args: argparse.Namespace, **more: object) -> int:
    if args.json:
        say_json(answer.to_json() | more)
    else:
        for number, attempt in enumerate(answer.attempts, 1):
            if number > 1:
                say()
            say(f"attempt {number}:")
            if attempt.code:
                say_lines(attempt.code, indent="  ")
            say_one(attempt.outcome)
    return 0 if answer.ok else 1
