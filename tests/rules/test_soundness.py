"""On virtual GPUs, a program with an error misbehaves, and a safe fix breaks no run that worked.

`DEVLINT_SOUNDNESS_PROGRAMS=500` tries more programs than CI does.
"""

import functools
import os
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings

from devlint import fix_source, lint_source

from .generated import programs
from .twisted import twisted_programs

PROGRAMS = int(os.environ.get("DEVLINT_SOUNDNESS_PROGRAMS", "40"))


def test_errors_are_real_and_safe_fixes_are_safe(virtual, tmp_path):
    if virtual.missing_packages(["numpy"]):
        pytest.skip("needs numpy")
    (tmp_path / "pyproject.toml").touch()
    path = tmp_path / "program.py"
    checked = Counter()

    @functools.cache
    def run(source, scenario):
        path.write_text(source)
        seen = virtual.run(path, scenario, cwd=tmp_path)
        assert seen.outcome in ("passed", "failed"), seen.problems
        # A slip in the generator would otherwise count as the misbehaviour.
        assert "exception" not in seen.categories, seen.problems
        return seen

    # Shrinking would run hundreds of programs, and these are already small.
    @seed(0)
    @settings(
        max_examples=PROGRAMS,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(programs())
    def check(program):
        errors = [f for f in lint_source(program.source, path=path) if f.severity == "error"]
        assert "GPU901" not in [found.code for found in errors]
        fixed = fix_source(program.source, path=path).fixed
        if errors:
            checked["errors"] += 1
            assert any(
                run(program.source, scenario).problems for scenario in reversed(program.scenarios)
            ), f"works in every scenario, despite: {errors[0].message}"
        for scenario in program.scenarios if fixed != program.source else ():
            before = run(program.source, scenario)
            if not before.problems:
                checked["fixes"] += 1
                after = run(fixed, scenario)
                assert (after.problems, after.stdout) == ([], before.stdout), f"{scenario}\n{fixed}"

    check()
    assert min(checked["errors"], checked["fixes"]) >= PROGRAMS // 8, checked


def changed_runs(virtual, folder, program, *, unsafe):
    """For each scenario that worked, whether the fixed program does something else there."""
    (folder / "pyproject.toml").touch()
    path = folder / "program.py"
    fixed = fix_source(program.source, path=path, unsafe=unsafe).fixed

    def outcome(source, scenario):
        path.write_text(source)
        if "torch.jit" in source and not scenario.gpus:  # The virtual back end cannot script.
            done = subprocess.run([sys.executable, path], cwd=folder, capture_output=True)
            return done.returncode, done.stdout
        seen = virtual.run(path, scenario, cwd=folder)
        return seen.problems, seen.stdout

    for scenario in program.scenarios if fixed != program.source else ():
        before = outcome(program.source, scenario)
        if not before[0]:
            yield outcome(fixed, scenario) != before, f"{scenario}\n{fixed}"


def test_safe_fixes_are_safe_beside_a_twist(virtual, tmp_path):
    if virtual.missing_packages(["numpy"]):
        pytest.skip("needs numpy")
    runs = [
        run
        for program in twisted_programs(2 * PROGRAMS)
        for run in changed_runs(virtual, tmp_path, program, unsafe=False)
    ]
    assert [account for is_changed, account in runs if is_changed] == []
    assert len(runs) >= PROGRAMS // 4


def test_the_twists_catch_fixes_that_are_not_safe(virtual, tmp_path):
    assert any(
        is_changed
        for program in twisted_programs(PROGRAMS)
        for is_changed, _ in changed_runs(virtual, tmp_path, program, unsafe=True)
    )
