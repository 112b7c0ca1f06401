"""pandas and numpy parse, compare and hash without the interpreter's lock."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_MAX_THREADS = 4
_T = TypeVar("_T")


def in_threads(job: Callable[[Any], _T], items: Collection[Any]) -> list[_T]:
    if len(items) < 2:
        return list(map(job, items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return list(pool.map(job, items))
