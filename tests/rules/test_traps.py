"""Programs that invite a wrong fix, run before and after `--fix`.

`traps/traps.json` says of each folder whether its `main.py` `was` working or failing, the options
to `run` it with, what a repaired one `prints`, and the arguments for the `fix`.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from devlint import fix_files
from devlint.runtime import scenario

FOLDER = Path(__file__).parent / "traps"
TRAPS = json.loads((FOLDER / "traps.json").read_text())


def output(virtual, folder, trap):
    """What each process prints, or None if the run fails."""
    if "run" not in trap:
        done = subprocess.run([sys.executable, "main.py"], cwd=folder, capture_output=True)
        return None if done.returncode else [done.stdout.decode()]
    words = shlex.split(trap["run"])
    at = words.index("main.py")
    parser = argparse.ArgumentParser()
    scenario.add_scenario_options(parser)
    wanted = scenario.scenario_from(parser.parse_args(words[:at]), tuple(words[at + 2 :]))
    seen = virtual.run(folder / "main.py", wanted, cwd=folder)
    return None if seen.problems else [process.stdout for process in seen.processes]


def test_every_folder_is_listed():
    assert {path.name for path in FOLDER.iterdir() if path.is_dir()} == set(TRAPS)


@pytest.mark.parametrize("name", TRAPS)
def test_a_fix_neither_breaks_a_run_nor_hides_a_failure(virtual, tmp_path, name):
    if virtual.missing_packages(["numpy"]):
        pytest.skip("needs numpy")
    trap = TRAPS[name]
    before, after = (shutil.copytree(FOLDER / name, tmp_path / side) for side in "ab")
    (after / "pyproject.toml").touch()
    named = [after / word for word in trap.get("fix", "").split() if word.endswith(".py")]
    files = fix_files(named or [after], unsafe="--unsafe-fixes" in trap.get("fix", ""))
    changed = [file for file in files if file.fixed != file.original]
    for file in changed:
        file.path.write_bytes(file.fixed)

    was = output(virtual, before, trap)
    assert (was is not None) == (trap["was"] == "working")
    now = output(virtual, after, trap) if changed else was
    if was is not None:
        assert now == was
    elif now is not None:
        assert trap.get("prints", "") in "".join(now)
    else:
        assert not name.startswith(("headline_", "plain_"))
        assert not changed or any(file.remaining for file in files)
