import pytest

PROGRAM = """\
import argparse
import os

import torch
from torch import nn

from helper import make

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0")
args = parser.parse_args()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)
        self.mask = torch.ones(2)

    def forward(self, x: torch.Tensor, scale):
        return self.fc(x) * self.mask * scale


model = Net()
model.to(args.device)
weight = model.fc.weight
best = "cuda" if torch.cuda.is_available() else "cpu"
either = torch.ones(3).to(best)
made = make()
home = made.cpu() + 1
size = made.shape


def step(given: torch.Tensor, thing, device):
    ranked = given.cuda(int(os.environ["LOCAL_RANK"]))
    beside = torch.ones(2, device=given.device)
    batch = {"key": given.to("mps")}
    lost = given.to(pick())

    def inner():
        return torch.ones(1, device=device)

    return batch["key"], thing  # ranked
"""
HELPER = 'import torch\n\n\ndef make():\n    return torch.zeros(2, device="cuda:1")\n'
BY_OPTION = '- Line 10: `parser.add_argument("--device", default="cuda:0")` decides the device'


@pytest.fixture
def uri(editor, write):
    write("helper.py", HELPER)
    return editor.open(write("a.py", PROGRAM))


@pytest.mark.parametrize(
    ("at", "heading", "reasons"),
    [
        (
            "model.fc",
            "**Module** on the device that --device names",
            ["- Line 25: `model.to(args.device)` moves it", BY_OPTION],
        ),
        (
            "weight =",
            "**Parameter** on the device that --device names",
            ["- Line 25: it takes its device from `model.to(args.device)`", BY_OPTION],
        ),
        (
            "model.to",
            "**Module** on `cpu`, the default device",
            ["- Line 24: `Net()` is given no device"],
        ),
        (
            "mask * ",
            "**Tensor** on `cpu`, the default device",
            ["- Line 18: `torch.ones(2)` creates it"],
        ),
        (
            "fc(x)",
            "**Module** on the device of the module's parameters",
            ["- Line 20: `self` is wherever its user moved it, and `.to()` takes its layers along"],
        ),
        (
            "x: torch",
            "**Tensor** on the device of `x`",
            ["- Line 20: `x` comes from the caller, and may be on any device"],
        ),
        (
            "either",
            "**Tensor** on one of:",
            [
                "- `cuda`, the current GPU, when `torch.cuda.is_available()` is true",
                "  - Line 28: `torch.ones(3).to(best)` moves it",
                '  - Line 27: `"cuda"` decides the device',
                "- `cpu`, when `torch.cuda.is_available()` is false",
                "  - Line 28: `torch.ones(3).to(best)` moves it",
                '  - Line 27: `"cpu"` decides the device',
            ],
        ),
        (
            "made =",
            "**Tensor** on `cuda:1`",
            ['- `helper.py`, line 5: `torch.zeros(2, device="cuda:1")` creates it'],
        ),
        ("home", "**Tensor** on `cpu`", ["- Line 30: it takes its device from `made.cpu()`"]),
        (
            "ranked",
            "**Tensor** on the GPU of this process's local rank",
            ['- Line 35: `given.cuda(int(os.environ["LOCAL_RANK"]))` moves it'],
        ),
        (
            "beside",
            "**Tensor** on the device of `given`",
            [
                "- Line 36: `torch.ones(2, device=given.device)` creates it",
                "- Line 34: `given` comes from the caller, and may be on any device",
            ],
        ),
        ('key"]', "**Tensor** on `mps`", ['- Line 37: `given.to("mps")` moves it']),
        ("lost", "**Tensor** on a device that devlint cannot work out", []),
        (
            "ones(1,",
            "**Tensor** on the device that `device` names",
            [
                "- Line 41: `torch.ones(1, device=device)` creates it",
                "- Line 34: `device` comes from the caller",
            ],
        ),
    ],
)
def test_the_device_and_the_reason(editor, uri, at, heading, reasons):
    shown = editor.hover(uri, at).contents.value
    assert [line for line in shown.splitlines() if line] == [heading, *reasons]


def test_nothing_where_it_is_not_known_to_be_a_tensor(editor, uri):
    places = ("torch\n", "parser =", "scale\n", "best =", "size", "thing ", "batch =", "# ranked")
    assert [at for at in (*places, " = Net", "\n\n", "step") if editor.hover(uri, at)] == []


def test_hover_follows_an_edit_at_once(editor, uri):
    assert "`mps`" in editor.hover(uri, 'key"]').contents.value
    editor.type(uri, '"mps"', '"cuda:3"')
    assert "`cuda:3`" in editor.hover(uri, 'key"]').contents.value


def test_two_ways_to_one_device_are_one_answer(editor, write):
    text = "import torch\nx = torch.ones(1)\nif flag:\n    x = torch.zeros(1)\nx + 1\n"
    assert editor.hover(editor.open(write("b.py", text)), "x + 1").contents.value == (
        "**Tensor** on `cpu`, the default device\n\n"
        "- Line 4: `torch.zeros(1)` creates it\n- Line 2: `torch.ones(1)` creates it"
    )
