"""Each place that builds a repair is behind the fix of some fixture that is run."""

import ast
import sys
from pathlib import Path

from devlint import fix_files
from devlint.fixes.repairs import Repair
from devlint.runtime.validation import fixtures

from .programs import FOLDERS, Program

ROOT = Path(__file__).parents[2]
SOURCES = [*(ROOT / "rules").rglob("*.py"), *(ROOT / "devlint" / "fixes").glob("*.py")]


def repair_sites():
    """The file and line of each `Repair(...)`, except where that is the fixer's own class."""
    for path in SOURCES:
        text = path.read_text("utf-8")
        for node in ast.walk(ast.parse(text)) if "class Repair" not in text else ():
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Repair":
                yield path.name, node.lineno


def test_every_kind_of_fix_mends_a_failing_scenario(tmp_path, monkeypatch):
    built = []
    build = Repair.__init__

    def watch(repair, *arguments, **keywords):
        build(repair, *arguments, **keywords)
        caller = sys._getframe(1)
        built.append((repair.title, Path(caller.f_code.co_filename).name, caller.f_lineno))

    monkeypatch.setattr(Repair, "__init__", watch)
    executed = set()
    for fixture in fixtures.discover(FOLDERS[0]):
        if fixture.twin and any(case.kinds for case in fixture.cases):
            built.clear()
            (file,) = fix_files([Program(fixture.path).stage(tmp_path / fixture.name)], unsafe=True)
            applied = {found.fix.title for found in file.applied}
            executed |= {(name, line) for title, name, line in built if title in applied}
    assert executed
    assert set(repair_sites()) - executed == set()
