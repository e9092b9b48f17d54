"""Installs devlint outside the checkout, as users do. These tests need a package index."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from .notebooks import notebook
from .programs import BUGGY, MENDED

pytestmark = pytest.mark.installs

CHECKOUT = Path(__file__).parents[2]
SHIPPED = (
    "devlint",
    "rules",
    "pyproject.toml",
    "README.md",
    ".gitignore",
    ".pre-commit-hooks.yaml",
)
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]


def run(*command, cwd=None, check=True, **variables):
    # Inside a git hook, GIT_* would point these commands at the developer's own repository.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's product, committed, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SHIPPED:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, folder / name)
    run(*GIT, "init", cwd=folder)
    run(*GIT, "add", ".", cwd=folder)
    run(*GIT, "commit", "--no-gpg-sign", "--no-verify", "-m", "snapshot", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, which tests that too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_two_typed_packages_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {name.split("/")[0] for name in names} == {"devlint", "devlint_rules"}
    assert {"devlint/py.typed", "devlint_rules/py.typed"} <= names


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_lints_and_fixes_without_torch(real, tmp_path, request, origin):
    if origin == "wheel":
        requirement = request.getfixturevalue("wheel")
    else:
        requirement = "git+" + request.getfixturevalue("repository").as_uri()
    programs = tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    run(*pip, "install", "--no-compile", requirement)
    assert run(programs / "python", "-c", "import torch", check=False).returncode == 1

    real.write("a.py", BUGGY)
    assert "error GPU102" in run(programs / "devlint", check=False).stdout
    run(programs / "devlint", "--fix")
    assert real.read("a.py") == MENDED


def test_the_pre_commit_hooks(real, repository, tmp_path):
    def hook(name):
        command = (sys.executable, "-m", "pre_commit", "run", "--all-files", name)
        return run(*command, check=False, PRE_COMMIT_HOME=str(tmp_path / "hooks"))

    revision = run(*GIT, "rev-parse", "HEAD", cwd=repository).stdout.strip()
    real.write(
        ".pre-commit-config.yaml",
        f"repos:\n- repo: {repository}\n  rev: '{revision}'\n"
        "  hooks: [{id: devlint}, {id: devlint-fix}]\n",
    )
    real.write("devlint.toml", "exclude = ['old']\nbaseline = 'known.json'\n")
    real.write("accepted.py", BUGGY)
    real.run("--write-baseline")
    real.write("-dash.py", BUGGY)
    real.write("n.ipynb", notebook(BUGGY))
    real.write("old/a.py", BUGGY)
    run(*GIT, "init")
    run(*GIT, "add", ".")

    found = hook("devlint")
    assert (found.returncode, "Found 2 errors" in found.stdout) == (1, True), found.stdout
    assert "files were modified" in hook("devlint-fix").stdout
    assert (real.read("-dash.py"), real.read("n.ipynb")) == (MENDED, notebook(MENDED))
    assert (real.read("old/a.py"), real.read("accepted.py")) == (BUGGY, BUGGY)
    assert hook("devlint").returncode == 0
    assert ".devlint_cache" not in run(*GIT, "status", "--porcelain").stdout
