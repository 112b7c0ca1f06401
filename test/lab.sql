-- Added to shop.sql for the tests of run-time limits.
CREATE ROLE member LOGIN IN ROLE llm_agent;
CREATE ROLE other_agent LOGIN;
SELECT guard.allow('other_agent', 'shop.*');

-- Waits for as long as the test holds advisory lock 1.
CREATE FUNCTION gate() RETURNS timestamptz LANGUAGE plpgsql AS
$$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN clock_timestamp(); END $$;

-- The planner evaluates this one.
CREATE FUNCTION slow_constant() RETURNS int LANGUAGE plpgsql IMMUTABLE AS
$$ BEGIN PERFORM pg_sleep(60); RETURN 1; END $$;

CREATE FUNCTION in_worker() RETURNS bool LANGUAGE plpgsql PARALLEL SAFE AS
$$ BEGIN RETURN pg_backend_pid() NOT IN (SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'); END $$;

SELECT guard.allow_function('llm_agent', name)
FROM unnest('{public.gate, public.slow_constant, public.in_worker, pg_catalog.pg_sleep}'::text[]) name;
