"""`pgguard mcp` as a subprocess, driven by the SDK's own client."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from cluster import CHECKOUT, wait_until
from pgguard.excerpt import excerpt
from pgguard.mcp_server import Arguments, Tool, build_server, reply

GOOD = "SELECT id FROM shop.items ORDER BY id LIMIT 10"
BAD = "SELECT secret FROM public.secrets LIMIT 1"
# "make test-oldest" runs the server with the oldest SDK, and the client with this one.
COMMAND = [os.environ.get("MCP_SERVER_PYTHON", sys.executable), "-m", "pgguard", "mcp"]

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(CHECKOUT / "test" / "shop.sql")
    return cluster


def connect(server, *options, user="llm_agent", **client_options):
    arguments = [*COMMAND[1:], "--dsn", server.dsn(user), *options]
    return Client(StdioServerParameters(command=COMMAND[0], args=arguments), **client_options)


def text(result):
    (block,) = result.content
    return block.text


def rules(result):
    assert result.is_error == bool(result.structured_content["problems"])
    return [problem["rule"] for problem in result.structured_content["problems"]]


async def query(client, sql):
    return await client.call_tool("query", {"sql": sql})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_tools(server, mode):
    async with connect(server, "--actor", f"ana-{mode}", mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {name: list(tool.input_schema["properties"]) for name, tool in tools.items()} == {
            "describe": ["pattern", "sample_values"],
            "query": ["sql"],
            "search": ["words"],
            "validate": ["sql"],
        }
        assert all(name in client.instructions for name in tools)
        assert all(tool.annotations.read_only_hint for tool in tools.values())

        everything = text(await client.call_tool("describe"))
        assert "shop.items" in everything and "shop.orders" in everything and "secrets" not in everything
        items = text(await client.call_tool("describe", {"pattern": "items"}))
        assert "shop.items" in items and "shop.orders" not in items
        sampled = text(await client.call_tool("describe", {"pattern": ["items", "orders"], "sample_values": True}))
        assert "shop.items" in sampled and "2025-01-01" in sampled and "2025-01-01" not in everything
        found = text(await client.call_tool("search", {"words": "placed"}))
        assert "placed_on" in found and "shop.items" not in found

        refused = await query(client, BAD)
        assert rules(refused) == ["relation_not_allowed"]
        assert "1 attempt left" in text(refused)

        answer = await query(client, f"```sql\n{GOOD}\n```")
        assert not answer.is_error
        assert answer.structured_content["rows"] == [[1], [2], [3]]
        full = await query(client, "SELECT id FROM shop.items LIMIT 2")
        assert full.structured_content["limit_reached"] and "LIMIT" in text(full)

        for arguments in [{}, {"sql": 1}, {"sql": GOOD, "request_id": "mine"}]:
            wrong = await client.call_tool("query", arguments)
            assert wrong.is_error and text(wrong).startswith("Wrong arguments")
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("execute", {"sql": GOOD})
        assert (await query(client, "SELECT '\0'")).is_error
        assert (await client.call_tool("describe", {"pattern": "\0"})).is_error

        values = await query(
            client,
            """SELECT 9007199254740993 AS v, 0.1234567890123456789012 AS v, 'NaN'::float8, 1.5::float8, NULL,
                      date '2025-01-31', ARRAY[1, NULL], '{"n": 0.1234567890123456789012}'::jsonb, 'ação'""",
        )
        assert [column["name"] for column in values.structured_content["columns"][:2]] == ["v", "v"]
        exact = "0.1234567890123456789012"
        assert values.structured_content["rows"] == [
            ["9007199254740993", exact, "NaN", 1.5, None, "2025-01-31", [1, None], {"n": exact}, "ação"]
        ]
        for document in ['{"a": 1, "a": 2}', r'["\ud800"]', "[" * 300 + "]" * 300, "[" * 2000 + "]" * 2000]:
            assert (await query(client, f"SELECT '{document}'::json")).structured_content["rows"] == [[document]]
        numbers = await query(client, "SELECT '[1, 0.1, 1e999, -9007199254740993]'::json")
        assert numbers.structured_content["rows"] == [[[1, 0.1, "1e999", "-9007199254740993"]]]
    assert server.psql(f"SELECT count(*) FROM guard.trace WHERE actor = 'ana-{mode}' AND verdict = 'refused'") == "1"


async def test_only_reading_data_renews_the_budget(server):
    async with connect(server, "--pause", "3600") as client:
        for _ in range(2):
            assert rules(await query(client, BAD)) == ["relation_not_allowed"]
            assert rules(await query(client, GOOD)) == []

        assert rules(await query(client, BAD)) == ["relation_not_allowed"]
        for sql in [
            "SELECT 1",
            "SELECT relname FROM pg_class LIMIT 1",
            "SELECT guard.describe()",
            f"EXPLAIN {GOOD}",
            "SHOW search_path",
            "COMMIT",
            "SELECT id FROM shop.items LIMIT 0",
            "SELECT id FROM shop.items WHERE id < 0 LIMIT 1",
        ]:
            assert rules(await query(client, sql)) == [], sql
        assert not (await client.call_tool("describe")).is_error
        assert "repairs_exhausted" in rules(await query(client, BAD))

        for sql in ["SET guard.request_id = 'mine'", "RESET ALL", "SELECT 1"]:
            await query(client, sql)
            assert rules(await query(client, GOOD)) == ["repairs_exhausted"], sql


async def test_validate_and_a_bad_pattern_cost_no_attempt(server):
    async with connect(server) as client:
        for _ in range(2):
            assert rules(await client.call_tool("validate", {"sql": BAD})) == ["relation_not_allowed"]
            bad = await client.call_tool("describe", {"pattern": "a.b.c.d"})
            assert bad.is_error and "invalid pattern" in text(bad) and "call the tool again" in text(bad)
            assert "will not help" not in text(bad)
        assert "1 attempt left" in text(await query(client, BAD))

        not_run = await client.call_tool("validate", {"sql": "SELECT 1 / (id - id) AS x FROM shop.items LIMIT 9"})
        assert text(not_run) == "The query passes. It was not run. Estimated rows: 3. Columns: x integer."
        assert "repairs_exhausted" in rules(await query(client, BAD))


@pytest.mark.parametrize(("options", "most"), [((), 50_000), (("--max-chars", "400"), 400)])
async def test_a_long_text_says_what_it_leaves_out(server, options, most):
    async with connect(server, *options) as client:
        result = await query(client, "SELECT id, repeat('é', 100) FROM shop.orders ORDER BY id LIMIT 900")
        whole = [[number, "é" * 100] for number in range(1, 901)]
        assert result.structured_content["rows"] == whole
        _, *lines, count, notice = text(result).split("\n")
        assert list(map(json.loads, lines)) == whole[: len(lines)] != []
        assert count.startswith("900 rows. The result fills its LIMIT")
        assert f"the first {len(lines)} of 900 rows and leaves out {900 - len(lines)}," in notice
        assert most - 120 < len(text(result)) <= most

        one_row = await query(client, "SELECT repeat('x', 60000)")
        assert "first 0 of 1 rows" in text(one_row) and len(text(one_row)) <= most

        error = await query(client, "SELECT repeat('x', 1000 * id)::int FROM shop.items LIMIT 1")
        assert text(error).startswith("invalid input") and len(text(error)) <= most
        assert ("characters are left out" in text(error)) == bool(options)

        description = text(await client.call_tool("describe"))
        assert len(description) <= most and ("describe fewer tables" in description) == bool(options)


async def test_no_limit_hides_a_short_result_or_how_a_refusal_ends(server):
    async with connect(server, "--max-chars", "1") as client:
        assert text(await query(client, "SELECT id FROM shop.items LIMIT 0")) == '["id"]\n0 rows.'
        assert "[3]" in text(await query(client, GOOD))
        for ending in ("1 attempt left.", "stop and tell the user."):
            error = text(await query(client, "SELECT repeat('x', 1000 * id)::int FROM shop.items LIMIT 1"))
            assert "invalid input" in error and error.endswith(ending) and len(error) < 300


@pytest.mark.parametrize("most", range(1000, 1040, 7))
def test_a_long_description_keeps_each_relation_whole_or_not_at_all(most):
    relations = [f"table t{number}\n  id integer\n  t{number}_name text\n" for number in range(100)]
    shown = excerpt("".join(relations), most)
    start, _, end = re.split(r"(\[.*\]\n)", shown)
    assert len(shown) <= most
    assert start == "".join(relations[: start.count("table")]) and end == "".join(relations[-end.count("table") :])


async def test_the_pause_renews_the_budget(server):
    async with connect(server, "--pause", "0") as client:
        await query(client, BAD)
        assert "repairs_exhausted" in rules(await query(client, BAD))
        assert rules(await query(client, GOOD)) == []


async def test_parallel_calls_earn_no_attempts(server):
    # Slow enough that, unless they take turns, all start before the first fails.
    failing = "SELECT 1 / (count(*) * 0) FROM shop.orders, generate_series(1, 50) LIMIT 1"
    async with connect(server, "--pause", "3600") as client:
        results = await asyncio.gather(*(query(client, failing) for _ in range(8)))
    assert sum("division by zero" in text(result) for result in results) == 2
    assert sum("repairs_exhausted" in rules(result) for result in results) == 7


async def test_cancelling_a_call_stops_its_query_and_keeps_the_budget(shop):
    def waiting():
        return shop.psql("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"

    shop.reload({"guard.timeout": "1h"})
    async with connect(shop) as client:
        await query(client, BAD)
        holder = shop.connect()
        with holder.transaction():
            holder.execute("LOCK shop.items")
            call = asyncio.create_task(query(client, GOOD))
            await asyncio.to_thread(wait_until, waiting, "the query to wait")
            call.cancel()
            await asyncio.to_thread(wait_until, lambda: not waiting(), "the query to stop")
        assert "repairs_exhausted" in rules(await query(client, BAD))


async def test_a_cancelled_call_can_still_talk_to_the_server():
    """A driver needs several round trips to stop a query over TLS, and the SDK would cancel it again in each."""
    started, stopped = asyncio.Event(), asyncio.Event()

    async def slow(_):
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.05)
            stopped.set()

    async with Client(build_server([Tool("slow", "Wait.", Arguments, slow)]), mode="legacy") as client:
        call = asyncio.create_task(client.call_tool("slow"))
        await started.wait()
        call.cancel()
        await asyncio.wait_for(stopped.wait(), 10)


async def test_outlives_the_database(shop):
    shop.stop()
    async with connect(shop) as client:
        for down in [await client.call_tool("describe"), await query(client, GOOD)]:
            assert down.is_error and "connect" in text(down)
        shop.start()
        assert rules(await query(client, GOOD)) == []
        shop.restart()
        assert rules(await query(client, GOOD)) == []


async def test_an_unguarded_role_runs_nothing(server):
    async with connect(server, user="postgres") as client:
        result = await query(client, BAD)
    assert result.is_error and "guard" in text(result) and "hidden" not in text(result)


async def test_serves_other_tools_without_a_database():
    class Word(Arguments):
        word: str

    async def shout(arguments):
        return reply(arguments.word.upper())

    async with Client(build_server([Tool("shout", "Shout a word.", Word, shout)])) as client:
        assert text(await client.call_tool("shout", {"word": "oi"})) == "OI"


def test_stdout_is_all_protocol_and_closing_stdin_ends_it(server):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "query", "arguments": {"sql": BAD}}},
    ]
    command = [*COMMAND, "--dsn", server.dsn("llm_agent")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            if "id" in message:
                answer = json.loads(process.stdout.readline())
                assert answer["id"] == message["id"] and "result" in answer
        assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == 0


@pytest.mark.parametrize("pause", ["-1", "nan", "soon"])
def test_bad_pause(pause):
    done = subprocess.run([*COMMAND, "--pause", pause], input="", capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pause" in done.stderr and "Traceback" not in done.stderr
