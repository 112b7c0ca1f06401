"""One AsyncDatabase under several calls of asyncio.run()."""

import asyncio

import pytest

from lab import COUNT_ITEMS
from pgguard import AsyncDatabase


@pytest.mark.parametrize("closes_between", [False, True])
def test_tasks_may_wait_for_a_connection_on_each_loop(lab, closes_between):
    database = AsyncDatabase(lab.cluster.dsn("llm_agent"), max_connections=1)

    async def count_at_once():
        outcomes = await asyncio.gather(*(database.query(COUNT_ITEMS) for _ in range(3)))
        if closes_between:
            await database.close()
        return [outcome.rows for outcome in outcomes]

    for _ in range(2):
        assert asyncio.run(count_at_once()) == [[(3,)]] * 3
