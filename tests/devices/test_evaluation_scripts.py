"""A file named like a test may be the script that evaluates a model."""

import pytest

STEP = "def step(net, rows):\n    return net(rows.cuda())\n"
SCRIPT = """\
import argparse
{imports}
import torch
from steps import step

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
net = torch.nn.Linear(4, 2).to(parser.parse_args().device)
print(step(net, torch.ones(4)))
"""


@pytest.mark.parametrize(
    ("name", "imports", "is_evidence"),
    [
        ("test_net.py", "", True),
        ("net_test.py", "", True),
        ("test_net.py", "import unittest", False),
        ("test_net.py", "def test_shapes(): ...", False),
        ("tests/test_net.py", "", False),
    ],
)
def test_its_options_count_unless_it_is_a_test(errors, name, imports, is_evidence):
    found = errors({"steps.py": STEP, name: SCRIPT.format(imports=imports)})
    assert [path for path, _ in found] == ["steps.py"] * is_evidence
