import os
import subprocess
import sys

import pytest

import devlint

from .notebooks import notebook


def test_lint_paths_uses_each_files_settings_unless_given_some(project):
    project.write("devlint.toml", "ignore = ['GPU101']")
    path = project.write("a.py", '"cuda:0"\nx.cuda()\n')
    assert [(each.path, each.code) for each in devlint.lint_paths(["."])] == [(path, "GPU102")]
    assert len(devlint.lint_paths([path], settings=devlint.Settings())) == 2


def test_lint_source_sees_the_project_and_not_the_saved_file(project):
    project.write("a.py", "x.cuda()\n")
    project.write("b.py", "TRIGGER\n")
    (finding,) = devlint.lint_source('\r\nneeds("b.py")', path="a.py")
    assert finding.line == 2
    assert devlint.lint_source(notebook("", "x.cuda()"), path="n.ipynb")[0].cell == 2
    assert devlint.lint_source("(")[0].code == "GPU901"


def test_fix_source_keeps_line_ends_and_disregards_a_cookie(project):
    text = "\ufeff# coding: latin-1\r\n'中'.cuda()\r\n\"cuda:0\""
    result = devlint.fix_source(text)
    assert result.fixed == text.replace(".cuda()", ".to(device)")
    assert [each.code for each in (*result.applied, *result.remaining)] == ["GPU102", "GPU101"]
    assert devlint.fix_source(text, unsafe=True).remaining == ()


def test_fix_files_writes_nothing(project):
    path = project.write("a.py", "x.cuda()\n")
    project.write("clean.py", "")
    project.write("stuck.py", "BAD_stuck\n")
    fixed, stuck = devlint.fix_files([project.root])
    assert (fixed.path, fixed.original, fixed.fixed) == (path, b"x.cuda()\n", b"x.to(device)\n")
    assert (len(fixed.applied), fixed.remaining) == (1, ())
    assert (stuck.fixed, stuck.applied, len(stuck.remaining)) == (b"BAD_stuck\n", (), 1)
    assert path.read_bytes() == fixed.original
    assert sorted(os.listdir()) == [".git", "a.py", "clean.py", "stuck.py"]


def test_bad_arguments(project):
    with pytest.raises(devlint.UsageError, match="no such file"):
        devlint.lint_paths(["missing.py"])
    with pytest.raises(devlint.UsageError, match="unknown rule"):
        devlint.lint_source("", settings=devlint.Settings(select=("GPU7",)))
    with pytest.raises(devlint.UsageError, match="tuple of strings"):
        devlint.Settings(select="GPU101")
    with pytest.raises(TypeError, match="list of paths"):
        devlint.lint_paths("a.py")


def test_every_public_name_loads_without_the_third_party_libraries():
    program = (
        "import sys; sys.modules.update(libcst=None, pathspec=None)\n"
        "import devlint; from devlint import *; print(len(devlint.__all__))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert int(output) == len(devlint.__all__)
