-- What needs the functions: triggers, owners and privileges.

-- Not ALWAYS: a logical replica gets the outcome of the review from its publisher.
CREATE CONSTRAINT TRIGGER review_derived AFTER UPDATE OF derived ON guard.rule
INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.derived) EXECUTE FUNCTION guard.review_derived();

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON guard.mask_key
FOR EACH ROW EXECUTE FUNCTION guard.policy_changed();
ALTER TABLE guard.mask_key ENABLE ALWAYS TRIGGER changed;

-- The event triggers and guard.suggest() run as the owner of the old objects, who need not be
-- the superuser that runs this script, nor a superuser any longer.  So it gets the new ones too.
DO $$
DECLARE
    rules_owner regrole := (SELECT relowner FROM pg_class WHERE oid = 'guard.rule'::regclass);
    object text;
BEGIN
    FOR object IN
        SELECT name
        FROM (SELECT tableoid, oid, CASE relkind WHEN 'c' THEN 'TYPE ' ELSE 'TABLE ' END || oid::regclass
              FROM pg_class WHERE relnamespace = 'guard'::regnamespace AND relkind IN ('r', 'v', 'c')
              UNION ALL
              SELECT tableoid, oid, 'ROUTINE ' || oid::regprocedure
              FROM pg_proc WHERE pronamespace = 'guard'::regnamespace) o (classid, objid, name)
        WHERE (classid, objid) NOT IN (TABLE guard.old_objects) AND objid <> 'guard.old_objects'::regclass
    LOOP
        EXECUTE format('ALTER %s OWNER TO %s', object, rules_owner);
    END LOOP;
END $$;

-- Default privileges may have opened the new objects.  The old ones are left alone, since a
-- GRANT or REVOKE here would record the DBA's grants as the extension's, which pg_dump omits.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', name,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM (SELECT tableoid, oid, 'TABLE ' || oid::regclass, relowner, relacl
              FROM pg_class WHERE relnamespace = 'guard'::regnamespace
              UNION ALL
              SELECT tableoid, oid, 'ROUTINE ' || oid::regprocedure, proowner,
                     coalesce(proacl, acldefault('f', proowner))
              FROM pg_proc WHERE pronamespace = 'guard'::regnamespace) o (classid, objid, name, owner, acl),
             aclexplode(acl)
        WHERE grantee <> owner AND (classid, objid) NOT IN (TABLE guard.old_objects)
    LOOP
        EXECUTE command;
    END LOOP;
END $$;

DROP TABLE guard.old_objects;

GRANT EXECUTE ON FUNCTION guard.is_shown, guard.hashed, guard.masked, guard.masked_serially TO PUBLIC;
GRANT EXECUTE ON FUNCTION guard.describe(text, boolean), guard.describe(text[], boolean), guard.describe(boolean),
    guard.search TO PUBLIC;
GRANT EXECUTE ON FUNCTION guard.trace_entries TO PUBLIC;
GRANT SELECT ON guard.usage, guard.counters TO pg_monitor;
GRANT EXECUTE ON FUNCTION guard.usage_rows, guard.counter_rows TO pg_monitor;
GRANT SELECT ON guard.health TO pg_monitor;
GRANT EXECUTE ON FUNCTION guard.count_findings TO pg_monitor;
GRANT EXECUTE ON FUNCTION guard.lag TO pg_monitor;
