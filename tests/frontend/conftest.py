import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from devlint.main import main

from . import scripted


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Workspace:
    """An empty project, which is also the working directory."""

    def __init__(self, root, capture, monkeypatch):
        self.root = root
        self._capture = capture
        self._monkeypatch = monkeypatch

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        out, err = self._capture.readouterr()
        return Result(status, out.decode(errors="surrogateescape"), err.decode())

    def json(self, *arguments):
        result = self.run("--output-format", "json", *arguments)
        assert result.status in (0, 1), result.err
        return json.loads(result.out)

    def found(self, *arguments):
        return [f"{each['path']}:{each['line']} {each['code']}" for each in self.json(*arguments)]

    def paths(self, *arguments):
        return sorted({each["path"] for each in self.json(*arguments)})


@pytest.fixture
def real(tmp_path, capsysbinary, monkeypatch):
    """A workspace that is checked by the real engine."""
    root = Path(tmp_path, "project").resolve()
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in ("NO_COLOR", "FORCE_COLOR", "DEVLINT_CACHE_DIR", "DEVLINT_NO_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return Workspace(root, capsysbinary, monkeypatch)


@pytest.fixture
def project(real, monkeypatch):
    """A workspace that is checked by the stand-in of `scripted`."""
    monkeypatch.setattr("devlint.driver.checker.new_analyser", scripted.ScriptedAnalyser)
    scripted.analysed.clear()
    return real
