"""The edits that `verify` proposes from a run, and when `--apply` writes them."""

import json
import textwrap
from dataclasses import replace
from functools import partial

import pytest

from devlint.driver.writing import NotWritten
from devlint.runtime import applying, commands, faults, run_fixes
from devlint.runtime.scenario import Scenario
from devlint.runtime.verification import Rewrite, verify

HEAD = "import numpy as np, torch\nfrom torch import nn\nfrom torch.nn import functional as F\n"
TAIL = "\nf(torch.ones(2, device='cuda:1'))\n"
HOST = "def host(*shape):\n    return torch.ones(*shape, device='cpu')\n"

# What the fix inserts stands in ⟦⟧, and what it removes in ⟪⟫.
MENDED = {
    "device-where-it-is-made": """
        def f(x):
            steps = torch.arange(2⟦, device=x.device⟧)
            return x + steps * 2, x - steps
    """,
    "in-a-helper-that-has-returned": """
        def positions(rows):
            return torch.arange(len(rows)⟦, device=rows.device⟧).float()
        def f(x):
            return x + positions(x)
    """,
    "one-fault-hides-the-next": """
        def f(x):
            a = torch.ones(2⟦, device=x.device⟧)
            b = torch.zeros(2⟦, device=x.device⟧)
            return (x + a * b)⟦.cpu()⟧.numpy()
    """,
    "a-device-in-scope": """
        def g(net, device):
            return net(torch.ones(2⟦, device=device⟧))
        def f(x):
            g(nn.Linear(2, 2).to(x.device), x.device)
    """,
    "one-argument-a-line": """
        def f(x):
            return x + torch.full(
                (2,),
                1.0,  # é
        ⟦        device=x.device,
        ⟧    )
    """,
    "after-text-that-is-not-ascii": """
        def f(x):
            return "é€", x + torch.ones(2⟦, device=x.device⟧), torch.ones(2)
    """,
    "a-draw-keeps-its-numbers": """
        def f(x):
            return x + torch.randn(2)⟦.to(x.device)⟧
    """,
    "a-leaf-stays-a-leaf": """
        def f(x):
            w = torch.randn(2, requires_grad=True⟦, device=x.device⟧)
            (w * x).sum().backward()
            return w.grad.sum()
    """,
    "constructors-without-a-device": """
        def f(x):
            y = x + torch.from_numpy(np.ones(2))⟦.to(x.device)⟧
            return y + torch.Tensor([1, 2])⟦.to(x.device)⟧
    """,
    "a-target-is-made-there": """
        def f(x):
            total = torch.zeros(2⟦, device=x.device⟧)
            total += x
    """,
    "a-bare-cuda": """
        def f(x):
            return x + torch.ones(2).⟪cuda()⟫⟦to(x.device)⟧
    """,
    "a-name-that-may-be-unbound-is-not-used": """
        def g(rows):
            if len(rows):
                y = rows[0]
            return torch.ones(2)
        def f(x):
            return x + g([x])⟦.to(x.device)⟧
    """,
    "moves-at-each-kind-of-use": """
        def f(x):
            a = host(2)
            x + a⟦.to(x.device)⟧
            a⟦.to(x.device)⟧ * x
            a⟦.to(x.device)⟧ ** x
            x // a⟦.to(x.device)⟧
            x < a⟦.to(x.device)⟧
            a⟦.to(x.device)⟧.dot(x)
            x.add_(other=a⟦.to(x.device)⟧)
            x += (a * 2)⟦.to(x.device)⟧
            torch.cat([x, ⟦(⟧-a⟦).to(x.device)⟧])
            F.mse_loss(x * 2, target=a⟦.to(x.device)⟧)
            index = x.long() * 0
            a⟦.to(index.device)⟧[index]
            x[index] = a⟦.to(x.device)⟧
    """,
    "into-a-module": """
        def g(net):
            return net(host(2)⟦.to(net.weight.device)⟧)
        def f(x):
            g(nn.Linear(2, 2).to(x.device))
    """,
    "a-batch-is-moved-by-its-loop": """
        class Net(nn.Linear):
            def forward(self, rows):
                return super().forward(rows.flatten(1))
        def f(x):
            device = x.device
            net = Net(2, 1).to(device)
            data = torch.utils.data.TensorDataset(torch.ones(4, 2), torch.ones(4, 1))
            for rows, labels in torch.utils.data.DataLoader(data, 2):
                F.mse_loss(net(rows⟦.to(device)⟧), labels⟦.to(device)⟧)
    """,
    "a-plain-attribute": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.scale = torch.ones(2)
            def forward(self, x):
                return x * self.scale⟦.to(x.device)⟧
        def f(x):
            Net().to(x.device)(x)
    """,
    "a-long-line": """
        def f(x):
            a_mask_with_a_rather_long_name = host(2) > 0
        ⟦    a_mask_with_a_rather_long_name = a_mask_with_a_rather_long_name.to(x.device)
        ⟧    # This comment stays with its line.
            return torch.where(a_mask_with_a_rather_long_name, x, torch.zeros_like(x)), x.ndim
    """,
    "but-no-new-value-for-a-name-that-is-read-again": """
        def f(x):
            a_mask_with_a_rather_long_name = host(2) > 0
            y = torch.where(a_mask_with_a_rather_long_name⟦.to(x.device)⟧, x, -x), x.ndim, x.shape
            return a_mask_with_a_rather_long_name.numpy()
    """,
    "numpy": """
        def f(x):
            return np.sqrt(x⟦.cpu()⟧)
    """,
}
LEFT = {
    "a-write-to-a-copy": "def f(x):\n    total = host(2)\n    total += x",
    "a-write-by-a-method": "def f(x):\n    host(2).add_(x)",
    "a-write-through-out": "def f(x):\n    torch.add(x, x, out=host(2))",
    "a-write-by-index": "def f(x):\n    rows = host(2)\n    rows[[0, 1]] = x",
    "a-write-through-numpy": "def f(x):\n    array = x.numpy()\n    array[0] = 2",
    "weights": "def f(x):\n    return nn.Linear(2, 2)(x)",
    "what-may-be-a-number": "def g(x, by=1.0):\n    return x * by\ndef f(x):\n    g(x, host(2))",
    "a-builtins-argument": "def f(x):\n    return sum([x, host(2)])",
    "suppressed": "def f(x):\n    return x + torch.ones(2)  # noqa: GPU501",
}


def versions(marked):
    text = HEAD + HOST + textwrap.dedent(marked) + TAIL

    def without(text, dropped, kept):
        head, *parts = text.split(dropped[0])
        text = head + "".join(part.partition(dropped[1])[2] for part in parts)
        return text.replace(kept[0], "").replace(kept[1], "")

    return without(text, "⟦⟧", "⟪⟫"), without(text, "⟪⟫", "⟦⟧")


@pytest.fixture
def verified(virtual, write, tmp_path, monkeypatch):
    """With no help from the linter."""
    monkeypatch.chdir(tmp_path)
    mender = partial(run_fixes.mend, may_edit=lambda _path: True)

    def run(source, runner=virtual):
        return verify(runner, write(source), Scenario(), lambda _: {}, tmp_path, mender=mender)

    return run


@pytest.mark.parametrize("name", MENDED)
def test_the_edit_is_what_a_person_would_write(verified, name):
    original, fixed = versions(MENDED[name])
    result = verified(original)
    assert [rewrite.fixed.decode() for rewrite in result.rewrites.values()] == [fixed]
    assert result.verdict == "fixed"


@pytest.mark.parametrize("name", LEFT)
def test_where_a_move_would_be_wrong_there_is_no_edit(verified, name):
    result = verified(versions(LEFT[name])[0])
    assert result.before.faults
    assert (result.verdict, result.rewrites) == ("not fixed", {})


@pytest.mark.parametrize("name", ["in-a-helper-that-has-returned", "a-plain-attribute", "numpy"])
def test_python_3_10_gives_lines_without_columns(verified, monkeypatch, name):
    line_from = faults.line_from
    monkeypatch.setattr(faults, "line_from", lambda record: line_from({**record, "span": None}))
    original, fixed = versions(MENDED[name])
    result = verified(original)
    assert [rewrite.fixed.decode() for rewrite in result.rewrites.values()] == [fixed]


def test_real_gpus_give_the_proof_and_virtual_ones_the_edit(verified, virtual):
    runs = []

    class WithoutOrigins:
        """Tells as little as the cuda back end does."""

        def run(self, *args, is_virtual=False, **options):
            runs.append("virtual" if is_virtual else "cuda")
            options["proposes_fixes"] &= is_virtual
            seen = virtual.run(*args, **options)
            return seen if is_virtual else replace(seen, backend="cuda")

    result = verified(versions(MENDED["a-draw-keeps-its-numbers"])[0], WithoutOrigins())
    assert (result.verdict, result.after.backend) == ("fixed", "cuda")
    assert runs == ["cuda", "virtual", "cuda", "cuda"]


LIBRARY = """\
import torch\r
def draw(size, device):\r
    return torch.ones(size, device=device) > 0\r
def blend(x, make=draw):\r
    return torch.where(make(len(x), "cpu"), x, -x)\r
"""
MENDED_LIBRARY = LIBRARY.replace('"cpu")', '"cpu").to(x.device)')
SUITE = """\
import pytest, torch, lib
@pytest.mark.parametrize("device", ["cpu", "cuda:1"])
def test_blend(device):
    assert lib.blend(torch.ones(2, device=device)).tolist() == [1, 1]
"""


@pytest.fixture
def applied(needs_torch, write, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("", "pyproject.toml")

    def run(more_tests="", *words):
        (tmp_path / "lib.py").write_bytes(LIBRARY.encode())
        write(SUITE + more_tests, "test_lib.py")
        options = ["--backend", "virtual", "--apply", "--output-format", "json", "-m", "pytest"]
        status = commands.verify([*options, "--", "-p", "no:hypothesispytest", *words])
        report = json.loads(capsys.readouterr().out)
        return status, report, (tmp_path / "lib.py").read_bytes().decode()

    return run


def test_apply_writes_what_the_suite_has_proven_and_nothing_else(applied, tmp_path):
    status, report, library = applied("def test_unrelated(): assert False\n")
    assert (status, report["verdict"], report["written"]) == (0, "fixed", ["lib.py"])
    assert library == MENDED_LIBRARY
    assert report["before"]["tests"] == {"passed": 1, "failed": 2, "skipped": 0}
    assert report["after"]["tests"] == {"passed": 2, "failed": 1, "skipped": 0}
    assert {path.name for path in tmp_path.iterdir()} == {"lib.py", "test_lib.py", "pyproject.toml"}


def test_a_test_that_passed_and_now_fails_stops_it(applied):
    status, report, library = applied(
        "def test_refuses():\n"
        "    with pytest.raises(RuntimeError):\n"
        "        lib.blend(torch.ones(2).cuda())\n"
    )
    assert (status, report["verdict"], library) == (1, "broken by the fix", LIBRARY)
    assert (report["broken_tests"], report["written"]) == (["test_lib.py::test_refuses"], [])


@pytest.mark.parametrize("then", ["assert False", "torch.cuda.CUDAGraph()"])
def test_so_does_one_that_gets_further_but_does_not_pass(applied, then):
    status, report, library = applied(f"def test_it(): lib.blend(torch.ones(2).cuda()); {then}\n")
    assert (status, report["verdict"], library) == (1, "not fixed", LIBRARY)


def test_a_lifted_suite_gives_fixes_too(applied):
    more = "def test_lifted(): lib.blend(torch.ones(2))\n"
    status, _, library = applied(more, "--lift-to-gpu", "-k", "lifted")
    assert (status, library) == (0, MENDED_LIBRARY)


def test_a_test_module_runs_in_its_edited_form(applied, tmp_path):
    line = "def test_own(): x = torch.ones(2).cuda(); assert (x + torch.ones(2{})).sum() == 4\n"
    status, _, _ = applied(line.format(""), "-k", "own")
    assert status == 0
    assert (tmp_path / "test_lib.py").read_text() == SUITE + line.format(", device=x.device")


def test_no_test_is_edited_to_accept_the_projects_result(applied, tmp_path):
    line = "def test_own(): x = torch.ones(2).cuda() > 0; x.equal(vars(lib)['draw'](2, 'cpu'))\n"
    status, report, _ = applied(line, "-k", "own")
    assert (status, report["verdict"], report["diff"]) == (1, "not fixed", "")


def test_apply_writes_static_fixes_too(needs_torch, write, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "import torch\nprint(torch.ones(1).cuda())\n"
    script = write(source)
    words = ["--backend", "virtual", "--gpus", "0", "--apply", "script.py"]
    assert (commands.verify(words), script.read_text()) == (1, source)
    assert commands.verify(["--unsafe-fixes", *words]) == 0
    assert capsys.readouterr().out.endswith("Wrote 1 file: script.py\nverdict: fixed\n")
    assert ".cuda()" not in script.read_text()


def test_if_one_file_has_changed_none_is_written(write):
    first, second = write("old", "a.py"), write("edited meanwhile", "b.py")
    with pytest.raises(NotWritten, match=r"b\.py: the file changed"):
        applying.apply({first: Rewrite(b"old", b"new"), second: Rewrite(b"old", b"new")})
    assert (first.read_text(), second.read_text()) == ("old", "edited meanwhile")
