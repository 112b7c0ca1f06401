"""What the sandbox sees, as arguments for bubblewrap."""

import os
import resource
import stat
from contextlib import ExitStack
from pathlib import Path

from pgguard.errors import PgGuardError

WRITABLE_FOLDERS = ("/out", "/tmp")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_MAX_COPIED_PROGRAM = 256 * 1024


def find_program(name: str) -> str | None:
    """The system's copy comes first: one in a home folder is often a wrapper that needs more of the host."""
    for folder in f"{SYSTEM_PATH}:{os.environ.get('PATH', '')}".split(":"):
        path = f"{folder}/{name}"
        if folder.startswith("/") and os.access(path, os.X_OK) and Path(path).is_file():
            return path
    return None


def is_real_root() -> bool:
    """The root of a rootless container is an ordinary user to the kernel."""
    if os.getuid() != 0:
        return False
    id_map = Path("/proc/self/uid_map")
    return not id_map.exists() or id_map.read_text().split()[:2] == ["0", "0"]


def require_input_name(name: str) -> None:
    if name in ("", ".", "..") or "/" in name or "\0" in name or len(os.fsencode(name)) > 255:
        raise PgGuardError(f"{name!r} cannot name an input: it must be a file's name without a folder")


class Mounts:
    """Starts with the devices, the writable folders, and the system's shared libraries and time zones."""

    def __init__(self, cleanup: ExitStack, disk: int) -> None:
        self._cleanup = cleanup
        self.descriptors: list[int] = []
        self.arguments = ["--proc", "/proc", "--dir", "/data", "--dir", "/run", "--dir", "/dev/shm"]
        # Only shell gets /dev/zero: Python could map it, as shared memory that nothing counts.
        for device in "/dev/null", "/dev/random", "/dev/urandom":
            self.arguments += ["--dev-bind", device, device]
        for name, target in ("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2"):
            self.arguments += ["--symlink", f"/proc/self/fd{target}", f"/dev/{name}"]
        # The spare page tells a folder that went over the limit from one that just reached it.
        for folder in WRITABLE_FOLDERS:
            self.arguments += ["--perms", "0777", "--size", str(disk + resource.getpagesize()), "--tmpfs", folder]
        self._add_libraries()

    def bind(self, source: str | Path, target: str | None = None) -> None:
        """Read-only, and only if the host has it."""
        target = target or str(source)
        # The folders that bubblewrap makes by itself may be closed to other users.
        self.arguments += ["--dir", str(Path(target).parent), "--ro-bind-try", str(source), target]

    def add_program(self, source: str, target: str) -> None:
        """A small one is copied: each mount makes bubblewrap read the whole table of mounts."""
        if Path(source).stat().st_size > _MAX_COPIED_PROGRAM or not os.access(source, os.R_OK):
            self.bind(source, target)
            return
        descriptor = os.open(source, os.O_RDONLY)
        self._cleanup.callback(os.close, descriptor)
        self.descriptors.append(descriptor)
        self._copy(descriptor, target, "0555")

    def hide(self, folder: str) -> None:
        self.arguments += ["--tmpfs", folder, "--remount-ro", folder]

    def add_text(self, target: str, text: str) -> None:
        self._copy(self.pass_data(text.encode(errors="backslashreplace")), target)

    def pass_data(self, data: bytes) -> int:
        """A descriptor from which bubblewrap can read `data`. Nothing touches the host's disk."""
        descriptor = os.memfd_create("pgguard")
        self._cleanup.callback(os.close, descriptor)
        with open(descriptor, "wb", closefd=False) as file:
            file.write(data)
            file.seek(0)
        self.descriptors.append(descriptor)
        return descriptor

    def add_input(self, name: str, path: Path | bytes) -> None:
        """From a file, or with this content."""
        require_input_name(name)
        if isinstance(path, bytes):
            self._copy(self.pass_data(path), f"/data/{name}")
            return
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError as error:
            raise PgGuardError(f"{path}: {error.strerror}") from None
        self._cleanup.callback(os.close, descriptor)
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            raise PgGuardError(f"{path}: an input must be a regular file")

        # Root's scripts run as another user, who could not read a private file.
        if is_real_root() and not mode & stat.S_IROTH:
            self.descriptors.append(descriptor)
            self._copy(descriptor, f"/data/{name}")
        else:
            self.arguments += ["--ro-bind", os.path.realpath(path), f"/data/{name}"]

    def _copy(self, descriptor: int, target: str, mode: str = "0444") -> None:
        self.arguments += ["--perms", mode, "--file", str(descriptor), target]

    def _add_libraries(self) -> None:
        multiarch = f"{os.uname().machine}-linux-gnu"
        for folder in Path("/lib"), Path("/lib64"), Path("/usr/lib"), Path("/usr/lib64"):
            if folder.is_symlink():
                self.arguments += ["--symlink", str(folder.readlink()), str(folder)]
            elif (folder / multiarch).is_dir():
                for path in folder / multiarch, *folder.glob("ld-*"):
                    self.bind(path)
            elif folder.name == "lib64" or any(folder.glob("libc.*so*")):
                self.bind(folder)
        for shared in "/etc/ld.so.cache", "/usr/lib/locale/C.utf8", "/usr/share/zoneinfo":
            self.bind(shared)
