"""The client for code that does not use await."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, Self, TypeVar

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed

from pgguard import protocol
from pgguard.checks import Check
from pgguard.client import Client, Settings, client_error
from pgguard.loop import Answer, Attempt, Model, answer, checked, new_request_id
from pgguard.outcome import Refusal, Result, require_data
from pgguard.prompt import sql_messages
from pgguard.protocol import Conversation, Patterns, Reply, Statement, Validation

T = TypeVar("T")
Connection = psycopg.Connection[Any]
Pool = ConnectionPool[Connection]


def _execute(connection: Connection, statement: Statement) -> Reply:
    reply = Reply()
    connection.add_notice_handler(reply.hear)
    try:
        with connection.pipeline() if statement.alone else nullcontext():
            cursor = connection.execute(statement.text.encode(), statement.parameters)
    finally:
        connection.remove_notice_handler(reply.hear)
    while cursor.nextset():
        pass
    if cursor.description is not None:
        reply.columns, reply.rows = cursor.description, cursor.fetchall()
    return reply


def _converse(connection: Connection, conversation: Conversation[T]) -> T:
    try:
        statement = next(conversation)
        while True:
            try:
                with protocol.keeping_utf8(connection) if statement.is_foreign else nullcontext():
                    reply = _execute(connection, statement)
            except psycopg.Error as error:
                statement = conversation.throw(error)
            else:
                statement = conversation.send(reply)
    except StopIteration as end:
        outcome: T = end.value
        return outcome


def _give_up(pool: Pool) -> None:
    # This runs in the pool's worker, which close() waits for.
    threading.Thread(target=pool.close, daemon=True).start()


class Database(Client):
    """A pool of connections to a guarded database. Threads may share it."""

    def _prepare(self, max_connections: int) -> None:
        self._slots = threading.Semaphore(max_connections)
        self._opening = threading.Lock()
        self._pool: Pool | None = None
        self._finalizer: weakref.finalize[..., Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections that are idle. A later call would connect again."""
        if self._pool:
            self._pool.close()

    def _open_pool(self) -> Pool:
        if (pool := self._pool) and not pool.closed:
            return pool
        psycopg.connect(self._dsn, **self._options).close()
        with self._opening:
            if not self._pool or self._pool.closed:
                self._pool = ConnectionPool(self._dsn, open=True, reconnect_failed=_give_up, **self._pool_options)
                # Stop its threads if nobody calls close(). Left until the interpreter ends, they cannot be joined.
                if self._finalizer:
                    self._finalizer.detach()
                self._finalizer = weakref.finalize(self, self._pool.close)
            return self._pool

    def _borrow(self) -> tuple[Pool, Connection]:
        while True:
            pool = self._open_pool()
            with suppress(PoolClosed):
                return pool, pool.getconn()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._slots:
            pool, connection = self._borrow()
            try:
                yield connection
            except BaseException as error:
                connection.close()
                # After a restart the others are dead too.
                if isinstance(error, psycopg.Error) and protocol.is_connection_lost(error):
                    pool.close()
                raise
            finally:
                pool.putconn(connection)

    def _run(self, start: Callable[[], Conversation[T]], may_retry: bool = True) -> T:
        try:
            with self._connection() as connection:
                outcome = _converse(connection, start())
        except psycopg.Error as error:
            if not (may_retry and protocol.is_connection_lost(error)):
                raise client_error(error) from error
            return self._run(start, False)
        return self._run(start, False) if may_retry and protocol.is_transient(outcome) else outcome

    def query(
        self, text: str, *, request_id: str | None = None, actor: str | None = None, settings: Settings | None = None
    ) -> Result | Refusal:
        """Run one text of the model's, and roll back. Pass one `request_id` for all attempts at a question."""
        return self._run(self._attempt(text, request_id, actor, settings))

    def control(self, sql: str, *, actor: str | None = None, settings: Settings | None = None) -> Any:
        """The one value of a query of your own, for `checks.Total`. It costs the model no attempt."""
        return protocol.control_value(self.query(sql, actor=actor, settings=settings))

    def validate(self, text: str) -> Validation:
        return self._run(lambda: self._validation(text))

    def describe(self, pattern: Patterns = None, sample_values: bool = False, *, actor: str | None = None) -> str:
        """The allowed relations that match a pattern, or any of a list, and the rules. May raise BadLookup."""
        return self._run(lambda: protocol.describe(pattern, sample_values, actor or self._actor))

    def search(self, words: str, *, actor: str | None = None) -> str:
        """The allowed relations and columns whose names or comments match best. May raise BadLookup."""
        return self._run(lambda: protocol.search(words, actor or self._actor))

    def status(self) -> dict[str, Any]:
        return self._run(protocol.status)

    def ask(
        self,
        question: str,
        model: Model,
        *,
        checks: Iterable[Check] = (),
        actor: str | None = None,
        settings: Settings | None = None,
    ) -> Answer[Result]:
        """Have the model answer, with one repair for a refusal or a failed check."""
        request_id, checks = new_request_id(), tuple(checks)

        def run(code: str) -> Result | Refusal:
            outcome = self.query(code, request_id=request_id, actor=actor, settings=settings)
            return checked(require_data(outcome), checks)

        description = self._run(lambda: self._description(request_id, actor))
        if isinstance(description, Refusal):
            return Answer([Attempt("", description)])
        return answer(sql_messages(description, question), model, run)
