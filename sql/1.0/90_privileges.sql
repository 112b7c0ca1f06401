-- Default privileges may have opened what was just created, so start from nothing.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT 'PUBLIC'
        UNION
        SELECT a.grantee::regrole::text FROM pg_default_acl, aclexplode(defaclacl) a
        WHERE a.grantee NOT IN (0, to_regrole(quote_ident(current_user)))
    LOOP
        EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA guard FROM %s', grantee);
        EXECUTE format('REVOKE ALL ON ALL FUNCTIONS IN SCHEMA guard FROM %s', grantee);
        EXECUTE format('REVOKE CREATE ON SCHEMA guard FROM %s', grantee);
    END LOOP;
END $$;

GRANT EXECUTE ON FUNCTION guard.validate, guard.describe, guard.status TO PUBLIC;
GRANT SELECT ON guard.trace, guard.stats, guard.suggestions TO pg_monitor;
GRANT EXECUTE ON FUNCTION guard.trace_records, guard.records_dropped, guard.suggest TO pg_monitor;

DO $$
BEGIN
    IF NOT guard.is_preloaded() THEN
        RAISE WARNING 'guard is not in shared_preload_libraries, so this server enforces nothing'
            USING HINT = 'That is as it should be on a standby''s primary, if its pg_hba.conf rejects the guarded roles.';
    END IF;
END $$;
