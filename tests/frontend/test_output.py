import json

import pytest

import devlint
from devlint.catalogue import all_rules

from .notebooks import notebook


def formatted(project, name, *flags):
    return project.run("--output-format", name, *flags).out


def test_full(project):
    project.write("a.py", 'if a:\n\t"中", x.cuda()\n"cuda:0"\n')
    assert project.run().out == (
        "a.py:2:8: error GPU102 [*] found .cuda()\n"
        '    2 |     "中", x.cuda()\n'
        "      |            ^^^^^^^\n"
        "    fix: use `.to(device)`\n"
        "\n"
        'a.py:3:1: warning GPU101 found "cuda:0"\n'
        '    3 | "cuda:0"\n'
        "      | ^^^^^^^^\n"
        "    note: a.py:1 starts here\n"
        "    unsafe fix: use `device`\n"
        "\n"
        "Found 1 error and 1 warning. [*] 1 fixable with `--fix`, 1 more with `--unsafe-fixes`.\n"
    )


def test_full_shows_a_repeated_warning_once_for_each_file(project):
    project.write("a.py", '"cuda:0"\nx.cuda()\n"cuda:0", "cuda:0"\nx.cuda()\n"cuda:0"\n')
    project.write("b.py", '"cuda:0"\n')
    lines = project.run().out.splitlines()
    assert [line.partition(" GPU")[0] for line in lines if "GPU" in line or "also" in line] == [
        "a.py:1:1: warning",
        "    also on lines: 3, 5",
        "a.py:2:2: error",
        "a.py:4:2: error",
        "b.py:1:1: warning",
    ]
    assert lines[-1].startswith("Found 2 errors and 5 warnings.")


def test_concise_says_how_to_see_errors_alone(project):
    project.write("a.py", '"cuda:0"\n')
    assert formatted(project, "concise").splitlines() == [
        'a.py:1:1: warning GPU101 found "cuda:0"',
        "Found 1 warning. 1 fixable with `--fix --unsafe-fixes`. "
        "`--min-severity error` shows errors alone.",
    ]


def test_an_excerpt_is_short_and_cannot_steer_the_terminal(project):
    project.write("a.py", f"'{'a' * 9000}\x1b[2J'.cuda(), '{'b' * 9000}'\n")
    out = project.run().out
    assert len(out) < 600
    assert "\\x1b[2J'.cuda()" in out


def test_colour(project, monkeypatch):
    project.write("a.py", "x.cuda()\n")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror GPU102\x1b[0m" in project.run().out
    assert "\x1b" not in formatted(project, "json")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in project.run().out


def test_json(project):
    assert formatted(project, "json") == "[]\n"
    project.write("src/a.py", '"😀".cuda()\n')
    span = {"line": 1, "column": 4, "end_line": 1, "end_column": 11}
    edits = [{**span, "text": ".to(device)"}]
    assert project.json() == [
        {
            "path": "src/a.py",
            "cell": None,
            **span,
            "code": "GPU102",
            "rule": "bare-cuda",
            "severity": "error",
            "message": "found .cuda()",
            "related": [],
            "fix": {"title": "use `.to(device)`", "safety": "safe", "edits": edits},
        }
    ]


def test_github_escapes_the_users_text(project):
    project.write("a,b:%\n.py", "x.cuda()\n")
    assert formatted(project, "github") == (
        "::error title=devlint GPU102 (bare-cuda),file=a%2Cb%3A%25%0A.py,line=1,endLine=1,"
        "col=2,endColumn=9::a,b:%25\\n.py:1:2: GPU102 found .cuda()\n"
    )


def test_gitlab_fingerprints_are_unique_and_survive_moved_lines(project):
    project.write("a.py", "x.cuda()\nx.cuda()\n")
    before = json.loads(formatted(project, "gitlab"))
    project.write("a.py", "\nx.cuda()\nx.cuda()\n")
    after = json.loads(formatted(project, "gitlab"))
    assert before[0]["fingerprint"] != before[1]["fingerprint"]
    assert after[1] == {
        "description": "GPU102 found .cuda()",
        "check_name": "GPU102",
        "fingerprint": before[1]["fingerprint"],
        "severity": "major",
        "location": {"path": "a.py", "lines": {"begin": 3, "end": 3}},
    }


def test_sarif_has_what_code_scanning_requires(project):
    assert json.loads(formatted(project, "sarif"))["runs"][0]["results"] == []
    project.write("my é.py", "x  # devlint: ignore[{0}]\n")
    project.write("n.ipynb", notebook("", "\nx.cuda()"))
    (run,) = json.loads(formatted(project, "sarif"))["runs"]
    script, cell = run["results"]
    assert "`{{0}}`" in script["message"]["text"]
    assert script["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20%C3%A9.py"},
        "region": {"startLine": 1, "startColumn": 4, "endLine": 1, "endColumn": 26},
    }
    assert cell["message"]["text"] == "cell 2, line 2: found .cuda()"
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == [rule.code for rule in all_rules()]
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]


def test_statistics(project):
    project.write("a.py", '"cuda:0"\nx.cuda()\nBAD_stuck\n')
    assert project.run("--statistics").out.splitlines()[:3] == [
        "count  errors  fixable  rule",
        "    2       2        1  GPU102 bare-cuda",
        "    1       0        0  GPU101 hardcoded-device-index",
    ]
    assert [row["count"] for row in project.json("--statistics")] == [2, 1]


def test_exit_status(project):
    assert project.run() == (0, "No Python files to check.\n", "")
    project.write("a.py", "")
    assert project.run("check") == (0, "No findings in 1 file.\n", "")
    project.write("a.py", '"cuda:0"')
    assert project.run().status == 1
    assert project.run("--exit-zero").status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--unsafe-fix"], "did you mean '--unsafe-fixes'"),
        (["--jobs", "0"], "a whole number from 1"),
        (["-", "a.py"], "together with paths"),
        (["--write-baseline", "--fix"], "does not go with"),
        (["--statistics", "--output-format", "sarif"], "no sarif form"),
        (["--select", ""], "at least one rule"),
        (["--config", "none.toml"], "none.toml: cannot be read"),
        (["rule", "bare-cud"], "did you mean 'bare-cuda'"),
    ],
)
def test_bad_usage(project, flags, message):
    status, out, err = project.run(*flags)
    assert (status, out) == (2, "")
    assert message in err


def test_stdin_takes_the_settings_of_its_name(project):
    project.write("sub/devlint.toml", "ignore = ['GPU101']")
    source = b'"cuda:0"\nx.cuda()\n'
    out = project.run("--stdin-filename", "sub/new.py", stdin=source).out
    assert out.startswith("sub/new.py:2:2: error GPU102")
    assert project.run("-", stdin=source).out.startswith("-:1:1: warning GPU101")


def test_rule_explains_by_code_or_name_and_lists_all(project):
    page = project.run("rule", "gpu902").out
    assert page.startswith("# GPU902 unused-suppression\n")
    assert project.run("rule", "unused-suppression").out == page
    listed = [line.split()[0] for line in project.run("rule").out.splitlines()]
    assert listed == [rule.code for rule in all_rules()]


def test_version_and_help(project):
    assert project.run("--version").out == f"devlint {devlint.__version__}\n"
    lines = project.run("--help").out.splitlines()
    assert {"check", "rule", "run", "verify"} <= {line.split()[0] for line in lines if line}
