"""What a prepared statement answers does not change on its sixth run, whatever happens around it."""

import pytest

from cluster import major_version
from lab import SCRIPTS, Lab
from verdicts import refusal, value

RUNS = 8
LOOKUP = "SELECT n FROM shop.accounts WHERE id = %s"
# It finds one row, or for 0 half of the table.
SKEWED = "SELECT n FROM shop.accounts WHERE shop = %s"


@pytest.fixture(scope="module")
def module_lab(start_module_cluster):
    settings = {
        "pg_stat_statements.track": "all",
        "pg_stat_statements.track_planning": "on",
        "auto_explain.log_min_duration": 0,
        "auto_explain.log_nested_statements": "on",
    }
    preload = ["auto_explain", "guard", "pg_stat_statements"]
    lab = Lab(start_module_cluster(preload=preload, settings=settings, loaded=SCRIPTS))
    lab.cluster.psql(
        """
        CREATE TABLE shop.accounts (id int PRIMARY KEY, shop int, n int);
        INSERT INTO shop.accounts SELECT g, CASE WHEN g <= 10000 THEN g ELSE 0 END, g FROM generate_series(1, 20000) g;
        CREATE INDEX ON shop.accounts (shop);
        CREATE TABLE shop.notes (id int PRIMARY KEY, tenant int);
        INSERT INTO shop.notes SELECT id, id % 2 FROM shop.accounts;
        ALTER TABLE shop.notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON shop.notes USING (tenant = current_setting('app.tenant')::int);
        CREATE FUNCTION in_sql(int) RETURNS int LANGUAGE sql STABLE AS
        'SELECT max(n) FROM shop.accounts WHERE shop = $1';
        CREATE FUNCTION in_plpgsql(int) RETURNS int LANGUAGE plpgsql STABLE AS
        'BEGIN RETURN 0 + (SELECT max(n) FROM shop.accounts WHERE shop = $1); END';
        CREATE FUNCTION is_positive(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN $1 > 0; END';
        CREATE DOMAIN positive AS int CHECK (is_positive(VALUE));
        SELECT guard.allow_function('llm_agent', name) FROM unnest('{public.in_sql, public.in_plpgsql}'::text[]) name;
        CREATE ROLE late LOGIN;
        GRANT USAGE ON SCHEMA shop TO late;
        GRANT SELECT ON shop.accounts TO late;
        ANALYZE;
        """
    )
    return lab


def answers(connection):
    for sql in (LOOKUP, SKEWED):
        for n in range(1, RUNS):
            assert value(connection, sql, [n], prepare=True) == n


def is_judged_by_its_values(connection):
    answers(connection)
    assert refusal(connection, SKEWED, [0], prepare=True).rules == {"limit_required"}


@pytest.mark.parametrize("mode", ["auto", "force_generic_plan", "force_custom_plan"])
def test_the_roles_own_plan_cache_mode_and_resets(lab, mode):
    lab.set(plan_cache_mode=mode)
    agent = lab.agent()
    is_judged_by_its_values(agent)
    for reset in ("RESET ALL", "DISCARD PLANS", "RESET ROLE"):
        agent.execute(reset)
        is_judged_by_its_values(agent)
    with agent.transaction():
        agent.execute("SAVEPOINT s")
        agent.execute("RESET ALL")
        answers(agent)
    is_judged_by_its_values(agent)
    lab.cluster.reload()
    is_judged_by_its_values(agent)


@pytest.mark.parametrize("mode", ["auto", "force_generic_plan"])
def test_switches_between_audit_and_enforcement(lab, mode):
    lab.set(plan_cache_mode=mode)
    agent = lab.agent()
    for _ in range(2):
        lab.limit(mode="audit")
        answers(agent)
        assert len(agent.execute(SKEWED, [0], prepare=True).fetchall()) == 10000
        lab.limit(mode="enforce")
        assert refusal(agent, SKEWED, [0], prepare=True).rules == {"limit_required"}
        is_judged_by_its_values(agent)


@pytest.mark.parametrize("mode", ["auto", "force_generic_plan"])
def test_set_role(lab, mode):
    connection = lab.cluster.connect(options=f"-c plan_cache_mode={mode}")
    for _ in range(2):
        answers(connection)
        connection.execute("SET ROLE llm_agent")
        assert refusal(connection, SKEWED, [0], prepare=True).rules == {"limit_required"}
        is_judged_by_its_values(connection)
        connection.execute("RESET ROLE")
        assert value(connection, "SHOW plan_cache_mode") == mode


def test_reloads_for_a_connection_that_was_not_guarded_at_its_login(lab):
    try:
        lab.cluster.reload({"plan_cache_mode": "force_generic_plan"})
        late = lab.cluster.connect("late")
        answers(late)
        lab.dba.execute("GRANT llm_agent TO late")
        for _ in range(3):
            is_judged_by_its_values(late)
            lab.cluster.reload()
        lab.dba.execute("REVOKE llm_agent FROM late")
        answers(late)
    finally:
        lab.cluster.reload({"plan_cache_mode": None})


@pytest.mark.parametrize("column", ["id", "shop"])
@pytest.mark.parametrize("argument", ["{}", "in_sql({})", "in_plpgsql({})", "{}::positive"])
def test_functions_in_the_arguments_and_in_the_query(lab, column, argument):
    agent = lab.agent()
    agent.execute(f"PREPARE p(positive) AS SELECT in_plpgsql(in_sql(n)) FROM shop.accounts WHERE {column} = $1")
    for n in range(1, RUNS):
        assert value(agent, f"EXECUTE p({argument.format(n)})") == n
        assert "Index" in value(agent, f"EXPLAIN EXECUTE p({argument.format(n)})")
        assert "Index" in value(agent, f"EXPLAIN ANALYZE EXECUTE p({argument.format(n)})")


@pytest.mark.skipif(major_version() < 16, reason="the option is new in 16")
def test_explain_of_a_generic_plan(lab):
    assert "Index" in lab.cluster.psql("EXPLAIN (GENERIC_PLAN) " + SKEWED % "$1", user="llm_agent")


def test_cursors_and_explain_with_bound_values(lab):
    agent = lab.agent()
    for n in range(1, RUNS):
        with agent.transaction():
            agent.execute("DECLARE c CURSOR FOR " + SKEWED, [n], prepare=True)
            assert value(agent, "FETCH c") == n
        assert f"(shop = '{n}'::smallint)" in str(agent.execute("EXPLAIN " + SKEWED, [n], prepare=True).fetchall())


def test_a_reused_plan_follows_the_tenant(lab):
    lab.limit(allowed_settings="app.tenant")
    agent = lab.agent()
    for n in range(1, 3 * RUNS):
        agent.execute("SELECT set_config('app.tenant', %s, false)", [str(n % 3)])
        found = agent.execute("SELECT id FROM shop.notes WHERE id = %s", [n], prepare=True).fetchall()
        assert found == ([(n,)] if n % 2 == n % 3 else [])


def test_a_reused_plan_follows_a_new_mask_and_a_block(lab):
    agent = lab.agent()
    answers(agent)
    try:
        lab.dba.execute("SELECT guard.mask_column('llm_agent', 'shop.accounts', 'n', 'null')")
        assert value(agent, LOOKUP, [7], prepare=True) is None
    finally:
        lab.dba.execute("SELECT guard.forget('llm_agent', 'shop.accounts')")
    answers(agent)
    lab.limit(mode="block")
    assert refusal(agent, LOOKUP, [7], prepare=True).rules == {"blocked"}


def test_a_standby_follows_an_index_that_goes(lab, start_cluster):
    lab.cluster.psql("CREATE TABLE shop.keys AS TABLE shop.accounts; CREATE UNIQUE INDEX k ON shop.keys (id); ANALYZE")
    standby = start_cluster(standby_of=lab.cluster)
    agent = standby.connect("llm_agent")
    is_judged_by_its_values(agent)
    sql = "SELECT n FROM shop.keys WHERE id = %s"
    assert [value(agent, sql, [7], prepare=True) for _ in range(RUNS)] == [7] * RUNS
    lab.cluster.psql("DROP INDEX shop.k; UPDATE shop.keys SET id = shop; CREATE INDEX ON shop.keys (id); ANALYZE")
    standby.wait_for_replay()
    assert refusal(agent, sql, [0], prepare=True).rules == {"limit_required"}


def test_a_reused_plan_draws_on_the_quota(lab):
    lab.limit(quota_rows=RUNS, quota_window="1h")
    agent = lab.agent()
    assert [value(agent, LOOKUP, [7], prepare=True) for _ in range(RUNS)] == [7] * RUNS
    assert refusal(agent, LOOKUP, [7], prepare=True).rules == {"quota_exceeded"}
