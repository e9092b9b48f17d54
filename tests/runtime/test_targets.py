"""`--target` of `run` and `verify`, and the virtual back end as a Mac."""

import json

import pytest

from devlint.runtime import commands

CUDA_ONLY = """\
import torch

torch.manual_seed(0)
print(torch.nn.Linear(2, 1).cuda()(torch.ones(2).cuda()).item())
"""


def on_a_mac(observe, body):
    return observe(f"import torch\nx = torch.ones(2, device='mps')\n{body}\n", gpus=0, has_mps=True)


def test_a_mac_has_one_mps_device_and_no_cuda(observe):
    seen = on_a_mac(
        observe,
        "import io\n"
        "file = io.BytesIO(); torch.save(x, file); file.seek(0)\n"
        "print(torch.cuda.is_available(), torch.backends.mps.is_available(), x.is_cuda, x.is_mps)\n"
        "print(torch.accelerator.current_accelerator(), torch.load(file), "
        "torch.randn_like(x).device)",
    )
    assert seen.stdout.splitlines() == [
        "False True False True",
        "mps tensor([1., 1.], device='mps:0') mps:0",
    ]


@pytest.mark.parametrize(
    ("body", "category"),
    [
        ("x.cuda()", "no-gpu"),
        ("x.double()", "float64-on-mps"),
        ("torch.ones(2, dtype=torch.float64).to('mps')", "float64-on-mps"),
        ("torch.zeros(2, dtype=torch.float64, device='mps')", "float64-on-mps"),
        ("x + torch.ones(2)", "mixed-devices"),
        ("x.numpy()", "numpy-on-gpu"),
    ],
)
def test_what_a_mac_refuses(observe, body, category):
    assert on_a_mac(observe, body).categories == {category}


def test_float64_stays_possible_on_the_cpu(observe):
    assert on_a_mac(observe, "print(x.cpu().double().sum().item())").stdout == "2.0\n"


def verify(capsys, script, *flags):
    arguments = ["--backend", "virtual", "--output-format", "json", *flags, str(script)]
    status = commands.verify(arguments)
    report = json.loads(capsys.readouterr().out)
    return status, report["verdict"], {h: each["verdict"] for h, each in report["hosts"].items()}


def test_a_port_is_shown_and_written(needs_torch, write, capsys):
    script = write(CUDA_ONLY)
    assert verify(capsys, script, "--target", "cpu", "--target", "mps", "--apply") == (
        0,
        "fixed",
        {"cpu": "fixed", "mps": "fixed", "cuda": "already fine"},
    )
    assert ".cuda()" not in script.read_text()


def test_a_port_that_changes_the_results_on_a_gpu_is_not_written(needs_torch, write, capsys):
    text = CUDA_ONLY + "print('pick_device' in globals())\n"
    script = write(text)
    status, verdict, hosts = verify(capsys, script, "--target", "cpu", "--apply")
    assert (status, verdict, hosts["cpu"]) == (1, "changed by the fix", "fixed")
    assert script.read_text() == text
