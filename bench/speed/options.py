"""What the command line tells each row."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    corpora: Path | None
    profiles: Path | None
