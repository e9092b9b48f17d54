from textwrap import dedent

import pytest

import devlint
from devlint.catalogue import all_rules

from .programs import BUGGY, MENDED

FIX_ALL = ["source.fixAll"]
UNSAFE = """\
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [torch.nn.Linear(2, 2)]

    def forward(self, x):
        return self.layers[0](x)
"""


def test_a_safe_fix_comes_first_and_is_preferred(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    fix, suppress = editor.actions(uri, "return", ["quickfix"])
    assert (fix.is_preferred, suppress.is_preferred) == (True, False)
    assert "unsafe" not in fix.title
    assert list(fix.diagnostics) == editor.diagnostics(uri)
    assert editor.apply(fix) == {uri: MENDED}


def test_a_line_without_a_finding_has_no_quick_fix(editor, write):
    assert editor.actions(editor.open(write("a.py", BUGGY)), "import", ["quickfix"]) == []


def test_an_action_is_for_the_newest_text(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    editor.diagnostics(uri)
    editor.type(uri, "import", "# new\nimport")
    assert editor.apply(editor.actions(uri, "return")[0]) == {uri: "# new\n" + MENDED}


def test_an_unsafe_fix_is_marked_and_is_never_part_of_fix_all(editor, write):
    write("devlint.toml", "unsafe-fixes = true")
    uri = editor.open(write("a.py", UNSAFE + BUGGY))
    fix = editor.actions(uri, "self.layers =")[0]
    assert "unsafe" in fix.title
    assert not fix.is_preferred
    assert "ModuleList" in editor.apply(fix)[uri]
    (fix_all,) = editor.actions(uri, only=FIX_ALL)
    assert editor.apply(fix_all) == {uri: UNSAFE + MENDED}


def test_fix_all_is_not_offered_with_nothing_safe_to_do(editor, write):
    assert editor.actions(editor.open(write("a.py", UNSAFE)), only=FIX_ALL) == []


def test_fix_all_in_a_menu_is_worked_out_only_when_it_is_picked(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    (action,) = editor.actions(uri, "import")
    assert (action.kind, action.edit) == ("source.fixAll.devlint", None)
    assert editor.apply(action) == {uri: MENDED}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fix_all_gives_what_the_command_gives(editor, write, line_end):
    changed = 0
    for rule in all_rules():
        text = dedent(rule.bad).replace("\n", line_end)
        path = write(f"{rule.name}/program.py", text)
        wanted = next((each.fixed.decode() for each in devlint.fix_files([path])), text)
        uri = editor.open(path)
        results = [editor.apply(each).get(uri, text) for each in editor.actions(uri, only=FIX_ALL)]
        assert (results or [text]) == [wanted]
        changed += wanted != text
    assert changed > 3


def test_a_fix_that_adds_a_line_ends_it_like_the_others(editor, write):
    text = (
        "import os\nimport torch\nimport torch.distributed as dist\n\n"
        'local_rank = int(os.environ["LOCAL_RANK"])\n'
        'dist.init_process_group("nccl")\n'
        'dist.all_reduce(torch.ones(1, device=f"cuda:{local_rank}"))\n'
    ).replace("\n", "\r\n")
    uri = editor.open(write("a.py", text))
    fixed = editor.apply(editor.actions(uri, "dist.init")[0])[uri]
    assert fixed.replace("torch.cuda.set_device(local_rank)\r\n", "", 1) == text != fixed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("model(batch.cuda())  ", "model(batch.cuda())  # noqa: GPU102"),
        ("model(batch.cuda())  # why", "model(batch.cuda())  # why  # noqa: GPU102"),
        ("model(batch.cuda())  # noqa: E501", "model(batch.cuda())  # noqa: E501, GPU102"),
        ("model(batch.cuda())  # noqa:E1,W2 why", "model(batch.cuda())  # noqa:E1,W2, GPU102 why"),
        (
            "model(batch.cuda())  # devlint: ignore[GPU902] why",
            "model(batch.cuda())  # devlint: ignore[GPU902, GPU102] why",
        ),
        ('model(batch.cuda(), "# noqa: A1")', 'model(batch.cuda(), "# noqa: A1")  # noqa: GPU102'),
        ("model(\n  batch.cuda(),\n)", "model(\n  batch.cuda(),  # noqa: GPU102\n)"),
        ("model(batch\n  .cuda()\n)", "model(batch\n  .cuda()  # noqa: GPU102\n)"),
        ('model(batch.cuda(), """\n""")', 'model(batch.cuda(), """\n""")  # noqa: GPU102'),
        ("model(batch.cuda()) + \\\n 1", "model(batch.cuda()) + \\\n 1  # noqa: GPU102"),
        ('f"""\n{model(batch.cuda())}\n"""', 'f"""\n{model(batch.cuda())}\n"""  # noqa: GPU102'),
    ],
)
@pytest.mark.parametrize("end", ["", "\n"])
def test_suppressing(editor, write, before, after, end):
    start = BUGGY.partition('"')[0]
    uri = editor.open(write("a.py", start + before + end))
    (action,) = (each for each in editor.actions(uri, ".cuda") if "suppress" in each.title)
    assert editor.apply(action) == {uri: start + after + end}
    assert devlint.lint_source(start + after + end) == []


def test_no_suppression_is_offered_that_breaks_an_f_string(editor, write):
    text = BUGGY.partition('"')[0] + 'f"""{\nmodel(batch.cuda())\n}"""\n'
    uri = editor.open(write("a.py", text))
    results = [editor.apply(each)[uri] for each in editor.actions(uri, ".cuda", ["quickfix"])]
    assert results
    for result in results:
        compile(result, "a.py", "exec")
        assert devlint.lint_source(result) == []
