"""The tables say of each call what the virtual GPUs do with it.

Those are a model of CUDA, held to torch by their own tests, so this is no evidence from hardware.
"""

import json

import pytest

from devlint.analysis.tables import cuda, tensors
from devlint.runtime.scenario import Scenario

PROGRAM = """
import json, sys, torch
import torch.nn.functional as F

def operand(*shape, dtype=torch.float32, at):
    on_host = at == host
    made = torch.ones(() if on_host and scalar else shape, dtype=dtype)
    return made if on_host else made.cuda()

def attempt(call):
    try:
        eval(call)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""

found = []
for call, host, scalar in json.loads(open(sys.argv[1]).read()):
    found.append(attempt(call))
print(json.dumps(found))
"""
# Letters stand for operands: a vector, a matrix, a batch, an index, a mask, and images.
OPERANDS = {
    "v": "2",
    "m": "2, 2",
    "b": "2, 2, 2",
    "i": "2, dtype=torch.long",
    "k": "2, dtype=torch.bool",
    "p": "2, 2, 2, 2",
    "q": "2, 2, 2, 2, 2",
}
ARGUMENTS = {
    "where": "k v v",
    "lerp addcmul addcdiv": "v v v",
    "matmul mm cdist kron tensordot linear": "m m",
    "bmm conv1d conv_transpose1d": "b b",
    "conv2d conv_transpose2d grid_sample": "p p",
    "conv3d conv_transpose3d": "q q",
    "mv": "m v",
    "addmm": "m m m",
    "baddbmm scaled_dot_product_attention": "b b b",
    "bilinear": "m m b",
    "einsum": "'i,i' v v",
    "gather index_select": "v 0 i",
    "scatter scatter_add index_add index_copy": "v 0 i v",
    "bitwise_and bitwise_or": "i i",
    "take_along_dim": "v i",
    "masked_select": "v k",
    "masked_fill": "v k 0",
    "masked_scatter": "v k v",
    "embedding": "i m",
    "cross_entropy nll_loss": "m i",
    "cosine_similarity": "v v 0",
}
IN_FUNCTIONAL = tensors.FUNCTIONAL_STRICT | tensors.FUNCTIONAL_ELEMENTWISE
OPERATIONS = sorted(tensors.ELEMENTWISE | tensors.STRICT | tensors.JOINS | IN_FUNCTIONAL)


def call_of(name):
    words = next((v for k, v in ARGUMENTS.items() if name in k.split()), "v v").split()
    sizes = {**OPERANDS, "v": "3"} if name == "cross" else OPERANDS
    given = [f"operand({sizes[w]}, at={at})" if w in sizes else w for at, w in enumerate(words)]
    text = f"[{', '.join(given)}]" if name in tensors.JOINS else ", ".join(given)
    last = max(at for at, word in enumerate(words) if word in sizes)
    return f"{'F' if name in IN_FUNCTIONAL else 'torch'}.{name}({text})", last


@pytest.fixture
def errors(virtual, tmp_path):
    """The error of each `(call, position of the CPU operand, whether that has no dimensions)`."""

    def errors(attempts, gpus=1):
        (tmp_path / "attempts.json").write_text(json.dumps(list(attempts.values())))
        (tmp_path / "program.py").write_text(PROGRAM)
        scenario = Scenario(gpus=gpus, arguments=("attempts.json",))
        seen = virtual.run(tmp_path / "program.py", scenario, cwd=tmp_path)
        assert seen.stdout, seen.problems
        return dict(zip(attempts, json.loads(seen.stdout), strict=True))

    return errors


def failing(found):
    return {name for name, error in found.items() if error}


def refused(found):
    return {name for name, error in found.items() if "same device" in error}


def test_every_operation_refuses_a_cpu_operand_with_dimensions(errors):
    calls = {name: call_of(name) for name in OPERATIONS}
    together = errors({name: (call, None, False) for name, (call, _) in calls.items()})
    assert {name: error for name, error in together.items() if error} == {}
    apart = errors({name: (call, last, False) for name, (call, last) in calls.items()})
    assert refused(apart) == set(OPERATIONS)


def test_elementwise_operations_take_a_cpu_scalar_and_joins_do_not(errors):
    found = errors({name: (*call_of(name), True) for name in tensors.ELEMENTWISE | tensors.JOINS})
    assert failing(found) == refused(found) == tensors.JOINS


def test_no_strict_operation_works_with_a_cpu_scalar(errors):
    """Else a scalar that torch accepts would be reported."""
    calls = {name: call_of(name) for name in tensors.STRICT | tensors.FUNCTIONAL_STRICT}
    attempts = {
        name: (call, last, True)
        for name, (call, last) in calls.items()
        if tensors.FILL_VALUES.get(name) != last
    }
    assert set(attempts) - failing(errors(attempts)) == set()


def test_which_calls_need_a_gpu(errors):
    takes = {"torch.cuda.set_per_process_memory_fraction": "0.5", **dict.fromkeys(cuda.PINS, "0")}
    names = cuda.NEEDS_GPU | cuda.HARMLESS_MEMORY_CALLS | cuda.AVAILABLE | cuda.DEVICE_COUNT
    # These raise only on a build without CUDA, which the other test of the tables covers.
    names -= {name for name in cuda.MEMORY_CALLS if name.startswith("torch.accelerator.")}
    attempts = {name: (f"{name}({takes.get(name, '')})", None, False) for name in names}
    assert failing(errors(attempts, gpus=0)) == cuda.NEEDS_GPU & names
