"""The servers that are compared, and the ways to connect to them."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from psycopg import sql

from cluster import Cluster, program, wait_until
from verdicts import Connection, refusal

READER = "reader"
AGENT = "llm_agent"
LOGGED_AGENT = "logged_agent"
NARROWED_AGENT = "narrowed_agent"
MASKED_AGENT = "masked_agent"
METERED_AGENT = "metered_agent"

# Each has a twin under guard.strict.
TWINNED = (AGENT, LOGGED_AGENT, NARROWED_AGENT)
AGENTS = (*(name for role in TWINNED for name in (role, f"strict_{role}")), METERED_AGENT, MASKED_AGENT)

# guard turns JIT off, which must not count in its favour.
COMMON_SETTINGS = {"autovacuum": "off", "jit": "off", "max_locks_per_transaction": 256}
SETTINGS: dict[str, dict[str, object]] = {
    "stock": {},
    "guard": {"guard.roles": ",".join(AGENTS), "guard.log": "refused"},
    "pgaudit": {"pgaudit.log": "read"},
}

QUOTAS = {"rows": 10**9, "size": "1TB", "time": "1d", "refusals": 10**9, "actor_share": 50}

# Under callgrind, each call of this function ends one profile and begins the next.
MARKER = "pg_backend_pid"


def has_exited(pid: str) -> bool:
    try:
        return not Path(f"/proc/{pid}/cmdline").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return True


class Server(Cluster):
    def __init__(self, kind: str) -> None:
        super().__init__([] if kind == "stock" else [kind], {**COMMON_SETTINGS, **SETTINGS[kind]})
        self.kind = kind

    def create_roles(self) -> None:
        for role in (READER, *AGENTS):
            self.psql(f"CREATE ROLE {role} LOGIN")
        if self.kind == "guard":
            for role in (LOGGED_AGENT, f"strict_{LOGGED_AGENT}"):
                self.psql(f"ALTER ROLE {role} SET guard.log = 'all'")
            for role in TWINNED:
                self.psql(f"ALTER ROLE strict_{role} SET guard.strict = on")
            for name, setting in QUOTAS.items():
                self.psql(f"ALTER ROLE {METERED_AGENT} SET guard.quota_{name} = '{setting}'")

    def create_database(self, name: str, template: str = "template1") -> None:
        with self.connect() as dba:
            dba.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*map(sql.Identifier, (name, template))))

    def allow_every_schema(self, dbname: str = "postgres") -> None:
        """Every role gets the same grants on every server, so that checking them costs the same."""
        roles = ", ".join((READER, *AGENTS))
        with self.connect(dbname=dbname) as dba:
            schemas = dba.execute("SELECT DISTINCT quote_ident(schemaname) FROM pg_stat_user_tables").fetchall()
            if self.kind == "guard":
                dba.execute("CREATE EXTENSION guard")
            for (schema,) in schemas:
                dba.execute(f"GRANT USAGE ON SCHEMA {schema} TO {roles}")
                dba.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {roles}")
                if self.kind == "guard":
                    dba.execute("SELECT guard.allow(unnest(%s::text[]), %s)", [list(AGENTS), f"{schema}.*"])

    def restart_under_callgrind(self, *more_options: str) -> None:
        """guard does not act in single-user mode, so the whole server runs under callgrind."""
        options = ["--tool=callgrind", f"--dump-before={MARKER}", f"--callgrind-out-file={self.home}/profile.%p"]
        options += more_options
        wrapper = self.home / "postgres"
        # valgrind's brk() fails beyond 8 MB, which guard would take for its own limit. Map the heap beforehand.
        heap = f"MALLOC_TOP_PAD_={256 * 1024 * 1024}"
        command = shlex.join(["env", heap, "valgrind", "--quiet", "--vgdb=no", *options, str(program("postgres"))])
        wrapper.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        wrapper.chmod(0o755)
        # The timer still runs, but callgrind is too slow for the default.
        if self.kind == "guard":
            self.configure({"guard.timeout": "10min"})
        self.close_connections()
        self.stop()
        self.run("pg_ctl", "-D", self.data, "-l", self.log_file, "-p", wrapper, "--wait", "start")

    def stop(self, mode: str = "fast") -> None:
        """pg_ctl returns before callgrind has written the postmaster's own profile."""
        pid = (self.data / "postmaster.pid").read_text().split()[0]
        super().stop(mode)
        wait_until(lambda: has_exited(pid), "the postmaster's exit")

    def last_profile(self, pid: int) -> Path:
        return max(self.home.glob(f"profile.{pid}.*"), key=lambda path: int(path.suffix[1:]))


Servers = dict[str, Server]


@contextmanager
def running(*kinds: str) -> Iterator[Servers]:
    with ExitStack() as stack:
        servers = {kind: Server(kind) for kind in kinds}
        for server in servers.values():
            stack.enter_context(server)
            server.create_roles()
        yield servers


@dataclass(frozen=True)
class Variant:
    label: str
    server: str
    role: str
    options: str = ""

    def connect(self, servers: Servers, dbname: str = "postgres") -> Connection:
        connection = servers[self.server].connect(self.role, dbname, options=self.options)
        if self.server == "guard" and self.role in AGENTS:
            # Raises unless guard is at work.
            refusal(connection, "SELECT 1; SELECT 2")
        return connection


STOCK = Variant("stock", "stock", AGENT)
STOCK_AGAIN = Variant("stock again (the noise)", "stock", AGENT)
UNGUARDED = Variant("guard, role not guarded", "guard", READER)
GUARD = Variant("guard, log = refused", "guard", AGENT)
GUARD_NARROWED = Variant("guard, with column rules", "guard", NARROWED_AGENT)
GUARD_MASKED = Variant("guard, strict, a mask unread", "guard", MASKED_AGENT)
GUARD_METERED = Variant("guard, every quota", "guard", METERED_AGENT)
GUARD_ACTOR = Variant("guard, an actor", "guard", AGENT, "-c guard.actor=ana@example.com")
GUARD_SHARING = Variant("guard, an actor's share", "guard", METERED_AGENT, GUARD_ACTOR.options)
GUARD_LOGGING = Variant("guard, log = all", "guard", LOGGED_AGENT)
GUARD_STRICT = Variant("guard, strict, log = refused", "guard", f"strict_{AGENT}")
GUARD_STRICT_NARROWED = Variant("guard, strict, column rules", "guard", f"strict_{NARROWED_AGENT}")
GUARD_STRICT_LOGGING = Variant("guard, strict, log = all", "guard", f"strict_{LOGGED_AGENT}")
PGAUDIT = Variant("pgaudit, log = read", "pgaudit", AGENT)
