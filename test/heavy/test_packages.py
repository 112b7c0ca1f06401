"""Each package installs outside the checkout, and then refuses one query and answers another.

"make test-packages" runs these. They replace the guard in the temporary installation that it makes.
"""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cluster import CHECKOUT, Cluster, major_version, pg_config

VERSION = json.loads((CHECKOUT / "META.json").read_text())["version"]
ALLOWED = "SELECT sum(id) FROM shop.items"
FORBIDDEN = "SELECT secret FROM public.secrets LIMIT 1"
REFUSAL = "guard: table public.secrets is not allowed"


def run(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, "MAKEFLAGS": ""}, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def make(folder, *arguments):
    return run("make", "-s", f"PG_CONFIG={os.environ['ORIGINAL_PG_CONFIG']}", *arguments, cwd=folder)


def build(target, folder):
    return [Path(line) for line in make(CHECKOUT, target, f"DIST_DIR={folder}").splitlines()]


def contents():
    return {*Path(pg_config("--pkglibdir")).rglob("*"), *Path(pg_config("--sharedir")).rglob("*")}


@pytest.fixture(scope="module")
def stage():
    """The folder under which the original installation is mirrored."""
    assert "ORIGINAL_PG_CONFIG" in os.environ, 'use "make test-packages"'
    original = run(os.environ["ORIGINAL_PG_CONFIG"], "--bindir").strip()
    root = pg_config("--bindir").removesuffix(original)
    assert root not in ("", pg_config("--bindir")), "PG_CONFIG does not name a temporary installation"
    return Path(root)


@pytest.fixture
def bare_stage(stage):
    """The mirror, without guard."""
    make(CHECKOUT, "uninstall", f"DESTDIR={stage}")
    assert not [path for path in contents() if path.name.startswith("guard")]
    return stage


def assert_guards():
    with Cluster() as cluster:
        cluster.psql(CHECKOUT / "test" / "shop.sql")
        assert cluster.psql(ALLOWED, user="llm_agent") == "6"
        with pytest.raises(RuntimeError, match=REFUSAL):
            cluster.psql(FORBIDDEN, user="llm_agent")


def install_from_source(source, stage, *variables):
    make(source, f"-j{os.cpu_count()}", *variables)
    make(source, "install", f"DESTDIR={stage}", *variables)


def test_source_archive_installs_without_clang(bare_stage, tmp_path):
    (archive,) = build("dist", tmp_path)
    assert archive.name == f"guard-{VERSION}.zip"
    run("unzip", "-q", archive, cwd=tmp_path)
    source = tmp_path / archive.stem
    assert (source / "META.json").read_text() == (CHECKOUT / "META.json").read_text()

    install_from_source(source, bare_stage, "CLANG=/nonexistent/clang", "LLVM_BINPATH=/nonexistent")
    assert_guards()


def test_clone_installs_and_uninstalls(bare_stage, tmp_path):
    before = contents()
    run("git", "clone", "--quiet", CHECKOUT.as_uri(), tmp_path)
    install_from_source(tmp_path, bare_stage)
    assert_guards()
    assert run("git", "status", "--porcelain", cwd=tmp_path) == ""

    make(tmp_path, "uninstall", f"DESTDIR={bare_stage}")
    assert contents() == before


def test_uninstall_removes_what_another_build_installed(bare_stage):
    bitcode, extension = Path(pg_config("--pkglibdir"), "bitcode"), Path(pg_config("--sharedir"), "extension")
    (bitcode / "guardian").mkdir(parents=True)
    (extension / "guardian--1.0.sql").touch()
    before = contents()
    try:
        (bitcode / "guard").mkdir()
        for leftover in (bitcode / "guard" / "guard.bc", bitcode / "guard.index.bc", extension / "guard--0.9.sql"):
            leftover.touch()
        make(CHECKOUT, "uninstall", f"DESTDIR={bare_stage}")
        assert contents() == before
    finally:
        (bitcode / "guardian").rmdir()
        (extension / "guardian--1.0.sql").unlink()


def test_debian_package_installs(bare_stage, tmp_path):
    if not (bare_stage / "usr/lib/postgresql").exists():
        pytest.skip("PG_CONFIG does not name Debian's PostgreSQL")
    server = f"postgresql-{major_version()}"
    (package,) = [path for path in build("deb", tmp_path) if path.name.startswith(f"{server}-guard_{VERSION}_")]
    assert server in run("dpkg-deb", "--field", package, "Depends").replace(",", " ").split()

    run("dpkg-deb", "--extract", package, bare_stage)
    shipped = bare_stage / f"usr/share/doc/{server}-guard"
    assert (shipped / "CHANGELOG.md").read_text() == (CHECKOUT / "CHANGELOG.md").read_text()
    for folder in ("monitoring", "policies", "replica"):
        assert {file.name for file in (shipped / folder).iterdir()} == {
            file.name for file in (CHECKOUT / folder).iterdir()
        }
    assert_guards()


def test_wheel_installs(bare_stage, tmp_path):
    (wheel,) = build("wheel", tmp_path)
    with zipfile.ZipFile(wheel) as files:
        assert files.read(f"pgguard-{VERSION}.dist-info/licenses/LICENSE") == (CHECKOUT / "LICENSE").read_bytes()
        assert "pgguard/py.typed" in files.namelist()

    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", wheel)

    run("env", f"PG_CONFIG={os.environ['ORIGINAL_PG_CONFIG']}", CHECKOUT / "scripts/stage", bare_stage)
    with Cluster() as cluster:
        cluster.psql(CHECKOUT / "test" / "shop.sql")
        query = [venv / "bin/pgguard", "query", "--json", "--dsn", cluster.dsn("llm_agent")]
        assert json.loads(run(*query, ALLOWED, cwd=tmp_path))["rows"] == [[6]]
        assert REFUSAL in run(*query, FORBIDDEN, cwd=tmp_path, status=1)


def test_python_package_installs_from_a_git_url(tmp_path):
    requirement = f"git+{CHECKOUT.as_uri()}#subdirectory=python"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, requirement)
    found = run(sys.executable, "-c", "import pgguard.cli.main as cli; print(cli.__file__)", cwd=tmp_path)
    assert Path(found.strip()).is_relative_to(tmp_path)
