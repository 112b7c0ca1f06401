"""The statements that the chaos test draws from."""

from __future__ import annotations

from random import Random

from conversation import INVALID_BYTE
from lab import ENDLESS
from ledger import Kind, Statement, marked

# In a template, {n} is a small number, {big} a large one, {word} a word in the client's encoding,
# and {foreign} a literal that few encodings can hold.
QUICK = [
    "SELECT id FROM shop.items WHERE id < {n}",
    "SELECT count(*) FROM shop.items",
    "SELECT id, name FROM shop.people LIMIT {n}",
    "SELECT id FROM shop.recent LIMIT {n}",
    "SELECT max(id) FROM shop.events WHERE placed_on > '2025-01-01'",
    "WITH few AS (SELECT id FROM shop.items LIMIT 2) SELECT id + {n} FROM few",
    "SELECT {n}",
    "SELECT count(*) FROM pg_stat_user_tables, shop.items",
]
CATALOG = ["SELECT relname FROM pg_class WHERE oid = 1259", "SELECT amname FROM pg_am", "SELECT count(*) FROM pg_am"]
HOUSEKEEPING = [
    "SET application_name = 'chaos {n}'",
    "SET TimeZone = 'Asia/Tokyo'",
    "SET app.tenant = '{n}'",
    "SHOW statement_timeout",
    "SELECT version()",
    "SELECT guard.status()",
    "RESET ALL",
    "UNLISTEN *",
]
REFUSED = [
    "SELECT secret FROM secrets",
    "SELECT phone FROM shop.people",
    "SELECT count(*) FROM shop.events",
    "SELECT answer()",
    "SELECT id FROM shop.orders",
    "SELECT count(*) FROM shop.orders a, shop.orders b",
]
COMMANDS = ["DELETE FROM shop.items", "CREATE TABLE mine ()", "SET work_mem = '1GB'"]
WRONG = [
    "SELECT i_d FROM shop.items",
    "SELECT placed_on FROM shop.items",
    "SELECT id FROM shop.item",
    "SELECT `id` FROM shop.items",
    "SELECT year(placed_on) FROM shop.orders LIMIT 1",
    "SELECT id, count(*) FROM shop.items",
    "SELECT id FROM shop.items LIMIT 1, 2",
    "SELECT 1 / 0",
    "SELECT 1 / (id - 2) FROM shop.items",
]
NON_ASCII = [
    "SELECT '{word}', id FROM shop.items",
    "SELECT '{word}'::int",
    'SELECT "{word}" FROM shop.people',
    "SELECT grosse FROM shop.people",
    "SELECT * FROM shop.people",
    "SELECT {foreign}",
    "SELECT {foreign}::int",
]
UNCONVERTIBLE = [
    "SELECT {foreign}::int, 1" + "+1" * 10_000,
    "SELECT shout({foreign})",
    r'SELECT 1 AS U&"\20AC\0416"',
    f"SELECT '{INVALID_BYTE * 2}'",
]
HUGE = [
    "SELECT repeat('{word}', {big})::int",
    "SELECT repeat({foreign}, {big} + id)::int FROM shop.items",
    "SELECT shout(repeat('{word}', {big}))",
    "SELECT repeat('x', {big})",
    "SELECT " + "nope, " * 1_000 + "1 FROM shop.items",
]
OVER_A_LIMIT = [
    "SELECT length(string_agg(repeat('x', 9999), '')) FROM shop.orders",
    "SELECT id FROM shop.orders WHERE id + 0 <= 20 AND id * 0 = 0 AND id - id = 0",
    "SELECT repeat('x', 1000) FROM shop.items",
    "SELECT length('" + "x" * 5_000 + "')",
]
ASLEEP = ["SELECT pg_sleep(5)", "SELECT pg_sleep(5) FROM shop.items", "SELECT slow_constant()"]
# Roles with lab.WORKERS_ONLY run these in parallel.
SCANS = ["SELECT count(*) FROM shop.orders", "SELECT max(fail_in_worker(id)) FROM shop.orders"]
ABOUT_GUARD = ["SELECT guard.describe()", "SELECT guard.describe('{word}', true)", "SELECT guard.search('{word}')"]

# More than a socket's buffer holds.
LONG_RESULT = "SELECT repeat('x', 900), id FROM shop.orders LIMIT 1000"

# Groups of templates, and their weights.
Mix = list[tuple[list[str], int]]
ANY_QUERY: Mix = [
    (QUICK, 80),
    (CATALOG, 10),
    (REFUSED, 16),
    (WRONG, 24),
    (NON_ASCII, 16),
    (OVER_A_LIMIT, 8),
    (ASLEEP, 2),
    ([ENDLESS], 1),
]
ANY_STATEMENT: Mix = [
    *ANY_QUERY,
    (HOUSEKEEPING, 20),
    (COMMANDS, 8),
    (UNCONVERTIBLE, 8),
    (ABOUT_GUARD, 4),
    (HUGE, 4),
    (SCANS, 6),
]
ONE_OF_SEVERAL: Mix = [
    (CATALOG, 12),
    (HOUSEKEEPING, 8),
    (["SELECT 1 / (count(*) * 0) FROM pg_am", "SELECT nope FROM pg_am", "SELECT FROM FROM"], 2),
    (QUICK + REFUSED + COMMANDS, 2),
]

WORDS = ["plain", "größe", "été", "таблица", "名前", "表", "🐘"]


class Statements:
    """Draws marked statements that a client with this codec can send."""

    def __init__(self, chance: Random, codec: str) -> None:
        self._chance = chance
        self._words = [word for word in WORDS if word.encode(codec, "ignore").decode(codec) == word]

    def _group(self, mix: Mix) -> list[str]:
        return self._chance.choices([group for group, _ in mix], [weight for _, weight in mix])[0]

    def text(self, templates: list[str]) -> str:
        return self._chance.choice(templates).format(
            n=self._chance.randint(1, 5),
            big=self._chance.choice([3_000, 30_000, 100_000]),
            word=self._chance.choice(self._words),
            foreign=r"U&'\20AC\0416\+01F418'",
        )

    def of(self, templates: list[str]) -> Statement:
        return marked(self.text(templates), Kind.HOUSEKEEPING if templates is HOUSEKEEPING else Kind.QUERY)

    def query_text(self) -> str:
        """One to put under EXPLAIN, PREPARE, DECLARE or guard.validate."""
        return self.text(self._group(ANY_QUERY))

    def for_one_message(self) -> list[Statement]:
        return [self.of(self._group(ONE_OF_SEVERAL)) for _ in range(self._chance.randint(2, 6))]

    def any(self) -> Statement:
        roll = self._chance.random()
        if roll < 0.08:
            return marked(f"SELECT guard.validate($text${self.query_text()}$text$)")
        if roll < 0.12:
            return marked(f"EXPLAIN {self._chance.choice(['', 'ANALYZE'])} {self.query_text()}", Kind.WRAPPED_QUERY)
        return self.of(self._group(ANY_STATEMENT))
