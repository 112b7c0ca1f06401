"""What a client sees of a statement: its value, or guard's refusal."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg

Connection = psycopg.Connection[Any]


@dataclass
class Refusal:
    sqlstate: str
    message: str
    problems: list[dict[str, Any]]

    @property
    def rules(self) -> set[str]:
        return {problem["rule"] for problem in self.problems}


def refusal(connection: Connection, sql: str, parameters: Sequence[object] | None = None, **options: Any) -> Refusal:
    """Send a statement that guard must refuse. Any other outcome fails the test."""
    try:
        connection.execute(sql, parameters, **options)
    except psycopg.Error as error:
        if not error.sqlstate or not error.sqlstate.startswith("42Q"):
            raise
        detail = json.loads(error.diag.message_detail or "")
        return Refusal(error.sqlstate, error.diag.message_primary or "", detail["problems"])
    raise AssertionError(f"not refused: {sql}")


def value(connection: Connection, sql: str, parameters: Sequence[object] | None = None, **options: Any) -> Any:
    """The first column of the first row of a statement that must succeed."""
    return connection.execute(sql, parameters, **options).fetchall()[0][0]
