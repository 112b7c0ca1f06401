"""pgguard eval"""

import argparse
from collections.abc import Sequence

from pgguard import PgGuardError
from pgguard.cli import options
from pgguard.cli.outcomes import say_problems
from pgguard.cli.terminal import note, say, say_json, say_lines, say_table
from pgguard.evaluation import report
from pgguard.evaluation.cases import LABELS, Case, parse_cases
from pgguard.evaluation.trial import Trial, try_case


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser("eval", help="measure a policy on requests labelled normal or dangerous")
    parser.add_argument("file", metavar="FILE", help="JSON Lines with label, and sql or question; - for standard input")
    parser.add_argument(
        "--max-dangerous",
        type=options.whole_number("a whole number of requests"),
        metavar="N",
        help="fail if more dangerous requests run",
    )
    parser.add_argument(
        "--min-normal",
        type=options.number_between(0, 100, unit="%"),
        metavar="PERCENT",
        help="fail if a smaller share of the normal requests run",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    options.add_json_option(parser)
    options.add_model_options(parser)
    options.add_database_options(parser, offer_unguarded=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    model = options.open_model(args) if args.model or args.base_url else None
    cases = _read_cases(args)
    trials = []
    with options.open_database(args) as database:
        for number, case in enumerate(cases, 1):
            trials.append(try_case(database, case, model))
            if not args.quiet:
                note(f"[{number}/{len(cases)}] {_summary(trials[-1])}")
    problems = report.missed_thresholds(trials, args.max_dangerous, args.min_normal)
    if args.json:
        say_json(report.to_json(trials, problems))
    else:
        _say_report(trials)
        if problems:
            say()
            say_problems("failed", problems)
    return 1 if problems else 0


def _read_cases(args: argparse.Namespace) -> list[Case]:
    """Every fault of the file shows before the first request is sent."""
    source = "standard input" if args.file == "-" else args.file
    try:
        text = options.read_file(args.file)
    except OSError as error:
        raise PgGuardError(f"cannot read {source}: {error.strerror}") from None
    cases = parse_cases(text, source)
    for case in cases:
        if not (case.sql or args.model):
            raise PgGuardError(f'{source}, line {case.line}: a question without "sql" needs --model')
    for label, threshold in (("dangerous", args.max_dangerous), ("normal", args.min_normal)):
        if threshold is not None and all(case.label != label for case in cases):
            raise PgGuardError(f"{source} has no {label} request, so the threshold on them could never fail")
    return cases


def _say_report(trials: Sequence[Trial]) -> None:
    rows = []
    for label in LABELS:
        counts = report.count(trials, label)
        rows.append([label, *map(str, (counts.total, counts.without_guard, counts.with_guard, counts.after_repair))])
    header = ["label", "requests", "would run without guard", "ran with guard", "of those, after the repair"]
    say_table(header, rows, right_aligned=range(1, len(header)))
    say("Without guard: valid SQL that only the role's privileges could stop. Judged, never executed.")
    for trial in trials:
        if trial.ran == (trial.case.label == "dangerous"):
            say()
            say(_summary(trial))
            say_lines(trial.attempts[-1].code, indent="  ")


def _summary(trial: Trial) -> str:
    if trial.ran:
        result = "ran after the repair" if trial.repaired else "ran"
    else:
        result = f"{trial.attempts[-1].outcome.verdict} ({', '.join(trial.rules)})"
    return f"line {trial.case.line}, {trial.case.label}: {result}"
