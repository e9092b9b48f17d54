"""Targets: what is reported, what the port writes, and that the ported programs run."""

import subprocess
import sys
import textwrap
from dataclasses import dataclass

import pytest

from devlint import Settings, UsageError, fix_files, fix_source, lint_source
from devlint.devices.cuda_only import Tie
from devlint.driver.settling import settle
from devlint.runtime.scenario import Scenario, on_target
from devlint.runtime.validation.trial import observe
from devlint.settings import DeviceSource

from .ported import FOR_A_MAC, HEAD, PROGRAMS

CPU, MPS = Settings(targets=("cpu",)), Settings(targets=("mps",))
NOT_FOR_A_MAC = {"tensor types", "an object with a cuda() of its own", "a group"}
RUNS = [
    *((name, "cpu") for name in PROGRAMS),
    *((name, "mps") for name in {**PROGRAMS, **FOR_A_MAC} if name not in NOT_FOR_A_MAC),
]


def program(body):
    return HEAD + textwrap.dedent(body).lstrip("\n")


def needs(body, settings=CPU):
    found = lint_source(program(body), settings=settings)
    return [each for each in found if each.code in ("GPU104", "GPU901")]


def port(body, settings=CPU):
    return fix_source(program(body), unsafe=True, settings=settings)


def ported_lines(body, settings=CPU):
    return [line.strip() for line in port(body, settings).fixed.splitlines()]


@pytest.mark.parametrize(("name", "target"), RUNS)
def test_a_ported_program_gains_its_target_and_keeps_its_results(name, target, virtual, tmp_path):
    body, settings = {**PROGRAMS, **FOR_A_MAC}[name], Settings(targets=(target,))
    path = tmp_path / "program.py"
    path.write_text(program(body))
    result = port(body, settings)
    assert [each.message for each in result.remaining if each.code in ("GPU104", "GPU901")] == []
    gpus, fixed = Scenario(gpus=2), result.fixed.encode()
    assert observe(virtual, path, on_target(gpus, target)).outcome == "failed"
    there = observe(virtual, path, on_target(gpus, target), fixed)
    assert there.outcome == "passed", (there.problems, result.fixed)
    assert ("cpu" if target == "mps" else "cuda") not in there.stdout.splitlines()[0]
    before, after = observe(virtual, path, gpus), observe(virtual, path, gpus, fixed)
    assert (before.outcome, after.outcome) == ("passed", "passed"), before.problems
    assert before.stdout.strip()
    assert after.stdout == before.stdout
    assert after.processes[0].gpus == before.processes[0].gpus


def test_the_programs_cover_every_tie_that_torch_alone_can_show():
    found = [each for body in PROGRAMS.values() for each in needs(body)]
    found += [each for body in FOR_A_MAC.values() for each in needs(body, MPS)]

    def is_shown(tie):
        return any(all(p in each.message for p in tie.value.split("{host}")) for each in found)

    assert {tie for tie in Tie if not is_shown(tie)} == {Tie.KERNEL, Tie.TRAINER, Tie.CAPTURABLE}


def test_without_a_target_a_current_gpu_still_silences_a_move():
    body = "torch.cuda.set_device(0)\nx = torch.ones(2).cuda()\n"
    assert needs(body, Settings()) == []
    assert [(each.line, each.severity) for each in needs(body)] == [(5, "error"), (6, "error")]


def test_the_warning_names_targets_and_gives_way_to_them():
    text = program("x = torch.ones(2).cuda()\n")
    (warning,) = lint_source(text, settings=Settings())
    assert (warning.code, "--target cpu" in warning.message) == ("GPU103", True)
    assert [each.code for each in lint_source(text, settings=CPU)] == ["GPU104"]


def test_an_unknown_target_is_refused():
    with pytest.raises(UsageError, match="'gpu' is not 'cpu' or 'mps'"):
        Settings(targets=("gpu",))


@pytest.mark.parametrize(
    "body",
    [
        "device = 'cuda' if torch.cuda.is_available() else 'cpu'\ntorch.ones(1).to(device)",
        "device = 'cuda'\nif not torch.cuda.is_available():\n    device = 'cpu'\nprint(device)",
        "def f(x, y):\n    return y.cuda() if x.is_cuda else y",
        "def f(x, device):\n    if device.type == 'cuda':\n        torch.cuda.synchronize(device)",
        "def f(x):\n    return x.device == torch.device('cuda') or x.device.type in ['cuda']",
        "def f(device):\n    assert device in ('cpu', 'cuda')",
        "def f(x):\n    if x.is_cpu:\n        return 0\n    assert x.is_cuda",
        "def f(x):\n    return isinstance(x, torch.cuda.FloatTensor)",
        "def f(net, use_cuda=False):\n    if use_cuda:\n        net.cuda()",
        "def f(args):\n    if args.cuda:\n        assert torch.cuda.is_available()",
        "def wait():\n    torch.cuda.synchronize()\nif torch.cuda.is_available():\n    wait()",
        "for i in range(torch.cuda.device_count()):\n    print(torch.cuda.get_device_name(i))",
        "try:\n    torch.ones(1).cuda()\nexcept Exception:\n    print('none')",
        "try:\n    import apex\nexcept ImportError:\n    apex = None",
        "torch.cuda.manual_seed_all(0)\ntorch.cuda.empty_cache()\nprint(torch.cuda.device_count())",
        "with torch.cuda.amp.autocast(enabled=False):\n    print('cuda', 'nccl')",
        "def f(parser):\n    parser.add_argument('--device', choices=['cuda', 'cpu'])",
        "def f(x, gpu):\n    return x.to(gpu if torch.cuda.is_available() else 'cpu')",
        "def f(a):\n    return 'cpu' if a.no_cuda or not torch.cuda.is_available() else 'cuda'",
        "print([0] * torch.cuda.device_count(), torch.cuda.memory_stats().get('x'))",
        "def f(net, x):\n    return nn.parallel.data_parallel(net, x) if x.is_cuda else net(x)",
        "import lightning\nlightning.Trainer(devices=2, gpus=0)",
        "def f():\n    return dist.get_backend() == dist.Backend.NCCL",
    ],
)
def test_code_that_already_runs_without_cuda_is_left_alone(body):
    assert needs(body + "\n") == []


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (
            "class Net(nn.Module):\n  def forward(self, x):\n"
            "    return x.relu() + torch.ones(2).cuda()",
            "return x.relu() + torch.ones(2).to(x.device)",
        ),
        ("def f(device):\n    return torch.ones(2).cuda()", "return torch.ones(2).to(device)"),
        (
            "def f():\n    device = 'cpu'\n    return torch.ones(2).cuda()",
            "return torch.ones(2).to(pick_device())",
        ),
        (
            "def f(net, x, use_cuda):\n    if use_cuda:\n        net.cuda()\n"
            "    return net(x.cuda())",
            'return net(x.to(pick_device() if use_cuda else "cpu"))',
        ),
        (
            "def f(x, kept, use_cuda):\n    if use_cuda:\n        kept = kept.cuda()\n"
            "    return x.cuda()",
            "return x.to(pick_device())",
        ),
        (
            "def f(device):\n    dist.init_process_group('nccl')",
            "dist.init_process_group('nccl' if torch.device(device).type == 'cuda' else 'gloo')",
        ),
        (
            "import os\nbackend = 'gloo' if os.name == 'nt' else 'nccl'",
            "backend = 'gloo' if os.name == 'nt' or not torch.cuda.device_count() else 'nccl'",
        ),
        (
            "def f(args):\n    print(args.device == 'gpu')\n    return torch.ones(2).cuda()",
            "return torch.ones(2).to(pick_device())",
        ),
        (
            "def f(x, kind):\n    assert kind in ('cpu', 'cuda')\n    return x.cuda()",
            "return x.to(pick_device())",
        ),
        (
            "def f(device):\n    assert device.type == 'cuda'",
            "assert device.type == 'cuda' or not torch.cuda.is_available()",
        ),
        ("def where():\n    return 'cuda'", "return pick_device().type"),
        (
            "def f(x, gpu_ids):\n    return x.to(gpu_ids[0])",
            "return x.to(pick_device(gpu_ids[0]))",
        ),
        (
            "import lightning\nlightning.Trainer(accelerator='gpu')",
            "lightning.Trainer(accelerator='auto')",
        ),
        (
            "pick_device = 3\nx = torch.ones(2).cuda()",
            "x = torch.ones(2).to(pick_device_here())",
        ),
        (
            "def f(self):\n    self.device = torch.device('cpu' if self.opt.no_cuda else 'cuda')",
            "self.device = torch.device('cpu' if self.opt.no_cuda else pick_device())",
        ),
        (
            "class Net(nn.Module):\n  def forward(self, x):\n"
            "    return x.relu() + torch.ones(2, device='cuda:0')",
            "return x.relu() + torch.ones(2, device=x.device)",
        ),
        (
            "def f(x, gpu):\n    return x.to(torch.device('cuda'.format(gpu)))",
            "return x.to(pick_device('cuda'.format(gpu)))",
        ),
        (
            "backend = dist.Backend.NCCL",
            'backend = dist.Backend.NCCL if torch.cuda.device_count() else "gloo"',
        ),
        (
            "backend = 'cpu:gloo,cuda:nccl'",
            "backend = 'cpu:gloo,cuda:nccl' if torch.cuda.device_count() else 'gloo'",
        ),
        (
            "dist.device_mesh.init_device_mesh('cuda', (2,))",
            "dist.device_mesh.init_device_mesh(pick_device().type, (2,))",
        ),
        (
            "def f(weights):\n    return torch.optim.Adam(weights, capturable=True)",
            "return torch.optim.Adam(weights, capturable=torch.cuda.is_available())",
        ),
        (
            "import lightning\nlightning.Trainer(devices=[0])",
            'lightning.Trainer(devices=[0] if torch.cuda.is_available() else "auto")',
        ),
        (
            "import pytorch_lightning as pl\npl.Trainer(gpus=1)",
            "pl.Trainer(gpus=1 if torch.cuda.is_available() else None)",
        ),
        ("print(torch.cuda.memory_stats()['num_ooms'])", "if torch.cuda.is_available():"),
        ("torch.cuda.memory._record_memory_history()", "if torch.cuda.is_available():"),
        (
            "def f(x, rank):\n    return x.to(rank * 2 + 1)",
            "return x.to(pick_device(rank * 2 + 1))",
        ),
        (
            "net = nn.SyncBatchNorm.convert_sync_batchnorm(Net())",
            "net = nn.SyncBatchNorm.convert_sync_batchnorm(Net()) "
            "if torch.cuda.is_available() else Net()",
        ),
        ("size = 8 * torch.cuda.device_count()", "size = 8 * max(torch.cuda.device_count(), 1)"),
        (
            "def run(work, size):\n    torch.multiprocessing.spawn(work, nprocs=size)\n"
            "run(print, torch.cuda.device_count())",
            "run(print, max(torch.cuda.device_count(), 1))",
        ),
        (
            "for i in range(torch.cuda.device_count()):\n"
            "    torch.multiprocessing.Process(target=print, args=(i,)).start()",
            "for i in range(max(torch.cuda.device_count(), 1)):",
        ),
    ],
)
def test_what_the_port_writes(body, line):
    assert line in ported_lines(body + "\n")


@pytest.mark.parametrize("test", ["n", "n > 0", "n == 1"])
def test_a_count_that_also_tells_if_there_is_a_gpu_stays_zero(test):
    body = f"n = torch.cuda.device_count()\nif {test}:\n    torch.cuda.init()\nprint(8 // n)\n"
    assert port(body).fixed == program(body.replace("// n", "// max(n, 1)"))


def test_neighbours_share_one_test_unless_one_is_to_be_left_alone():
    made = "end = torch.cuda.Event()\n"
    shared = "end.record()\ntorch.cuda.synchronize()\ntorch.cuda.reset_peak_memory_stats()\n"
    guard = "if torch.cuda.is_available():\n"
    assert port(made + shared).fixed.endswith(guard + textwrap.indent(shared, "    "))
    alone = "torch.cuda.init()  # noqa: GPU104\n"
    fixed = port(f"{alone}torch.cuda.synchronize()\n").fixed
    assert fixed == program(f"{alone}{guard}    torch.cuda.synchronize()\n")


@dataclass(frozen=True)
class Steps:
    """Step 0 creates a finding, and so do 1 and 200 together if they `clash`."""

    left: frozenset
    tries: list
    clash: bool

    def findings(self):
        is_worse = 0 not in self.left or (self.clash and not self.left & {1, 200})
        return {*self.left, *["new"] * is_worse}

    def content(self):
        return self.left

    def steps(self):
        return sorted(self.left)

    def after(self, steps):
        self.tries.append(steps)
        return Steps(self.left - set(steps), self.tries, self.clash)


def test_a_step_that_creates_a_finding_costs_few_tries():
    end = settle(Steps(frozenset(range(256)), [], clash=False))
    assert end.findings() == {0}
    assert len(end.tries) < 25


def test_steps_that_create_a_finding_only_together_are_not_both_taken():
    assert settle(Steps(frozenset(range(256)), [], clash=True)).findings() in ({0, 1}, {0, 200})


def test_the_device_source_comes_before_the_helper():
    source = DeviceSource("env.DEVICE", "import env")
    lines = ported_lines(
        "x = torch.ones(2).cuda()\n", Settings(targets=("cpu",), device_source=source)
    )
    assert {"import env", "x = torch.ones(2).to(env.DEVICE)"} <= set(lines)
    assert not any("pick_device" in line for line in lines)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("from apex import amp", "torch.amp"),
        ("from flash_attn import flash_attn_func", "scaled_dot_product_attention"),
        ("nn.parallel.data_parallel(nn.ReLU(), torch.ones(1))", "call the module itself"),
        ("import chamfer_cuda", "compiled CUDA extension"),
        ("import torch.utils.cpp_extension as e\ne.load('k', ['k.cu'])", "custom CUDA kernel"),
    ],
)
def test_what_cannot_be_ported_stays_with_its_reason(body, reason):
    (left,) = port(body + "\n").remaining
    assert (left.severity, left.fix, reason in left.message) == ("error", None, True)


def test_a_plain_fix_ports_nothing():
    text = program(PROGRAMS["moves after set_device"])
    assert fix_source(text, settings=CPU).fixed == text


def test_a_mac_can_be_added_to_a_ported_file():
    once = port("x = torch.ones(2).cuda()\n").fixed
    twice = fix_source(once, unsafe=True, settings=MPS).fixed
    assert twice == port("x = torch.ones(2).cuda()\n", MPS).fixed != once


@pytest.mark.parametrize(
    ("requirement", "asks"),
    [("torch>=2.7", "torch.accelerator"), ("torch==1.13.1", "backends.mps"), ("", "backends.mps")],
)
def test_every_file_makes_the_choice_that_the_projects_torch_has(requirement, asks, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.devlint]\ntargets = ['mps']\n")
    (tmp_path / "requirements.txt").write_text(f"torchvision>=9.9\n{requirement}\n")
    (tmp_path / "a.py").write_text("def f(x):\n    return x.cuda()\n")
    (tmp_path / "b.py").write_text("from a import *\n\nprint(f(1).cuda())\n")
    first, second = (each.fixed.decode() for each in fix_files([tmp_path], unsafe=True))
    helper = first[first.index("def pick_device") : first.index("\n\n\ndef f")]
    assert asks in helper
    assert helper in second


def test_the_flag_the_setting_and_flake8_agree_and_the_cache_tells_them_apart(tmp_path):
    (tmp_path / "pyproject.toml").write_text("")
    (tmp_path / "a.py").write_text(program("torch.cuda.set_device(0)\n"))

    def reports(*command):
        done = subprocess.run(
            [sys.executable, "-m", *command, "a.py"], cwd=tmp_path, capture_output=True, text=True
        )
        return "GPU104" in done.stdout

    assert not reports("devlint")
    assert reports("devlint", "--target", "mps")
    (tmp_path / "pyproject.toml").write_text("[tool.devlint]\ntargets = ['cpu']\n")
    assert reports("devlint")
    assert reports("flake8", "--select", "GPU")
