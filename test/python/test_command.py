"""pgguard query, validate, describe and ask, as processes."""

import json
import os
import signal
import socket
import subprocess
import tomllib

import pytest

from cluster import CHECKOUT, wait_until
from command import COMMAND, endpoint, environment, pgguard, pgguard_anew, reason
from pgguard import ModelError, OpenAIChat

SCHEMA = r"""
CREATE EXTENSION guard;
CREATE ROLE llm_agent LOGIN;
CREATE TABLE towns (id int, name text);
INSERT INTO towns VALUES (1, '東京'), (20, U&'Sa\0303o'), (300, NULL);
CREATE TABLE secrets (word text);
CREATE TABLE traps AS SELECT U&'\001B[2J\009B\202E\000D\000A\007F' AS U&"a\001B[31m\202E";
ANALYZE towns, traps;
SELECT guard.allow('llm_agent', 'public.towns'), guard.allow('llm_agent', 'public.traps');
ALTER ROLE llm_agent SET guard.allowed_settings = 'app.tenant';
ALTER ROLE llm_agent SET guard.timeout = '5min';
"""
UNSAFE = set("\x1b\x9b\u202e\r\x7f")


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(SCHEMA)
    return cluster


@pytest.fixture
def agent(server):
    return lambda *args, **options: pgguard(*args, "--dsn", server.dsn("llm_agent"), **options)


def test_table_aligns_wide_and_combining_characters(agent):
    done = agent("query", "SELECT name, id FROM towns ORDER BY id LIMIT 3")
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "name |  id",
        "-----+----",
        "東京 |   1",
        "Sa\u0303o  |  20",
        "NULL | 300",
        "(3 rows; the LIMIT was reached, so there may be more)",
    ]


def test_one_wide_cell_does_not_widen_the_other_rows(agent):
    sql = "SELECT repeat('x', CASE n WHEN 1 THEN 100000 ELSE 1 END) AS x, n FROM generate_series(1, 500) n LIMIT 501"
    _, rule, wide, *others, _ = agent("query", sql).stdout.splitlines()
    assert wide == "x" * 100000 + " |   1"
    assert {len(line) for line in others} == {len(rule)} and len(rule) < 80


def test_version():
    project = tomllib.loads((CHECKOUT / "python" / "pyproject.toml").read_text())["project"]
    done = pgguard_anew("--version")
    assert (done.returncode, done.stdout) == (0, f"pgguard {project['version']}\n")


def test_json_from_standard_input_with_libpq_variables(server):
    sql = "\ufeff-- two lines\r\nSELECT name, '😀' AS name FROM towns WHERE id = 1;\r\n"
    libpq = {"PGHOST": str(server.home), "PGUSER": "llm_agent", "PGDATABASE": "postgres"}
    done = pgguard("query", "-", "--json", stdin=sql.encode(), PYTHONIOENCODING="ascii", **libpq)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["problems"]) == (0, "ok", [])
    assert (answer["columns"], answer["rows"]) == ([{"name": "name", "type": "text"}] * 2, [["東京", "😀"]])


@pytest.mark.parametrize("command", ["query", "validate"])
@pytest.mark.parametrize(
    ("sql", "verdict", "rule"),
    [("TABLE secrets", "refused", "relation_not_allowed"), ("SELEC 1", "failed", "invalid_sql")],
)
def test_refused_and_failed(agent, command, sql, verdict, rule):
    done = agent(command, "--json", sql)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["problems"][0]["rule"]) == (1, verdict, rule)


def test_request_id_counts_attempts_across_processes(agent):
    outputs = [agent("query", "TABLE secrets", "--request-id", "it's one").stdout for _ in range(2)]
    assert ["repairs_exhausted" in output for output in outputs] == [False, True]


def test_actor_and_settings(agent):
    sql = "SELECT current_setting('guard.actor'), current_setting('app.tenant')"
    done = agent("query", sql, "--json", "--actor", "o'brien", "--set", "app.tenant=a=b")
    assert json.loads(done.stdout)["rows"] == [["o'brien", "a=b"]]


def test_validate_does_not_execute(agent):
    done = agent("validate", "SELECT 1 / (id - id) AS ratio FROM towns LIMIT 1")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "ratio  | integer")


def test_describe_takes_a_pattern(agent):
    description = json.loads(agent("describe", "public.tow*", "--json").stdout)["description"]
    assert "towns" in description and "traps" not in description


def test_describe_takes_several_patterns_and_sample_values(server, agent):
    server.psql("""
        CREATE TABLE visits AS SELECT 'São Paulo' AS city FROM generate_series(1, 50);
        ANALYZE visits;
        SELECT guard.allow('llm_agent', 'public.visits')""")
    description = agent("describe", "towns", "visits", "--sample-values").stdout
    assert "public.towns" in description and "'São Paulo'" in description and "traps" not in description
    assert "São Paulo" not in agent("describe", "visits").stdout
    assert "invalid pattern" in reason(agent("describe", "a.b.c.d"))


def test_search(agent):
    done = agent("search", "town", "names")
    assert (done.returncode, done.stdout.splitlines()[:2]) == (0, ["table public.towns", "  name text"])
    assert "public.secrets" not in json.loads(agent("search", "secrets", "--json").stdout)["matches"]


@pytest.mark.parametrize(
    "args",
    [
        ("query", "TABLE traps"),
        ("query", "TABLE traps", "--json"),
        ("query", "SELECT word::int FROM traps t(word)"),
        ("validate", "TABLE traps"),
        ("validate", 'TABLE "\x1b\u202e"'),
        ("describe",),
        ("query", "SELECT 1", "--\x1b\u202e"),
    ],
)
def test_no_text_acts_on_the_terminal(agent, args):
    done = agent(*args)
    assert not UNSAFE & set(done.stdout + done.stderr)
    assert "\\u202e" in done.stdout + done.stderr


def test_terminal_that_is_not_utf8(agent):
    done = agent("query", "SELECT name, id FROM towns WHERE id = 1", PYTHONIOENCODING="ascii")
    assert done.stdout.splitlines()[:3] == ["name         | id", "-------------+---", "\\u6771\\u4eac |  1"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "COMMAND"),
        (("--json", "query", "SELECT 1"), "the command comes first"),
        (("mcp", "--max-chars", "0"), "above 0"),
        (("query", " "), "the SQL is empty"),
        (("query", "SELECT '\udcff'"), "argument 2 is not valid"),
        (("query", "SELECT 1", "--set", "tenant"), "NAME=VALUE"),
        (("query", "SELECT 1", "--dsn", "nonsense"), "connection string"),
        (("ask", "Why?", "--model", "m"), "OPENAI_BASE_URL"),
        (("ask", "Why?", "--model", "m", "--base-url", "v1"), "must look like"),
    ],
)
def test_wrong_usage(args, cause):
    assert cause in reason(pgguard(*args))


def test_no_connection(tmp_path):
    assert str(tmp_path) in reason(pgguard("query", "SELECT 1", "--json", "--dsn", f"host={tmp_path}"))


def test_unguarded_connection_needs_the_option(server):
    args = ("query", "TABLE secrets", "--dsn", server.dsn())
    assert "guard" in reason(pgguard(*args))
    assert pgguard(*args, "--allow-unguarded").returncode == 0


def test_closed_pipe(server):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "describe", "--dsn", server.dsn("llm_agent")]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=environment(), check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_cancels_the_query(server):
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    command = [*COMMAND, "query", "TABLE towns", "--dsn", server.dsn("llm_agent")]
    with server.connect() as admin, admin.transaction():
        admin.execute("LOCK towns")
        # A test run in the background ignores SIGINT, and so would its children.
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process:
            wait_until(lambda: server.psql(waiting) == "1", "the query to wait")
            process.send_signal(signal.SIGINT)
            assert (process.communicate()[1], process.returncode) == (b"", 130)
        wait_until(lambda: server.psql(waiting) == "0", "the cancel")


def test_ask_repairs_once(agent):
    with endpoint("TABLE secrets", "```sql\nSELECT count(*) FROM towns\n```") as model:
        done = agent("ask", "Quantas são?", "--model", "m", "--json", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="k\n")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["rows"], len(answer["attempts"])) == (0, [[3]], 2)
    first, second = model.requests
    assert (first["path"], first["model"], first["key"]) == ("/v1/chat/completions", "m", "Bearer k")
    assert "Quantas são?" in first["messages"][-1]["content"]
    assert "public.secrets is not allowed" in second["messages"][-1]["content"]


def test_ask_ends_in_a_refusal(agent):
    with endpoint("TABLE secrets -- \x1b[2J", "DROP TABLE towns") as model:
        done = agent("ask", "Well?", "--model", "m", "--base-url", model.url + "/")
    assert (done.returncode, model.requests[0]["key"]) == (1, None)
    assert "TABLE secrets -- \\x1b[2J" in done.stdout and "repairs_exhausted" in done.stdout


def test_ask_reports_the_endpoints_error_without_the_key(agent):
    with endpoint((401, '{"error": {"message": "bad key\\nsk-123"}}')) as model:
        done = agent("ask", "Well?", "--model", "m", "--base-url", model.url, OPENAI_API_KEY="sk-123")
    assert "HTTP 401: bad key ***" in reason(done)


def completion(content, finish_reason="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


@pytest.mark.parametrize("finish_reason", ["stop", "STOP", "eos_token", "end_turn"])
def test_content_in_parts_and_other_words_for_a_normal_stop(monkeypatch, finish_reason):
    monkeypatch.setenv("no_proxy", "*")
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "SELECT 0"}]},
        {"type": "text", "text": "SELECT 0", "thought": True},
        {"type": "text", "text": "SELECT "},
        {"type": "text", "text": "1"},
    ]
    with endpoint(completion(parts, finish_reason)) as model:
        assert OpenAIChat(model.url, "m")([]) == "SELECT 1"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((302, ""), "HTTP 302"),
        ((200, "<html>"), "did not send a chat completion: <html>"),
        ((200, '{"choices": []}'), "did not send a chat completion"),
        ((200, '{"choices": [{"message": {"content": null, "refusal": "No."}}]}'), "sent no text: No."),
        ((200, '{"choices": [{"message": {"content": "SELECT"}, "finish_reason": "length"}]}'), "cut its reply"),
        (completion("SELECT 1", "content_filter"), 'did not finish its reply: finish_reason is "content_filter"'),
        (completion("SELECT 1", "tool_calls"), "did not finish"),
        (completion("SELECT 1", "error"), "did not finish"),
        (completion("SELECT 1", None), "did not finish its reply: finish_reason is null"),
        (completion([{"type": "text", "text": "SELECT 1"}, {"type": "text", "text": {"value": "+1"}}]), "sent no text"),
        pytest.param((200, "[" * 100_000), "did not send a chat completion", id="nested"),
        (completion([{"type": "thinking", "thinking": "SELECT 1"}]), "sent no text"),
        (completion([{"type": "text", "text": "SELECT 1"}, {"type": "refusal", "refusal": "No."}]), "sent no text"),
    ],
)
def test_unusable_replies(monkeypatch, reply, cause):
    monkeypatch.setenv("no_proxy", "*")
    with endpoint(reply) as model, pytest.raises(ModelError, match=cause):
        OpenAIChat(model.url, "m")([])


def test_endpoint_that_is_down_or_silent(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        model = OpenAIChat(f"http://127.0.0.1:{port.getsockname()[1]}", "m", timeout=0.2)
        with pytest.raises(ModelError, match="cannot be reached"):
            model([])
        port.listen()
        with pytest.raises(ModelError, match="did not answer"):
            model([])
