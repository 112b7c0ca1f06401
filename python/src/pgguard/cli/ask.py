"""pgguard ask"""

import argparse

from pgguard.cli import options
from pgguard.cli.outcomes import say_outcome
from pgguard.cli.terminal import say, say_json, say_lines


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("ask", help="have a model answer a question, with one repair")
    parser.add_argument("question", metavar="QUESTION", help="the question, or - to read it from standard input")
    options.add_json_option(parser)
    options.add_model_options(parser)
    options.add_database_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = options.open_model(args)
    question = options.read_text(args.question, "question")
    with options.open_database(args) as database:
        answer = database.ask(question, model)
    if args.json:
        say_json(answer.to_json())
    else:
        for number, attempt in enumerate(answer.attempts, 1):
            if number > 1:
                say()
            say(f"attempt {number}:")
            say_lines(attempt.code, indent="  ")
            say_outcome(attempt.outcome)
    return 0 if answer.ok else 1
