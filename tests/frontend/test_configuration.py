import codecs

import pytest

from devlint import DeviceSource, Settings
from devlint.driver.configuration import load_settings

BOTH = 'x.cuda()\n"cuda:0"\n'


def codes(project, *flags):
    return sorted(finding["code"] for finding in project.json(*flags))


def test_reads_every_key(project):
    path = project.write(
        "pyproject.toml",
        codecs.BOM_UTF8
        + b"""[tool.devlint]\r
        select = ["GPU1"]
        ignore = ["bare-cuda"]
        per-file-ignores = { "tests/" = ["GPU101"] }
        exclude = ["old"]
        min-severity = "error"
        unsafe-fixes = true
        device-options = ["--card"]
        pin-functions = ["cluster.setup"]
        device-source = { expression = "get()", import = "from a import get" }
        baseline = "ci/known.json"
        """,
    )
    assert load_settings(path) == Settings(
        select=("GPU1",),
        ignore=("bare-cuda",),
        per_file_ignores=(("tests/", ("GPU101",)),),
        exclude=("old",),
        min_severity="error",
        unsafe_fixes=True,
        device_options=("--card",),
        pin_functions=("cluster.setup",),
        device_source=DeviceSource("get()", "from a import get"),
        baseline=project.root / "ci/known.json",
        root=project.root,
    )


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("selct = []", "unknown key 'selct'; did you mean 'select'?"),
        ("min_severity = 'error'", "did you mean 'min-severity'?"),
        ("select = ['gpu102']", "unknown rule 'gpu102'; did you mean 'GPU102'?"),
        ("per-file-ignores = {a = ['bare-cud']}", "did you mean 'bare-cuda'?"),
        ("select = 'GPU102'", "select must be a list of strings"),
        ("ignore = [102]", "each item of ignore must be a string"),
        ("min-severity = 'errors'", "did you mean 'error'?"),
        ("unsafe-fixes = 'yes'", "must be true or false"),
        ("pin-functions = ['setup()']", "not a dotted name"),
        ("device-source = 'a ='", "not a Python expression"),
        ("device-source = 'a # b'", "not a Python expression"),
        ("device-source = {expression = 'a', import = 'a'}", "not one import statement"),
        ("device-source = {expr = 'a'}", "takes the key 'expression'"),
        ("exclude = ['a\\']", "not a valid path pattern"),
        ("select = [", "not valid TOML"),
        ("select = ['\xe9']".encode("latin-1"), "not valid utf-8"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(project, toml, message):
    project.write("a.py", "")
    project.write("devlint.toml", toml)
    status, out, err = project.run()
    assert (status, out) == (2, "")
    assert "devlint.toml: " in err
    assert message in err


@pytest.mark.parametrize(
    ("toml", "flags", "expected"),
    [
        ("select = ['GPU1']\nignore = ['GPU101']", [], ["GPU102"]),
        ("select = ['GPU101']\nignore = ['GPU1']", [], ["GPU101"]),
        ("select = ['GPU101']\nignore = ['hardcoded-device-index']", [], []),
        ("ignore = ['GPU101']", ["--select", "GPU101"], ["GPU101"]),
        ("ignore = ['GPU101']", ["--ignore", "GPU102"], []),
        ("min-severity = 'error'", [], ["GPU102"]),
        ("min-severity = 'error'", ["--min-severity", "warning"], ["GPU101", "GPU102"]),
        ("select = []", ["--isolated"], ["GPU101", "GPU102"]),
        ("per-file-ignores = {'a.py' = ['GPU101'], 'b.py' = ['GPU102']}", [], ["GPU102"]),
        ("per-file-ignores = {'./sub/*' = ['GPU']}", [], []),
        ("[tool.devlint]\nselect = ['GPU101']", [], ["GPU101"]),
    ],
)
def test_selection(project, toml, flags, expected):
    project.write("sub/a.py", BOTH)
    project.write("devlint.toml", toml)
    assert codes(project, *flags) == expected


def test_a_narrow_selection_still_reports_unreadable_files(project):
    project.write("a.py", "(")
    assert codes(project, "--select", "GPU101") == ["GPU901"]
    assert codes(project, "--ignore", "GPU901") == []


def test_the_nearest_settings_file_wins_and_nothing_merges(project):
    project.write("pyproject.toml", "[tool.devlint]\nignore = ['GPU101']")
    project.write("own/devlint.toml", "ignore = ['GPU102']")
    project.write("own/pyproject.toml", "[tool.devlint]\nselect = []")
    project.write("other/pyproject.toml", "{{ a template, not TOML }}")
    for folder in ("own", "other"):
        project.write(f"{folder}/a.py", BOTH)
    assert project.found() == ["other/a.py:1 GPU102", "own/a.py:2 GPU101"]
    assert codes(project, "--config", "own/devlint.toml") == ["GPU101", "GPU101"]


def test_an_unknown_selector_on_the_command_line_is_an_error(project):
    status, _, err = project.run("--select", "GPU1022")
    assert status == 2
    assert "did you mean 'GPU102'" in err
