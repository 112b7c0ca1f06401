"""pgguard's tools in a real LangChain agent, with a scripted model."""

import asyncio
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from psycopg.conninfo import conninfo_to_dict

from cluster import CHECKOUT
from pgguard import AsyncDatabase, Database, PgGuardError
from pgguard.langchain import GuardTools
from recipes import recipe

GOOD = "SELECT id FROM shop.items ORDER BY id LIMIT 10"
BAD = "SELECT 1 / (id - id) FROM shop.items LIMIT 1"


class ScriptedModel(BaseChatModel):
    """The question is the script: a list of turns, each a list of tool calls. It ends by repeating the last reply."""

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def turns_left(self, messages):
        start = max(i for i, message in enumerate(messages) if isinstance(message, HumanMessage))
        return json.loads(messages[start].content)[sum(isinstance(m, AIMessage) for m in messages[start:]) :]

    def _generate(self, messages, stop=None, run_manager=None, **_):
        turns = self.turns_left(messages)
        calls = [{**call, "id": uuid.uuid4().hex} for call in turns[0]] if turns else []
        message = AIMessage("" if calls else messages[-1].content, tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def query(sql, **more):
    return {"name": "query", "args": {"sql": sql, **more}}


def question(*turns):
    return {"messages": [HumanMessage(json.dumps([turn if isinstance(turn, list) else [turn] for turn in turns]))]}


def replies(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def endings(state):
    def ending(message):
        if message.status == "success":
            return "ok"
        final = any(problem["rule"] == "repairs_exhausted" for problem in message.artifact["problems"])
        return "final" if final else "repair"

    return [ending(message) for message in replies(state)]


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings={"guard.allowed_settings": "app.tenant"})
    cluster.psql(CHECKOUT / "test" / "shop.sql")
    cluster.psql("""
        ALTER TABLE shop.items ENABLE ROW LEVEL SECURITY;
        CREATE POLICY tenant ON shop.items
            USING (coalesce(current_setting('app.tenant', true), '') IN ('', id::text))""")
    return cluster


@pytest.fixture
def database(server):
    with Database(server.dsn("llm_agent")) as database:
        yield database


@pytest.fixture(params=["invoke", "ainvoke", "ainvoke with AsyncDatabase"])
def ask(request, server, database):
    """Puts questions to one agent, all at once. Each has a context, its number from 1."""

    def agent(database, options):
        return create_agent(ScriptedModel(), middleware=[GuardTools(database, **options)])

    async def gather(questions, options):
        async with AsyncDatabase(server.dsn("llm_agent")) as async_database:
            one = agent(database if request.param == "ainvoke" else async_database, options)
            return await asyncio.gather(*(one.ainvoke(each, context=n) for n, each in enumerate(questions, 1)))

    def ask(*questions, **options):
        if request.param != "invoke":
            return asyncio.run(gather(questions, options))
        one = agent(database, options)
        with ThreadPoolExecutor(len(questions)) as threads:
            runs = [threads.submit(one.invoke, each, context=n) for n, each in enumerate(questions, 1)]
            return [run.result() for run in runs]

    return ask


def test_a_quota_costs_no_attempt_and_says_how_long_to_wait(ask, server):
    server.psql("ALTER ROLE llm_agent SET guard.quota_rows = 1")
    try:
        (state,) = ask(question(query(GOOD), query(GOOD), query(GOOD)))
    finally:
        server.psql("ALTER ROLE llm_agent RESET guard.quota_rows")
    artifacts = [(each.status, each.artifact["sqlstate"], each.artifact["retry_after"] > 0) for each in replies(state)]
    assert artifacts == [("error", "42Q03", True)] * 3


def test_describe_refusal_and_repair(ask):
    (state,) = ask(question({"name": "describe", "args": {"pattern": "items"}}, query("DROP TABLE x"), query(GOOD)))
    description, refusal, answer = replies(state)
    assert "shop.items" in description.content and "shop.orders" not in description.content
    assert refusal.status == "error" and "1 attempt left" in refusal.content
    assert answer.artifact["rows"] == [[1], [2], [3]]
    assert state["messages"][-1].content == answer.content


def test_search_lists_and_sample_values(ask):
    searches = [{"name": "search", "args": {"words": words}} for words in ("placed", "\0")]
    describe = {"name": "describe", "args": {"pattern": ["items", "orders"], "sample_values": True}}
    found, bad, description = replies(*ask(question(*searches, describe)))
    assert "placed_on" in found.content and bad.status == "error"
    assert "shop.items" in description.content and "2025-01-01" in description.content


def test_a_bad_pattern_is_for_the_model_to_repair(ask):
    calls = [{"name": "describe", "args": {"pattern": pattern}} for pattern in ("a.b.c.d", "\0", "items")]
    (state,) = ask(question(*calls, query(BAD)))
    assert [message.status for message in replies(state)] == ["error", "error", "success", "error"]
    assert "invalid pattern" in replies(state)[0].content and "1 attempt left" in replies(state)[3].content


NO_ROWS = "SELECT id FROM shop.items LIMIT 0"


@pytest.mark.parametrize(
    ("max_failures", "turns", "expected"),
    [
        (1, [BAD, GOOD, GOOD, GOOD, BAD, GOOD], "repair ok ok ok final final"),
        (2, [BAD, GOOD, GOOD, GOOD, BAD, GOOD, BAD, GOOD], "repair ok ok ok repair ok final final"),
        (3, [BAD, GOOD] * 4, "repair ok repair ok repair ok final final"),
        (9, [BAD, BAD, GOOD], "repair final final"),
        (9, [BAD, "SELECT 1", NO_ROWS, BAD], "repair ok ok final"),
        (9, [[BAD, GOOD], BAD], "repair ok final"),
        (9, [BAD, [GOOD, GOOD], BAD, GOOD], "repair ok ok repair ok"),
    ],
)
def test_max_failures_forgives_what_was_repaired(ask, max_failures, turns, expected):
    calls = [list(map(query, turn)) if isinstance(turn, list) else query(turn) for turn in turns]
    (state,) = ask(question(*calls), max_failures=max_failures)
    assert endings(state) == expected.split()
    assert "guard_calls" not in state


def test_max_failures_counts_across_interrupts_but_not_questions(database):
    tools = GuardTools(database, max_failures=2)
    agent = create_agent(ScriptedModel(), middleware=[tools], checkpointer=InMemorySaver(), interrupt_after=["tools"])
    thread = {"configurable": {"thread_id": "1"}}
    for _ in range(2):
        agent.invoke(question(*map(query, [BAD, GOOD, BAD, GOOD, BAD])), thread)
        state = [agent.invoke(None, thread) for _ in range(5)][-1]
    assert endings(state) == ["repair", "ok", "repair", "ok", "final"] * 2


def test_max_chars(ask):
    (state,) = ask(question(query("SELECT id FROM shop.orders LIMIT 900")), max_chars=500)
    (message,) = replies(state)
    assert len(message.content) <= 500 and "of 900 rows and leaves out" in message.content
    assert len(message.artifact["rows"]) == 900


def test_the_model_can_neither_choose_nor_reset_the_id(ask):
    forged = query(GOOD, request_id="mine", runtime={"state": {"guard_request_id": "mine"}})
    (state,) = ask(question(query(BAD), query(GOOD), query(BAD), forged))
    assert endings(state) == ["repair", "ok", "final", "final"]


def test_the_model_sees_no_other_arguments(database):
    assert {tool.name: list(tool.tool_call_schema.model_fields) for tool in GuardTools(database).tools} == {
        "describe": ["pattern", "sample_values"],
        "query": ["sql"],
        "search": ["words"],
    }


def test_parallel_calls_earn_no_attempts(ask):
    # Slow enough that, unless they take turns, all start before the first fails.
    failing = "SELECT 1 / (count(*) * 0) FROM shop.orders, generate_series(1, 50) LIMIT 1"
    (state,) = ask(question([query(failing)] * 6))
    assert sum("division by zero" in message.content for message in replies(state)) == 2


def test_concurrent_conversations_are_apart(ask):
    states = ask(*(question(query(BAD), query(sql)) for sql in [GOOD, BAD] * 3))
    assert [endings(state) for state in states] == [["repair", "ok"], ["repair", "final"]] * 3


def test_actor_and_settings_come_from_the_context(ask, server):
    name = uuid.uuid4().hex
    states = ask(
        question(query(GOOD)),
        question(query(GOOD)),
        actor=lambda n: f"{name}{n}",
        settings=lambda n: {"app.tenant": str(n)},
    )
    assert [replies(state)[0].artifact["rows"] for state in states] == [[[1]], [[2]]]
    assert server.psql(f"SELECT count(DISTINCT actor) FROM guard.trace WHERE actor LIKE '{name}_'") == "2"


def test_the_trace_says_who_looked(ask, server):
    name = uuid.uuid4().hex
    looks = [{"name": "describe", "args": {"sample_values": True}}, {"name": "search", "args": {"words": "items"}}]
    ask(question(looks), actor=lambda _: name)
    assert server.psql(f"SELECT count(*) FROM guard.trace WHERE actor = '{name}'") == "2"


def test_describe_works_outside_an_agent(database):
    describe = GuardTools(database, actor=lambda user: user.email).tools[0]
    assert "shop.items" in describe.invoke({"pattern": "items"})


def test_each_question_of_a_thread_has_its_own_budget(database):
    agent = create_agent(ScriptedModel(), middleware=[GuardTools(database)], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    agent.invoke(question(query(BAD), query(BAD)), thread)
    assert endings(agent.invoke(question(query(BAD), query(GOOD)), thread)) == ["repair", "final", "repair", "ok"]


def test_resuming_keeps_the_budget(database):
    agent = create_agent(
        ScriptedModel(), middleware=[GuardTools(database)], checkpointer=InMemorySaver(), interrupt_after=["tools"]
    )
    thread = {"configurable": {"thread_id": "1"}}
    assert endings(agent.invoke(question(query(BAD), query(BAD)), thread)) == ["repair"]
    assert endings(agent.invoke(None, thread)) == ["repair", "final"]


def test_summarising_keeps_the_budget(database):
    turns = [[query(BAD)], [query(BAD)], [query(GOOD)]]

    class Forgetful(ScriptedModel):
        def turns_left(self, messages):
            return [turns.pop(0)] if turns else []

    summarise = SummarizationMiddleware(
        FakeListChatModel(responses=["So far, nothing."]), trigger=("messages", 3), keep=("messages", 2)
    )
    state = create_agent(Forgetful(), middleware=[GuardTools(database), summarise]).invoke(question())
    assert "So far, nothing." in state["messages"][0].content
    assert endings(state) == ["final"]


def test_the_tools_alone_say_what_is_missing(database):
    with pytest.raises(PgGuardError, match="as middleware"):
        create_agent(ScriptedModel(), GuardTools(database).tools).invoke(question(query(GOOD)))


def test_the_manuals_recipe(server, monkeypatch):
    for name, value in conninfo_to_dict(server.dsn("llm_agent")).items():
        monkeypatch.setenv(f"PG{'DATABASE' if name == 'dbname' else name.upper()}", str(value))
    seen = []

    class AsksOnce(ScriptedModel):
        def turns_left(self, messages):
            seen.append(messages[-1])
            return [[query(GOOD)]] if len(seen) == 1 else []

    _, code = recipe("Middleware for LangChain")[0]
    exec(code, {"model": AsksOnce()})
    assert endings({"messages": seen}) == ["ok"]
