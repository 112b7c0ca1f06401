"""All that differs between versions 1 and 2 of the MCP SDK. Agent frameworks pin one or the other.

Elsewhere, build the SDK's types with model_validate and the protocol's own field names, which both versions take.
"""

import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, redirect_stdout
from importlib.metadata import version
from typing import Any, cast

import mcp
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

CallTool = Callable[[types.CallToolRequestParams], Awaitable[types.CallToolResult]]

# The types are checked against version 2.
_sdk_1: Any = None if hasattr(mcp, "MCPError") else mcp


def invalid_params(message: str) -> Exception:
    if not _sdk_1:
        return mcp.MCPError(types.INVALID_PARAMS, message)
    error: Exception = _sdk_1.McpError(types.ErrorData(code=types.INVALID_PARAMS, message=message))
    return error


def new_server(instructions: str | None, tools: list[types.Tool], call_tool: CallTool) -> Server[Any]:
    about: dict[str, Any] = {"name": "pgguard", "version": version("pgguard"), "instructions": instructions}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    if not _sdk_1:
        return Server(**about, on_list_tools=list_tools, on_call_tool=lambda _, call: call_tool(call))

    # Version 1's decorators would check the arguments themselves, and turn a protocol error into a result.
    def handler(answer: Callable[[Any], Awaitable[object]]) -> Callable[[Any], Awaitable[object]]:
        async def handle(request: Any) -> object:
            return _sdk_1.types.ServerResult(await answer(request.params))

        return handle

    server: Any = Server(**about)
    server.request_handlers[types.ListToolsRequest] = handler(list_tools)
    server.request_handlers[types.CallToolRequest] = handler(call_tool)
    return cast("Server[Any]", server)


async def run_on_stdio(server: Server[Any]) -> None:
    """Until the client closes stdin. Meanwhile any stray output goes to stderr."""
    with ExitStack() as stack:
        if _sdk_1:
            # Version 1 closes sys.stdout when it ends, so it gets a copy.
            copy = stack.enter_context(open(sys.stdout.fileno(), "w", closefd=False))
            stack.enter_context(redirect_stdout(copy))
        async with stdio_server() as (reader, writer):
            with redirect_stdout(sys.stderr):
                await server.run(reader, writer, server.create_initialization_options())
