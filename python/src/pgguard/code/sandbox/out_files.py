"""Reads /out after the last process has ended, so nothing can change under the reader."""

# pathlib takes no descriptors.
# ruff: noqa: PTH123, PTH208

import os
import stat
from collections.abc import Iterator

from pgguard.code.policy import Limits
from pgguard.code.sandbox import exceeded
from pgguard.outcome import Problem

_MAX_DEPTH = 8


def read_out_files(folder: int, limits: Limits) -> tuple[list[Problem], dict[str, bytes]]:
    """Leaves out links, special files, odd names and what lies too deep."""
    os.fchmod(folder, 0o700)
    files, room = {}, limits.disk
    for path, size in _regular_files(folder, ""):
        # Sparse files and hard links are larger here than in the folder.
        if (room := room - size) < 0:
            return [exceeded.disk(limits, "/out")], {}
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file:
            files[path] = file.read(size)
    return [], files


def _regular_files(root: int, prefix: str) -> Iterator[tuple[str, int]]:
    folder = os.open(prefix or ".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=root)
    try:
        names = sorted(filter(_is_ordinary, os.listdir(folder)))
    finally:
        os.close(folder)
    for path in (prefix + name for name in names):
        found = os.stat(path, dir_fd=root, follow_symlinks=False)
        # The script may have taken the permissions away.
        if stat.S_ISREG(found.st_mode):
            os.chmod(path, 0o644, dir_fd=root)
            yield path, found.st_size
        elif stat.S_ISDIR(found.st_mode) and path.count("/") < _MAX_DEPTH:
            os.chmod(path, 0o755, dir_fd=root)
            yield from _regular_files(root, f"{path}/")


def _is_ordinary(name: str) -> bool:
    """Not hidden, not like an option, and safe to show."""
    return name.isprintable() and name == name.strip() and name[0] not in ".-" and "\\" not in name
