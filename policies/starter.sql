-- A first policy. Copy it, edit the rules, and apply it as a superuser to the agent's database:
--
--     psql -v ON_ERROR_STOP=1 -d mydb -f starter.sql
--
-- Apply it again after each edit. It replaces the role's rules in one transaction.
-- The server enforces them once it has shared_preload_libraries = 'guard'.

BEGIN;

CREATE EXTENSION IF NOT EXISTS guard;

-- The role. It has no password yet: give it one with psql's \password llm_agent.
-- Any other name must also be listed in guard.roles, in postgresql.conf.
DO $$
BEGIN
    IF to_regrole('llm_agent') IS NULL THEN
        CREATE ROLE llm_agent;
    END IF;
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO llm_agent', current_database());
END
$$;

-- The connection limit keeps a runaway agent from taking every slot. A member that logs in under
-- its own name needs a limit of its own.
ALTER ROLE llm_agent LOGIN NOSUPERUSER NOCREATEDB NOCREATEROLE NOREPLICATION NOBYPASSRLS
    CONNECTION LIMIT 20;

-- A second net, for a server that starts without guard.
ALTER ROLE llm_agent SET default_transaction_read_only = on;

-- Denied columns stay denied in views, and the catalogs show only what is allowed.
ALTER ROLE llm_agent SET guard.strict = on;

-- The rules. Whatever they do not allow is refused, and guard makes the grants that they need.
-- A restriction that has followed a rename stays, as long as this file has the rule that it came from.
SELECT guard.clear_policy('llm_agent');

-- A schema of views made for the agent is the easiest thing to review. Create each view that
-- hides rows WITH (security_barrier), or error messages can leak those rows.
SELECT guard.allow('llm_agent', 'analytics.*');

-- Allow a single relation:
-- SELECT guard.allow('llm_agent', 'public.products');

-- Carve relations out of a wildcard:
-- SELECT guard.deny('llm_agent', 'analytics.*__dbt_*');

-- Tell the model where to go instead:
-- SELECT guard.deny('llm_agent', 'public.customers', use_instead => 'analytics.customers_v');

-- Mask or hide personal data, here and in every view that shows it. guard.scan('llm_agent') finds it:
-- SELECT guard.mask_column('llm_agent', 'public.customers', 'email', 'email');
-- SELECT guard.deny_column('llm_agent', 'public.customers', 'password_hash');

-- To require a filter on a column, see guard.require_filter in docs/policy.md.

-- Harmless built-in functions pass already. You vouch for all that one of your own does:
-- SELECT guard.allow_function('llm_agent', 'analytics.late_fee');

-- The limits hold in every database, and stay until a RESET. With their parallel workers, these
-- two let queries take 3 GB. Raise them on a larger machine: guard.doctor() says when they do not fit.
ALTER ROLE llm_agent SET guard.max_concurrent = 4;
ALTER ROLE llm_agent SET guard.max_memory = '256MB';

-- What the role and its members may use in any hour. Each statement can be harmless while the hour
-- is not. After a day in audit mode, guard.suggestions proposes quotas that fit your agent.
ALTER ROLE llm_agent SET guard.quota_rows = 50000;
ALTER ROLE llm_agent SET guard.quota_size = '50MB';
ALTER ROLE llm_agent SET guard.quota_time = '15min';
ALTER ROLE llm_agent SET guard.quota_refusals = 500;

-- Where the client names its end user in guard.actor, one user may have this percentage of each.
ALTER ROLE llm_agent SET guard.quota_actor_share = 25;

-- An open transaction stalls DDL, vacuum and a standby's replay. This ends its connection.
ALTER ROLE llm_agent SET guard.transaction_timeout = '2min';

-- To refuse answers from a replica that has fallen behind, see guard.max_lag in docs/replicas.md.

-- More limits, shown with their defaults:
-- ALTER ROLE llm_agent SET guard.require_limit = 'auto';
-- ALTER ROLE llm_agent SET guard.max_rows = 1000;
-- ALTER ROLE llm_agent SET guard.max_cost = 250000;

COMMIT;
