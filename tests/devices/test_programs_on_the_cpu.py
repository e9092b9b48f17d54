"""A layer's inputs are on a GPU only if something can put them there."""

import textwrap

import pytest

LAYER = """\
class Memory(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = torch.nn.GRUCell(4, 4)

    def forward(self, rows):
        return self.cell(rows, torch.zeros(2, 4))
"""
REPORTED = [("nets.py", "GPU501")]


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [("", False), ("net.cuda()", True), ("sys.Trainer().fit(net)", True)],
)
def test_application_needs_a_way_to_a_gpu(errors, line, is_reported):
    script = f"import sys\n\nimport nets\n\nnet = nets.Memory()\n{line}\nprint(net(sys.rows))\n"
    files = {"nets.py": f"import torch\n\n{LAYER}", "main.py": script}
    assert errors(files) == REPORTED * is_reported


@pytest.mark.parametrize("move", ["", ".cuda()"])
def test_local_class_needs_a_move(errors, move):
    body = textwrap.indent(f"{LAYER}\nreturn Memory(){move}\n", "    ")
    assert errors({"nets.py": f"import torch\n\ndef sample():\n{body}"}) == REPORTED * bool(move)


@pytest.mark.parametrize(
    ("folder", "package", "is_reported"),
    [
        ("cpu", "", False),
        ("kernels", "", True),
        ("torch", "", False),
        ("torch", "import torch._C\n", True),
    ],
)
def test_back_end_for_the_cpu(errors, folder, package, is_reported):
    layer = "import torch\n\n\ndef shift(rows: torch.Tensor):\n    return rows + torch.arange(4)\n"
    files = {f"{folder}/__init__.py": package, f"{folder}/layer.py": layer}
    assert errors(files) == [(f"{folder}/layer.py", "GPU501")] * is_reported
