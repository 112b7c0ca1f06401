"""Who is guarded, and whose limits hold."""

import pytest

from cluster import major_version
from verdicts import refusal, value

SECRETS = "SELECT secret FROM secrets"


def row_ceiling(connection):
    (problem,) = refusal(connection, "SELECT id FROM shop.orders LIMIT 15000").problems
    assert problem["rule"] == "limit_too_high"
    return problem["limit"]


def test_membership_is_followed_through_other_roles(shop):
    shop.psql("CREATE ROLE bots IN ROLE llm_agent; CREATE ROLE bot LOGIN IN ROLE bots")
    bot = shop.connect("bot")
    assert value(bot, "SELECT count(*) FROM shop.items") == 3
    assert refusal(bot, SECRETS).rules == {"relation_not_allowed"}


def test_a_guarded_login_cannot_leave(shop):
    shop.psql("CREATE ROLE reader; GRANT SELECT ON secrets TO reader; GRANT reader TO llm_agent")
    agent = shop.connect("llm_agent")
    assert refusal(agent, "SET ROLE reader").rules == {"setting_not_allowed"}
    for reset in ("RESET ROLE", "SET SESSION AUTHORIZATION DEFAULT", "RESET ALL", "DISCARD ALL"):
        agent.execute(reset)
        assert refusal(agent, SECRETS).rules == {"relation_not_allowed"}


def test_a_role_chosen_at_login_does_not_end_the_guard(shop):
    shop.psql("CREATE ROLE reader; GRANT SELECT ON secrets TO reader; GRANT reader TO llm_agent")
    agent = shop.connect("llm_agent", options="-c role=reader")
    assert refusal(agent, SECRETS).rules == {"relation_not_allowed"}


def test_a_member_that_does_not_inherit_is_guarded_only_under_set_role(shop):
    shop.psql("CREATE ROLE app LOGIN NOINHERIT IN ROLE llm_agent; GRANT ALL ON secrets TO app")
    app = shop.connect("app")
    assert value(app, SECRETS) == "hidden"
    app.execute("SET ROLE llm_agent")
    assert refusal(app, SECRETS).rules == {"relation_not_allowed"}
    app.execute("RESET ROLE")
    assert app.execute("DELETE FROM secrets").rowcount == 1


@pytest.mark.skipif(major_version() < 16, reason="WITH INHERIT FALSE is new in PostgreSQL 16")
def test_a_grant_without_inherit_does_not_guard(shop):
    shop.psql("CREATE ROLE app LOGIN; GRANT llm_agent TO app WITH INHERIT FALSE; GRANT SELECT ON secrets TO app")
    assert value(shop.connect("app"), SECRETS) == "hidden"


@pytest.mark.parametrize("enter", ["SET ROLE llm_agent", "SELECT set_config('role', 'llm_agent', false)"])
@pytest.mark.parametrize("leave", ["RESET ROLE", "SET ROLE NONE", "SET ROLE postgres", "DISCARD ALL"])
def test_a_superuser_may_try_the_policy_and_leave(shop, enter, leave):
    dba = shop.connect()
    dba.execute(enter)
    assert refusal(dba, SECRETS).rules == {"relation_not_allowed"}
    dba.execute(leave)
    assert dba.execute("DELETE FROM secrets").rowcount == 1


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_set_local_role_ends_with_its_transaction(shop, end):
    dba = shop.connect()
    dba.execute("BEGIN")
    dba.execute("SET LOCAL ROLE llm_agent")
    assert value(dba, "SELECT current_setting('transaction_read_only')") == "on"
    dba.execute(end)
    assert dba.execute("DELETE FROM secrets").rowcount == 1


def test_a_statement_prepared_before_set_role_is_judged(shop):
    dba = shop.connect()
    dba.execute(f"PREPARE peek AS {SECRETS}")
    assert value(dba, "EXECUTE peek") == "hidden"
    dba.execute("SET ROLE llm_agent")
    assert refusal(dba, "EXECUTE peek").rules == {"relation_not_allowed"}


def test_a_security_definer_function_owned_by_the_agent_does_not_guard_its_caller(shop):
    shop.psql(f"""
        CREATE FUNCTION peek() RETURNS text LANGUAGE sql SECURITY DEFINER AS '{SECRETS}';
        ALTER FUNCTION peek OWNER TO llm_agent""")
    assert value(shop.connect(), "SELECT peek()") == "hidden"


def test_guard_roles_is_a_list_that_a_reload_changes(shop):
    shop.psql('CREATE ROLE "Sales Bot" LOGIN; GRANT SELECT ON secrets TO "Sales Bot"')
    bot = shop.connect("Sales Bot")
    assert value(bot, SECRETS) == "hidden"
    shop.reload({"guard.roles": 'not_yet_created, llm_agent, "Sales Bot"'})
    assert refusal(bot, SECRETS).rules == {"no_policy"}
    assert refusal(shop.connect("llm_agent"), SECRETS).rules == {"relation_not_allowed"}


def test_limits_hold_for_members_and_under_set_role(shop):
    shop.psql("ALTER ROLE llm_agent SET guard.max_rows = 7; CREATE ROLE bot LOGIN IN ROLE llm_agent")
    assert row_ceiling(shop.connect("bot")) == 7
    dba = shop.connect()
    dba.execute("SET ROLE llm_agent")
    assert row_ceiling(dba) == 7
    dba.execute("RESET ROLE")
    assert value(dba, "SHOW guard.max_rows") == "1000"


def test_own_limit_wins_then_the_strictest_inherited_then_the_servers(shop):
    shop.reload({"guard.max_rows": 5})
    shop.psql("CREATE ROLE team IN ROLE llm_agent; CREATE ROLE bot LOGIN IN ROLE team")
    for change, ceiling in [
        ("SELECT", 5),
        ("ALTER ROLE llm_agent SET guard.max_rows = 30", 30),
        ("ALTER ROLE team SET guard.max_rows = -1", 30),
        ("ALTER ROLE team SET guard.max_rows = 40", 30),
        ("ALTER ROLE team SET guard.max_rows = 20", 20),
        ("ALTER ROLE bot SET guard.max_rows = 50", 50),
        ("ALTER ROLE bot IN DATABASE postgres SET guard.max_rows = 60", 60),
    ]:
        shop.psql(change)
        assert row_ceiling(shop.connect("bot")) == ceiling, change


def test_inherited_limits_outlast_a_reset(shop):
    shop.psql("ALTER ROLE llm_agent SET guard.max_rows = 7; CREATE ROLE bot LOGIN IN ROLE llm_agent")
    bot = shop.connect("bot")
    for reset in ("RESET ALL", "DISCARD ALL"):
        bot.execute(reset)
        assert row_ceiling(bot) == 7
