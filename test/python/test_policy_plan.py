"""pgguard policy plan: what it reports, and that it changes nothing."""

import json

import pytest

from cluster import CHECKOUT
from command import pgguard, reason

SCHEMA = """
CREATE EXTENSION guard;
CREATE ROLE llm_agent LOGIN;
CREATE ROLE member IN ROLE llm_agent;
CREATE SCHEMA app;
CREATE TABLE app.people (id int, email text, "Pay Grade" int);
CREATE TABLE app.events (id serial, day date);
CREATE TABLE app.tickets (id int GENERATED ALWAYS AS IDENTITY);
CREATE TABLE app.salaries (amount int);
CREATE TABLE app.notes (tenant int);
ALTER TABLE app.notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON app.notes USING (tenant = 1);
CREATE TABLE secrets (word text);
CREATE FUNCTION app.fee() RETURNS int LANGUAGE sql RETURN 1;
CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN DROP TABLE secrets; COMMIT; END';
"""
POLICY = """
BEGIN;
SELECT guard.clear_policy('llm_agent');
SELECT guard.allow('llm_agent', 'app.*');
SELECT guard.deny('llm_agent', 'app.salaries');
SELECT guard.deny_column('llm_agent', 'app.people', '"Pay Grade"');
SELECT guard.require_filter('llm_agent', 'app.events', 'day');
ALTER ROLE llm_agent SET guard.allowed_settings = 'app.a, app.b';
COMMIT;
"""
OPEN = "SELECT guard.allow('llm_agent', 'public.secrets');\n"
OPENED = [("relation", "public.secrets", None, "closed", "allowed", True)]


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings={"autovacuum": "off"})
    cluster.psql(SCHEMA + POLICY + "ALTER TABLE app.salaries RENAME TO pay;")
    return cluster


def state(cluster):
    dump = cluster.run("pg_dumpall", "-d", cluster.dsn())
    lines = [line for line in dump.splitlines() if "restrict " not in line]
    return lines, (cluster.data / "postgresql.auto.conf").read_text(), sorted(cluster.home.iterdir())


def plan(cluster, script, *options):
    return pgguard("policy", "plan", "-", "--dsn", cluster.dsn(), *options, stdin=script.encode())


def changes(cluster, script):
    """Those of llm_agent, without the rules themselves."""
    done = plan(cluster, script, "--json")
    assert done.stderr == ""
    report = json.loads(done.stdout)
    assert done.returncode == report["widens"] == any(change["widens"] for change in report["changes"])
    return [
        tuple(change.values())[1:]
        for change in report["changes"]
        if change["role"] == "llm_agent" and change["kind"] != "rule"
    ]


def test_the_applied_file_changes_nothing(server):
    done = plan(server, POLICY)
    assert (done.returncode, done.stdout) == (
        0,
        "warning: guard: app.salaries matches no relation yet\n\nNo changes.\n",
    )


def test_the_diff_for_people(server):
    script = POLICY.replace("""'"Pay Grade"'""", "'email'") + OPEN + "ALTER ROLE llm_agent SET guard.max_rows = 10"
    done = plan(server, script)
    assert done.returncode == 1
    assert done.stdout.split("\n\n")[0].splitlines() == [
        "llm_agent:",
        "  - limit guard.max_rows: 1000 -> 10",
        "  - column app.people.email: plain -> denied",
        '  + column app.people."Pay Grade": denied -> plain',
        "  + relation public.secrets: closed -> allowed",
        '    rule removed: deny_column app.people."Pay Grade"',
        "    rule added: allow public.secrets",
        "    rule added: deny_column app.people.email",
    ]
    assert "member:\n" in done.stdout
    assert done.stdout.endswith("Access widens: see the lines with +.\n")


@pytest.mark.parametrize(
    ("script", "change"),
    [
        ("SELECT guard.deny('llm_agent', 'app.events')", ("relation", "app.events", None, "allowed", "closed", False)),
        (
            "SELECT guard.forget('llm_agent', 'app.events')",
            ("filter", "app.events", "day", "required", "optional", True),
        ),
        (
            "SELECT guard.require_filter('llm_agent', 'app.people', 'id')",
            ("filter", "app.people", "id", "optional", "required", False),
        ),
        ("SELECT guard.allow_function('llm_agent', 'app.*')", ("function", "app.fee", None, "closed", "allowed", True)),
        ("ALTER TABLE app.people ADD cpf text", ("column", "app.people", "cpf", "absent", "plain", True)),
        ("ALTER ROLE llm_agent BYPASSRLS", ("row_security", "app.notes", None, "permissive (tenant = 1)", "off", True)),
        (
            "DROP POLICY own ON app.notes",
            ("row_security", "app.notes", None, "permissive (tenant = 1)", "no rows", False),
        ),
    ],
)
def test_one_change(server, script, change):
    assert changes(server, script) == [change]


@pytest.mark.parametrize(
    ("setting", "widens"),
    [
        ("mode = audit", True),
        ("mode = block", False),
        ("max_rows = -1", True),
        ("max_rows = 0", False),
        ("timeout = 0", True),
        ("timeout = '9s'", False),
        ("timeout = 10000", None),
        ("max_memory = '1GB'", True),
        ("max_cost = 1e6", True),
        ("require_limit = off", True),
        ("allow_catalog = off", False),
        ("strict = on", False),
        ("allowed_settings = 'app.a, app.c'", True),
        ("allowed_settings = 'app.a'", False),
        ("allowed_settings = 'app.b,app.a'", None),
    ],
)
def test_limits(server, setting, widens):
    found = changes(server, f"ALTER ROLE llm_agent IN DATABASE postgres SET guard.{setting}")
    assert [change[-1] for change in found if change[0] == "limit"] == ([] if widens is None else [widens])


def test_limits_of_the_database_count_and_those_of_the_connection_do_not(server):
    audit = [("limit", "guard.mode", None, "enforce", "audit", True)]
    assert changes(server, "ALTER DATABASE postgres SET guard.mode = audit") == audit
    assert changes(server, "SET guard.mode = audit; SET search_path = app; SET ROLE member") == []


def test_a_blocked_role_does_not_hide_a_change_of_mode(start_cluster):
    cluster = start_cluster(settings={"guard.blocked_roles": "llm_agent"})
    cluster.psql("CREATE EXTENSION guard; CREATE ROLE llm_agent LOGIN")
    audit = [("limit", "guard.mode", None, "enforce", "audit", True)]
    assert changes(cluster, "ALTER ROLE llm_agent SET guard.mode = audit") == audit


def test_a_role_that_is_set_free_widens(server):
    done = plan(server, "REVOKE llm_agent FROM member")
    assert (done.returncode, done.stdout.splitlines()[:2]) == (1, ["member:", "  + role: guarded -> not guarded"])


@pytest.mark.parametrize("then", ["", "CREATE ROLE llm_agent"])
def test_a_role_that_is_renamed_out_of_guard_widens(server, then):
    done = plan(server, f"DROP ROLE member; ALTER ROLE llm_agent RENAME TO robot; {then}")
    assert done.returncode == 1
    assert "robot:\n  + role: guarded -> not guarded" in done.stdout


def test_members_that_differ_in_row_security(server):
    script = """CREATE VIEW app.all_notes AS TABLE app.notes; ALTER ROLE llm_agent SET guard.strict = on;
                CREATE ROLE other IN ROLE llm_agent BYPASSRLS"""
    report = json.loads(plan(server, script, "--json").stdout)
    assert [change["role"] for change in report["changes"] if change["object"] == "app.all_notes"] == ["other"]


@pytest.mark.parametrize(
    ("script", "opens"),
    [
        ("BEGIN; SET LOCAL search_path = app; SET LOCAL search_path = app, public; COMMIT", True),
        ("BEGIN; SET LOCAL search_path = app; SET LOCAL ROLE member; SET LOCAL app.a = 1; COMMIT", True),
        ("SET LOCAL search_path = app", True),
        ("BEGIN; SET search_path = app; SET LOCAL search_path = public; ROLLBACK", True),
        ("BEGIN; SET search_path = app; SET LOCAL search_path = public; COMMIT", False),
        ("BEGIN; SET LOCAL search_path = public; SET search_path = app; COMMIT", False),
    ],
)
def test_set_local_ends_with_its_transaction(server, script, opens):
    found = changes(server, f"CREATE TABLE app.secrets (); {script}; SELECT guard.allow('llm_agent', 'secrets')")
    assert (OPENED[0] in found) == opens


def test_an_allow_that_matches_nothing_yet_widens(server):
    done = plan(server, "SELECT guard.allow('llm_agent', 'hr.*')")
    assert done.returncode == 1
    assert "warning: guard: hr.* matches no relation yet" in done.stdout


def test_masks(cluster):
    mask = "SELECT guard.mask_column('llm_agent', 'app.people', 'email', '{}');".format
    cluster.psql(SCHEMA + POLICY)
    assert changes(cluster, mask("email")) == [("column", "app.people", "email", "plain", "masked (email)", False)]
    cluster.psql(mask("email"))
    for script, after, widens in [
        (mask("last4"), "masked (last4)", True),
        (mask("null"), "masked (null)", False),
        (POLICY, "plain", True),
        ("SELECT guard.allow('llm_agent', 'app.people', columns => '{id}')", "denied", False),
    ]:
        assert changes(cluster, script) == [("column", "app.people", "email", "masked (email)", after, widens)]
    cluster.psql(mask("left(VALUE, 1)"))
    assert changes(cluster, mask("left(VALUE, 1)")) == []
    assert [change[-1] for change in changes(cluster, mask("left(VALUE, 9)"))] == [True]


@pytest.mark.parametrize(
    ("script", "opens"),
    [
        (f"{OPEN} commit; END WORK; /* ; */ COMMIT AND NO CHAIN", True),
        (f"START TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN; {OPEN} COMMIT AND CHAIN; ABORT", True),
        (f"BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {OPEN} ROLLBACK", False),
        (f"BEGIN; SAVEPOINT a; {OPEN} SAVEPOINT b; ROLLBACK TO a; RELEASE a; COMMIT", False),
        (f"BEGIN; SAVEPOINT a; {OPEN} SAVEPOINT b; RELEASE a; COMMIT", True),
        (f"\\set ON_ERROR_STOP on\n\\echo it's on\n{OPEN} VACUUM; ANALYZE; SELECT '\\!'", True),
    ],
)
def test_transaction_control_counts_as_in_psql(server, script, opens):
    before = state(server)
    assert changes(server, script) == (OPENED if opens else [])
    assert state(server) == before


def test_derived_rules_go_as_they_would(server):
    opened = [("relation", "app.pay", None, "closed", "allowed", True)]
    assert changes(server, POLICY.replace("SELECT guard.deny(", "-- ")) == opened
    assert changes(server, POLICY.replace("BEGIN;", "").replace("COMMIT;", "")) == opened


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("DO $$ BEGIN DROP TABLE secrets; COMMIT; END $$", "that commits"),
        ("CALL commits()", "that commits"),
        ("BEGIN; PREPARE TRANSACTION 'x'", "prepared transaction"),
        ("BEGIN; SAVEPOINT a; DROP TABLE secrets", "no COMMIT"),
        ("BEGIN; SAVEPOINT a; SELECT 1 / 0", "division by zero"),
        ("ALTER SYSTEM SET work_mem = '5MB'", "ALTER SYSTEM cannot be planned"),
        ("CREATE DATABASE other", "cannot be planned"),
        ("CREATE INDEX CONCURRENTLY ON secrets (word)", "cannot be planned"),
        ("SELECT setval('app.events_id_seq', 9)", "setval()"),
        ("DO $$ BEGIN PERFORM setval('app.events_id_seq', 9); EXCEPTION WHEN OTHERS THEN END $$", "setval()"),
        ("INSERT INTO app.events DEFAULT VALUES", "nextval()"),
        ("INSERT INTO app.tickets DEFAULT VALUES", "identity"),
        ("COPY secrets TO PROGRAM 'cat > {home}/copied'", "COPY cannot"),
        ("DO $$ BEGIN COPY secrets TO '{home}/copied'; END $$", "COPY cannot"),
        ("COPY secrets FROM STDIN", "COPY cannot"),
        ("SELECT pg_create_physical_replication_slot('s')", "pg_create_physical_replication_slot()"),
        ("SELECT guard.reset_trace()", "guard.reset_trace()"),
        ("SELECT guard.rehearse('')", "guard.rehearse()"),
        ("CREATE EXTENSION dblink; SELECT dblink_get_connections()", "dblink_get_connections()"),
        (
            "CREATE EXTENSION file_fdw; CREATE SERVER s FOREIGN DATA WRAPPER file_fdw; CREATE FOREIGN TABLE f (a text)"
            " SERVER s OPTIONS (program 'touch {home}/copied'); TABLE f",
            "foreign table",
        ),
        ("\\! touch {home}/copied", "psql's command \\! cannot"),
        ("\\echo `touch {home}/copied`", "psql's command \\echo cannot"),
        ("SET standard_conforming_strings = off", "standard_conforming_strings"),
        ("SELECT FROM WHERE", "syntax error"),
        ("SELECT guard.allow('nobody', 'app.*')", 'role "nobody" does not exist'),
        ("SELECT '\0'", "NUL"),
    ],
)
def test_what_cannot_be_undone_is_refused_with_its_line(server, statement, cause):
    before = state(server)
    message = reason(plan(server, f"{OPEN}-- ação;\n{statement.format(home=server.home)};\n"))
    assert message.startswith("pgguard: standard input, line 3: ")
    assert cause in message
    assert state(server) == before


def test_a_rehearsal_cannot_commit(server):
    with pytest.raises(RuntimeError, match="can only roll back"):
        server.psql("SELECT guard.rehearse('DROP TABLE secrets')")
    assert server.psql("SELECT count(*) FROM secrets") == "0"


def test_it_neither_waits_nor_runs_for_long(server):
    with server.connect() as other, other.transaction():
        other.execute("LOCK secrets")
        message = reason(plan(server, "SET lock_timeout = 0;\nALTER TABLE secrets ADD b int"))
        assert "line 2: canceling statement due to lock timeout" in message
    assert "--timeout" in reason(plan(server, "SET statement_timeout = 0; SELECT pg_sleep(600)", "--timeout", "2"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(server, tmp_path, encoding):
    file = tmp_path / "policy.sql"
    file.write_text(f"-- Política\n{OPEN}", encoding, newline="\r\n")
    assert pgguard("policy", "plan", file, "--dsn", server.dsn()).stdout == plan(server, OPEN).stdout


@pytest.mark.parametrize("preload", [["guard"], []])
def test_shipped_policies_on_a_new_database(start_cluster, preload):
    cluster = start_cluster(preload=preload)
    cluster.psql("CREATE SCHEMA app; CREATE TABLE app.orders (tenant_id bigint)")
    for name, status in [("pix_schema", 0), ("pix", 1), ("starter", 1), ("tenant", 1)]:
        file = CHECKOUT / "policies" / f"{name}.sql"
        before = state(cluster)
        done = pgguard("policy", "plan", file, "--dsn", cluster.dsn(), "--timeout", 300)
        assert done.returncode == status, done
        assert state(cluster) == before
        if name == "pix_schema":
            cluster.psql(file.read_text().replace("250000", "10"))
    cluster.psql(file)
    assert pgguard("policy", "plan", file, "--dsn", cluster.dsn()).stdout.endswith("No changes.\n")


def test_wrong_servers_and_files(server, start_cluster):
    assert "needs the primary" in reason(plan(start_cluster(standby_of=server), OPEN))
    assert "superuser" in reason(pgguard("policy", "plan", "-", "--dsn", server.dsn("llm_agent"), stdin=b"SELECT"))
    assert "pgguard: missing.sql: No such file" in reason(pgguard("policy", "plan", "missing.sql"))
    assert "is empty" in reason(plan(server, "\n"))
    assert "drops the guard extension" in reason(plan(server, "DROP EXTENSION guard"))
