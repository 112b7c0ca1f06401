"""LangChain tools that describe and query a guarded database. Needs the extra `pgguard[langchain]`."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NotRequired
from weakref import WeakValueDictionary

from langchain.agents.middleware.types import AgentMiddleware, AgentState, PrivateStateAttr
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool

from pgguard import AsyncDatabase, Database, PgGuardError, Refusal, Result, new_request_id, tool_texts
from pgguard.portable import portable

Runtime = ToolRuntime[Any, Any]
Sql = Annotated[str, tool_texts.SQL]
Pattern = Annotated[str | None, tool_texts.PATTERN]


class GuardState(AgentState[Any]):
    guard_request_id: NotRequired[Annotated[str, PrivateStateAttr]]


class GuardTools(AgentMiddleware[GuardState, Any]):
    """Gives an agent the tools `describe` and `query`: `create_agent(model, middleware=[GuardTools(database)])`.

    It is middleware because a bare tool cannot tell where a question begins: summarising and trimming rewrite the
    messages in mid-question. Each run of the agent gets a request id, kept in state that the model cannot reach.

    A Database serves `invoke` and `ainvoke`, an AsyncDatabase only `ainvoke`. `actor` and `settings` are given the
    run's context, and return its end user and its row-security settings.
    """

    state_schema = GuardState

    def __init__(
        self,
        database: Database | AsyncDatabase,
        *,
        actor: Callable[[Any], str | None] = lambda _: None,
        settings: Callable[[Any], Mapping[str, str] | None] = lambda _: None,
    ) -> None:
        def options(runtime: Runtime) -> dict[str, Any]:
            return {
                "request_id": _request_id(runtime),
                "actor": actor(runtime.context),
                "settings": settings(runtime.context),
            }

        if isinstance(database, AsyncDatabase):
            self.tools = _async_tools(database, options)
        else:
            self.tools = _sync_tools(database, options)

    def before_agent(self, state: GuardState, runtime: object) -> dict[str, Any]:
        return {"guard_request_id": new_request_id()}


def _sync_tools(database: Database, options: Callable[[Runtime], dict[str, Any]]) -> list[StructuredTool]:
    # One question's calls take turns, or all that start before the first failure is counted would run.
    turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
    turns_lock = threading.Lock()

    def describe(pattern: Pattern = None) -> str:
        return database.describe(pattern or None)

    def query(sql: Sql, runtime: Runtime) -> ToolMessage:
        with turns_lock:
            turn = turns.setdefault(_request_id(runtime), threading.Lock())
        with turn:
            return _message(database.query(sql, **options(runtime)), runtime)

    return [
        StructuredTool.from_function(describe, description=tool_texts.DESCRIBE),
        StructuredTool.from_function(query, description=tool_texts.QUERY),
    ]


def _async_tools(database: AsyncDatabase, options: Callable[[Runtime], dict[str, Any]]) -> list[StructuredTool]:
    turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def describe(pattern: Pattern = None) -> str:
        return await database.describe(pattern or None)

    async def query(sql: Sql, runtime: Runtime) -> ToolMessage:
        turn = turns.setdefault(_request_id(runtime), asyncio.Lock())
        async with turn:
            return _message(await database.query(sql, **options(runtime)), runtime)

    return [
        StructuredTool.from_function(coroutine=describe, description=tool_texts.DESCRIBE),
        StructuredTool.from_function(coroutine=query, description=tool_texts.QUERY),
    ]


def _request_id(runtime: Runtime) -> str:
    if not (request_id := runtime.state.get("guard_request_id")):
        raise PgGuardError("the agent's state has no guard_request_id: pass GuardTools to create_agent as middleware")
    return str(request_id)


def _message(outcome: Result | Refusal, runtime: Runtime) -> ToolMessage:
    return ToolMessage(
        outcome.text,
        artifact=portable(outcome.to_json()),
        status="success" if outcome.ok else "error",
        name="query",
        tool_call_id=runtime.tool_call_id,
    )
