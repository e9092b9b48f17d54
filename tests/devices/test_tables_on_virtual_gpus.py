"""The table of calls that need a GPU says what the virtual GPUs do.

Those are a model of CUDA, held to torch by their own tests, so this is no evidence from hardware.
"""

from devlint.runtime.scenario import Scenario
from devlint.torch_api import cuda

PROGRAM = """
import sys, torch

for call in sys.argv[1:]:
    try:
        eval(call)
    except Exception:
        print(call.partition("(")[0])
"""


def test_which_calls_need_a_gpu(virtual, tmp_path):
    takes = {"torch.cuda.set_per_process_memory_fraction": "0.5", **dict.fromkeys(cuda.PINS, "0")}
    names = cuda.NEEDS_GPU | cuda.HARMLESS_MEMORY_CALLS | cuda.AVAILABLE | cuda.DEVICE_COUNT
    # These raise only on a build without CUDA, which the other test of the tables covers.
    names -= {name for name in cuda.MEMORY_CALLS if name.startswith("torch.accelerator.")}
    calls = tuple(f"{name}({takes.get(name, '')})" for name in names)
    (tmp_path / "program.py").write_text(PROGRAM)
    seen = virtual.run(tmp_path / "program.py", Scenario(gpus=0, arguments=calls), cwd=tmp_path)
    assert seen.problems == []
    assert set(seen.stdout.split()) == cuda.NEEDS_GPU & names
