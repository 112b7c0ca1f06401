"""`pgguard mcp`: serve the database to an MCP client."""

import argparse
import asyncio

from pgguard.cli.options import Subparsers, add_database_options, database_arguments, number_between
from pgguard.request_keeper import DEFAULT_PAUSE, RequestKeeper


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("mcp", help="serve the tools describe and query to an MCP client, over stdio")
    add_database_options(parser)
    parser.add_argument(
        "--pause",
        type=number_between(0, 86400),
        default=DEFAULT_PAUSE,
        metavar="SECONDS",
        help="how long a final refusal lasts (default: %(default)g)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    asyncio.run(_serve(args))
    return 0


async def _serve(args: argparse.Namespace) -> None:
    # These are slow to import, and no other command needs them.
    from pgguard import AsyncDatabase
    from pgguard.mcp_server import database_tools, serve

    async with AsyncDatabase(**database_arguments(args)) as database:
        await serve(database_tools(database, RequestKeeper(args.pause)))
