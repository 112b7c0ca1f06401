"""Holds the request id for a client that does not say where one question ends and the next begins."""

import asyncio
import enum
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pgguard import Refusal, Result, new_request_id


class Ending(enum.Enum):
    """What a call meant for the question."""

    NEUTRAL = enum.auto()
    ANSWERED = enum.auto()
    FAILED = enum.auto()
    FINAL = enum.auto()


def ending_of(outcome: object) -> Ending:
    """A query that found no rows has answered nothing yet, and with LIMIT 0 any model could send one."""
    if isinstance(outcome, Refusal):
        if outcome.final:
            return Ending.FINAL
        return Ending.FAILED if outcome.repairable else Ending.NEUTRAL
    if isinstance(outcome, Result) and not (outcome.read_data and outcome.rows):
        return Ending.NEUTRAL
    return Ending.ANSWERED


def count_forgiven(rounds: Iterable[Sequence[Ending]], max_failures: int) -> int:
    """How often an answer has repaired a failure while there had been fewer than `max_failures`.

    A round is the calls that were sent together. An answer beside a failure has not repaired it.
    """
    failures = forgiven = 0
    is_owing = False
    for endings in rounds:
        failures += endings.count(Ending.FAILED)
        if failures >= max_failures or Ending.FINAL in endings:
            break
        if Ending.FAILED in endings:
            is_owing = True
        elif is_owing and Ending.ANSWERED in endings:
            forgiven, is_owing = forgiven + 1, False
    return forgiven


@dataclass
class Turn:
    """One call's use of the id. The caller sets `ending`."""

    request_id: str
    ending: Ending = Ending.NEUTRAL


class RequestKeeper:
    """Takes a new id after an answer, or once `pause` seconds have passed since the first final refusal.

    Calls take turns, so each failure is counted before the next call starts. Calls that overlap share an id, and an
    answer among them renews it only if none of them failed.
    """

    def __init__(self, pause: float, clock: Callable[[], float] = time.monotonic) -> None:
        if not 0 <= pause < math.inf:
            raise ValueError(f"the pause must be a number of seconds, zero or more, not {pause}")
        self._pause = pause
        self._clock = clock
        self._lock = asyncio.Lock()
        self._open_calls = 0
        self._endings: set[Ending] = set()
        self._request_id = new_request_id()
        self._pause_end = math.inf

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        # Time spent waiting for the turn is no part of the pause.
        arrival = self._clock()
        self._open_calls += 1
        try:
            async with self._lock:
                if arrival > self._pause_end:
                    self._renew()
                turn = Turn(self._request_id)
                yield turn
                self._endings.add(turn.ending)
                if turn.ending is Ending.FINAL:
                    self._pause_end = min(self._pause_end, self._clock() + self._pause)
        finally:
            self._open_calls -= 1
            if not self._open_calls:
                if self._endings - {Ending.NEUTRAL} == {Ending.ANSWERED}:
                    self._renew()
                self._endings.clear()

    def _renew(self) -> None:
        self._request_id = new_request_id()
        self._pause_end = math.inf
        self._endings.clear()
