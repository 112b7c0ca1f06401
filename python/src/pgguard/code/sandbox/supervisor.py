"""Collects a sandbox's output until its command ends or passes a limit, and then stops it."""

import os
import select
import signal
import time
from dataclasses import dataclass

from pgguard.code.policy import KB, Limits
from pgguard.code.sandbox import exceeded
from pgguard.code.sandbox.bubblewrap import Bubblewrap
from pgguard.code.sandbox.watch import Watch
from pgguard.escapes import blank_unprintable
from pgguard.outcome import Problem

_WATCH_SECONDS = 0.01
# Room for an error's text, however small the limit on output is.
REPORT_SPARE = 32 * KB
# A shell gives this plus the signal's number as the status of a killed command.
KILLED = 128


@dataclass(frozen=True)
class Run:
    """`problems` are passed limits. The rest comes from the script, and may be forged."""

    problems: list[Problem]
    status: int
    stdout: str
    stderr: str
    report: bytes


def supervise(sandbox: Bubblewrap, limits: Limits) -> Run:
    room = {sandbox.stdout: limits.output, sandbox.stderr: limits.output}
    room |= {sandbox.report: limits.output + REPORT_SPARE, sandbox.status: 0}
    received = {descriptor: bytearray() for descriptor in room}
    poller = select.poll()
    for descriptor in room:
        poller.register(descriptor, select.POLLIN)
    open_pipes = set(room)

    def receive(seconds: float) -> bool:
        ready = poller.poll(max(0, seconds) * 1000)
        for descriptor, _ in ready:
            received[descriptor] += (chunk := os.read(descriptor, 64 * KB))
            if not chunk or len(received[descriptor]) > room[descriptor]:
                poller.unregister(descriptor)
                open_pipes.remove(descriptor)
        return bool(ready)

    watch = Watch(sandbox, limits)
    problems: list[Problem] = []
    now = time.monotonic()
    deadline, next_look = now + limits.timeout, now + _WATCH_SECONDS
    while not problems and sandbox.status in open_pipes and all(len(received[fd]) <= room[fd] for fd in room):
        receive(min(next_look, deadline) - now)
        now = time.monotonic()
        if now >= deadline and sandbox.status in open_pipes:
            problems = [exceeded.timeout(limits)]
        elif now >= next_look or sandbox.status not in open_pipes:
            problems, next_look = watch.look(), now + _WATCH_SECONDS
    sandbox.stop()
    while receive(0):
        pass

    names = {sandbox.stdout: "the output", sandbox.stderr: "the error output", sandbox.report: "the result"}
    problems += [exceeded.output(limits, name) for fd, name in names.items() if len(received[fd]) > room[fd]]
    digits = received[sandbox.status][:3].strip()
    status = int(digits) if digits.isdigit() else KILLED + signal.SIGKILL
    stdout, stderr = (received[fd][: limits.output].decode(errors="replace") for fd in (sandbox.stdout, sandbox.stderr))
    return Run(problems or limit_behind(status, limits), status, stdout, stderr, bytes(received[sandbox.report]))


def limit_behind(status: int, limits: Limits) -> list[Problem]:
    """The limit, if any, for which the kernel ends a process with this status."""
    match status - KILLED:
        case signal.SIGSYS:
            return [exceeded.memory(limits)]
        case signal.SIGXFSZ:
            return [exceeded.disk(limits, "one file")]
    return []


def describe_status(status: int) -> str:
    if status - KILLED in set(signal.Signals):
        return f"was ended by {signal.Signals(status - KILLED).name}"
    return f"ended with status {status}"


def one_line(text: str) -> str:
    """A script's words, fit for a problem's message."""
    return " ".join(blank_unprintable(text[:1000]).split()).rstrip(".")
