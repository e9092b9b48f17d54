"""What the tables say of meshes and of the NVML check is what the installed torch does."""

import pkgutil

import pytest

from devlint.runtime.scenario import Scenario
from devlint.torch_api import cuda, frameworks

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore")

MESH = """
import os, sys, pkgutil, torch
import torch.distributed as dist

name, before = sys.argv[1:]
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
os.environ["LOCAL_RANK"] = "1"
eval(before)
pkgutil.resolve_name(name)("cuda", [0] if name.endswith("DeviceMesh") else (1,))
print(torch.cuda.current_device())
"""


def test_each_name_of_a_mesh_is_torchs_own():
    split = (name.rpartition(".") for name in frameworks.PINS_UNLESS_STARTED)
    found = {getattr(pkgutil.resolve_name(module), name).__name__ for module, _, name in split}
    assert found == {"DeviceMesh", "init_device_mesh", "fully_shard"}


@pytest.mark.parametrize(
    ("name", "before", "current"),
    [
        ("DeviceMesh", "torch.cuda.is_available(), torch.cuda.device_count()", "1"),
        ("init_device_mesh", "torch.cuda.manual_seed(0), torch.cuda.empty_cache()", "1"),
        ("init_device_mesh", "torch.cuda.get_device_name()", "0"),
        ("DeviceMesh", "torch.ones(1).cuda()", "0"),
    ],
)
def test_a_mesh_makes_a_gpu_current_unless_cuda_has_started(
    name, before, current, virtual, tmp_path
):
    """The mesh is torch's own code. The GPUs under it are virtual."""
    dotted = f"torch.distributed.{name}"
    assert dotted in frameworks.PINS_UNLESS_STARTED & frameworks.PINNING_CALLS
    (tmp_path / "program.py").write_text(MESH)
    scenario = Scenario(gpus=2, arguments=(dotted, before))
    assert virtual.run(tmp_path / "program.py", scenario, cwd=tmp_path).stdout.split() == [current]


class DriverAsked(Exception):
    pass


def ask_the_driver():
    raise DriverAsked


@pytest.mark.parametrize(("value", "is_spared"), [("1", True), ("true", False)])
@pytest.mark.parametrize(
    "name", [*sorted(cuda.SPARED_BY_NVML_CHECK), "torch.cuda.is_bf16_supported"]
)
def test_which_calls_the_nvml_check_keeps_from_the_driver(name, value, is_spared, monkeypatch):
    monkeypatch.setenv(cuda.NVML_CHECK, value)
    monkeypatch.setattr(torch.cuda, "_is_compiled", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", ask_the_driver)
    monkeypatch.setattr(torch._C, "_cuda_getDeviceCount", ask_the_driver, raising=False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    try:
        pkgutil.resolve_name(name)()
        asked = False
    except DriverAsked:
        asked = True
    assert name in cuda.STARTS_CUDA
    assert asked != (is_spared and name in cuda.SPARED_BY_NVML_CHECK)
