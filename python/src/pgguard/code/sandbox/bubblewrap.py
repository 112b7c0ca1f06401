"""The life of one sandbox. Its first process is a small shell script that sets the limits and reaps."""

import fcntl
import json
import math
import os
import resource
import select
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pgguard.code.policy import KB, Limits
from pgguard.code.sandbox import seccomp
from pgguard.code.sandbox.mounts import WRITABLE_FOLDERS, Mounts, find_program, is_real_root
from pgguard.errors import PgGuardError

_NOBODY = 65534
_START_SECONDS = 60
_MAX_OPEN_FILES = 256
# Scripts use the low descriptors for their own redirections.
_FIRST_PRIVATE_DESCRIPTOR = 20

_OPTIONS = """--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try
    --hostname sandbox --as-pid-1 --die-with-parent --new-session --cap-drop ALL --chdir /out"""

# It waits before the command, so that the parent can open the folders, and after it, for a last look at what is left.
_INIT = """
ulimit {ulimits} || exit
umask 022
echo >&{status} && read -r || exit
exec {{errors}}>&2 2>/dev/null
(exec -c {command} </dev/null 2>&$errors {{errors}}>&- {status}>&-)
echo $? >&{status}
read -r
"""


class IsolationUnavailable(PgGuardError):
    """No sandbox can be made here, so nothing was run."""


def require_program(name: str, package: str) -> str:
    if path := find_program(name):
        return path
    raise IsolationUnavailable(f"isolation needs {name}: install it, as with `apt install {package}`")


class Bubblewrap:
    """`cleanup` ends every process and closes every descriptor, which frees the writable folders."""

    def __init__(self, cleanup: ExitStack, limits: Limits) -> None:
        self._cleanup, self._limits = cleanup, limits
        self._process: subprocess.Popen[bytes] | None = None
        self._init: int | None = None
        self._child_ends = cleanup.enter_context(ExitStack())
        self.stdout, self._stdout_writer = self._pipe()
        self.stderr, self._stderr_writer = self._pipe()
        self.report, self.report_writer = self._pipe()
        self.status, self._status_writer = self._pipe()
        # So that another user can open /dev/stdout and /dev/stderr.
        for descriptor in self.stdout, self.stderr:
            os.fchmod(descriptor, 0o622)

    @property
    def out_folder(self) -> int:
        return self.folders["/out"]

    def start(self, mounts: Mounts, command: list[str]) -> None:
        try:
            self._start(mounts, command)
        except OSError as error:
            raise self._unusable(str(error)) from None

    def stop(self) -> None:
        """Returns when no process is left: the kernel ends the others before it lets the first one go."""
        if self._process is None or self._process.returncode is not None:
            return
        if self._init is None:
            # Until its setup is over, the first process is in bubblewrap's group.
            os.killpg(self._process.pid, signal.SIGKILL)
        else:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init, signal.SIGKILL)
            # bubblewrap itself may be waiting for the map of users.
            with suppress(BrokenPipeError):
                os.write(self._proceed, b"\n")
        self._process.wait()

    def _start(self, mounts: Mounts, command: list[str]) -> None:
        bwrap, machine = shutil.which("bwrap"), os.uname().machine
        if bwrap is None:
            raise IsolationUnavailable("isolation needs bubblewrap: install it, as with `apt install bubblewrap`")
        if machine not in seccomp.MACHINES:
            raise IsolationUnavailable(f"isolation needs Linux on {' or '.join(seccomp.MACHINES)}, not {machine}")

        info, info_writer = self._pipe()
        proceed_reader, self._proceed = self._pipe(to_child=True)
        passed = [info_writer, self.report_writer, self._status_writer]
        options = [*_OPTIONS.split(), "--info-fd", str(info_writer)]
        options += ["--seccomp", str(mounts.pass_data(seccomp.build_filter(machine, self._limits.memory)))]
        mounts.arguments += ["--perms", "0700", "--dir", "/run/init"]
        mounts.bind(require_program("bash", "bash"), "/run/init/bash")

        # The kernel exempts root from the limit on processes, so root's scripts run as the user nobody.
        if as_root := is_real_root():
            mounts.bind(require_program("setpriv", "util-linux"), "/run/init/setpriv")
            options += ["--userns-block-fd", "0", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            drop = f"/run/init/setpriv --reuid {_NOBODY} --regid {_NOBODY} --clear-groups --inh-caps -all"
            command = [*drop.split(), *command]

        init = _INIT.format(ulimits=self._ulimits(), status=self._status_writer, command=shlex.join(command))
        self._cleanup.callback(self.stop)
        self._process = subprocess.Popen(
            [bwrap, *options, *mounts.arguments, "--remount-ro", "/", "/run/init/bash", "--norc", "-c", init],
            stdin=proceed_reader,
            stdout=self._stdout_writer,
            stderr=self._stderr_writer,
            pass_fds=passed + mounts.descriptors,
            env={},
            start_new_session=True,
        )
        self._child_ends.close()

        pid = json.loads(self._read_until(info, b"}"))["child-pid"]
        self._init = os.pidfd_open(pid)
        self._cleanup.callback(os.close, self._init)
        self._cleanup.callback(self.stop)
        if as_root:
            _map_every_user(pid)
            os.write(self._proceed, b"\n")

        self._read_until(self.status, b"\n")
        self.proc_folder = self._open_folder(f"/proc/{pid}/root/proc")
        self.folders = {folder: self._open_folder(f"/proc/{pid}/root{folder}") for folder in WRITABLE_FOLDERS}
        os.write(self._proceed, b"\n")

    def _ulimits(self) -> str:
        """Most lie above the policy's limit, so that the watch sees it passed before a script sees an error."""
        limits = self._limits
        wanted = [
            ("-c", resource.RLIMIT_CORE, 0, KB),
            ("-t", resource.RLIMIT_CPU, math.ceil(limits.cpu) + 1, 1),
            ("-d", resource.RLIMIT_DATA, 2 * limits.memory, KB),
            # The kernel ignores this one, but sort sizes its buffer by it.
            ("-m", resource.RLIMIT_RSS, limits.memory // 2, KB),
            # One is the first process, and the rest must still be too many after the script's own has ended.
            ("-u", resource.RLIMIT_NPROC, limits.processes + 3, 1),
            ("-f", resource.RLIMIT_FSIZE, limits.disk, KB),
            ("-n", resource.RLIMIT_NOFILE, max(_MAX_OPEN_FILES, self._status_writer + 16), 1),
        ]
        words = []
        for option, kind, value, unit in wanted:
            ceiling = resource.getrlimit(kind)[1]
            allowed = math.ceil(value / unit)
            words.append(f"{option} {allowed if ceiling == resource.RLIM_INFINITY else min(allowed, ceiling // unit)}")
        return " ".join(words)

    def _pipe(self, *, to_child: bool = False) -> tuple[int, int]:
        reader, low_writer = os.pipe()
        (self._child_ends if to_child else self._cleanup).callback(os.close, reader)
        try:
            writer = fcntl.fcntl(low_writer, fcntl.F_DUPFD_CLOEXEC, _FIRST_PRIVATE_DESCRIPTOR)
        finally:
            os.close(low_writer)
        (self._cleanup if to_child else self._child_ends).callback(os.close, writer)
        return reader, writer

    def _open_folder(self, path: str) -> int:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        self._cleanup.callback(os.close, descriptor)
        return descriptor

    def _read_until(self, descriptor: int, end: bytes) -> bytes:
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        data, deadline = b"", time.monotonic() + _START_SECONDS
        while end not in data:
            if not poller.poll(max(0, deadline - time.monotonic()) * 1000):
                raise self._unusable(f"no answer within {_START_SECONDS} s")
            if not (chunk := os.read(descriptor, 4096)):
                raise self._unusable("it ended without a word")
            data += chunk
        return data

    def _unusable(self, reason: str) -> IsolationUnavailable:
        """bubblewrap's own words are preferred to `reason`."""
        self.stop()
        os.set_blocking(self.stderr, False)
        with suppress(BlockingIOError):
            reason = os.read(self.stderr, 1000).decode(errors="replace").strip() or reason
        return IsolationUnavailable(
            f"bubblewrap cannot make a sandbox here ({reason}): install bubblewrap 0.8 or later and enable user "
            "namespaces (sysctl user.max_user_namespaces, AppArmor, or a container's seccomp profile and masked /proc)"
        )


def _map_every_user(pid: int) -> None:
    """Each id stays itself, so that the setup reaches whatever root can, and the user nobody exists."""
    for name in "uid_map", "gid_map":
        ranges = map(str.split, Path("/proc/self", name).read_text().splitlines())
        Path(f"/proc/{pid}", name).write_text("".join(f"{first} {first} {count}\n" for first, _, count in ranges))
