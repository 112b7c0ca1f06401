"""The slots neither leak nor multiply, and no waiter is forgotten, while connections are cancelled and ended."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from cluster import wait_until
from verdicts import value

SECONDS = 3
ROLES = {"llm_agent": 2, "member": 1, "other_agent": 1}

# Holds one of as many locks as the role has slots. The subtransaction frees it before the slot is free.
HAS_A_PLACE = """
CREATE OR REPLACE FUNCTION has_a_place(first int, last int) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    FOR place IN first..last LOOP
        IF pg_try_advisory_xact_lock(place) THEN
            PERFORM pg_sleep(random() * 0.002 - 0.001);
            RAISE division_by_zero;
        END IF;
    END LOOP;
    RETURN false;
EXCEPTION WHEN division_by_zero THEN RETURN true;
END $$;
SELECT guard.allow_function(name, 'public.has_a_place') FROM unnest('{llm_agent, other_agent}'::text[]) name;
"""


@pytest.mark.parametrize("signal", ["pg_cancel_backend", "pg_terminate_backend"])
def test_signals_and_role_changes(lab, signal):
    """A lost wake-up or a leak would end as busy."""
    lab.dba.execute(HAS_A_PLACE)
    for role, slots in ROLES.items():
        lab.dba.execute(
            f"ALTER ROLE {role} SET guard.max_concurrent = {slots}; ALTER ROLE {role} SET guard.timeout = '20s'"
        )
    deadline = time.monotonic() + SECONDS

    def work(seed):
        choose = random.Random(seed).choice
        passed = 0
        while time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(lab.cluster.dsn(), autocommit=True) as connection:
                while time.monotonic() < deadline:
                    role = choose(list(ROLES))
                    places = (20, 20) if role == "other_agent" else (10, 11)
                    with suppress(psycopg.errors.QueryCanceled):
                        connection.execute(f"SET ROLE {role}")
                        for _ in range(5):
                            fits = value(connection, "SELECT has_a_place(%s, %s) FROM shop.items LIMIT 1", places)
                            # A backend that is ended frees its slot before its locks.
                            assert fits or signal == "pg_terminate_backend"
                            passed += 1
        return passed

    victim = "SELECT pid FROM pg_stat_activity WHERE wait_event IN ('Extension', 'PgSleep') ORDER BY random() LIMIT 1"
    with ThreadPoolExecutor(12) as pool:
        runs = [pool.submit(work, seed) for seed in range(12)]
        while time.monotonic() < deadline:
            lab.dba.execute(f"SELECT {signal}(pid) FROM ({victim}) victim")
            time.sleep(0.01)
    assert all(run.result() > 0 for run in runs)
    in_use = "SELECT sum(used) FROM guard.usage WHERE quota = 'slots'"
    wait_until(lambda: value(lab.dba, in_use) == 0, "the slots to be free", seconds=10)
