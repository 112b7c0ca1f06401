"""The DBA vouches for what allowed views, functions and domains do, wherever the server runs them."""

import pytest

from verdicts import refusal, value

VOUCHED = """
CREATE EXTENSION pg_trgm;
CREATE FUNCTION all_secrets() RETURNS SETOF text LANGUAGE sql STABLE AS 'SELECT secret FROM secrets';
CREATE FUNCTION one_secret() RETURNS text LANGUAGE sql STABLE AS 'SELECT secret FROM secrets';
CREATE FUNCTION is_fine(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (SELECT FROM secrets); END';
CREATE FUNCTION doubled(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 2 * $1';
ALTER EXTENSION pg_trgm ADD FUNCTION doubled(int);
CREATE DOMAIN fine AS int CHECK (is_fine(VALUE));
CREATE TYPE pair AS (n fine);
CREATE VIEW shop.shown AS SELECT * FROM all_secrets() AS secret;
SELECT guard.allow('llm_agent', 'shop.shown'), guard.allow_function('llm_agent', 'public.*_secret*');
"""


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM shop.shown WHERE secret % 'hidden'",
        "SELECT count(*) FROM shop.shown WHERE doubled(length(secret)) > 0",
        "SELECT count(*) FROM all_secrets() s WHERE similarity(s, 'b') >= doubled(0)",
        "SELECT 1 FROM shop.items WHERE doubled(id) = 2 LIMIT length(one_secret())",
        "SELECT ('{1}'::fine[])[1]",
        "SELECT ('(1)'::pair).n",
    ],
)
def test_vouched_code_may_read_what_the_agent_may_not(shop, sql):
    shop.psql(VOUCHED)
    assert value(shop.connect("llm_agent"), sql) == 1


def test_encoding_conversion_runs_outside_a_transaction(shop):
    agent = shop.connect("llm_agent")
    agent.execute("SET client_encoding = latin1")
    assert value(agent, "SELECT 'é'") == "é"
    assert refusal(agent, "SELECT * FROM secrets").rules == {"relation_not_allowed"}
