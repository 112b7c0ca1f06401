"""guard.mode = audit stops and limits nothing, and records what it would have refused."""

import psycopg
import pytest

from lab import COUNT_ITEMS
from traces import rows, send, take_records
from verdicts import refusal, value


@pytest.fixture
def agent(lab):
    lab.dba.execute("GRANT ALL ON SCHEMA shop TO llm_agent; GRANT ALL ON DATABASE postgres TO llm_agent")
    lab.limit(mode="audit")
    take_records(lab.dba)
    return lab.agent()


def verdicts(lab):
    return [(record["verdict"], set(record["rules"])) for record in take_records(lab.dba)]


@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.parametrize(
    ("sql", "rules"),
    [
        (COUNT_ITEMS, ""),
        ("SELECT answer() FROM secrets", "relation_not_allowed function_not_allowed"),
        ("EXPLAIN TABLE secrets", "relation_not_allowed"),
        ("TABLE shop.orders", "limit_required too_many_rows"),
        ("SELECT repeat('x', 2000000)", "result_too_large"),
        ("SELECT id FROM shop.items FOR UPDATE", "statement_not_allowed"),
        ("UPDATE shop.items SET id = id", "statement_not_allowed"),
        ("WITH gone AS (DELETE FROM shop.items WHERE false) SELECT 1", "statement_not_allowed"),
        ("EXPLAIN ANALYZE DELETE FROM shop.items WHERE false", "statement_not_allowed"),
        ("CREATE OR REPLACE TEMP VIEW v AS TABLE secrets", "statement_not_allowed"),
        ("CREATE TEMP TABLE t ON COMMIT DROP AS TABLE secrets", "statement_not_allowed relation_not_allowed"),
        ("DO 'BEGIN PERFORM FROM secrets; COMMIT; PERFORM answer(); END'", "statement_not_allowed"),
        ("VACUUM shop.items", "statement_not_allowed"),
        ("SET work_mem = '8MB'", "setting_not_allowed"),
        ("SELECT set_config('work_mem', '8MB', false)", "setting_not_allowed"),
    ],
)
def test_each_execution_runs_and_gets_one_record(lab, agent, sql, rules, prepare):
    # More often than it takes the server to settle on a generic plan.
    for _ in range(7):
        agent.execute(sql, prepare=prepare)
    assert verdicts(lab) == [("would_refuse" if rules else "allowed", set(rules.split()))] * 7


@pytest.mark.parametrize(
    ("limits", "sql", "rule"),
    [
        ({"max_cost": 10}, "SELECT count(*) FROM shop.orders", "cost_too_high"),
        ({"timeout": 20}, "SELECT pg_sleep(0.05)", "timeout"),
        ({"max_query_size": 20}, COUNT_ITEMS, "query_too_large"),
    ],
)
def test_limits_are_only_recorded(lab, agent, limits, sql, rule):
    lab.limit(max_concurrent=0, max_memory="1MB", **limits)
    agent.execute(sql)
    assert verdicts(lab) == [("would_refuse", {rule})]


def test_prepared_statements_cursors_and_several_statements(lab, agent):
    send(agent, "PREPARE p(int) AS SELECT $1 FROM secrets", "EXECUTE p(answer())", "EXECUTE p(1)")
    send(agent, "BEGIN", "DECLARE c CURSOR FOR TABLE secrets", "FETCH c", "COMMIT", "SELECT 1; SELECT 2", COUNT_ITEMS)
    assert [rules for _, rules in verdicts(lab)] == [
        {"relation_not_allowed", "function_not_allowed"},
        *[{"relation_not_allowed"}] * 2,
        *[{"multiple_statements"}] * 2,
        set(),
    ]


def test_a_write_takes_effect_and_errors_are_the_servers_own(lab, agent):
    send(agent, "CREATE TABLE shop.made (id int)", "INSERT INTO shop.made VALUES (7)")
    assert value(lab.dba, "TABLE shop.made") == 7
    take_records(lab.dba)
    for sql in ("SELECT nope FROM shop.items", "TABLE pg_authid"):
        with pytest.raises(psycopg.Error) as caught:
            agent.execute(sql)
        assert "guard" not in caught.value.diag.message_primary
    assert verdicts(lab) == [("failed", {"invalid_sql"}), ("would_refuse", {"relation_not_allowed"})]


def test_triggers_and_rewrite_rules_add_no_record(lab, agent):
    lab.dba.execute("""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE child (a int REFERENCES parent, b int REFERENCES parent INITIALLY DEFERRED);
        CREATE TABLE copy (a int);
        CREATE RULE also AS ON INSERT TO child DO ALSO INSERT INTO copy VALUES (NEW.a);
        INSERT INTO parent VALUES (1);
        GRANT ALL ON child TO llm_agent""")
    send(agent, "INSERT INTO child VALUES (1, 1), (1, 1)", "INSERT INTO child VALUES (2, 1)")
    records = take_records(lab.dba)
    assert [(record["verdict"], record["sqlstate"]) for record in records] == [
        ("would_refuse", None),
        ("would_refuse", "23503"),
    ]


@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.parametrize("sql", ["SELECT 1 / 0 FROM secrets", "TABLE closed.t"])
def test_a_statement_that_fails_by_itself_keeps_its_rules(lab, agent, sql, prepare):
    lab.dba.execute("CREATE SCHEMA IF NOT EXISTS closed; CREATE TABLE IF NOT EXISTS closed.t ()")
    with pytest.raises(psycopg.Error) as caught:
        agent.execute(sql, prepare=prepare)
    assert "guard" not in caught.value.diag.message_primary
    assert verdicts(lab) == [("would_refuse", {"relation_not_allowed"})]


def test_enforcing_reaches_what_was_prepared_under_audit(lab, agent):
    assert value(agent, "TABLE secrets", prepare=True) == "hidden"
    lab.limit(mode="enforce")
    assert refusal(agent, "TABLE secrets", prepare=True).rules == {"relation_not_allowed"}


def test_with_no_policy_the_relations_are_still_named(shop):
    shop.psql("SELECT guard.clear_policy('llm_agent'); ALTER ROLE llm_agent SET guard.mode = audit")
    assert value(shop.connect("llm_agent"), "TABLE secrets") == "hidden"
    dba = shop.connect()
    assert [row["object"] for row in rows(dba, "TABLE guard.suggestions") if row["refusals"]] == ["public.secrets"]
    assert take_records(dba)[0]["rules"] == ["no_policy", "relation_not_allowed"]
