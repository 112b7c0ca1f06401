"""Which paths a script may name, in either language."""

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from pgguard.code.findings import Findings, shortened

# Stands for a part of a text that is known only at run time. No path holds it.
UNKNOWN = "\0"
LONGEST_PATH = 4096

_STREAMS = re.compile(r"/dev/(null|stdin|stdout|stderr|fd/\d+)")
_URL = re.compile(r"[a-zA-Z][\w+.-]*(://|::)|file:")
_INPUTS_NAMED = 10


class PathJudge:
    """Is told every path that a script reads or writes, and then `finish`. It may write in the `folders`."""

    def __init__(self, inputs: Collection[str], findings: Findings, folders: Collection[str] = ("/out",)) -> None:
        self._folders = folders
        self._inputs = sorted(f"/data/{name}" for name in inputs)
        self._findings = findings
        self._written: set[str] = set()
        self._writes_unknown_files = False
        self._read_from_out: list[tuple[str, str, int]] = []

    def read(self, path: str, line: int, *, must_exist: bool = True, is_glob: bool = False) -> None:
        place = _absolute(path)
        if place is None or _STREAMS.fullmatch(place):
            return
        if self._may_be_writable(place):
            if must_exist and not is_glob and UNKNOWN not in place and place not in self._folders:
                self._read_from_out.append((place, path, line))
        elif not _may_be_within(place, "/data"):
            self._refuse(path, line, "is outside the inputs and the output folder", self._input_advice(path))
        elif must_exist and not self._may_be_input(place, is_glob):
            self._refuse(path, line, "is not an input", self._input_advice(path))

    def write(self, path: str, line: int) -> None:
        place = _absolute(path)
        if place is None or UNKNOWN in place:
            self.write_unknown_files()
        if place is None or _STREAMS.fullmatch(place):
            return
        if self._may_be_writable(place):
            # numpy adds these endings.
            self._written |= {place, f"{place}.npy", f"{place}.npz"}
            return
        complaint = "is read-only" if _may_be_within(place, "/data") else "is outside the output folder"
        name = posixpath.basename(place)
        self._refuse(path, line, complaint, f"write to /out/{_shown(name) if name else 'NAME'} instead")

    def write_unknown_files(self) -> None:
        self._writes_unknown_files = True

    def finish(self) -> None:
        """The folders start empty, so to read what nothing writes is to look for an input in the wrong place."""
        for place, path, line in self._read_from_out:
            if place not in self._written and not self._writes_unknown_files:
                self._refuse(path, line, "is not an input, and the script does not write it", self._input_advice(path))

    def _may_be_writable(self, place: str) -> bool:
        return any(_may_be_within(place, folder) for folder in self._folders)

    def _may_be_input(self, place: str, is_glob: bool) -> bool:
        if place == "/data" or place in self._inputs:
            return True
        if UNKNOWN in place:
            return any(each.startswith(place.partition(UNKNOWN)[0]) for each in self._inputs)
        return is_glob and any(fnmatchcase(each, place.replace("[^", "[!")) or "[:" in place for each in self._inputs)

    def _input_advice(self, path: str) -> str:
        if not self._inputs:
            return "this run has no input files, so do without one"
        name = posixpath.basename(path).casefold()
        meant = [each for each in self._inputs if posixpath.basename(each).casefold() == name] or self._inputs
        return f"read {' or '.join(meant[:_INPUTS_NAMED])} instead"

    def _refuse(self, path: str, line: int, complaint: str, fix: str) -> None:
        self._findings.add("path_not_allowed", line, _shown(path), complaint, fix)


def _shown(path: str) -> str:
    return shortened(path.replace(UNKNOWN, "*"))


def _absolute(path: str) -> str | None:
    """None if the path could be anywhere. A URL or a home folder stays as it is, and so lies within no folder."""
    if path.startswith(UNKNOWN):
        return None
    if _URL.match(path) or path.startswith("~"):
        return path
    return "/" + posixpath.normpath(posixpath.join("/out", path[:LONGEST_PATH])).lstrip("/")


def _may_be_within(place: str, folder: str) -> bool:
    known, unknown, _ = place.partition(UNKNOWN)
    return place == folder or known.startswith(folder + "/") or (bool(unknown) and folder.startswith(known))
