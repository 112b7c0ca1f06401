"""`pgguard mcp`: serve a database, CSV files or both to an MCP client."""

import argparse
import os

from pgguard.cli import file_options
from pgguard.cli.options import Subparsers, add_database_options, database_arguments, number_between, whole_number
from pgguard.excerpt import MAX_CHARS


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("mcp", help="serve a database or CSV files to an MCP client, over stdio")
    add_database_options(parser)
    file_options.add_file_options(parser)

    parser.add_argument(
        "--pause",
        type=number_between(0, 86400),
        default=30,
        metavar="SECONDS",
        help="how long a final refusal lasts (default: %(default)g)",
    )
    parser.add_argument(
        "--max-chars",
        type=whole_number("a whole number above 0", 1),
        default=MAX_CHARS,
        metavar="N",
        help="the longest text for the model; a longer one says what it leaves out (default: %(default)d)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import asyncio

    asyncio.run(_serve(args))
    return 0


async def _serve(args: argparse.Namespace) -> None:
    # These are slow to import, and no other command needs them.
    from pgguard import AsyncDatabase, tool_texts
    from pgguard.mcp_server import database_tools, file_tools, serve
    from pgguard.request_keeper import RequestKeeper

    tools, instructions = [], []
    if args.csv:
        tools = file_tools(file_options.open_assistant(args), RequestKeeper(args.pause), args.max_chars)
        instructions = [tool_texts.FILE_INSTRUCTIONS]
    else:
        file_options.require_no_file_options(args)
    if args.csv and not args.dsn and not os.environ.keys() & {"PGHOST", "PGDATABASE", "PGUSER", "PGSERVICE"}:
        await serve(tools, tool_texts.FILE_INSTRUCTIONS)
        return
    async with AsyncDatabase(**database_arguments(args)) as database:
        tools = database_tools(database, RequestKeeper(args.pause), args.max_chars) + tools
        await serve(tools, "\n\n".join([tool_texts.DATABASE_INSTRUCTIONS, *instructions]))
