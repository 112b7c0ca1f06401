"""One JSON line for each run."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pgguard import PgGuardError, dumps


class Trace:
    def __init__(self, path: str | Path) -> None:
        """Fails now if the file cannot be written, so that nothing runs untraced."""
        self._path = Path(path)
        self._write(b"")

    def append(self, **fields: Any) -> None:
        self._write(dumps({"at": datetime.now(UTC), **fields}, ascii_only=True).encode() + b"\n")

    def _write(self, line: bytes) -> None:
        try:
            # One appending write keeps the lines of several processes apart.
            with open(self._path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                if file.write(line) != len(line):
                    raise PgGuardError(f"cannot write the trace {self._path}: the disk is full")
        except OSError as error:
            raise PgGuardError(f"cannot write the trace {self._path}: {error.strerror}") from None
