"""A pin or mask counts wherever it runs before the move, however it is spelt."""

import pytest

RECIPE = "def run(net, rows, device):\n    net.to(device)\n    return net(rows.cuda())\n"
LAYER = """\
import torch


class Overlap(torch.nn.Module):
    def forward(self, boxes):
        floor = torch.zeros(4, device=boxes.device)
        return (boxes + floor) * torch.ones(4).cuda()
"""
SETTINGS = "[tool.devlint]\npin-functions = ['cluster.claim']\n"
STEPS = [
    ("print(sys.argv[1])", True),
    ("torch.cuda.set_device(int(sys.argv[1]))", False),
    ("cluster.claim(sys.argv[1])", False),
]
LOADS_THE_LAYER = """\
parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int)
args = parser.parse_args()
importlib.import_module("recipe").Overlap()(torch.ones(4).cuda(args.gpu))
"""
HEAD = "import argparse\nimport importlib\nimport sys\n\nimport cluster\nimport torch\n\n"


@pytest.mark.parametrize(("step", "is_reported"), STEPS)
def test_in_a_launcher_that_imports_by_name(errors, step, is_reported):
    launcher = f"{HEAD}{step}\n{LOADS_THE_LAYER}"
    files = {"pyproject.toml": SETTINGS, "recipe.py": LAYER, "launch.py": launcher}
    assert errors(files) == [("recipe.py", "GPU102")] * is_reported


@pytest.mark.parametrize(("step", "is_reported"), STEPS)
def test_in_the_body_of_an_imported_file(errors, step, is_reported):
    script = f"import sys\n\nimport start\n\n{RECIPE}\nrun(*sys.jobs)\n"
    files = {"pyproject.toml": SETTINGS, "start.py": f"{HEAD}{step}\n", "train.py": script}
    assert errors(files) == [("train.py", "GPU102")] * is_reported


@pytest.mark.parametrize(("imports", "is_reported"), [("import backend\n", False), ("", True)])
def test_default_device_of_an_imported_file(errors, imports, is_reported):
    backend = "import torch\n\n\ndef prepare():\n    torch.set_default_device('cuda')\n"
    layer = (
        f"import torch\n{imports}\n\ndef shift(rows: torch.Tensor):\n"
        "    return rows + torch.arange(rows.size(-1))\n"
    )
    found = errors({"backend.py": backend, "layer.py": layer})
    assert found == [("layer.py", "GPU501")] * is_reported
