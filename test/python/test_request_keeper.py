"""When the holder of the request id takes a new one."""

import asyncio

import pytest

from pgguard.request_keeper import Ending, RequestKeeper

NEUTRAL, ANSWERED, FAILED, FINAL = Ending


def ids(*steps, pause=30):
    """A letter for the id of each call. A step is an ending, a list of them in parallel, or seconds that pass."""
    now = 0
    seen = []
    keeper = RequestKeeper(pause, clock=lambda: now)

    async def call(ending):
        nonlocal now
        async with keeper.turn() as turn:
            seen.append(turn.request_id)
            await asyncio.sleep(0)
            now += 0.001
            assert len(seen) == len(finished) + 1, "two calls ran at once"
            finished.append(ending)
            if ending is OSError:
                raise OSError
            turn.ending = ending

    async def play():
        nonlocal now
        for step in steps:
            if isinstance(step, int):
                now += step
                continue
            calls = map(call, step if isinstance(step, list) else [step])
            errors.extend(await asyncio.gather(*calls, return_exceptions=True))

    finished, errors = [], []
    asyncio.run(play())
    assert not [error for error in errors if isinstance(error, AssertionError)]
    distinct = list(dict.fromkeys(seen))
    return "".join("abcdef"[distinct.index(each)] for each in seen)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ((FAILED, ANSWERED, FAILED, ANSWERED, NEUTRAL), "aabbc"),
        ((FAILED, NEUTRAL, 1000, FINAL), "aaa"),
        ((FINAL, 29, FINAL, 2, FAILED, 1000, FINAL), "aabb"),
        ((FINAL, 31, FINAL, 29, FINAL, 2, NEUTRAL), "abbc"),
        (([ANSWERED, NEUTRAL, ANSWERED], FAILED), "aaab"),
        (([FAILED, ANSWERED, FINAL, FINAL], FINAL), "aaaaa"),
        (([ANSWERED, FAILED], ANSWERED, FAILED), "aaab"),
        ((FINAL, 31, [FAILED, FINAL, FINAL]), "abbb"),
        ((FAILED, OSError, ANSWERED, FAILED), "aaab"),
    ],
)
def test_renewal(steps, expected):
    assert ids(*steps) == expected


def test_waiting_for_a_turn_is_no_pause():
    assert ids([FINAL, FINAL, FINAL], 1, FAILED, pause=0) == "aaab"


@pytest.mark.parametrize("pause", [-1, float("nan"), float("inf")])
def test_bad_pause(pause):
    with pytest.raises(ValueError, match="zero or more"):
        RequestKeeper(pause)
