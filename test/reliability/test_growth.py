"""guard's own work grows no faster than the query, counted in instructions under callgrind."""

from random import Random

import pytest

from cluster import major_version
from scale import SEED, size
from shapes import MISTAKEN, PASSING, REFUSED, SCHEMA, random_shape
from speed.instructions import Counter
from speed.servers import running
from verdicts import value

# Counting starts in the first of these and pauses in the second, as PostgreSQL is itself quadratic for some shapes.
GUARD = ["guard_validate", "guard_describe"]
SERVER = [
    "raw_parser",
    "transformTopLevelStmt",
    "check_variable_parameters",
    "QueryRewrite",
    "pg_plan_query",
    "standard_ExecutorStart",
    "standard_ExecutorEnd",
]

# Ten times the size may cost this many times as much. Linear is 10, and quadratic 100.
MOST_GROWTH = 14

# For work that is too small to have a steady ratio.
SLACK = 100_000

CHANCE = Random(SEED)
SHAPES = PASSING + REFUSED + MISTAKEN + [random_shape(CHANCE, major_version()) for _ in range(size(quick=2, full=20))]


@pytest.fixture(scope="module")
def counter():
    with running("guard") as servers:
        server = servers["guard"]
        server.psql(SCHEMA)
        server.restart_under_callgrind("--collect-atstart=no", *(f"--toggle-collect={name}" for name in GUARD + SERVER))
        yield Counter(server, server.connect(), None)


def assert_linear(counter, name, largest, send):
    """What any query costs is taken off, so that it cannot hide the growth."""
    most = min(largest, size(quick=300, full=largest)) // 10
    n = Random(f"{SEED} {name}").randint(most * 3 // 4, most)

    counter.warm_up(lambda connection: send(connection, n))
    fixed, once, tenfold = (
        counter.count(name, lambda connection, k=k: send(connection, k)) for k in (1, n + 1, 10 * n)
    )

    print(f"\n{name}: {once:,} at {n + 1}, {tenfold:,} at {10 * n}, growth {(tenfold - fixed) / (once - fixed):.1f}")
    assert once != fixed > 0, "callgrind counted nothing"
    assert tenfold - fixed <= MOST_GROWTH * max(once - fixed, 0) + SLACK


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_judging_a_query(counter, shape):
    def send(connection, n):
        # PREPARE is judged without a plan, which would take minutes under callgrind.
        text = shape.text(n) if shape.is_planned else f"PREPARE p AS {shape.text(n)}"
        problems = value(connection, "SELECT guard.validate(%s, 'llm_agent')", [text], prepare=False).get("problems")
        if n > 1:
            assert (problems[0]["rule"] if problems else None) == shape.rule, problems

    assert_linear(counter, shape.name, shape.largest, send)


@pytest.mark.parametrize("piece", ["%", "a*", "a"])
def test_reading_a_pattern(counter, piece):
    def send(connection, n):
        # Even the shortest is too long, so that the cost of an answer is not taken for the fixed cost.
        connection.pgconn.exec_(f"SELECT guard.describe('{piece * 300 * n}')".encode())

    assert_linear(counter, f"pattern of {piece}", 5000, send)
