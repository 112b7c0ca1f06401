"""The trace's records, as people read them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

from pgguard.cli.terminal import say, say_streamed_table
from pgguard.trace.record import Record
from pgguard.trace.tally import Counts
from pgguard.values import counted

_HEADER = ("time", "role", "actor", "verdict", "rows", "ms", "relations", "values", "query")
_NUMBERS = {_HEADER.index("rows"), _HEADER.index("ms")}
_MAX_TEXT = 300


def say_records(records: Iterable[Record]) -> None:
    total = Counts()

    def rows() -> Iterator[tuple[str, ...]]:
        for record in records:
            total.add(record)
            yield _row(record)

    say_streamed_table(_HEADER, rows(), _NUMBERS)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in total.verdicts.items() if count)
    if total.statements:
        say(f"({counted(total.statements, 'record')}: {verdicts}; {counted(total.rows, 'row')} returned)")
    else:
        say("(0 records)")


def _row(record: Record) -> tuple[str, ...]:
    return (
        _local_time(int(record.at.timestamp())),
        record.role,
        record.actor or "",
        f"{record.verdict}: {', '.join(record.rules)}" if record.rules else record.verdict,
        "" if record.rows is None else f"{record.rows}{'+' if record.limit_reached else ''}",
        f"{record.duration_ms:.1f}",
        ", ".join(record.relations),
        _cut(_values(record)) if record.settings or record.parameters else "",
        _one_line(record.query or ""),
    )


@lru_cache(maxsize=16)
def _local_time(seconds: int) -> str:
    """As psql writes it. Cached, since it takes as long as the rest of a row."""
    return datetime.fromtimestamp(seconds, UTC).astimezone().isoformat(" ").removesuffix(":00")


def _values(record: Record) -> str:
    parameters = ((f"${number}", value) for number, value in enumerate((record.parameters or ())[:_MAX_TEXT], 1))
    return ", ".join(f"{name}={_literal(value)}" for name, value in (*(record.settings or {}).items(), *parameters))


def _literal(value: str | None) -> str:
    return "NULL" if value is None else "'" + value[:_MAX_TEXT].replace("'", "''") + "'"


def _one_line(query: str) -> str:
    return _cut(" ".join(query.split(maxsplit=_MAX_TEXT)))


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "..."
