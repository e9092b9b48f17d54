"""A branch gets no error if the program's own values always lead past it."""

import pytest

LAYER = """\
import torch


class Scores({base}):
    def __init__(self):
        super().__init__()
        self.{name} = {value}
        {more}

    def forward(self, rows: torch.Tensor):
        if self.{name}:
            return rows * torch.ones(4, device="cuda:0")
        return rows
"""


@pytest.mark.parametrize(
    ("changes", "elsewhere", "is_reported"),
    [
        ({}, "", False),
        ({"value": "None"}, "", False),
        ({}, "net.soft = False", False),
        ({}, "print(net.soft)", False),
        ({"value": "True"}, "", True),
        ({}, "net.soft = True", True),
        ({}, "net.soft |= net.other", True),
        ({}, "net.soft, net.hard = pair", True),
        ({}, "setattr(net, 'soft', True)", True),
        ({}, "configure(net, soft=True)", True),
        ({"more": "self.__dict__.update(SETTINGS)"}, "", True),
        ({"name": "training"}, "", True),
        ({"base": "torch.nn.Module, far.Mixin"}, "", True),
    ],
)
def test_attribute_that_nothing_changes(errors, changes, elsewhere, is_reported):
    plain = {"base": "torch.nn.Module", "name": "soft", "value": "False", "more": ""}
    files = {"nets.py": LAYER.format(**{**plain, **changes}), "other.py": f"{elsewhere}\n"}
    assert errors(files) == [("nets.py", "GPU101")] * is_reported


SCRIPT = """\
import sys

import torch

import tools

resume = {value}
{more}


def restore(net, device):
    net.to(device)
    if resume is not None:
        net(torch.ones(4).cuda())


restore(tools.net, sys.argv[1])
"""


@pytest.mark.parametrize(
    ("value", "more", "is_reported"),
    [
        ("None", "", False),
        ("sys.argv[2]", "", True),
        ("None", "exec(sys.argv[2])", True),
        ("None", "def pick(path):\n    global resume\n    resume = path", True),
    ],
)
def test_global_of_a_script_that_nothing_changes(errors, value, more, is_reported):
    found = errors({"tools.py": "", "main.py": SCRIPT.format(value=value, more=more)})
    assert found == [("main.py", "GPU102")] * is_reported


PADDER = """\
import torch


class Padder:
    def __init__(self, net, rows, device, wide=False, deep=False):
        net.to(device)
        if wide:
            if deep:
                net(rows.cuda())

    @staticmethod
    def collate(rows):
        return rows

    @classmethod
    def build(cls, *given):
        return cls(*given)
"""


@pytest.mark.parametrize(
    ("tail", "is_reported"),
    [
        ("", False),
        ("tools.Padder(sys.net, sys.rows, sys.argv[1], deep=True)", False),
        ("print(tools.Padder.collate)", False),
        ("tools.Padder(sys.net, sys.rows, sys.argv[1], True, True)", True),
        ("tools.Padder(sys.net, sys.rows, sys.argv[1], sys.wide, deep=True)", True),
        ("tools.Padder.build(*sys.argv)", True),
    ],
)
def test_each_call_may_fail_another_test(errors, tail, is_reported):
    script = (
        f"import sys\nimport tools\n\ntools.Padder(sys.net, sys.rows, sys.argv[1], True)\n{tail}\n"
    )
    assert errors({"tools.py": PADDER, "main.py": script}) == [("tools.py", "GPU102")] * is_reported


LOADER = """\
import torch


def read(path, device={default}):
    if isinstance(device, {kinds}):
        device = torch.device("cuda", 0)
    elif device is None:
        device = "cpu"
    return torch.load(path, map_location=device)


def gather(paths, device):
    return torch.stack([read(path) for path in paths]).to(device)
"""


@pytest.mark.parametrize(
    ("default", "kinds", "is_reported"),
    [
        ("None", "int", False),
        ("None", "(int, torch.device)", False),
        ("0", "(str, int)", True),
        ("None", "object", True),
    ],
)
def test_type_test_of_a_default(errors, default, kinds, is_reported):
    found = errors({"tools.py": LOADER.format(default=default, kinds=kinds)})
    assert (("tools.py", "GPU105") in found) == is_reported


@pytest.mark.parametrize(("value", "is_reported"), [("'flow'", False), ("'mask'", True)])
def test_text_that_picks_a_branch(errors, value, is_reported):
    text = SCRIPT.format(value=value, more="").replace("is not None", "== 'mask'")
    files = {"tools.py": "", "main.py": text, "other.py": "resume = 'mask'\n"}
    assert errors(files) == [("main.py", "GPU102")] * is_reported


GAME = """\
import torch


class Game:
    def __init__(self, device=None):
        self.board = torch.zeros(4, device=device)

    def show(self):
        return self.board.numpy()
"""


@pytest.mark.parametrize(
    ("given", "exports", "is_reported"),
    [("", "", False), ("device", "", True), ("", "from .game import Game\n", True)],
)
def test_device_that_a_library_never_gives_to_its_own_class(errors, given, exports, is_reported):
    play = f"from .game import Game\n\n\ndef play(device):\n    return Game({given}).show()\n"
    files = {"kit/envs/__init__.py": exports, "kit/envs/game.py": GAME, "kit/envs/play.py": play}
    found = errors({**files, "kit/__init__.py": "from .envs.play import play\n"})
    assert found == [("kit/envs/game.py", "GPU504")] * is_reported
