-- For psql. Prints the table, name and type of each column that the publication "agent" sends, or on
-- the replica, that the subscription "agent" must fill. docs/replicas.md has the steps.

\set QUIET on
\set ON_ERROR_STOP on
SET search_path = pg_catalog;
SET client_encoding = 'UTF8';

DO $$
DECLARE
    names text;
BEGIN
    WITH published AS (
        SELECT format('%I.%I', schemaname, tablename)::regclass AS relation FROM pg_publication_tables WHERE pubname = 'agent')
    SELECT string_agg(DISTINCT inhrelid::regclass::text, ', ') INTO names
    FROM pg_inherits JOIN pg_class child ON child.oid = inhrelid
    WHERE coalesce(pg_partition_root(inhparent), inhparent) IN (TABLE published)
      AND CASE WHEN relispartition THEN relpersistence = 'u' AND relkind = 'r' OR relkind = 'f'
               ELSE inhrelid NOT IN (TABLE published) AND relpersistence <> 't' END;
    IF names IS NOT NULL THEN
        RAISE WARNING 'these tables do not replicate, so their parents will lack rows: %', names;
    END IF;
END $$;

COPY (
    WITH replicated (relation, sent_columns, sends_generated) AS (
        -- Through JSON, since PostgreSQL 14 has no attnames. Before 18 it lists generated columns that are not sent.
        SELECT format('%I.%I', schemaname, tablename)::regclass::oid, to_jsonb(t) -> 'attnames',
               current_setting('server_version_num')::int >= 180000
        FROM pg_publication_tables t WHERE pubname = 'agent'
        UNION ALL
        SELECT srrelid, NULL, false
        FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid WHERE subname = 'agent')
    SELECT relation::regclass::text COLLATE "C", attname, format_type(atttypid, atttypmod)
    FROM replicated JOIN pg_attribute ON attrelid = relation
    WHERE attnum > 0 AND NOT attisdropped AND coalesce(sent_columns ? attname, true)
      AND (attgenerated = '' OR sends_generated)
    ORDER BY 1, 2
) TO STDOUT;
