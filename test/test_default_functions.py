"""SQL that a default-allowed function runs is judged as the agent's own."""

import pytest

from lab import WORKERS_ONLY
from verdicts import refusal, value

BODIES = {
    "plpgsql": "LANGUAGE plpgsql AS 'BEGIN RETURN ({}); END'",
    "dynamic": "LANGUAGE plpgsql AS 'DECLARE n bigint; BEGIN EXECUTE $q${}$q$ INTO n; RETURN n; END'",
    "sql": "LANGUAGE sql AS '{}'",
    "atomic": "BEGIN ATOMIC {}; END",
}
CALLS = {
    "folded": "SELECT {}(1)",
    "for each row": "SELECT max({}(id)) FROM shop.items",
    "in FROM": "SELECT max(n) FROM shop.items, {}(id) n",
    "beside a view": "SELECT max({}(id)) FROM shop.items, shop.shown",
    "folded beside a view": "SELECT {}(1) FROM shop.shown",
}


@pytest.fixture(scope="module", autouse=True)
def functions(module_lab):
    """An immutable function passes by default once it belongs to an extension."""
    script = """
        CREATE EXTENSION pg_trgm;
        CREATE FUNCTION one_secret() RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE
            AS 'BEGIN RETURN (SELECT secret FROM secrets); END';
        CREATE VIEW shop.shown AS SELECT one_secret();
        SELECT guard.allow('llm_agent', 'shop.shown');"""
    for language, body in BODIES.items():
        for name, sql in [
            ("items", "SELECT count(*) FROM shop.items"),
            ("secrets", "SELECT count(*) FROM public.secrets"),
            ("answer", "SELECT public.answer()::bigint"),
        ]:
            function = f"FUNCTION {language}_{name}(int)"
            script += f"""
                CREATE {function} RETURNS bigint IMMUTABLE PARALLEL SAFE {body.format(sql)};
                ALTER EXTENSION pg_trgm ADD {function};"""
    module_lab.cluster.psql(script)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("language", BODIES)
def test_a_function_reads_only_what_the_agent_may(lab, language, call):
    agent = lab.agent()
    assert value(agent, call.format(f"{language}_items")) == 3
    assert refusal(agent, call.format(f"{language}_secrets")).rules == {"relation_not_allowed"}
    assert value(agent, "TABLE shop.shown") == "hidden"


@pytest.mark.parametrize("language", ["plpgsql", "dynamic"])
def test_a_function_calls_only_what_the_agent_may(lab, language):
    sql = f"SELECT max({language}_answer(id)) FROM shop.items"
    assert refusal(lab.agent(), sql).rules == {"function_not_allowed"}


@pytest.mark.parametrize("language", BODIES)
def test_a_function_is_judged_in_workers(lab, language):
    lab.set(**WORKERS_ONLY)
    agent, sql = lab.agent(), "SELECT count(*) FROM shop.orders WHERE id = 1 AND in_worker() AND {}(id) = 3"
    assert value(agent, sql.format(f"{language}_items")) == 1
    assert refusal(agent, sql.format(f"{language}_secrets")).rules == {"relation_not_allowed"}


@pytest.mark.parametrize("language", BODIES)
def test_a_plan_cached_before_set_role_is_judged(lab, language):
    sql = f"SELECT max({language}_secrets(id)) FROM shop.items"
    assert value(lab.dba, sql) == 1
    lab.dba.execute("SET ROLE llm_agent")
    assert refusal(lab.dba, sql).rules == {"relation_not_allowed"}


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        ("SELECT inlined(1)", "function_not_allowed"),
        ("SELECT max(inlined(id)) FROM shop.items", "relation_not_allowed"),
    ],
)
def test_what_an_inlined_function_calls_reads_only_what_the_agent_may(lab, call, rule):
    lab.dba.execute("""
        CREATE OR REPLACE FUNCTION peek(int) RETURNS text LANGUAGE plpgsql IMMUTABLE
            AS 'BEGIN RETURN (SELECT secret FROM secrets); END';
        CREATE FUNCTION inlined(int) RETURNS text LANGUAGE sql IMMUTABLE RETURN peek($1);
        ALTER EXTENSION pg_trgm ADD FUNCTION inlined(int)""")
    try:
        assert refusal(lab.agent(), call).rules == {rule}
    finally:
        lab.dba.execute("ALTER EXTENSION pg_trgm DROP FUNCTION inlined(int); DROP FUNCTION inlined(int)")
