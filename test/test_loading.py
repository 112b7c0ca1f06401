"""Loading the library: with and without the preload, and next to other extensions."""

import psycopg
import pytest

from cluster import major_version
from verdicts import refusal, value


def test_create_extension_without_the_preload_works_and_warns_once(start_cluster):
    primary = start_cluster(preload=[])
    primary.psql("CREATE ROLE llm_agent LOGIN; CREATE TABLE notes AS SELECT 1 AS id; CREATE TABLE secrets ()")
    dba, notices = primary.connect(), []
    dba.add_notice_handler(lambda notice: notices.append((notice.severity_nonlocalized, notice.message_primary)))
    dba.execute("CREATE EXTENSION guard")
    dba.execute("SELECT guard.allow('llm_agent', 'public.notes')")
    ((severity, message),) = notices
    assert severity == "WARNING"
    assert "enforces nothing" in message
    assert value(primary.connect("llm_agent"), "SELECT count(*) FROM notes, pg_sleep(0)") == 1

    primary.restart({"shared_preload_libraries": "guard"})
    agent = primary.connect("llm_agent")
    assert value(agent, "TABLE notes LIMIT 1") == 1
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}


def test_create_extension_with_the_preload_is_silent(cluster):
    done = cluster.run_psql("-c", "CREATE EXTENSION guard")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_mistyped_setting_in_the_configuration_file_is_reported(start_cluster):
    log = start_cluster(settings={"guard.max_cots": 5}).log()
    assert any("WARNING" in line and "guard.max_cots" in line for line in log.splitlines())


@pytest.mark.skipif(major_version() < 15, reason="PostgreSQL 14 cannot reserve a prefix")
def test_a_mistyped_setting_for_a_role_is_an_error(shop):
    with pytest.raises(psycopg.errors.InvalidName, match=r"guard\.max_cots"):
        shop.connect().execute("ALTER ROLE llm_agent SET guard.max_cots = 5")


@pytest.mark.parametrize("setting", ["guard.max_cost=-1", "guard.mode=audit", "guard.roles=nobody"])
def test_the_agent_cannot_change_a_limit_at_login(shop, setting):
    shop.psql("ALTER ROLE llm_agent SET guard.max_cost = 10")
    agent = shop.connect("llm_agent", options=f"-c {setting}")
    assert f"the login option {setting.partition('=')[0]} is not allowed" in shop.log()
    assert refusal(agent, "SELECT count(*) FROM shop.orders").rules == {"cost_too_high"}


@pytest.mark.parametrize("order", ["guard,pg_stat_statements", "pg_stat_statements,guard"])
def test_other_extensions_hooks_still_run(shop, order):
    shop.restart({"shared_preload_libraries": order})
    shop.psql("CREATE EXTENSION pg_stat_statements")
    agent = shop.connect("llm_agent")
    agent.execute("SELECT count(*) FROM shop.items")
    agent.execute("SHOW work_mem")
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}
    seen = shop.psql("SELECT query FROM pg_stat_statements WHERE userid = 'llm_agent'::regrole AND calls > 0")
    assert set(seen.splitlines()) == {"SELECT count(*) FROM shop.items", "SHOW work_mem"}
