-- The doctor's checks of the credential: what a guarded role could do without guard.

-- The roles whose privileges an agent has, or gets by SET ROLE.  If the holder is
-- neither guarded nor has rules, others may rely on its privileges: "leave" is then the REVOKE
-- that ends the membership, as the fix to offer instead of taking those away.
CREATE OR REPLACE FUNCTION guard.holders() RETURNS TABLE (agent oid, holder oid, leave text)
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE s AS MATERIALIZED (SELECT * FROM guard.subjects()),
    reached (agent, holder, leave) AS (
        SELECT role, role, NULL::text COLLATE "C" FROM s WHERE listed_role IS NOT NULL
        UNION
        SELECT agent, roleid, coalesce(leave, CASE WHEN roleid NOT IN (SELECT role FROM s) THEN
            format('REVOKE %s FROM %s%s CASCADE;', roleid::regrole, member::regrole,
                   CASE WHEN current_setting('server_version_num')::int >= 160000
                        THEN ' GRANTED BY ' || grantor::regrole END) END)
        FROM reached JOIN pg_auth_members ON member = holder)
    SELECT * FROM reached
$$;

-- Every privilege that reaches an agent by a grant, with the SQL that ends it.
-- PUBLIC's, whose holder is 0, are left out where they come with the server or
-- an extension, or are a function's default.
CREATE OR REPLACE FUNCTION guard.privileges_held() RETURNS TABLE (
    agent oid, holder oid, privilege text, kind text, object oid, description text, fix text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH holders AS MATERIALIZED (
        SELECT * FROM guard.holders() UNION SELECT agent, 0, NULL FROM guard.holders()
    ), acls (kind, object, namespace, name, owner, acl) AS (
        SELECT 'TABLE', oid, relnamespace, oid::regclass::text, relowner, relacl
        FROM pg_class WHERE relacl IS NOT NULL
        UNION ALL
        SELECT 'TABLE', c.oid, relnamespace, c.oid::regclass::text, relowner, attacl
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attacl IS NOT NULL AND NOT attisdropped
        UNION ALL
        SELECT 'ROUTINE', oid, pronamespace, oid::regprocedure::text, proowner, proacl
        FROM pg_proc WHERE proacl IS NOT NULL
        UNION ALL
        SELECT 'SCHEMA', oid, oid, quote_ident(nspname), nspowner, nspacl FROM pg_namespace
        UNION ALL
        SELECT 'DATABASE', oid, NULL, quote_ident(datname), datdba, datacl
        FROM pg_database WHERE datname = current_database())
    SELECT agent, holder, privilege_type, kind, object,
           format('%s on %s%s', privilege_type, name, CASE WHEN holder <> agent THEN ' through ' || who END),
           coalesce(leave, format(
               -- A superuser's REVOKE undoes only what the owner granted.
               CASE grantor WHEN owner THEN '%s' ELSE 'SET ROLE %2$s; %1$s RESET ROLE;' END,
               format('REVOKE %s ON %s %s FROM %s CASCADE;', privilege_type, kind, name, who), grantor::regrole))
    FROM acls CROSS JOIN aclexplode(acl) JOIN holders ON holder = grantee,
         LATERAL (SELECT CASE holder WHEN 0 THEN 'PUBLIC' ELSE holder::regrole::text END) w (who)
    WHERE holder <> owner AND (holder <> 0 OR kind IN ('SCHEMA', 'DATABASE') OR kind = 'TABLE'
        AND namespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
        AND (privilege_type <> 'SELECT' OR object NOT IN (
            SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')))
$$;

CREATE OR REPLACE FUNCTION guard.check_role_powers() RETURNS SETOF guard.finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', format('%s has powers that reading does not need', agent::regrole),
           power || CASE WHEN holder <> agent THEN ' as ' || holder::regrole ELSE '' END, 'Take them away.',
           coalesce(leave, format('ALTER ROLE %I NO%s;', rolname, power))
    FROM guard.holders() JOIN pg_roles r ON r.oid = holder,
         LATERAL (VALUES ('SUPERUSER', rolsuper), ('CREATEDB', rolcreatedb), ('CREATEROLE', rolcreaterole),
                         ('REPLICATION', rolreplication), ('BYPASSRLS', rolbypassrls)) p (power, held)
    WHERE held
    UNION ALL
    SELECT CASE WHEN rolname ~ '^pg_(write_|execute_|read_server_files)' THEN 'error' ELSE 'warning' END,
           format('%s is a member of predefined roles', agent::regrole), rolname, 'End the membership.', leave
    FROM guard.holders() JOIN pg_roles r ON r.oid = holder WHERE rolname ^@ 'pg_'
$$;

CREATE OR REPLACE FUNCTION guard.check_write_privileges() RETURNS SETOF guard.finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Up to 14 every role may create in the schema public.  On a standby none can.
    SELECT CASE WHEN holder <> 0 OR privilege <> 'CREATE' THEN 'error'
                WHEN pg_is_in_recovery() THEN 'ok' ELSE 'warning' END,
           format(CASE WHEN holder = 0 AND privilege = 'CREATE' AND pg_is_in_recovery()
                       THEN '%s could create if this standby were promoted' ELSE '%s may write or create' END,
                  agent::regrole),
           description,
           CASE holder WHEN 0 THEN 'Grant that to the roles that need it, then take it from PUBLIC.'
                       ELSE 'Take that away.' END, fix
    FROM guard.privileges_held()
    WHERE privilege NOT IN ('SELECT', 'EXECUTE', 'CONNECT', 'TEMPORARY') AND (kind, privilege) <> ('SCHEMA', 'USAGE')
    UNION ALL
    SELECT 'error', format('%s will be able to write new tables', agent::regrole),
           format('%s by the default privileges of %s', privilege_type, defaclrole::regrole), 'Take that away.',
           coalesce(leave, format('ALTER DEFAULT PRIVILEGES FOR ROLE %s%s REVOKE %s ON TABLES FROM %s;', defaclrole::regrole,
                                  ' IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace, privilege_type, holder::regrole))
    FROM pg_default_acl CROSS JOIN aclexplode(defaclacl) JOIN guard.holders() ON holder = grantee
    WHERE defaclobjtype = 'r' AND privilege_type <> 'SELECT' AND holder <> defaclrole
    UNION ALL
    SELECT 'error', format('%s may write or drop what it owns', agent::regrole), object, 'Give it another owner.',
           coalesce(leave, format('ALTER %s OWNER TO CURRENT_USER;', object))
    FROM guard.holders() JOIN (
        -- A column's sequence follows its table.
        SELECT relowner, 'TABLE ' || oid::regclass FROM pg_class
        WHERE relpersistence <> 't' AND (relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S' AND oid NOT IN (
            SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i')))
        UNION ALL
        SELECT proowner, 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE proowner <> 10  -- naming each built-in is slow
        UNION ALL
        SELECT nspowner, 'SCHEMA ' || quote_ident(nspname) FROM pg_namespace
        UNION ALL
        SELECT datdba, 'DATABASE ' || quote_ident(datname) FROM pg_database
    ) o (owner, object) ON owner = holder
    WHERE holder <> 10  -- the bootstrap superuser, which role_powers reports, owns the catalogs
$$;

-- The functions that allow_function admits for each role, with the rule.
CREATE OR REPLACE FUNCTION guard.functions_allowed() RETURNS TABLE (agent oid, guarded boolean, function oid, rule guard.rule)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT s.role, s.listed_role IS NOT NULL, f, r
    FROM guard.subjects() s JOIN guard.rule r ON r.role = ANY (s.rule_roles),
         guard.functions_named(r.schema_name, r.object_name, r.wildcard) f
    WHERE r.kind = 'allow_function'
$$;

-- Whether a row-security policy of the table, made for policy_roles, applies to the reader.
CREATE OR REPLACE FUNCTION guard.is_bound_by_policy(reader oid, relation oid, policy_roles oid[]) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM unnest(policy_roles) r WHERE CASE r WHEN 0 THEN true ELSE pg_has_role(reader, r, 'USAGE') END)
       AND (SELECT NOT (rolsuper OR rolbypassrls) FROM pg_roles WHERE oid = reader)
       AND (SELECT relforcerowsecurity OR NOT pg_has_role(reader, relowner, 'USAGE') FROM pg_class WHERE oid = relation)
$$;

-- What the server checks beneath the relations and functions that a role is allowed.  "reader" must
-- hold the privilege: the agent itself, or the owner of a view that is not a security_invoker.
-- "attnum" is zero for a function, or where no particular column is read.
CREATE OR REPLACE FUNCTION guard.needs_beneath() RETURNS TABLE (
    agent oid, start text, reader oid, kind text, object oid, attnum int)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE bodies (classid, objid, kind, object, owner, is_policy, policy_roles) AS (
        SELECT w.tableoid, w.oid, 'TABLE', v.oid, CASE WHEN NOT EXISTS (
                   SELECT FROM pg_options_to_table(v.reloptions)
                   WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END) THEN relowner END,
               false, NULL::oid[]
        FROM pg_class v JOIN pg_rewrite w ON w.ev_class = v.oid AND w.ev_type = '1' WHERE relkind = 'v'
        UNION ALL
        SELECT tableoid, oid, 'ROUTINE', oid, NULL, false, NULL FROM pg_proc WHERE prosqlbody IS NOT NULL AND NOT prosecdef
        UNION ALL
        SELECT p.tableoid, p.oid, 'TABLE', polrelid, NULL, true, polroles
        FROM pg_policy p JOIN pg_class c ON c.oid = polrelid WHERE relrowsecurity AND polcmd IN ('r', '*')
    ), uses AS MATERIALIZED (
        SELECT b.*, CASE WHEN c.oid IS NULL THEN 'ROUTINE' ELSE 'TABLE' END AS used_kind,
               refobjid AS used, refobjsubid AS attnum
        FROM bodies b JOIN pg_depend USING (classid, objid)
             LEFT JOIN pg_class c ON refclassid = c.tableoid AND refobjid = c.oid
        WHERE refobjid <> object AND (refclassid = 'pg_proc'::regclass OR relkind IN ('r', 'p', 'v', 'm', 'f'))
    ), reached (agent, start_kind, start, reader, kind, object, attnum) AS (
        SELECT role, 'TABLE', relation, role, 'TABLE', relation, NULL::int
        FROM guard.subjects(), unnest(guard.relations_allowed_to(role)) relation
        UNION
        SELECT agent, 'ROUTINE', function, agent, 'ROUTINE', function, NULL FROM guard.functions_allowed()
        UNION
        -- A function runs as the agent wherever it is called.  A row-security policy reads as its table is read.
        SELECT agent, start_kind, start,
               CASE WHEN used_kind = 'ROUTINE' THEN agent WHEN is_policy THEN reader ELSE coalesce(owner, agent) END,
               used_kind, used, uses.attnum
        FROM reached JOIN uses USING (kind, object)
        WHERE NOT is_policy OR guard.is_bound_by_policy(reader, object, policy_roles))
    SELECT agent, CASE start_kind WHEN 'TABLE' THEN start::regclass::text ELSE start::regprocedure::text END,
           reader, kind, object, attnum
    FROM reached WHERE attnum IS NOT NULL
$$;

-- A privilege that an agent inherits is not reported if the holder's own policy needs it, even
-- if the agent is denied the object: it cannot be revoked from one member alone.
CREATE OR REPLACE FUNCTION guard.check_excess_privileges() RETURNS SETOF guard.finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH needed (role, kind, object) AS MATERIALIZED (
        SELECT role, 'TABLE', unnest(guard.relations_allowed_to(role)) FROM guard.subjects()
        UNION ALL
        SELECT agent, 'ROUTINE', function FROM guard.functions_allowed()
        UNION ALL
        SELECT agent, kind, object FROM guard.needs_beneath() WHERE reader = agent)
    SELECT 'warning', format('%s has privileges beyond its policy', agent::regrole), description,
           CASE holder WHEN 0 THEN 'Grant them to the roles that need them, then take them from PUBLIC.'
                       ELSE 'Allow the objects, or take the privileges away.' END, fix
    FROM guard.privileges_held() p
    WHERE privilege IN ('SELECT', 'EXECUTE')
      AND NOT EXISTS (SELECT FROM needed n WHERE (n.role, n.kind, n.object) = (p.agent, p.kind, p.object))
      AND NOT EXISTS (SELECT FROM needed n WHERE (n.role, n.kind, n.object) = (p.holder, p.kind, p.object))
$$;

-- The fix repeats the rule instead of a GRANT, so that guard records the grant and can take it back.
CREATE OR REPLACE FUNCTION guard.check_missing_grants() RETURNS SETOF guard.finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH agents AS MATERIALIZED (SELECT * FROM guard.subjects() WHERE listed_role IS NOT NULL),
    lacking AS MATERIALIZED (
        SELECT role, rule_roles, relation, nspname, relname
        FROM agents CROSS JOIN unnest(guard.relations_allowed_to(role)) relation
             JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
        WHERE NOT (has_any_column_privilege(role, relation, 'SELECT') AND has_schema_privilege(role, n.oid, 'USAGE')))
    SELECT 'error', format('%s is allowed these, but they are not granted', role::regrole), object, NULL, fix
    FROM (SELECT role, relation::regclass::text, (
                     SELECT min(format('SELECT guard.allow(%L, %L);', r.role, r.object))
                     FROM guard.rules_about(nspname, relname) r
                     WHERE r.kind = 'allow' AND r.role = ANY (rule_roles))
          FROM lacking
          UNION ALL
          -- A wildcard gives no EXECUTE, on purpose.
          SELECT agent, function::regprocedure::text,
                 format('SELECT guard.allow_function(%L, %L);', (rule).role, (rule).object)
          FROM guard.functions_allowed() JOIN pg_proc p ON p.oid = function
          WHERE guarded AND NOT (has_schema_privilege(agent, pronamespace, 'USAGE')
                                 AND ((rule).wildcard OR has_function_privilege(agent, function, 'EXECUTE')))
          UNION ALL
          SELECT role, format('database %I', current_database()),
                 format('GRANT CONNECT ON DATABASE %I TO %I;', current_database(), name)
          FROM agents
          WHERE can_login AND rule_roles <> '{}' AND NOT has_database_privilege(role, current_database(), 'CONNECT')
    ) f (role, object, fix)
    UNION ALL
    -- guard does not make these grants, since they would open what the policy does not allow.
    SELECT 'error', format('%s is allowed these, but a privilege beneath them is missing', agent::regrole),
           format('%s (%s needs %s)', start, reader::regrole, privilege),
           'Grant it. If the agent must not hold it, allow a view without security_invoker instead.',
           format('GRANT %s TO %s;', privilege, reader::regrole)
    FROM (SELECT agent, start, reader, CASE kind
                     WHEN 'ROUTINE' THEN 'EXECUTE ON ROUTINE ' || object::regprocedure
                     ELSE concat('SELECT', ' (' || string_agg(quote_ident(attname), ', ' ORDER BY a.attnum) || ')',
                                 ' ON ', object::regclass) END
          FROM guard.needs_beneath() n
               LEFT JOIN pg_attribute a ON kind = 'TABLE' AND attrelid = object AND a.attnum = n.attnum
          WHERE agent IN (SELECT role FROM agents) AND NOT CASE
              WHEN kind = 'ROUTINE' THEN has_function_privilege(reader, object, 'EXECUTE')
              WHEN n.attnum = 0 THEN has_any_column_privilege(reader, object, 'SELECT')
              ELSE has_column_privilege(reader, object, n.attnum::int2, 'SELECT') END
          GROUP BY agent, start, reader, kind, object) f (agent, start, reader, privilege)
$$;

