"""The recipes of docs/clients.md that need a framework or another runtime."""

import pytest

from recipes import check_recipe, load_pix


@pytest.fixture(scope="module")
def pix(start_module_cluster):
    return load_pix(start_module_cluster(tcp=True))


@pytest.mark.parametrize(
    "client", ["psycopg 2", "asyncpg", "SQLAlchemy", "pandas", "LangChain", "LlamaIndex", "node-postgres", "JDBC"]
)
def test_recipe(pix, client, tmp_path):
    check_recipe(client, pix, tmp_path)
