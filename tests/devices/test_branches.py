"""Each nested `if` doubles the ways to a variable's old value. A walk of them all never ends."""

import textwrap

import pytest

from devlint import lint_paths
from tests.rules.programs import write


def reassigned(line):
    return "".join(f"if a{n}:\n    if b{n}:\n        {line}\n" for n in range(64))


@pytest.mark.parametrize("line", ["size = 2", "net.to(device)", "device = device"])
@pytest.mark.parametrize("is_global", [False, True])
def test_fault_behind_many_nested_branches(tmp_path, line, is_global):
    body = f"size = 1\nnet.to(device)\n{reassigned(line)}print(net(rows.cuda()), size)\n"
    if is_global:
        text = f"args = parse()\ndevice = torch.device(args.device)\nnet = build()\n{body}"
    else:
        text = f"def step(net, rows, device):\n{textwrap.indent(body, '    ')}"
    write(tmp_path, {"train.py": f"import torch\n{text}def load():\n    return 'cuda'\n"})
    assert [found.code for found in lint_paths([tmp_path])] == ["GPU102"]
