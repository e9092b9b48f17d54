"""Each place that builds a fix is behind the fix of some fixture that is run."""

import ast
import sys
from pathlib import Path

from devlint import fix_files
from devlint.findings import Fix
from devlint.runtime.validation import fixtures

from .programs import FOLDERS, Program

ROOT = Path(__file__).parents[2]
SOURCES = list((ROOT / "devlint" / "fixes").glob("*.py"))


def fix_sites():
    """The file and line of each `make_fix(...)`."""
    for path in SOURCES:
        text = path.read_text("utf-8")
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "make_fix":
                yield path.name, node.lineno


def test_every_kind_of_fix_mends_a_failing_scenario(tmp_path, monkeypatch):
    built = []
    build = Fix.__init__

    def watch(fix, *arguments, **keywords):
        build(fix, *arguments, **keywords)
        caller = sys._getframe(2)
        built.append((fix.title, Path(caller.f_code.co_filename).name, caller.f_lineno))

    monkeypatch.setattr(Fix, "__init__", watch)
    executed = set()
    for fixture in fixtures.discover(FOLDERS[0]):
        if fixture.twin and any(case.kinds for case in fixture.cases):
            built.clear()
            (file,) = fix_files([Program(fixture.path).stage(tmp_path / fixture.name)], unsafe=True)
            applied = {found.fix.title for found in file.applied}
            executed |= {(name, line) for title, name, line in built if title in applied}
    assert executed
    assert set(fix_sites()) - executed == set()
