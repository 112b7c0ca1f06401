"""Queries that queue for a slot keep their whole guard.timeout: none is cut off half-run."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

CLIENTS = 20
SLOTS = 2
ONE_SECOND = "SELECT clock_timestamp(), pg_sleep(1), clock_timestamp()"


def send_at_once(lab):
    """For each client, when its query began and ended, or the error."""
    agents = [lab.agent() for _ in range(CLIENTS)]
    start = threading.Barrier(CLIENTS)

    def send(agent):
        start.wait()
        try:
            began, _, ended = agent.execute(ONE_SECOND).fetchone()
        except psycopg.Error as error:
            return error
        return began, ended

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(send, agents))


# The queue takes ten seconds to drain. At 4.5 s the fifth pair is in mid-run, and the rest still wait.
@pytest.mark.parametrize(("timeout", "turned_away"), [("1min", set()), ("4500ms", {"busy"})])
def test_a_query_runs_whole_or_not_at_all(lab, timeout, turned_away):
    lab.limit(max_concurrent=SLOTS, timeout=timeout)
    results = send_at_once(lab)
    runs = [result for result in results if isinstance(result, tuple)]
    rules = Counter(
        problem["rule"]
        for result in results
        if isinstance(result, psycopg.Error)
        for problem in json.loads(result.diag.message_detail)["problems"]
    )

    print(f"guard.timeout = {timeout}: {len(runs)} ran, refused: {dict(rules)}")
    assert set(rules) == turned_away
    assert max(sum(began <= moment < ended for began, ended in runs) for moment, _ in runs) == SLOTS
