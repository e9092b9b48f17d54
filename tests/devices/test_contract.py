"""A finding depends on its file, the files that it imports and the settings alone."""

import pytest

from devlint import Settings, lint_paths, lint_source
from tests.rules.programs import write

LAYER = """\
import torch


class Shift(torch.nn.Module):
    def forward(self, rows):
        return rows + torch.ones(rows.size(-1)).cuda()


def {name}(rows: torch.Tensor):
    return rows * torch.arange(rows.size(-1))
"""
FOUND = [(6, "GPU102", "error"), (10, "GPU501", "warning")]
SETS_UP = "import torch\n\ntorch.cuda.set_device(1)\ntorch.set_default_device('cuda')\n"


def found(tmp_path, files, path):
    write(tmp_path, {"pyproject.toml": "", **files})
    findings = (each for each in lint_paths([tmp_path]) if each.path == tmp_path / path)
    return [(each.line, each.code, each.severity) for each in findings]


def codes(text, **settings):
    findings = lint_source(f"import torch\n{text}", settings=Settings(**settings))
    return [f"{each.code} {each.severity}" for each in findings]


@pytest.mark.parametrize("name", ["weigh", "collate_images", "weigh_on_gpu", "export_onnx"])
@pytest.mark.parametrize(
    ("path", "others"),
    [
        ("layer.py", {}),
        ("layer.py", {"demo.py": SETS_UP}),
        ("layer.py", {"run.py": f"{SETS_UP}import layer\n\nlayer.Shift()(torch.ones(2))\n"}),
        ("kit/data/cuda_transforms.py", {"kit/__init__.py": "", "kit/data/__init__.py": ""}),
    ],
)
def test_neither_names_nor_other_files_change_a_finding(tmp_path, name, path, others):
    assert found(tmp_path, {path: LAYER.format(name=name), **others}, path) == FOUND


def test_an_import_does(tmp_path):
    layer = LAYER.format(name="weigh").replace("import torch", "import start, torch")
    assert found(tmp_path, {"layer.py": layer, "start.py": SETS_UP}, "layer.py") == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("def f(rows):\n    return rows.cuda()", ["GPU103 warning"]),
        ("def f(rows, device):\n    return rows.cuda()", ["GPU102 error"]),
        ("def f(rows, like):\n    if like.is_cuda:\n        return rows.cuda()", ["GPU102 error"]),
        ("def f(rows):\n    if torch.cuda.is_available():\n        return rows.cuda()", []),
        ("def f(rows):\n    return rows.numpy()", ["GPU504 warning"]),
        ("def f(rows, device):\n    return rows.to(device).numpy()", ["GPU504 error"]),
        ("def f(rows):\n    return rows.cpu().exp().numpy()", []),
        ("def f(rows):\n    return rows + torch.ones(3)", []),
        ("def f(rows):\n    return rows.unsqueeze(0) + torch.ones(3)", ["GPU501 warning"]),
        ("def f(path):\n    return torch.load(path)", ["GPU106 warning"]),
        ("def f():\n    torch.distributed.init_process_group('nccl')", ["GPU301 warning"]),
    ],
)
def test_severity(body, expected):
    assert codes(body) == expected


@pytest.mark.parametrize(
    ("name", "call", "expected"),
    [
        ("_pad", "", ["GPU501 warning"]),
        ("_pad", "_pad(torch.zeros(2))", []),
        ("pad", "pad(torch.zeros(2))", ["GPU501 warning"]),
        (
            "_pad",
            "def run(device):\n    return _pad(torch.zeros(2, device=device))",
            ["GPU501 error"],
        ),
    ],
)
def test_a_private_helper_is_judged_by_its_callers_if_it_has_any(name, call, expected):
    helper = f"def {name}(rows):\n    return torch.cat([rows, torch.ones(1)])\n"
    assert codes(helper + call) == expected


HELPERS = "def a(x, y):\n    return b(y, x)\n\ndef b(x, y):\n    return c(x, y)\n\n" + "".join(
    f"def {name}(x, y):\n    return {inner}(x, y)\n\n"
    for name, inner in zip("cde", "def", strict=True)
)


@pytest.mark.parametrize(
    ("second", "is_reported"), [("rows.cpu()", True), ("rows.to(device)", False)]
)
def test_a_caller_that_breaks_a_requirement_gets_the_finding(tmp_path, second, is_reported):
    files = {
        "helpers.py": f"import torch\n\n{HELPERS}def f(x, y):\n    return torch.mm(x, y)\n",
        "run.py": "from helpers import a\n\n"
        f"def run(rows, device):\n    a(rows.to(device), {second})\n",
    }
    write(tmp_path, {"pyproject.toml": "", **files})
    findings = lint_paths([tmp_path])
    assert [(f.path.name, f.line, f.code) for f in findings] == [
        ("run.py", 4, "GPU502")
    ] * is_reported
    assert all(("helpers.py", 19) in [(n.path.name, n.line) for n in f.related] for f in findings)


def test_recursion_ends():
    text = (
        "def even(x, n):\n    return odd(x, n - 1) if n else x\n"
        "def odd(x, n):\n    return even(x, n - 1) if n else x\n"
        "def run(rows, device):\n    even(rows, 3)\n    return rows.to(device) + torch.ones(3)\n"
    )
    assert codes(text) == ["GPU501 error"]


def test_no_finding_is_dropped_from_a_long_function():
    steps = "".join(
        f"    if flags[{n}]:\n        rows = rows + torch.ones(3)\n" for n in range(100)
    )
    assert (
        codes(f"def run(rows, flags, device):\n    rows = rows.to(device)\n{steps}")
        == ["GPU501 error"] * 100
    )


@pytest.mark.parametrize(
    ("text", "without", "with_it"),
    [
        ("def f(rows):\n    return rows.cuda()", ["GPU103 warning"], []),
        ("def f(rows, device):\n    return rows.to(device) + rows.cuda()", ["GPU102 error"], []),
        ("def f(rows):\n    return rows.cuda(0)", ["GPU101 warning"], ["GPU101 warning"]),
        ("def f(rows):\n    return rows.cuda()\nf(1)", ["GPU103 warning"], ["GPU103 warning"]),
    ],
)
def test_the_setting_speaks_for_entry_points_in_other_files(text, without, with_it):
    assert (codes(text), codes(text, current_gpu_is_set=True)) == (without, with_it)


def test_the_setting_is_read_from_a_file(tmp_path):
    files = {"helper.py": "def ship(rows):\n    return rows.cuda()\n"}
    assert found(tmp_path, files, "helper.py") == [(2, "GPU103", "warning")]
    files["pyproject.toml"] = "[tool.devlint]\ncurrent-gpu-is-set = true\n"
    assert found(tmp_path, files, "helper.py") == []


@pytest.mark.parametrize(
    ("call", "is_set"),
    [
        ("transformers.Seq2SeqTrainingArguments('out')", True),
        ("Mine('out')", True),
        ("transformers.HfArgumentParser(Mine).parse_args_into_dataclasses()", True),
        ("transformers.HfArgumentParser(dict).parse_args_into_dataclasses()", False),
        ("torch.distributed.fsdp.fully_shard(net)", True),
        ("torch.cuda.init(); torch.distributed.fsdp.fully_shard(net)", False),
        ("deepspeed.init_distributed()", False),
    ],
)
def test_frameworks_that_make_a_gpu_current(call, is_set):
    head = "import deepspeed, transformers\nclass Mine(transformers.TrainingArguments): ...\n"
    assert codes(f"{head}def f(net):\n    {call}\n    net.cuda()") == ["GPU103 warning"] * (
        not is_set
    )
