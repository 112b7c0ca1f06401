"""What the client says to the server, with no I/O, so that the sync and async clients share it.

A conversation is a generator that yields statements and is sent their replies, or thrown their errors.
"""

import json
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from pgguard.decoding import NOT_TEXT
from pgguard.errors import BadLookup, ConnectionFailed, NotGuarded, PgGuardError
from pgguard.loaders import faithful_adapters
from pgguard.outcome import Column, Problem, Refusal, Result, longest_wait

T = TypeVar("T")
Patterns = str | Sequence[str] | None

# DEBUG1 brings the server's summary of each result. The rest keeps values exact, whatever the role's settings.
_FIXED_SETTINGS = {
    "client_min_messages": "debug1",
    "DateStyle": "ISO",
    "IntervalStyle": "iso_8601",
    "extra_float_digits": "3",
}
_SUMMARY = "guard: result: "
_MASKED = "guard: masked columns: "
_NO_EXTENSION = {"3F000", "42883"}

# A cancel, a conflict, a lack of resources, a failed connection: no repair would help.
_NOT_THE_QUERYS_FAULT = ("40", "53", "57", "58", "55P03", "42Q02", "42Q03")

# Bad data, a bad name, a limit of PostgreSQL's or of guard's: another pattern or other words may pass.
_THE_LOOKUPS_FAULT = ("22", "42602", "54", "42Q01")

# Pings always pass, so this calls a function to be judged as a real query.
_PROBE = "SELECT abs(0) /* pgguard: can a question be answered now? */"
_MEET_EVERY_QUERY = {"blocked", "no_policy", "quota_exceeded", "replica_stale"}

_UNSENDABLE_PROBLEM = Problem(
    "invalid_sql", "the text holds a NUL or an unpaired surrogate", "remove it", sqlstate="22021"
)
_COPY_PROBLEM = Problem("invalid_sql", "this client cannot read COPY", "send the SELECT alone", sqlstate="0A000")
_ENCODING_PROBLEM = Problem(
    "setting_not_allowed", "this client reads only UTF8", "do not change client_encoding", object="client_encoding"
)
_LONG_SETTING_PROBLEM = Problem(
    "setting_not_allowed", "the new value of a setting is too long for this client", "shorten it, or remove the setting"
)
# libpq's words as it hangs up on a ParameterStatus of over 30000 bytes. From 18 on, search_path is sent as one.
_LONG_SETTING_ERROR = 'got message type "S"'


@dataclass(frozen=True)
class Statement:
    text: str
    parameters: Sequence[object] | None = None
    alone: bool = False  # the extended protocol, where the server takes only one statement
    is_foreign: bool = False  # not this module's own, so it may change any setting


@dataclass
class Reply:
    """The columns and rows of the text's last statement, and the notices of all."""

    columns: list[psycopg.Column] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def hear(self, notice: psycopg.errors.Diagnostic) -> None:
        self.notices.append(notice.message_primary or "")


Conversation = Generator[Statement, Reply, T]


class EncodingChanged(psycopg.DataError):
    """The statement changed client_encoding while it ran."""


@contextmanager
def keeping_utf8(connection: psycopg.BaseConnection[Any]) -> Iterator[None]:
    """For running a statement and reading its rows.

    The server tells of a new encoding only after the rows, which may be in either. If Python lacks the new one,
    the driver cannot even roll back, so the connection is closed.
    """
    try:
        yield
        if connection.pgconn.parameter_status(b"client_encoding") == b"UTF8":
            return
    except UnicodeDecodeError:
        pass
    except psycopg.NotSupportedError as error:
        if error.sqlstate:
            raise
    connection.pgconn.finish()
    raise EncodingChanged


@dataclass(frozen=True)
class Validation:
    """What guard.validate() says. `cost` and `rows` are the planner's estimates."""

    problems: list[Problem]
    cost: float | None = None
    rows: float | None = None
    columns: list[Column] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def verdict(self) -> Literal["ok", "refused", "failed"]:
        if self.ok:
            return "ok"
        return "failed" if self.problems[0].rule == "invalid_sql" else "refused"

    @property
    def retry_after(self) -> int | None:
        """The seconds until the quotas have room again, if one is what stands in the way."""
        return longest_wait(self.problems)

    @property
    def text(self) -> str:
        return "\n".join(map(str, self.problems)) or "The query passes."

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "problems": [problem.to_json() for problem in self.problems],
            "retry_after": self.retry_after,
            "cost": self.cost,
            "rows": self.rows,
            "columns": [column.to_json() for column in self.columns],
        }


def connection_options(dsn: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(dsn)
    except psycopg.Error:
        # libpq's message would quote it, password and all.
        raise ConnectionFailed("the connection string is neither key=value pairs nor a postgresql:// URL") from None
    return {
        "autocommit": True,
        "prepare_threshold": None,
        "context": faithful_adapters(),
        "client_encoding": "UTF8",
        "fallback_application_name": "pgguard",
        "connect_timeout": given.get("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT") or 10),
    }


def _refusal(error: psycopg.Error) -> Refusal:
    sqlstate, message = error.sqlstate or "", error.diag.message_primary or str(error)
    try:
        detail = json.loads(error.diag.message_detail or "")
        problems = [Problem.from_json(problem) for problem in detail["problems"]]
    except (ValueError, TypeError, KeyError):
        detail, problems = {}, [Problem("invalid_sql", message, error.diag.message_hint, sqlstate=sqlstate or None)]
    return Refusal(
        message,
        problems,
        "refused" if sqlstate.startswith("42Q") else "failed",
        sqlstate or None,
        detail.get("attempts_left"),
        repairable=not sqlstate.startswith(_NOT_THE_QUERYS_FAULT),
    )


def is_transient(outcome: object) -> bool:
    """The server was busy, or replay on a standby ended the query. Neither costs an attempt."""
    return isinstance(outcome, Refusal) and (
        outcome.sqlstate in {"40001", "40P01"} or any(problem.rule == "busy" for problem in outcome.problems)
    )


def is_connection_lost(error: psycopg.Error) -> bool:
    severity = error.diag.severity_nonlocalized
    return severity in {"FATAL", "PANIC"} or (not severity and isinstance(error, psycopg.OperationalError))


def _call(text: str, *parameters: object) -> Conversation[Any]:
    try:
        return (yield Statement(text, parameters)).rows[0][0]
    except psycopg.Error as error:
        if error.sqlstate in _NO_EXTENSION:
            raise NotGuarded("this database lacks the guard extension: run CREATE EXTENSION guard in it") from None
        raise


def _begin(settings: Mapping[str, object]) -> Conversation[None]:
    # Python's strings have no encoding, so the caller's choice of one could only garble them.
    settings = {name: value for name, value in settings.items() if name.lower() != "client_encoding"}
    settings["client_encoding"] = "UTF8"
    pairs = [str(part) for pair in settings.items() if pair[1] is not None for part in pair]
    if any(map(NOT_TEXT.search, pairs)):
        raise PgGuardError("the actor, the request id or a setting holds a NUL or an unpaired surrogate")
    yield Statement("BEGIN READ ONLY")
    yield Statement("SELECT " + ", ".join(["set_config(%s, %s, true)"] * (len(pairs) // 2)), pairs)


def under(settings: Mapping[str, object], conversation: Conversation[T]) -> Conversation[T]:
    """With a query's settings, since search_path, for one, changes what a text means."""
    if not settings:
        return (yield from conversation)
    yield from _begin(settings)
    outcome = yield from conversation
    yield Statement("ROLLBACK")
    return outcome


def status() -> Conversation[dict[str, Any]]:
    return dict(json.loads((yield from _call("SELECT guard.status()::text"))))


def _look_up(call: str, what: str, text: str | None, actor: str | None) -> Conversation[str]:
    """`call` has one parameter, `text`, which a model may have written. The actor is for the trace."""
    if text and NOT_TEXT.search(text):
        raise BadLookup(f"{what} must not hold a NUL or an unpaired surrogate")
    try:
        return str((yield from under({"guard.actor": actor} if actor else {}, _call(f"SELECT guard.{call}", text))))
    except psycopg.Error as error:
        if (error.sqlstate or "").startswith(_THE_LOOKUPS_FAULT):
            raise BadLookup(error.diag.message_primary) from None
        raise


def _since_1_1(feature: str, conversation: Conversation[T]) -> Conversation[T]:
    """Tells an old extension from none, since either lacks the function."""
    try:
        return (yield from conversation)
    except NotGuarded:
        yield Statement("ROLLBACK")
        yield from status()
        raise PgGuardError(
            f"{feature} needs version 1.1 of the guard extension, and this database has an older one:"
            " install it, and run ALTER EXTENSION guard UPDATE"
        ) from None


def describe(pattern: Patterns = None, sample_values: bool = False, actor: str | None = None) -> Conversation[str]:
    if not (pattern is None or isinstance(pattern, str)):
        pattern = ", ".join(pattern) or None
    if sample_values:
        return _since_1_1("sample_values", _look_up("describe(%s, true)", "the pattern", pattern, actor))
    return _look_up("describe(%s)", "the pattern", pattern, actor)


def search(words: str, actor: str | None) -> Conversation[str]:
    return _since_1_1("search", _look_up("search(%s)", "the words", words, actor))


def validate(text: str) -> Conversation[Validation]:
    if NOT_TEXT.search(text):
        return Validation([_UNSENDABLE_PROBLEM])
    try:
        verdict = json.loads((yield from _call("SELECT guard.validate(%s)::text", text)))
    except psycopg.errors.UntranslatableCharacter as error:
        # The database's encoding lacks a character of the text, so the function was never called.
        return Validation([Problem("invalid_sql", error.diag.message_primary or "", sqlstate=error.sqlstate)])
    return Validation(
        [Problem.from_json(problem) for problem in verdict["problems"]],
        verdict["cost"],
        verdict["rows"],
        [Column(column["name"], column["type"]) for column in verdict["columns"]],
    )


def validate_as(actor: str | None, settings: Mapping[str, object], text: str) -> Conversation[Validation]:
    """The actor may be blocked, or have used up a share of a quota."""
    return under({**settings, "guard.actor": actor} if actor else settings, validate(text))


def _is_enforced(allow_unguarded: bool) -> Conversation[bool]:
    try:
        state = yield from status()
        if not state["guarded"]:
            raise NotGuarded(
                "this connection is not guarded: connect as a role in guard.roles, to a server that preloads guard"
            )
        if state["mode"] == "audit":
            raise NotGuarded("this connection is only audited, so guard would stop nothing: set guard.mode to enforce")
    except NotGuarded:
        if allow_unguarded:
            return False
        raise
    return True


def describe_for_prompt(request_id: str, actor: str | None, allow_unguarded: bool) -> Conversation[str | Refusal]:
    """Fails or refuses before the model is asked, if no answer of its could be run."""
    if (yield from _is_enforced(allow_unguarded)):
        validation = yield from validate_as(actor, {}, _PROBE)
        if any(problem.rule in _MEET_EVERY_QUERY for problem in validation.problems):
            # Only a real refusal reaches the DBA's trace and counters.
            outcome = yield from query(_PROBE, request_id, actor, {}, allow_unguarded)
            if isinstance(outcome, Refusal) and not outcome.repairable:
                return outcome
    return (yield from describe(actor=actor))


def _type_name(column: psycopg.Column, known: dict[int, str]) -> Conversation[str]:
    oid = column.type_code
    if oid not in known:
        info = psycopg.postgres.types.get(oid)
        if info:
            known[oid] = info.regtype + ("[]" if oid == info.array_oid else "")
        else:
            known[oid] = (yield Statement("SELECT %s::oid::regtype::text", [oid])).rows[0][0]
    return known[oid]


def _result(reply: Reply) -> Conversation[Result]:
    summaries = [notice.removeprefix(_SUMMARY) for notice in reply.notices if notice.startswith(_SUMMARY)]
    summary = json.loads(summaries[-1]) if summaries else {}
    notices = [notice for notice in dict.fromkeys(reply.notices) if notice.startswith(_MASKED)]
    names: dict[int, str] = {}
    columns = []
    for column in reply.columns:
        columns.append(Column(column.name, (yield from _type_name(column, names))))
    return Result(columns, reply.rows, summary.get("limit_reached", False), summary.get("read_data", False), notices)


def query(
    text: str, request_id: str, actor: str | None, settings: Mapping[str, object], allow_unguarded: bool
) -> Conversation[Result | Refusal]:
    """One attempt. The status is asked each time, since the DBA may switch to audit mode at any moment."""
    if not request_id:
        raise PgGuardError("the request id must not be empty")
    enforced = yield from _is_enforced(allow_unguarded)
    if NOT_TEXT.search(text):
        return Refusal.of([_UNSENDABLE_PROBLEM], "failed")

    # One statement sets them all, since guard.request_id seals the transaction once its statement has ended.
    yield from _begin({**settings, **_FIXED_SETTINGS, "guard.actor": actor, "guard.request_id": request_id})

    # In the simple protocol, guard can report the problems of all of several statements.
    outcome: Reply | Refusal
    try:
        outcome = yield Statement(text, alone=not enforced, is_foreign=True)
    except EncodingChanged:
        return Refusal.of([_ENCODING_PROBLEM])
    except psycopg.Error as error:
        if not error.sqlstate and _LONG_SETTING_ERROR in str(error):
            # Where guard enforces, it refuses such a value first. The pool will drop this connection.
            return Refusal.of([_LONG_SETTING_PROBLEM])
        if is_connection_lost(error):
            raise
        if isinstance(error, psycopg.ProgrammingError) and not error.sqlstate:
            # The driver has met COPY's data and can send nothing more, so the pool will drop this connection.
            return Refusal.of([_COPY_PROBLEM], "failed")
        outcome = _refusal(error)

    # A rollback does not undo PREPARE, nor what follows a COMMIT in the text.
    if ";" in text.rstrip().rstrip(";") or (isinstance(outcome, Reply) and not outcome.columns):
        # In one message, since a pooler may send the next to another server connection.
        yield Statement("ROLLBACK; DEALLOCATE ALL")
        yield Statement("DISCARD ALL")
    else:
        yield Statement("ROLLBACK")
    return outcome if isinstance(outcome, Refusal) else (yield from _result(outcome))


def control_value(outcome: Result | Refusal) -> Any:
    if isinstance(outcome, Refusal):
        raise PgGuardError(f"the control query did not run: {outcome.message}")
    if len(outcome.rows) != 1 or len(outcome.columns) != 1:
        raise PgGuardError("the control query must return one row of one column")
    return outcome.rows[0][0]
