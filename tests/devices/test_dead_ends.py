"""A script that always fails for another reason has no scenario, until that is mended."""

import pytest

SCRIPT = """\
import sys

import torch

import tools
{imports}


def step(net, rows, device):
    {inside}
    net.to(device)
    return net(rows.cuda())


{before}
step(tools.net, tools.rows, sys.argv[1])
"""
PROJECT = {"tools.py": "net = rows = None\n", "data/__init__.py": "", "data/cars.py": "Cars = 1\n"}
REPORTED = [("main.py", "GPU102")]


def script(imports="", inside="pass", before=""):
    return SCRIPT.format(imports=imports, inside=inside, before=before)


@pytest.mark.parametrize(
    ("imports", "others", "is_reported"),
    [
        ("from data.cars import Cars", {}, True),
        ("from data import cars", {}, True),
        ("from far.away import Bars", {}, True),
        ("from data.bars import Bars", {}, False),
        ("import data.bars.small", {}, False),
        ("from data.cars import Bars", {}, False),
        ("from data import Bars", {}, False),
        ("import middle", {"middle.py": "from data.bars import Bars\n"}, False),
        ("try:\n    import data.bars\nexcept ImportError:\n    pass", {}, True),
        ("if sys.fast:\n    import data.bars", {}, True),
        ("from data import bars", {"data/bars.pyx": ""}, True),
        ("from data.bars import Bars", {"vendor/data/bars.py": "Bars = 1\n"}, True),
        ("from tools import bars", {"vendor/tools/bars.py": ""}, True),
        ("from datasets.arrow import Table", {"datasets/cars.csv": ""}, True),
        ("from data import Bars", {"data/__init__.py": "from far import *\n"}, True),
        ("from data import Cars", {"data/__init__.py": "from .cars import *\n"}, True),
        ("from data import Bars", {"data/__init__.py": "from .cars import *\n"}, False),
        ("from data import Bars", {"data/__init__.py": "def __getattr__(name): ...\n"}, True),
        ("from data.cars import Bars", {"data/cars.py": "globals().update(TABLE)\n"}, True),
        ("from data.cars import Bars", {"data/cars.py": "def f():\n    global Bars\n"}, True),
        ("from data.cars import Bars", {"data/cars.py": "class A:\n    Bars = 1\n"}, False),
    ],
)
def test_import_of_something_that_the_project_lacks(errors, imports, others, is_reported):
    assert errors({**PROJECT, **others, "main.py": script(imports)}) == REPORTED * is_reported


def test_file_that_cannot_be_parsed_may_define_anything(errors):
    files = {**PROJECT, "data/cars.py": "print 'cars'\n"}
    assert REPORTED[0] in errors({**files, "main.py": script("from data.cars import Bars")})


@pytest.mark.parametrize(
    ("changes", "is_reported"),
    [
        ({"inside": "prepare()"}, False),
        ({"before": "prepare()"}, False),
        ({"before": "if sys.fast: prepare()"}, True),
        ({"before": "print(xrange(3))"}, True),
        ({"before": "def prepare(): ...", "inside": "prepare()"}, True),
        ({"imports": "from far import *", "before": "prepare()"}, True),
        ({"imports": "from tools import *", "before": "prepare()"}, False),
    ],
)
def test_call_of_an_undefined_name(errors, changes, is_reported):
    assert errors({**PROJECT, "main.py": script(**changes)}) == REPORTED * is_reported


def test_file_on_its_own_may_be_an_excerpt(errors):
    assert errors({"main.py": script(inside="prepare()")}) == REPORTED


@pytest.mark.parametrize(("source", "is_reported"), [(".lost", False), (".shift", True)])
def test_name_from_a_lost_file_is_no_mention_of_a_namesake(errors, source, is_reported):
    layer = (
        "import torch\n\n\nclass Shift(torch.nn.Module):\n"
        "    def forward(self, net, rows, device):\n"
        "        net.to(device)\n        return net(rows.cuda())\n"
    )
    factory = f"def build(kind):\n    from {source} import Shift\n\n    return Shift()\n"
    main = "import sys\nimport nets\n\nprint(nets.build(sys.argv[1]))\n"
    found = errors({"nets/__init__.py": factory, "nets/shift.py": layer, "main.py": main})
    assert found == [("nets/shift.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("before", "is_reported"),
    [
        ("sys.path.append('src')", True),
        ("sys.path.apend('src')", False),
        ("if sys.fast: sys.path.apend('src')", True),
        ("parser = ArgumentParser(); parser.add_argument('-n')", True),
        ("parser = ArgumentParser(); parser.add_arguments('-n')", False),
        ("parser = ArgumentParser(); parser.add = print; parser.add('-n')", True),
    ],
)
def test_misspelt_method_of_the_path_or_the_parser(errors, before, is_reported):
    main = script("from argparse import ArgumentParser", before=before)
    assert errors({**PROJECT, "main.py": main}) == REPORTED * is_reported


@pytest.mark.parametrize(("more", "is_reported"), [(", args", True), ("", False)])
def test_device_of_a_callee_that_lacks_an_argument(errors, more, is_reported):
    tools = "import torch\ndef score(net, args):\n    return net(torch.ones(2).to(args.device))\n"
    main = "import torch\nimport tools\ndef main(args):\n    net = torch.nn.Linear(2, 2).cuda()\n"
    found = errors({"tools.py": tools, "main.py": f"{main}    tools.score(net{more})\n"})
    assert found == REPORTED * is_reported


@pytest.mark.parametrize(("listed", "is_reported"), [("'Fast'", True), ("'slow'", False)])
def test_branch_for_a_value_that_the_flag_refuses(errors, listed, is_reported):
    before = (
        f"parser = ArgumentParser()\nparser.add_argument('--mode', choices=[{listed}])\n"
        "args = parser.parse_args()\nmode = args.mode.lower()\nif mode == 'fast':\\"
    )
    main = script("from argparse import ArgumentParser", before=before)
    assert errors({**PROJECT, "main.py": main}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("loads", "is_reported"), [("import clock", True), ("def later():\n    import clock", False)]
)
def test_query_on_import_of_a_file_that_is_loaded_on_demand(errors, loads, is_reported):
    clock = "import torch\n\n\nclass Clock:\n    on_gpu = torch.cuda.is_available()\n"
    main = (
        "import os\nimport torch\nimport middle\n\n\ndef main(gpu):\n"
        "    os.environ['CUDA_VISIBLE_DEVICES'] = gpu\n    return torch.ones(2).cuda()\n"
    )
    found = errors({"clock.py": clock, "middle.py": f"{loads}\n", "main.py": main})
    assert (("clock.py", "GPU401") in found) is is_reported


STEP = "def step(net, rows, device):\n    net.to(device)\n    return net(rows.cuda())\n"
LIBRARY = {"setup.py": "import setuptools\n", "kit/__init__.py": "", "kit/cars.py": "Cars = 1\n"}


@pytest.mark.parametrize(
    ("imports", "is_reported"),
    [
        ("from kit.cars import Cars", True),
        ("from kit.bars import Bars", False),
        ("import far.bars", True),
    ],
)
def test_tool_in_a_library_that_imports_a_lost_part_of_it(errors, imports, is_reported):
    found = errors({**LIBRARY, "kit/tool.py": f"import torch\n{imports}\n{STEP}"})
    assert found == [("kit/tool.py", "GPU102")] * is_reported


@pytest.mark.parametrize(("folder", "is_reported"), [("training", True), ("testing", False)])
def test_device_of_a_librarys_test_cases_is_no_choice_of_gpu(errors, folder, is_reported):
    path = f"kit/{folder}/__init__.py"
    assert errors({**LIBRARY, path: f"import torch\n{STEP}"}) == [(path, "GPU102")] * is_reported


@pytest.mark.parametrize(("given", "is_reported"), [("8", True), ("", False)])
def test_constructor_that_gives_its_base_too_little(errors, given, is_reported):
    main = (
        "import torch\nclass Base:\n    def __init__(self, width): ...\n"
        "class Net(Base):\n    def __init__(self, net, rows, device):\n"
        f"        super().__init__({given})\n        net.to(device)(rows.cuda())\n"
    )
    assert errors({"main.py": main}) == REPORTED * is_reported


@pytest.mark.parametrize(("flag", "is_reported"), [("--device", True), ("--rate", False)])
def test_setting_of_a_shared_helper_that_the_script_does_not_offer(errors, flag, is_reported):
    tools = "import torch\ndef score(net, args):\n    return net(torch.ones(2).to(args.device))\n"
    main = (
        "import argparse\nimport torch\nimport tools\nparser = argparse.ArgumentParser()\n"
        f"parser.add_argument('{flag}')\n"
        "def main(args):\n    net = torch.nn.Linear(2, 2).cuda()\n    tools.score(net, args)\n"
        "main(parser.parse_args())\n"
    )
    assert bool(errors({"tools.py": tools, "main.py": main})) is is_reported
