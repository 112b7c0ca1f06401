"""Reads PostgreSQL's values without the losses of psycopg's defaults."""

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Loader
from psycopg.pq import Format
from psycopg.types.string import TextLoader

from pgguard.values import Json

# timedelta has no months, and psycopg's ranges and records do not print as SQL's.
_AS_TEXT = ["interval", "record", "inet", "cidr"] + [
    f"{base}{kind}" for base in ("int4", "int8", "num", "date", "ts", "tstz") for kind in ("range", "multirange")
]
_WHERE_PYTHON_CAN = ["date", "time", "timetz", "timestamp", "timestamptz"]


class _JsonLoader(Loader):
    def load(self, data: Buffer) -> Json:
        return Json(str(data, "utf8"))


class _CalendarLoader(Loader):
    """Falls back on the text for infinity, 24:00, and years before 1 or after 9999."""

    def __init__(self, oid: int, context: psycopg.abc.AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> object:
        try:
            return self._usual.load(data)
        except (psycopg.DataError, NotImplementedError):
            return str(data, "utf8")


def faithful_adapters() -> AdaptersMap:
    adapters = AdaptersMap(psycopg.adapters)
    for name in _AS_TEXT:
        adapters.register_loader(name, TextLoader)
    for name in _WHERE_PYTHON_CAN:
        adapters.register_loader(name, _CalendarLoader)
    for name in ("json", "jsonb"):
        adapters.register_loader(name, _JsonLoader)
    return adapters
