"""Counts the instructions that one backend runs, on a server under callgrind."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from speed.servers import MARKER, Server
from speed.statements import send
from verdicts import Connection


class Counter:
    def __init__(self, server: Server, connection: Connection, profiles: Path | None) -> None:
        self.server = server
        self.connection = connection
        self.profiles = profiles
        # The first markers fill caches. The last shows what a marker itself costs.
        self.marker_cost = [self._mark() for _ in range(4)][-1]

    def _profile(self) -> Path:
        return self.server.last_profile(self.connection.info.backend_pid)

    def _mark(self) -> int:
        """The instructions since the last marker."""
        send(self.connection, f"SELECT {MARKER}()")
        total = re.search(rb"^totals: (\d+)", self._profile().read_bytes(), re.MULTILINE)
        if not total:
            raise RuntimeError(f"callgrind wrote no total in {self._profile()}")
        return int(total[1])

    def warm_up(self, work: Callable[[Connection], object]) -> None:
        work(self.connection)
        self._mark()

    def count(self, name: str, work: Callable[[Connection], object]) -> int:
        work(self.connection)
        instructions = self._mark() - self.marker_cost
        if self.profiles:
            self.profiles.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._profile(), self.profiles / re.sub(r"\W+", "-", name).strip("-"))
        return instructions
