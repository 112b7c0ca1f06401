"""A prepared statement keeps one plan only if that is a lookup by a unique key."""

import psycopg
import pytest

from verdicts import refusal, value

RUNS = 12


@pytest.fixture(scope="module")
def tables(module_lab):
    module_lab.cluster.psql(
        """
        CREATE TABLE shop.accounts (id int PRIMARY KEY, shop int, n int, code text UNIQUE, email text);
        CREATE UNIQUE INDEX ON shop.accounts (shop, n);
        INSERT INTO shop.accounts SELECT g, g % 500, g, 'c' || g, g || '@example.com' FROM generate_series(1, 20000) g;
        CREATE INDEX ON shop.accounts (email);
        CREATE VIEW shop.accounts_v AS SELECT id, n FROM shop.accounts;
        CREATE TABLE shop.parted (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
        CREATE TABLE shop.part PARTITION OF shop.parted DEFAULT;
        INSERT INTO shop.parted SELECT id, n FROM shop.accounts;
        CREATE TABLE shop.people (id int PRIMARY KEY, email text);
        INSERT INTO shop.people SELECT id, email FROM shop.accounts;
        SELECT guard.mask_column('llm_agent', 'shop.people', 'email', 'email');
        ANALYZE;
        """
    )


pytestmark = pytest.mark.usefixtures("tables")


def generic_runs(connection):
    return value(connection, "SELECT sum(generic_plans) FROM pg_prepared_statements WHERE statement LIKE '%$1%'")


@pytest.fixture
def agent(lab):
    lab.dba.execute("SELECT guard.allow('llm_agent', 'pg_catalog.pg_prepared_statements')")
    return lab.agent()


@pytest.mark.parametrize("by_execute", [False, True], ids=["Bind", "EXECUTE"])
@pytest.mark.parametrize(
    ("sql", "is_reused"),
    [
        ("SELECT n FROM shop.accounts WHERE id = $1", True),
        ("SELECT id FROM shop.accounts WHERE $1::bigint = id ORDER BY n LIMIT 1", True),
        ("SELECT n FROM shop.accounts WHERE code = 'c' || $1::int", True),
        ("SELECT n FROM shop.accounts WHERE shop = $1 AND n = $1", True),
        ("SELECT n FROM shop.accounts_v WHERE id = $1", True),
        ("SELECT id, email FROM shop.people WHERE id = $1", True),
        ("SELECT n FROM shop.accounts WHERE shop = $1 ORDER BY n LIMIT 1", False),
        ("SELECT n FROM shop.accounts WHERE id >= $1 ORDER BY id LIMIT 1", False),
        ("SELECT n FROM shop.accounts WHERE id IN ($1, 0)", False),
        ("SELECT n FROM shop.accounts WHERE email = $1::int || '@example.com'", False),
        ("SELECT n FROM shop.accounts WHERE id = $1 LIMIT $1", False),
        ("SELECT generate_series(n, $1) FROM shop.accounts WHERE id = $1 LIMIT 5", False),
        ("SELECT (SELECT max(n) FROM shop.accounts WHERE n <= $1) FROM shop.accounts WHERE id = $1", False),
        ("SELECT n FROM shop.parted WHERE id = $1", False),
        ("SELECT $1::int", False),
    ],
)
def test_only_a_lookup_is_reused(agent, sql, is_reused, by_execute):
    cursor = psycopg.RawCursor(agent)
    if by_execute:
        agent.execute(f"PREPARE p(int) AS {sql}")
    for n in range(1, RUNS):
        if by_execute:
            assert value(agent, f"EXECUTE p({n})") == n
        else:
            assert cursor.execute(sql, [n], prepare=True).fetchone()[0] == n
    assert (generic_runs(agent) > 0) == is_reused


LOOKUP = "SELECT n FROM shop.accounts WHERE id = %s"


def settle(agent, sql=LOOKUP, parameters=(7,)):
    return [agent.execute(sql, parameters, prepare=True).fetchall() for _ in range(RUNS)][-1]


def test_a_reused_plan_follows_the_policy_and_the_limits(lab, agent):
    settle(agent)
    lab.limit(max_cost=1)
    assert refusal(agent, LOOKUP, [7], prepare=True).rules == {"cost_too_high"}
    lab.reset()
    settle(agent := lab.agent())
    try:
        lab.dba.execute("SELECT guard.deny_column('llm_agent', 'shop.accounts', 'n')")
        assert refusal(agent, LOOKUP, [7], prepare=True).rules == {"column_not_allowed"}
    finally:
        lab.dba.execute("SELECT guard.forget('llm_agent', 'shop.accounts')")


def test_a_plan_is_made_for_the_values_again_once_its_key_is_not_unique(lab, agent):
    lab.cluster.psql("CREATE TABLE shop.keys AS TABLE shop.orders; CREATE UNIQUE INDEX k ON shop.keys (id); ANALYZE")
    sql = "SELECT placed_on FROM shop.keys WHERE id = %s"
    settle(agent, sql)
    assert generic_runs(agent) > 0
    lab.cluster.psql(
        "DROP INDEX shop.k; UPDATE shop.keys SET id = 1 WHERE id > 15000; CREATE INDEX ON shop.keys (id); ANALYZE"
    )
    assert len(settle(agent, sql)) == 1
    assert refusal(agent, sql, [1], prepare=True).rules == {"limit_required"}


def test_values_are_still_judged_after_many_runs(agent):
    setting = "SELECT set_config(%s, 'bot', false)"
    assert settle(agent, setting, ["application_name"]) == [("bot",)]
    assert refusal(agent, setting, ["work_mem"], prepare=True).rules == {"setting_not_allowed"}
    masked = "SELECT id FROM shop.people WHERE id = 7 AND email = %s"
    assert settle(agent, masked, ["7***@example.com"]) == [(7,)]
    assert refusal(agent, masked, ["7@example.com"], prepare=True).rules == {"column_masked"}


def test_each_run_of_a_reused_plan_is_traced_with_its_values(lab):
    lab.limit(log_parameters="on")
    lab.dba.execute("SELECT guard.reset_trace()")
    agent = lab.agent()
    for n in range(RUNS):
        agent.execute(LOOKUP, [n], prepare=True)
    traced = lab.dba.execute("SELECT parameters FROM guard.trace ORDER BY at").fetchall()
    assert traced == [([str(n)],) for n in range(RUNS)]


def test_a_long_array_costs_as_much_after_many_runs(lab, agent):
    lab.limit(max_cost=100)
    sql = "SELECT n FROM shop.accounts WHERE id = %s AND n + 0 = ANY (%s::int[])"
    assert settle(agent, sql, [7, "{7}"]) == [(7,)]
    many = "{" + ",".join(["7"] * 100_000) + "}"
    refused = refusal(agent, sql, [7, many], prepare=True)
    assert refused.rules == {"cost_too_high"}


def test_costly_values_do_not_get_cheap_ones_refused(lab, agent):
    lab.dba.execute(
        "CREATE FUNCTION costly(int) RETURNS int LANGUAGE plpgsql COST 1e6 AS 'BEGIN RETURN $1; END';"
        "SELECT guard.allow_function('llm_agent', 'public.costly')"
    )
    lab.limit(max_cost=100)
    agent.execute(
        "PREPARE p(int, bool) AS SELECT CASE WHEN $2 THEN costly(n) ELSE n END FROM shop.accounts WHERE id = $1"
    )
    for _ in range(RUNS):
        assert refusal(agent, "EXECUTE p(7, true)").rules == {"cost_too_high"}
    assert value(agent, "EXECUTE p(7, false)") == 7


def test_a_deferrable_key_is_not_trusted(lab, agent):
    """Its check is a trigger, which a logical replica does not fire."""
    lab.cluster.psql(
        """
        CREATE TABLE shop.deferred (id int UNIQUE DEFERRABLE, n int);
        INSERT INTO shop.deferred SELECT id, n FROM shop.accounts;
        SET session_replication_role = replica;
        INSERT INTO shop.deferred SELECT 1, n FROM shop.accounts LIMIT 5000;
        ANALYZE shop.deferred;
        """
    )
    sql = "SELECT n FROM shop.deferred WHERE id = %s"
    assert settle(agent, sql) == [(7,)]
    assert generic_runs(agent) == 0


@pytest.mark.parametrize(
    ("prepared", "harmless", "prying"),
    [
        ("(int) AS SELECT peek(n) FROM shop.accounts WHERE id = $1", "p(7)", "p(9)"),
        ("AS SELECT peek(current_setting('application_name')::int)", "p", "p"),
        ("(text) AS SELECT $1", "p(peek(7))", "p(peek(9))"),
    ],
    ids=["lookup", "no parameters", "argument"],
)
def test_a_function_does_not_reuse_what_it_planned_for_vouched_code(lab, prepared, harmless, prying):
    lab.cluster.psql(
        """
        CREATE EXTENSION pg_trgm;
        CREATE FUNCTION peek(int) RETURNS text LANGUAGE plpgsql IMMUTABLE AS
        $$ BEGIN IF $1 = 9 THEN RETURN (SELECT secret FROM secrets); END IF; RETURN 'nothing'; END $$;
        ALTER EXTENSION pg_trgm ADD FUNCTION peek(int);
        CREATE FUNCTION has_secret() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN peek(9) IS NOT NULL; END';
        SELECT guard.allow_function('llm_agent', 'public.has_secret');
        """
    )
    try:
        agent = lab.agent(application_name="7")
        agent.execute(f"PREPARE p {prepared}")
        for _ in range(RUNS):
            assert value(agent, f"EXECUTE {harmless}") == "nothing"
        agent.execute("SET application_name = '9'")
        assert value(agent, "SELECT has_secret()")
        assert refusal(agent, f"EXECUTE {prying}").rules == {"relation_not_allowed"}
    finally:
        lab.dba.execute("DROP FUNCTION has_secret(); DROP EXTENSION pg_trgm")
