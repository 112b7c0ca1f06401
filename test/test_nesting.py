"""However deep it lies, a forbidden object is refused by name, and an allowed one is not."""

import os

import pytest

from cluster import major_version
from nestings import Nester, fill_with_expression, fill_with_query
from verdicts import refusal

SEED = int(os.environ.get("GUARD_SEED", "1"))
NESTINGS = 50_000 if os.environ.get("GUARD_FULL_SIZE") else 600

# The object, a use of it, and an allowed use of the same shape.
RELATIONS = [
    ("public.secrets", "SELECT 1 AS x FROM secrets", "SELECT 1 AS x FROM shop.items LIMIT 1"),
    ("public.secrets", "SELECT count(s)::int AS x FROM ONLY secrets s", "SELECT count(s)::int AS x FROM shop.items s"),
    ("pg_authid", "SELECT min(1) AS x FROM pg_authid", "SELECT min(1) AS x FROM pg_namespace"),
    (
        "public.secrets",
        "WITH secrets AS (SELECT 1 AS x FROM secrets) TABLE secrets",
        "WITH secrets AS (SELECT 1 AS x) TABLE secrets",
    ),
]
FUNCTIONS = [
    ("public.answer", "answer()", "vouched()"),
    ("txid_current", "txid_current()::int", "random()::int"),
    ("public.plus", "(1 +# 1)", "(1 + 1)"),
]

STATEMENTS = [
    "{}",
    "{}",
    "EXPLAIN {}",
    "EXPLAIN ANALYZE {}",
    "PREPARE p AS {}",
    "DECLARE c CURSOR FOR {}",
    "EXPLAIN DECLARE c CURSOR FOR {}",
]


@pytest.mark.parametrize(
    ("rule", "objects", "fill"),
    [("relation_not_allowed", RELATIONS, fill_with_query), ("function_not_allowed", FUNCTIONS, fill_with_expression)],
    ids=["relations", "functions"],
)
def test_random_nestings(shop, rule, objects, fill):
    shop.psql("""
        CREATE FUNCTION vouched() RETURNS int LANGUAGE sql RETURN 1;
        CREATE FUNCTION plus(int, int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + $2;
        CREATE OPERATOR +# (FUNCTION = plus, LEFTARG = int, RIGHTARG = int);
        SELECT guard.allow_function('llm_agent', 'public.vouched');
        ALTER ROLE llm_agent SET guard.require_limit = off;
        ALTER ROLE llm_agent SET guard.max_cost = -1;
    """)
    agent = shop.connect("llm_agent")
    nester = Nester(SEED, major_version())

    for _ in range(NESTINGS):
        name, forbidden, allowed = nester.random.choice(objects)
        nesting = nester.random.choice(STATEMENTS).format(nester.nest(nester.random.randint(1, 8)))

        sql = fill(nesting, forbidden)
        problems = refusal(agent, sql).problems
        assert [(p["rule"], p["object"].removeprefix("pg_catalog.")) for p in problems] == [(rule, name)], sql

        with agent.transaction():
            agent.execute(fill(nesting, allowed))
        agent.execute("DEALLOCATE ALL")

    assert not nester.unused
