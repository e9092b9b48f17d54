"""The plugin, run by the real flake8."""

import subprocess
import sys

import pytest

from devlint.flake8_plugin import Plugin

from .programs import BUGGY, NO_DEVICE, SETUP_THAT_FORGETS, SETUP_THAT_PINS, WORKER
from .scripted import analysed


def flake8(*flags, stdin=None):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "flake8", "--isolated", "--select=GPU", *flags],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stderr == ""
    return [line.removeprefix("./") for line in done.stdout.splitlines()]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_reports_what_the_command_reports(real, jobs):
    real.write("pyproject.toml", "[tool.devlint]\nignore = ['GPU103']\nexclude = ['old']")
    real.write("a.py", "\ufeff" + BUGGY.replace("\n", "\r\n"))
    real.write("b.py", NO_DEVICE + "pass  # noqa: GPU102\n")
    real.write("old/c.py", BUGGY)
    for folder, setup in (("pins", SETUP_THAT_PINS), ("forgets", SETUP_THAT_FORGETS)):
        real.write(f"{folder}/train.py", WORKER)
        real.write(f"{folder}/cluster.py", setup)
    findings = real.json()
    assert [each["code"] for each in findings] == ["GPU102", "GPU101", "GPU902", "GPU301"]
    expected = ["{path}:{line}:{column}: {code} {message}".format(**each) for each in findings]
    assert flake8("--jobs", jobs) == expected


def test_noqa_is_left_to_flake8_and_the_baseline_is_honoured(real):
    real.write("devlint.toml", "baseline = 'known.json'")
    real.write("accepted.py", BUGGY)
    real.run("--write-baseline")
    real.write("own.py", BUGGY.rstrip() + "  # devlint: ignore[GPU102]\n")
    real.write("noqa.py", BUGGY.rstrip() + "  # noqa: GPU102\n")
    assert flake8() == []
    assert [line.split(":")[0] for line in flake8("--disable-noqa")] == ["noqa.py"]


def test_checks_standard_input_not_the_file(real):
    real.write("a.py", "")
    (line,) = flake8("--stdin-display-name", "a.py", "-", stdin=BUGGY)
    assert line.startswith("a.py:6:")


def test_bad_settings_do_not_take_flake8_down(real):
    real.write("devlint.toml", "selct = []")
    real.write("a.py", "import os\n")
    ours, theirs = sorted(flake8("--select=GPU,F"), key=lambda line: "F401" in line)
    assert "GPU901" in ours
    assert "did you mean 'select'" in ours
    assert "F401" in theirs


def test_an_internal_error_does_not_take_flake8_down(project):
    Plugin.parse_options(None)
    ((line, column, text, _),) = Plugin(None, ["RAISE\n"], "a.py").run()
    assert (line, column, text.split(":")[0]) == (1, 0, "GPU901 internal error in devlint")


def run_plugin(name, text):
    Plugin.parse_options(None)
    return [message[:6] for _, _, message, _ in Plugin(None, [text], name).run()]


def test_shares_the_cache_with_the_command_and_notices_an_edited_import(project):
    project.write("a.py", 'needs("b.py")\r\n')
    project.write("b.py", "")
    project.run("a.py")
    assert (run_plugin("a.py", 'needs("b.py")\n'), analysed) == ([], ["a.py"])
    project.write("b.py", "TRIGGER\n")
    assert run_plugin("a.py", 'needs("b.py")\n') == ["GPU102"]
    assert (project.found("a.py"), analysed) == (["a.py:1 GPU102"], ["a.py", "a.py"])


@pytest.mark.parametrize(
    ("variable", "folders", "analyses"),
    [("DEVLINT_NO_CACHE", [], 2), ("DEVLINT_CACHE_DIR", ["kept"], 1)],
)
def test_obeys_the_variables_of_the_cache(project, monkeypatch, variable, folders, analyses):
    monkeypatch.setenv(variable, "kept")
    assert run_plugin("a.py", "x.cuda()\n") == run_plugin("a.py", "x.cuda()\n") == ["GPU102"]
    assert [tag.parent.name for tag in project.root.glob("*/CACHEDIR.TAG")] == folders
    assert len(analysed) == analyses


def test_an_embedded_flake8_sees_edits_between_checks(real):
    real.write("train.py", WORKER)
    real.write("cluster.py", SETUP_THAT_PINS)
    program = (
        "from flake8.api import legacy\n"
        "guide = legacy.get_style_guide(select=['GPU'])\n"
        "guide.check_files(['train.py']); print('edit', flush=True)\n"
        f"with open('cluster.py', 'w') as file: file.write({SETUP_THAT_FORGETS!r})\n"
        "guide.check_files(['train.py'])"
    )
    before, after = subprocess.check_output([sys.executable, "-c", program]).split(b"edit\n")
    assert (before, b"GPU301" in after) == (b"", True)
