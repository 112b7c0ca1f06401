"""The deployments of docs/replicas.md, behind a primary that does not preload guard."""

from pathlib import Path

import psycopg
import pytest

from cluster import wait_until
from recipes import code_blocks
from verdicts import refusal, value

ITEMS = "SELECT count(*) FROM shop.items"


@pytest.fixture
def standby(start_cluster):
    """The policy arrives by replay, after the standby has started."""
    primary = start_cluster(preload=[])
    standby = start_cluster(standby_of=primary)
    primary.psql(Path(__file__).with_name("shop.sql"))
    standby.wait_for_replay()
    return standby


def on_primary(standby, sql):
    standby.primary.psql(sql)
    standby.wait_for_replay()


def assert_guarded(agent):
    assert value(agent, ITEMS) == 3
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}
    assert refusal(agent, "SELECT pg_sleep(0)").rules == {"function_not_allowed"}
    assert refusal(agent, "DELETE FROM shop.items").rules == {"statement_not_allowed"}
    assert refusal(agent, "TABLE shop.orders").rules == {"limit_required"}
    agent.execute("BEGIN READ WRITE")
    assert value(agent, "SHOW transaction_read_only") == "on"
    agent.execute("COMMIT")


def test_verdicts_hold_on_a_standby_and_after_its_promotion(standby):
    agent = standby.connect("llm_agent")
    assert value(agent, "SELECT pg_is_in_recovery()")
    assert_guarded(agent)

    standby.primary.stop()
    standby.run("pg_ctl", "-D", standby.data, "--wait", "promote")
    wait_until(lambda: not value(agent, "SELECT pg_is_in_recovery()"), "the promotion")
    assert_guarded(agent)
    assert_guarded(standby.connect("llm_agent"))

    standby.psql("SELECT guard.deny('llm_agent', 'shop.items')")
    assert refusal(agent, ITEMS).rules == {"relation_not_allowed"}


def test_changes_on_the_primary_reach_an_open_connection(standby):
    agent = standby.connect("llm_agent")
    assert value(agent, ITEMS, prepare=True) == 3
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}

    on_primary(standby, "SELECT guard.deny('llm_agent', 'shop.items', use_instead => 'shop.orders')")
    assert "use shop.orders instead" in refusal(agent, ITEMS, prepare=True).message

    on_primary(standby, "SELECT guard.allow('llm_agent', 'public.secrets')")
    assert value(agent, "TABLE secrets") == "hidden"


def test_role_limits_reach_new_and_open_connections(standby):
    orders = "SELECT count(*) FROM shop.orders"
    agent = standby.connect("llm_agent")
    assert value(agent, orders) == 20000

    on_primary(standby, "ALTER ROLE llm_agent SET guard.max_cost = 10")
    assert refusal(standby.connect("llm_agent"), orders).rules == {"cost_too_high"}
    wait_until(lambda: agent.pgconn.exec_(orders.encode()).error_message, "the new ceiling")
    assert refusal(agent, orders).rules == {"cost_too_high"}


def test_the_primary_rejects_the_role_and_its_members(standby):
    primary = standby.primary
    on_primary(standby, "CREATE ROLE chatbot LOGIN IN ROLE llm_agent")
    assert primary.psql("TABLE secrets", user="llm_agent") == "hidden"

    hba = primary.data / "pg_hba.conf"
    hba.write_text(code_blocks("replicas.md", "Streaming standby")[0][1] + hba.read_text())
    primary.reload()
    for role in ("llm_agent", "chatbot"):
        with pytest.raises(psycopg.OperationalError, match=r"pg_hba\.conf rejects"):
            primary.connect(role)
        assert value(standby.connect(role), ITEMS) == 3


def test_the_standby_alone_can_stop_the_agent(standby):
    agent = standby.connect("llm_agent")
    assert value(agent, ITEMS) == 3
    standby.psql(code_blocks("replicas.md", "Stopping the agent")[0][1])
    wait_until(lambda: value(agent, "SHOW guard.mode") == "block", "the reload")
    assert refusal(agent, ITEMS).rules == {"blocked"}


def test_the_standby_alone_can_stop_one_agent_or_one_user(standby):
    on_primary(standby, "CREATE ROLE sales_bot LOGIN IN ROLE llm_agent")
    bot, ana, bia = standby.connect("sales_bot"), standby.connect("llm_agent"), standby.connect("llm_agent")
    ana.execute("SET guard.actor = 'ana@example.com'")
    bia.execute("SET guard.actor = 'bia@example.com'")
    assert [value(agent, ITEMS) for agent in (bot, ana, bia)] == [3, 3, 3]

    standby.psql(code_blocks("replicas.md", "Stopping the agent")[1][1])
    for agent in (bot, ana):
        wait_until(lambda agent=agent: agent.pgconn.exec_(ITEMS.encode()).error_message, "the reload")
        assert refusal(agent, ITEMS).rules == {"blocked"}
    assert value(bia, ITEMS) == 3


def test_a_transaction_that_keeps_querying_holds_up_replay_until_its_timeout(standby):
    [(_, set_timeout)] = code_blocks("replicas.md", "Replay and long queries")
    standby.reload({"max_standby_streaming_delay": -1})
    lock_and_block = "ALTER TABLE shop.items ALTER id SET DEFAULT 0; ALTER ROLE llm_agent SET guard.mode = block"
    waiting = "SELECT wait_event_type FROM pg_stat_activity WHERE backend_type = 'startup'"

    agent = standby.connect("llm_agent")
    with agent.transaction():
        assert value(agent, ITEMS) == 3
        standby.primary.psql(lock_and_block)
        wait_until(lambda: value(agent, ITEMS) and standby.psql(waiting) == "Lock", "replay to wait")
        assert value(agent, ITEMS) == 3

    on_primary(standby, "ALTER ROLE llm_agent RESET guard.mode;" + set_timeout.replace("20s", "3s"))
    agent = standby.connect("llm_agent")
    with pytest.raises(psycopg.Error, match=r"transaction_timeout|closed the connection"):
        agent.execute("BEGIN")
        agent.execute(ITEMS)
        standby.primary.psql(lock_and_block)
        wait_until(lambda: not value(agent, ITEMS), "the timeout")
    standby.wait_for_replay()
    assert refusal(standby.connect("llm_agent"), ITEMS).rules == {"blocked"}


def test_why_the_primary_lists_the_roles_too(start_cluster):
    primary = start_cluster(preload=[])
    primary.psql(Path(__file__).with_name("shop.sql"))
    primary.psql("CREATE ROLE sales_bot LOGIN; GRANT SELECT ON secrets TO sales_bot")
    allow = "SELECT guard.allow('sales_bot', 'shop.items'); REVOKE SELECT ON shop.items FROM sales_bot"
    missing_grants = "SELECT status FROM guard.doctor() WHERE item = 'missing_grants'"

    assert "nothing enforces its rules" in primary.run_psql("-c", allow).stderr
    assert primary.psql(missing_grants) == "ok"
    assert value(start_cluster(standby_of=primary).connect("sales_bot"), "TABLE secrets") == "hidden"

    with (primary.data / "postgresql.conf").open("a") as conf:
        conf.write(code_blocks("replicas.md", "Streaming standby")[1][1])
    primary.reload()
    assert primary.run_psql("-c", allow).stderr == ""
    assert primary.psql(missing_grants) == "error"
    rebuilt = start_cluster(standby_of=primary)
    assert refusal(rebuilt.connect("sales_bot"), "TABLE secrets").rules == {"relation_not_allowed"}


def test_published_rules_reach_an_open_connection_on_the_subscriber(start_cluster):
    primary = start_cluster(preload=[], settings={"wal_level": "logical"})
    replica = start_cluster()
    for server in (primary, replica):
        server.psql(Path(__file__).with_name("shop.sql"))
    primary.psql("CREATE PUBLICATION everything FOR ALL TABLES")
    replica.psql(f"""CREATE SUBSCRIPTION everything CONNECTION 'host={primary.home} user=postgres'
                     PUBLICATION everything WITH (copy_data = false)""")
    agent = replica.connect("llm_agent")
    assert value(agent, ITEMS) == 3

    primary.psql("SELECT guard.deny('llm_agent', 'shop.items')")
    wait_until(lambda: replica.psql("SELECT count(*) FROM guard.policy") == "2", "the rule")
    # The row can be seen a moment before the commit's invalidations are sent, but not before the next commit.
    primary.psql("INSERT INTO shop.items VALUES (4)")
    wait_until(lambda: replica.psql(ITEMS) == "4", "the next transaction")
    assert refusal(agent, ITEMS).rules == {"relation_not_allowed"}
