import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devlint.source.lexical import marks


@pytest.mark.parametrize(
    "source",
    [
        "x.cuda()  # noqa",
        "x.cuda()  # noqa: GPU102",
        "x.cuda()  #NOQA:E501,GPU102 because",
        "x.cuda()  # noqa: GPU1",
        "x.cuda()  # type: ignore  # noqa: E501 GPU102",
        "x.cuda()  # devlint: ignore[GPU102]",
        "x.cuda()  # devlint: ignore[bare-cuda] a reason",
        'x.cuda() + """\n"""  # noqa: GPU102',
        "x.cuda() + \\\n    1  # noqa: GPU102",
        "f'{x.cuda():#x}'  # noqa: GPU102",
    ],
)
def test_suppresses_the_finding_and_its_fix(project, source):
    project.write("a.py", source)
    assert project.found("--fix") == []
    assert project.read("a.py") == source


@pytest.mark.parametrize(
    "source",
    [
        "x.cuda()  # noqa: E501",
        "x.cuda()  # noqa: G",
        "x.cuda()  # noqa: gpu102",
        "x.cuda()  # noqable",
        "x.cuda()  # devlint: ignore[]",
        "x.cuda(), '# noqa'",
        "x.cuda(), f'{x!r:>{y}} # noqa'",
        "f(x.cuda(),\n  1)  # noqa",
        "x.cuda()  # \\\ny  # noqa",
    ],
)
def test_does_not_suppress(project, source):
    project.write("a.py", source)
    assert project.found() == ["a.py:1 GPU102"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x  # noqa: GPU102\n", "x\n"),
        ("x  # noqa: E501, GPU102, F401 why\n", "x  # noqa: E501, F401 why\n"),
        ("x  # noqa: GPU102 a reason\n", "x  # a reason\n"),
        ("x  # noqa: GPU102  # type: ignore\n", "x  # type: ignore\n"),
        ("x  # type: ignore  # devlint: ignore[bare-cuda]\n", "x  # type: ignore\n"),
        ("if x:\n    # noqa: GPU102\n    y\n", "if x:\n    y\n"),
        ("x\n# noqa: GPU102", "x\n"),
        ("x  # noqa: GPU\n", "x\n"),
        ("x  # devlint: ignore[GPU102] noqa is too wide\n", "x  # - noqa is too wide\n"),
        ("x.cuda()  # noqa: GPU101,GPU102\r\n", "x.cuda()  # noqa: GPU102\r\n"),
        ("x  # noqa: GPU101  # devlint: ignore[GPU102]\n", "x\n"),
    ],
)
def test_removes_an_unused_suppression(project, before, after):
    project.write("a.py", before)
    assert {finding["code"] for finding in project.json()} == {"GPU902"}
    assert project.found("--fix") == []
    assert project.read("a.py") == after


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("x  # noqa", []),
        ("x  # noqa: E501", []),
        ("x  # noqa: GPU102", ["--ignore", "GPU102"]),
        ("x  # noqa: GPU102, GPU902", []),
        ('"cuda:0"  # noqa: GPU101', ["--min-severity", "error"]),
    ],
)
def test_is_not_called_unused(project, source, flags):
    project.write("a.py", source)
    assert project.found(*flags) == []


def test_a_misspelt_rule_is_reported_but_not_removed_by_a_safe_fix(project):
    project.write("a.py", "x  # devlint: ignore[bare-cuad]\n")
    (finding,) = project.json("--fix")
    assert "did you mean 'bare-cuda'" in finding["message"]


def test_suppressions_in_an_unreadable_file_are_neither_judged_nor_obeyed(project):
    project.write("a.py", "x = = 1  # noqa\ny  # noqa: GPU102\n")
    assert project.found() == ["a.py:1 GPU901"]


def test_no_fix_changes_a_line_with_a_suppressed_finding(project):
    source = 'x.cuda().to("cuda:0")  # noqa: GPU101\n'
    project.write("a.py", source)
    (finding,) = project.json("--fix")
    assert (finding["code"], finding["fix"]) == ("GPU102", None)
    assert project.read("a.py") == source


def test_a_fix_may_add_a_line_before_a_suppressed_one(project):
    project.write("a.py", 'x.cuda()  # noqa\n"cuda:0"\n')
    project.run("--fix", "--unsafe-fixes")
    assert project.read("a.py") == "from config import device\nx.cuda()  # noqa\ndevice\n"


@pytest.mark.parametrize(
    "code",
    [
        """f"{x["#"]}" """,
        """f"{f"{"#"}"}#" """,
        """t'{x:{"#"}}' """,
        r"""rf'\{x["'"]}#' """,
        r"""'\'#' """,
        """f'{{#' """,
        """x if"{"else'#' """,
    ],
)
def test_finds_the_one_real_comment(code):
    text = code + "# real"
    assert [text[a:b] for kind, a, b in marks(text) if kind == "comment"] == ["# real"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"#'\"\\{}()[]:\nf ", '"""', "f'", "{{"])).map("".join))
def test_marks_are_in_order_on_any_text(text):
    offsets = [offset for _, start, end in marks(text) for offset in (start, end)]
    assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])
