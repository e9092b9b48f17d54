"""In a library, code that nothing names gets no error, and any sign of a use brings it back."""

import pytest

from devlint import lint_paths
from tests.rules.programs import write

HELPERS = """\
import torch


def count(rows):
    return len(rows)


def shift(net, rows, device):
    net.to(device)
    return net(rows.cuda())
"""
LAYERS = """\
import torch


class Shift({base}):
    {decorator}
    def {name}(self, net, rows, device):
        net.to(device)
        return net(rows.cuda())
"""
USES_COUNT = "import helpers\n\nprint(helpers.count([]))\n"
USES_BOTH = USES_COUNT + "print(helpers.shift)\n"


@pytest.fixture
def with_errors(errors):
    return lambda files: [path for path, _ in errors(files)]


@pytest.mark.parametrize(
    "others",
    [
        {},
        {"demo.py": USES_COUNT + "# helpers.shift(net, rows, device)\n"},
        {"demo.py": USES_COUNT + "print(helpers.shifted, unshift)\n"},
        {"other.py": "def shift(rows):\n    return rows\n\n\nshift([])\n"},
        {"demo.py": USES_COUNT + "print(f'shift: {helpers}')\n"},
    ],
    ids=["unnamed", "in a comment", "longer names", "a namesake", "in a message"],
)
def test_function_that_the_project_never_names_gets_no_error(with_errors, others):
    assert with_errors({"helpers.py": HELPERS, "demo.py": USES_COUNT, **others}) == []


@pytest.mark.parametrize(
    "others",
    [
        {"demo.py": USES_BOTH},
        {"demo.py": USES_COUNT + "getattr(helpers, 'shift')\n"},
        {"demo.py": USES_COUNT + "def shift(*given):\n    return helpers.shift(*given)\n"},
        {"demo.py": USES_COUNT + "print(f'got {helpers.shift(a, b, c)}')\n"},
        {"demo.py": ""},
        {"tests/test_helpers.py": "from helpers import shift\n"},
        {"pack/__init__.py": "from helpers import *\n"},
        {"helpers.py": HELPERS + "\n\n__all__ = ['shift']\n"},
        {"helpers.py": HELPERS.replace("def shift", "@register\ndef shift")},
    ],
    ids=[
        "named",
        "in a string",
        "wrapped",
        "called in a message",
        "file not in use",
        "tested",
        "star",
        "listed",
        "decorated",
    ],
)
def test_function_that_may_be_used_keeps_its_error(with_errors, others):
    assert with_errors({"helpers.py": HELPERS, "demo.py": USES_COUNT, **others}) == ["helpers.py"]


@pytest.mark.parametrize(
    ("changes", "importer", "is_reported"),
    [
        ({}, "demo.py", False),
        ({"base": ""}, "demo.py", False),
        ({"decorator": "@classmethod"}, "demo.py", False),
        ({}, "pack/__init__.py", True),
        ({"name": "forward"}, "demo.py", True),
        ({"name": "__call__"}, "demo.py", True),
        ({"base": "torch.optim.Optimizer"}, "demo.py", True),
    ],
)
def test_method_that_nothing_names(with_errors, changes, importer, is_reported):
    layers = LAYERS.format(**{"base": "torch.nn.Module", "decorator": "", "name": "go", **changes})
    found = with_errors({"layers.py": layers, importer: "from layers import Shift\n"})
    assert found == ["layers.py"] * is_reported


@pytest.mark.parametrize(
    ("name", "tail", "others", "is_reported"),
    [
        ("helpers_v1.py", "", {}, False),
        ("helpers_v1.py", "", {"more.py": "from helpers_v1 import shift\n\nMOVE = shift\n"}, True),
        ("helpers_v1.py", "", {"test_old.py": "import helpers_v1\n"}, True),
        ("helpers_v1.py", "if __name__ == '__main__':\n    count([])\n", {}, True),
        ("helpers_v1.py", "count([])\n", {}, True),
        ("helpers_v1.py", "def a(): ...\ndef b(): ...\n", {}, True),
        ("drafts/idea.py", "def a(): ...\ndef b(): ...\n", {}, False),
        ("helpers copy.py", "import sys\nsys.path.append('lib')\n", {}, False),
        ("drafts/idea.py", "count([])\n", {}, False),
    ],
    ids=[
        "copy",
        "imported",
        "tested",
        "script",
        "plain script",
        "mostly new",
        "draft",
        "set-up",
        "draft script",
    ],
)
def test_file_that_may_be_abandoned(with_errors, name, tail, others, is_reported):
    files = {"helpers.py": HELPERS, "demo.py": USES_BOTH, name: HELPERS + tail, **others}
    assert with_errors(files) == ["helpers.py", name][: 1 + is_reported]


def test_warning_stays_in_unused_code(tmp_path):
    helpers = HELPERS + "\n\ndef spare(rows):\n    return rows.to('cuda:1')\n"
    write(tmp_path, {"pyproject.toml": "", "helpers.py": helpers, "demo.py": USES_COUNT})
    assert [(f.line, f.code, f.severity) for f in lint_paths([tmp_path])] == [
        (14, "GPU101", "warning")
    ]


@pytest.mark.parametrize(("folder", "is_reported"), [("parts", True), ("_parts", False)])
def test_docs_invite_nobody_into_a_private_folder(with_errors, folder, is_reported):
    documented = HELPERS.replace("device):\n", 'device):\n    """Runs the network."""\n')
    path = f"pack/{folder}/helpers.py"
    files = {"pack/__init__.py": "", f"pack/{folder}/__init__.py": "", path: documented}
    assert with_errors(files) == [path] * is_reported


@pytest.mark.parametrize(("name", "is_reported"), [("loss", True), ("draw_samples", False)])
def test_network_of_a_library_with_a_frameworks_base(with_errors, name, is_reported):
    layers = LAYERS.format(base="engine.Model", decorator="", name=name)
    layers = f"import engine\n{layers}\n    def forward(self, rows):\n        return rows\n"
    files = {"pack/__init__.py": "from .layers import Shift\n", "pack/layers.py": layers}
    assert with_errors(files) == ["pack/layers.py"] * is_reported
