"""`-m` and `--exec`, and what a failure's report explains."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from devlint.runtime import commands, render
from devlint.runtime.program import Command, Module
from devlint.runtime.scenario import Scenario

TRAIN = """
    import sys, torch
    print(torch.ones(1, device=f"cuda:{sys.argv[2]}").device)
"""
RANKS = """
    import os, torch
    import torch.distributed as dist
    dist.init_process_group("nccl")
    if os.environ.get("PIN"):
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.all_reduce(torch.ones(1).cuda())
    dist.destroy_process_group()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def summary(seen):
    return [(p.category, p.line and (p.line.path.name, p.line.number)) for p in seen.problems]


def test_a_module_sees_what_plain_python_shows_it(needs_torch, write, capsys):
    write("import sys\nprint(__name__, __spec__.name, sys.argv, sys.path)", "tool/__main__.py")
    plain = subprocess.run([sys.executable, "-m", "tool", "-x"], capture_output=True, text=True)
    assert commands.run(["--output-format", "json", "-m", "tool", "--", "-x"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["module"], report["processes"][0]["stdout"]) == ("tool", plain.stdout)


@pytest.mark.parametrize(
    ("words", "seconds"), [("-m pytest", 3600), ("-m tool", 120), ("-m pytest --timeout 9", 9)]
)
def test_a_suite_gets_more_time(needs_torch, monkeypatch, words, seconds):
    given = []

    def refuse(_runner, _program, scenario):
        given.append(scenario.timeout)
        raise OSError("that will do")

    monkeypatch.setattr(commands.Runner, "run", refuse)
    commands.run(words.split())
    assert given == [seconds]


def test_pytest_gives_one_problem_for_each_bug(virtual, write):
    write(
        """
        import pytest, torch
        @pytest.mark.parametrize("size", [2, 3])
        def test_bug(size):
            torch.ones(size).cuda() + torch.ones(size)
        def test_limit(): torch.cuda.CUDAGraph()
        def test_other(): assert False
        def test_fine(): torch.ones(1).cuda()
        """,
        "test_it.py",
    )
    seen = virtual.run(Module("pytest"), Scenario())
    assert summary(seen) == [("mixed-devices", ("test_it.py", 4)), ("failed-tests", None)]
    assert render.run_text(seen).splitlines()[-6:] == [
        "  2 tests: test_it.py::test_bug[2] and 1 more",
        "failed-tests: with no device error",
        "  1 test: test_it.py::test_other",
        "tests: 1 passed, 3 failed, 1 skipped",
        "  1 test skipped for CUDA graphs",
        "failed: failed-tests, mixed-devices",
    ]


@pytest.mark.parametrize("path", ["", "PYTHONPATH=."])
def test_an_index_outside_a_launch_scripts_mask(needs_torch, write, capsys, path):
    write(TRAIN, "train.py")
    write(f"{path} CUDA_VISIBLE_DEVICES=1 python train.py --gpu 1\necho done", "launch.sh")
    assert commands.run(["--backend", "virtual", "--exec", "--", "sh", "launch.sh"]) == 1
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "train.py:2: invalid-ordinal: child of main: RuntimeError: CUDA error: invalid device "
        "ordinal",
        "  cuda:1 was asked for, but CUDA_VISIBLE_DEVICES=1 shows this process only GPU 1 as "
        "cuda:0: an index counts within the mask",
        "failed: invalid-ordinal",
    ]


def test_a_commands_python_meets_an_expectation_or_names_its_error(virtual, write):
    write(TRAIN, "train.py")

    def run(words):
        return virtual.run(Command("sh"), Scenario(expect="cuda:1", arguments=("-c", words)))

    assert summary(run("CUDA_VISIBLE_DEVICES=1 python train.py --gpu 0")) == []
    assert summary(run("python train.py")) == [("exception", ("train.py", 2))]
    assert summary(run("true")) == [("not-supported", None)]


@pytest.mark.parametrize("meeting", ["--standalone", "--master-port=1"])
def test_torchrun(virtual, write, meeting):
    write(RANKS, "train.py")

    def run(pin):
        words = ("-m", "torch.distributed.run", meeting, "--nproc-per-node=2", "train.py")
        scenario = Scenario(expect="local-rank", arguments=words, environment=(("PIN", pin),))
        return virtual.run(Command("python"), scenario)

    seen = run("1")
    assert seen.problems == []
    assert [(p.name, p.gpus) for p in seen.processes if p.gpus] == [
        ("rank 0", {0}),
        ("rank 1", {1}),
    ]
    assert run("").categories == {"duplicate-gpu", "wrong-device"}


def test_a_launch_scripts_python_runs_the_fix(needs_torch, write, capsys):
    source = "import torch\nx = torch.ones(2).cuda()\nprint(x + torch.ones(2, device='cpu'))\n"
    script = write(source, "train.py")
    write("python train.py", "launch.sh")
    assert commands.verify(["--backend=virtual", "--apply", "--exec", "--", "sh", "launch.sh"]) == 0
    assert script.read_text() == source.replace("'cpu')", "'cpu').to(x.device)")


MIXES = "torch.ones(2).cuda() + torch.ones(2)"


@pytest.mark.parametrize("program", [Path("script.py"), Command("python")], ids=["script", "exec"])
@pytest.mark.parametrize(
    ("statement", "handler", "after", "category"),
    [
        (MIXES, "sys.exit(1)", "", "mixed-devices"),
        (MIXES, "traceback.print_exc()", "sys.exit(1)", "mixed-devices"),
        (MIXES, "raise ValueError('in the job') from error", "", "mixed-devices"),
        ("torch.ones(1).to('gpu')", "sys.exit(1)", "", "invalid-device"),
        (MIXES, "pass", "sys.exit(1)", "exit-status"),
        (MIXES, "1 / 0", "", "exception"),
        (MIXES, "traceback.print_exc()", "", None),
    ],
)
def test_a_device_error_that_a_framework_catches(
    virtual, write, program, statement, handler, after, category
):
    lines = ["import sys, traceback, torch", "try:", f"    {statement}"]
    write("\n".join([*lines, "except Exception as error:", f"    {handler}", after]))
    seen = virtual.run(program, Scenario(arguments=("script.py",)))
    line = {"exit-status": None, "exception": ("script.py", 5)}.get(category, ("script.py", 3))
    assert summary(seen) == ([(category, line)] if category else [])


def test_a_mixing_error_names_where_each_operand_was_made(observe):
    seen = observe("""
        import torch
        class Net(torch.nn.Linear):
            def forward(self, x):
                return super().forward(x.relu() + self.offset[:2] * 2)
        net = Net(2, 2)
        net.offset = torch.Tensor([1, 2, 3])
        batch = torch.ones(1, 2).to("cuda:0")
        torch.nn.parallel.parallel_apply([net.cuda(), net], [batch, batch])
    """)
    assert summary(seen) == [("mixed-devices", ("script.py", 4))]
    assert render.run_json(seen)["problems"][0]["notes"] == [
        {"path": "script.py", "line": 6, "message": "the tensor on cpu was made here"},
        {"path": "script.py", "line": 7, "message": "the tensor on cuda:0 was moved here"},
    ]


def test_a_group_that_never_forms_names_the_ranks_that_joined(observe):
    source = """
        import os, torch.distributed as dist
        if os.environ["RANK"] != "1":
            dist.init_process_group("nccl")
    """
    seen = observe(source, ranks=3, timeout=5)
    assert seen.categories == {"timeout"}
    assert "group of 3 never formed; joined: rank 0, 2; missing: rank 1" in render.run_text(seen)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "give one of SCRIPT, -m MODULE and --exec"),
        ("-m pytest script.py", "give one of SCRIPT, -m MODULE and --exec"),
        ("--exec", "--exec needs a command after --"),
        ("-m absent", "-m absent: No module named absent"),
        ("--exec -- ./absent.sh", "--exec ./absent.sh: No such file"),
    ],
)
def test_what_cannot_be_run_exits_2_with_the_cause(needs_torch, capsys, words, cause):
    assert commands.run(words.split()) == 2
    assert cause in capsys.readouterr().err
