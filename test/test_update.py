"""Version 1.0 stays installable and enforced, and ALTER EXTENSION guard UPDATE loses nothing."""

import hashlib
import itertools
import re
from pathlib import Path

import psycopg
import pytest

from cluster import CHECKOUT, pg_config
from survival import DATABASE, ROLES, assert_policy_works
from verdicts import refusal, value

RELEASED = {"guard--1.0.sql": "81bc7f5ce488378d91a22f677b254cae59bd71172a48bd5e724ec79c17fab3f8"}
OLD_DATABASE = DATABASE.replace("CREATE EXTENSION guard", "CREATE EXTENSION guard VERSION '1.0'")
UPDATE = "ALTER EXTENSION guard UPDATE"
RECORDS = """
SELECT role, kind, object, column_name, use_instead, added_by, added_at, derived FROM guard.policy;
SELECT g FROM guard.granted g ORDER BY 1;
"""
MEMBERS = """
SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'guard') AND deptype = 'e' ORDER BY 1;
"""
INTERFACE = """
SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), proacl
FROM pg_proc WHERE pronamespace = 'guard'::regnamespace ORDER BY 1, 2;
SELECT relname, relacl, attnum, attname, atttypid::regtype FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = 'guard'::regnamespace AND attnum > 0 ORDER BY 1, 3;
"""
DEFINITIONS = """
SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'guard'::regnamespace ORDER BY 1;
SELECT definition FROM pg_views WHERE schemaname = 'guard' ORDER BY viewname;
SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgrelid = 'guard.rule'::regclass ORDER BY 1;
SELECT indexdef FROM pg_indexes WHERE schemaname = 'guard' ORDER BY 1;
SELECT evtname, evtevent, evtfoid::regproc, evtenabled, evttags FROM pg_event_trigger ORDER BY 1;
SELECT nspacl FROM pg_namespace WHERE nspname = 'guard';
SELECT extconfig::regclass[], extcondition FROM pg_extension WHERE extname = 'guard';
"""
# Queries on DATABASE, and the rules that each breaks.
VERDICTS = {
    "SELECT id FROM a.people LIMIT 1": [],
    "SELECT digits + a.one() FROM a.totals LIMIT 1": [],
    "SELECT relname FROM pg_class": [],
    "SELECT phone FROM a.people LIMIT 1": ["column_not_allowed"],
    "SELECT id FROM a.moved LIMIT 1": ["relation_not_allowed"],
    "SELECT rolname FROM pg_authid LIMIT 1": ["relation_not_allowed"],
    "SELECT pg_sleep(0)": ["function_not_allowed"],
}
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql(ROLES + "; CREATE ROLE auditor")
    return cluster


def create(server, script):
    name = f"d{next(NUMBERS)}"
    server.psql(f"CREATE DATABASE {name}")
    server.psql(script, dbname=name)
    return name


@pytest.fixture
def old(server):
    return create(server, OLD_DATABASE)


def copy_by_dump(server, dbname):
    return create(server, server.run("pg_dump", "-d", server.dsn(dbname=dbname)))


@pytest.mark.parametrize("script", RELEASED)
def test_a_released_script_is_unchanged(script):
    installed = Path(pg_config("--sharedir"), "extension", script)
    assert hashlib.sha256(installed.read_bytes()).hexdigest() == RELEASED[script]


def test_each_function_and_view_has_one_current_definition(server):
    parts = "".join(part.read_text() for part in (CHECKOUT / "sql" / "current").glob("*.sql"))
    written = re.findall(r"^CREATE OR REPLACE (?:FUNCTION|VIEW) guard\.(\w+)", parts, re.MULTILINE)
    installed = server.psql(
        """SELECT proname FROM pg_proc WHERE pronamespace = 'guard'::regnamespace
           UNION ALL SELECT viewname FROM pg_views WHERE schemaname = 'guard'""",
        dbname=create(server, "CREATE EXTENSION guard"),
    )
    assert sorted(written) == sorted(installed.split())


def test_an_updated_database_is_like_a_fresh_one(server, old):
    records = server.psql(RECORDS, dbname=old)
    agent = server.connect("llm_agent", old)
    assert refusal(agent, "TABLE a.moved").rules == {"relation_not_allowed"}

    server.psql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO auditor; {UPDATE}", dbname=old)
    objects = MEMBERS + INTERFACE + DEFINITIONS
    assert server.psql(objects, dbname=old) == server.psql(objects, dbname=create(server, DATABASE))
    assert server.psql(RECORDS, dbname=old) == records
    assert refusal(agent, "TABLE a.moved").rules == {"relation_not_allowed"}
    assert_policy_works(server, old)


def test_the_verdicts_are_the_same_before_the_update_after_it_and_when_fresh(server, old):
    def answers(dbname):
        with server.connect("llm_agent", dbname) as agent:
            verdicts = [value(agent, "SELECT guard.validate(%s)", [sql]) for sql in VERDICTS]
            description = value(agent, "SELECT guard.describe()")
        return [verdict["problems"] for verdict in verdicts], description

    fresh = answers(create(server, DATABASE))
    assert [[problem["rule"] for problem in problems] for problems in fresh[0]] == list(VERDICTS.values())
    assert answers(old) == fresh
    server.psql(UPDATE, dbname=old)
    assert answers(old) == fresh


def test_the_old_versions_reports_work_with_the_new_library(server, old):
    server.psql("CREATE TABLE public.closed (); REVOKE SELECT ON a.totals FROM llm_agent", dbname=old)
    refusal(server.connect("llm_agent", old), "SELECT FROM public.closed LIMIT 1")
    reports = """SELECT rules FROM guard.trace WHERE database = current_database() AND rules <> '{}';
                 SELECT sql FROM guard.suggestions WHERE rule = 'relation_not_allowed';
                 SELECT object FROM guard.findings() WHERE item = 'missing_grants'"""
    expected = ["{relation_not_allowed}", "SELECT guard.allow('llm_agent', 'public.closed');", "a.totals"]
    assert server.psql(reports, dbname=old).splitlines() == expected
    server.psql(UPDATE, dbname=old)
    assert server.psql(reports, dbname=old).splitlines() == expected


def test_old_signatures_columns_and_privileges_stay(server, old):
    before = set(server.psql(INTERFACE, dbname=old).splitlines())
    server.psql(UPDATE, dbname=old)
    assert before - set(server.psql(INTERFACE, dbname=old).splitlines()) == set()


def test_everybody_may_call_only_the_agents_functions(server):
    callable_by_all = """SELECT DISTINCT proname FROM pg_proc WHERE pronamespace = 'guard'::regnamespace
                         AND has_function_privilege('public', oid, 'EXECUTE') ORDER BY 1"""
    names = server.psql(callable_by_all, dbname=create(server, DATABASE)).split()
    assert names == [
        "describe",
        "hashed",
        "is_shown",
        "masked",
        "masked_serially",
        "search",
        "status",
        "trace_entries",
        "validate",
    ]


def test_a_grant_on_the_old_trace_opens_the_new_columns(server, old):
    server.psql(
        f"""GRANT SELECT ON guard.trace TO auditor; GRANT EXECUTE ON FUNCTION guard.trace_records TO auditor;
            CREATE VIEW own AS SELECT query FROM guard.trace_records(); {UPDATE}""",
        dbname=old,
    )
    assert server.psql("SET ROLE auditor; SELECT count(bytes) >= 0 FROM guard.trace", dbname=old) == "t"


def test_the_dbas_grants_survive_the_update_and_then_a_dump(server, old):
    server.psql(
        f"""GRANT SELECT ON guard.policy, guard.rule TO auditor; GRANT EXECUTE ON FUNCTION guard.doctor TO auditor;
            REVOKE EXECUTE ON FUNCTION guard.describe FROM PUBLIC; {UPDATE}""",
        dbname=old,
    )
    held = """SELECT has_table_privilege('auditor', 'guard.policy', 'SELECT'),
                     has_table_privilege('auditor', 'guard.rule', 'SELECT'),
                     has_function_privilege('auditor', 'guard.doctor()', 'EXECUTE'),
                     has_function_privilege('auditor', 'guard.describe(text)', 'EXECUTE')"""
    assert [server.psql(held, dbname=name) for name in (old, copy_by_dump(server, old))] == ["t|t|t|f"] * 2


def test_what_calls_describe_survives_the_update(server, old):
    server.psql("CREATE VIEW public.prompt AS SELECT guard.describe() AS whole, guard.describe('people')", dbname=old)
    agent = server.connect("llm_agent", old)

    def miss():
        return value(agent, "SELECT guard.describe(%s)", ["nothing"], prepare=True)

    assert "guard.search" not in miss()
    server.psql(UPDATE, dbname=old)
    assert "guard.search" in miss()
    assert "a.people" in value(agent, "SELECT guard.search('people')")
    assert server.psql("SELECT whole ~ 'a.people' FROM public.prompt", dbname=copy_by_dump(server, old)) == "t"


def test_the_update_does_not_reopen_a_revoked_describe(server, old):
    server.psql(f"REVOKE EXECUTE ON FUNCTION guard.describe FROM PUBLIC; {UPDATE}", dbname=old)
    agent = server.connect("llm_agent", old)
    for call in "describe('a.*', true)", "describe(true)", "describe(ARRAY['a.*'])", "search('people')":
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="describe"):
            agent.execute(f"SELECT guard.{call}")
    server.psql("GRANT EXECUTE ON FUNCTION guard.describe(text) TO llm_agent", dbname=old)
    assert "a.people" in value(agent, "SELECT guard.search('people')")


def test_the_new_objects_belong_to_the_owner_of_the_old(server):
    server.psql("CREATE ROLE installer SUPERUSER")
    dbname = create(server, f"SET ROLE installer; {OLD_DATABASE}")
    server.psql(f"ALTER ROLE installer NOSUPERUSER; {UPDATE}", dbname=dbname)
    owners = """SELECT proowner::regrole FROM pg_proc WHERE pronamespace = 'guard'::regnamespace
                UNION SELECT relowner::regrole FROM pg_class WHERE relnamespace = 'guard'::regnamespace
                UNION SELECT typowner::regrole FROM pg_type WHERE typnamespace = 'guard'::regnamespace"""
    assert server.psql(owners, dbname=dbname) == "installer"

    server.psql("ALTER TABLE a.moved RENAME TO again", dbname=dbname)
    assert refusal(server.connect("llm_agent", dbname), "SELECT FROM a.again LIMIT 1").rules == {"relation_not_allowed"}


def test_a_dump_of_the_old_version_restores_as_the_new(server, old):
    restored = copy_by_dump(server, old)
    current = "SELECT installed_version = default_version FROM pg_available_extensions WHERE name = 'guard'"
    assert [server.psql(current, dbname=name) for name in (old, restored)] == ["f", "t"]
    assert server.psql(RECORDS, dbname=restored) == server.psql(RECORDS, dbname=old)
    assert_policy_works(server, restored)


def test_the_old_version_is_enforced(server, old):
    assert_policy_works(server, old)


def test_a_filtered_catalog_waits_for_the_update(server, old):
    agent = server.connect("llm_agent", old)
    assert UPDATE in refusal(agent, "TABLE pg_stat_user_tables").message
    server.psql(UPDATE, dbname=old)
    assert value(agent, "SELECT count(*) FROM pg_stat_user_tables WHERE schemaname = 'guard'") == 0


@pytest.mark.parametrize(
    "call", ["guard.deny('llm_agent', 'a.people'), guard.allow('llm_agent', 'a.*')", "guard.doctor()"]
)
def test_only_the_dba_is_told_to_update(server, old, call):
    def reminders(sql):
        done = server.run_psql("-c", sql, dbname=old)
        assert done.returncode == 0, done.stderr
        return done.stderr.count(f"run {UPDATE}")

    assert reminders("SET ROLE etl; ALTER TABLE a.moved RENAME TO again; CREATE TABLE a.t ()") == 0
    assert reminders(f"SELECT {call}") == 1
    server.psql(UPDATE, dbname=old)
    assert reminders(f"SELECT {call}") == 0


def test_a_rule_that_the_old_version_derived_lasts_while_its_kind_does(server, old):
    def derived_after(rules):
        server.psql(f"BEGIN; SELECT guard.clear_policy('llm_agent'); SELECT {rules}; COMMIT", dbname=old)
        return server.psql("SELECT object FROM guard.policy WHERE derived", dbname=old).split()

    server.psql(f"{UPDATE}; ALTER TABLE a.moved RENAME TO again", dbname=old)
    allow = "guard.allow('llm_agent', 'a.*')"
    assert derived_after(f"{allow}, guard.deny('llm_agent', 'a.secret')") == ["a.again", "a.moved"]
    assert derived_after(allow) == []
