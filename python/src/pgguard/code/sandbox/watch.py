"""Adds up what all the sandbox's processes use. A resource limit binds only one process."""

# pathlib takes no descriptors.
# ruff: noqa: PTH208

import os
import re

from pgguard.code.policy import KB, Limits
from pgguard.code.sandbox import exceeded
from pgguard.code.sandbox.bubblewrap import Bubblewrap
from pgguard.outcome import Problem

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
# Pages of files are left out: the kernel can drop them, and those of /out and /tmp have their own limit.
_MEMORY_LINES = re.compile(rb"^(?:RssAnon|VmPTE|VmSwap|HugetlbPages):\s+(\d+) kB", re.MULTILINE)
# Positions in /proc/PID/stat, counted from the field after the name.
_OWN_TICKS, _REAPED_TICKS, _THREADS, _START_TIME = slice(11, 13), slice(13, 15), 17, 19


class Watch:
    def __init__(self, sandbox: Bubblewrap, limits: Limits) -> None:
        self._proc, self._folders, self._limits = sandbox.proc_folder, sandbox.folders, limits
        self._ticks_seen: dict[tuple[str, bytes], int] = {}

    def look(self) -> list[Problem]:
        """The limits that are passed at this moment."""
        tasks = memory = ticks = 0
        for pid in filter(str.isdigit, os.listdir(self._proc)):
            try:
                fields = self._read(f"{pid}/stat").rpartition(b")")[2].split()
                memory += self._memory(pid, int(fields[_THREADS]))
            except (FileNotFoundError, ProcessLookupError):
                continue
            tasks += int(fields[_THREADS])
            self._ticks_seen[pid, fields[_START_TIME]] = own = sum(map(int, fields[_OWN_TICKS]))
            ticks += own + sum(map(int, fields[_REAPED_TICKS]))

        limits, problems = self._limits, []
        # The first process is ours.
        if tasks - 1 > limits.processes:
            problems.append(exceeded.processes(limits))
        if memory > limits.memory:
            problems.append(exceeded.memory(limits))
        # The time of a child that nobody waits for is added to no parent's.
        if max(ticks, sum(self._ticks_seen.values())) > limits.cpu * _TICKS_PER_SECOND:
            problems.append(exceeded.cpu(limits))
        for folder, descriptor in self._folders.items():
            usage = os.fstatvfs(descriptor)
            if usage.f_bfree == 0:
                problems.append(exceeded.disk(limits, folder))
            elif usage.f_files - usage.f_ffree - 1 > exceeded.MAX_FILES:
                problems.append(exceeded.files(folder))
        return problems

    def _memory(self, pid: str, threads: int) -> int:
        sizes = _MEMORY_LINES.findall(self._read(f"{pid}/status"))
        if not sizes and threads > 1:
            # The main thread has ended, and only the others show the memory.
            folder = os.open(f"{pid}/task", os.O_RDONLY, dir_fd=self._proc)
            try:
                sizes = _MEMORY_LINES.findall(self._read(f"{pid}/task/{os.listdir(folder)[:2][-1]}/status"))
            except IndexError:
                return 0
            finally:
                os.close(folder)
        return sum(map(int, sizes)) * KB

    def _read(self, path: str) -> bytes:
        descriptor = os.open(path, os.O_RDONLY, dir_fd=self._proc)
        try:
            return os.read(descriptor, 64 * KB)
        finally:
            os.close(descriptor)
