"""A plan, as people read it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pgguard.cli.terminal import say
from pgguard.values import counted

if TYPE_CHECKING:
    from pgguard.review.changes import Change
    from pgguard.review.plan import Plan
    from pgguard.review.replay import Replay

_MOST_RULES = 10
_MOST_QUERIES = 20
_LONGEST_QUERY = 200


def say_plan(plan: Plan) -> None:
    alike: dict[tuple[Change, ...], list[str]] = {}
    for role, changes in plan.changes.items():
        alike.setdefault(tuple(changes), []).append(role)
    for shared, roles in alike.items():
        say(f"{', '.join(roles)}:")
        _say_changes(shared)
        say()
    for warning in plan.warnings:
        say(f"warning: {warning}")
    if plan.warnings:
        say()
    if plan.replay:
        _say_replay(plan.replay)
        say()
    if plan.widens:
        say("Access widens: see the lines with +.")
    else:
        say("Access does not widen." if plan.changes else "No changes.")


def _say_changes(changes: tuple[Change, ...]) -> None:
    rules = [change for change in changes if change.kind == "rule" and not change.widens]
    for change in changes:
        if change.kind != "rule":
            words = " ".join(filter(None, [change.kind.replace("_", " "), _name(change)]))
            say(f"  {_sign(change)} {words}: {change.before} -> {change.after}")
        elif change.widens:
            say(f"  + rule {change.after} {_name(change)}: matches nothing yet, but opens what it comes to match")
    for rule in rules[:_MOST_RULES]:
        action, kind = ("added", rule.after) if rule.before == "absent" else ("removed", rule.before)
        say(f"    rule {action}: {kind} {_name(rule)}")
    if len(rules) > _MOST_RULES:
        say(f"    and {counted(len(rules) - _MOST_RULES, 'more rule')}, which --json lists")


def _sign(change: Change) -> str:
    return "+" if change.widens else " " if change.kind == "role" else "-"


def _name(change: Change) -> str:
    return ".".join(filter(None, [change.object, change.column]))


def _say_replay(replay: Replay) -> None:
    changed = sum(query.count for query in replay.changed)
    total = changed + replay.unchanged + replay.not_judged
    say(f"Replay of {counted(total, 'record')}: {changed} would change, {replay.not_judged} could not be judged.")
    if replay.other_databases:
        say(f"Left out {counted(replay.other_databases, 'record')} of other databases; see --replay-database.")
    elif not total:
        say("The log holds no trace record. The server writes them under guard.log = all.")
    for query in replay.changed[:_MOST_QUERIES]:
        assert query.before and query.after
        text = " ".join(query.query.split())
        say(f"  {query.before.verdict} -> {query.after.verdict}, {query.role}, {counted(query.count, 'time')}:")
        say(f"    {text[:_LONGEST_QUERY]}{'...' * (len(text) > _LONGEST_QUERY)}")
        reason, tense = (query.after, "") if query.after.rules else (query.before, "was ")
        say(f"    {tense}{', '.join(reason.rules)}: {reason.message}")
    if len(replay.changed) > _MOST_QUERIES:
        say(f"  and {len(replay.changed) - _MOST_QUERIES} more, which --json lists")
