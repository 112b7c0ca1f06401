"""guard beside other extensions, and beside row-level security. heavy/ has PostGIS and pgvector."""

from pathlib import Path

import pytest

from cluster import pg_config
from verdicts import refusal, value

SHOP = Path(__file__).with_name("shop.sql")

OBSERVERS = {
    "pg_stat_statements": {},
    "auto_explain": {"auto_explain.log_min_duration": 0, "auto_explain.log_analyze": "on"},
    "pgaudit": {"pgaudit.log": "read"},
}


@pytest.mark.parametrize("guard_first", [True, False], ids=["guard_first", "guard_last"])
def test_observers_and_guard_all_see_the_agent(start_cluster, guard_first):
    is_debian = "/usr/lib/postgresql/" in pg_config("--bindir")
    if not is_debian and not any(Path(pg_config("--pkglibdir")).glob("pgaudit.*")):
        pytest.skip("this installation is not Debian's, and has no pgaudit")
    cluster = start_cluster(
        preload=["guard", *OBSERVERS] if guard_first else [*OBSERVERS, "guard"],
        settings={name: setting for settings in OBSERVERS.values() for name, setting in settings.items()},
    )
    cluster.psql("CREATE EXTENSION pg_stat_statements; CREATE EXTENSION pgaudit")
    cluster.psql(SHOP)
    agent = cluster.connect("llm_agent")
    start = cluster.log_position()

    query = "SELECT max(id) FROM shop.items"
    for refused, rule in [
        ("TABLE secrets", "relation_not_allowed"),
        ("SELECT query FROM pg_stat_statements LIMIT 1", "relation_not_allowed"),
        ("DROP TABLE shop.items", "statement_not_allowed"),
        ("SELECT 1; SELECT 2", "multiple_statements"),
        ("SELECT id FROM shop.orders WHERE id % 1 = 0", "too_many_rows"),
    ]:
        assert refusal(agent, refused).rules == {rule}
        assert value(agent, query, prepare=True) == 3

    with agent.transaction(), agent.cursor("batches") as cursor:
        cursor.execute("SELECT id FROM shop.items ORDER BY id")
        assert [cursor.fetchone() for _ in range(4)] == [(1,), (2,), (3,), None]

    log = cluster.log(start).splitlines()
    assert sum("AUDIT: SESSION" in line and query in line for line in log) == 5
    assert sum(f"Query Text: {query}" in line for line in log) == 5
    counted = f"SELECT calls FROM pg_stat_statements WHERE userid = 'llm_agent'::regrole AND query = '{query}'"
    assert cluster.psql(counted) == "5"


@pytest.fixture(scope="module")
def contrib(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql("CREATE EXTENSION pg_trgm; CREATE EXTENSION dblink")
    cluster.psql(SHOP)
    cluster.psql("""
        CREATE TABLE shop.cities (name text, tenant text);
        INSERT INTO shop.cities VALUES ('Salvador', 'a'), ('Manaus', 'b'), ('Natal', 'b');
        CREATE INDEX ON shop.cities USING gist (name gist_trgm_ops);
        CREATE TABLE shop.tenant_cities AS TABLE shop.cities;
        ALTER TABLE shop.tenant_cities ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON shop.tenant_cities USING (tenant = current_setting('app.tenant', true));
        ALTER ROLE llm_agent SET guard.allowed_settings = 'app.tenant';
        SELECT guard.allow('llm_agent', 'shop.*');
    """)
    return cluster


@pytest.mark.parametrize(
    "clause",
    [
        "WHERE name % 'Salvadr'",
        "WHERE 'Salvado' <% name",
        "WHERE similarity(name, 'Salvadr') > 0.4",
        "ORDER BY name <-> 'Salvadr' LIMIT 1",
    ],
)
def test_pg_trgm_needs_no_rule(contrib, clause):
    agent = contrib.connect("llm_agent")
    agent.execute("SET pg_trgm.similarity_threshold = 0.4")
    assert agent.execute(f"SELECT name FROM shop.cities {clause}").fetchall() == [("Salvador",)]


# These functions are strict: given NULL they would connect nowhere, even if guard let them run.
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM dblink(NULL::text, NULL::text) AS remote(n int) LIMIT 1",
        "SELECT dblink_connect(NULL::text)",
        "SELECT dblink_exec(NULL::text, NULL::text)",
        "SELECT dblink_send_query(NULL::text, NULL::text)",
        "SELECT dblink_get_connections()",
    ],
)
def test_dblink_is_refused(contrib, sql):
    assert refusal(contrib.connect("llm_agent"), sql).rules == {"function_not_allowed"}


def test_row_security_still_applies(contrib):
    agent = contrib.connect("llm_agent")
    names = "SELECT array_agg(name ORDER BY name) FROM shop.tenant_cities"
    assert value(agent, names, prepare=True) is None
    for tenant, visible in [("a", ["Salvador"]), ("b", ["Manaus", "Natal"])]:
        agent.execute("SELECT set_config('app.tenant', %s, false)", [tenant])
        assert value(agent, names, prepare=True) == visible
    assert refusal(agent, "SET row_security = off").rules == {"setting_not_allowed"}
