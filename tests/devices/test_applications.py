"""In an application, only what its scripts can get to is a scenario. A library invites more."""

import json

import pytest

from devlint.main import main
from tests.rules.programs import write

FAULT = "net.to(device)\n{0}return net(rows.cuda())\n"
TOOLS = f"""\
import torch


def count(rows):
    return len(rows)


def shift(net, rows, device):
    {FAULT.format("    ")}"""
AGENT = f"""\
import torch


class Agent(torch.nn.Module):
    def load(self, net, rows, device):
        {FAULT.format("        ")}"""
LAYER = AGENT.replace("def load", "def forward")
MAIN = "import sys\n\nimport tools\n\nprint(tools.count([]))\n"
REPORTED = [("tools.py", "GPU102")]


def long_table(*entries):
    filler = [f"'entry_number_{number}': {number}" for number in range(60)]
    return "TABLE = {\n" + ",\n".join([*filler, *entries]) + "}\n"


@pytest.mark.parametrize(
    ("tail", "is_reported"),
    [
        ("from tools import shift\n", False),
        ("def step(*given):\n    return tools.shift(*given)\n", False),
        ("def step(*given):\n    return tools.shift(*given)\nstep(*sys.argv)\n", True),
        ("def a():\n    b(tools.shift)\ndef b(_):\n    a()\n", False),
        ("def step(shift):\n    return shift()\nstep(print)\n", False),
        ("def step():\n    shift = abs(1)\n    return shift\nstep()\n", False),
        ("from elsewhere.tools import shift\nshift()\n", False),
        ("def step(move=tools.shift):\n    return move\nstep()\n", True),
        ("def main():\n    tools.shift(*sys.argv)\n", True),
        ("from tools import shift as move\nmove(*sys.argv)\n", True),
        ("if False:\n    tools.shift(*sys.argv)\n", False),
        ("if False and sys.argv:\n    tools.shift(*sys.argv)\n", False),
        ("if False or sys.argv:\n    tools.shift(*sys.argv)\n", True),
        ("getattr(tools, sys.argv[1])()\n", True),
        ("tools.__dict__[sys.argv[1]]()\n", True),
        ("getattr(sys, sys.argv[1])()\n", False),
        ("from tools import *\nglobals()[sys.argv[1]]()\n", True),
        (long_table("'move': tools.shift"), True),
        (long_table(), False),
    ],
)
def test_function_is_reached_through_its_users(errors, tail, is_reported):
    assert errors({"tools.py": TOOLS, "main.py": MAIN + tail}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("tail", "is_reported"),
    [
        ("agent.load(*sys.argv)\n", True),
        ("[agent, sys.modules[0]][len(sys.argv)].load(*sys.argv)\n", True),
        ("import json, torch, yaml\njson.load(0), torch.load(0, 'cpu'), yaml.load(0)\n", False),
        ("class Other:\n    def load(self): ...\nOther().load()\n", False),
        ("class Kid(Agent):\n    def go(self, *a):\n        self.load(*a)\nKid().go()\n", True),
        (
            "class Kid(Agent):\n    def load(self): ...\n    def go(self):\n        self.load()\n"
            "Kid().go()\n",
            False,
        ),
    ],
)
def test_method_is_told_from_its_namesakes(errors, tail, is_reported):
    script = "import sys\nfrom tools import Agent\n\nagent = Agent()\nprint(agent)\n" + tail
    assert errors({"tools.py": AGENT, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("tail", "is_reported"),
    [
        ("", False),
        ("Agent()\n", True),
        ("class Kid(Agent): ...\n", False),
        ("class Kid(Agent): ...\nKid()\n", True),
        ("import importlib\nimportlib.import_module(sys.argv[1])\n", True),
        ("import importlib\nimportlib.import_module(f'nets.{sys.argv[1]}')\n", False),
        ("import importlib\nimportlib.import_module('json')\n", False),
    ],
)
def test_layer_runs_only_if_something_may_build_it(errors, tail, is_reported):
    script = "import sys\nfrom tools import Agent\n\nprint(sys.argv)\n" + tail
    assert errors({"tools.py": LAYER, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("packaging", "is_reported"),
    [
        ({}, False),
        ({"pyproject.toml": "[tool.ruff]\n"}, False),
        ({"pyproject.toml": "[project]\nname = 'kit'\n"}, True),
        ({"setup.cfg": "[metadata]\nname = kit\n"}, True),
        ({"setup.py": "from setuptools import setup\n\nsetup()\n"}, True),
    ],
)
def test_installable_package_offers_its_classes(errors, packaging, is_reported):
    files = {"kit/__init__.py": "", "kit/tools.py": LAYER, "main.py": "import kit.tools\nprint()\n"}
    assert errors({**files, **packaging}) == [("kit/tools.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("path", "text", "is_reported"),
    [
        ("kit/tools.py", TOOLS, True),
        ("kit/inner/tools.py", TOOLS, False),
        ("kit/inner/tools.py", LAYER, False),
        ("kit/inner/tools.py", TOOLS.replace("device):\n", 'device):\n    """Shift."""\n'), True),
        ("kit/inner/tools.py", LAYER.replace("Module):\n", 'Module):\n    """Acts."""\n'), True),
        ("kit/inner/tools.py", TOOLS + "__all__ = ['shift']\n", True),
    ],
)
def test_file_that_a_library_never_imports(errors, path, text, is_reported):
    assert errors({"kit/__init__.py": "", path: text}) == [(path, "GPU102")] * is_reported


def test_notebook_counts_as_a_user_and_outdates_the_cache(tmp_path, monkeypatch, capsys):
    def codes():
        main(["check", "--output-format=json", "--min-severity=error", "tools.py"])
        return [found["code"] for found in json.loads(capsys.readouterr().out)]

    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"pyproject.toml": "", "tools.py": TOOLS, "main.py": MAIN})
    assert codes() == []
    cell = {"cell_type": "code", "source": ["from tools import shift"]}
    write(tmp_path, {"demo.ipynb": json.dumps({"cells": [cell]})})
    assert codes() == ["GPU102"]


SWITCHED = """\
import torch


class Runner:
    def __init__(self, net, use_gpu=True):
        self.use_gpu = use_gpu
        if self.use_gpu:
            net.cuda()
        self.net = net

    def run(self, rows):
        return self.net(rows.cuda())
"""


@pytest.mark.parametrize(
    ("arguments", "is_reported"),
    [
        ("", False),
        (", True", False),
        (", use_gpu=False", True),
        (", use_gpu=len(sys.argv) > 1", True),
        (", **sys.modules", True),
    ],
)
def test_switch_that_no_caller_turns_off(errors, arguments, is_reported):
    script = f"import sys\nimport tools\n\ntools.Runner(sys.net{arguments}).run(sys.rows)\n"
    found = errors({"tools.py": SWITCHED, "main.py": script})
    assert found == [("tools.py", "GPU104")] * is_reported


MASKED = """\
import torch

WEIGHTED = {weighted}


class Scores(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.size = 4

    def forward(self, rows):
        return self._mask(rows{given})

    def _mask(self, rows: torch.Tensor, mode=None):
        if {test}:
            return rows * torch.ones(4, device="cuda:0")
        return rows
"""


@pytest.mark.parametrize(
    ("test", "changes", "is_reported"),
    [
        ("mode", {}, False),
        ("mode", {"given": ", 'causal'"}, True),
        ("mode", {"given": ", self.training"}, True),
        ("mode is not None", {}, False),
        ("mode == 'band'", {"given": ", mode='causal'"}, False),
        ("mode != 'band'", {"given": ", mode='causal'"}, True),
        ("mode or self.training", {}, True),
        ("mode and self.training", {}, False),
        ("mode is None", {"given": ", torch.ones(1)"}, False),
        ("mode is None", {"given": ", torch.ones(1) if rows is None else rows"}, False),
        ("mode is None", {"given": ", rows"}, True),
        ("WEIGHTED", {}, False),
        ("WEIGHTED", {"weighted": "True"}, True),
        ("not hasattr(self, 'size')", {}, False),
        ("not hasattr(self, 'width')", {}, True),
    ],
)
def test_branch_that_the_code_itself_rules_out(errors, test, changes, is_reported):
    text = MASKED.format(**{"test": test, "given": "", "weighted": "False", **changes})
    assert errors({"tools.py": text}) == [("tools.py", "GPU101")] * is_reported


@pytest.mark.parametrize(("given", "is_reported"), [("'cpu'", False), ("sys.argv[1]", True)])
def test_device_parameter_that_is_always_the_cpu(errors, given, is_reported):
    head = (
        "import torch\n\n\nclass Head(torch.nn.Module):\n    def __init__(self, device):\n"
        "        super().__init__()\n"
        "        self.heat = torch.nn.Parameter(torch.ones(1)).to(device)\n"
    )
    script = f"import sys\nimport tools\n\nprint(tools.Head({given}))\n"
    assert errors({"tools.py": head, "main.py": script}) == [("tools.py", "GPU507")] * is_reported


FOLLOWS = """\
import torch


class Shift(torch.nn.Module):
    def forward(self, rows):
        step = torch.arange(4)
        if rows.is_cuda:
            step = step.cuda()
        return rows + step
"""


@pytest.mark.parametrize(
    ("placing", "is_reported"),
    [
        ("net.cuda()", False),
        ("os.environ['CUDA_VISIBLE_DEVICES'] = args.gpu_id\nnet.cuda()", False),
        ("args.device = 'cuda'\ndef place(args):\n    net.to(args.device)\nplace(args)", False),
        ("net.cuda(args.gpu_id)", True),
    ],
)
def test_input_is_on_another_gpu_only_if_a_script_puts_it_there(errors, placing, is_reported):
    script = f"import os\nimport tools\nfrom os import args\n\nnet = tools.Shift()\n{placing}\n"
    script = script.replace("from os import args", "args = parse_options()")
    assert errors({"tools.py": FOLLOWS, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(("package", "is_reported"), [("lib", False), ("kit", True)])
def test_package_with_a_common_name_is_no_library(errors, package, is_reported):
    script = f"import {package}.tools\nprint()\n"
    files = {"__init__.py": "", "tools.py": LAYER, "train.py": script}
    found = errors({f"{package}/{name}": text for name, text in files.items()})
    assert found == [(f"{package}/tools.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("head", "is_reported"),
    [("_load", False), ("load", False), ("_load documented", False), ("load documented", True)],
)
def test_exported_layer_offers_only_public_methods_with_docs(errors, head, is_reported):
    name, _, docs = head.partition(" ")
    text = AGENT.replace("load", name).replace("device):\n", f"device):\n        {docs!r}\n")
    found = errors({"kit/__init__.py": "from .tools import Agent\n", "kit/tools.py": text})
    assert found == [("kit/tools.py", "GPU102")] * is_reported


@pytest.mark.parametrize(("mode", "is_reported"), [("video", False), ("image", True)])
def test_mode_that_the_parser_does_not_take(errors, mode, is_reported):
    script = (
        "import argparse\nimport tools\n\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('--mode', default='text', choices=['text', 'image'])\n"
        f"args = parser.parse_args()\nif args.mode == {mode!r}:\n"
        "    tools.shift(args.net, args.rows, args.device)\nprint()\n"
    )
    assert errors({"tools.py": TOOLS, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("setting", "is_reported"),
    [("True", False), ("len(sys.argv) > 1", True), ("True, **yaml.safe_load(sys.stdin)", True)],
)
def test_setting_that_is_spelt_out_as_on(errors, setting, is_reported):
    run = (
        "import torch\n\n\ndef run(net, rows, config):\n"
        "    if config['use_cuda']:\n        net.cuda()\n    return net(rows.cuda())\n"
    )
    script = (
        f"import sys\nimport tools\nimport yaml\n\nconfig = {{'use_cuda': {setting}}}\n"
        "tools.run(sys.net, sys.rows, dict(config))\n"
    )
    assert errors({"tools.py": run, "main.py": script}) == [("tools.py", "GPU104")] * is_reported


@pytest.mark.parametrize(("value", "is_reported"), [("True", False), ("bool(sys.argv[1:])", True)])
def test_global_that_is_spelt_out_as_on(errors, value, is_reported):
    script = (
        f"import sys\nimport torch\nimport tools\n\nuse_gpu = {value}\n"
        "device = torch.device('cuda' if use_gpu else 'cpu')\n"
        "print(tools.net.to(device)(tools.rows.cuda()))\n"
    )
    assert errors({"tools.py": "", "main.py": script}) == [("main.py", "GPU104")] * is_reported


def test_comments_do_not_use_up_the_search(errors):
    notes = {f"note_{number}.py": "import tools\n# tools.shift()\n" for number in range(50)}
    assert errors({"tools.py": TOOLS, "main.py": MAIN, **notes}) == []


@pytest.mark.parametrize(("value", "is_reported"), [("False", False), ("True", True), ("", True)])
def test_setting_that_every_caller_overwrites(errors, value, is_reported):
    run = "def run(net, rows, device, args):\n    if args.resume:\n        " + FAULT.format(" " * 8)
    setting = f"args.resume = {value}\n" * bool(value)
    script = f"import sys, tools\nargs = sys.parse()\n{setting}tools.run(a, b, sys.device, args)\n"
    found = errors({"tools.py": "import torch\n" + run, "main.py": script})
    assert found == REPORTED * is_reported


@pytest.mark.parametrize("is_exported", [False, True])
def test_only_exports_of_a_library_get_inputs_from_any_gpu(errors, is_exported):
    files = {
        "kit/__init__.py": "from .tools import Shift\n" * is_exported,
        "kit/tools.py": FOLLOWS,
        "kit/nets.py": "from .tools import Shift\n\nNET = Shift()\n",
    }
    assert errors(files) == [("kit/tools.py", "GPU102")] * is_exported


@pytest.mark.parametrize("docs", ["", "Acts."])
def test_unused_class_deep_in_a_library_needs_docs(errors, docs):
    text = LAYER.replace("Module):\n", f"Module):\n    {docs!r}\n")
    files = {"kit/__init__.py": "import kit.inner.tools\n", "kit/inner/tools.py": text}
    assert errors(files) == [("kit/inner/tools.py", "GPU102")] * bool(docs)


@pytest.mark.parametrize(
    ("device", "is_reported"), [("'cuda:0'", False), ("'cuda:1'", True), ("sys.argv[2]", True)]
)
def test_device_that_every_script_spells_out(errors, device, is_reported):
    script = f"{MAIN}getattr(tools, sys.argv[1])(sys.net, sys.rows, {device})\n"
    assert errors({"tools.py": TOOLS, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [
        ("sizes = eval(sys.argv[1])", False),
        ("key, value = eval(sys.argv[1])", False),
        ("step = eval(sys.argv[1])\nstep(*sys.argv)", True),
        ("eval(sys.argv[1])(*sys.argv)", True),
    ],
)
def test_eval_finds_a_function_only_if_the_result_is_called(errors, line, is_reported):
    script = f"import sys\n\nfrom tools import *\n\nprint(count([]))\n{line}\n"
    assert errors({"tools.py": TOOLS, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize("is_a_script", [False, True])
def test_script_is_no_plug_in(errors, is_a_script):
    loader = "import importlib, sys, jobs\n\nprint(importlib.import_module(sys.argv[1]))\n"
    files = {
        "main.py": loader,
        "jobs/__init__.py": "",
        "jobs/tools.py": TOOLS + "\n\nprint(count([]))\n" * is_a_script,
    }
    assert errors(files) == [("jobs/tools.py", "GPU102")] * (not is_a_script)


@pytest.mark.parametrize("shares_a_program", [False, True])
def test_namesake_in_another_program_is_no_mention(errors, shares_a_program):
    files = {
        "tools.py": AGENT,
        "resume.py": "def resume(holder, *given):\n    holder.load(*given)\n",
        "train.py": "import sys\n\nimport resume\n\nresume.resume(*sys.argv)\n",
        "demo.py": "import tools\n"
        + "import resume\n" * shares_a_program
        + "print(tools.Agent())\n",
    }
    assert errors(files) == REPORTED * shares_a_program


@pytest.mark.parametrize("text", ["shift", "jobs.tools.shift"])
def test_bare_word_in_another_program_is_no_mention(errors, text):
    files = {
        "main.py": f"import jobs.counts\n\nprint(jobs.counts, {text!r})\n",
        "jobs/counts.py": "",
        "jobs/tools.py": TOOLS,
    }
    assert errors(files) == [("jobs/tools.py", "GPU102")] * ("." in text)


@pytest.mark.parametrize("is_called", [False, True])
def test_caller_that_nothing_reaches_offers_no_device(errors, is_called):
    tools = (
        "import torch\n\n\ndef count(net):\n    return net(torch.ones(2).cuda())\n\n\n"
        "def sweep(net, gpu: int):\n    return count(net.cuda(gpu))\n"
    )
    script = MAIN + "tools.sweep(sys.net, sys.options.gpu)\n" * is_called
    assert errors({"tools.py": tools, "main.py": script}) == REPORTED * is_called


def test_method_of_a_file_that_no_script_is_seen_to_import(errors):
    files = {
        "nets/__init__.py": "import os\n\n__all__ = [name[:-3] for name in os.listdir('nets')]\n",
        "nets/agent.py": AGENT,
        "nets/rival.py": "from nets.agent import Agent\n\nRIVAL = Agent()\n",
        "main.py": "import sys\nfrom nets import *\n\nprint(eval(sys.argv[1]).load(*sys.argv))\n",
    }
    assert errors(files) == [("nets/agent.py", "GPU102")]


def test_setting_named_like_a_function_that_nothing_imports(errors):
    files = {
        "main.py": "import jobs.counts\n\ndef main(settings):\n    print(settings.shift)\nmain(0)",
        "jobs/counts.py": "",
        "jobs/tools.py": TOOLS,
    }
    assert errors(files) == []


@pytest.mark.parametrize("finds", ["print", "eval"])
def test_class_in_a_package_that_lists_its_own_files(errors, finds):
    files = {
        "nets/__init__.py": "import os\n\n__all__ = [name[:-3] for name in os.listdir('nets')]\n",
        "nets/agent.py": LAYER,
        "main.py": f"import sys\nfrom nets import *\n\nprint({finds}(sys.argv[1])(*sys.argv))\n",
    }
    assert errors(files) == [("nets/agent.py", "GPU102")] * (finds == "eval")


@pytest.mark.parametrize(
    ("arguments", "is_reported"),
    [
        ("a, b, sys.device", True),
        ("a, device=sys.device, rows=b", True),
        ("*sys.argv", True),
        ("a, b", False),
        ("a, b, sys.device, c", False),
        ("a, b, sys.device, fast=True", False),
        ("a, b, sys.device, net=a", False),
    ],
)
@pytest.mark.parametrize(
    ("head", "called"),
    [
        ("def shift(net, rows, device):", "tools.shift"),
        ("class Shift:\n    def __init__(self, net, rows, device):", "tools.Shift"),
        ("class Shift:\n    def run(self, net, rows, device):", "sys.pick(tools.Shift).run"),
    ],
    ids=["function", "constructor", "method"],
)
def test_call_that_does_not_fit_is_no_use(errors, head, called, arguments, is_reported):
    tools = f"import torch\n\n\n{head}\n        net.to(device)\n        net(rows.cuda())\n"
    script = f"import sys\nimport tools\n\n{called}({arguments})\nprint()\n"
    assert errors({"tools.py": tools, "main.py": script}) == REPORTED * is_reported


@pytest.mark.parametrize(
    ("exports", "elsewhere", "is_reported"),
    [
        ("", "", False),
        ("from .options import opts\n", "", True),
        ("", "from .options import opts\n\nopts['use_gpu'] = bool(input())\n", True),
    ],
    ids=["internal", "exported", "rewritten"],
)
def test_library_table_that_is_spelt_out_as_on(errors, exports, elsewhere, is_reported):
    run = (
        "import torch\nfrom .options import opts\n\n\ndef run(net, rows):\n"
        "    if opts['use_gpu']:\n        net.cuda()\n    return net(rows.cuda())\n"
    )
    files = {
        "kit/__init__.py": "",
        "kit/track/__init__.py": f"{exports}from .tools import run\n",
        "kit/track/options.py": "opts = {}\nopts['use_gpu'] = True\n",
        "kit/track/setup_run.py": elsewhere,
        "kit/track/tools.py": run,
    }
    assert errors(files) == [("kit/track/tools.py", "GPU104")] * is_reported


@pytest.mark.parametrize(
    ("before", "is_reported"),
    [
        ("count(rows)", True),
        ("count()", False),
        ("if rows:\n        count()", True),
        ("try:\n        count()\n    except TypeError:\n        pass", True),
    ],
)
def test_fault_behind_a_call_that_always_raises(errors, before, is_reported):
    tools = (
        "import torch\n\n\ndef count(rows):\n    return len(rows)\n\n\n"
        f"def shift(net, rows, device):\n    {before}\n    net.to(device)\n    net(rows.cuda())\n"
    )
    assert errors({"tools.py": tools}) == REPORTED * is_reported


@pytest.mark.parametrize(("move", "is_reported"), [("", False), (".cuda()", True)])
def test_plain_function_named_forward_gets_what_its_callers_give(errors, move, is_reported):
    tools = "import torch\n\n\ndef forward(rows: torch.Tensor):\n    return rows + torch.ones(4)\n"
    script = "import sys\nimport torch\nimport tools\n\nprint(sys.net.cuda())\n"
    script += f"print(tools.forward(torch.rand(4){move}))\n"
    assert errors({"tools.py": tools, "main.py": script}) == [("tools.py", "GPU501")] * is_reported


@pytest.mark.parametrize(
    ("imported", "is_reported"),
    [("kit.nets", True), ("kit.lost", False), (".lost", False), ("kit._C", True), ("far.x", True)],
)
def test_unused_file_that_imports_a_lost_one(errors, imported, is_reported):
    text = f"from {imported} import Net\n{TOOLS}"
    found = errors({"kit/__init__.py": "", "kit/nets.py": "Net = None\n", "kit/tools.py": text})
    assert found == [("kit/tools.py", "GPU102")] * is_reported


@pytest.mark.parametrize(
    ("added", "is_reported"),
    [
        ("fast.pyx", True),
        ("fast.cpython-312-x86_64-linux-gnu.so", True),
        ("faster.pyx", False),
        ("fast.txt", False),
    ],
)
def test_compiled_module_is_not_lost(tmp_path, monkeypatch, capsys, added, is_reported):
    def codes():
        main(["check", "--output-format=json", "--min-severity=error", "kit/tools.py"])
        return [found["code"] for found in json.loads(capsys.readouterr().out)]

    monkeypatch.chdir(tmp_path)
    tools = f"from .fast import Net\n{TOOLS}"
    write(tmp_path, {"pyproject.toml": "", "kit/__init__.py": "", "kit/tools.py": tools})
    assert codes() == []
    write(tmp_path, {f"kit/{added}": ""})
    assert codes() == ["GPU102"] * is_reported


@pytest.mark.parametrize("is_built", [False, True])
def test_class_that_only_names_itself(errors, is_built):
    tools = (
        "import torch\n\n\nclass Shift(torch.nn.Module):\n"
        "    def name(self):\n        return 'Shift'\n\n"
        "    def forward(self, net, rows, device):\n"
        "        net.to(device)\n        net(rows.cuda())\n"
    )
    script = "import sys\nimport tools\n\nprint(sys.load().name())\n" + "tools.Shift()\n" * is_built
    assert errors({"tools.py": tools, "main.py": script}) == REPORTED * is_built


@pytest.mark.parametrize(
    ("move", "is_reported"),
    [("net.cuda()", False), ("if torch.cuda.is_available():\n    net.cuda()", True)],
)
def test_test_of_an_input_in_a_program_that_only_uses_gpus(errors, move, is_reported):
    tools = (
        "import torch\n\n\nclass Head(torch.nn.Module):\n    def forward(self, rows, marks):\n"
        "        if rows.is_cuda:\n            marks = marks.cuda()\n"
        "        return rows + torch.ones(4).cuda(), marks\n"
    )
    script = f"import sys\nimport torch\nimport tools\n\nnet = tools.Head()\n{move}\nprint(net)\n"
    found = errors({"tools.py": tools, "main.py": script})
    assert (("tools.py", "GPU104") in found) == is_reported


@pytest.mark.parametrize(
    ("count", "is_reported"), [("torch.cuda.device_count()", False), ("int(sys.argv[1])", True)]
)
def test_count_that_another_file_takes_from_the_hardware(errors, count, is_reported):
    tools = (
        "import torch\n\n\ndef place(net, args):\n    print(args.n_gpus)\n"
        "    net.to('cuda' if torch.cuda.is_available() else 'cpu')\n"
    )
    script = (
        "import sys\nimport torch\nimport tools\n\nargs = sys.parse()\n"
        f"args.n_gpus = {count}\ntools.place(sys.net, args)\n"
    )
    assert errors({"tools.py": tools, "main.py": script}) == [("tools.py", "GPU201")] * is_reported


@pytest.mark.parametrize("default", [True, False])
def test_switch_for_the_cpu_that_cannot_be_turned_off(errors, default):
    tools = (
        "import torch\n\n\nclass Head(torch.nn.Module):\n    def __init__(self, device):\n"
        "        super().__init__()\n"
        "        self.gain = torch.nn.Parameter(torch.ones(1)).to(device)\n"
    )
    script = (
        "import argparse\nimport torch\nimport tools\n\nparser = argparse.ArgumentParser()\n"
        f"parser.add_argument('--no-cuda', action='store_true', default={default})\n"
        "args = parser.parse_args()\nargs.cuda = not args.no_cuda and torch.cuda.is_available()\n"
        "print(tools.Head(torch.device('cuda' if args.cuda else 'cpu')))\n"
    )
    found = errors({"tools.py": tools, "main.py": script})
    assert found == [("tools.py", "GPU507")] * (not default)


BATCHES = """\
import torch


class Batches:
    def __init__(self, device, kind="plain"):
        self.device, self.kind = device, kind

    def __getitem__(self, rows):
        rows = rows.to(self.device)
        if self.kind != "plain":
            return rows.cuda()
        return rows
"""


@pytest.mark.parametrize(
    ("tail", "others", "is_reported"),
    [
        ("print(Rows(sys.argv[1]))\n", {}, False),
        ("print(Rows(sys.argv[1]), __import__(sys.argv[2]))\n", {}, False),
        ("print(Rows(sys.argv[1], 'other'))\n", {}, True),
        ("print(Rows(sys.argv[1]), globals()['Rows'])\n", {}, True),
        ("print(Rows(sys.argv[1]))\n", {"more.py": "from main import Rows\n"}, True),
    ],
    ids=["default", "computed import", "given", "looked up", "handed on"],
)
def test_calls_under_another_name_settle_a_parameter(errors, tail, others, is_reported):
    main = "import sys\n\nfrom tools import Batches as Rows\n\n" + tail
    found = errors({"tools.py": BATCHES, "main.py": main, **others})
    assert [path for path, _ in found] == ["tools.py"] * is_reported


@pytest.mark.parametrize("pins", [True, False])
def test_pin_in_a_neighbour_puts_the_inputs_on_the_current_gpu(errors, pins):
    tools = (
        "import torch\n\n\ndef shift(rows):\n    steps = torch.arange(4)\n"
        "    if rows.is_cuda:\n        steps = steps.cuda()\n    return rows + steps\n"
    )
    options = "import sys\n\nimport torch\n\n\nclass Options:\n    def parse(self):\n" + (
        "        torch.cuda.set_device(int(sys.argv[1]))\n" if pins else "        pass\n"
    )
    main = (
        "import torch\n\nimport options\nimport tools\n\n"
        "args = options.__dict__['Options']().parse()\n"
        "print(tools.shift(torch.ones(4, device=args.device)))\n"
    )
    found = errors({"tools.py": tools, "options.py": options, "main.py": main})
    assert found == REPORTED * (not pins)


@pytest.mark.parametrize("has_scripts", [True, False])
def test_file_beside_scripts_gets_no_inputs_on_another_gpu(errors, has_scripts):
    spare = (
        "import torch\n\n\nclass Shift(torch.nn.Module):\n    def forward(self, rows):\n"
        "        steps = torch.arange(4)\n        if rows.is_cuda:\n"
        "            steps = steps.cuda()\n        return rows + steps\n"
    )
    scripts = {"tools.py": TOOLS, "main.py": MAIN} if has_scripts else {}
    assert errors({"spare.py": spare, **scripts}) == [("spare.py", "GPU102")] * (not has_scripts)


@pytest.mark.parametrize("is_imported", [True, False])
@pytest.mark.parametrize(
    ("name", "is_reported"), [("train_step", True), ("loss", True), ("draw_samples", False)]
)
def test_framework_calls_a_network_by_the_names_of_its_hooks(
    errors, name, is_imported, is_reported
):
    network = AGENT.replace("torch.nn.Module", "engine.Model").replace("load", name)
    network = f"import engine\n{network}\n    def forward(self, rows):\n        return rows\n"
    main = MAIN + "import network\nnetwork.Agent()\n" * is_imported
    found = errors({"tools.py": TOOLS, "network.py": network, "main.py": main})
    assert found == [("network.py", "GPU102")] * is_reported


@pytest.mark.parametrize("has_a_class", [True, False])
def test_loader_is_after_the_classes_of_a_plug_in(errors, has_a_class):
    loader = "import importlib, sys, jobs\n\nprint(importlib.import_module(sys.argv[1]))\n"
    plug_in = TOOLS + "\n\nclass Job: ...\n" * has_a_class
    files = {"main.py": loader, "jobs/__init__.py": "", "jobs/tools.py": plug_in}
    assert errors(files) == [("jobs/tools.py", "GPU102")] * (not has_a_class)


@pytest.mark.parametrize(("given", "is_reported"), [("", False), ("sys.argv[1], ", True)])
def test_call_that_does_not_fit_gives_a_parameter_nothing(errors, given, is_reported):
    main = (
        "import sys\n\nfrom tools import Batches\n\nprint(Batches(sys.argv[1]))\n"
        f"if sys.argv[2]:\n    print(Batches({given}kind=sys.argv[2]))\n"
    )
    found = errors({"tools.py": BATCHES, "main.py": main})
    assert [path for path, _ in found] == ["tools.py"] * is_reported


@pytest.mark.parametrize(("size", "is_reported"), [("", True), (", world_size=1", False)])
def test_global_rank_is_the_local_one_in_a_world_of_one(errors, size, is_reported):
    tools = (
        "import torch\n\n\ndef pin():\n    torch.cuda.set_device(torch.distributed.get_rank())\n"
    )
    main = (
        "import torch\n\nimport tools\n\n"
        f"torch.distributed.init_process_group('nccl'{size})\ntools.pin()\n"
    )
    assert errors({"tools.py": tools, "main.py": main}) == [("tools.py", "GPU303")] * is_reported


@pytest.mark.parametrize(("given", "is_reported"), [(", rows[1:]", False), ("", True)])
def test_part_of_a_tensor_is_never_none(errors, given, is_reported):
    tools = (
        "import torch\n\n\ndef total(rows: torch.Tensor, weights=None):\n"
        "    if weights is None:\n        weights = torch.ones(rows.shape[0])\n"
        "    return weights * rows\n"
    )
    main = f"import torch, tools\n\nrows = torch.ones(4).cuda()\nprint(tools.total(rows{given}))\n"
    assert errors({"tools.py": tools, "main.py": main}) == [("tools.py", "GPU501")] * is_reported
