-- Everything is kept by name rather than OID, so that it replicates, survives a
-- dump, and outlasts an object that is dropped and made again.

-- The library reads the columns up to use_instead by their position.
CREATE TABLE guard.rule (
    role        name NOT NULL,
    kind        text COLLATE "C" NOT NULL,
    schema_name text COLLATE "C" NOT NULL,  -- a LIKE pattern if wildcard
    object_name text COLLATE "C" NOT NULL,  -- likewise
    wildcard    boolean NOT NULL,
    column_name text COLLATE "C" NOT NULL DEFAULT '',
    use_instead text,
    object      text COLLATE "C" NOT NULL,  -- as a person would type it
    added_by    name NOT NULL DEFAULT session_user,
    added_at    timestamptz NOT NULL DEFAULT now(),
    derived     boolean NOT NULL DEFAULT false,  -- carried over by DDL
    PRIMARY KEY (schema_name, object_name, wildcard, role, kind, column_name)
);
CREATE INDEX rule_wildcards ON guard.rule (role) WHERE wildcard;

-- The privileges that guard gave, which are the only ones that it takes back.
CREATE TABLE guard.granted (
    role        name NOT NULL,
    privilege   text COLLATE "C" NOT NULL,  -- USAGE, SELECT or EXECUTE
    schema_name text COLLATE "C" NOT NULL,
    object_name text COLLATE "C" NOT NULL DEFAULT '',
    arguments   text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (schema_name, object_name, role, privilege, arguments)
);

SELECT pg_catalog.pg_extension_config_dump('guard.rule', '');
SELECT pg_catalog.pg_extension_config_dump('guard.granted', '');

CREATE FUNCTION guard.policy_changed() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'guard_policy_changed';

-- Logical replication fires only row triggers, and only those enabled ALWAYS.
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON guard.rule
FOR EACH ROW EXECUTE FUNCTION guard.policy_changed();
CREATE TRIGGER truncated AFTER TRUNCATE ON guard.rule
FOR EACH STATEMENT EXECUTE FUNCTION guard.policy_changed();

CREATE FUNCTION guard.log_policy_change() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'guard_log_policy_change';

CREATE CONSTRAINT TRIGGER log_change AFTER INSERT OR UPDATE OR DELETE ON guard.rule
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION guard.log_policy_change();
CREATE TRIGGER log_truncate AFTER TRUNCATE ON guard.rule
FOR EACH STATEMENT EXECUTE FUNCTION guard.log_policy_change();

ALTER TABLE guard.rule ENABLE ALWAYS TRIGGER changed, ENABLE ALWAYS TRIGGER truncated,
    ENABLE ALWAYS TRIGGER log_change, ENABLE ALWAYS TRIGGER log_truncate;

CREATE VIEW guard.policy AS
SELECT role, kind, object, nullif(column_name, '') AS column_name, use_instead, added_by, added_at, derived
FROM guard.rule
ORDER BY role, kind, object, rule.column_name;

