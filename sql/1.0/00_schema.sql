-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION guard" to load this file. \quit

-- Not named in the control file, so that a schema of this name which somebody
-- else owns is an error rather than the home of the policy.
CREATE SCHEMA guard;
GRANT USAGE ON SCHEMA guard TO PUBLIC;

CREATE FUNCTION guard.is_preloaded() RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'guard_is_preloaded';

CREATE FUNCTION guard.is_guarded(role oid) RETURNS boolean
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'guard_is_guarded';

CREATE FUNCTION guard.parse_name(
    name text, OUT schema_name text, OUT object_name text, OUT wildcard boolean, OUT object text)
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'guard_parse_name';

CREATE FUNCTION guard.view_leaks_rows(relation oid) RETURNS boolean
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'guard_view_leaks_rows';

