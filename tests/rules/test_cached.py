"""The cache notices whatever a labelled program's files take from each other."""

import random

import pytest

from devlint import lint_paths
from devlint.driver.cache import Cache
from devlint.driver.checker import Checker
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery

from .programs import PROGRAMS, unlabelled

FOLDERS = [each for each in PROGRAMS if each.path.is_dir()]


@pytest.mark.parametrize("program", FOLDERS, ids=lambda program: program.name)
def test_a_cached_run_equals_a_cold_one_as_lines_go_and_come(program, tmp_path):
    root, chance = program.stage(tmp_path, unlabelled), random.Random(program.name)

    def cached():
        checker = Checker(Cache(root / ".devlint_cache"))
        targets = Discovery(Configuration()).targets([root])
        return [finding for target in targets for finding in checker.check(target).located()]

    cached()
    for path in (root / name for name in program.files):
        lines = path.read_text("utf-8").split("\n")
        simple = [at for at, line in enumerate(lines) if line.endswith(")")]
        for at in chance.sample(simple, min(1, len(simple))):
            lines[at] = lines[at].removesuffix(lines[at].lstrip()) + "pass"
        path.write_text("\n".join(["# One line down.", *lines]), "utf-8")
        assert cached() == lint_paths([root])
    for path in sorted(root.rglob("*.yaml")):
        path.write_text("# One line down.\n" + path.read_text("utf-8"), "utf-8")
        assert cached() == lint_paths([root])
        path.unlink()
        assert cached() == lint_paths([root])
