"""The cuda back end's own logic, over a mock of the few torch calls that it polls.

This says nothing about hardware. That is the job of `python -m devlint.runtime.validation`.
"""

import pytest

from devlint.runtime import render
from devlint.runtime.runner import Hardware, Runner
from devlint.runtime.scenario import CannotRun, Scenario

MOCK_TORCH = """
    import os, sys
    from types import SimpleNamespace as Namespace

    contexts, allocations = set(), set()

    def visible():
        return os.environ.get("CUDA_VISIBLE_DEVICES", "0,1,2,3").split(",")

    def use(*ordinals, tensors=True):
        cuda._initialized = True
        contexts.update(ordinals)
        allocations.update(ordinals if tensors else ())

    _C = Namespace(
        _cuda_hasPrimaryContext=contexts.__contains__,
        _cuda_getDeviceCount=lambda: len(visible()),
        _cuda_memoryStats=lambda n: {"allocation": {"all": {"allocated": n in allocations}}},
    )
    cuda = Namespace(
        _initialized=False,
        _is_in_bad_fork=lambda: False,
        _get_device_properties=lambda n: Namespace(uuid="uuid-" + visible()[n]),
    )
    distributed = sys.modules["torch.distributed"] = Namespace(is_available=lambda: False)
    multiprocessing = Namespace(__name__="torch.multiprocessing")
    sys.modules["torch.multiprocessing.spawn"] = Namespace(_wrap=print)
"""
FOUR_GPUS = Hardware([{"id": str(n), "uuid": f"uuid-{n}", "model": "mock"} for n in range(4)])


@pytest.fixture
def on_mock(write, monkeypatch):
    package = write(MOCK_TORCH, "site-packages/torch/__init__.py")
    monkeypatch.setenv("PYTHONPATH", str(package.parents[1]))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def run(source, backend="cuda", **scenario):
        with Runner(backend) as runner:
            runner.hardware = FOUR_GPUS
            return runner.run(write(f"import os, time, torch\n{source}"), Scenario(**scenario))

    return run


def touches(process):
    return [(t.gpu, t.use, t.line and t.line.number) for t in process.touches]


def test_contexts_and_tensors_are_traced_to_their_lines(on_mock):
    source = "def pin():\n  torch.use(0, tensors=False)\npin()\ntorch.use(1)"
    seen = on_mock(source, expect="cuda:1")
    assert touches(seen.processes[0]) == [(0, "context", 3), (1, "tensors", 5)]
    assert [(p.category, p.line.number) for p in seen.problems] == [("wrong-device", 3)]
    assert render.run_text(seen).startswith("back end: cuda (mock)")


def test_a_context_opened_behind_pythons_back_is_found_at_exit(on_mock):
    seen = on_mock("torch.contexts.add(0)", expect="cpu")
    assert (touches(seen.processes[0]), seen.outcome) == ([(0, "context", None)], "failed")


def test_a_line_that_never_returns_still_shows_its_gpu(on_mock):
    seen = on_mock("torch.use(1)\ntorch.use(0); time.sleep(600)", expect="cuda:1", timeout=3)
    assert touches(seen.processes[0]) == [(1, "tensors", 2), (0, "tensors", 3)]
    assert seen.categories == {"timeout", "wrong-device"}


def test_contexts_from_a_peer_copy_are_not_blamed(on_mock):
    seen = on_mock("torch.use(1)\ntorch.use(0); torch.use(2, 3, tensors=False)", gpus=4)
    assert seen.gpus == {0, 1}
    assert "(opened by torch)" in render.run_text(seen)


def test_each_node_gets_its_own_gpus(on_mock):
    source = "print(*torch.visible()); torch.use(int(os.environ['LOCAL_RANK']))"
    seen = on_mock(source, nodes=2, ranks=2, expect="local-rank")
    assert (seen.problems, seen.stdout) == ([], "0 1\n0 1\n2 3\n2 3\n")


def test_a_mask_is_seen_through_and_leaving_the_scenario_is_not_a_pass(on_mock):
    source = "os.environ['CUDA_VISIBLE_DEVICES'] = '{}'\ntorch.use(0)"
    assert on_mock(source.format(1), expect="cuda:1").outcome == "passed"
    assert on_mock(source.format(3)).outcome == "not-supported"


def test_a_forked_child_is_polled_as_it_ends(on_mock):
    source = "import multiprocessing as m\n"
    source += "m.get_context('fork').Process(target=torch.use, args=[1]).start()"
    seen = on_mock(source)
    assert [(p.name, p.gpus) for p in seen.processes] == [("main", set()), ("child of main", {1})]


def test_a_fault_in_the_watcher_is_not_the_scripts(on_mock):
    seen = on_mock("torch._C._cuda_getDeviceCount = None\ntorch.use(0)\nprint('went on')")
    assert (seen.outcome, seen.stdout) == ("not-supported", "went on\n")


def test_auto_takes_real_gpus_if_there_are_enough_and_cuda_never_falls_back(on_mock):
    assert on_mock("", "auto", gpus=4).backend == "cuda"
    short = on_mock("", "auto", gpus=3, nodes=2)
    assert (short.backend, short.fallback) == (
        "virtual",
        "torch finds 4 real GPUs here and the scenario needs 6",
    )
    with pytest.raises(CannotRun, match="the scenario needs 5"):
        on_mock("", gpus=5)


def test_virtual_gpus_check_for_the_private_names_they_need(on_mock):
    seen = on_mock("", "virtual")
    assert seen.outcome == "not-supported"
    assert "lacks" in seen.problems[0].message


def test_an_error_that_a_framework_printed_keeps_its_category_and_line(on_mock):
    seen = on_mock(
        "import traceback\n"
        "def work(): raise RuntimeError('CUDA error: invalid device ordinal')\n"
        "try: work()\n"
        "except Exception: traceback.print_exc()\n"
        "os._exit(1)",
        environment=(("CUDA_VISIBLE_DEVICES", "1"),),
    )
    [problem] = seen.problems
    assert (problem.category, problem.line.number) == ("invalid-ordinal", 3)
    assert "CUDA_VISIBLE_DEVICES=1 hides the other GPUs" in problem.notes[0].message
