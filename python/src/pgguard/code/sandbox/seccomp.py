"""The system-call filter, as classic BPF. It closes what namespaces leave open and what the watch cannot count."""

import errno
import struct

MACHINES = ("x86_64", "aarch64")

# Each pair is in the order of MACHINES.
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_CLONE, _MMAP, _MREMAP, _PRCTL, _SOCKET = (56, 220), (9, 222), (25, 216), (157, 167), (41, 198)
_ABSENT_CALLS = {
    # New namespaces. The flags of clone3 are out of a filter's sight, and libc falls back to clone.
    "unshare": (272, 97),
    "setns": (308, 268),
    "clone3": (435, 435),
    # Memory that belongs to no process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "socketpair": (53, 199),
    "vmsplice": (278, 75),
    "io_setup": (206, 0),
    # No namespace confines the keyrings.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # Large parts of the kernel that no calculation needs.
    "io_uring_setup": (425, 425),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "ptrace": (101, 117),
    "syslog": (103, 116),
}

_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16
_ALLOW, _KILL, _FAIL = 0x7FFF0000, 0x80000000, 0x00050000
_X32_BIT, _CLONE_NEWUSER = 0x40000000, 0x10000000
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_NORESERVE, _PROT_WRITE = 0x1, 0x20, 0x4000, 0x2
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 1, 4


def build_filter(machine: str, memory: int) -> bytes:
    """One allocation above `memory` kills with SIGSYS, which a script cannot catch as it could an error."""
    column = MACHINES.index(machine)
    absent, forbidden, allow = _return(_FAIL | errno.ENOSYS), _return(_FAIL | errno.EPERM), _return(_ALLOW)

    clone = _argument(0) + _when(_IF_ANY_BIT, _CLONE_NEWUSER, forbidden) + allow
    # With these options a process could outlive the parent, or hide from its watch.
    prctl = _argument(0) + _when(_IF_EQUAL, _PR_SET_PDEATHSIG, forbidden)
    prctl += _when(_IF_EQUAL, _PR_SET_DUMPABLE, forbidden) + allow
    # Anonymous shared pages stay in memory after they have left a process's count. A file's are bounded by its folder.
    shared = _when(_IF_ANY_BIT, _MAP_ANONYMOUS, _return(_FAIL | errno.ENODEV)) + allow
    mmap = _argument(3) + _when(_IF_ANY_BIT, _MAP_SHARED, shared)
    mmap += _when(_IF_ANY_BIT, _MAP_NORESERVE, allow)
    mmap += _argument(2) + _when(_IF_ANY_BIT, _PROT_WRITE, _kill_above(1, memory)) + allow

    program = [_step(_LOAD, _ARCH), _step(_IF_EQUAL, _AUDIT_ARCH[column], skip_if_true=1), *absent]
    program += [_step(_LOAD, _NUMBER), *_when(_IF_ANY_BIT, _X32_BIT, absent)]
    for numbers in _ABSENT_CALLS.values():
        program += _when(_IF_EQUAL, numbers[column], absent)
    # A network namespace does not confine every family (vsock).
    program += _when(_IF_EQUAL, _SOCKET[column], _return(_FAIL | errno.ENETUNREACH))
    for numbers, steps in (_CLONE, clone), (_PRCTL, prctl), (_MMAP, mmap), (_MREMAP, _kill_above(2, memory)):
        program += _when(_IF_EQUAL, numbers[column], steps)
    return b"".join(program + allow)


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)


def _return(action: int) -> list[bytes]:
    return [_step(_RETURN, action)]


def _when(test: int, value: int, steps: list[bytes]) -> list[bytes]:
    return [_step(test, value, skip_if_false=len(steps)), *steps]


def _argument(index: int, *, high_half: bool = False) -> list[bytes]:
    return [_step(_LOAD, _ARGUMENTS + 8 * index + 4 * high_half)]


def _kill_above(index: int, limit: int) -> list[bytes]:
    high, low = divmod(limit, 2**32)
    steps = _argument(index, high_half=True) + _when(_IF_ABOVE, high, _return(_KILL))
    steps += _when(_IF_EQUAL, high, _argument(index) + _when(_IF_ABOVE, low, _return(_KILL)))
    return steps + _return(_ALLOW)
