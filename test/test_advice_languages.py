"""Advice is the same in whatever language the server words its errors."""

import re

import psycopg
import pytest

from cluster import CHECKOUT
from habits import all_cases, load_data
from locales import LOCALES, environment_with, server_translates

pytestmark = pytest.mark.skipif(not server_translates(), reason="this PostgreSQL was built without translations")

TYPES = """
    CREATE TYPE shop.state AS ENUM ('open', 'done');
    CREATE TABLE shop."Tickets" (id int, "Opened On" date, "customerName" text, state shop.state, "order" int);
"""

OTHERS = [
    *(f"SELECT {opening}1" for opening in ("'", '"', "$$", "/*", "b'", "x'")),
    "SELECT 1 WHERE rank() OVER () = 1",
    "SELECT sum(rank() OVER ())",
]


def mistakes():
    """The one-line queries of the regression test on advice, one for each habit, and a few more."""
    script = (CHECKOUT / "sql" / "advice.sql").read_text()
    habits = [case.queries[0] for case in all_cases()]
    return re.findall(r"^(?:SELECT|WITH) .*;$", script, re.MULTILINE) + habits + OTHERS


def errors_in(cluster, locale):
    """For each mistake, the server's words and guard's fix."""
    cluster.psql(f"ALTER ROLE llm_agent SET lc_messages = '{locale}'")
    agent = cluster.connect("llm_agent")
    errors = {}
    for sql in mistakes():
        try:
            agent.execute(sql)
        except psycopg.Error as error:
            message, _, fix = error.diag.message_primary.partition("guard: ")
            errors[sql] = (message, fix)
    return errors


@pytest.fixture(scope="module")
def polyglot(start_module_cluster):
    cluster = start_module_cluster(environment=environment_with(*LOCALES))
    load_data(cluster)
    cluster.psql(TYPES)
    return cluster


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.slow
def test_advice_does_not_depend_on_the_language(polyglot, locale):
    english = errors_in(polyglot, "C")
    translated = errors_in(polyglot, locale)

    assert sum(fix != "" for _, fix in english.values()) > 100
    assert sum(translated[sql][0] != message for sql, (message, _) in english.items()) > 100
    assert {sql: fix for sql, (_, fix) in translated.items()} == {sql: fix for sql, (_, fix) in english.items()}
