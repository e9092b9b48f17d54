"""Text from the user's files and their names cannot steer a terminal or a CI log."""

import re

import pytest

from devlint.flake8_plugin import Plugin
from devlint.output import FORMATS

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
PROGRAM = "x = 1  # devlint: ignore[gpu\x1b[2J\x07\x9b\u202eu]\n"


@pytest.mark.parametrize("output_format", FORMATS)
def test_no_format_passes_them_on(real, output_format):
    real.write("a\x1b[2J.py", PROGRAM)
    out = real.run("--output-format", output_format).out
    assert re.search(r"gpu\\(x|u00)1b", out)
    assert CONTROL.findall(out) == []


def test_flake8_gets_them_spelled_out(real):
    Plugin.parse_options(None)
    ((_, _, text, _),) = Plugin(None, [PROGRAM], "a.py").run()
    assert r"gpu\x1b[2J\x07\x9b\u202eu" in text


def test_errors_and_warnings_spell_them_out(project):
    assert project.run("\x1b[2J").err == "devlint: error: \\x1b[2J: no such file or folder\n"
    project.write("\x1b[2J.py", "BAD_syntax\n")
    assert project.run("--fix").err.startswith("devlint: warning: \\x1b[2J.py: a fix")


def test_a_diff_is_exact_in_a_pipe_and_spelled_out_on_a_terminal(project, monkeypatch):
    project.write("a.py", "if x:\r\n\t'é\x1b[2J'.cuda()\r\n")
    assert "\n+\t'é\x1b[2J'.to(device)\r\n" in project.run("--diff").out
    monkeypatch.setattr("devlint.cli.check.is_terminal", lambda stream: True)
    assert "\n+\t'é\\x1b[2J'.to(device)\n" in project.run("--diff").out
