"""An application offers only the devices that its scripts can pick. A library invites more."""

import pytest

FAULT = "net.to(device)\n{0}return net(rows.cuda())\n"
TOOLS = f"""\
import torch


def count(rows):
    return len(rows)


def shift(net, rows, device):
    {FAULT.format("    ")}"""
MAIN = "import sys\n\nimport tools\n\nprint(tools.count([]))\n"
REPORTED = [("tools.py", "GPU102")]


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


@pytest.mark.parametrize("is_exported", [False, True])
def test_only_exports_of_a_library_get_inputs_from_any_gpu(errors, is_exported):
    files = {
        "kit/__init__.py": "from .tools import Shift\n" * is_exported,
        "kit/tools.py": FOLLOWS,
        "kit/nets.py": "from .tools import Shift\n\nNET = Shift()\n",
    }
    assert errors(files) == [("kit/tools.py", "GPU102")] * is_exported


@pytest.mark.parametrize(
    ("device", "is_reported"), [("'cuda:0'", False), ("'cuda:1'", True), ("sys.argv[2]", True)]
)
def test_device_that_every_script_spells_out(errors, device, is_reported):
    script = f"{MAIN}getattr(tools, sys.argv[1])(sys.net, sys.rows, {device})\n"
    assert errors({"tools.py": TOOLS, "main.py": script}) == REPORTED * is_reported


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


@pytest.mark.parametrize(("move", "is_reported"), [("", False), (".cuda()", True)])
def test_plain_function_named_forward_gets_what_its_callers_give(errors, move, is_reported):
    tools = "import torch\n\n\ndef forward(rows: torch.Tensor):\n    return rows + torch.ones(4)\n"
    script = "import sys\nimport torch\nimport tools\n\nprint(sys.net.cuda())\n"
    script += f"print(tools.forward(torch.rand(4){move}))\n"
    assert errors({"tools.py": tools, "main.py": script}) == [("tools.py", "GPU501")] * is_reported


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
