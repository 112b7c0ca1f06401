-- What is refused most in this database, and what would mend it.

-- The role and those whose rules it inherits.
CREATE OR REPLACE FUNCTION guard.policy_roles(role_name name) RETURNS SETOF name LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT parent.rolname FROM pg_roles member, guard.subject_of(member.oid) s, pg_roles parent
    WHERE member.rolname = role_name AND parent.oid = ANY (s.inherited);
END;

-- The library's verdict, by the role's own and inherited rules.  NULL if there is no such role.
CREATE OR REPLACE FUNCTION guard.admits(role_name name, relation oid) RETURNS boolean
LANGUAGE c STABLE COST 100 AS 'MODULE_PATHNAME', 'guard_admits';

-- An allowed view that shows some of the relation's columns, but not all.
CREATE OR REPLACE FUNCTION guard.view_hiding_columns(role_name name, relation oid) RETURNS regclass LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT w.ev_class::regclass
    FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = relation AND d.refobjsubid > 0
      AND d.classid = 'pg_rewrite'::regclass AND w.ev_class <> relation
    GROUP BY w.ev_class
    HAVING count(*) < (SELECT count(*) FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped)
       AND guard.admits(role_name, w.ev_class)
    ORDER BY count(*) DESC, w.ev_class LIMIT 1;
END;

-- This and the next give no advice where the refusal has been mended, or its object is gone.
CREATE OR REPLACE FUNCTION guard.suggest_for_relation(role_name name, broken text, object text, OUT sql text, OUT advice text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation oid := to_regclass(object);
    n record := guard.parse_name(object);
    denial record;
    narrower regclass;
BEGIN
    IF relation IS NULL OR n.schema_name = 'guard' OR (guard.admits(role_name, relation) AND (
        broken <> 'not_granted' OR has_table_privilege(role_name, relation, 'SELECT')
                                   AND has_schema_privilege(role_name, n.schema_name, 'USAGE')))
    THEN
        RETURN;
    END IF;

    SELECT * INTO denial FROM guard.rules_about(n.schema_name::name, n.object_name::name) r
    WHERE r.kind = 'deny' AND r.role IN (SELECT guard.policy_roles(role_name))
    ORDER BY r.use_instead IS NULL, r.wildcard DESC LIMIT 1;
    narrower := guard.view_hiding_columns(role_name, relation);

    IF broken = 'not_granted' THEN
        sql := format('SELECT guard.allow(%L, %L);', role_name, object);
        advice := 'It is allowed but not granted. Allowing it again makes the grants.';
    ELSIF denial.use_instead IS NOT NULL THEN
        advice := format('It is denied in favour of %s. Add what the agent needs to that.', denial.use_instead);
    ELSIF narrower IS NOT NULL THEN
        sql := format('SELECT guard.deny(%L, %L, use_instead => %L);', role_name, object, narrower);
        advice := format('The view %s hides some of its columns. Point the model there.', narrower);
    ELSIF NOT denial.wildcard THEN
        sql := format('SELECT guard.forget(%L, %L, ''deny''); SELECT guard.allow(%L, %2$L);', denial.role, object, role_name);
        advice := 'It is denied by name. Allow it only if that was a mistake.';
    ELSIF EXISTS (SELECT FROM guard.policy_roles(role_name) r WHERE guard.is_denied(r, relation)) THEN
        advice := format('The deny rule on %s covers it, and beats any allow.', coalesce(denial.object, 'its parent'));
    ELSIF guard.admits(role_name, relation) AND guard.is_strict(to_regrole(quote_ident(role_name))) THEN
        sql := format('SELECT guard.allow(%L, %L);', role_name, object);
        advice := 'It bypasses row security. Allow it by name only if the agent may see every row that it shows.';
    ELSIF guard.is_system_schema(n.schema_name::name) THEN
        advice := 'It is a catalog that can hold data or credentials, or guard.allow_catalog is off.';
    ELSE
        sql := format('SELECT guard.allow(%L, %L);', role_name, object);
        advice := 'Allow it if the agent may read every column. If not, allow a view without the others.';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION guard.suggest_for_function(role_name name, object text, OUT sql text, OUT advice text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A refusal names a built-in function without its schema.
    qualified text := CASE WHEN object ~ '^\w+$' THEN 'pg_catalog.' || quote_ident(object) ELSE object END;
    n record := guard.parse_name(qualified);
BEGIN
    IF n.schema_name = 'guard' OR EXISTS (
        SELECT FROM guard.rules_about(n.schema_name::name, n.object_name::name) r
        WHERE r.kind = 'allow_function' AND r.role IN (SELECT guard.policy_roles(role_name)))
    THEN
        RETURN;
    END IF;

    SELECT format('SELECT guard.allow_function(%L, %L);', role_name, qualified),
           CASE WHEN bool_or(prosecdef OR provolatile = 'v')
                THEN 'It is volatile or SECURITY DEFINER. Allow it only if you vouch for all that it does.'
                ELSE 'Allow it if you vouch for all that it reads.' END
    INTO sql, advice
    FROM pg_proc WHERE oid IN (SELECT guard.functions_named(n.schema_name, n.object_name, false))
    HAVING count(*) > 0;
END $$;

CREATE OR REPLACE FUNCTION guard.suggest_for(role_name name, broken text, object text, OUT sql text, OUT advice text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CASE broken
    WHEN 'function_not_allowed' THEN
        SELECT * INTO sql, advice FROM guard.suggest_for_function(role_name, object);
    WHEN 'column_not_allowed' THEN
        SELECT 'The column is hidden, so SELECT * fails. ' || coalesce(
                   'The view ' || guard.view_hiding_columns(role_name, to_regclass(format('%I.%I', part[1], part[2])))
                       || ' has fewer columns: deny the table with use_instead to point the model there.',
                   'Allow a view without it, and deny the table with use_instead.')
        INTO advice FROM parse_ident(object) part WHERE cardinality(part) = 3;
    ELSE
        SELECT * INTO sql, advice FROM guard.suggest_for_relation(role_name, broken, object);
    END CASE;
END $$;

-- Proposes a guard.max_cost for each role: twice the highest cost among its quick queries, or
-- 1000 if that is more, but at most halfway from there to the next cost that proved slow.
CREATE OR REPLACE FUNCTION guard.suggest_ceilings(OUT role text, OUT refusals bigint, OUT last_seen timestamptz, OUT sql text, OUT advice text)
RETURNS SETOF record LANGUAGE sql
BEGIN ATOMIC
    WITH record AS (
        SELECT role, at, cost, is_slow, duration_ms, 'cost_too_high' = ANY (rules) AS too_dear,
               sqlstate IS NULL AND rows IS NOT NULL AND NOT is_slow AS is_quick
        FROM guard.trace_records() WHERE database = current_database() AND reads_data AND cost IS NOT NULL
    ), seen AS (
        SELECT role, count(*) FILTER (WHERE too_dear) AS refusals, max(at) AS last_seen,
               count(*) FILTER (WHERE is_quick) AS quick, max(cost) FILTER (WHERE is_quick) AS dearest,
               max(duration_ms) FILTER (WHERE is_quick) AS longest
        FROM record GROUP BY role
    )
    SELECT role, refusals, last_seen,
           format('ALTER ROLE %I IN DATABASE %I SET guard.max_cost = %s;', role, current_database(), ceiling),
           format(CASE quick WHEN 1 THEN '%s query finished within half of guard.timeout. It cost %s and took %s ms.%s'
                  ELSE '%s queries finished within half of guard.timeout. They cost up to %s and took up to %s ms.%s' END,
                  quick, ceil(dearest), ceil(longest), ' A slow one cost ' || ceil(slow) || '.')
    FROM seen s,
         LATERAL (SELECT min(cost) AS slow FROM record r WHERE r.role = s.role AND is_slow AND cost > dearest) dearer,
         LATERAL (SELECT ceil(least(greatest(2 * dearest, 1000), (dearest + slow) / 2))::numeric AS ceiling) proposed
    WHERE quick > 0;
END;

-- Proposes each quota for a listed role that has been audited, or has run out of one: twice what
-- it and its members used in their busiest window, and no less than the default limits give one query.
-- The busiest actor's share must come to as much for that actor.
CREATE OR REPLACE FUNCTION guard.suggest_quotas(
    OUT role text, OUT object text, OUT refusals bigint, OUT last_seen timestamptz, OUT sql text, OUT advice text)
RETURNS SETOF record LANGUAGE sql
BEGIN ATOMIC
    WITH record AS MATERIALIZED (
        SELECT role, actor, at, is_audited, objects, duration_ms, rules,
               CASE WHEN reads_data THEN rows END AS rows, CASE WHEN reads_data THEN bytes END AS bytes,
               sqlstate = '42Q01' OR verdict = 'would_refuse' AND NOT rules && '{quota_exceeded, replica_stale, no_policy}' AS is_refusal
        FROM guard.trace_entries()
    ), member AS (
        SELECT r.rolname::text AS role, listed.rolname::text AS listed
        FROM pg_roles r, guard.subject_of(r.oid) s, pg_roles listed
        WHERE r.rolname IN (SELECT role FROM record) AND listed.oid = s.listed_role
    ), sample AS (
        SELECT listed, period, actor_share, max(at) AS last_seen, max(at) - min(at) AS length
        FROM record JOIN member USING (role)
             JOIN (SELECT role AS listed, window_ms * interval '1 ms' AS period, actor_share
                   FROM guard.usage_rows() WHERE actor IS NULL AND quota = 'rows') u USING (listed)
        GROUP BY listed, period, actor_share HAVING bool_or(is_audited OR 'quota_exceeded' = ANY (rules))
    ), peak AS (
        -- A row for the role, and one for its actors if they have only a share.
        SELECT listed, period, last_seen, length, busiest.*
        FROM sample s, LATERAL (
            -- Each record enters a running sum at its time, and leaves it a window later.
            SELECT share, max(rows) AS rows, max(bytes) AS bytes, max(ms) AS ms, max(refusals) AS refusals
            FROM (SELECT share, sum(sign * rows) OVER w AS rows, sum(sign * bytes) OVER w AS bytes,
                         sum(sign * duration_ms) OVER w AS ms, sum(sign * is_refusal::int) OVER w AS refusals
                  FROM record JOIN member m USING (role),
                       LATERAL (SELECT 100, '' UNION ALL
                                SELECT s.actor_share, actor WHERE s.actor_share < 100 AND actor IS NOT NULL) account (share, name),
                       LATERAL (VALUES (at, 1), (at + s.period, -1)) event (moment, sign)
                  WHERE m.listed = s.listed WINDOW w AS (PARTITION BY share, name ORDER BY moment)) sums
            GROUP BY share) busiest
    ), proposal AS (
        SELECT DISTINCT ON (listed, setting) listed, period, last_seen, length, share, setting, used, unit,
               ceil(greatest(2 * used, least_useful) * 100 / share)::bigint AS amount
        FROM peak, LATERAL (VALUES ('guard.quota_rows', rows::float8, 1000, ''), ('guard.quota_size', bytes / 1024.0, 1024, 'kB'),
                                   ('guard.quota_time', ms / 1000, 10, 's'), ('guard.quota_refusals', refusals, 10, ''))
                           quota (setting, used, least_useful, unit)
        ORDER BY listed, setting, amount DESC, share DESC
    )
    SELECT listed, setting,
           (SELECT count(*) FROM record JOIN member m USING (role) WHERE m.listed = proposal.listed AND setting = ANY (objects)),
           last_seen,
           guard.sql_to_set(to_regrole(quote_ident(listed)), setting, amount || unit),
           format(CASE WHEN share = 100 THEN 'In its busiest window of %s it used %s%s.'
                       ELSE 'In one window of %s an actor used %s%s, and each may have %s%% of the quota.' END,
                  period, ceil(coalesce(used, 0)), coalesce(nullif(' ' || unit, ' '), ''), share)
               || CASE WHEN length < period THEN format(' The trace covers only %s of that period, so allow for more.',
                                                        date_trunc('second', length)) ELSE '' END
    FROM proposal;
END;

-- SECURITY DEFINER, since members of pg_monitor may call it but cannot read the policy.
CREATE OR REPLACE FUNCTION guard.suggest(
    OUT role text, OUT rule text, OUT object text, OUT refusals bigint, OUT last_seen timestamptz,
    OUT sql text, OUT advice text)
RETURNS SETOF record LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT refused.*, s.sql, s.advice
    FROM (SELECT t.role, o.rule, o.object, count(*), max(t.at)
          FROM guard.trace_records() t, unnest(t.object_rules, t.objects) o (rule, object)
          WHERE t.database = current_database() AND to_regrole(quote_ident(t.role)) IS NOT NULL
            AND o.rule IN ('relation_not_allowed', 'function_not_allowed', 'column_not_allowed', 'not_granted')
          GROUP BY 1, 2, 3) refused,
         guard.suggest_for(refused.role::name, refused.rule, refused.object) s
    WHERE s.advice IS NOT NULL
    UNION ALL
    SELECT role, 'cost_too_high', 'guard.max_cost', refusals, last_seen, sql, advice FROM guard.suggest_ceilings()
    UNION ALL
    SELECT role, 'quota_exceeded', object, refusals, last_seen, sql, advice FROM guard.suggest_quotas();
END;

CREATE OR REPLACE VIEW guard.suggestions AS
SELECT * FROM guard.suggest() ORDER BY refusals DESC, role, object COLLATE "C";

