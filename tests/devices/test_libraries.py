"""The users of a library that follows its inputs may bring those on any device."""

import pytest

from devlint import lint_paths
from tests.rules.programs import write

FOLLOWS = "import torch\n\n\ndef like(x):\n    return torch.ones(2, device=x.device)\n"
PICKS = "import torch\n\nbest = 'cuda' if torch.cuda.is_available() else 'cpu'\n"
PLAIN = {"setup.py": "import setuptools\n", "kit/__init__.py": "from .ops import *\n"}
ANY_DEVICE = {**PLAIN, **{f"kit/{name}.py": FOLLOWS for name in "abc"}, "kit/pick.py": PICKS}

SHARPEN = """
def sharpen(picture: torch.Tensor):
    return torch.nn.functional.conv2d(picture, torch.ones(1, 1, 3, 3))


def augment(batch):
    return sharpen(batch.next())
"""
MATCHER = """
class Matcher(torch.nn.Module):
    def align(self, scores: torch.Tensor):
        return torch.zeros(4, 4) + scores


def match(pair):
    return Matcher().align(pair.scores())
"""
POSTERIOR = """
class Sampler(torch.nn.Module):
    def forward(self, rows: torch.Tensor):
        spread = self.model.posterior(rows{}).variance.unsqueeze(0)
        return spread * torch.randn(4)
"""
COUNTED = """
def total(hits: torch.Tensor):
    count = torch.tensor([len(hits)])
    torch.distributed.all_reduce(count)
    return count.item()
"""
MASKED = """
def others(scores: torch.Tensor):
    return scores * (1 - torch.eye(len(scores)).cuda())
"""


def library(files, code):
    return {**files, "kit/ops.py": f"import torch\n{code}"}


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        (SHARPEN, "GPU501"),
        (MATCHER, "GPU501"),
        (POSTERIOR.format(""), "GPU501"),
        (COUNTED, "GPU501"),
    ],
    ids=["export", "declared", "computed", "sent"],
)
def test_only_a_library_for_any_device_is_held_to_it(errors, code, rule):
    assert errors(library(PLAIN, code)) == []
    assert errors(library(ANY_DEVICE, code)) == [("kit/ops.py", rule)]


@pytest.mark.parametrize(
    "code",
    [
        POSTERIOR.format(".cpu()"),
        f"BACKEND = 'gloo'\n{COUNTED}",
        MATCHER.replace("align", "_align").replace("(torch.nn.Module)", ""),
    ],
    ids=["input brought back", "back end named", "private method of a plain class"],
)
def test_look_alike_in_such_a_library(errors, code):
    assert errors(library(ANY_DEVICE, code)) == []


def test_move_beside_an_input_that_may_be_on_the_cpu(errors):
    pins = "import torch\n\n\ndef start(gpu):\n    torch.cuda.set_device(gpu)\n"
    files = {**library(ANY_DEVICE, MASKED), "kit/start.py": pins}
    assert errors(files) == [("kit/ops.py", "GPU104")]
    assert errors({**files, "kit/pick.py": ""}) == []


@pytest.mark.parametrize(("picks", "wanted"), [(PICKS, [("GPU106", "warning")]), ("", [])])
def test_weights_loaded_by_a_library_that_can_do_without_a_gpu(tmp_path, picks, wanted):
    loader = "def restore(net, path):\n    net.load_state_dict(torch.load(path))\n"
    loader += "def keep(net, path):\n    torch.save(net.state_dict(), path)\n"
    write(tmp_path, {**library(PLAIN, loader), "kit/pick.py": picks})
    assert [(found.code, found.severity) for found in lint_paths([tmp_path])] == wanted


@pytest.mark.parametrize("result", ["x.cpu().cumsum(0).cuda()", "x @ torch.eye(2).cuda()"])
def test_lost_index_in_a_helper_of_such_a_library(errors, result):
    detour = f"def total(x):\n    if x.is_cuda:\n        return {result}\n"
    user = "from .inner import total\n\n\ndef ramp(x):\n    return total(x)\n"
    files = {"kit/inner.py": f"import torch\n{detour}", "kit/ops.py": user}
    assert errors({**PLAIN, **files}) == []
    assert errors({**ANY_DEVICE, **files}) == [("kit/inner.py", "GPU102")]


@pytest.mark.parametrize(("folder", "is_reported"), [("examples", True), ("kit", False)])
def test_default_device_that_only_an_example_sets(errors, folder, is_reported):
    setter = "import torch\nimport kit\n\ntorch.set_default_device('cuda')\n"
    files = {**library(ANY_DEVICE, SHARPEN), f"{folder}/start.py": setter}
    assert (("kit/ops.py", "GPU501") in errors(files)) is is_reported


@pytest.mark.parametrize(("result", "is_reported"), [("torch.Tensor(kept)", True), ("kept", False)])
def test_export_that_computes_through_numpy(errors, result, is_reported):
    code = f"def thin(rows: torch.Tensor):\n    kept = rows.numpy()[::2]\n    return {result}\n"
    assert errors(library(ANY_DEVICE, code)) == [("kit/ops.py", "GPU504")] * is_reported


def test_folder_with_a_plain_name_is_no_library(errors):
    files = library(ANY_DEVICE, SHARPEN)
    assert errors({name.replace("kit/", "loss/"): text for name, text in files.items()}) == []
