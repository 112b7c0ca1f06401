"""The problem that each limit gives."""

from pgguard.code.policy import GB, KB, MB, Limits
from pgguard.outcome import Problem

# Each file costs kernel memory, which the size of a tmpfs does not count.
MAX_FILES = 10_000

NO_NETWORK, NO_NETWORK_FIX = "there is no network", "use only the inputs"


def size_in_words(count: int) -> str:
    for unit, name in (GB, "GB"), (MB, "MB"), (KB, "kB"):
        if count >= unit:
            return f"{count / unit:.4g} {name}"
    return f"{count} bytes"


def timeout(limits: Limits) -> Problem:
    message = f"the script ran for more than {limits.timeout:g} s"
    return Problem("timeout", message, "do less work, and look for a loop that never ends", limit=limits.timeout)


def cpu(limits: Limits) -> Problem:
    message = f"the script used more than {limits.cpu:g} s of CPU time"
    return Problem("cpu_exceeded", message, "do less work, and look for a loop that never ends", limit=limits.cpu)


def memory(limits: Limits) -> Problem:
    message = f"the script needed more than {size_in_words(limits.memory)} of memory"
    return Problem("memory_exceeded", message, "read fewer columns, or work in chunks", limit=limits.memory)


def processes(limits: Limits) -> Problem:
    message = f"the script had more than {limits.processes} processes and threads at once"
    return Problem("too_many_processes", message, "do the steps one after another", limit=limits.processes)


def output(limits: Limits, what: str) -> Problem:
    message = f"{what} is larger than {size_in_words(limits.output)}"
    return Problem("output_too_large", message, "aggregate, or keep only the first rows", limit=limits.output)


def disk(limits: Limits, folder: str) -> Problem:
    message = f"the script wrote more than {size_in_words(limits.disk)} to {folder}"
    return Problem("disk_exceeded", message, "write less", limit=limits.disk)


def files(folder: str) -> Problem:
    message = f"the script made more than {MAX_FILES} files in {folder}"
    return Problem("disk_exceeded", message, "write fewer files", limit=MAX_FILES)
