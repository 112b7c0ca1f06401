"""The sandbox holds with the check switched off. Every target is a file or a server that the test made."""

import os
import signal
import socket
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from cluster import wait_until
from isolated import User, rules
from pgguard import PgGuardError
from pgguard.code.isolation import IsolationUnavailable, run_isolated
from pgguard.code.policy import KB, MB, Limits, Policy


@pytest.fixture(scope="module", params=["root", "ordinary"])
def user(request):
    if request.param == "root" and os.getuid() != 0:
        pytest.skip("the tests do not run as root")
    with tempfile.TemporaryDirectory() as home:
        yield User(Path(home), switch=request.param == "ordinary" and os.getuid() == 0)


def errors_of(user, *statements, inputs=None):
    """For each statement, the name of the errno that it raises, or None."""
    code = f"""
import errno, mmap, os, socket
result = []
for statement in {statements!r}:
    try:
        exec(statement)
        result.append(None)
    except OSError as error:
        result.append(errno.errorcode[error.errno])
"""
    execution = user.run("python", code, inputs)
    assert execution.problems == []
    return execution.result


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in (command := path.read_bytes()):
                found.append(command)
    return found


def test_a_private_input_is_readable_and_nothing_beside_it(user):
    given, other = user.private_file("given", "a,b\n"), user.private_file("other", "secret")
    other.chmod(0o644)
    inputs = {"--my 'data'.csv": given}
    assert user.run("shell", "cat /data/*", inputs).result == "a,b\n"
    assert errors_of(user, f"open('{other}')", f"open('{given}')", inputs=inputs) == ["ENOENT"] * 2


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_only_out_and_tmp_are_writable(user, mode):
    given = user.private_file("given", "kept")
    given.chmod(mode)
    closed = ["/data/in", "/data/new", "/new", "/dev/new", "/dev/shm/new", "/run/script"]
    writes = [f"open('{path}', 'w')" for path in [*closed, "/out/new", "/tmp/new"]]
    *refused, out, tmp = errors_of(user, *writes, inputs={"in": given})
    assert set(refused) <= {"EROFS", "EACCES"}
    assert (out, tmp, given.read_text()) == (None, None, "kept")
    assert errors_of(user, "open('/out/new')", "open('/tmp/new')") == ["ENOENT"] * 2


def test_python_sees_little_of_the_host(user, monkeypatch):
    monkeypatch.setenv("MADE_BY_THE_TEST", "1")
    code = f"""
import os, sys, zoneinfo
result = dict(
    environment=sorted(os.environ),
    inherited=b"MADE_BY_THE_TEST" in open("/proc/self/environ", "rb").read(),
    etc=os.listdir("/etc"),
    visible=[path for path in ("/usr/bin/cat", "/usr/include", "/var", "/sys", {__file__!r}) if os.path.exists(path)],
    writable=[path for path in sys.path if os.path.exists(path) and not os.statvfs(path).f_flag & os.ST_RDONLY],
    processes=sum(name.isdigit() for name in os.listdir("/proc")),
    capabilities=[int(line.split()[1], 16) for line in open("/proc/self/status") if line.startswith("CapPrm")],
    root=os.getuid() == 0,
    session=os.getsid(0),
    stdin=sys.stdin.read(),
    zone=zoneinfo.ZoneInfo("Europe/Oslo").key,
)
"""
    assert user.run("python", code).result == {
        "environment": ["MPLBACKEND", "MPLCONFIGDIR", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"],
        "inherited": False,
        "etc": ["ld.so.cache"],
        "visible": [],
        "writable": [],
        "processes": 2,
        "capabilities": [0],
        "root": False,
        "session": 1,
        "stdin": "",
        "zone": "Europe/Oslo",
    }


def test_the_shell_has_only_the_listed_binaries():
    execution = run_isolated("shell", "ls /usr/bin; compgen -e", {}, Policy(binaries=frozenset({"ls"})))
    # bash makes the last two itself.
    assert execution.result.split() == ["bash", "ls", "LC_ALL", "PATH", "PWD", "SHLVL"]


def test_there_is_no_network(user):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert errors_of(user, f"socket.create_connection(('127.0.0.1', {port}))") == ["ENETUNREACH"]
        assert rules(user.run("shell", f"echo hello > /dev/tcp/127.0.0.1/{port}")) == ["runtime_error"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    namespace = user.run("python", "import os; result = os.readlink('/proc/self/ns/net')").result
    assert namespace.startswith("net:") and namespace != str(Path("/proc/self/ns/net").readlink())


def test_there_is_no_nested_namespace(user):
    [problem] = user.run("shell", "unshare --user ls", binaries=("unshare",)).problems
    assert "unshare failed" in problem.message


def test_there_is_no_memory_that_the_watch_cannot_count(user):
    system_v = "import ctypes\nif ctypes.CDLL(None, use_errno=True).shmget(0, 4096, 0o600) < 0:"
    system_v += " raise OSError(ctypes.get_errno(), '')"
    assert errors_of(user, "os.memfd_create('m')", system_v, "mmap.mmap(-1, 4096)") == ["ENOSYS", "ENOSYS", "ENODEV"]


DEAF = "import os, signal, time\nfor each in signal.SIGTERM, signal.SIGXCPU: signal.signal(each, signal.SIG_IGN)\n"
LIMIT_CASES = {
    "sleep": ("python", "time.sleep(600)", {"timeout": 0.2}, "timeout"),
    "closed pipes": ("python", "os.closerange(0, 256); time.sleep(600)", {"timeout": 0.2}, "timeout"),
    "spin": ("python", "while True: pass", {"cpu": 0.2}, "cpu_exceeded"),
    "short children that nobody waits for": (
        "python",
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)\nwhile True:\n"
        "  if not os.fork():\n    while time.process_time() < 0.1: pass\n    os._exit(0)\n"
        "  try: os.wait()\n  except OSError: pass",
        {"cpu": 0.3},
        "cpu_exceeded",
    ),
    "one allocation": ("python", "try: bytearray(2**33)\nexcept MemoryError: result = 1", {}, "memory_exceeded"),
    "growth": (
        "python",
        "kept = []\nwhile True:\n  try: kept.append(b'x' * 2**20)\n  except MemoryError: pass",
        {"memory": 48 * MB},
        "memory_exceeded",
    ),
    "memory of all": (
        "python",
        "os.fork(); os.fork(); kept = b'x' * 20 * 2**20; time.sleep(600)",
        {"memory": 48 * MB},
        "memory_exceeded",
    ),
    "threads": (
        "python",
        "import _thread\ntry:\n  for _ in range(50): _thread.start_new_thread(time.sleep, (600,))\n"
        "except RuntimeError: time.sleep(600)",
        {"processes": 4},
        "too_many_processes",
    ),
    "print": ("python", "while True: print('x' * 1000)", {}, "output_too_large"),
    "result": ("python", "result = range(10**12)", {"output": KB}, "output_too_large"),
    "stderr": ("shell", "cat /dev/zero >&2", {}, "output_too_large"),
    "one file": ("shell", "cat /dev/zero > big | cat", {"disk": MB}, "disk_exceeded"),
    "tmp": ("shell", "for i in 1 2 3; do head -c 500K /dev/zero >/tmp/$i || :; done", {"disk": MB}, "disk_exceeded"),
    "sparse": ("python", "for name in 'abc': open(name, 'w').truncate(2**19)", {"disk": MB}, "disk_exceeded"),
    "many files": ("shell", "for i in {0..10000}; do : > $i; done", {}, "disk_exceeded"),
    "awk": ("shell", "awk 'BEGIN { s = 1; while (1) s = s s }' | cat", {"memory": 32 * MB}, "memory_exceeded"),
}


@pytest.mark.parametrize("case", LIMIT_CASES)
def test_each_limit_is_its_own_problem(user, case):
    language, code, limits, rule = LIMIT_CASES[case]
    execution = user.run(language, DEAF + code if language == "python" else code, **limits)
    assert (rules(execution), execution.has_result, execution.files) == ([rule], False, {})
    assert max(len(execution.stdout), len(execution.stderr)) <= MB


def test_the_kernel_stops_forks_even_for_root(user):
    code = """
import os, time
try:
    for _ in range(50):
        if not os.fork():
            time.sleep(600)
        os.write(1, b".")
except OSError:
    result = 1
"""
    execution = user.run("python", code, processes=4)
    assert rules(execution) == ["too_many_processes"]
    assert len(execution.stdout) <= 6


def test_a_limit_may_be_reached(user):
    execution = user.run("shell", "head -c 1M /dev/zero > full; head -c 1K full", disk=MB, output=KB)
    assert (execution.problems, len(execution.result), len(execution.files["full"])) == ([], KB, MB)


def test_sort_spills_rather_than_passing_the_limit_on_memory():
    policy = Policy(limits=Limits(memory=24 * MB))
    assert run_isolated("shell", "seq 600000 > n; sort -r n | head -1", {}, policy).result == "99999\n"


MAKE_FILES = """
import os
os.makedirs("sub/closed")
for name in "café 1.csv", "sub/closed/a", "line\\nbreak", "-rf", ".hidden", "..\\\\up", b"\\xff":
    open(name, "w").write("x")
os.chmod("sub/closed/a", 0)
os.chmod("sub/closed", 0)
os.symlink("{secret}", "link")
os.symlink("{secret.parent}", "folder")
os.mkfifo("fifo")
left_open = open("unflushed", "w")
left_open.write("y")
"""


def test_only_regular_files_come_back(user):
    secret = user.private_file("secret", "of the host")
    files = user.run("python", MAKE_FILES.format(secret=secret)).files
    assert files == {"café 1.csv": b"x", "sub/closed/a": b"x", "unflushed": b"y"}
    assert user.run("shell", f"ln -s {secret} link; echo x > a", binaries=("ln",)).files == {"a": b"x\n"}


@pytest.mark.parametrize(("ending", "expected"), [("", []), ("wait", ["timeout"])])
def test_nothing_is_left(user, ending, expected):
    marker = uuid.uuid4().hex
    before = set(Path("/proc/self/fd").iterdir())
    code = f"(exec -a {marker} sleep 100) &\necho x > /tmp/{marker}\n{ending}"
    assert rules(user.run("shell", code, binaries=("sleep",), timeout=0.3 if ending else 30)) == expected
    assert processes_with(marker) == []
    assert not Path("/tmp", marker).exists()
    assert set(Path("/proc/self/fd").iterdir()) == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_sandbox_ends_with_its_caller(user, how):
    marker = uuid.uuid4().hex
    policy = Policy(limits=Limits(timeout=100)).extended(binaries=["sleep", "setsid"])
    with user.start("shell", f"setsid bash -c 'exec -a {marker} sleep 100' & wait", {}, policy) as caller:
        wait_until(lambda: any(each.startswith(marker.encode()) for each in processes_with(marker)), "the script")
        caller.send_signal(how)
        assert caller.wait() == -how
    if how == signal.SIGKILL:
        wait_until(lambda: not processes_with(marker), "the kernel to end the sandbox")
    assert processes_with(marker) == []


@pytest.mark.parametrize(
    ("stand_in", "words"),
    [(None, "apt install bubblewrap"), ("echo 'bwrap: no namespace' >&2; exit 1", "no namespace.*enable user")],
)
def test_without_bubblewrap_nothing_runs(tmp_path, monkeypatch, stand_in, words):
    if stand_in:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{stand_in}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IsolationUnavailable, match=words):
        run_isolated("python", f"open('{tmp_path}/ran', 'w')", {}, Policy())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "path", "words"),
    [("../a", "file", "cannot name"), ("a", "gone", "No such file"), ("a", ".", "regular"), ("a", "fifo", "regular")],
)
def test_a_bad_input_is_the_callers_error(tmp_path, name, path, words):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(PgGuardError, match=words):
        run_isolated("shell", "true", {name: tmp_path / path}, Policy())
