"""`verify` applies what `devlint --fix` does."""

import json
import subprocess
import sys

import pytest

from devlint.runtime import commands, project_fixes
from devlint.runtime.project_fixes import ProjectFixes

SETUP = 'import torch\ndevice = torch.device("cuda" if torch.cuda.is_available() else "cpu")\n'
BUG = f"{SETUP}net = torch.nn.Linear(2, 2).to(device)\nnet(torch.ones(1, 2))\n"
NEEDS_UNSAFE = "import torch\nprint(torch.ones(1).cuda())\n"
FILES = {"train.py": BUG, "vendor/job.py": BUG, "bold.py": NEEDS_UNSAFE, "pyproject.toml": ""}


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write(text, name)


def devlint(*words):
    subprocess.run([sys.executable, "-m", "devlint", "--exit-zero", *words], check=True)


@pytest.mark.parametrize(
    ("files", "unsafe", "fixed"),
    [
        ({}, None, "job train"),
        ({}, True, "bold job train"),
        ({"devlint.toml": "unsafe-fixes = true"}, None, "bold job train"),
        ({"devlint.toml": "unsafe-fixes = true"}, False, "job train"),
        ({"vendor/devlint.toml": "select = ['GPU3']"}, None, "train"),
        ({"devlint.toml": "exclude = ['vendor/']"}, None, "train"),
        ({"devlint.toml": "exclude = ['train.py']"}, None, "job"),
        ({".gitignore": "vendor/"}, None, "train"),
        ({"devlint.toml": "ignore = ['tensor-on-default-device']"}, None, ""),
        ({"devlint.toml": "per-file-ignores = {'train.py' = ['GPU']}"}, None, "job"),
        ({"train.py": BUG[:-1] + "  # noqa\n"}, None, "job"),
    ],
)
def test_the_same_bytes_as_fix(write, tmp_path, files, unsafe, fixed):
    for name, text in files.items():
        write(text, name)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.py")}
    names = set(tmp_path.rglob("*"))
    rewrites = ProjectFixes(tmp_path / "train.py", unsafe=unsafe)(list(before))
    assert sorted(path.stem for path in rewrites) == fixed.split()
    assert set(tmp_path.rglob("*")) == names
    devlint("--fix", *{None: [], True: ["--unsafe-fixes"], False: ["--no-unsafe-fixes"]}[unsafe])
    assert {path: rewrite.fixed for path, rewrite in rewrites.items()} == {
        path: path.read_bytes() for path, old in before.items() if path.read_bytes() != old
    }


def test_a_finding_in_the_baseline_is_left(write, tmp_path):
    write("baseline = 'accepted.json'", "devlint.toml")
    devlint("--write-baseline")
    new = write(BUG, "new.py")
    assert list(ProjectFixes(new, unsafe=None)([new, tmp_path / "train.py"])) == [new]


def test_a_loose_script_costs_only_the_files_that_it_loads(tmp_path):
    (tmp_path / "pyproject.toml").unlink()
    script, module = tmp_path / "train.py", tmp_path / "vendor" / "job.py"
    fixes = ProjectFixes(script, unsafe=True)
    assert list(fixes([script])) == [script]
    assert list(fixes([script, module, tmp_path / "made_by_the_run.py"])) == [script, module]


def test_so_does_a_large_project(tmp_path, monkeypatch):
    script, module = tmp_path / "train.py", tmp_path / "vendor" / "job.py"
    assert list(ProjectFixes(script, unsafe=None)([script])) == [script, module]
    monkeypatch.setattr(project_fixes, "MOST_FIXED_TOGETHER", 2)
    fixes = ProjectFixes(script, unsafe=None)
    assert list(fixes([script])) == [script]
    assert list(fixes([script, module])) == [script, module]


def test_settings_above_the_script_mark_its_project(write, tmp_path):
    (tmp_path / "pyproject.toml").rename(tmp_path / "devlint.toml")
    assert ProjectFixes(write("", "scripts/go.py"), unsafe=None).root == tmp_path


def test_the_report_names_an_excluded_file_and_shows_no_unloaded_one(needs_torch, write, capsys):
    write("exclude = ['vendor/']", "devlint.toml")
    write("import vendor.job", "go.py")
    assert commands.verify(["--backend", "virtual", "--output-format", "json", "go.py"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["verdict"], report["diff"]) == ("not fixed", "")
    assert report["passed_over"] == ["vendor/job.py"]


def test_a_bad_setting_stops_it_before_anything_runs(needs_torch, write):
    write("baseline = 'absent.json'", "devlint.toml")
    words = [sys.executable, "-m", "devlint", "verify", "train.py"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.json: no such baseline" in done.stderr
