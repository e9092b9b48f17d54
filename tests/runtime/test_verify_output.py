"""Which differences in output are put down to the fix."""

from pathlib import Path

import pytest

from devlint.runtime.observation import Observation, Process
from devlint.runtime.output_changes import output_changes
from devlint.runtime.scenario import Scenario


def changes(originals, fixed, *, stream="stdout", children=(), moved=()):
    def run(text):
        processes = [Process("main", 0, launched=True, **{stream: text}), *children]
        return Observation(Path(), Scenario(), "virtual", "", None, None, processes, [], [])

    found = output_changes([*map(run, originals)], [*map(run, fixed)], moved)
    return [(change.before, change.after) for change in found]


@pytest.mark.parametrize(
    ("originals", "fixed", "expected"),
    [
        (["a 8", "a 8"], ["a 256"], [("a 8", "a 256")]),
        (["fp32", "fp32"], ["fp16"], [("fp32", "fp16")]),
        (["train", "train"], ["skip"], [("train", None), (None, "skip")]),
        (["", ""], ["took 0.3", "took 0.4"], [(None, "took 0.3")]),
        (["step 1\nstep 2"] * 2, ["step 1"], [("step 2", None)]),
        (["a\nb", "a\nb"], ["b\na"], [("a", "b")]),
        (["1\n2", "1\n2"], ["2\n1"], [("1", "2"), ("2", "1")]),
        (["l 0.5 t 1.1", "l 0.5 t 1.3"], ["l nan t 1.2"], [("l 0.5 t 1.1", "l nan t 1.2")]),
        (["l 0.5 t  9", "l 0.5 t 11"], ["l 0.7 t 10"], [("l 0.5 t  9", "l 0.7 t 10")]),
        (["run a\nn 8", "retry\nrun b\nn 8"], ["run c\nn 9", "run d\nn 9"], [("n 8", "n 9")]),
        (["l 0.5", "l 0.5"], ["l 0.1", "l 0.9"], [("l 0.5", "l 0.1")]),
        (["1%\r100% l 3"] * 2, ["1%\r9%\r100% l 4"], [("100% l 3", "100% l 4")]),
    ],
)
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_changes(originals, fixed, expected, stream):
    assert changes(originals, fixed, stream=stream) == expected


@pytest.mark.parametrize(
    ("originals", "fixed"),
    [
        (["11:59:58 go", "12:00:02 go"], ["12:00:00 go"]),
        (["Dec 31 go", "Jan 1 go"], ["Jan 1 go"]),
        (["run a", "run b"], ["run c", "run d"]),
        (["t 0.1", "t 0.1"], ["t 0.2", "t 0.1"]),
        (["t 0.1\nt 0.1", "t 0.1\nt 0.2"], ["t 0.2\nt 0.1"]),
        (["1%\r100%\n"] * 2, ["1%\r50%\r100%\n"]),
        (["a.py:3: FutureWarning: old\ncall\n  x = old()\ndone\n"] * 2, ["done\n"]),
        (["[rank0]:[W1231 10:00:00.1 NCCL.cpp:4] guessing the GPU\n"] * 2, [""]),
    ],
)
def test_noise(originals, fixed):
    assert changes(originals, fixed) == []


def test_children_print_in_any_order():
    originals, children = ["rank 0 n 8\nrank 1 n 8"] * 2, [Process("rank 0", 0)]
    assert changes(originals, ["rank 1 n 8\nrank 0 n 8"], children=children) == []
    assert changes(originals, ["rank 1 n 9\nrank 0 n 8"], children=children) == [
        ("rank 1 n 8", "rank 1 n 9")
    ]


def test_a_logged_line_number_may_move_with_its_line():
    assert changes(["train.py:8 go\nrows 8"] * 2, ["train.py:9 go\nrows 9"], moved={(8, 9)}) == [
        ("rows 8", "rows 9")
    ]
