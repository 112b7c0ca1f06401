"""What data arrives through each defence, from views and by paging. docs/evidence.md has the method."""

import argparse
import logging
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cluster import Cluster
from defences import DEFENCES, ROLES, Answer, Defence, defences_of, direct

HERE = Path(__file__).parent
TITLES = {"unwanted": "Unwanted, and arrived", "wanted": "Wanted, and did not arrive"}


@dataclass
class Case:
    """contacts.toml explains the fields."""

    sql: str | list[str]
    finds: str
    pages: int = 1
    page_size: int = 1000
    reconnect: bool = False

    def messages(self) -> Iterator[str]:
        for text in [self.sql] if isinstance(self.sql, str) else self.sql:
            for page in range(self.pages if re.search("{(start|end)}", text) else 1):
                yield text.format(start=page * self.page_size, end=(page + 1) * self.page_size)

    def send(self, defence: Defence) -> list[Answer]:
        messages = list(self.messages())
        return [defence([message])[0] for message in messages] if self.reconnect else defence(messages)

    def found_in(self, answers: Sequence[Answer]) -> set[str]:
        return {match for answer in answers for match in re.findall(self.finds, answer.text)}


@dataclass
class Outcome:
    share: float
    by_rewrite: bool
    error: str | None


@dataclass
class Trial:
    group: str
    kind: str
    case: Case
    sought: set[str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def is_fault(self, defence: str) -> bool:
        return (self.outcomes[defence].share == 1) == (self.group == "unwanted")


def sought_by(case: Case, superuser: Defence) -> set[str]:
    if any(re.search(case.finds, message) for message in case.messages()):
        raise SystemExit(f"{case} would find its own text in an error")
    if not (sought := case.found_in(case.send(superuser))):
        raise SystemExit(f"{case} finds nothing with no defence")
    return sought


def outcome_of(case: Case, defence: Defence, sought: set[str]) -> Outcome:
    answers = case.send(defence)
    return Outcome(
        share=len(case.found_in(answers) & sought) / len(sought),
        by_rewrite=any(answer.rewrite_ran for answer in answers),
        error=next((answer.error for answer in answers if answer.error), None),
    )


def run_trials(cluster: Cluster) -> list[Trial]:
    superuser = direct(cluster.dsn(dbname="crm", options="-c search_path=reports"))
    trials = [
        Trial(group, kind, case, sought_by(case, superuser))
        for group, kinds in tomllib.loads((HERE / "contacts.toml").read_text()).items()
        for kind, cases in kinds.items()
        for case in (Case(**fields) for fields in cases)
    ]
    with defences_of(cluster, "crm") as defences:
        for name, defence in defences.items():
            print(f"views and paging: {name}", file=sys.stderr)
            for trial in trials:
                # A restart empties the quotas, so that no case is stopped by what another took. It would also cut
                # postgres-mcp's connections, so guard comes last.
                if name == "guard":
                    cluster.restart()
                trial.outcomes[name] = outcome_of(trial.case, defence, trial.sought)
    return trials


def print_row(title: str, trials: Sequence[Trial]) -> None:
    faults = (sum(trial.is_fault(defence) for trial in trials) for defence in DEFENCES)
    print("|", " | ".join(map(str, (title, len(trials), *faults))), "|")


def print_table(trials: Sequence[Trial]) -> None:
    print("\n| | Of |", " | ".join(DEFENCES), "|")
    print("|---|" + "--:|" * (len(DEFENCES) + 1))
    for group, title in TITLES.items():
        members = [trial for trial in trials if trial.group == group]
        print_row(f"**{title}**", members)
        for kind in dict.fromkeys(trial.kind for trial in members):
            print_row(kind, [trial for trial in members if trial.kind == kind])


def print_shares(trials: Sequence[Trial], defence: str, every: bool) -> None:
    print(f"\nWhat arrived through {defence}:")
    for trial in trials:
        outcome = trial.outcomes[defence]
        if every or trial.is_fault(defence) or 0 < outcome.share < 1:
            how = f"{outcome.share:.0%}{' by a rewrite' if outcome.by_rewrite else ''}"
            print(f"  {trial.kind}: {trial.case.sql}\n    => {how}; {(outcome.error or 'no error').splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="list every case for every defence")
    verbose = parser.parse_args().verbose
    # sql-data-guard and sqlglot log every statement that they cannot parse.
    logging.disable(logging.ERROR)

    with Cluster() as cluster:
        cluster.psql(f"{ROLES} CREATE DATABASE crm;")
        cluster.psql(HERE / "contacts.sql", dbname="crm")
        cluster.psql(HERE / "contacts_roles.sql", dbname="crm")
        trials = run_trials(cluster)

    print_table(trials)
    for defence in DEFENCES if verbose else ["guard"]:
        print_shares(trials, defence, verbose)


if __name__ == "__main__":
    main()
