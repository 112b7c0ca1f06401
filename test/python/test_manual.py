"""Runs the Python examples of the manual against the Pix example."""

import tomllib

import pytest

from cluster import CHECKOUT
from recipes import code_blocks, load_pix

JOIN = "SELECT city, sum(amount) AS amount FROM analytics.pix_overdue o LEFT JOIN {} c ON c.id = customer_id GROUP BY 1"


@pytest.fixture(scope="module")
def pix(start_module_cluster):
    return load_pix(start_module_cluster())


@pytest.mark.parametrize(
    ("page", "heading", "printed"),
    [
        ("python.md", "Ask", "Decimal("),
        ("python.md", "Query", "use analytics.customers_v instead"),
        ("../README.md", "For agent authors", "Decimal("),
    ],
)
def test_example(pix, monkeypatch, capsys, page, heading, printed):
    monkeypatch.setenv("PGHOST", str(pix.home))
    monkeypatch.setenv("PGDATABASE", "postgres")
    replies = [JOIN.format("customers"), JOIN.format("analytics.customers_v") + " LIMIT 10"]
    [code] = [code for language, code in code_blocks(page, heading) if language == "python"]
    exec(code, {"model": lambda messages: replies.pop(0)})
    assert printed in capsys.readouterr().out


def test_code_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text("city,amount\nNatal,2\n")
    [(_, code)] = code_blocks("code.md", "From Python")
    exec(code, {"model": lambda messages: "result = 2"})
    assert capsys.readouterr().out == "2\n\nresult = 2\n"


def test_the_oldest_requirements_are_the_declared_ones():
    declared = tomllib.loads((CHECKOUT / "python" / "pyproject.toml").read_text())["project"]["dependencies"]
    tested = (CHECKOUT / "test" / "heavy" / "oldest-requirements.txt").read_text().splitlines()
    for requirement in declared:
        pin = requirement.partition(",")[0].replace(">=", "==")
        assert pin in tested or f"{pin}.0" in tested
