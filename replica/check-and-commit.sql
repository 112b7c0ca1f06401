-- For psql, on the source, to end a transaction that has made or changed the publication "agent".
-- It commits only if every published table can still be written to. docs/replicas.md has the steps.

DO $$
DECLARE
    published regclass;
    leaf regclass;
    any_column name;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'agent' AND pubviaroot) THEN
        RAISE 'there is no publication "agent" with publish_via_partition_root';
    END IF;

    FOR published IN SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables WHERE pubname = 'agent' LOOP
        -- The partitions' own keys would satisfy the source, but the replica goes by the parent's.
        IF (SELECT relreplident <> 'f' FROM pg_class WHERE oid = published)
           AND pg_get_replica_identity_index(published) IS NULL
        THEN
            RAISE 'table % has no replica identity', published USING HINT = 'Give it a primary key.';
        END IF;

        -- EXPLAIN runs nothing, but meets the check that every UPDATE and DELETE would. A rule may replace either.
        FOR leaf, any_column IN
            SELECT oid, (SELECT min(attname) FROM pg_attribute WHERE attrelid = oid AND attnum > 0 AND NOT attisdropped)
            FROM pg_class
            WHERE relkind = 'r' AND (oid = published OR oid IN (SELECT relid FROM pg_partition_tree(published)))
        LOOP
            EXECUTE format('EXPLAIN DELETE FROM ONLY %s', leaf);
            EXECUTE format('EXPLAIN UPDATE ONLY %s SET %I = DEFAULT', leaf, any_column);
        END LOOP;
    END LOOP;
END $$;

\if :ERROR
    ROLLBACK;
\else
    COMMIT;
\endif
