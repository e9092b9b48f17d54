"""A cell that cannot be read, or that holds a script, stands apart from the other cells."""

import pytest

from .notebooks import notebook, sources
from .programs import BUGGY, MENDED

UNFINISHED = [
    ("y = 2\nloss = # your code here", 2, "syntax error: invalid syntax"),
    ("\nf(x.cuda(),", 2, "syntax error: '(' was never closed"),
    ("for x in y:", 1, "syntax error: expected an indented block after 'for' statement;"),
    ("'''open", 1, "syntax error: unterminated triple-quoted string literal;"),
    ("else:\n    y", 1, "syntax error"),
    ("%pip install torch\nx = = 1", 2, "syntax error"),
    ("%%writefile a.py\n!ls", 2, "syntax error"),
    ("x\n'\0'", 2, "a null character"),
    ("[" * 300, 1, "brackets nest more than 200 deep"),
]


def places(findings):
    return [(each["code"], each["cell"], each["line"]) for each in findings]


@pytest.mark.parametrize(("cell", "line", "cause"), UNFINISHED)
def test_an_unfinished_cell_costs_only_itself(real, cell, line, cause):
    real.write("n.ipynb", notebook("if x:\n    y", cell, BUGGY))
    for _cold_then_cached in range(2):
        findings = real.json()
        assert places(findings) == [("GPU901", 2, line), ("GPU102", 3, 6)]
    assert findings[0]["message"].startswith(cause)
    assert findings[0]["message"].endswith("; this cell is not checked")
    assert real.run("--fix").status == 1
    assert real.read("n.ipynb") == notebook("if x:\n    y", cell, MENDED)


def test_a_cell_with_half_a_character_costs_only_itself(real):
    real.write("n.ipynb", notebook("'\ud83d'", BUGGY, ensure_ascii=True))
    assert places(real.json()) == [("GPU901", 1, 1), ("GPU102", 2, 6)]


def test_a_cell_in_newer_syntax_is_read(real):
    real.write("n.ipynb", notebook('type A = int\nx = t"a" t"b"\n' + BUGGY))
    assert places(real.json()) == [("GPU102", 1, 8)]


def test_suppressions_work_beside_and_in_an_unfinished_cell_and_none_is_called_unused(real):
    cells = ("x = 1  # noqa: GPU101", "loss = # noqa: GPU901", BUGGY.rstrip() + "  # noqa: GPU102")
    real.write("n.ipynb", notebook(*cells))
    assert real.run("--fix").status == 0
    assert sources(real.read("n.ipynb")) == list(cells)


def test_the_baseline_keeps_what_it_accepted_in_a_cell_that_is_now_unfinished(real):
    real.write("devlint.toml", "baseline = 'known.json'")
    for cell in (BUGGY, BUGGY + "x = "):
        real.write("n.ipynb", notebook(cell))
        real.run("--write-baseline")
    real.write("n.ipynb", notebook(BUGGY))
    assert real.run().out == "No new findings in 1 file (1 in the baseline).\n"


def test_a_diff_names_the_cell_that_it_could_not_read(real):
    real.write("n.ipynb", notebook(BUGGY, "x = "))
    result = real.run("--diff")
    assert "batch.to(device)" in result.out
    assert "n.ipynb: cell 2, line 1: syntax error" in result.err


def test_a_fix_that_would_break_its_cell_is_not_made(project):
    project.write("n.ipynb", notebook("BAD_syntax", "x = "))
    project.run("--fix")
    assert project.read("n.ipynb") == notebook("BAD_syntax", "x = ")


@pytest.mark.parametrize(
    "magic",
    ["%%writefile train.py", "%%file 'my src/train.py'", "%%writefile -a {out}/a.py", "%%python"],
)
def test_a_script_in_a_cell_is_checked_and_fixed(real, magic):
    real.write("n.ipynb", notebook("x = 1", f"{magic}\n{BUGGY}", "!python train.py"))
    assert places(real.json()) == [("GPU102", 2, 7)]
    assert real.json("--fix") == []
    assert real.read("n.ipynb") == notebook("x = 1", f"{magic}\n{MENDED}", "!python train.py")


@pytest.mark.parametrize(
    ("second", "expected"),
    [("%%writefile -a ./a.py", ("GPU102", 3, 2)), ("%%writefile -a b.py", ("GPU901", 3, 2))],
)
def test_cells_that_append_to_a_script_are_one_with_it(real, second, expected):
    start, last_line = BUGGY.rstrip().rsplit("\n", 1)
    real.write("n.ipynb", notebook(f"%%writefile a.py\n{start}", "x = 1", f"{second}\n{last_line}"))
    assert places(real.json()) == [expected]


CHOOSES = 'import torch\ndevice = torch.device("cuda" if torch.cuda.is_available() else "cpu")\n'
PLACES = "import torch\nnet = torch.nn.Linear(2, 2).cuda()\n"
LACKS_AN_IMPORT = """\
import torch
import torch.distributed as dist

if __name__ == "__main__":
    dist.init_process_group("nccl")
    dist.all_reduce(torch.ones(1).cuda())
"""


@pytest.mark.parametrize("other", [CHOOSES, "import os\n", PLACES])
@pytest.mark.parametrize("code", [PLACES, LACKS_AN_IMPORT])
@pytest.mark.parametrize("scripts", [(True, False), (False, True), (True, True)])
def test_nothing_crosses_the_border_of_a_script(real, other, code, scripts):
    def fixed(*cells):
        real.write("n.ipynb", notebook(*cells))
        real.run("--fix", "--unsafe-fixes")
        return sources(real.read("n.ipynb"))

    cells = [
        "%%writefile a.py\n" * flag + text
        for flag, text in zip(scripts, (other, code), strict=True)
    ]
    together = fixed(*cells)
    assert together == fixed(cells[0]) + fixed(cells[1])
    assert together[1] != cells[1]


def test_a_fix_with_an_edit_beyond_the_border_is_not_offered(project):
    project.write("n.ipynb", notebook("import torch", '%%writefile a.py\n"cuda:0"'))
    assert [(each["cell"], each["fix"]) for each in project.json()] == [(2, None)]


def test_the_cache_notices_that_a_cell_has_become_a_script(real):
    for header in ("%%time", "%%writefile a.py"):
        real.write("n.ipynb", notebook(CHOOSES, f"{header}\n{PLACES}"))
        assert real.json() == real.json("--no-cache")
    assert [each["code"] for each in real.json()] == ["GPU103"]
