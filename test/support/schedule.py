"""The order in which parallel workers take the test files, so that no long one is left to run alone at the end."""

from pathlib import PurePath
from zlib import crc32

import pytest
from xdist.scheduler import LoadFileScheduling  # type: ignore[import-untyped]

# These go first, in this order. Each is dealt out in so many parts, and each part starts the file's clusters anew.
LONG_FILES = {
    "test_lag.py": 3,
    "test_doctor.py": 1,
    "test_trace_command.py": 1,
    "test_code_spreadsheets.py": 1,
    "test_policy_plan.py": 1,
    "test_quotas.py": 1,
    "test_mcp.py": 1,
    "test_logical_replica.py": 1,
    "test_masks_property.py": 1,
    "test_time_limits.py": 1,
}


def _file(nodeid: str) -> str:
    return PurePath(nodeid.partition("::")[0]).name


def _rank(nodeid: str) -> int:
    return [*LONG_FILES, _file(nodeid)].index(_file(nodeid))


class _Scheduling(LoadFileScheduling):  # type: ignore[misc]
    def _split_scope(self, nodeid: str) -> str:
        part = crc32(nodeid.encode()) % LONG_FILES.get(_file(nodeid), 1)
        return f"{nodeid.partition('::')[0]} {part}"


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: _rank(item.nodeid))


def pytest_xdist_make_scheduler(config: pytest.Config, log: object) -> LoadFileScheduling:
    config.option.loadscopereorder = False
    return _Scheduling(config, log)
