import json
import os

import pytest

WRITE = ("--baseline", "known.json", "--write-baseline")
USE = ("--baseline", "known.json")


def entries(project):
    findings = json.loads(project.read("known.json"))["findings"]
    return [(entry["path"], entry["code"], entry["count"]) for entry in findings]


def test_survives_moved_and_reformatted_lines(project):
    project.write("a.py", "y = f(x.cuda(), 'a')\n")
    assert project.run(*WRITE) == (0, "known.json holds 1 finding.\n", "")
    project.write("a.py", 'import b\nif b:\n    y = f(\n        x.cuda(),  # c\n        "a",\n)\n')
    assert project.run(*USE) == (0, "No new findings in 1 file (1 in the baseline).\n", "")


def test_new_and_repeated_findings_fail(project):
    project.write("a.py", "x.cuda()\n")
    project.run(*WRITE)
    project.write("a.py", "y.cuda()\nx.cuda()\nx.cuda()\n")
    project.write("b.py", "x.cuda()\n")
    assert project.found(*USE) == ["a.py:1 GPU102", "a.py:3 GPU102", "b.py:1 GPU102"]


def test_the_setting_works_from_any_folder_and_can_be_turned_off(project, monkeypatch):
    project.write("devlint.toml", "baseline = 'known.json'")
    project.write("src/a.py", "x.cuda()\n")
    monkeypatch.chdir("src")
    project.run("--write-baseline")
    assert entries(project) == [("src/a.py", "GPU102", 1)]
    assert project.found() == []
    assert project.found("--no-baseline") == ["a.py:1 GPU102"]


def test_accepted_findings_are_not_fixed(project):
    project.write("a.py", "x.cuda()\n")
    project.run(*WRITE)
    project.write("a.py", "x.cuda()\ny.cuda()\n")
    project.run(*USE, "--fix")
    assert project.read("a.py") == "x.cuda()\ny.to(device)\n"


def test_writing_prunes_only_what_ran_or_is_gone(project):
    for name in ("z.py", "gone.py", "broken.py", "a.py"):
        project.write(name, 'x.cuda()\nx.cuda()\n"cuda:0"\n')
    project.run(*WRITE, "--min-severity", "error")
    os.remove("gone.py")
    project.write("a.py", "")
    project.write("broken.py", "(")
    project.run(*WRITE, "--select", "GPU102", "a.py", "broken.py")
    assert entries(project) == [
        ("a.py", "GPU101", 1),
        ("broken.py", "GPU101", 1),
        ("broken.py", "GPU102", 2),
        ("broken.py", "GPU901", 1),
        ("z.py", "GPU101", 1),
        ("z.py", "GPU102", 2),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("import torch", "not valid JSON"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ('{"version": 2, "findings": []}', "has version 2"),
        ("[]", "not a devlint baseline"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "entry 1 needs"),
    ],
)
@pytest.mark.parametrize("flags", [USE, WRITE])
def test_a_bad_baseline_is_named_and_never_overwritten(project, content, message, flags):
    project.write("a.py", "x\n")
    project.write("known.json", content)
    status, _, err = project.run(*flags)
    assert (status, project.read("known.json")) == (2, content)
    assert message in err


def test_a_baseline_must_be_named_and_exist(project):
    project.write("a.py", "x\n")
    assert "needs --baseline FILE" in project.run("--write-baseline").err
    assert "--write-baseline creates it" in project.run(*USE).err
