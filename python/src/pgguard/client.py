"""What the sync and async clients have in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import psycopg

from pgguard import protocol
from pgguard.errors import ConnectionFailed, PgGuardError
from pgguard.fences import unfence
from pgguard.loop import new_request_id
from pgguard.outcome import Refusal, Result

Settings = Mapping[str, object]

# The pool logs each failure that the caller also gets as an exception. Without a handler, that goes to stderr.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())

_DAY = 24 * 60 * 60


class Client(ABC):
    """psycopg_pool connects in the background, where a bad password or a stopped server shows only as a timeout.

    So each pool is opened after one direct connection, which raises the real error, and is closed as soon as it
    fails to connect. Whoever was waiting on it starts again with a direct connection.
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
        self._pool_options: dict[str, Any] = {
            "kwargs": self._options,
            "min_size": 0,
            "max_size": max_connections,
            "num_workers": 1,
            "reconnect_timeout": 0,
            "timeout": _DAY,  # connect_timeout bounds the wait.
        }
        self._prepare(max_connections)
        self._actor = actor
        self._settings = dict(settings or {})

    @abstractmethod
    def _prepare(self, max_connections: int) -> None:
        """Make a slot for each connection. They keep the bound while a closed pool's connections are still in use."""

    def _attempt(
        self, text: str, request_id: str | None, actor: str | None, settings: Settings | None
    ) -> Callable[[], protocol.Conversation[Result | Refusal]]:
        """Starts the conversation for one query. A retry calls it again, and keeps the request id."""
        fixed_id = new_request_id() if request_id is None else request_id
        merged = self._settings | dict(settings or {})
        return lambda: protocol.query(unfence(text), fixed_id, actor or self._actor, merged, self._allow_unguarded)

    def _validation(self, text: str) -> protocol.Conversation[protocol.Validation]:
        return protocol.validate_as(self._actor, self._settings, unfence(text))

    def _description(self, request_id: str, actor: str | None) -> protocol.Conversation[str | Refusal]:
        return protocol.describe_for_prompt(request_id, actor or self._actor, self._allow_unguarded)


def client_error(error: psycopg.Error) -> PgGuardError:
    """For a failure of the connection, or of one of the client's own statements."""
    if protocol.is_connection_lost(error):
        return ConnectionFailed(error.diag.message_primary or error)
    return PgGuardError(error.diag.message_primary or error)
