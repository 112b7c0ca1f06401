"""What the sync and async clients have in common."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, TypeVar

import psycopg

from pgguard import protocol
from pgguard.errors import ConnectionFailed, PgGuardError
from pgguard.fences import unfence
from pgguard.loop import new_request_id
from pgguard.outcome import Refusal, Result

Settings = Mapping[str, object]


C = TypeVar("C")


class Client(ABC, Generic[C]):
    """Keeps the idle connections.

    psycopg_pool connects in the background and retries, so a wrong password would show only as a timeout.
    """

    def __init__(
        self,
        dsn: str = "",
        *,
        allow_unguarded: bool = False,
        max_connections: int = 4,
        actor: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        """Connects on first use. `actor` and `settings` are each query's defaults."""
        if max_connections < 1:
            raise ValueError("max_connections must be at least 1")
        self._dsn = dsn
        self._options = protocol.connection_options(dsn)
        self._allow_unguarded = allow_unguarded
        self._idle: deque[C] = deque()
        self._make_slots(max_connections)
        self._actor = actor
        self._settings = dict(settings or {})

    @abstractmethod
    def _make_slots(self, count: int) -> None: ...

    def _take_idle(self) -> Iterator[C]:
        with suppress(IndexError):
            while True:
                yield self._idle.pop()

    def _attempt(
        self, text: str, request_id: str | None, actor: str | None, settings: Settings | None
    ) -> Callable[[], protocol.Conversation[Result | Refusal]]:
        """It can be started again, under the same id."""
        fixed_id = new_request_id() if request_id is None else request_id
        merged = self._settings | dict(settings or {})
        return lambda: protocol.query(unfence(text), fixed_id, actor or self._actor, merged, self._allow_unguarded)


def client_error(error: psycopg.Error) -> PgGuardError:
    """For a failure of the connection, or of one of the client's own statements."""
    if protocol.is_connection_lost(error):
        return ConnectionFailed(error.diag.message_primary or error)
    return PgGuardError(error.diag.message_primary or error)
