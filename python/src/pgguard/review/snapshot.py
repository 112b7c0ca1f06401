"""What each role may do at one moment, as the server judges it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pgguard.review.connection import Connection, value_of


class ColumnAccess(NamedTuple):
    access: str  # plain, masked or denied
    mask: str | None = None


class Limit(NamedTuple):
    value: str
    looseness: float | list[str]  # a number that grows as the limit gets looser, or the names that a list holds


class Rule(NamedTuple):
    kind: str
    object: str
    column: str | None
    detail: str | None  # the mask, or the relation to use instead


@dataclass(frozen=True)
class RoleAccess:
    """Names are quoted, and qualified by their schema."""

    limits: dict[str, Limit | None]  # None where only a new connection could tell
    is_guarded: bool = False
    relations: dict[str, dict[str, ColumnAccess]] = field(default_factory=dict)
    filters: dict[str, list[str]] = field(default_factory=dict)
    functions: list[str] = field(default_factory=list)
    row_security: dict[str, list[str]] = field(default_factory=dict)  # the policies, where they bind the role
    rules: dict[Rule, bool] = field(default_factory=dict)  # its own, and whether each matches anything


@dataclass(frozen=True)
class Snapshot:
    roles: dict[str, RoleAccess]
    newcomer: RoleAccess  # a role that has just been created
    all_roles: dict[str, int]  # with their OIDs


_ROLES = """
SELECT oid, rolname AS name, guard.is_guarded(oid) AS is_guarded,
       ARRAY(SELECT r FROM unnest((guard.subject_of(oid)).inherited) r
             WHERE pg_get_userbyid(r) IN (SELECT role FROM guard.rule) ORDER BY r <> oid, r) AS rule_holders,
       rolname IN (SELECT role FROM guard.rule) AS has_rules
FROM pg_roles
WHERE guard.is_guarded(oid) OR rolname IN (SELECT role FROM guard.rule) OR rolname = ANY (%s) ORDER BY rolname
"""

_COLUMNS = """
SELECT v.relation::regclass::text, quote_ident(a.attname), v.access, v.mask
FROM guard.column_verdicts(%s, NULL, NULL) v JOIN pg_attribute a ON (a.attrelid, a.attnum) = (v.relation, v.attnum)
ORDER BY v.relation, v.attnum
"""

_ROW_SECURITY = """
SELECT c.oid::regclass::text, ARRAY(
    SELECT CASE WHEN polpermissive THEN 'permissive ' ELSE 'restrictive ' END || pg_get_expr(polqual, polrelid)
    FROM pg_policy
    WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
      AND EXISTS (SELECT FROM unnest(polroles) p WHERE CASE p WHEN 0 THEN true ELSE pg_has_role(r.oid, p, 'USAGE') END)
    ORDER BY 1)
FROM pg_class c, pg_roles r
WHERE r.oid = %s AND relrowsecurity AND NOT rolsuper AND NOT rolbypassrls
  AND (relforcerowsecurity OR NOT pg_has_role(r.oid, relowner, 'USAGE'))
"""

_RULES = """
SELECT kind, object, quote_ident(nullif(column_name, '')), coalesce(mask, use_instead),
       CASE kind WHEN 'allow_function'
                 THEN EXISTS (SELECT FROM guard.functions_named(schema_name, object_name, wildcard))
                 ELSE EXISTS (SELECT FROM guard.relations_named(schema_name, object_name, wildcard)) END
FROM guard.rule WHERE role = %s ORDER BY 1, 2, 3
"""


def take_snapshot(connection: Connection, also: list[str]) -> Snapshot:
    """Of the roles that are guarded, have rules, or are in `also`. The search_path must be pg_catalog alone."""
    roles = {}
    # A role may have thousands of members, and most differ in nothing that the columns depend on.
    columns_by_rules: dict[object, dict[str, dict[str, ColumnAccess]]] = {}
    for role in connection.execute(_ROLES, [also]).fetchall():
        terms = _terms(connection, role.oid)
        limits = _limits(terms)
        key = (*role.rule_holders, role.has_rules, limits["guard.strict"], frozenset(terms["filters"]))
        if key not in columns_by_rules:
            columns = _columns(connection, role.oid)
            columns_by_rules[key] = {name: columns[name.removeprefix("pg_catalog.")] for name in terms["filters"]}
        roles[role.name] = RoleAccess(
            limits,
            role.is_guarded,
            columns_by_rules[key],
            {relation: columns for relation, columns in terms["filters"].items() if columns},
            terms["functions"],
            dict(connection.execute(_ROW_SECURITY, [role.oid]).fetchall()),
            {Rule(*row[:4]): row[4] for row in connection.execute(_RULES, [role.name])},
        )
    return Snapshot(roles, RoleAccess(_limits(_terms(connection, 0))), all_roles(connection))


def all_roles(connection: Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT rolname, oid FROM pg_roles").fetchall())


def _terms(connection: Connection, role: int) -> Any:
    return value_of(connection, "SELECT guard.terms_of(%s::oid)", role)


def _limits(terms: Any) -> dict[str, Limit | None]:
    return {name: limit and Limit(**limit) for name, limit in terms["limits"].items()}


def _columns(connection: Connection, role: int) -> dict[str, dict[str, ColumnAccess]]:
    relations: dict[str, dict[str, ColumnAccess]] = defaultdict(dict)
    for relation, column, access, mask in connection.execute(_COLUMNS, [role]).fetchall():
        relations[relation][column] = ColumnAccess(access, mask if access == "masked" else None)
    return relations
