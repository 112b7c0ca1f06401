"""Runs the code blocks of the manual against the Pix example."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from cluster import CHECKOUT, Cluster

FIX = "use analytics.customers_v instead"
PASSWORD = "only-for-tests"

# For each language: the file to save a recipe in, and the command that runs it.
RUNNERS = {
    "sh": ("agent.sh", ["sh"]),
    "python": ("agent.py", [sys.executable]),
    "js": ("agent.js", ["node"]),
    "go": ("agent.go", ["go", "run"]),
    "java": ("Agent.java", ["java", "-cp", "/usr/share/java/postgresql.jar"]),
}
# Blocks that are only saved, for a later one to read.
CONFIGURATIONS = {"ts": "drizzle.config.ts", "toml": "dbhub.toml"}


def code_blocks(page: str, heading: str) -> list[tuple[str, str]]:
    """The language and the text of each block under a heading of a page in docs/."""
    _, section = (CHECKOUT / "docs" / page).read_text().split(f"# {heading}\n")
    blocks = re.findall(r"```(\w+)\n(.*?) *```", section.split("\n##")[0], re.DOTALL)
    return [(language, textwrap.dedent(code)) for language, code in blocks]


def load_pix(cluster: Cluster) -> Cluster:
    for name in ("pix_schema.sql", "pix.sql"):
        cluster.psql(CHECKOUT / "policies" / name)
    return cluster


def recipe(heading: str) -> list[tuple[str, str]]:
    return code_blocks("clients.md", heading)


def agent_environment(port: int, host: str = "127.0.0.1") -> dict[str, str]:
    return os.environ | {
        "PGHOST": host,
        "PGPORT": str(port),
        "PGDATABASE": "postgres",
        "PGUSER": "llm_agent",
        "PGPASSWORD": PASSWORD,
    }


def run_block(language: str, code: str, folder: Path, environment: dict[str, str]) -> str:
    """What the block printed. It must succeed."""
    if language in CONFIGURATIONS:
        (folder / CONFIGURATIONS[language]).write_text(code)
        return ""
    file_name, command = RUNNERS[language]
    (folder / file_name).write_text(code)
    done = subprocess.run(
        [*command, file_name], cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def server_errors(server: Cluster, since: int) -> list[str]:
    return re.findall(r"\] ERROR:  (.*)", server.log(since))


def check_conversation(output: str, errors: list[str]) -> None:
    """A client must list the tables, show the fix and then the rows, and have nothing else refused."""
    assert re.search(f"pix_transactions.*{FIX}.*Manaus.*Fortaleza.*Porto Alegre", output, re.DOTALL), output

    # A client may swallow the refusal of a query of its own. Sampling the denied table rightly gets one.
    assert len([error for error in errors if "pix_tests" not in error]) == 1, errors


def check_recipe(client: str, server: Cluster, folder: Path, host: str = "127.0.0.1", port: int | None = None) -> None:
    environment = agent_environment(port or server.port, host)
    start = server.log_position()
    output = "".join(run_block(language, code, folder, environment) for language, code in recipe(client))
    check_conversation(output, server_errors(server, start))
