"""Pinned public code for the benchmarks: the Python files of a wheel or of a GitHub commit."""

from __future__ import annotations

import argparse
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(tempfile.gettempdir(), "devlint-benchmark")
GIT_URL = "https://github.com/{owner}/{name}"


def command_line(description: str) -> argparse.ArgumentParser:
    """The options that say which sources to take, from where, and where to keep them."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="keeps the downloads")
    parser.add_argument("--git-url", default=GIT_URL, help="default: %(default)s")
    return parser


def pip(python: str | Path, *arguments: str) -> None:
    subprocess.run(
        [python, "-m", "pip", "--disable-pip-version-check", "-q", *arguments], check=True
    )


def project(source: str, folder: Path, git_url: str = GIT_URL) -> Path:
    """A project made of `name==version` or `owner/name@commit`, downloaded on first use."""
    target = folder / source.replace("==", "-").replace("/", "-")
    if not target.exists():
        partial = target.with_name(f"{target.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            is_wheel = "==" in source
            files = _wheel(source, scratch) if is_wheel else _commit(source, git_url, scratch)
            for name, data in (*files, ("pyproject.toml", b"")):
                path = partial / name
                if path.resolve().is_relative_to(partial.resolve()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
        partial.rename(target)
    return target


def _wheel(requirement: str, scratch: str) -> Iterator[tuple[str, bytes]]:
    flags = ("--no-deps", "--only-binary=:all:", "--ignore-requires-python")
    pip(sys.executable, "download", *flags, "--dest", scratch, requirement)
    with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
        yield from ((name, wheel.read(name)) for name in wheel.namelist() if name.endswith(".py"))


def _commit(source: str, git_url: str, scratch: str) -> Iterator[tuple[str, bytes]]:
    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", scratch, *arguments])

    repository, commit = source.split("@")
    owner, name = repository.split("/")
    git("init", "-q")
    git("fetch", "-q", "--depth=1", git_url.format(owner=owner, name=name), commit)
    with tarfile.open(fileobj=io.BytesIO(git("archive", commit, "*.py"))) as archive:
        for member in archive:
            if member.isfile() and (data := archive.extractfile(member)):
                yield member.name, data.read()
