"""`pgguard mcp`: serve a database, CSV files or both to an MCP client."""

import argparse
import os

from pgguard.cli import code_options
from pgguard.cli.options import Subparsers, add_database_options, database_arguments, number_between


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("mcp", help="serve a database or CSV files to an MCP client, over stdio")
    add_database_options(parser)
    code_options.add_csv_options(parser)

    parser.add_argument(
        "--pause",
        type=number_between(0, 86400),
        default=30,
        metavar="SECONDS",
        help="how long a final refusal lasts (default: %(default)g)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import asyncio

    asyncio.run(_serve(args))
    return 0


async def _serve(args: argparse.Namespace) -> None:
    # These are slow to import, and no other command needs them.
    from pgguard import AsyncDatabase
    from pgguard.mcp_server import database_tools, file_tools, serve
    from pgguard.request_keeper import RequestKeeper

    tools = []
    if args.csv:
        tools = file_tools(code_options.open_assistant(args), RequestKeeper(args.pause))
    else:
        code_options.require_no_code_options(args)
    if args.csv and not args.dsn and not os.environ.keys() & {"PGHOST", "PGDATABASE", "PGUSER", "PGSERVICE"}:
        await serve(tools)
        return
    async with AsyncDatabase(**database_arguments(args)) as database:
        await serve(database_tools(database, RequestKeeper(args.pause)) + tools)
