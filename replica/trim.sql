-- For psql, on a new replica that has the source's schema and no data. It reads the output of
-- columns.sql, and drops what the subscription would leave empty. It may be run again.
-- docs/replicas.md has the steps.

\set QUIET on
\set ON_ERROR_STOP on
SET search_path = pg_catalog, pg_temp;
SET client_encoding = 'UTF8';
SET synchronous_commit = off;
SET jit = off;

-- Keeps the source's event triggers from firing.
SET session_replication_role = replica;

CREATE TEMP TABLE listed (table_name text, column_name name, type text);
\copy listed FROM pstdin

-- Not compared as text, since versions differ in which names they quote.
CREATE TEMP TABLE published AS SELECT to_regclass(table_name) AS relation, * FROM listed;

CREATE TEMP VIEW of_extensions AS SELECT classid, objid FROM pg_depend WHERE deptype = 'e';

CREATE TEMP VIEW copied AS
SELECT c.oid::regclass AS relation, relkind, relrowsecurity,
       coalesce(pg_partition_root(c.oid), c.oid)::regclass AS root
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_|^information_schema$'
  AND (c.tableoid, c.oid) NOT IN (TABLE of_extensions);

DO $$
DECLARE
    command text;
    names text;
BEGIN
    IF EXISTS (SELECT FROM copied WHERE pg_relation_size(relation) > 0) OR EXISTS (SELECT FROM pg_publication) THEN
        RAISE 'database "%" has data or a publication, so it is not a new replica', current_database();
    ELSIF NOT EXISTS (SELECT FROM published) THEN
        RAISE 'no published column was read: does the source have the publication "agent"?';
    END IF;

    -- IF EXISTS, since a command may take a later one's object with it.
    FOR command IN
        SELECT format('DROP EVENT TRIGGER %I', evtname) FROM pg_event_trigger
        WHERE (tableoid, oid) NOT IN (TABLE of_extensions)
        UNION ALL
        SELECT format('DROP SERVER %I CASCADE', srvname) FROM pg_foreign_server
        WHERE (tableoid, oid) NOT IN (TABLE of_extensions)
        UNION ALL
        SELECT format('DROP TABLE IF EXISTS %s CASCADE', relation) FROM copied
        WHERE relation = root AND root NOT IN (SELECT relation FROM published)
        ORDER BY 1  -- So that all are written first: a dropped table has no name.
    LOOP
        EXECUTE command;
        COMMIT;  -- One transaction could not lock thousands of tables.
    END LOOP;

    -- Again until nothing is left, since a parent's DROP spares a column that its child declares too.
    LOOP
        FOR command IN
            SELECT sql FROM (
                SELECT 1, format('DROP TRIGGER %I ON %s', tgname, relation)
                FROM pg_trigger JOIN copied ON relation = tgrelid WHERE NOT tgisinternal AND tgparentid = 0
                UNION ALL
                -- All of them: if only a restrictive one went with its column or role, the rest would show more.
                SELECT 1, format('DROP POLICY %I ON %s', polname, relation) FROM pg_policy JOIN copied ON relation = polrelid
                UNION ALL
                -- The source's older rows may break these.
                SELECT 1, format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I', relation, conname)
                FROM pg_constraint JOIN copied ON relation = conrelid WHERE NOT convalidated AND coninhcount = 0
                UNION ALL
                SELECT 1, format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, conname)
                FROM pg_constraint WHERE NOT convalidated AND contypid <> 0
                UNION ALL
                -- A generated column is computed here, unless the source sends it.
                SELECT 1, format('ALTER TABLE %s ALTER %I DROP EXPRESSION', relation, attname)
                FROM pg_attribute JOIN copied ON relation = attrelid
                WHERE attgenerated <> '' AND attinhcount = 0 AND NOT attisdropped
                  AND (root, attname) IN (SELECT relation, column_name FROM published)
                UNION ALL
                SELECT 2, format('ALTER TABLE %s DROP IF EXISTS %I CASCADE', relation, attname)
                FROM pg_attribute JOIN copied ON relation = attrelid
                WHERE attgenerated = '' AND attinhcount = 0 AND NOT attisdropped AND attnum > 0
                  AND (root, attname) NOT IN (SELECT relation, column_name FROM published)
            ) commands (step, sql) ORDER BY step
        LOOP
            EXECUTE command;
            COMMIT;
        END LOOP;
        EXIT WHEN NOT FOUND;
    END LOOP;

    SELECT string_agg(format('%s.%I', table_name, column_name), ', ') INTO names FROM published
    WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = relation AND attname = column_name);
    IF names IS NOT NULL THEN
        RAISE 'these published columns are missing: %', names
            USING HINT = 'Mend the errors of the restore. Publish a partition or child together with its parent.';
    END IF;

    -- The first UPDATE or DELETE would stop the subscription.
    SELECT string_agg(DISTINCT table_name, ', ') INTO names FROM published JOIN pg_class ON oid = relation
    WHERE relreplident <> 'f' AND pg_get_replica_identity_index(relation) IS NULL;
    IF names IS NOT NULL THEN
        RAISE 'these tables have lost their replica identity: %', names
            USING HINT = 'Its index may have included an unpublished column. Add the key here without that, and run this again.';
    END IF;

    SELECT string_agg(root::text, ', ') INTO names FROM copied WHERE relrowsecurity AND relation = root;
    IF names IS NOT NULL THEN
        RAISE WARNING 'these tables have row security, and show the agent no row until you create a policy: %', names;
    END IF;
END $$;
