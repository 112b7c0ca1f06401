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
    with pytest.raises(psycopg.Error) as caught:
        agent.execute(query)
    return caught.value.diag.message_primary.partition("guard: ")[2]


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
    assert answer_to(agent, case.postgres_query) == case.value


@pytest.fixture(scope="module")
def advised(agent):
    """Pairs of a case and the advice on one of its queries."""
    return [(case, advice_on(agent, query)) for case in CASES if case.fails_here for query in case.queries]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_every_habit_has_a_case(advised, table):
    def has_case(fix):
        # The matcher fills in a word such as <unit>.
        pattern = re.compile(re.sub(r"<\w+>", ".+?", re.escape(fix)))
        return any((drawn := pattern.search(advice)) and case.form in drawn[0] for case, advice in advised) or any(
            case.form in fix for case in CASES if not case.fails_here
        )

    assert [fix for fix in fixes_in(table) if not has_case(fix)] == []
