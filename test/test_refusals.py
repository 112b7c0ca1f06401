"""The form of a refusal, as a driver receives it."""

import psycopg
import pytest
from psycopg import sql

from verdicts import refusal, value


@pytest.mark.parametrize(
    "name", ['say "hi"', "back\\slash", "line\nbreak\ttab\x01", "situação 🙂", "%s %n %m", '"}]}', "ç" * 31]
)
def test_any_name_comes_back_intact_in_the_json(shop, name):
    dba = shop.connect()
    quoted = sql.Identifier(name).as_string(dba)
    dba.execute(f"CREATE TABLE {quoted} (); CREATE FUNCTION {quoted}() RETURNS int LANGUAGE sql RETURN 1")

    refused = refusal(shop.connect("llm_agent"), f"SELECT {quoted}() FROM {quoted}")
    assert refused.rules == {"relation_not_allowed", "function_not_allowed"}
    assert [problem["object"] for problem in refused.problems] == [f"public.{quoted}"] * 2
    assert quoted in refused.message


def test_a_settings_name_stays_text(shop):
    (problem,) = refusal(shop.connect("llm_agent"), """SELECT set_config('a"\\%s', '1', false)""").problems
    assert (problem["rule"], problem["object"]) == ("setting_not_allowed", 'a"\\%s')


def test_every_problem_is_reported_with_its_fix(shop):
    refused = refusal(shop.connect("llm_agent"), "DELETE FROM shop.items; SELECT 1")
    assert refused.sqlstate == "42Q01"
    assert refused.rules == {"multiple_statements", "statement_not_allowed"}
    assert refused.message.startswith("guard: ")
    for problem in refused.problems:
        assert problem["message"].lower() in refused.message.lower()
        assert problem["fix"].lower() in refused.message.lower()


def test_positions_count_characters_from_one(shop):
    query = "SELECT 'ação', pg_sleep(0) FROM secrets"
    positions = {problem["rule"]: problem["position"] for problem in refusal(shop.connect("llm_agent"), query).problems}
    assert positions == {
        "function_not_allowed": query.index("pg_sleep") + 1,
        "relation_not_allowed": query.index("secrets") + 1,
    }


def test_a_cost_refusal_has_its_figures(shop):
    shop.psql("ALTER ROLE llm_agent SET guard.max_cost = 100")
    agent, query = shop.connect("llm_agent"), "SELECT sum(id) FROM shop.orders"
    planned = value(agent, f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Total Cost"]
    (problem,) = refusal(agent, query).problems
    assert (problem["rule"], problem["object"], problem["limit"]) == ("cost_too_high", "shop.orders", 100)
    assert problem["actual"] == pytest.approx(planned, abs=1)
    assert "placed_on" in problem["fix"]


def test_the_message_stays_short_when_problems_are_many(shop):
    names = [f"relatório_de_situação_número_{n}" for n in range(40)]
    shop.psql("".join(f"CREATE TABLE {name} ();" for name in names))
    refused = refusal(shop.connect("llm_agent"), f"SELECT 1 FROM {', '.join(names)}")
    assert len(refused.message) <= 1100
    assert len(refused.problems) == 40


def test_postgresqls_own_errors_keep_their_code_and_position(shop):
    with pytest.raises(psycopg.errors.UndefinedColumn) as raised:
        shop.connect("llm_agent").execute("SELECT nothing FROM shop.items")
    assert raised.value.diag.message_primary.startswith('column "nothing" does not exist')
    assert raised.value.diag.statement_position == "8"


NESTINGS = {
    "operators": lambda depth: "SELECT " + "1 + " * depth + "1",
    "subqueries": lambda depth: "SELECT * FROM (" * depth + "SELECT 1" + ") s" * depth,
    "unions": lambda depth: "SELECT 1 UNION ALL " * depth + "SELECT 1",
    "calls": lambda depth: "SELECT " + "abs(" * depth + "1" + ")" * depth,
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
def test_deep_nesting_gets_the_usual_error(shop, nest):
    shop.reload({"max_stack_depth": "100kB", "guard.require_limit": "on", "guard.max_rows": 5000})
    agent = shop.connect("llm_agent")

    # Small steps, so that some depth passes the parser and overflows in a later stage.
    with pytest.raises(psycopg.errors.StatementTooComplex):
        for step in range(10, 90):
            assert value(agent, nest(int(1.1**step))) >= 1
    assert refusal(agent, "TABLE secrets LIMIT 1").rules == {"relation_not_allowed"}
