"""`pytest --virtual-gpus` and `--lift-to-gpu`, on small suites in processes of their own."""

import json
import shutil
from xml.etree import ElementTree

import pytest

pytest_plugins = ["pytester"]
pytestmark = pytest.mark.usefixtures("needs_torch")

LIBRARY = """
    import torch

    def shift(x):
        steps = torch.arange(len(x))
        return x + steps

    def blend(x):
        keep = torch.ones(len(x), device="cpu") > 0
        return torch.where(keep, x, -x)

    def double(x):
        return x * torch.full_like(x, 2)
"""
GPU_TESTS = """
    import pytest, torch
    from lib import blend, double, shift

    pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

    @pytest.mark.parametrize("size", [2, 3, 4])
    def test_shift(size):
        shift(torch.ones(size, device="cuda:1"))

    def test_blend():
        blend(torch.ones(2).cuda())

    def test_double():
        assert double(torch.ones(2, device="cuda")).is_cuda

    def test_an_expected_error_is_no_bug():
        with pytest.raises(RuntimeError, match="same device"):
            torch.ones(2).cuda() + torch.ones(2)

    def test_an_ordinary_failure():
        with pytest.raises(RuntimeError):
            torch.ones(2).cuda() + torch.ones(2)
        assert 1 == 2
"""


@pytest.fixture
def suite(pytester, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    pytester.makeini("[pytest]")

    def run(*words, **files):
        if files:
            pytester.makepyfile(**files)
        return pytester.runpytest_subprocess("-p", "no:hypothesispytest", *words, timeout=300)

    return run


def reported(pytester):
    return json.loads((pytester.path / "bugs.json").read_text())


def places(pytester):
    return sorted((each["code"], each["path"], each["line"]) for each in reported(pytester))


def test_without_the_flag_nothing_is_imported_or_changed(suite):
    result = suite(
        test_plain="""
        import os, sys
        def test_it(request):
            assert request.config.pluginmanager.has_plugin("devlint")
            assert not {"torch", "libcst", "_devlint_agent", "devlint.runtime"} & set(sys.modules)
            assert "DEVLINT_RUN" not in os.environ
        """
    )
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*virtual*")


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_failures_are_summed_up_as_bugs(suite, pytester, workers):
    conftest = "import torch\nassert torch.cuda.is_available() and torch.cuda.device_count() == 3"
    words = ["--virtual-gpus", "3", "--devlint-report", "bugs.json", "--junitxml=all.xml", *workers]
    result = suite(*words, lib=LIBRARY, test_gpu=GPU_TESTS, conftest=conftest)
    result.assert_outcomes(passed=2, failed=5)
    result.stdout.fnmatch_lines(
        [
            "devlint: 3 virtual GPUs (a model of CUDA, computed on the CPU)",
            "*= device bugs on virtual GPUs =*",
            "lib.py:4:13: error GPU501 `arange` is given no device, *meets one on cuda:1",
            "    4 | steps = torch.arange(len(x))",
            "    note: lib.py:5 it is used here",
            "    5 | return x + steps",
            "    note: test_gpu.py:8 the tensor on cuda:1 was made here",
            "    3 tests, such as test_gpu.py::test_shift*",
            "lib.py:9:12: error GPU502 a tensor on cpu meets one on cuda:0",
            "    9 | return torch.where(keep, x, -x)",
            "    note: lib.py:8 the tensor on cpu was made here",
            '    8 | keep = torch.ones(len(x), device="cpu") > 0',
            "    1 test: test_gpu.py::test_blend",
            "Found 2 device bugs behind 4 tests.",
        ]
    )
    assert sum(line.startswith("FAILED") for line in result.outlines) == 3
    assert "agent" not in result.stdout.str()
    assert len(ElementTree.parse(pytester.path / "all.xml").findall(".//failure")) == 5
    made, used = reported(pytester)
    assert (made["rule"], made["line"], made["column"]) == ("tensor-on-default-device", 4, 13)
    assert made["message"].endswith("(3 tests)")
    assert (made["related"][0]["path"], made["related"][0]["line"]) == ("lib.py", 5)
    assert (used["rule"], used["line"], used["related"][0]["line"]) == ("mixed-devices", 9, 8)


def test_each_kind_of_bug_has_its_rule(suite, pytester):
    library = """
        import torch
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.scale = torch.ones(2)
            def forward(self, x):
                return x * self.scale
        def padded(x):
            return torch.cat([x, torch.zeros(1).cuda()])
        def array(x):
            return x.numpy()
        def zeros(x):
            return torch.FloatTensor(len(x)).zero_()
        def third():
            return torch.ones(1, device="cuda:2")
    """
    tests = """
        import pytest, torch, lib
        @pytest.fixture
        def x():
            return torch.ones(2, device="cuda:1")
        def test_net(x): lib.Net().to(x.device)(x)
        def test_padded(x): lib.padded(x)
        def test_array(x): lib.array(x)
        def test_zeros(x): torch.testing.assert_close(lib.zeros(x), x * 0)
        def test_third(): lib.third()
    """
    at_import = "import torch\nX = torch.ones(2, device='cpu') @ torch.ones(2).cuda()"
    words = ["--virtual-gpus=2", "--devlint-report=bugs.json", "--continue-on-collection-errors"]
    suite(*words, lib=library, test_kinds=tests, test_import=at_import).assert_outcomes(
        failed=5, errors=1
    )
    assert places(pytester) == [
        ("GPU102", "lib.py", 9),
        ("GPU402", "lib.py", 15),
        ("GPU501", "lib.py", 13),
        ("GPU502", "test_import.py", 2),
        ("GPU504", "lib.py", 11),
        ("GPU505", "lib.py", 5),
    ]


def test_what_cannot_be_modelled_skips_that_test(suite):
    tests = """
        import threading, unittest, pytest, torch

        @pytest.fixture(scope="module")
        def graph():
            return torch.cuda.CUDAGraph()
        def test_in_a_fixture(graph): pass
        def test_in_the_same_fixture(graph): pass
        def test_swallowed():
            try:
                torch.cuda.CUDAGraph()
            except BaseException:
                assert False
        class Case(unittest.TestCase):
            def test_unittest(self):
                torch.cuda.CUDAGraph()
        def test_extension():
            from torch.utils.cpp_extension import load_inline
            load_inline("kernel", "")
        def test_round_the_model():
            raise RuntimeError("x must be a CUDA tensor")  # As an extension would.
        def test_approximated():
            torch.cuda.set_sync_debug_mode("error")
            with pytest.raises(RuntimeError):
                torch.ones(1).cuda().item()
        def test_a_wrong_device_is_never_excused():
            torch.cuda.set_sync_debug_mode("default")
            assert torch.ones(1).device == torch.device("cuda:0")
        def test_the_next_one_runs():
            assert torch.ones(1).cuda().is_cuda
    """
    at_import = "import torch\ntorch.cuda.CUDAGraph()\ndef test_it(): pass"
    result = suite("--virtual-gpus=1", "-rs", test_limits=tests, test_import=at_import)
    result.assert_outcomes(passed=1, skipped=8, failed=1)
    result.stdout.fnmatch_lines_random(
        [
            "SKIPPED * not supported on the virtual back end: CUDA graphs",
            "Skipped 5 tests for CUDA graphs.",
            "Skipped 1 test for custom kernels.",
            "Skipped 1 test for detecting synchronisations.",
        ]
    )


RANKS = """
    import os, pytest, torch
    import torch.distributed as dist

    def work(rank, size, fault):
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="29555")
        if fault == "early" and rank == 1:
            torch.cuda.CUDAGraph()
        dist.init_process_group("nccl", rank=rank, world_size=size)
        torch.cuda.set_device(rank)
        total = torch.ones(2).cuda()
        dist.all_reduce(total)
        assert total.tolist() == [size, size]
        if fault == "mixes":
            total + torch.zeros(2)
        dist.destroy_process_group()

    @pytest.mark.parametrize("size, fault", [(1, ""), (2, "early"), (2, ""), (2, "mixes")])
    def test_ranks(size, fault):
        torch.multiprocessing.spawn(work, (size, fault), nprocs=size)
"""


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_tests_that_spawn_ranks_on_one_port(suite, pytester, workers):
    result = suite("--virtual-gpus=2", "--devlint-report=bugs.json", *workers, test_ranks=RANKS)
    result.assert_outcomes(passed=2, skipped=1, failed=1)
    assert places(pytester) == [("GPU501", "test_ranks.py", 14)]


def test_a_seed_gives_the_cpus_numbers_from_a_stream_of_its_own(suite):
    tests = """
        import torch
        def test_it():
            torch.manual_seed(0)
            first = torch.rand(3, device="cuda:1")
            assert first.tolist() == torch.rand(3).tolist()
    """
    suite("--virtual-gpus=2", test_seed=tests).assert_outcomes(passed=1)


def test_an_installed_copy_counts_as_the_project(suite, pytester, monkeypatch):
    pytester.makepyfile(**{"src/lib/__init__": LIBRARY})
    shutil.copytree(pytester.path / "src", pytester.path / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(pytester.path / "site-packages"))
    tests = "import lib, torch\ndef test_it(): lib.shift(torch.ones(2))"
    suite("--lift-to-gpu", "--devlint-report=bugs.json", test_it=tests).assert_outcomes(failed=1)
    assert places(pytester) == [("GPU501", "src/lib/__init__.py", 4)]


LIFTED_LIBRARY = """
    import numpy, torch
    TABLE = torch.arange(4)

    def shift(x):
        return x + torch.arange(len(x))
    def look_up(index):
        return TABLE[index]
    def mean(x):
        return numpy.asarray(x).mean()
    def padded(x):
        return torch.cat([x, torch.zeros(1).cuda()])
    class Masked(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.mask = torch.from_numpy(numpy.ones(2))
        def forward(self, x):
            return x * self.mask

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("mean", torch.zeros(2))
            self.layer = torch.nn.Linear(2, 2)
        def forward(self, x):
            return self.layer(x - self.mean)
    class Rule(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weights = torch.ones(2)
        def _apply(self, move):
            self.weights = move(self.weights)
        def integrate(self, x):
            return x * self.weights
    def build():
        return Net()
    def example():
        return torch.ones(2)
    def add(x, y):
        return x + y + torch.zeros(2, device=x.device)
    def noisy(x, device):
        return x + torch.randn(2, device=device)
    def careful(x):
        try:
            return x + torch.ones(2)
        except RuntimeError:
            return x + 1
    class Total:
        def __init__(self, device="cpu"):
            self.sum = torch.zeros(2, device=device)
        def add(self, x):
            self.sum += x
    class Rows:
        def __init__(self):
            self.rows = torch.ones(3, 2)
        def __getitem__(self, index):
            return self.rows[index]
"""
LIFTED_TESTS = """
    import numpy, pytest, torch, lib
    from helpers.testing import doubled

    def test_shift(): lib.shift(torch.ones(2))
    def test_look_up(): lib.look_up(torch.LongTensor([1]))
    def test_mean(): lib.mean(torch.Tensor([1.0]))
    def test_padded(): lib.padded(torch.from_numpy(numpy.ones(2)))
    def test_masked(): lib.Masked()(torch.ones(2))

    def test_a_module_that_moves_its_own_attributes(): lib.Rule().integrate(torch.ones(2))
    class Own(lib.Net):
        def __init__(self):
            super().__init__()
            self.more = torch.nn.Linear(2, 2)
    @pytest.mark.parametrize("make", [lib.Net, lib.build, Own, lambda: torch.nn.Linear(2, 2)])
    def test_modules_are_lifted(make):
        net = make()
        optimizer = torch.optim.Adam(net.parameters())
        net(torch.ones(2)).sum().backward()
        optimizer.step()
        assert {str(each.device) for each in net.state_dict().values()} == {"cuda:1"}
    def test_what_the_project_returns_stays():
        assert lib.example().device.type == "cpu"
        lib.add(lib.example(), torch.ones(2))
        lib.Net()(lib.Rows()[0])
    def test_a_bare_cuda_is_the_lifted_gpu():
        assert lib.noisy(torch.ones(2).cuda(), "cuda").device == torch.device("cuda:1")
    def test_a_device_that_was_not_passed(): lib.Total().add(torch.ones(2))
    def test_a_fallback(): lib.careful(torch.ones(2))
    def test_the_tests_own_code():
        torch.testing.assert_close(lib.example(), torch.ones(2))
        assert doubled(torch.ones(2)).numpy().tolist() == [2, 2]
    def test_the_cpus_numbers():
        seeded = torch.Generator().manual_seed(0)
        torch.manual_seed(0)
        assert torch.rand_like(torch.ones(2)).equal(torch.rand(2, generator=seeded))
    def test_forked_workers():
        rows = torch.utils.data.TensorDataset(torch.ones(4, 2))
        loader = torch.utils.data.DataLoader(rows, 2, num_workers=1, multiprocessing_context="fork")
        assert len(list(loader)) == 2

    def test_only_for_the_cpu(): assert repr(torch.ones(1)) == "tensor([1.])"
    def test_an_ordinary_failure(): assert 1 == 2
"""


def test_lifting_fails_only_on_the_projects_own_faults(suite, pytester):
    helper = "import torch\ndef doubled(x): return x + torch.ones(2, device='cpu')"
    files = {"lib": LIFTED_LIBRARY, "test_cpu": LIFTED_TESTS, "helpers/testing": helper}
    result = suite("--lift-to-gpu", "--devlint-report=bugs.json", "-rsf", **files)
    result.assert_outcomes(passed=12, failed=6, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED * cannot be lifted to a GPU: AssertionError*"])
    assert places(pytester) == [
        ("GPU102", "lib.py", 11),
        ("GPU501", "lib.py", 2),
        ("GPU501", "lib.py", 5),
        ("GPU504", "lib.py", 9),
        ("GPU505", "lib.py", 15),
    ]


def test_comments_excludes_and_settings_apply(suite, pytester):
    body = "import torch\ndef shift(x):\n    steps = torch.arange(2){}\n    return x + steps{}"
    files = {
        "at_origin": body.format("  # noqa: GPU501", ""),
        "at_use": body.format("", "  # devlint: ignore[tensor-on-default-device]"),
        "other_code": body.format("  # noqa: GPU101", ""),
        "excluded": body.format("", ""),
        "ignored": body.format("", ""),
    }
    pytester.makefile(
        ".toml", devlint="exclude = ['excluded.py']\nper-file-ignores = {'ignored.py' = ['GPU5']}"
    )
    tests = f"""
        import pytest, torch
        @pytest.mark.parametrize("name", {list(files)})
        def test_it(name):
            __import__(name).shift(torch.ones(2, **({{"device": 1}} if GPU else {{}})))
        GPU = not torch.ones(1).is_cuda
    """
    result = suite("--lift-to-gpu", "--devlint-report=bugs.json", test_it=tests, **files)
    result.assert_outcomes(passed=4, failed=1)
    assert places(pytester) == [("GPU501", "other_code.py", 3)]
    # A test that was written for a GPU fails as it would on one.
    result = suite("--virtual-gpus=2", "--devlint-report=bugs.sarif", "--devlint-format=sarif")
    result.assert_outcomes(failed=5)
    result.stdout.fnmatch_lines(["4 more tests failed on suppressed ones."])
    [found] = json.loads((pytester.path / "bugs.sarif").read_text())["runs"][0]["results"]
    assert found["ruleId"] == "GPU501"


def test_a_baseline_accepts_the_old_bugs_wherever_they_move(suite, pytester):
    pytester.makefile(".toml", devlint="baseline = 'known.json'")
    tests = "import lib, torch\ndef test_shift(): lib.shift(torch.ones(2))\n"
    result = suite("--lift-to-gpu", "--devlint-write-baseline", lib=LIBRARY, test_it=tests)
    result.stdout.fnmatch_lines(["known.json holds 1 finding."])
    [entry] = json.loads((pytester.path / "known.json").read_text())["findings"]
    assert (entry["path"], entry["code"], entry["scope"]) == ("lib.py", "GPU501", "shift")
    result = suite(
        "--lift-to-gpu",
        "--devlint-report=bugs.json",
        lib=f"    import os\n{LIBRARY}",
        test_it=f"{tests}def test_blend(): lib.blend(torch.ones(2))",
    )
    result.assert_outcomes(passed=1, failed=1)
    assert places(pytester) == [("GPU502", "lib.py", 11)]


def test_the_users_text_cannot_steer_the_terminal(suite):
    tests = "import torch\ndef test_it():\n    torch.ones(2).cuda() + torch.ones(2)  # \x1b[2J"
    result = suite("--virtual-gpus=1", "--tb=no", test_it=tests)
    result.stdout.fnmatch_lines(["    3 | torch.ones(2).cuda() + torch.ones(2)  # \\x1b?2J"])


@pytest.mark.parametrize(
    ("words", "settings", "cause"),
    [
        ("--virtual-gpus=-1", "", "--virtual-gpus must be from 0 to 64"),
        ("--virtual-gpus=1 --lift-to-gpu", "", "needs two or more virtual GPUs"),
        ("--devlint-report=bugs.json", "", "needs --virtual-gpus N or --lift-to-gpu"),
        ("--virtual-gpus=1 --devlint-report=test_it.py", "", "no place for a report"),
        ("--lift-to-gpu --devlint-write-baseline", "", "needs the `baseline` setting"),
        ("--lift-to-gpu", "baseline = 'absent.json'", "no such baseline"),
        ("--virtual-gpus=1", "selct = []", "unknown key 'selct'"),
    ],
)
def test_bad_usage_stops_before_any_test(suite, pytester, words, settings, cause):
    pytester.makefile(".toml", devlint=settings)
    result = suite(*words.split(), test_it="open('ran', 'w')")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert cause in result.stderr.str()
    assert not (pytester.path / "ran").exists()
