"""The cases of test/habits/, and the rows of the tables of habits. docs/architecture.md explains a case's fields."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from cluster import CHECKOUT, Cluster, major_version

FOLDER = CHECKOUT / "test" / "habits"
TABLES = sorted(CHECKOUT.glob("src/diagnose/*_habits.c"))

C_STRING = r'"(?:[^"\\]|\\.)*"'

# Whatever else a row has, it begins with its kind and ends with its fix.
ROW = re.compile(rf'\{{HABIT_\w+,(?:{C_STRING}|[^"{{}}])*?((?:\s*{C_STRING})+)\}}')


@dataclass(frozen=True)
class Case:
    dialect: str
    form: str
    value: str
    query: str | list[str] = ""
    written: str | list[str] = ""
    given: str = ""
    repaired: str = ""
    never: str = ""
    zone: str = "UTC"
    since: int = 0
    before: int = 1000

    def select(self, expression: str) -> str:
        return f"SELECT {expression} FROM (SELECT {self.given}) given"

    @property
    def queries(self) -> list[str]:
        texts = self.query or self.written
        texts = [texts] if isinstance(texts, str) else texts
        return texts if self.query else [self.select(text) for text in texts]

    @property
    def postgres_query(self) -> str:
        return self.repaired or self.select(self.form)

    @property
    def fails_here(self) -> bool:
        """Whether this major version rejects the queries as the habit expects."""
        return self.since <= major_version() < self.before


def all_cases() -> list[Case]:
    return [Case(**case) for file in sorted(FOLDER.glob("*.toml")) for case in tomllib.loads(file.read_text())["case"]]


def fixes_in(table: Path) -> list[str]:
    source = table.read_text()
    rows = ROW.findall(source)
    assert len(rows) == source.count("{HABIT_"), "a row does not end with its fix"
    return [re.sub(r"\\(.)", r"\1", "".join(part[1:-1] for part in re.findall(C_STRING, row))) for row in rows]


def load_data(cluster: Cluster) -> None:
    cluster.psql(CHECKOUT / "sql" / "setup.sql")
    cluster.psql(FOLDER / "data.sql")
