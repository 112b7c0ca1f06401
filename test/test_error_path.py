"""Advice is added while the server reports an error, where a second error could take it down."""

import random

import psycopg
import pytest

from lab import COUNT_ITEMS
from verdicts import attempt, value

MISSPELT = "SELECT i_d FROM shop.items"
ADVICE = "guard: for i_d write id"


def error_of(connection, sql, **options):
    with pytest.raises(psycopg.Error) as caught:
        connection.execute(sql, **options)
    return caught.value.diag


@pytest.mark.parametrize("level", ["debug1", "log", "fatal", "panic"])
def test_advice_and_counting_do_not_depend_on_the_log_level(lab, level):
    agent = lab.agent()
    lab.set(log_min_messages=level)
    for connection, request_id in ((lab.agent(), f"new {level}"), (agent, f"open {level}")):
        outcome = attempt(connection, request_id, MISSPELT)
        assert ADVICE in outcome.message
        assert outcome.attempts_left == 1


def test_an_error_that_the_log_level_hides_stays_out_of_the_log(lab):
    lab.set(log_min_messages="fatal")
    start = lab.cluster.log_position()
    assert ADVICE in error_of(lab.agent(), MISSPELT).message_primary
    assert "i_d" not in lab.cluster.log(start)


@pytest.mark.parametrize("prepare", [False, True])
def test_the_error_keeps_its_code_text_and_position(lab, prepare):
    own, advised = (error_of(connection, MISSPELT, prepare=prepare) for connection in (lab.dba, lab.agent()))
    assert own.message_primary == 'column "i_d" does not exist'
    assert advised.message_primary == f"{own.message_primary}. {ADVICE}."
    assert (advised.sqlstate, advised.statement_position) == (own.sqlstate, own.statement_position)


def test_advice_waits_for_no_table(lab):
    agent = lab.agent()
    with lab.dba.transaction():
        lab.dba.execute("LOCK shop.orders")
        assert "shop.orders" in error_of(agent, "SELECT placed_on FROM shop.items").message_primary


def test_advice_that_fails_leaves_the_original_error(lab):
    agent = lab.agent()
    with lab.dba.transaction():
        # The new connection has yet to read the policy.
        lab.dba.execute("LOCK guard.rule")
        error = error_of(agent, MISSPELT)
    assert (error.sqlstate, error.message_primary) == ("42703", 'column "i_d" does not exist')
    assert value(agent, COUNT_ITEMS) == 3
    assert ADVICE in error_of(agent, MISSPELT).message_primary


def test_errors_in_a_failed_transaction_read_no_catalog(lab):
    agent = lab.agent()
    agent.execute("BEGIN")
    error_of(agent, MISSPELT)
    assert "LIMIT b OFFSET a" in error_of(agent, "SELECT id FROM shop.items LIMIT 1, 2 2").message_primary
    agent.execute("ROLLBACK")
    assert value(agent, COUNT_ITEMS) == 3


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT " + "nope, " * 100_000 + "1 FROM shop.items",
        "SELECT nope FROM " + "shop.items, " * 50_000 + "shop.orders",
        "SELECT nope" + " + 1" * 200_000,
        "SELECT " + "(" * 100_000,
        "SELECT '" + "é" * 400_000,
        "SELECT " + "`a` " * 200_000,
        "SELECT '" + "9" * 900_000 + "x'::int",
        "WITH c0 AS (TABLE shop.orders)"
        + "".join(f", c{n + 1} AS (SELECT *, *, * FROM c{n} a, c{n} b LIMIT nope)" for n in range(200))
        + " SELECT nope FROM c200",
    ],
    ids=["columns", "tables", "depth", "parentheses", "open quote", "backticks", "long value", "stars"],
)
def test_huge_mistakes_under_a_tight_memory_limit(lab, sql):
    lab.limit(max_memory="16MB")
    agent = lab.agent()
    for _ in range(3):
        assert error_of(agent, sql).sqlstate[:2] in {"22", "42", "54"}
    assert value(agent, COUNT_ITEMS) == 3


def test_garbled_queries_never_end_the_connection(lab):
    query = (
        "SELECT i.id , count ( * ) FROM shop.items i JOIN ( SELECT * FROM shop.orders ) o ON o.id = i.id "
        "WHERE placed_on > '2025-01-01' AND EXISTS ( WITH c AS ( VALUES ( 1 ) ) TABLE c ) GROUP BY 1 LIMIT 5"
    )
    words = query.split()
    noise = [*words, "nope", "é", '"', "'", "`", ".", ";", "$1", "\\_", "::", "year(", "secrets", "/*", "UNION", "x.*"]
    chance, agent, advised = random.Random(1), lab.agent(), 0
    for _ in range(3000):
        garbled = list(words)
        for _ in range(chance.randint(1, 2)):
            garbled[chance.randrange(len(garbled))] = chance.choice(noise)
        result = agent.pgconn.exec_(" ".join(garbled).encode())
        assert not (result.error_field(ord("C")) or b"").startswith(b"XX"), garbled
        advised += b"guard:" in result.error_message
    assert advised > 500
    assert value(agent, COUNT_ITEMS) == 3
