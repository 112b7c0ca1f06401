"""LangChain tools that explore and query a guarded database. Needs the extra `pgguard[langchain]`."""

import asyncio
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired
from weakref import WeakValueDictionary

from langchain.agents.middleware.types import AgentMiddleware, AgentState, PrivateStateAttr
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.types import Command

from pgguard import AsyncDatabase, BadLookup, Database, PgGuardError, Refusal, Result, new_request_id, tool_texts
from pgguard.excerpt import excerpt, outcome_excerpt
from pgguard.portable import portable
from pgguard.request_keeper import Ending, count_forgiven, ending_of

Runtime = ToolRuntime[Any, Any]
Reply = ToolMessage | Command[Any]
Sql = Annotated[str, tool_texts.SQL]
Pattern = Annotated[str | list[str] | None, tool_texts.PATTERN]
SampleValues = Annotated[bool, tool_texts.SAMPLE_VALUES]
Words = Annotated[str, tool_texts.WORDS]

# describe and search also work outside an agent. LangChain would not fill in an argument typed `Runtime | None`.
_NO_RUN: Any = None

# One query of a run: the run's id, a number that parallel queries share, and the name of its Ending.
Call = tuple[str, int, str]


def _add_calls(calls: list[Call], new: list[Call]) -> list[Call]:
    """Drops those of the thread's earlier runs."""
    return [call for call in [*calls, *new] if not new or call[0] == new[-1][0]]


class GuardState(AgentState[Any]):
    guard_request_id: NotRequired[Annotated[str, PrivateStateAttr]]
    guard_calls: NotRequired[Annotated[list[Call], PrivateStateAttr, _add_calls]]


class GuardTools(AgentMiddleware[GuardState, Any]):
    """Gives an agent `describe`, `search` and `query`: `create_agent(model, middleware=[GuardTools(database)])`.

    It is middleware because a bare tool cannot tell where a question begins: summarising and trimming rewrite the
    messages in mid-question. Each run of the agent gets a request id, kept in state that the model cannot reach.

    A Database serves `invoke` and `ainvoke`, an AsyncDatabase only `ainvoke`. `actor` and `settings` are given the
    run's context, and return its end user and its row-security settings.

    A failure that a later query repairs is forgiven, until the run has had `max_failures`. So by default none is.
    A text of more than `max_chars` shows its first rows, and says what it leaves out.
    """

    state_schema = GuardState

    def __init__(
        self,
        database: Database | AsyncDatabase,
        *,
        actor: Callable[[Any], str | None] = lambda _: None,
        settings: Callable[[Any], Mapping[str, str] | None] = lambda _: None,
        max_failures: int = 1,
        max_chars: int | None = None,
    ) -> None:
        if max_failures < 1 or (max_chars is not None and max_chars < 1):
            raise ValueError("max_failures and max_chars must be at least 1")
        terms = _Terms(actor, settings, max_failures, max_chars or sys.maxsize)
        if isinstance(database, AsyncDatabase):
            self.tools = _async_tools(database, terms)
        else:
            self.tools = _sync_tools(database, terms)

    def before_agent(self, state: GuardState, runtime: object) -> dict[str, Any]:
        return {"guard_request_id": new_request_id()}


@dataclass(frozen=True)
class _Terms:
    """How to send a query and report its outcome, with or without await."""

    actor: Callable[[Any], str | None]
    settings: Callable[[Any], Mapping[str, str] | None]
    max_failures: int
    max_chars: int

    def actor_of(self, runtime: Runtime | None) -> str | None:
        return self.actor(runtime.context) if runtime else None

    def options(self, runtime: Runtime) -> dict[str, Any]:
        rounds: dict[int, list[Ending]] = {}
        for _, number, ending in _calls(runtime):
            rounds.setdefault(number, []).append(Ending[ending])
        # The server counts failures by id, so to forgive is to take a new one.
        forgiven = count_forgiven(rounds.values(), self.max_failures)
        return {
            "request_id": _run_id(runtime) + (f"-{forgiven}" if forgiven else ""),
            "actor": self.actor_of(runtime),
            "settings": self.settings(runtime.context),
        }

    def reply(self, outcome: Result | Refusal, runtime: Runtime) -> Reply:
        message = ToolMessage(
            outcome_excerpt(outcome, self.max_chars),
            artifact=portable(outcome.to_json()),
            status="success" if outcome.ok else "error",
            name="query",
            tool_call_id=runtime.tool_call_id,
        )
        if self.max_failures == 1:
            return message
        call = (_run_id(runtime), len(_calls(runtime)), ending_of(outcome).name)
        return Command(update={"messages": [message], "guard_calls": [call]})


@contextmanager
def _repairable() -> Iterator[None]:
    try:
        yield
    except BadLookup as error:
        raise ToolException(f"{error}\n{tool_texts.BAD_LOOKUP}") from None


def _sync_tools(database: Database, terms: _Terms) -> list[StructuredTool]:
    # One question's calls take turns, or all that start before the first failure is counted would run.
    turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
    turns_lock = threading.Lock()

    def describe(pattern: Pattern = None, sample_values: SampleValues = False, runtime: Runtime = _NO_RUN) -> str:
        with _repairable():
            description = database.describe(pattern or None, sample_values, actor=terms.actor_of(runtime))
        return excerpt(description, terms.max_chars, tool_texts.DESCRIBE_FEWER)

    def query(sql: Sql, runtime: Runtime) -> Reply:
        with turns_lock:
            turn = turns.setdefault(_run_id(runtime), threading.Lock())
        with turn:
            return terms.reply(database.query(sql, **terms.options(runtime)), runtime)

    def search(words: Words, runtime: Runtime = _NO_RUN) -> str:
        with _repairable():
            return excerpt(database.search(words, actor=terms.actor_of(runtime)), terms.max_chars)

    return [
        StructuredTool.from_function(describe, description=tool_texts.DESCRIBE, handle_tool_error=True),
        StructuredTool.from_function(query, description=tool_texts.QUERY),
        StructuredTool.from_function(search, description=tool_texts.SEARCH, handle_tool_error=True),
    ]


def _async_tools(database: AsyncDatabase, terms: _Terms) -> list[StructuredTool]:
    turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def describe(pattern: Pattern = None, sample_values: SampleValues = False, runtime: Runtime = _NO_RUN) -> str:
        with _repairable():
            description = await database.describe(pattern or None, sample_values, actor=terms.actor_of(runtime))
        return excerpt(description, terms.max_chars, tool_texts.DESCRIBE_FEWER)

    async def query(sql: Sql, runtime: Runtime) -> Reply:
        turn = turns.setdefault(_run_id(runtime), asyncio.Lock())
        async with turn:
            return terms.reply(await database.query(sql, **terms.options(runtime)), runtime)

    async def search(words: Words, runtime: Runtime = _NO_RUN) -> str:
        with _repairable():
            return excerpt(await database.search(words, actor=terms.actor_of(runtime)), terms.max_chars)

    return [
        StructuredTool.from_function(coroutine=describe, description=tool_texts.DESCRIBE, handle_tool_error=True),
        StructuredTool.from_function(coroutine=query, description=tool_texts.QUERY),
        StructuredTool.from_function(coroutine=search, description=tool_texts.SEARCH, handle_tool_error=True),
    ]


def _run_id(runtime: Runtime) -> str:
    if not (request_id := runtime.state.get("guard_request_id")):
        raise PgGuardError("the agent's state has no guard_request_id: pass GuardTools to create_agent as middleware")
    return str(request_id)


def _calls(runtime: Runtime) -> list[Call]:
    """The run's queries before this step."""
    return [call for call in runtime.state.get("guard_calls", []) if call[0] == _run_id(runtime)]
