"""The MCP server: any set of read-only tools over stdio, and those that a database and CSV files provide."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pgguard import AsyncDatabase, BadLookup, PgGuardError, Refusal, Result, Validation, mcp_sdk, tool_texts
from pgguard.code import Assistant, CodeRefusal, CodeResult
from pgguard.excerpt import MAX_CHARS, excerpt, outcome_excerpt
from pgguard.fences import PYTHON, unfence
from pgguard.loop import Budget, final_refusal
from pgguard.portable import portable
from pgguard.request_keeper import RequestKeeper, ending_of

# Models' APIs refuse a request with many more pictures, or much larger ones.
MAX_IMAGES, MAX_IMAGE_BYTES = 5, 3 * 2**20

READ_ONLY = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
_SECONDS_TO_STOP = 2


class Arguments(BaseModel):
    """The base of each tool's arguments."""

    model_config = ConfigDict(extra="forbid", strict=True)


@dataclass(frozen=True)
class Tool:
    """`call` is given a checked instance of `arguments`. A PgGuardError from it becomes a tool error."""

    name: str
    description: str
    arguments: type[Arguments]
    call: Callable[[Any], Awaitable[types.CallToolResult]]


class DescribeArguments(Arguments):
    pattern: str | list[str] | None = Field(None, description=tool_texts.PATTERN)
    sample_values: bool = Field(False, description=tool_texts.SAMPLE_VALUES)


class SearchArguments(Arguments):
    words: str = Field(description=tool_texts.WORDS)


class QueryArguments(Arguments):
    sql: str = Field(description=tool_texts.SQL)


def database_tools(database: AsyncDatabase, keeper: RequestKeeper, max_chars: int = MAX_CHARS) -> list[Tool]:
    async def describe(arguments: DescribeArguments) -> types.CallToolResult:
        description = await database.describe(arguments.pattern or None, arguments.sample_values)
        return reply(excerpt(description, max_chars, tool_texts.DESCRIBE_FEWER))

    async def search(arguments: SearchArguments) -> types.CallToolResult:
        return reply(excerpt(await database.search(arguments.words), max_chars))

    async def validate(arguments: QueryArguments) -> types.CallToolResult:
        validation = await database.validate(arguments.sql)
        text = excerpt(_validation_text(validation), max_chars)
        return reply(text, is_error=not validation.ok, structured=portable(validation.to_json()))

    async def query(arguments: QueryArguments) -> types.CallToolResult:
        async with keeper.turn() as turn:
            outcome = await database.query(arguments.sql, request_id=turn.request_id)
            turn.ending = ending_of(outcome)
        return _outcome_reply(outcome, max_chars)

    return [
        Tool("describe", tool_texts.DESCRIBE, DescribeArguments, describe),
        Tool("query", tool_texts.QUERY, QueryArguments, query),
        Tool("search", tool_texts.SEARCH, SearchArguments, search),
        Tool("validate", tool_texts.VALIDATE, QueryArguments, validate),
    ]


class PythonArguments(Arguments):
    code: str = Field(description=tool_texts.CODE)


def file_tools(assistant: Assistant, keeper: RequestKeeper, max_chars: int = MAX_CHARS) -> list[Tool]:
    # No server counts these attempts. Only the current request's budget is of use.
    @lru_cache(maxsize=1)
    def budget_of(_request_id: str) -> Budget:
        return Budget()

    async def describe_files(_: Arguments) -> types.CallToolResult:
        return reply(excerpt(assistant.describe(), max_chars))

    async def attempt(code: str, request_id: str) -> CodeResult | Refusal:
        budget = budget_of(request_id)
        if not budget.attempts_left:
            return final_refusal(CodeRefusal.of([]))
        outcome = await asyncio.to_thread(assistant.run, unfence(code, PYTHON), request_id=request_id)
        if isinstance(outcome, CodeResult):
            return outcome
        refusal = budget.charge(outcome)
        left = budget.attempts_left
        return (
            replace(refusal, message=f"{refusal.message} {left} attempt left.", attempts_left=left) if left else refusal
        )

    async def python(arguments: PythonArguments) -> types.CallToolResult:
        async with keeper.turn() as turn:
            outcome = await attempt(arguments.code, turn.request_id)
            turn.ending = ending_of(outcome)
        answer = _outcome_reply(outcome, max_chars, notes=assistant.notes)
        answer.content += _pictures(outcome) if isinstance(outcome, CodeResult) else []
        return answer

    return [
        Tool("describe_files", tool_texts.DESCRIBE_FILES, Arguments, describe_files),
        Tool("python", tool_texts.PYTHON, PythonArguments, python),
    ]


def _outcome_reply(outcome: Result | CodeResult | Refusal, max_chars: int, **more: object) -> types.CallToolResult:
    structured = portable(outcome.to_json() | more)
    return reply(outcome_excerpt(outcome, max_chars), is_error=not outcome.ok, structured=structured)


def _pictures(outcome: CodeResult) -> list[types.ImageContent | types.TextContent]:
    shown = [name for name in outcome.images if len(outcome.files[name]) <= MAX_IMAGE_BYTES][:MAX_IMAGES]
    parts: list[types.ImageContent | types.TextContent] = [
        types.ImageContent.model_validate(
            {"type": "image", "data": base64.b64encode(outcome.files[name]).decode(), "mimeType": outcome.images[name]}
        )
        for name in shown
    ]
    if left_out := len(outcome.files) - len(shown):
        text = f"{left_out} of the files cannot be returned: only {MAX_IMAGES} PNG or JPEG pictures of up to 3 MB can."
        parts.append(types.TextContent(type="text", text=text))
    return parts


def _validation_text(validation: Validation) -> str:
    if not (validation.ok and validation.columns):
        return validation.text
    columns = ", ".join(f"{column.name} {column.type}" for column in validation.columns)
    rows = "" if validation.rows is None else f" Estimated rows: {validation.rows:.0f}."
    return f"{validation.text} It was not run.{rows} Columns: {columns}."


def reply(text: str, *, is_error: bool = False, structured: dict[str, Any] | None = None) -> types.CallToolResult:
    return types.CallToolResult.model_validate(
        {"content": [{"type": "text", "text": text}], "isError": is_error, "structuredContent": structured}
    )


def _listed(tool: Tool) -> types.Tool:
    schema = tool.arguments.model_json_schema()
    return types.Tool.model_validate(
        {"name": tool.name, "description": tool.description, "inputSchema": schema, "annotations": READ_ONLY}
    )


async def _with_time_to_stop(call: Awaitable[types.CallToolResult]) -> types.CallToolResult:
    """The SDK cancels a call again at each await, which would keep the driver from stopping its query."""
    task = asyncio.ensure_future(call)
    try:
        return await asyncio.shield(task)
    finally:
        with anyio.CancelScope(shield=True):
            # Python 3.11's wait_for, which the pool uses, can lose a cancellation.
            while task.cancel():
                await asyncio.wait([task], timeout=_SECONDS_TO_STOP)


def build_server(tools: Sequence[Tool], instructions: str | None = None) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}

    async def call_tool(call: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := by_name.get(call.name)):
            raise mcp_sdk.invalid_params(f"Unknown tool {call.name!r}. The tools are: {', '.join(by_name)}.")
        try:
            arguments = tool.arguments.model_validate(call.arguments or {})
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            return reply(f"Wrong arguments for {tool.name}. {faults}.", is_error=True)
        try:
            return await _with_time_to_stop(tool.call(arguments))
        except BadLookup as error:
            return reply(f"{error}\n{tool_texts.BAD_LOOKUP}", is_error=True)
        except PgGuardError as error:
            return reply(f"{error}\nRewriting the call will not help. Tell the user.", is_error=True)

    return mcp_sdk.new_server(instructions, list(map(_listed, tools)), call_tool)


async def serve(tools: Sequence[Tool], instructions: str | None = None) -> None:
    """Serve until the client closes stdin. `instructions` tell the model how the tools go together."""
    await mcp_sdk.run_on_stdio(build_server(tools, instructions))
