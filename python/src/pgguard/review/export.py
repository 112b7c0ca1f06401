"""Writes the policy and the limits as a file for psql."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from psycopg.errors import Diagnostic

from pgguard.errors import PgGuardError
from pgguard.review.connection import Connection, has_extension, value_of
from pgguard.review.quoting import comment, do_block, identifier, literal, with_plain_literals

_HEADER = """\
-- Written by pgguard policy export. Edit it, review it, and apply it as a superuser:
--
--     pgguard policy plan FILE
--     psql -v ON_ERROR_STOP=1 -d mydb -f FILE
--
-- It replaces the rules and the limits of each role below, in one transaction.

BEGIN;

SET LOCAL client_encoding = 'UTF8';
CREATE EXTENSION IF NOT EXISTS guard;"""

_SETTINGS = """
SELECT setrole AS role, setdatabase <> 0 AS is_local, lower(name) AS name, substr(entry, length(name) + 2) AS value
FROM pg_db_role_setting, unnest(setconfig) WITH ORDINALITY AS e (entry, place), split_part(entry, '=', 1) name
WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
  AND (name ILIKE 'guard.%' OR name = 'default_transaction_read_only' AND setrole <> 0)
ORDER BY is_local, place
"""

# Each role comes after those that it inherits from.
_ROLES = """
SELECT oid, rolname AS name, quote_ident(rolname) AS quoted, rolcanlogin AS logs_in, rolconnlimit AS connections,
       inherited, rolname = ANY (guard.listed_roles()) OR rolname IN (SELECT role FROM guard.rule) AS has_policy,
       guard.rules_are_enforced(oid) AS is_enforced
FROM pg_roles, guard.subject_of(oid) ORDER BY cardinality(inherited), rolname
"""

_RULES = """
SELECT kind, object, r.column_name, quote_ident(r.column_name) AS quoted_column, use_instead, mask,
       guard.is_derived(role, kind, object, r.column_name) AS is_derived
FROM guard.rule r WHERE role = %s
ORDER BY array_position('{allow, allow_column, deny, deny_column, mask_column, require_filter, allow_function}', kind),
         object, r.column_name
"""

_DROPPED_ROLES = "SELECT string_agg(DISTINCT role, ', ') FROM guard.rule WHERE to_regrole(quote_ident(role)) IS NULL"


def export(connection: Connection, only: Sequence[str] = (), *, scan: bool = False) -> str:
    """Of the roles in `only` and those that they inherit from, or else of all. `scan` adds guard.scan()'s proposals."""
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL search_path = pg_catalog, pg_temp")
    if not has_extension(connection):
        raise PgGuardError("this database lacks the guard extension, so it has no policy to export")
    settings = defaultdict(list)
    for setting in connection.execute(_SETTINGS):
        settings[setting.role].append(setting)
    roles = _choose(connection.execute(_ROLES).fetchall(), only, settings)

    parts = [_HEADER, "\n".join(_common_limits(settings[0], as_comments=bool(only)))]
    for role in roles:
        parts += [_creation(role, roles), "\n".join(_limits(role, settings[role.oid]))]
    for role in roles:
        parts.append("\n".join(_rules(role.name, connection.execute(_RULES, [role.name]).fetchall())))
    for role in roles if scan else ():
        if not only or role.name in only:
            parts.append("\n".join(_proposals(connection, role.name)))
    if not only and (gone := value_of(connection, _DROPPED_ROLES)):
        parts.append(comment(f"Left out: the rules of roles that no longer exist ({gone})."))
    connection.execute("ROLLBACK")
    return "\n\n".join([*filter(None, parts), "COMMIT;\n"])


def _choose(roles: list[Any], only: Sequence[str], settings: dict[int, list[Any]]) -> list[Any]:
    by_name = {role.name: role for role in roles}
    for name in only:
        if name not in by_name:
            raise PgGuardError(f'role "{name}" does not exist')
    reached = {oid for name in only or by_name for oid in by_name[name].inherited}

    def matters(role: Any) -> bool:
        has_limits = any(setting.name.startswith("guard.") for setting in settings[role.oid])
        return bool(role.name in only or role.has_policy or (has_limits and role.is_enforced))

    return [role for role in roles if role.oid in reached and matters(role)]


def _creation(role: Any, roles: list[Any]) -> str:
    name = identifier(role.quoted)
    options = " LOGIN" * role.logs_in + f" CONNECTION LIMIT {role.connections}" * (role.connections >= 0)
    lines = [
        f"    IF to_regrole({literal(role.quoted)}) IS NULL THEN",
        f"        CREATE ROLE {name}{options};",
        "    END IF;",
    ]
    for parent in roles:
        if parent is not role and parent.oid in role.inherited:
            lines += [
                f"    IF NOT pg_has_role({literal(role.name)}, {literal(parent.name)}, 'USAGE') THEN",
                f"        GRANT {identifier(parent.quoted)} TO {name};",
                "    END IF;",
            ]
    title = comment(f"The role {role.quoted}. If it is new, it has no password yet.")
    return f"{title}\n{do_block(['BEGIN', *lines, 'END'])}"


def _assignment(setting: Any) -> str:
    is_plain = setting.name.isascii() and all(map(str.isidentifier, setting.name.split(".")))
    name = setting.name if is_plain else identifier('"' + setting.name.replace('"', '""') + '"')
    return f"SET {name} = {literal(setting.value)}"


def _in_this_database(command: str, settings: list[Any]) -> str:
    """SQL has no word for the current database, so the command names it with %I."""
    texts = [literal(f"{command} {_assignment(setting).replace('%', '%%')}") for setting in settings]
    return do_block(["BEGIN", *(f"    EXECUTE format({text}, current_database());" for text in texts), "END"])


def _common_limits(settings: list[Any], *, as_comments: bool) -> Iterator[str]:
    if settings:
        yield "-- Limits for every role that has none of its own."
    if as_comments:
        yield from (comment(f"{setting.name} = {setting.value}") for setting in settings)
        return
    yield from (f"ALTER ROLE ALL {_assignment(setting)};" for setting in settings if not setting.is_local)
    if local := [setting for setting in settings if setting.is_local]:
        yield _in_this_database("ALTER DATABASE %I", local)


def _limits(role: Any, settings: list[Any]) -> Iterator[str]:
    name = identifier(role.quoted)
    yield f"SELECT guard.clear_limits({literal(role.name)});"
    yield from (f"ALTER ROLE {name} {_assignment(setting)};" for setting in settings if not setting.is_local)
    if local := [setting for setting in settings if setting.is_local]:
        yield "-- These hold only in the database that the file is applied to."
        yield _in_this_database(f"ALTER ROLE {name.replace('%', '%%')} IN DATABASE %I", local)


def _rules(role: str, rules: list[Any]) -> Iterator[str]:
    own = [rule for rule in rules if not rule.is_derived]
    allowed = {rule.object for rule in own if rule.kind == "allow"}
    lists: dict[str, list[str]] = {}

    yield f"SELECT guard.clear_policy({literal(role)});"
    # A column list is written as part of its allow. The rule with no column marks it, and comes first.
    for rule in own:
        if rule.kind == "allow_column" and not rule.column_name and rule.object in allowed:
            lists[rule.object] = []
        elif rule.kind == "allow_column" and rule.object in lists:
            lists[rule.object].append(rule.quoted_column)
    for rule in own:
        if rule.kind != "allow_column" or rule.object not in lists:
            yield f"SELECT {_call(role, rule, lists)};"
    if derived := [rule for rule in rules if rule.is_derived]:
        yield "\n-- These followed a rename. Where guard still carries them, they are not added again."
    for rule in derived:
        key = ", ".join(map(literal, filter(None, [role, rule.kind, rule.object, rule.column_name])))
        yield f"SELECT {_call(role, rule, lists)}\nWHERE NOT guard.is_derived({key});"


def _call(role: str, rule: Any, lists: dict[str, list[str]]) -> str:
    arguments = [literal(role), literal(rule.object)]
    if rule.column_name:
        arguments.append(literal(rule.quoted_column))
    if rule.mask is not None:
        arguments.append(literal(rule.mask))
    if rule.use_instead is not None:
        arguments.append(f"use_instead => {literal(rule.use_instead)}")
    if rule.kind == "allow" and rule.object in lists:
        columns = ", ".join(map(literal, lists[rule.object]))
        arguments.append(f"columns => ARRAY[{columns}]" if columns else "columns => '{}'")
    return f"guard.{rule.kind}({', '.join(arguments)})"


def _proposals(connection: Connection, role: str) -> Iterator[str]:
    warnings: list[str] = []

    def hear(notice: Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING":
            warnings.append(f"Warning for {role}: {notice.message_primary}")

    connection.execute("SET LOCAL client_min_messages = warning")
    connection.add_notice_handler(hear)
    findings = connection.execute("SELECT * FROM guard.scan(%s)", [role]).fetchall()
    connection.remove_notice_handler(hear)
    yield from map(comment, warnings)
    if not findings:
        yield comment(f"guard.scan proposes nothing for {role}.")
        return
    yield comment(f"Proposed by guard.scan for {role}. These are guesses: delete those that are wrong.")
    written = set()
    for finding in findings:
        yield comment(f"{finding.relation}.{finding.column_name}: {finding.kind} ({finding.evidence})")
        if finding.sql and finding.sql not in written:
            written.add(finding.sql)
            yield with_plain_literals(finding.sql)
