"""Each habit draws its fix, and the fix means what the habit means in its own dialect."""

import re

import psycopg
import pytest

from habits import TABLES, all_cases, fixes_in, load_data

CASES = all_cases()


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster()
    load_data(cluster)
    return cluster


@pytest.fixture(scope="module")
def agent(server):
    return server.connect("llm_agent")


def advice_on(agent, query):
    try:
        agent.execute(query)
    except psycopg.Error as error:
        return error.diag.message_primary.partition("guard: ")[2]
    raise AssertionError(f"no error from {query}")


def answer_to(agent, query):
    """The values as the server prints them, with ", " between columns and "; " between rows."""
    result = agent.execute(query).pgresult
    rows = ([result.get_value(row, column) for column in range(result.nfields)] for row in range(result.ntuples))
    return "; ".join(", ".join("NULL" if value is None else value.decode() for value in row) for row in rows)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.dialect}: {case.queries[0][:70]}")
def test_the_advice_gives_the_dialects_answer(agent, case):
    for query in case.queries if case.fails_here else []:
        advice = advice_on(agent, query)
        assert case.form in advice, query
        assert not case.never or case.never not in advice, query
    agent.execute(f"SET TIME ZONE '{case.zone}'")
    assert answer_to(agent, case.postgres_query) == case.value


@pytest.fixture(scope="module")
def advised(agent):
    """Pairs of a case and the advice on one of its queries."""
    return [(case, advice_on(agent, query)) for case in CASES if case.fails_here for query in case.queries]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_every_habit_has_a_case(advised, table):
    def has_case(fix):
        # The matcher fills in a word such as <unit>.
        pattern = re.compile(re.sub("<[a-z]+>", r"[\\w. ]+", re.escape(fix)))
        return any((drawn := pattern.search(advice)) and case.form in drawn[0] for case, advice in advised) or any(
            case.form in fix for case in CASES if not case.fails_here
        )

    assert [fix for fix in fixes_in(table) if not has_case(fix)] == []


# Valid PostgreSQL that resembles a habit.
LOOKALIKES = [
    "'LIMIT 1, 2' AS \"`a`\" /* SELECT TOP 5 /* ? */ `b` */",
    r"E'it\'s `a` = ?', $x$ it's TOP 5 `a` $x$, '```', '≥，'",
    r"replace(buyer, '\', '/'), buyer LIKE 'a\_%' ESCAPE '\', 'dir\'",
    "doc ? 'key', doc ?| tags, doc ?& tags, doc @? '$.a', doc #> '{a}', doc #>> '{a}', doc <@doc",
    "tags[id:id], tags[:id], tags[1:id], ARRAY[[id], [id]], ARRAY[[1, 2], [3, 4]], (tags)[id]",
    "id # id AS both, id % id, id %id, id&id",
    "div(id, 2), mod(id, 2), id + mod(id, 2), id AS mod, id AS top, id AS sample, id AS qualify",
    "sold_at::timestamp(0), CAST(sold_at AS time(0)), buyer::char(2), CAST(buyer AS char(2)), current_time(0)",
    "interval '1' day, interval '2' month, extract(year FROM sold_on), sold_on AS month",
    "position('a' IN buyer), position(lower(buyer) IN concat(buyer, id)), buyer LIKE ANY ('{a,b}')",
    "id * replace(id::text, '2', '1')::int, coalesce(id, 0) IS NOT NULL",
    "(SELECT count(*) FROM shop.items GROUP BY ALL price LIMIT 1)",
    "(WITH cube AS (SELECT 1) SELECT 1 FROM cube semi JOIN cube anti ON true)",
    "(SELECT 1 FROM shop.items mod JOIN shop.items div USING (id) LIMIT 1)",
    "amount AS 金额（元）, amount AS año",
]


@pytest.mark.parametrize("items", LOOKALIKES)
def test_valid_sql_is_no_habit(agent, items):
    valid = f"SELECT {items} FROM shop.sales"
    agent.execute(valid)

    assert advice_on(agent, f"{valid} WHERE 1 2") == ""
    assert advice_on(agent, f"SELECT 1 2, {items} FROM shop.sales") == ""
    assert advice_on(agent, f"{valid} WHERE amuont > 1") == "for amuont write amount."


@pytest.mark.parametrize(
    "call",
    [
        "toDate(sold_at, 'America/Recife')",
        "toHour(sold_at, 'America/Recife')",
        "current_datetime('America/Recife')",
        "timestamp(sold_on, 'America/Recife')",
        "toDayOfWeek(sold_on, 2)",
        "unix_timestamp(buyer, 'dd/MM/yyyy')",
        "date_sub('day', sold_on, sold_at)",
        "max_by(buyer, amount, 2)",
        "last(buyer, true)",
        "json_keys(doc, '$.a')",
        "transform(id, ARRAY[1], ARRAY['a'], 'b')",
    ],
)
def test_no_fix_drops_an_argument(agent, call):
    assert advice_on(agent, f"SELECT {call} FROM shop.sales") == ""


@pytest.mark.parametrize("call", ["DATEDIFF(n, sold_on, sold_at)", "DATEADD(q, 1, sold_on)", "DATEPART(dow, sold_on)"])
def test_a_short_unit_is_no_column(agent, call):
    assert advice_on(agent, f"SELECT {call} FROM shop.sales").startswith("for DATE")


def test_a_long_string_before_the_error_is_not_read_as_sql(agent):
    assert advice_on(agent, f"SELECT '{'`a` = ? ' * 2000}', 1 2, 'x'") == ""


@pytest.mark.parametrize("wrapper", ["```sql\n{}\n```", '"{}"', "`{}`", '{{"sql": "{}"}}', "SQL: <sql>{}</sql>"])
def test_habits_inside_a_wrapper_are_found(agent, wrapper):
    advice = advice_on(agent, wrapper.format("SELECT TOP 1 i.nmae FROM shop.items i WHERE id = ?"))

    assert "LIMIT n" in advice
    assert "placeholder" in advice
    assert "write i.name" in advice


def test_prose_is_not_read_as_sql(agent):
    advice = advice_on(agent, "SELECT id FROM shop.items;\n\nThis reads the range (all) of `id` from item.")

    assert advice == "remove the prose, and send only the SQL."


@pytest.mark.parametrize("string", [r"'O\'Brien'", r"'dogs\''", r"'dogs\' food'", r"'O\'Neil' OR name = 'D\'Arcy ?'"])
def test_an_escaped_apostrophe(agent, string):
    advice = advice_on(agent, f"SELECT id FROM shop.items WHERE name = {string}")

    assert advice == "write an apostrophe in a string by doubling it ('O''Brien'), not with a backslash."


@pytest.mark.parametrize(("end", "advice"), [('items"}', "remove the quote"), ('"items', "close the quote")])
def test_a_quote_that_is_left_open(agent, end, advice):
    assert advice_on(agent, f"SELECT id FROM shop.{end}").startswith(advice)


def test_a_column_that_is_named_like_a_unit_is_not_taken_for_it(agent):
    advice = advice_on(agent, "SELECT date_diff('year', sold_on, day) FROM shop.sales, CAST(now() AS date) day")

    assert "DATE_DIFF(year, a, b)" in advice


@pytest.mark.parametrize(
    ("encoding", "query", "advice"),
    [
        ("LATIN1", "SELECT 1\u00a0AS é, 2 3", "the text has non-breaking"),
        ("EUC_JP", "SELECT 1 AS 金額, 2 AS `額`", "quote names with double quotes"),
        ("WIN1251", "SELECT 1 AS сумма LIMIT 1, 2", "for LIMIT a, b"),
        ("SQL_ASCII", "SELECT 1 AS 金額 LIMIT 1, 2", "for LIMIT a, b"),
    ],
)
def test_other_encodings(server, encoding, query, advice):
    database = encoding.lower()
    server.psql(f"CREATE DATABASE {database} ENCODING '{encoding}' TEMPLATE template0")
    server.psql("CREATE EXTENSION guard", dbname=database)

    assert advice_on(server.connect("llm_agent", database), query).startswith(advice)
