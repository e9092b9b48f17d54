"""A pin or mask counts wherever it runs before the move, however it is spelt."""

import pytest

RECIPE = "def run(net, rows, device):\n    net.to(device)\n    return net(rows.cuda())\n"
SETTINGS = "[tool.devlint]\npin-functions = ['cluster.claim']\n"
STEPS = [
    ("print(sys.argv[1])", True),
    ("torch.cuda.set_device(int(sys.argv[1]))", False),
    ("cluster.claim(sys.argv[1])", False),
]
HEAD = "import sys\n\nimport cluster\nimport torch\n\n"


@pytest.mark.parametrize(("step", "is_reported"), STEPS)
def test_in_the_body_of_an_imported_file(errors, step, is_reported):
    script = f"import sys\n\nimport start\n\n{RECIPE}\nrun(*sys.jobs)\n"
    files = {"pyproject.toml": SETTINGS, "start.py": f"{HEAD}{step}\n", "train.py": script}
    assert errors(files) == [("train.py", "GPU102")] * is_reported


@pytest.mark.parametrize(("imports", "is_reported"), [("import backend\n", False), ("", True)])
def test_default_device_of_an_imported_file(errors, imports, is_reported):
    backend = "import torch\n\n\ndef prepare():\n    torch.set_default_device('cuda')\n"
    layer = (
        f"import torch\n{imports}\n\ndef shift(rows, device):\n"
        "    return rows.to(device) + torch.arange(rows.size(-1))\n"
    )
    found = errors({"backend.py": backend, "layer.py": layer})
    assert found == [("layer.py", "GPU501")] * is_reported
