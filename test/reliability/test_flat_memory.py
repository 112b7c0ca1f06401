"""A backend's memory does not grow with the number of statements that it has judged."""

import re
from pathlib import Path

from scale import size

# Each text differs from the last, so that nothing keyed by text can hide.
ALLOWED = [
    "SELECT id FROM shop.items WHERE id = {n}",
    "SELECT count(*), max(upper(id::text)) FROM shop.items WHERE id < {n}",
    "WITH few AS (SELECT id FROM shop.items LIMIT 2) SELECT id + {n} FROM few",
    "SELECT relname FROM pg_class WHERE oid = {n}",
    "SET application_name = 'client {n}'",
    "EXPLAIN SELECT id FROM shop.items WHERE id > {n}",
    "EXECUTE item({n})",
    "SELECT {n}",
]
REFUSED = [
    "SELECT secret, {n} FROM public.secrets",
    "SELECT pg_sleep(0), public.answer() + {n}",
    "SELECT id + {n} FROM shop.orders",
    "SELECT count(*) + {n} FROM shop.orders a, shop.orders b",
    "DELETE FROM shop.items WHERE id = {n}",
    "SET work_mem = '{n}kB'",
    "SELECT {n}; SELECT 2",
    "SELECT repeat('x', 20000), {n}",
]

# Room for the allocator's own drift. The quick run notices a leak of 16 bytes in each allowed statement.
SLACK_KB = 256


def private_kb(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def send(connection, templates, numbers, sqlstate):
    for n in numbers:
        sql = templates[n % len(templates)].format(n=n)
        assert connection.pgconn.exec_(sql.encode()).error_field(ord("C")) == sqlstate, sql


def test_memory_stays_flat(shop):
    shop.reload({"guard.log": "refused", "guard.max_result_size": "16kB"})
    agent = shop.connect("llm_agent")
    agent.execute("PREPARE item(int) AS SELECT id FROM shop.items WHERE id = $1")

    def run_round(number, refused):
        send(agent, ALLOWED, range(number * refused * 10, (number + 1) * refused * 10), None)
        send(agent, REFUSED, range(number * refused, (number + 1) * refused), b"42Q01")
        return private_kb(agent.info.backend_pid)

    warm = run_round(0, 200)
    sizes = [run_round(number, size(quick=200, full=10_000)) for number in range(1, 11)]

    print(f"private kB when warm: {warm}; after each tenth: {sizes}")
    assert max(sizes) - warm <= SLACK_KB
