"""What generated code may use, and how much. The TOML form is shown in policies/code.toml."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pgguard import PgGuardError
from pgguard.decoding import decode

KB, MB, GB = 2**10, 2**20, 2**30
MAX_POLICY_BYTES = MB

_IMPORTS = """__future__ bisect calendar collections copy csv dataclasses datetime decimal difflib enum fractions
    functools heapq io itertools json math numbers numpy operator pandas pprint random re statistics string textwrap
    time typing unicodedata warnings zoneinfo"""
_BINARIES = """awk basename cat column comm cut date dirname expr fold grep head iconv join ls nl paste rev sed seq
    sort tac tail tee tr uniq wc"""

CHART_IMPORTS = frozenset(["dateutil", "matplotlib", "mpl_toolkits", "openpyxl", "scipy"])

# A cell of two bytes becomes a number of eight, which pandas copies once.
_MEMORY_FOR_A_BYTE = 8

_SIZE_UNITS = {"b": 1, "kb": KB, "mb": MB, "gb": GB}
_TIME_UNITS = {"ms": 0.001, "s": 1, "min": 60}
_NAME_FORMS = {"imports": r"[^\W\d]\w*(\.[^\W\d]\w*)*", "binaries": r"\w[\w.+-]*"}


@dataclass(frozen=True)
class Limits:
    """Times are in seconds and sizes in bytes."""

    timeout: float = 30
    cpu: float = 30
    memory: int = 2 * GB
    processes: int = 32
    output: int = MB
    disk: int = 64 * MB
    code: int = 256 * KB
    input: int = 256 * MB

    @property
    def largest_input(self) -> int:
        """The largest table that the assistant takes. One that is larger than this might not fit in memory."""
        return min(self.input, max(self.memory // _MEMORY_FOR_A_BYTE, 32 * MB))


@dataclass(frozen=True)
class Policy:
    imports: frozenset[str] = frozenset(_IMPORTS.split())
    binaries: frozenset[str] = frozenset(_BINARIES.split())
    limits: Limits = field(default_factory=Limits)

    @classmethod
    def charts(cls) -> Self:
        """The default policy, with the packages of the extra [charts]. It is policies/charts.toml."""
        return cls().extended(CHART_IMPORTS)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """What the file leaves out keeps its default."""
        import tomllib  # slow to import, and most runs have no policy file

        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_POLICY_BYTES + 1)
            if len(data) > MAX_POLICY_BYTES:
                raise ValueError("a policy may be 1 MB at most")
            return cls._from_toml(tomllib.loads(decode(data, str(path))))
        except OSError as error:
            raise PgGuardError(f"{path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise PgGuardError(f"{path}: {error}") from None

    @classmethod
    def _from_toml(cls, document: Mapping[str, Any]) -> Self:
        keys = {"python": ["imports"], "shell": ["binaries"], "limits": [each.name for each in fields(Limits)]}
        _require_known(document, keys, "")
        for section, table in document.items():
            if not isinstance(table, dict):
                raise ValueError(f"{section} must be a table, as in [{section}]")
            _require_known(table, keys[section], f"{section}.")

        lists = document.get("python", {}) | document.get("shell", {})
        names: dict[str, Any] = {key: _names(key, value) for key, value in lists.items()}
        limits = {key: _limit(key, value) for key, value in document.get("limits", {}).items()}
        return cls(**names, limits=Limits(**limits))

    def extended(
        self, imports: Collection[str] = (), binaries: Collection[str] = (), timeout: float | None = None
    ) -> Self:
        """With more names, or another time limit. A CPU limit that was no tighter than the time limit follows it."""
        limits = self.limits
        try:
            if timeout is not None:
                cpu = limits.cpu if limits.cpu < limits.timeout else max(limits.cpu, timeout)
                limits = replace(limits, timeout=_limit("timeout", timeout), cpu=cpu)
            more_imports, more_binaries = _names("imports", list(imports)), _names("binaries", list(binaries))
        except ValueError as error:
            raise PgGuardError(error) from None
        return replace(self, imports=self.imports | more_imports, binaries=self.binaries | more_binaries, limits=limits)


def _require_known(table: Collection[str], known: Collection[str], prefix: str) -> None:
    if unknown := [prefix + key for key in table if key not in known]:
        raise ValueError(f"unknown key {', '.join(unknown)}; the keys here are {', '.join(known)}")


def _names(key: str, value: object) -> frozenset[str]:
    if not isinstance(value, list):
        raise ValueError(f'{key} must be a list, as in ["a", "b"]')
    for name in value:
        if not isinstance(name, str) or not re.fullmatch(_NAME_FORMS[key], name):
            raise ValueError(f"{key} takes bare names, and {name!r} is not one")
    return frozenset(value)


def _limit(key: str, value: object) -> Any:
    is_time = key in ("timeout", "cpu")
    units: Mapping[str, float] = _TIME_UNITS if is_time else {} if key == "processes" else _SIZE_UNITS
    number = math.nan
    if isinstance(value, str):
        parts = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", value.lower().replace("ib", "b"))
        if parts and parts[2] in units:
            number = float(parts[1]) * units[parts[2]]
    # A bare number for a size could be meant as bytes or as megabytes.
    elif isinstance(value, int | float) and not isinstance(value, bool) and units is not _SIZE_UNITS:
        number = value

    if is_time and 0 < number <= 86400:
        return number
    if not is_time and 1 <= number <= 2**50 and (units or number == int(number)):
        return int(number)
    if is_time:
        wanted = 'a time of up to a day, such as "30s"'
    else:
        wanted = 'a size such as "512MB"' if units else "a whole number from 1"
    raise ValueError(f"limits.{key} must be {wanted}, not {value!r}")
