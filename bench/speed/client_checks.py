"""The client-side way: parse the statement, judge its tree, and ask the server for its cost.

Both checks do the least that such a check must: one statement, no write, no forbidden relation or function.
"""

import json
from typing import Any

import sqlglot
from pglast.parser import parse_sql_json
from sqlglot import exp

from speed.statements import send
from verdicts import Connection

FORBIDDEN_RELATIONS = {"pg_authid", "pg_stats"}
FORBIDDEN_FUNCTIONS = {"pg_sleep", "pg_read_file"}
MAX_COST = 250_000


def sqlglot_accepts(statement: str) -> bool:
    try:
        trees = sqlglot.parse(statement, read="postgres")
    except sqlglot.errors.SqlglotError:
        return False
    if len(trees) != 1 or not isinstance(trees[0], exp.Query):
        return False
    return not any(
        isinstance(node, exp.DML | exp.Into | exp.Lock)
        or (isinstance(node, exp.Table) and node.name in FORBIDDEN_RELATIONS)
        or (isinstance(node, exp.Anonymous) and node.name in FORBIDDEN_FUNCTIONS)
        for node in trees[0].walk()
    )


def pglast_accepts(statement: str) -> bool:
    """Reads the parser's JSON, which spares building pglast's own objects."""
    faults = []

    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if (
            not node.keys().isdisjoint(("InsertStmt", "UpdateStmt", "DeleteStmt", "intoClause", "lockingClause"))
            or node.get("relname") in FORBIDDEN_RELATIONS
            or ("funcname" in node and node["funcname"][-1]["String"]["sval"] in FORBIDDEN_FUNCTIONS)
        ):
            faults.append(node)
        return node

    trees = json.loads(parse_sql_json(statement), object_hook=visit)["stmts"]
    return len(trees) == 1 and "SelectStmt" in trees[0]["stmt"] and not faults


def cost_is_acceptable(connection: Connection, statement: str) -> bool:
    plan = send(connection, f"EXPLAIN (FORMAT JSON) {statement}").get_value(0, 0)
    return bool(json.loads(plan or b"")[0]["Plan"]["Total Cost"] <= MAX_COST)
