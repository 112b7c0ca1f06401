"""guard.search and guard.describe's sample values: what they must not show, and where they must still work."""

import itertools
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from cluster import major_version, wait_until
from verdicts import attempt, value

# Each table has the city 'Recife' and the day 2020-02-02. The agent may read only the schema app.
DATA = """
CREATE EXTENSION guard;
CREATE SCHEMA app;
CREATE SCHEMA raw;
CREATE VIEW raw.seed AS SELECT g AS id, 'Recife' AS city, date '2020-02-02' AS day FROM generate_series(1, 70) g;
CREATE TABLE raw.t AS TABLE raw.seed;
CREATE TABLE app.t AS TABLE raw.seed;
CREATE TABLE app.p (LIKE raw.t) PARTITION BY RANGE (id);
CREATE TABLE raw.p1 PARTITION OF app.p FOR VALUES FROM (1) TO (100);
CREATE TABLE raw.p2 (day date, city text, id int);
ALTER TABLE app.p ATTACH PARTITION raw.p2 FOR VALUES FROM (100) TO (200);
INSERT INTO app.p TABLE raw.seed UNION ALL SELECT g, 'Natal', '2019-09-09' FROM generate_series(100, 109) g;
SELECT guard.allow('llm_agent', 'app.*');
"""
VIEW = "CREATE VIEW app.v AS "
RAW_VIEW = VIEW + "TABLE raw.t;"
ROW_SECURITY = "ALTER TABLE {0} ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON {0} USING (id < 0);"
INHERITS = "CREATE TABLE raw.child () INHERITS (app.t); INSERT INTO raw.child VALUES (1, 'Natal'), (2, 'Natal');"
GENERATED = "ALTER TABLE app.t ADD loud text GENERATED ALWAYS AS (city || '!') STORED;"
NUMBERS = itertools.count()


def deny(relation, column):
    return f"SELECT guard.deny_column('llm_agent', '{relation}', '{column}');"


def mask(relation, column):
    return f"SELECT guard.mask_column('llm_agent', '{relation}', '{column}', 'null');"


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings={"autovacuum": "off"})
    cluster.psql("CREATE ROLE llm_agent LOGIN; CREATE ROLE owner;" + DATA)
    return cluster


@pytest.fixture(scope="module")
def dba(server):
    return server.connect()


@pytest.fixture
def ask(dba):
    """Runs scripts and then a call as the agent, and rolls it all back."""

    def run(script, call, strict=False, after=""):
        with dba.transaction(force_rollback=True):
            dba.execute(f"{script}; ALTER ROLE llm_agent SET guard.strict = {strict}")
            tables = """SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
                        WHERE relkind IN ('r', 'p', 'm') AND relnamespace::regnamespace::text IN ('app', 'raw')"""
            dba.execute(f"ANALYZE {value(dba, tables)}; {after}")
            dba.execute("SET LOCAL ROLE llm_agent")
            return value(dba, f"SELECT guard.{call}")

    return run


# The script, the relation, and whether its values, dates and row count are shown.
SAMPLES = {
    "table": ("", "t", "city day rows"),
    "partitioned table": ("", "p", "city day rows"),
    "view": (RAW_VIEW, "v", "city day rows"),
    "view of a denied table": (RAW_VIEW + "SELECT guard.deny('llm_agent', 'raw.t')", "v", "city day rows"),
    "view of a view": (
        "CREATE VIEW raw.v AS SELECT day d, city c FROM raw.t;" + VIEW + "SELECT c::varchar, d FROM raw.v ORDER BY 1",
        "v",
        "city day rows",
    ),
    "view of partitions": (VIEW + "TABLE app.p", "v", "city day rows"),
    "materialized view": ("CREATE MATERIALIZED VIEW app.v AS TABLE raw.t", "v", "city day rows"),
    "computed columns": (VIEW + "SELECT left(city, 1), day + 1 FROM raw.t", "v", "rows"),
    "cut by a cast": (VIEW + "SELECT city::varchar(1) FROM raw.t", "v", "rows"),
    "denied column": (deny("app.t", "city"), "t", "day rows"),
    "masked columns": (mask("app.t", "city") + mask("app.t", "day"), "t", "rows"),
    "column list": ("SELECT guard.allow('llm_agent', 'app.t', columns => '{id}')", "t", "rows"),
    "denied beneath a view": (RAW_VIEW + deny("raw.t", "city"), "v", "day rows"),
    "masked beneath a view": (RAW_VIEW + mask("raw.t", "day"), "v", "city rows"),
    "masked in the view": (RAW_VIEW + mask("app.v", "city"), "v", "day rows"),
    "denied in a view between": (
        "CREATE VIEW raw.v AS TABLE raw.t;" + VIEW + "TABLE raw.v;" + deny("raw.v", "city"),
        "v",
        "day rows",
    ),
    "denied in one partition": (deny("raw.p2", "city"), "p", "day rows"),
    "masked in one partition": (mask("raw.p2", "day"), "p", "city rows"),
    "generated from a denied column": (GENERATED + deny("app.t", "city"), "t", "day rows"),
    "generated from a masked column": (GENERATED + mask("app.t", "city"), "t", "day rows"),
    "stored from a denied column": (
        "CREATE MATERIALIZED VIEW app.v AS SELECT city || '!' AS loud FROM raw.t;" + deny("raw.t", "city"),
        "v",
        "rows",
    ),
    "row security": (ROW_SECURITY.format("app.t"), "t", ""),
    "row security beneath a view": (
        RAW_VIEW + ROW_SECURITY.format("raw.t") + "SELECT guard.allow('llm_agent', 'app.v')",
        "v",
        "",
    ),
    "row security on a parent": (ROW_SECURITY.format("app.p"), "p", ""),
    "row security on a partition": (ROW_SECURITY.format("raw.p2"), "p", ""),
    "denied partition": ("SELECT guard.deny('llm_agent', 'raw.p1')", "p", ""),
    "denied partition beneath a view": (VIEW + "TABLE app.p; SELECT guard.deny('llm_agent', 'raw.p1')", "v", ""),
    "read through the parent": ("SELECT guard.deny('llm_agent', 'raw.p1', 'app.p')", "p", "city day rows"),
    "denied child": (INHERITS + "SELECT guard.deny('llm_agent', 'raw.child')", "t", ""),
    "owner without the grant": (RAW_VIEW + "ALTER VIEW app.v OWNER TO owner", "v", ""),
    "no grant": ("REVOKE SELECT ON app.t FROM llm_agent", "t", ""),
    "no use of the schema": ("REVOKE USAGE ON SCHEMA app FROM llm_agent", "t", ""),
    "grant on one column": (
        "REVOKE SELECT ON app.t FROM llm_agent; GRANT SELECT (day) ON app.t TO llm_agent",
        "t",
        "day rows",
    ),
    **{
        query: (VIEW + query, "v", "")
        for query in (
            "SELECT * FROM raw.t WHERE id < 0",
            "SELECT t.* FROM raw.t JOIN raw.p2 USING (id)",
            "SELECT t.* FROM raw.t, (SELECT WHERE false) nothing",
            "SELECT * FROM (SELECT * FROM raw.t WHERE id < 0) few",
            "WITH t AS (SELECT * FROM raw.t WHERE id < 0) TABLE t",
            "TABLE raw.t LIMIT 0",
            "TABLE raw.t OFFSET 99",
            "TABLE raw.t EXCEPT TABLE app.t",
            "SELECT * FROM raw.t TABLESAMPLE bernoulli (0)",
            "SELECT DISTINCT ON (id > 0) * FROM raw.t",
            "SELECT city, day FROM raw.t GROUP BY 1, 2 HAVING false",
            "SELECT *, generate_series(1, 0) FROM raw.t",
            "TABLE ONLY app.p",
        )
    },
}


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", SAMPLES)
def test_statistics_are_shown_only_for_what_the_role_reads_whole(ask, name, strict):
    script, relation, expected = SAMPLES[name]
    if name == "stored from a denied column" and not strict:
        expected = ""
    text = ask(script, f"describe('app.{relation}', true)", strict)
    assert f" app.{relation}\n" in text
    signs = {"city": "Recife", "day": "2020-02-0", "rows": "\n  about "}
    assert " ".join(what for what, sign in signs.items() if sign in text) == expected


def test_a_blocked_role_gets_no_values(ask):
    text = ask("ALTER ROLE llm_agent SET guard.mode = block", "describe('app.t', true)")
    assert text.startswith("Sample values are left out, as no query may run for now.\ntable app.t\n")
    assert not re.search("Recife|2020", text)


def test_a_role_over_its_quota_gets_no_values(server, dba):
    dba.execute(
        "CREATE ROLE thrifty LOGIN IN ROLE llm_agent; ALTER ROLE thrifty SET guard.quota_rows = 1; ANALYZE app.t"
    )
    agent = server.connect("thrifty")
    assert "Recife" in value(agent, "SELECT guard.describe('t', true)")
    agent.execute("SELECT id FROM app.t LIMIT 1")
    assert "Recife" not in value(agent, "SELECT guard.describe('t', true)")


def test_partitions_are_merged(ask):
    lines = ask("", "describe('app.p', true)").splitlines()
    assert "  city text [values seen: 'Natal' and 'Recife']" in lines
    assert "  day date [from about '2019-09-09' to '2020-02-02']" in lines
    assert "  about 80 rows" in lines


@pytest.mark.parametrize("change", ["ALTER TABLE app.p DETACH PARTITION raw.p2", "TRUNCATE raw.p2"])
def test_statistics_of_rows_that_left_are_not_shown(ask, change):
    text = ask("", "describe('app.p', true)", after=change)
    assert "[values seen: 'Recife']" in text
    assert "2019" not in text


def test_a_view_of_only_the_parent_shows_nothing_of_a_child(ask):
    assert "'Natal' and 'Recife'" in ask(INHERITS, "describe('app.t', true)")
    assert "[values seen: 'Recife']" in ask(INHERITS + VIEW + "TABLE ONLY app.t", "describe('app.v', true)")


def test_another_sessions_temporary_child_shows_nothing(server, ask):
    with server.connect() as other:
        other.execute(
            "CREATE TEMP TABLE draft () INHERITS (app.t); INSERT INTO draft VALUES (1, 'Natal', '1999-09-09')"
        )
        other.execute("ANALYZE draft")
        text = ask("", "describe('app.t', true)")
        other.execute("DROP TABLE draft")
    assert "[values seen: 'Recife']" in text
    assert "1999" not in text


@pytest.mark.skipif(major_version() < 15, reason="security_invoker is new in 15")
def test_an_invokers_view_needs_the_roles_own_grant(ask):
    script = RAW_VIEW + "ALTER VIEW app.v SET (security_invoker);"
    assert "Recife" not in ask(script, "describe('app.v', true)")
    assert "Recife" in ask(script + "GRANT SELECT ON raw.t TO llm_agent", "describe('app.v', true)")


@pytest.mark.skipif(major_version() < 18, reason="NOT NULL can be NOT VALID from 18")
def test_an_unproven_not_null_is_left_out(ask):
    text = ask("ALTER TABLE app.t ADD NOT NULL id, ADD NOT NULL city NOT VALID", "describe('app.t')")
    assert "  id integer not null\n  city text\n" in text


def test_views_that_read_each_other(ask):
    script = RAW_VIEW + "CREATE VIEW app.w AS TABLE app.v; CREATE OR REPLACE VIEW app.v AS TABLE app.w"
    assert "Recife" not in ask(script, "describe('app.v', true)")


def tables(count, columns, name="many"):
    return "".join(f"CREATE TABLE app.{name}_{n} ({columns});" for n in range(count))


@pytest.mark.parametrize(
    "rules",
    [
        deny("app.many_*", "price"),
        deny("raw.parent", "price"),
        "SELECT guard.allow('llm_agent', oid::regclass::text, columns => '{id}') FROM pg_class WHERE relname ~ '^many'",
        "SELECT guard.deny('llm_agent', 'app.many_*')",
    ],
)
def test_what_is_denied_changes_neither_the_order_nor_the_count(ask, rules):
    visible = tables(12, "price int", "b") + tables(12, "weight int", "c") + "CREATE TABLE raw.parent (price int);"
    hidden = "".join(
        f"CREATE TABLE app.many_{n} (id int) INHERITS (raw.parent); COMMENT ON COLUMN app.many_{n}.price IS 'weight';"
        for n in range(30)
    )
    for call in "search('price weight')", "search('weight')":
        assert ask(visible + hidden + rules, call) == ask(visible, call) != ask(visible + hidden, call)


def test_search_follows_guard_strict(ask):
    script = RAW_VIEW + "COMMENT ON COLUMN app.v.city IS 'zebra';"
    for rule in deny("raw.t", "city"), ROW_SECURITY.format("raw.t"):
        assert "view app.v" in ask(script + rule, "search('zebra')")
        assert "app.v" not in ask(script + rule, "search('zebra')", strict=True)
    assert "view app.v" not in ask(script + ROW_SECURITY.format("raw.t"), "describe('app.*')", strict=True)


def test_the_small_words_of_a_question_change_nothing(ask):
    script = "CREATE TABLE app.has_many (who text, was_there bool)"
    assert ask(script, "search('How many cities was there, and who has them?')") == ask(script, "search('cities')")
    assert "app.has_many" in ask(script, "search('has many')")


def test_search_is_short_and_counts_the_rest(ask):
    assert "the best 10 of 12 relations" in ask(tables(12, "price int"), "search('price')")
    text = ask(tables(110, "unit_price int") + "CREATE TABLE app.z (price int)", "search('price')")
    assert text.startswith("table app.z\n")
    assert "the best 10 of over 100 relations" in text
    text = ask(tables(12, "price int") + "ALTER ROLE llm_agent SET guard.max_result_size = 400", "search('price')")
    assert "the best 3 of 12 relations" in text


def test_describe_says_what_it_leaves_out(ask):
    script = "".join(
        f"CREATE TABLE app.many_{n} (city text NOT NULL); INSERT INTO app.many_{n} VALUES ('{'x' * 70}'), ('y');"
        for n in range(40)
    )

    def described(size):
        return ask(script + f"ALTER ROLE llm_agent SET guard.max_result_size = {size}", "describe('many*', true)")

    assert described(9000).count("xxx' and 'y']") == 40
    for size, first, rest in [
        (5000, "Sample values are left out", "  city text not null\n"),
        (2600, "NOT NULL, CHECK lists, row counts and sample values are left out", "  city text\n"),
        (1800, "40 relations are too many", "\napp.many_"),
    ]:
        text = described(size)
        assert text.startswith(first)
        assert "guard.search(" in text.splitlines()[0]
        assert text.count(rest) == 40


def test_a_long_description_says_how_to_get_less(ask):
    columns = ", ".join(f"column_{n} int" for n in range(900))
    assert ask(tables(2, columns), "describe('many*')").startswith("All 2 relations follow. For fewer, send")


def test_a_function_that_did_not_fit_can_be_asked_for(ask):
    script = "".join(f"CREATE FUNCTION app.f{n}({'x' * 60} int) RETURNS int RETURN 1;" for n in range(100, 200))
    script += "SELECT guard.allow_function('llm_agent', 'app.*')"
    text = ask(script, "describe()")
    assert "app.f199(" not in text
    assert " more: for one, send" in text
    assert "Functions:\n  app.f199(" in ask(script, "describe('f199')")


@pytest.mark.parametrize(
    ("encoding", "name", "words"),
    [
        ("UTF8", "Straße_Łódź", ["STRASSE", "lodz"]),
        ("UTF8", unicodedata.normalize("NFD", "situaçãoAtual"), ["situação", "atual"]),
        ("UTF8", "ΟΔΌΣ", ["οδος"]),
        ("UTF8", "客户名称", ["名称"]),
        ("LATIN1", "SITUAÇÃO", ["situacao", "situações"]),
        ("LATIN2", "Źródło", ["zrodlo"]),
        ("WIN1251", "ДатаОтчёта", ["отчета"]),
        ("EUC_JP", "顧客ＩＤ", ["顧客", "id"]),
        ("SQL_ASCII", "SITUAÇÃO", ["situacao", "situação"]),
    ],
)
def test_encodings(server, dba, encoding, name, words):
    dbname = f"d{next(NUMBERS)}"
    dba.execute(f"CREATE DATABASE {dbname} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    server.psql(
        f"""CREATE EXTENSION guard;
            CREATE TABLE t AS SELECT text '{name}' AS "{name}", 1 AS other FROM generate_series(1, 2);
            ANALYZE t; SELECT guard.allow('llm_agent', 't')""",
        dbname=dbname,
    )
    with server.connect("llm_agent", dbname) as agent:
        for word in words:
            assert value(agent, "SELECT guard.search(%s)", [word]).startswith(f'table public.t\n  "{name}" text\n\n')
        assert f"[values seen: '{name}']" in value(agent, "SELECT guard.describe('t', true)")


@pytest.mark.parametrize(("encoding", "byte"), [("SQL_ASCII", r"\xe9"), ("WIN1252", r"\x81"), ("LATIN1", r"\x85")])
def test_a_value_that_is_no_text_spoils_nothing(server, dba, encoding, byte):
    dbname = f"d{next(NUMBERS)}"
    dba.execute(f"CREATE DATABASE {dbname} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    server.psql(
        f"""CREATE EXTENSION guard; CREATE TABLE t AS VALUES ('good'), (E'bad{byte}');
            ANALYZE t; SELECT guard.allow('llm_agent', 't')""",
        dbname=dbname,
    )
    with server.connect("llm_agent", dbname) as agent:
        assert "[values include: 'good']" in value(agent, "SELECT guard.describe('t', true)")


def test_what_the_clients_encoding_lacks_spoils_nothing(server, dba):
    dba.execute("CREATE DATABASE wide TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
    server.psql(
        """CREATE EXTENSION guard; CREATE TABLE t (city text CHECK (city IN ('São Paulo', '東京')));
           COMMENT ON TABLE t IS '東 cities'; INSERT INTO t VALUES ('São Paulo'), ('東京');
           ANALYZE t; SELECT guard.allow('llm_agent', 't')""",
        dbname="wide",
    )
    with server.connect("llm_agent", "wide", client_encoding="LATIN1") as agent:
        assert "  city text [values include: 'São Paulo']\n" in value(agent, "SELECT guard.describe('t', true)")
        assert "-- \\u6771 cities\n" in value(agent, "SELECT guard.search('city')")


def test_a_comment_is_cut_between_characters_in_sql_ascii(server, dba):
    dba.execute("CREATE DATABASE bytes TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE 'C'")
    server.psql(
        f"""CREATE EXTENSION guard; CREATE TABLE t (city text); COMMENT ON TABLE t IS '{"é" * 300}';
            SELECT guard.allow('llm_agent', 't')""",
        dbname="bytes",
    )
    with server.connect("llm_agent", "bytes", client_encoding="UTF8") as agent:
        for call in "search('city')", "describe()":
            assert "éé...\n" in value(agent, f"SELECT guard.{call}")


@pytest.mark.parametrize("pattern", ["order lines", "{schema}.{table}"])
def test_a_bad_pattern_can_be_repaired(server, pattern):
    agent = server.connect("llm_agent")
    failure = attempt(agent, pattern, f"SELECT guard.describe('{pattern}')")
    assert (failure.sqlstate, failure.attempts_left) == ("42602", 1)
    assert "guard.search(" in failure.message
    assert attempt(agent, pattern, """SELECT guard.describe('"order lines"')""") is None


@pytest.mark.parametrize("pattern", ["t, p", ["t", "p"], ['"t"', "app.p"]])
def test_a_bound_list(server, pattern):
    text = value(server.connect("llm_agent"), "SELECT guard.describe(%s, sample_values => %s)", [pattern, True])
    assert [line for line in text.splitlines() if line.startswith("table")] == ["table app.p", "table app.t"]


def test_a_locked_table_makes_nothing_wait(server, dba):
    dba.execute("ANALYZE app.t, app.p")
    agent = server.connect("llm_agent")
    with dba.transaction():
        dba.execute("LOCK app.t, app.p")
        assert value(agent, "SELECT guard.describe(true)").count("Recife") == 2
        assert "app.t" in value(agent, "SELECT guard.search('city')")


def test_a_search_that_is_cancelled_halfway_leaves_the_next_one_right(server, dba):
    agent = server.connect("llm_agent")
    search = "SELECT guard.search('city')"
    with ThreadPoolExecutor() as pool, dba.transaction():
        dba.execute("LOCK pg_description")
        waiting = pool.submit(value, agent, search)
        wait_until(lambda: value(dba, "SELECT count(*) FROM pg_locks WHERE NOT granted"), "the search to wait")
        agent.cancel()
        assert isinstance(waiting.exception(), psycopg.errors.QueryCanceled)
    assert value(agent, search) == value(server.connect("llm_agent"), search)
