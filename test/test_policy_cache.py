"""Each backend caches the policy, and a committed change reaches it."""

import psycopg
import pytest

from verdicts import refusal, value

ITEMS = "SELECT count(*) FROM shop.items"
DENY_ITEMS = "SELECT guard.deny('llm_agent', 'shop.items')"


@pytest.mark.parametrize("prepare", [False, True])
def test_relation_rules_reach_an_open_connection(shop, prepare):
    agent = shop.connect("llm_agent")
    assert value(agent, ITEMS, prepare=prepare) == 3
    shop.psql(DENY_ITEMS)
    assert refusal(agent, ITEMS, prepare=prepare).rules == {"relation_not_allowed"}
    shop.psql("SELECT guard.forget('llm_agent', 'shop.items')")
    assert value(agent, ITEMS, prepare=prepare) == 3


def test_function_rules_reach_a_plan_that_folded_the_call_away(shop):
    shop.psql("SELECT guard.allow_function('llm_agent', 'public.answer')")
    agent = shop.connect("llm_agent")
    agent.execute("PREPARE ask AS SELECT answer()")
    assert value(agent, "EXECUTE ask") == 42
    shop.psql("SELECT guard.forget('llm_agent', 'public.answer')")
    assert refusal(agent, "EXECUTE ask").rules == {"function_not_allowed"}


def test_a_changed_limit_reaches_a_prepared_statement(shop):
    agent = shop.connect("llm_agent")
    assert value(agent, "SELECT count(*) FROM shop.orders", prepare=True) == 20000
    shop.reload({"guard.max_cost": 100})
    assert refusal(agent, "SELECT count(*) FROM shop.orders", prepare=True).rules == {"cost_too_high"}


def test_an_uncommitted_change_is_not_seen(shop):
    agent, dba = shop.connect("llm_agent"), shop.connect()
    with dba.transaction(force_rollback=True):
        dba.execute("SELECT guard.allow('llm_agent', 'public.secrets')")
        assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}


def test_a_change_that_is_rolled_back_leaves_its_own_backend(shop):
    dba = shop.connect()
    with dba.transaction(force_rollback=True):
        dba.execute("SELECT guard.allow('llm_agent', 'public.secrets')")
        dba.execute("SET LOCAL ROLE llm_agent")
        assert value(dba, "TABLE secrets") == "hidden"
    dba.execute("SET ROLE llm_agent")
    assert refusal(dba, "TABLE secrets").rules == {"relation_not_allowed"}


def test_a_new_membership_brings_its_rules(shop):
    shop.psql("CREATE ROLE auditors; SELECT guard.allow('auditors', 'public.secrets')")
    agent = shop.connect("llm_agent")
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}
    shop.psql("GRANT auditors TO llm_agent")
    assert value(agent, "TABLE secrets") == "hidden"
    shop.psql("REVOKE auditors FROM llm_agent")
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}


@pytest.mark.parametrize("move", ["ALTER TABLE shop.items SET SCHEMA public", "ALTER SCHEMA shop RENAME TO attic"])
def test_a_relation_that_leaves_the_allowed_name_is_refused(shop, move):
    agent = shop.connect("llm_agent", options="-c search_path=shop,attic,public")
    assert value(agent, "SELECT count(*) FROM items", prepare=True) == 3
    shop.psql(move)
    # guard takes back its USAGE of a renamed schema, and the name would no longer resolve.
    shop.psql("GRANT USAGE ON SCHEMA attic TO llm_agent" if "attic" in move else "")
    assert refusal(agent, "SELECT count(*) FROM items", prepare=True).rules == {"relation_not_allowed"}


def test_the_policy_table_is_not_read_while_the_cache_is_valid(shop):
    agent, dba = shop.connect("llm_agent", options="-c lock_timeout=200"), shop.connect()
    assert value(agent, ITEMS) == 3

    with dba.transaction():
        dba.execute("LOCK guard.rule")
        assert value(agent, ITEMS) == 3
        assert value(agent, "SELECT count(*) FROM shop.orders") == 20000
        assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}

    # The same lock does stop a backend that has to read the table.
    shop.psql("SELECT guard.allow_function('llm_agent', 'public.answer')")
    with dba.transaction():
        dba.execute("LOCK guard.rule")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            agent.execute(ITEMS)
    assert value(agent, "SELECT answer()") == 42


def test_loading_the_policy_leaves_the_isolation_level_open(shop):
    agent = shop.connect("llm_agent")
    agent.execute("BEGIN")
    shop.psql(DENY_ITEMS)
    agent.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    assert value(agent, "SHOW transaction_isolation") == "repeatable read"
