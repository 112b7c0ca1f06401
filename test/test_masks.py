"""Masks beside the rest of the server. sql/masks.sql has what one session can show."""

import datetime
import itertools
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from cluster import wait_until
from verdicts import refusal, value

REAL, MASKED = "ana1@example.com", "a***@example.com"
TABLES = """
CREATE SCHEMA app;
CREATE TABLE app.people (id int PRIMARY KEY, mail text, doc text, token uuid, born date, seen timestamptz, pay int);
INSERT INTO app.people
SELECT g, 'ana' || g || '@example.com', 'doc' || g % 100, md5(g::text)::uuid, '1980-06-15', '2024-03-10 01:30Z', 7777
FROM generate_series(1, 2000) g;
ANALYZE app.people;
SELECT guard.allow('llm_agent', 'app.*');
"""
LIMITS = {"guard.require_limit": "off", "guard.log": "all", "guard.log_literals": "on"}
FIRST_MAIL = "SELECT mail FROM app.people WHERE id = 1"
NUMBERS = itertools.count()


class Database:
    def __init__(self, cluster, options="", version=""):
        self.cluster, self.name = cluster, f"d{next(NUMBERS)}"
        cluster.psql(f"CREATE DATABASE {self.name} {options}")
        self.dba = self.connect("postgres")
        self.dba.execute(f"CREATE EXTENSION guard {version}; {TABLES}")

    def connect(self, user="llm_agent", **parameters):
        return self.cluster.connect(user, self.name, **parameters)

    def mask(self, relation="app.people", role="llm_agent", **masks):
        for column, mask in masks.items():
            self.dba.execute("SELECT guard.mask_column(%s, %s, %s, %s)", [role, relation, column, mask])

    def limit(self, name, setting):
        self.dba.execute(f"ALTER ROLE llm_agent IN DATABASE {self.name} SET {name} = '{setting}'")

    def favour_workers(self):
        for name in ["parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"]:
            self.limit(name, 0)
        self.limit("parallel_leader_participation", "off")


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings={**LIMITS, "guard.roles": "llm_agent, agents"})
    cluster.psql("CREATE ROLE agents; CREATE ROLE llm_agent LOGIN IN ROLE agents")
    return cluster


@pytest.fixture
def db(server):
    yield Database(server)
    server.close_connections()


def plan(agent, sql, options="COSTS off"):
    return "\n".join(line for (line,) in agent.execute(f"EXPLAIN ({options}) {sql}"))


def heard(agent, sql):
    """All the text of the notices and the error that a statement gets."""
    words = []

    def note(diag):
        words.extend([diag.message_primary, diag.message_detail, diag.message_hint, diag.context, diag.internal_query])

    agent.add_notice_handler(note)
    try:
        agent.execute(sql)
    except psycopg.Error as error:
        note(error.diag)
    return " ".join(filter(None, words))


# Other parts of the server


@pytest.mark.parametrize("mask", ["email", "last4", "hash", "upper(right(VALUE, 3))"])
def test_parallel_workers_mask_as_the_leader_does(db, mask):
    db.mask(mail=mask)
    sql = "SELECT count(mail), count(*) FILTER (WHERE mail ~ 'ana'), min(mail), max(mail) FROM app.people"
    serial = db.connect().execute(sql).fetchall()
    assert serial[0][:2] == (2000, 0)

    db.favour_workers()
    agent = db.connect()
    assert "Workers Launched: 2" in plan(agent, sql, "ANALYZE")
    assert agent.execute(sql).fetchall() == serial

    dba = db.connect("postgres")
    dba.execute("SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET ROLE llm_agent")
    assert dba.execute(sql).fetchall() == serial


def test_a_mask_that_is_not_parallel_safe_runs_in_the_leader(db):
    db.dba.execute("""CREATE FUNCTION careful(text) RETURNS text LANGUAGE plpgsql
                      AS 'BEGIN RETURN $1::int; EXCEPTION WHEN OTHERS THEN RETURN 0; END'""")
    db.mask(mail="careful(VALUE)")
    db.favour_workers()
    assert value(db.connect(), "SELECT count(*) FROM app.people WHERE mail = '0'") == 2000


def test_nothing_that_a_workers_mask_raises_shows_a_value(db):
    db.dba.execute("""CREATE FUNCTION noisy(text) RETURNS text LANGUAGE plpgsql PARALLEL SAFE
                      AS $$BEGIN RAISE NOTICE '%', $1; RETURN $1::int; END$$""")
    db.mask(mail="noisy(VALUE)")
    db.favour_workers()
    words = heard(db.connect(), "SELECT max(mail) FROM app.people")
    assert "the mask of app.people.mail failed" in words
    assert "example.com" not in words


def test_a_standby_masks_alike_and_hears_of_changes(start_cluster):
    primary = start_cluster(settings=LIMITS)
    primary.psql("CREATE ROLE llm_agent LOGIN")
    db = Database(primary)
    db.mask(doc="hash", pay="VALUE / 1000")
    standby = start_cluster(standby_of=primary, settings=LIMITS)
    standby.wait_for_replay()
    agent = standby.connect("llm_agent", db.name)

    sql = "SELECT doc, pay FROM app.people WHERE id = 1"
    assert agent.execute(sql).fetchall() == db.connect().execute(sql).fetchall() != [("doc1", 7777)]
    assert value(agent, FIRST_MAIL, prepare=True) == REAL
    db.mask(mail="email")
    standby.wait_for_replay()
    assert value(agent, FIRST_MAIL, prepare=True) == MASKED

    pseudonym = value(agent, sql, prepare=True)
    db.dba.execute("UPDATE guard.mask_key SET key = sha256(key)")
    standby.wait_for_replay()
    assert value(agent, sql, prepare=True) == value(db.connect(), sql) != pseudonym


def test_row_security_works_on_the_real_values(db):
    db.dba.execute(f"""
        ALTER TABLE app.people ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON app.people USING (mail = '{REAL}' OR doc IN (SELECT current_setting('application_name')));
    """)
    db.mask(mail="email", doc="hash")
    agent = db.connect()
    assert agent.execute("SELECT id, mail FROM app.people").fetchall() == [(1, MASKED)]
    assert agent.execute("SELECT mail FROM app.people WHERE 1 / (id - 2) < 0").fetchall() == [(MASKED,)]
    with agent.cursor().copy("COPY app.people (mail) TO STDOUT") as copy:
        assert list(copy.rows()) == [(MASKED,)]

    db.dba.execute("ALTER POLICY own ON app.people USING (id < 3)")
    assert value(agent, "SELECT count(mail) FROM app.people", prepare=True) == 2
    db.dba.execute("ALTER POLICY own ON app.people USING (false)")
    assert value(agent, "SELECT count(mail) FROM app.people", prepare=True) == 0


def test_column_privileges_still_hold(db):
    db.mask(mail="email", doc="hash", pay="null")
    db.dba.execute("REVOKE SELECT ON app.people FROM llm_agent; GRANT SELECT (id, mail) ON app.people TO llm_agent")
    agent = db.connect()
    assert value(agent, FIRST_MAIL) == MASKED
    for columns in ["doc", "pay", "mail, born", "people"]:
        assert refusal(agent, f"SELECT {columns} FROM app.people WHERE id = 1").rules == {"not_granted"}


def test_other_columns_indexes_and_partitions_still_serve(db):
    db.dba.execute("""
        CREATE TABLE app.visits (year int, mail text) PARTITION BY LIST (year);
        CREATE TABLE app.old PARTITION OF app.visits FOR VALUES IN (2024);
        CREATE TABLE app.new PARTITION OF app.visits FOR VALUES IN (2025);
        CREATE VIEW app.everyone AS TABLE app.people;
        SELECT guard.require_filter('llm_agent', 'app.visits', 'year');
    """)
    db.mask("app.visits", mail="hash")
    db.mask(mail="email", pay="VALUE / 1000")
    agent = db.connect()
    for sql in [
        "SELECT * FROM app.people WHERE id = 1",
        "SELECT * FROM app.everyone WHERE id = 1",
        "SELECT * FROM app.people ORDER BY id DESC LIMIT 1",
        "SELECT p.mail FROM (VALUES (1), (2)) v (id) LEFT JOIN app.people p USING (id)",
    ]:
        assert "people_pkey" in plan(agent, sql)
    assert "old" not in plan(agent, "SELECT mail FROM app.visits WHERE year = 2025")
    assert refusal(agent, "SELECT mail FROM app.visits").rules == {"filter_required"}


def test_no_estimate_or_index_tells_of_the_real_values(db):
    db.dba.execute("CREATE INDEX by_doc ON app.people (doc)")
    db.mask(doc="left(VALUE, 3)")
    agent = db.connect()
    common, absent = (
        plan(agent, f"SELECT id FROM app.people WHERE doc = '{doc}'", "COSTS") for doc in ["doc1", "nope"]
    )
    assert common.replace("doc1", "nope") == absent
    assert "by_doc" not in common


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP", "SQL_ASCII"])
def test_other_encodings(server, encoding):
    db = Database(server, f"ENCODING {encoding} TEMPLATE template0")
    a, b = {"LATIN1": "éç", "EUC_JP": "日本", "SQL_ASCII": "éç"}[encoding]
    db.dba.execute(f"UPDATE app.people SET mail = '{a}{b}@{b}.jp', doc = '{a * 3}{b * 3}1' WHERE id = 1")
    db.mask(mail="email", doc="last4")
    row = db.connect().execute("SELECT mail, doc FROM app.people WHERE id = 1").fetchone()
    assert row == (f"{a}***@{b}.jp", f"***{b * 3}1")
    assert value(db.connect(), "SELECT id FROM app.people WHERE doc = %s", [row[1]]) == 1


# Bound parameters


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
@pytest.mark.parametrize("plans", ["force_custom_plan", "force_generic_plan"])
def test_a_bound_value_that_could_never_match_is_refused(db, placeholder, plans):
    db.mask(mail="email", doc="hash", token="hash", born="year")
    db.limit("plan_cache_mode", plans)
    agent = db.connect()
    real = {"mail": REAL, "doc": "doc1", "token": uuid.UUID(int=1), "born": datetime.date(1980, 6, 15)}
    for column, given in real.items():
        shown = value(agent, f"SELECT {column} FROM app.people WHERE id = 1", binary=placeholder == "%b")
        equals = f"SELECT min(id) FROM app.people WHERE {column} = {placeholder}"
        among = f"SELECT min(id) FROM app.people WHERE {column} = ANY ({placeholder})"
        assert value(agent, equals, [shown], prepare=True) == 1
        assert value(agent, equals, [None], prepare=True) is None
        assert value(agent, among, [[shown, None]], prepare=True) == 1
        assert refusal(agent, equals, [given], prepare=True).rules == {"column_masked"}
        assert refusal(agent, among, [[shown, given]], prepare=True).rules == {"column_masked"}


# Changes under open connections


def test_a_change_of_mask_reaches_a_prepared_statement(db):
    agent = db.connect()
    agent.execute(f"PREPARE first AS {FIRST_MAIL}")
    for mask, shown in [("email", MASKED), ("last4", "***.com"), ("left(VALUE, 1)", "a"), ("null", None)]:
        db.mask(mail=mask)
        assert value(agent, FIRST_MAIL, prepare=True) == value(agent, "EXECUTE first") == shown
    db.dba.execute("SELECT guard.forget('llm_agent', 'app.people', 'mask_column')")
    assert value(agent, FIRST_MAIL, prepare=True) == value(agent, "EXECUTE first") == REAL


def test_a_new_mask_reaches_an_open_transaction_by_its_end(db):
    agent = db.connect()
    with agent.transaction():
        assert value(agent, FIRST_MAIL, prepare=True) == REAL
        db.mask(mail="email")
    assert value(agent, FIRST_MAIL, prepare=True) == MASKED


def test_an_open_cursor_keeps_a_mask_that_is_lifted(db):
    db.mask(mail="left(VALUE, 1)")
    agent = db.connect()
    agent.execute("BEGIN")
    for name in ["begun", "waiting"]:
        agent.execute(f"DECLARE {name} CURSOR FOR SELECT mail FROM app.people LIMIT 5")
    assert value(agent, "FETCH begun") == "a"
    db.dba.execute("SELECT guard.forget('llm_agent', 'app.people', 'mask_column')")
    assert value(agent, FIRST_MAIL) == REAL
    assert value(agent, "FETCH begun") == "a"
    with pytest.raises(psycopg.Error, match="masks have changed"):
        agent.execute("FETCH waiting")


@contextmanager
def holding_up(db, change, agent, sql, **options):
    """Gives the future answer to a query that has had to wait for a change to commit."""
    with ThreadPoolExecutor() as pool:
        with db.dba.transaction():
            db.dba.execute(change)
            answer = pool.submit(value, agent, sql, **options)
            waiting = f"SELECT count(*) FROM pg_locks WHERE pid = {agent.info.backend_pid} AND NOT granted"
            wait_until(lambda: value(db.dba, waiting), "the query to wait")
        yield answer


CHANGES = {
    "a view beneath is replaced": "CREATE OR REPLACE VIEW hidden.low AS SELECT mail FROM app.people WHERE id = 1",
    "a masked table becomes a child": """
        LOCK hidden.base;
        ALTER TABLE app.people INHERIT hidden.base""",
    "a table is masked as it is filled": f"""
        TRUNCATE hidden.base;
        INSERT INTO hidden.base VALUES ('{REAL}');
        SELECT guard.mask_column('llm_agent', 'hidden.base', 'mail', 'email')""",
}


@pytest.mark.parametrize("prepare", [False, True], ids=["simple", "prepared"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_query_that_waits_for_a_change_beneath_its_view(db, change, prepare):
    db.dba.execute("""
        CREATE SCHEMA hidden;
        CREATE TABLE hidden.base (mail text);
        CREATE VIEW hidden.low AS TABLE hidden.base;
        CREATE VIEW hidden.middle AS TABLE hidden.low;
        CREATE VIEW app.top AS TABLE hidden.middle;
    """)
    db.mask(mail="email")
    agent, sql = db.connect(), "SELECT mail FROM app.top LIMIT 1"
    with holding_up(db, CHANGES[change], agent, sql, prepare=prepare) as answer:
        assert answer.result() == MASKED
    assert value(agent, sql, prepare=prepare) == MASKED


@pytest.mark.parametrize("is_cached", [False, True], ids=["new", "cached"])
@pytest.mark.parametrize("relation", ["people", "everyone"])
def test_a_statement_that_waits_for_the_first_mask_is_not_kept_unmasked(db, relation, is_cached):
    db.dba.execute("CREATE VIEW app.everyone AS TABLE app.people")
    agent, sql = db.connect(), f"SELECT mail FROM app.{relation} WHERE id = 1"
    change = (
        "ALTER TABLE app.people ADD note text; SELECT guard.mask_column('llm_agent', 'app.people', 'mail', 'email')"
    )
    if is_cached:
        assert value(agent, sql, prepare=True) == REAL
        db.dba.execute("ANALYZE app.people")
    with holding_up(db, change, agent, sql, prepare=True) as answer:
        answer.result()
    assert value(agent, sql, prepare=True) == MASKED


# Masks that follow the data


def test_a_mask_does_not_follow_a_value_into_another_type(db):
    db.dba.execute("CREATE VIEW app.sums AS SELECT pay FROM app.people UNION SELECT 0.5")
    db.mask(pay="VALUE / 1000 * 1000")
    assert refusal(db.connect(), "SELECT max(pay) FROM app.sums").rules == {"column_not_allowed"}


def test_the_roles_own_mask_does_not_replace_that_of_another_column(db):
    db.dba.execute("""
        CREATE VIEW app.united AS SELECT mail FROM app.people UNION SELECT doc FROM app.people;
        CREATE VIEW app.joined AS
            SELECT mail FROM app.people FULL JOIN (SELECT doc FROM app.people) d (mail) USING (mail);
        CREATE TABLE app.parent (mail text);
        CREATE TABLE app.mild () INHERITS (app.parent);
        CREATE TABLE app.secret () INHERITS (app.parent);
        INSERT INTO app.secret VALUES ('secret');
    """)
    db.mask(mail="left(VALUE, 8)")
    db.mask("app.mild", mail="left(VALUE, 8)")
    db.mask(role="agents", doc="null")
    db.mask("app.secret", role="agents", mail="null")
    for relation in ["united", "joined", "parent"]:
        assert value(db.connect(), f"SELECT max(mail) FROM app.{relation}") is None


def test_a_recursion_has_no_setting_hashed(db):
    db.dba.execute("""
        CREATE VIEW app.moved AS
        WITH RECURSIVE r (n, a, b, kept) AS (
            SELECT 1, doc, current_setting('application_name'), doc FROM app.people
            UNION ALL SELECT n + 1, b, b, kept FROM r WHERE n < 2)
        TABLE r
    """)
    db.mask(doc="hash")
    assert value(db.connect(), "SELECT count(DISTINCT kept) FROM app.moved") == 100
    assert refusal(db.connect(), "SELECT max(a) FROM app.moved").rules == {"column_not_allowed"}


@pytest.mark.parametrize("has_workers", [False, True], ids=["serial", "parallel"])
@pytest.mark.parametrize(
    "view",
    [
        "SELECT id FROM app.people WHERE mail::bigint > 0",
        "SELECT DISTINCT id, mail::bigint FROM app.people",
        "SELECT id FROM (TABLE app.people) p WHERE EXISTS (SELECT WHERE p.mail::jsonb ? 'a')",
        "SELECT id FROM app.people, to_date(mail, 'YYYY')",
        "SELECT id FROM app.people WHERE checked(mail)",
    ],
)
def test_an_error_inside_a_view_shows_no_value(db, view, has_workers):
    db.dba.execute(f"""
        CREATE FUNCTION checked(text) RETURNS bool LANGUAGE plpgsql AS $$BEGIN RAISE 'bad address %', $1; END$$;
        CREATE VIEW app.low AS {view};
        CREATE VIEW app.top AS SELECT id FROM app.low;
    """)
    db.mask(mail="email")
    if has_workers:
        db.favour_workers()
    for sql in ["SELECT max(id) FROM app.top", "DECLARE c CURSOR WITH HOLD FOR SELECT id FROM app.top LIMIT 1"]:
        words = heard(db.connect(), sql)
        assert "its values are left out" in words
        assert "ana" not in words


@pytest.mark.parametrize("table", ["people", "notes"])
@pytest.mark.parametrize("condition", ["{}::int > 0", "EXISTS (SELECT FROM app.names n WHERE n.mail::int > 0)"])
def test_an_error_inside_a_row_security_policy_shows_no_value(db, table, condition):
    column = "mail" if table == "people" else "(SELECT mail FROM app.names LIMIT 1)"
    db.dba.execute(f"""
        CREATE TABLE app.names AS SELECT mail FROM app.people;
        CREATE TABLE app.notes AS SELECT 1 AS id;
        ALTER TABLE app.{table} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY harmless ON app.{table} AS RESTRICTIVE USING (abs(id) > 0);
    """)
    db.mask("app.*", mail="email")
    agent = db.connect()
    assert '"own"' in heard(agent, f"SELECT ('own' || repeat('x', count(*)::int))::int FROM app.{table}")

    db.dba.execute(f"CREATE POLICY loud ON app.{table} USING ({condition.format(column)})")
    words = heard(agent, f"SELECT max(id) FROM app.{table}")
    assert "its values are left out" in words
    assert "ana" not in words


def test_the_agents_own_error_is_whole_where_a_view_only_shows_and_compares(db):
    db.dba.execute("CREATE VIEW app.known AS SELECT id + 1 AS next, mail FROM app.people WHERE mail <> doc")
    db.mask(mail="email")
    assert MASKED in heard(db.connect(), "SELECT max(mail::int) FROM app.known")


def test_a_column_that_using_merges_is_known_to_be_masked(db):
    db.dba.execute("CREATE TABLE app.loans (doc varchar(11))")
    db.mask("app.*", doc="hash")
    sql = "SELECT count(*) FROM app.loans LEFT JOIN app.people USING (doc) WHERE doc = 'doc1'"
    assert refusal(db.connect(), sql).rules == {"column_masked"}


# Masks that are expressions


def create_mask(db, body):
    db.dba.execute(f"CREATE FUNCTION scrub(v text) RETURNS text LANGUAGE plpgsql AS $$BEGIN {body}; RETURN ''; END$$")
    db.mask(mail="scrub(VALUE)")


def assert_quiet(db, agent, words):
    trace = value(db.dba, "SELECT string_agg(t::text, ' ') FROM guard.trace t WHERE database = current_database()")
    assert REAL not in words + trace
    assert value(agent, "SELECT count(*) FROM app.people") == 2000
    assert refusal(agent, "SELECT pg_sleep(0)").rules == {"function_not_allowed"}


SLEEP = "EXECUTE format('SELECT pg_sleep(60), %L', v)"


def test_a_cancel_inside_a_mask_shows_no_value(db):
    create_mask(db, SLEEP)
    agent = db.connect()
    with ThreadPoolExecutor() as pool:
        words = pool.submit(heard, agent, FIRST_MAIL)
        wait_until(lambda: db.cluster.psql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), "the mask")
        agent.cancel()
    assert "canceling statement due to user request" in words.result()
    assert_quiet(db, agent, words.result())


@pytest.mark.parametrize(
    ("body", "limit", "expected"),
    [
        (SLEEP, ("guard.timeout", "300ms"), "ran out of time"),
        ("EXECUTE format('SELECT repeat(%L, 9000000)', v)", ("guard.max_memory", "4MB"), "memory_exceeded"),
        ("RAISE disk_full USING MESSAGE = v, DETAIL = v, HINT = v", None, "mask of app.people.mail failed"),
        ("RAISE query_canceled USING MESSAGE = v", None, "mask of app.people.mail failed"),
        ("EXECUTE format('SELECT 1 %I', repeat(v, 5))", None, ""),
        ("RAISE WARNING '%', v; RAISE INFO '%', v; RAISE LOG '%', v; RAISE DEBUG '%', v", None, ""),
    ],
    ids=["timeout", "memory", "disk", "raised cancel", "notice", "warning"],
)
def test_nothing_that_a_mask_raises_shows_a_value(db, body, limit, expected):
    create_mask(db, body)
    if limit:
        db.limit(*limit)
    db.limit("client_min_messages", "debug1")
    agent = db.connect()
    words = heard(agent, FIRST_MAIL)
    assert expected in words
    assert_quiet(db, agent, words)


def test_a_mask_under_any_memory_limit(db):
    create_mask(db, "PERFORM repeat(v, 20000)")
    db.mask(doc="hash", pay="VALUE / 1000")
    outcomes = set()
    for kilobytes in [*range(0, 1500, 50), 20000]:
        db.limit("guard.max_memory", kilobytes)
        with db.connect() as agent:
            try:
                outcomes.add(value(agent, "SELECT mail || length(doc) || pay FROM app.people WHERE id = 1"))
            except psycopg.Error as error:
                outcomes.add("no memory" if "memory" in error.diag.message_primary else str(error))
    assert outcomes == {"327", "no memory"}


def test_the_agents_settings_do_not_move_a_mask(db):
    db.mask(seen="date_trunc('day', VALUE)", born="(left(VALUE::text, 4) || '-01-01')::date")
    agent = db.connect()
    sql = "SELECT extract(epoch FROM seen), extract(year FROM born) FROM app.people WHERE id = 1"
    expected = agent.execute(sql).fetchall()
    for setting in ["TimeZone = -1", "TimeZone = -2", "DateStyle = 'SQL, DMY'"]:
        agent.execute(f"SET {setting}")
        assert agent.execute(sql).fetchall() == expected
    assert value(agent, "SELECT seen::text FROM app.people WHERE id = 1") == "09/03/2024 22:00:00 -02"


# "*" beside a denied column


def test_under_strict_only_a_probe_for_columns_leaves_denied_ones_out(db):
    db.dba.execute("SELECT guard.allow('llm_agent', 'app.people', columns => '{id, mail, pay}')")
    db.mask(mail="email")
    assert refusal(db.connect(), "SELECT * FROM app.people LIMIT 1").rules == {"column_not_allowed"}

    db.limit("guard.strict", "on")
    agent = db.connect()
    sql = "SELECT * FROM app.people LIMIT 1"
    assert agent.execute(sql).fetchall() == agent.execute(sql, prepare=True).fetchall() == [(1, MASKED, 7777)]
    assert value(agent, "SELECT guard.validate(%s) -> 'ok'", [sql]) is True
    assert refusal(agent, "SELECT * FROM app.people LIMIT 2").rules == {"column_not_allowed"}
    for sql in [
        "SELECT * FROM app.people WHERE id = 1",
        "SELECT doc FROM app.people",
        "SELECT people FROM app.people",
        "SELECT id, doc FROM app.people",
        "SELECT *, doc FROM app.people",
        "SELECT *, people FROM app.people",
        "SELECT * FROM app.people WHERE doc > ''",
        "SELECT * FROM app.people ORDER BY doc",
        "SELECT * FROM app.people ORDER BY lower(doc)",
        "SELECT * FROM app.people ORDER BY 3",
        "SELECT * FROM app.people p WHERE EXISTS (SELECT WHERE p.doc > '')",
        "SELECT *, rank() OVER (ORDER BY doc) FROM app.people",
        "SELECT DISTINCT * FROM app.people",
        "SELECT * FROM (TABLE app.people) p",
    ]:
        assert refusal(agent, f"{sql} LIMIT 1").rules == {"column_not_allowed"}
    assert (
        "column_not_allowed"
        in db.cluster.run_psql("-c", "COPY app.people (id, doc) TO STDOUT", user="llm_agent", dbname=db.name).stderr
    )


# The key


def test_each_database_has_its_own_key(server):
    pseudonyms = set()
    for db in [Database(server), Database(server)]:
        db.mask(doc="hash")
        pseudonyms.add(value(db.connect(), "SELECT doc FROM app.people WHERE id = 1"))
    assert len(pseudonyms) == 2


def test_the_key_appears_nowhere(db):
    position = db.cluster.log_position()
    db.mask(doc="hash")
    key = value(db.dba, "SELECT encode(key, 'hex') FROM guard.mask_key")
    agent = db.connect()
    shown = [
        plan(agent, "SELECT doc FROM app.people WHERE id = 1", "ANALYZE, VERBOSE"),
        value(agent, "SELECT concat(guard.describe(true), guard.validate('SELECT doc FROM app.people'))"),
        *(
            value(db.dba, f"SELECT string_agg(r::text, '') FROM {rows} r")
            for rows in ["guard.policy", "guard.trace", "guard.findings()", "guard.access('llm_agent')", "pg_settings"]
        ),
        db.cluster.log(position),
    ]
    assert key not in "".join(shown)


@pytest.mark.parametrize("call", ["allow('llm_agent', '{}')", "allow_function('llm_agent', '{}')"])
@pytest.mark.parametrize("name", ["*.*", "guard.*", "guard.mask_key", "guard.masked"])
def test_no_rule_opens_the_key_or_the_hash(db, call, name):
    db.mask(doc="hash")
    db.dba.execute("GRANT pg_read_all_data TO llm_agent; ANALYZE guard.mask_key")
    try:
        heard(db.dba, f"SELECT guard.{call.format(name)}")
        agent = db.connect()
        assert refusal(agent, "TABLE guard.mask_key").rules == {"relation_not_allowed"}
        hashing = "SELECT guard.masked('doc1'::text, 'app.people'::regclass, 3::smallint)"
        assert refusal(agent, hashing).rules == {"function_not_allowed"}
    finally:
        db.dba.execute("REVOKE pg_read_all_data FROM llm_agent")


def test_a_lost_key_denies_the_column(db):
    db.mask(doc="hash")
    agent, sql = db.connect(), "SELECT doc FROM app.people WHERE id = 1"
    assert value(agent, sql, prepare=True) != "doc1"
    db.dba.execute("TRUNCATE guard.mask_key")
    assert refusal(agent, sql, prepare=True).rules == {"column_not_allowed"}


# A database whose SQL objects are those of 1.0


@pytest.mark.parametrize("strict", ["on", "off"])
def test_version_1_0_under_this_library(server, strict):
    db = Database(server, version="VERSION '1.0'")
    db.dba.execute("""
        CREATE VIEW app.everyone AS TABLE app.people;
        ALTER TABLE app.people ADD pin text DEFAULT 'secret';
        SELECT guard.deny_column('llm_agent', 'app.people', 'pay'), guard.deny_column('llm_agent', 'app.people', 'pin');
    """)
    db.limit("guard.strict", strict)
    agent = db.connect()
    assert value(agent, FIRST_MAIL) == REAL
    assert refusal(agent, "SELECT pay FROM app.people").rules == {"column_not_allowed"}
    assert ("column_not_allowed" in heard(agent, "SELECT max(pay) FROM app.everyone")) == (strict == "on")
    assert value(agent, "SELECT count(*) FROM pg_attribute a WHERE a::text ~ 'secret'") == 0
    assert "mail" in value(agent, "SELECT guard.describe()")

    db.dba.execute("ALTER EXTENSION guard UPDATE")
    db.mask(mail="email")
    assert value(agent, FIRST_MAIL) == MASKED
