"""Fixtures that start clusters and remove them again."""

import gc
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from cluster import Cluster, pg_config
from ddl_lab import db, ddl_server  # noqa: F401 (fixtures)
from lab import SCRIPTS, Lab

ClusterFactory = Callable[..., Cluster]


def pytest_sessionstart(session: pytest.Session) -> None:
    # PGHOST, PGOPTIONS and their kin describe the user's own server.
    for name in list(os.environ):
        if name.startswith("PG") and not name.startswith("PG_"):
            del os.environ[name]
    os.environ["PGCLIENTENCODING"] = "UTF8"

    is_installed = (Path(pg_config("--sharedir")) / "extension" / "guard.control").exists()
    if not is_installed and not session.config.option.collectonly:
        raise pytest.UsageError('guard is not installed where PG_CONFIG points: use "make pytest"')


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    """What the test files import stays for good, so spare the garbage collector its walks through that."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def _cluster_factory() -> Iterator[ClusterFactory]:
    with ExitStack() as stack:
        yield lambda **arguments: stack.enter_context(Cluster(**arguments))


@pytest.fixture
def start_cluster() -> Iterator[ClusterFactory]:
    """Starts clusters, given Cluster's keyword arguments, that last for one test."""
    yield from _cluster_factory()


@pytest.fixture(scope="module")
def start_module_cluster() -> Iterator[ClusterFactory]:
    """Starts clusters that last for one test file."""
    yield from _cluster_factory()


@pytest.fixture
def cluster(start_cluster: ClusterFactory) -> Cluster:
    """An empty cluster that preloads guard."""
    return start_cluster()


@pytest.fixture
def shop(start_cluster: ClusterFactory) -> Cluster:
    """A cluster with the tables and the policy of shop.sql."""
    return start_cluster(loaded=[Path(__file__).with_name("shop.sql")])


@pytest.fixture(scope="module")
def module_lab(start_module_cluster: ClusterFactory) -> Lab:
    return Lab(start_module_cluster(settings={"guard.roles": "llm_agent, other_agent"}, loaded=SCRIPTS))


@pytest.fixture
def lab(module_lab: Lab) -> Lab:
    """The file's one cluster, with no connection open and no limit set."""
    module_lab.reset()
    return module_lab
