"""A fallback for the CPU is no CPU path in a program that refuses to run without a GPU."""

import pytest

TRAINER = """\
import torch
import torch.distributed as dist
{imports}

def require(device):
    if device.type != "cuda":
        raise ValueError("needs a GPU")


class Base:
    def __init__(self):
        {set_up}


class Trainer(Base):
    def step(self, net, rows):
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        {first}
        net.to(device)
        return net(rows.cuda())
"""
REFUSAL = "import torch\n\nif not torch.cuda.is_available():\n    raise OSError('no GPU')\n"
REPORTED = [("trainer.py", "GPU104")]


def trainer(**changes):
    return TRAINER.format(**{"imports": "", "set_up": "pass", "first": "pass", **changes})


@pytest.mark.parametrize(
    ("changes", "is_reported"),
    [
        ({}, True),
        ({"set_up": "assert torch.cuda.is_available()"}, False),
        ({"set_up": "if not torch.cuda.is_available(): exit(1)"}, False),
        ({"set_up": "if not torch.cuda.is_available(): print('slow')"}, True),
        ({"set_up": "if self.fast: assert torch.cuda.is_available()"}, True),
        ({"set_up": "dist.init_process_group('nccl')"}, False),
        ({"set_up": "dist.init_process_group('gloo')"}, True),
        ({"first": "require(device)"}, False),
        ({"first": "if rows.size(0) > 9: require(device)"}, True),
        ({"imports": "import settings"}, False),
    ],
)
def test_demand_on_the_way(errors, changes, is_reported):
    found = errors({"trainer.py": trainer(**changes), "settings.py": REFUSAL})
    assert (REPORTED[0] in found) == is_reported


@pytest.mark.parametrize("has_plain_script", [False, True])
def test_demand_in_every_script(errors, has_plain_script):
    plain = "import sys\nimport trainer\n\ngetattr(trainer, sys.argv[1])().step(*sys.argv)\n"
    files = {"trainer.py": trainer(), "main.py": REFUSAL + plain}
    files |= {"other.py": plain} if has_plain_script else {}
    assert errors(files) == REPORTED * has_plain_script


@pytest.mark.parametrize("imports", ["", "import tinycudann\n"])
def test_kernels_elsewhere_in_the_program(errors, imports):
    script = f"{imports}import sys\nimport trainer\n\ntrainer.Trainer().step(*sys.argv)\n"
    assert errors({"trainer.py": trainer(), "main.py": script}) == REPORTED * (not imports)


@pytest.mark.parametrize("source", ["grid.cpp", "grid.cu"])
def test_kernels_compiled_on_import(errors, source):
    kernels = (
        "from torch.utils.cpp_extension import load\n\n"
        f"GRID = load('grid', [f'src/{{name}}' for name in [{source!r}]])\n"
    )
    found = errors({"trainer.py": trainer(imports="import kernels"), "kernels.py": kernels})
    assert found == REPORTED * (source == "grid.cpp")


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [
        ("net = sys.net.cuda()", False),
        ("device = torch.device('cuda')", False),
        ("if sys.fast:\n    net = sys.net.cuda()", True),
        ("device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')", True),
    ],
)
def test_script_that_is_written_for_a_gpu(errors, line, is_reported):
    script = (
        f"import sys\nimport torch\nimport trainer\n\n{line}\ntrainer.Trainer().step(*sys.argv)\n"
    )
    assert (REPORTED[0] in errors({"trainer.py": trainer(), "main.py": script})) == is_reported
