import codecs
import errno
import os
import subprocess
from pathlib import Path

import pytest

from devlint.driver.writing import NotWritten, replace_content
from devlint.findings import Edit, Finding, Fix
from devlint.fixes.merging import merge_fixes


def with_fix(*edits):
    return Finding(Path("a.py"), 1, 1, 1, 1, "", "", "error", "", fix=Fix("", "safe", edits))


def test_equal_edits_merge_and_overlapping_fixes_wait_whole():
    shared = Edit(1, 1, 1, 1, "import os\n")
    first = with_fix(shared, Edit(2, 1, 2, 9, "a"))
    nested = with_fix(Edit(5, 1, 5, 2, "b"), Edit(2, 3, 2, 4, "b"))
    same_spot = with_fix(Edit(1, 1, 1, 1, "import sys\n"))
    at_odds_with_itself = with_fix(Edit(7, 1, 7, 5, "c"), Edit(7, 2, 7, 3, "d"))
    second = with_fix(shared, Edit(3, 1, 3, 2, "e"))
    chosen, edits = merge_fixes([first, nested, same_spot, at_odds_with_itself, second])
    assert chosen == [first, second]
    assert [edit.text for edit in edits] == ["import os\n", "a", "e"]


def test_unsafe_fixes_need_asking_for(project):
    project.write("a.py", 'x.cuda()\n"cuda:0", "cuda:0"\n')
    assert project.run("--fix").status == 1
    assert project.read("a.py") == 'x.to(device)\n"cuda:0", "cuda:0"\n'
    assert project.run("--fix", "--unsafe-fixes") == (0, "Fixed 2 findings; none left.\n", "")
    assert project.read("a.py") == "from config import device\nx.to(device)\ndevice, device\n"


def test_a_fix_may_uncover_another(project):
    project.write("a.py", "BAD_first\n")
    assert project.run("--fix", "--exit-non-zero-on-fix").status == 1
    assert project.read("a.py") == "done\n"


@pytest.mark.parametrize(
    "bad", ["BAD_syntax", "BAD_keyword", "BAD_ping", "BAD_twice", "BAD_growing"]
)
def test_a_harmful_fix_is_left_out_and_the_others_are_made(project, bad):
    project.write("a.py", f"{bad}\n")
    project.write("b.py", "x.cuda()\n")
    status, out, err = project.run("--fix")
    assert (project.read("a.py"), project.read("b.py")) == (f"{bad}\n", "x.to(device)\n")
    assert status == 1
    assert "a.py: a fix for GPU102 was not applied" in err
    assert "fixable" not in out


@pytest.mark.parametrize("bad", ["BAD_syntax", "BAD_ping", "BAD_growing"])
def test_good_fixes_beside_a_harmful_one_are_made_once_and_for_all(project, bad):
    project.write("a.py", f"x.cuda()\n{bad}\ny.cuda()\n")
    project.run("--fix")
    fixed = project.read("a.py")
    assert fixed == f"x.to(device)\n{bad}\ny.to(device)\n"
    project.run("--fix")
    assert project.read("a.py") == fixed


def test_one_run_also_fixes_what_it_uncovers_in_another_file(project):
    project.write("a.py", 'needs("b.py")  # fixable\n')
    project.write("b.py", "BAD_spreads\n")
    assert project.found("--fix") == []
    assert project.read("a.py") == "met()  # fixable\n"


def test_a_fix_that_adds_findings_to_other_files_is_not_made(project):
    project.write("a.py", 'needs("b.py")\nneeds("b.py")\n')
    project.write("b.py", "BAD_spreads\n")
    assert project.found("--fix") == ["b.py:1 GPU102"]
    assert project.read("b.py") == "BAD_spreads\n"


def test_a_fix_that_trades_its_finding_for_one_on_another_line_is_not_made(project):
    project.write("a.py", "BAD_below\nx.cuda()\n")
    assert project.found("--fix") == ["a.py:1 GPU102"]
    assert project.read("a.py") == "BAD_below\nx.to(device)\n"


def test_a_finding_is_not_new_because_a_fix_moves_its_line(project):
    project.write("a.py", '"cuda:0"\nBAD_stuck\n')
    assert project.found("--fix", "--unsafe-fixes") == ["a.py:3 GPU102"]


def test_a_fix_that_creates_an_error_of_an_unselected_rule_is_not_made(real):
    source = (
        "import torch\n"
        "device = 'cuda' if torch.cuda.is_available() else 'cpu'\n"
        "def shown(device):\n"
        "    rows = torch.ones(2)\n"
        "    rows.to(device)\n"
        "    return rows.numpy()\n"
        "print(shown(device))\n"
    )
    real.write("a.py", source)
    assert "was not applied" in real.run("--fix", "--unsafe-fixes", "--select", "GPU503").err
    assert real.read("a.py") == source
    assert real.found("--fix", "--unsafe-fixes") == []
    assert "rows.cpu().numpy()" in real.read("a.py")


def test_a_fix_that_the_encoding_cannot_hold_is_not_offered(project):
    project.write("a.py", "# coding: latin-1\nBAD_accent\n")
    assert project.json("--fix")[0]["fix"] is None


def test_keeps_bom_line_ends_mode_and_links(project):
    original = codecs.BOM_UTF8 + b"if a:\r\n\tb\n\x0cx.cuda()"
    path = project.write("real/a.py", original)
    path.chmod(0o751)
    os.symlink("real/a.py", "link.py")
    project.run("--fix", "link.py")
    assert path.read_bytes() == original.replace(b".cuda()", b".to(device)")
    assert path.stat().st_mode & 0o777 == 0o751
    assert os.path.islink("link.py")
    assert os.listdir("real") == ["a.py"]


def test_a_clean_file_is_not_rewritten(project):
    path = project.write("a.py", "x\n")
    inode = path.stat().st_ino
    project.run("--fix")
    assert path.stat().st_ino == inode


def test_a_read_only_file_keeps_its_content_and_its_findings(project):
    project.write("a.py", "x.cuda()\n").chmod(0o444)
    status, out, err = project.run("--fix")
    assert (status, project.read("a.py")) == (1, "x.cuda()\n")
    assert "a.py was not fixed: the file is read-only" in err
    assert "Found 1 error" in out


def test_refuses_a_file_that_changed_after_it_was_read(project):
    path = project.write("a.py", "newer")
    with pytest.raises(NotWritten, match="changed after"):
        replace_content(path, b"older", b"fixed")
    assert (path.read_text(), sorted(os.listdir())) == ("newer", [".git", "a.py"])


@pytest.mark.parametrize(
    ("mishap", "status", "message"),
    [(OSError(errno.ENOSPC, "No space left"), 1, "No space left"), (KeyboardInterrupt(), 130, "")],
)
def test_a_full_disk_or_ctrl_c_leaves_the_file_whole(project, monkeypatch, mishap, status, message):
    def fail(descriptor):
        raise mishap

    project.write("src/a.py", "x.cuda()\n")
    monkeypatch.setattr(os, "fsync", fail)
    result = project.run("--fix")
    assert result.status == status
    assert message in result.err
    assert (project.read("src/a.py"), os.listdir("src")) == ("x.cuda()\n", ["a.py"])


def test_diff_writes_nothing_and_applies_as_a_patch(project):
    original = b"# coding: latin-1\r\n'\xe9'\x0c\r\nx.cuda()"
    path = project.write("my code/a.py", original)
    status, out, err = project.run("--diff")
    assert (status, path.read_bytes(), err) == (1, original, "Would fix 1 finding in 1 file.\n")
    subprocess.run(["git", "apply", "-p0"], input=os.fsencode(out), check=True)
    assert path.read_bytes() == original.replace(b".cuda()", b".to(device)")


def test_diff_succeeds_when_there_is_nothing_to_change(project):
    project.write("a.py", '"cuda:0"\n')
    status, out, err = project.run("--diff")
    assert (status, out) == (0, "")
    assert "1 fixable with `--fix --unsafe-fixes`" in err


@pytest.mark.parametrize(
    ("source", "flags", "fixed"),
    [
        ("x.cuda()\r\n", [], "x.to(device)\r\n"),
        ("x.cuda() (\n", [], "x.cuda() (\n"),
        ("x.cuda()\0", [], "x.cuda()\0"),
        ("x.cuda()\n", ["--force-exclude", "--exclude", "a.py"], "x.cuda()\n"),
    ],
)
def test_fixing_stdin_always_gives_the_source_back(project, source, flags, fixed):
    project.write("a.py", "on_disk.cuda()\n")
    result = project.run("--fix", "--stdin-filename", "a.py", *flags, "-", stdin=source.encode())
    assert result.out == fixed
    assert project.read("a.py") == "on_disk.cuda()\n"
