"""guard fails closed where it has no rules."""

import pytest

from verdicts import refusal, value


@pytest.mark.parametrize("removal", ["DROP EXTENSION guard", "SELECT guard.clear_policy('llm_agent')"])
def test_without_rules_only_housekeeping_passes(shop, removal):
    earlier = shop.connect("llm_agent")
    assert value(earlier, "SELECT count(*) FROM shop.items") == 3
    shop.psql(removal)
    shop.psql("GRANT USAGE ON SCHEMA shop TO llm_agent")

    for agent in (earlier, shop.connect("llm_agent")):
        for sql in ("SELECT count(*) FROM shop.items", "SELECT count(*) FROM pg_class"):
            refused = refusal(agent, sql)
            assert (refused.sqlstate, refused.rules) == ("42Q03", {"no_policy"})
        refusal(agent, "DELETE FROM shop.items")
        refusal(agent, "SELECT pg_sleep(0)")
        assert value(agent, "SELECT 1") == 1
        assert value(agent, "SELECT version()").startswith("PostgreSQL")
        agent.execute("BEGIN; SET application_name = 'bot'; COMMIT")
        assert value(agent, "SHOW application_name") == "bot"


def test_a_policy_holds_for_its_own_database_only(shop):
    shop.psql("CREATE DATABASE other")
    shop.psql("CREATE TABLE notes AS SELECT 1 AS id; GRANT SELECT ON notes TO llm_agent", dbname="other")
    agent = shop.connect("llm_agent", "other")
    assert refusal(agent, "TABLE notes").rules == {"no_policy"}

    shop.psql("CREATE EXTENSION guard; SELECT guard.allow('llm_agent', 'public.notes')", dbname="other")
    assert value(agent, "TABLE notes LIMIT 1") == 1


def test_a_table_named_like_the_policy_is_not_a_policy(shop):
    shop.psql("""
        CREATE TABLE copied AS TABLE guard.rule;
        DROP EXTENSION guard CASCADE;
        CREATE SCHEMA IF NOT EXISTS guard;
        CREATE TABLE guard.rule AS TABLE copied;
        GRANT USAGE ON SCHEMA shop TO llm_agent""")
    assert refusal(shop.connect("llm_agent"), "TABLE shop.items").rules == {"no_policy"}
