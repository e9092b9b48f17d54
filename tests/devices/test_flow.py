"""The pass follows a value through containers, objects and submodules."""

import pytest

from devlint import lint_source

NET = """\
from dataclasses import dataclass

import torch
from torch import nn


@dataclass
class Pair:
    left: object
    right: object


class Ramp(nn.Module):
    def forward(self, rows, size):
        return rows, MADE


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramp = Ramp()
        self.named = nn.ModuleDict({"table": nn.Embedding(4, 4), "act": nn.ReLU()})
        self.listed = nn.ModuleList([nn.Linear(4, 4) for _ in range(2)])

    def forward(self, rows: torch.Tensor, batch: dict[str, torch.Tensor]):
"""


def lines(body, made="None"):
    text = NET.replace("MADE", made) + "".join(f"        {line}\n" for line in body.split("; "))
    return [(each.code, text.split("\n")[each.line - 1].strip()) for each in lint_source(text)]


@pytest.mark.parametrize(
    ("use", "raises"),
    [
        ("batch['x'] + new", True),
        ("rows + {'a': new, 'b': rows}['a']", True),
        ("rows + {'a': new, 'b': rows}['b']", False),
        ("rows + Pair(new, rows).left", True),
        ("rows + Pair(new, rows).right", False),
        ("[rows + each for _, each in enumerate([new])]", True),
        ("[rows + each for each, _ in zip([rows], [new])]", False),
        ("self.named['table'](new)", True),
        ("self.named.table(new)", True),
        ("self.named['act'](new)", False),
        ("self.listed[1](new)", True),
        ("[layer(new) for layer in self.listed]", True),
        ("rows + self.ramp(new, 4)[0]", True),
        ("rows + self.ramp(rows, new)[0]", False),
    ],
)
def test_a_new_tensor_meets_the_input(use, raises):
    assert (
        lines(f"new = torch.arange(4); return {use}")
        == [("GPU501", "new = torch.arange(4)")] * raises
    )


@pytest.mark.parametrize(
    ("made", "raises"), [("torch.ones(size)", True), ("rows.new_ones(size)", False)]
)
def test_what_a_submodule_returns(made, raises):
    found = lines("_, ramp = self.ramp(rows, 4); return rows * ramp", made)
    assert found == [("GPU501", f"return rows, {made}")] * raises


@pytest.mark.parametrize(
    ("test", "raises"),
    [("isinstance(rows, torch.Tensor)", False), ("torch.is_tensor(rows)", False), ("batch", True)],
)
def test_a_test_of_the_type_narrows_the_other_branch(test, raises):
    found = lines(
        f"if {test}:;     rows = rows.cpu().numpy(); return __import__('numpy').sqrt(rows)"
    )
    assert [code for code, _ in found] == ["GPU504"] * raises
