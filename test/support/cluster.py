"""Throwaway PostgreSQL clusters, made from the installation that PG_CONFIG names."""

from __future__ import annotations

import atexit
import functools
import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

CHECKOUT = Path(__file__).resolve().parents[2]

# PostgreSQL's programs refuse to run as root.
SERVER_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

# In English and in the languages of locales.py.
CRASH = re.compile(
    r"^.*(?:\] (?:PANIC|PANIK|ПАНИКА):  |\] LOG:  terminating any other active server"
    r"|\(PID \d+\)(?: was terminated by signal| wurde von Signal| a été arrêté par le signal"
    r"| был завершён по|はシグナル)"
    r"|^TRAP: |ERROR: \w+Sanitizer|\.[ch]:\d+:\d+: runtime error: ).*$",
    re.MULTILINE,
)

Settings = Mapping[str, object]


@functools.cache
def pg_config(option: str) -> str:
    return subprocess.check_output([os.environ.get("PG_CONFIG", "pg_config"), option], text=True).strip()


def program(name: str) -> Path:
    return Path(pg_config("--bindir")) / name


def major_version() -> int:
    return int(re.findall(r"\d+", pg_config("--version"))[0])


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    """Poll until the condition holds. The deadline only turns a hang into a failure."""
    start = time.monotonic()
    while not condition():
        waited = time.monotonic() - start
        if waited > seconds:
            raise TimeoutError(f"gave up waiting for {what}")
        # Most polls start a backend, so a long wait makes fewer.
        time.sleep(min(0.01 + waited / 4, 0.2))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def make_server_folder() -> Path:
    """A new private folder that belongs to the server's user."""
    folder = Path(tempfile.mkdtemp(prefix="guard-"))
    if SERVER_USER:
        os.chown(folder, SERVER_USER.pw_uid, SERVER_USER.pw_gid)
    return folder


def run_as_server_user(*command: object, cwd: Path, environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        [str(word) for word in command],
        user=SERVER_USER.pw_uid if SERVER_USER else None,
        group=SERVER_USER.pw_gid if SERVER_USER else None,
        extra_groups=[] if SERVER_USER else None,
        cwd=cwd,
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout


@functools.cache
def _pristine_data() -> Path:
    """One initdb for the whole run: copying its result is several times quicker."""
    folder = make_server_folder()
    atexit.register(shutil.rmtree, folder)
    options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
    run_as_server_user(program("initdb"), *options, "data", cwd=folder)
    with (folder / "data" / "postgresql.conf").open("a") as conf:
        conf.write("include 'test.conf'\n")
    return folder / "data"


@functools.cache
def _loaded_data(scripts: tuple[Path, ...], preload: tuple[str, ...]) -> Path:
    """The data of a cluster that has run these scripts, which cost more than its start."""
    if not scripts:
        return _pristine_data()
    folder = make_server_folder()
    atexit.register(shutil.rmtree, folder)
    with Cluster(preload) as cluster:
        for script in scripts:
            cluster.psql(script)
        cluster.stop()
        return cluster.data.rename(folder / "data")


class Cluster:
    """A server with trust authentication and the superuser postgres. Use it as a context manager.

    It listens on a Unix socket in its own folder, and with `tcp` on a loopback port too.
    `environment` adds variables for the server and its programs.
    It starts with what the scripts in `loaded` made, on an earlier server with the default settings.
    Leaving the context removes everything, and fails if the log shows a crash.
    """

    def __init__(
        self,
        preload: Sequence[str] = ("guard",),
        settings: Settings | None = None,
        tcp: bool = False,
        standby_of: Cluster | None = None,
        environment: Mapping[str, str] | None = None,
        loaded: Sequence[Path] = (),
    ) -> None:
        self.home = make_server_folder()
        self.data = self.home / "data"
        self.log_file = self.home / "log"
        self.port = free_port() if tcp else 5432
        self.primary = standby_of
        self._environment = environment
        self._origin = tuple(loaded), tuple(preload)
        self._connections: list[psycopg.Connection[Any]] = []
        self._settings: dict[str, object] = {
            "listen_addresses": "127.0.0.1" if tcp else "",
            "port": self.port,
            "unix_socket_directories": self.home,
            "shared_preload_libraries": ",".join(preload),
            "fsync": "off",
            "timezone": "UTC",
            **(settings or {}),
        }

    def __enter__(self) -> Cluster:
        try:
            self._create_data()
            self.configure({})
            self.start()
        except BaseException:
            self._remove()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        crashes = self.crashes()
        self._remove()
        if crashes:
            raise AssertionError("the server crashed:\n" + "\n".join(crashes))

    def _create_data(self) -> None:
        if self.primary:
            self.run("pg_basebackup", "-d", self.primary.dsn(), "-D", self.data, "-R", "--no-sync", "-c", "fast")
        else:
            run_as_server_user("cp", "-a", _loaded_data(*self._origin), self.data, cwd=self.home)

    def _remove(self) -> None:
        try:
            self.close_connections()
            if (self.data / "postmaster.pid").exists():
                self.stop("immediate")
        finally:
            shutil.rmtree(self.home)

    def run(self, name: str, *args: object) -> str:
        """Run one of PostgreSQL's programs as the server's user, and return what it printed."""
        return run_as_server_user(program(name), *args, cwd=self.home, environment=self._environment)

    def configure(self, settings: Settings) -> None:
        """Change the configuration file; None removes a setting. Takes effect on reload or restart."""
        self._settings.update(settings)
        lines = []
        for name, value in self._settings.items():
            if value is not None:
                quoted = str(value).replace("\\", "\\\\").replace("'", "''")
                lines.append(f"{name} = '{quoted}'\n")
        conf = self.data / "test.conf"
        conf.write_text("".join(lines))
        conf.chmod(0o644)

    def start(self) -> None:
        try:
            self.run("pg_ctl", "-D", self.data, "-l", self.log_file, "--wait", "start")
        except RuntimeError as error:
            raise RuntimeError(f"{error}\n{self.log()[-2000:]}") from None

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "-D", self.data, "-m", mode, "--wait", "stop")

    def restart(self, settings: Settings | None = None) -> None:
        self.configure(settings or {})
        self.stop()
        self.start()

    def reload(self, settings: Settings | None = None) -> None:
        """Return once the server has read its configuration again and told its backends to."""
        self.configure(settings or {})
        load_time = "SELECT pg_conf_load_time()"
        before = self.psql(load_time)
        self.run("pg_ctl", "-D", self.data, "reload")
        wait_until(lambda: self.psql(load_time) != before, "the reload")

    def wait_for_replay(self) -> None:
        """Return once this standby has replayed all that its primary has written."""
        assert self.primary, "not a standby"
        written = self.primary.psql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: self.psql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t", "replay")

    def dsn(self, user: str = "postgres", dbname: str = "postgres", **parameters: str) -> str:
        return make_conninfo("", **{"host": str(self.home), **parameters}, port=self.port, user=user, dbname=dbname)

    def connect(self, user: str = "postgres", dbname: str = "postgres", **parameters: str) -> psycopg.Connection[Any]:
        """An autocommit connection. Further parameters are libpq's, such as `options`."""
        connection = psycopg.connect(self.dsn(user, dbname, **parameters), autocommit=True)
        self._connections.append(connection)
        return connection

    def close_connections(self) -> None:
        while self._connections:
            self._connections.pop().close()

    def run_psql(
        self, *args: object, script: str = "", user: str = "postgres", dbname: str = "postgres"
    ) -> subprocess.CompletedProcess[str]:
        """Run psql, with the script as its input, whether or not it succeeds."""
        command = [str(program("psql")), "-X", "-d", self.dsn(user, dbname), *map(str, args)]
        return subprocess.run(command, input=script, capture_output=True, encoding="utf8", check=False)

    def psql(self, script: str | Path, user: str = "postgres", dbname: str = "postgres") -> str:
        """Run SQL text or a file, stop at its first error, and return the bare rows."""
        file, text = (script, "") if isinstance(script, Path) else ("-", script)
        done = self.run_psql("-Atq", "-v", "ON_ERROR_STOP=1", "-f", file, script=text, user=user, dbname=dbname)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return done.stdout.strip()

    def log_position(self) -> int:
        return self.log_file.stat().st_size

    def log(self, since: int = 0) -> str:
        """The server's log, from an earlier `log_position` on."""
        return self.log_file.read_bytes()[since:].decode(errors="replace") if self.log_file.exists() else ""

    def crashes(self) -> list[str]:
        return CRASH.findall(self.log())
