"""The client for code that uses await."""

import asyncio
import inspect
import weakref
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any, Self, TypeVar, cast

import psycopg
from psycopg_pool import AsyncConnectionPool, PoolClosed

from pgguard import protocol
from pgguard.checks import Check
from pgguard.client import Client, Settings, client_error
from pgguard.loop import Answer, AsyncModel, Attempt, Message, Model, answer_async, checked, new_request_id
from pgguard.outcome import Refusal, Result, require_data
from pgguard.prompt import sql_messages
from pgguard.protocol import Conversation, Patterns, Reply, Statement, Validation

T = TypeVar("T")
Connection = psycopg.AsyncConnection[Any]
Pool = AsyncConnectionPool[Connection]


async def _execute(connection: Connection, statement: Statement) -> Reply:
    reply = Reply()
    connection.add_notice_handler(reply.hear)
    try:
        async with connection.pipeline() if statement.alone else nullcontext():
            cursor = await connection.execute(statement.text.encode(), statement.parameters)
    finally:
        connection.remove_notice_handler(reply.hear)
    while cursor.nextset():
        pass
    if cursor.description is not None:
        reply.columns, reply.rows = cursor.description, await cursor.fetchall()
    return reply


async def _converse(connection: Connection, conversation: Conversation[T]) -> T:
    try:
        statement = next(conversation)
        while True:
            try:
                with protocol.keeping_utf8(connection) if statement.is_foreign else nullcontext():
                    reply = await _execute(connection, statement)
            except psycopg.Error as error:
                statement = conversation.throw(error)
            else:
                statement = conversation.send(reply)
    except StopIteration as end:
        outcome: T = end.value
        return outcome


async def _close_when_set(pool: Pool, finished: asyncio.Event) -> None:
    """Also when cancelled: asyncio.run() ends by cancelling every task, and the pool is no use without its own."""
    try:
        await finished.wait()
    finally:
        await pool.close()


def _set_from_any_thread(loop: asyncio.AbstractEventLoop, finished: asyncio.Event) -> None:
    with suppress(RuntimeError):  # the loop is closed
        loop.call_soon_threadsafe(finished.set)


class AsyncDatabase(Client):
    """A pool of connections to a guarded database. The tasks of one event loop may share it."""

    def _prepare(self, max_connections: int) -> None:
        self._slots = asyncio.Semaphore(max_connections)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pool: Pool | None = None
        self._closers: dict[asyncio.Task[None], asyncio.Event] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connections that are idle. A later call would connect again."""
        self._forget_other_loops()
        for finished in self._closers.values():
            finished.set()
        if self._closers:
            await asyncio.wait(list(self._closers))

    def _forget_other_loops(self) -> None:
        """A pool's tasks belong to the loop that opened it, and a semaphore to the first loop that waited on it."""
        if (loop := asyncio.get_running_loop()) is not self._loop:
            for closer, finished in self._closers.items():
                _set_from_any_thread(closer.get_loop(), finished)
            self._prepare(self._pool_options["max_size"])
            self._loop = loop

    async def _open_pool(self) -> Pool:
        self._forget_other_loops()
        if self._pool and not self._pool.closed:
            return self._pool
        await (await Connection.connect(self._dsn, **self._options)).close()
        if not self._pool or self._pool.closed:
            finished = asyncio.Event()
            pool: Pool = AsyncConnectionPool(
                self._dsn, open=False, reconnect_failed=lambda _: finished.set(), **self._pool_options
            )
            await pool.open()
            closer = asyncio.create_task(_close_when_set(pool, finished))
            closer.add_done_callback(self._closers.pop)
            when_dropped = weakref.finalize(self, _set_from_any_thread, closer.get_loop(), finished)
            closer.add_done_callback(lambda _: when_dropped.detach())
            self._pool, self._closers[closer] = pool, finished
        return self._pool

    async def _borrow(self) -> tuple[Pool, Connection]:
        while True:
            pool = await self._open_pool()
            with suppress(PoolClosed):
                return pool, await pool.getconn()

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Connection]:
        self._forget_other_loops()
        async with self._slots:
            pool, connection = await self._borrow()
            try:
                yield connection
            except BaseException as error:
                await connection.close()
                # After a restart the others are dead too.
                if isinstance(error, psycopg.Error) and protocol.is_connection_lost(error):
                    await pool.close()
                raise
            finally:
                await pool.putconn(connection)

    async def _run(self, start: Callable[[], Conversation[T]], may_retry: bool = True) -> T:
        try:
            async with self._connection() as connection:
                outcome = await _converse(connection, start())
        except psycopg.Error as error:
            if not (may_retry and protocol.is_connection_lost(error)):
                raise client_error(error) from error
            return await self._run(start, False)
        return await self._run(start, False) if may_retry and protocol.is_transient(outcome) else outcome

    async def query(
        self, text: str, *, request_id: str | None = None, actor: str | None = None, settings: Settings | None = None
    ) -> Result | Refusal:
        """Run one text of the model's, and roll back. Pass one `request_id` for all attempts at a question."""
        return await self._run(self._attempt(text, request_id, actor, settings))

    async def control(self, sql: str, *, actor: str | None = None, settings: Settings | None = None) -> Any:
        """The one value of a query of your own, for `checks.Total`. It costs the model no attempt."""
        return protocol.control_value(await self.query(sql, actor=actor, settings=settings))

    async def validate(self, text: str) -> Validation:
        return await self._run(lambda: self._validation(text))

    async def describe(self, pattern: Patterns = None, sample_values: bool = False, *, actor: str | None = None) -> str:
        """The allowed relations that match a pattern, or any of a list, and the rules. May raise BadLookup."""
        return await self._run(lambda: protocol.describe(pattern, sample_values, actor or self._actor))

    async def search(self, words: str, *, actor: str | None = None) -> str:
        """The allowed relations and columns whose names or comments match best. May raise BadLookup."""
        return await self._run(lambda: protocol.search(words, actor or self._actor))

    async def status(self) -> dict[str, Any]:
        return await self._run(protocol.status)

    async def ask(
        self,
        question: str,
        model: Model | AsyncModel,
        *,
        checks: Iterable[Check] = (),
        actor: str | None = None,
        settings: Settings | None = None,
    ) -> Answer[Result]:
        """Have the model answer, with one repair for a refusal or a failed check. Sync callables run in a thread."""
        request_id, checks = new_request_id(), tuple(checks)

        async def run(code: str) -> Result | Refusal:
            outcome = await self.query(code, request_id=request_id, actor=actor, settings=settings)
            return await asyncio.to_thread(checked, require_data(outcome), checks)

        async def reply_to(messages: list[Message]) -> str:
            reply = await asyncio.to_thread(model, messages)
            return await reply if inspect.isawaitable(reply) else cast(str, reply)

        description = await self._run(lambda: self._description(request_id, actor))
        if isinstance(description, Refusal):
            return Answer([Attempt("", description)])
        return await answer_async(sql_messages(description, question), reply_to, run)
