"""Imports that cannot succeed, in a library and in a folder that was copied in part."""

import pytest

LAYER = """\
import torch

{imports}


def shift(rows: torch.Tensor):
    return rows + torch.arange(rows.size(-1))
"""
LIBRARY = {
    "setup.py": "import setuptools\n",
    "lib/__init__.py": "from .layer import shift\n",
    "lib/base.py": "Node = 1\n",
}
TRAIN = """\
import sys

import torch

{imports}
import tools


def step(net, rows, device):
    net.to(device)
    return net(rows.cuda())


step(tools.net, tools.rows, sys.argv[1])
"""


@pytest.mark.parametrize(
    ("imports", "others", "is_reported"),
    [
        ("from .base import Node", {}, True),
        ("from .base import Edge", {}, False),
        ("from .graphs import Edge", {}, False),
        ("from .version import number", {}, True),
        ("from .base import Node", {"lib/base.py": "from .built import Node\n"}, True),
        ("from text.models import Edge", {"text/__init__.py": ""}, True),
    ],
)
def test_only_its_own_relative_import_silences_a_file_of_a_library(
    errors, imports, others, is_reported
):
    files = {**LIBRARY, **others, "lib/layer.py": LAYER.format(imports=imports)}
    assert errors(files) == [("lib/layer.py", "GPU501")] * is_reported


@pytest.mark.parametrize(
    ("imports", "others", "is_reported"),
    [
        ("import cars", {"first/train.py": "", "first/cars.py": ""}, False),
        ("import cars.small", {"first/train.py": "", "first/cars/small.py": ""}, False),
        ("import cars", {"first/plot.py": "", "first/cars.py": ""}, True),
        ("import cars", {"first/train.py": ""}, True),
        ("import cars", {"first/train.py": "", "first/cars.py": "", "second/cars.py": ""}, True),
        (
            "sys.path.append('../first')\nimport cars",
            {"first/train.py": "", "first/cars.py": ""},
            True,
        ),
    ],
)
def test_script_copied_without_its_neighbour(errors, imports, others, is_reported):
    files = {
        "second/tools.py": "net = rows = None\n",
        "second/train.py": TRAIN.format(imports=imports),
    }
    assert errors({**files, **others}) == [("second/train.py", "GPU102")] * is_reported


STEP = "def step(net, rows, device):\n    net.to(device)\n    return net(rows.cuda())\n"
CALLER = "import sys\n{imports}\nfrom steps import step\n\nstep(*sys.argv)\n"


@pytest.mark.parametrize(("member", "is_reported"), [("step", True), ("walk", False)])
def test_helper_of_a_script_that_cannot_start(errors, member, is_reported):
    files = {"steps.py": STEP, "main.py": CALLER.format(imports=f"from steps import {member}")}
    assert errors(files) == [("steps.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("folder", "imports", "is_reported"),
    [
        ("new/cars", "import old.cars.tools", False),
        ("new/cars", "import new.cars.tools", True),
        ("new/cars", "import old.cars.other", True),
        ("vision/models", "import torchvision.models.tools", True),
        ("cars", "import checkout.cars.tools", True),
    ],
)
def test_script_whose_top_folder_was_renamed(errors, folder, imports, is_reported):
    files = {
        f"{folder}/tools.py": "net = rows = None\n",
        f"{folder}/train.py": TRAIN.format(imports=imports),
    }
    assert errors(files) == [(f"{folder}/train.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("imports", "others", "is_reported"),
    [
        ("import data_load", {}, False),
        ("from loss.dice import Dice", {}, False),
        ("import data_load", {"shared/data_load.py": ""}, True),
        ("sys.path.append(sys.argv[2])\nimport data_load", {}, True),
        ("import datasets", {}, True),
        ("import segmentation_models", {}, True),
    ],
)
def test_script_whose_own_module_was_left_out(errors, imports, others, is_reported):
    files = {"tools.py": "net = rows = None\n", "train.py": TRAIN.format(imports=imports)}
    assert errors({**files, **others}) == [("train.py", "GPU102")] * is_reported
