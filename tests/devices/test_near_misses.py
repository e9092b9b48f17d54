"""Pairs of programs that differ in one thing, of which only the second is wrong."""

import textwrap

import pytest

from devlint import fix_files, lint_paths, lint_source

IMPORTS = "import numpy as np\nimport torch\nfrom torch import nn\n"
HELPERS = """\
import torch
from torch import nn


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(2, 2)

    def forward(self, rows):
        return self.inner(rows)


def pick(device=None):
    return device if device else "cuda"


def shifted(rows):
    return rows + torch.ones(2).cuda()


class Mean:
    def share(self):
        self.total = torch.zeros(2, device="cuda")

    def add(self, rows):
        self.total.add_(rows)


class Trainer:
    def __init__(self, local_rank):
        torch.cuda.set_device(local_rank)


def total(losses: torch.Tensor, device):
    summed = torch.zeros(2)
    return summed + losses.to(device)


def set_up(local_rank):
    torch.cuda.set_device(local_rank)
"""

PAIRS = {
    **{
        f"the switch is read by {read}": (
            "GPU10",
            """
            import decouple
            from omegaconf import OmegaConf
            def run(net, source):
                return net.to("cuda" if CHANGE else "cpu")
            """,
            read.format(key),
            read.format("shuffle"),
        )
        for read, key in [
            ("source.getboolean('train', '{}')", "use_gpu"),
            ("source.getboolean('train', option='{}', fallback=True)", "cuda"),
            ("source['train'].getboolean('{}', False)", "use_gpu"),
            ("source.getint('host', '{}') > 0", "num_gpus"),
            ("source.get('train', '{}') == 'yes'", "use_gpu"),
            ("source.pop_bool('{}', False)", "use_cuda"),
            ("source.get_param('~{}', True)", "use_gpu"),
            ("OmegaConf.select(source, 'train.{}')", "use_gpu"),
            ("decouple.config('{}', cast=bool)", "USE_GPU"),
        ]
    },
    "the second argument of a dict's get is no key": (
        "GPU201",
        """
        def run(net, args):
            print(args.get("mode", CHANGE))
            return net.to("cuda" if torch.cuda.is_available() else "cpu")
        """,
        "'cpu'",
        "'device'",
    ),
    **{
        f"the device of a peripheral is read by {read}": (
            "GPU201",
            """
            def run(net, args):
                print(CHANGE)
                return net.to("cuda" if torch.cuda.is_available() else "cpu")
            """,
            read.format("serial"),
            read.format("train"),
        )
        for read in ("args.get('{}', 'device')", "args['{}']['device']", "args.{}.device")
    },
    "a handler falls back to the CPU": (
        "GPU103",
        """
        try:
            torch.zeros(1, device="cuda")
            place = "cuda"
        except RuntimeError:
            CHANGE
        torch.ones(2).to(place)
        """,
        "place = 'cpu'",
        "print('failed', flush=False)",
    ),
    "a probe answers whether there is a GPU": (
        "GPU103",
        """
        def probe():
            try:
                torch.zeros(1).cuda()
            except RuntimeError:
                CHANGE
            return True
        """,
        "return False",
        "raise",
    ),
    "a class's constant has a CPU fallback": (
        "GPU101",
        """
        class Settings:
            DEVICE = torch.device(CHANGE if torch.cuda.is_available() else "cpu")
        net = nn.Linear(2, 2).to(Settings.DEVICE)
        """,
        "'cuda'",
        "'cuda:1'",
    ),
    "a field of a named tuple stays on the CPU": (
        "GPU501",
        """
        from collections import namedtuple
        Batch = namedtuple("Batch", "rows, mask, sizes")
        def run(rows, device):
            batch = Batch(rows.to(device), torch.ones(4, device=device), sizes=torch.ones(4))
            return batch[0] * batch.CHANGE
        """,
        "mask",
        "sizes",
    ),
    "a loop moves only its own variable": (
        "GPU503",
        """
        def run(batch, device):
            for key, held in batch.items():
                if torch.is_tensor(held):
                    CHANGE = held.to(device)
            return batch
        """,
        "batch[key]",
        "held",
    ),
    "TensorFlow's tensor is converted beside torch's": (
        "GPU504",
        """
        import tensorflow as tf
        def run(layer, device):
            return torch.from_numpy(CHANGE.transpose(layer.kernel).numpy()).to(device)
        """,
        "tf",
        "torch",
    ),
    **{
        f"after the move, the optimizer {name}": (
            "GPU508",
            """
            from elsewhere import carry
            def run(saved, device):
                net = nn.Linear(2, 2)
                adam = torch.optim.Adam(net.parameters())
                adam.load_state_dict(saved)
                net.to(device)
                CHANGE
            """,
            right,
            wrong,
        )
        for name, right, wrong in [
            ("is dropped", "return net", "return net, adam"),
            (
                "is built anew",
                "adam = torch.optim.Adam(net.parameters()); adam.step()",
                "adam.step()",
            ),
            (
                "goes to the device too",
                "carry(adam, device); adam.step()",
                "carry(net, adam, device)",
            ),
        ]
    },
    "the caller itself puts both sides on the current GPU": (
        "GPU102",
        """
        from helpers import Layer, pick, shifted
        def run(rows, device):
            place = pick(device)
            return CHANGE
        """,
        "Layer().to(place)(rows.to(place))",
        "shifted(rows.to(device))",
    ),
    "another method of the callee takes the current GPU": (
        "GPU102",
        """
        from helpers import Mean, shifted
        def run(rows, device):
            CHANGE(rows.to(device))
        """,
        "Mean().add",
        "shifted",
    ),
    "an object was built with another function's device": (
        "GPU102",
        """
        class Scorer(nn.Module):
            def __init__(self, device):
                super().__init__()
                self.device = device
            def forward(self, rows):
                return rows + torch.ones(2, device=self.device)
        def build(device):
            return Scorer(device).to(device)
        def run(chosen):
            return CHANGE(torch.ones(2).to("cuda"))
        """,
        'build("cuda")',
        "Scorer(chosen).to(chosen)",
    ),
    "the file sets the device, and gives it no index": (
        "GPU102",
        """
        def main(args):
            args.device = CHANGE if args.use_cuda else "cpu"
            train(args)
        def train(args, net=None):
            if args.use_cuda:
                net.cuda()
            return net(torch.ones(2).to(args.device))
        """,
        '"cuda"',
        'f"cuda:{args.gpu}"',
    ),
    "an imported class sets up a GPU for itself": (
        "GPU302",
        """
        from helpers import Trainer, set_up
        def fit(rows, local_rank):
            rows = rows.cuda()
            CHANGE(local_rank)
        """,
        "Trainer",
        "set_up",
    ),
    "a closure reads a parameter after the module has moved": (
        "GPU50",
        """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.scale = CHANGE(torch.ones(2))
                def metric(rows):
                    return self.scale * torch.eye(2).to(rows.device)
                self.metric = metric
        """,
        "nn.Parameter",
        "torch.exp",
    ),
    "a method of the class registers the buffer": (
        "GPU50",
        """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.reserve("masses")
                self.inner = nn.Linear(2, 2)
            def reserve(self, name):
                CHANGE
            def load(self):
                self.masses = torch.ones(2)
            def forward(self, rows):
                return self.inner(rows) * self.masses
        """,
        "self.register_buffer(name, None)",
        "print(name)",
    ),
    "NumPy does not look inside a dict": (
        "GPU504",
        """
        def save(path, rows):
            np.save(path, CHANGE)
        """,
        '{"rows": torch.relu(rows).cuda()}',
        "[torch.relu(rows).cuda()]",
    ),
    "a loop replaces every entry": (
        "GPU504",
        """
        def explain(rows, convert):
            masks = {0: torch.relu(rows).cuda()}
            for key, mask in masks.items():
                CHANGE
            return np.vstack([masks[0], masks[0]])
        """,
        "masks[key] = convert(mask.cpu())",
        "print(convert(mask.cpu()))",
    ),
    "a data frame has values too": (
        "GPU504",
        """
        def score(frame):
            return np.mean([CHANGE.values == 1])
        """,
        "frame.iloc[:, -1]",
        "torch.max(frame.cuda(), 1)",
    ),
    "the first of a list is shown to be an image": (
        "GPU504",
        """
        import PIL.Image
        def _convert(images):
            return np.array(images)
        def _prepare(images):
            if isinstance(images[0], CHANGE):
                return _convert(images)
        def run(rows: torch.Tensor, device):
            return _prepare(rows.to(device))
        """,
        "PIL.Image.Image",
        "torch.Tensor",
    ),
    "one side follows the other, wherever that is": (
        "GPU501",
        """
        class Schedule:
            def __init__(self):
                self.steps = torch.arange(9)
            def prepare(self, device):
                self.steps = torch.arange(9, device=device)
                self.first = torch.ones(9, device=device)
            def find(self, step):
                return self.steps == CHANGE
        """,
        "torch.ones(9).to(self.steps.device)",
        "torch.ones(9).cuda()",
    ),
    "a starred target is a list": (
        "GPU501",
        """
        def boxes(found: torch.Tensor, device):
            for CHANGE, score in found.to(device):
                yield torch.tensor(box) / torch.ones(4)
        """,
        "*box",
        "box",
    ),
    "a submodule registers the parameter that it is given": (
        "GPU50",
        """
        class Decoder(nn.Module):
            def __init__(self, token: nn.Parameter | None = None):
                super().__init__()
                self.token = nn.Parameter(torch.zeros(2)) if token is None else token
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.decoder = Decoder(token=CHANGE(torch.zeros(2)))
            def mask(self, rows, device):
                return self.decoder.token + rows.to(device)
        """,
        "nn.Parameter",
        "torch.exp",
    ),
    "a module moves its layers to its input": (
        "GPU502",
        """
        class Score(nn.Module):
            def __init__(self):
                super().__init__()
                self.inner = nn.Linear(2, 2)
            def forward(self, rows):
                CHANGE
                return self.features(rows)
            def features(self, rows):
                return self.inner(rows)
        print(Score()(torch.ones(2).cuda()))
        """,
        "self.inner.to(rows.device)",
        "self.inner.eval()",
    ),
    "a helper returns as it is only what is no tensor": (
        "GPU504",
        """
        def plain(value):
            if isinstance(value, CHANGE):
                value = value.detach().cpu().numpy()
            elif isinstance(value, dict):
                for key, inner in value.items():
                    value[key] = plain(inner)
            elif isinstance(value, Batch):
                value.to_numpy()
            return value
        class Critic(nn.Module):
            def __init__(self, inner: nn.Module):
                super().__init__()
                self.inner = inner
            def rate(self, batches):
                found = []
                for rows in batches:
                    found.append(plain(self.inner(rows)))
                return np.concatenate(found)
        """,
        "torch.Tensor",
        "nn.Parameter",
    ),
    "every call is behind a test for a GPU": (
        "GPU104",
        """
        device = "cuda" if torch.cuda.is_available() else "cpu"
        net = nn.Linear(2, 2).to(device)
        def wait():
            torch.cuda.synchronize()
        if torch.cuda.is_available():
            wait()
        CHANGE()
        """,
        "print",
        "wait",
    ),
    "only rank 0 gets to the method": (
        "GPU101",
        """
        class Model(CHANGE):
            def feed(self, rows):
                self.rows = rows.to("cuda:0")
            def validate(self, rows, rank):
                if rank == 0:
                    self.feed(rows)
        """,
        "",
        "Base",
    ),
    "the input is a tensor on another branch only": (
        "GPU504",
        """
        def normalise(adj, kind):
            if CHANGE:
                adj.data[np.where(adj.data > 0)[0]] = 1
            if kind != "sparse":
                adj = torch.mm(adj, torch.ones(2, 1, device=adj.device))
            return adj
        """,
        "kind == 'sparse'",
        "kind",
    ),
    "another method copies what needs it before it keeps it": (
        "GPU504",
        """
        class Viewer:
            def keep(self, image, kind):
                self.image = CHANGE if kind == "pt" else image
            def show(self):
                return self.image.permute(1, 2, 0).numpy()
        """,
        "image.detach().cpu()",
        "image.detach()",
    ),
    "nothing shows that the module works on any GPU": (
        "GPU102",
        """
        class Net(nn.Module):
            def forward(self, rows):
                return rows + CHANGE
            def enhance(self, rows, sampler):
                return sampler(rows.cuda())
        """,
        "1",
        "torch.rand(2, device=rows.device)",
    ),
    "the launcher that joins the group also sets the device": (
        "GPU301",
        """
        def start(launcher, local_rank):
            if launcher == "torchrun":
                join()
            CHANGE:
                set_up(local_rank)
        def join():
            torch.distributed.init_process_group("nccl")
        def set_up(local_rank):
            torch.cuda.set_device(local_rank)
        """,
        'if launcher != "none"',
        "else",
    ),
    "tensors have been moved by then": (
        "GPU504",
        """
        def predict(rows: torch.Tensor, many):
            found = [1.0] if many else rows.exp()
            if isinstance(found, CHANGE):
                found = found.cpu()
            return np.array(found)
        """,
        "torch.Tensor",
        "Pending",
    ),
}


def codes(folder, text, imports=IMPORTS):
    (folder / "helpers.py").write_text(HELPERS)
    (folder / "main.py").write_text(imports + textwrap.dedent(text))
    return [each.code for each in lint_paths([folder / "main.py"])]


@pytest.mark.parametrize(("code", "text", "right", "wrong"), PAIRS.values(), ids=PAIRS)
def test_only_the_wrong_one_is_reported(tmp_path, code, text, right, wrong):
    def is_reported(change):
        return any(
            each.startswith(code) for each in codes(tmp_path, text.replace("CHANGE", change))
        )

    assert (is_reported(right), is_reported(wrong)) == (False, True)


def test_numpy_of_an_unknown_value_is_not_torchs_in_a_file_without_torch(tmp_path):
    text = """
    class Encoder(Base):
        def encode(self, sentences):
            return self.model(sentences).numpy()
    """
    assert codes(tmp_path, text, "") == []
    assert codes(tmp_path, text) == ["GPU504"]


def test_the_class_torch_device_is_not_taken_for_a_device_in_scope(tmp_path):
    (tmp_path / "main.py").write_text(
        "import torch\n"
        "def make(local_rank, shared):\n"
        "    own = torch.device('cuda', local_rank)\n"
        "    return torch.ones(2, device='cuda:0')\n"
    )
    titles = [each.fix.title for each in lint_paths([tmp_path]) if each.fix]
    assert titles and "use `torch.device`" not in titles


def test_a_helper_that_is_given_its_rank_does_not_get_the_launchers(tmp_path):
    text = (
        "import torch.distributed as dist\ndef join(rank):\n    dist.init_process_group('nccl'{})\n"
    )

    def fix(more):
        (tmp_path / "main.py").write_text(text.format(more))
        [found] = lint_paths([tmp_path])
        return found.fix

    assert fix(", rank=rank, world_size=2") is None
    assert "LOCAL_RANK" in fix("").title


@pytest.mark.parametrize(("test", "severity"), [("not shared", "warning"), ("large", "error")])
def test_a_literal_contradicts_only_a_rank_on_its_own_path(tmp_path, test, severity):
    (tmp_path / "main.py").write_text(
        "import torch\n"
        "def set_up(local_rank, shared, large):\n"
        "    if shared:\n"
        "        place = torch.device('cuda', local_rank)\n"
        f"    if {test}:\n"
        "        place = torch.device('cuda:0')\n"
        "    torch.cuda.set_device(place)\n"
    )
    assert [(each.code, each.severity) for each in lint_paths([tmp_path])] == [("GPU101", severity)]


def test_a_caller_does_not_repeat_the_finding_of_its_callee(tmp_path):
    text = """
    from helpers import total
    def run(rows, device):
        return total(rows.to(device), device)
    """
    assert codes(tmp_path, text) == []
    assert "GPU501" in [each.code for each in lint_paths([tmp_path / "helpers.py"])]


@pytest.mark.parametrize(("literal", "other"), [(0, 1), (1, 0), (2, 0)])
def test_the_scenario_names_another_gpu_than_the_literal(literal, other):
    text = f"def run(net, rows, device):\n    return net.to(device)(rows.to('cuda:{literal}'))\n"
    [found] = lint_source(text)
    assert f"when `device` is cuda:{other}, this still goes to cuda:{literal}" in found.message


@pytest.mark.parametrize(("mask", "listed"), [("3", "[0, 1]"), ("4,5", "[4, 5]")])
def test_a_list_of_gpus_is_renumbered_only_if_the_mask_leaves_enough(mask, listed):
    text = (
        f"import os, torch\nos.environ['CUDA_VISIBLE_DEVICES'] = '{mask}'\n"
        f"net = torch.nn.DataParallel(torch.nn.Linear(2, 2), device_ids={listed})\n"
    )
    found = [each for each in lint_source(text) if each.code == "GPU402"]
    assert {each.fix is not None for each in found} == {"," in mask}


def test_a_function_that_is_only_named_like_the_ports_helper_is_checked():
    text = "import torch\ndef pick_device(wanted):\n    return torch.ones(2).to('cuda:0')\n"
    assert [each.code for each in lint_source(text)] == ["GPU101"]


@pytest.mark.parametrize(
    ("test", "safety"),
    [("kind != 'array'", "unsafe"), ("wide", "unsafe"), ("kind == 'array'", "safe")],
)
def test_a_fix_is_unsafe_beside_what_is_a_tensor_only_on_another_branch(test, safety):
    text = f"""
    class Net(nn.Module):
        def forward(self, x, rows, kind, wide):
            if kind == "array":
                mask = torch.ones(2, 2)
                x = rows * mask
            if {test}:
                x = rows.unsqueeze(0)
            return x
    """
    assert [each.fix.safety for each in lint_source(IMPORTS + textwrap.dedent(text))] == [safety]


def test_the_fix_for_a_whole_file_is_not_offered_at_a_literal_that_it_leaves():
    text = IMPORTS + "net = nn.DataParallel(nn.Linear(2, 2), device_ids=[0])\nnet.to('cuda:0')\n"
    assert [(each.line, bool(each.fix)) for each in lint_source(text)] == [(4, False), (5, True)]


def safeties(text):
    found = lint_source(IMPORTS + textwrap.dedent(text))
    return [each.fix and each.fix.safety for each in found]


UNPROVEN = {
    "a branch uses it as a tensor": ("if wide: x.unsqueeze(0)", "x.unsqueeze(0)", "np.array(x)"),
    "a loop does": ("for _ in wide: x.unsqueeze(0)", "x.unsqueeze(0)", "np.array(x * 2)"),
    "only a branch does so with a field": (
        "if wide: x.rows.unsqueeze(0)",
        "x.rows.unsqueeze(0)",
        "x.rows * torch.ones(3)",
    ),
    "only the branch that replaces it does": (
        "x = x.unsqueeze(0) if wide else x",
        "x = x.unsqueeze(0) if wide else x; x.dim()",
        "np.array(x)",
    ),
    "a frame has the method": ("import pandas; x.pow(2)", "x.pow(2)", "np.array(x)"),
    "a sum may have no terms": (
        "y = sum(row for row in x.unsqueeze(0))",
        "y = x.unsqueeze(0).sum(0)",
        "np.array(y)",
    ),
    "it may be a pair": (
        "y = torch.max(x.unsqueeze(0), wide)",
        "y = torch.max(x.unsqueeze(0), wide.detach())",
        "np.array(y)",
    ),
    "another input stays on the GPU": (
        "x.dim(); y = wide > 0",
        "x.dim(); y = np.ones(2)",
        "np.isin(x, y)",
    ),
    **{
        f"the array is written to by {write}": (
            f"y = x.detach().numpy(); {write}",
            f"y = x.detach().numpy(); y = y.copy(); {write}",
            "x",
        )
        for write in ("y[0][1] = 1", "y.T[0] = 1", "y.reshape(-1)[0] = 1", "y[0].fill(0)")
    },
    "a kept array follows the tensor": (
        "wide.kept = x.detach().numpy(); x.add_(1)",
        "wide.kept = x.detach().numpy()",
        "x",
    ),
}


@pytest.mark.parametrize("name", UNPROVEN)
def test_a_fix_is_safe_only_without_the_doubt(name):
    doubtful, proven, result = UNPROVEN[name]
    text = "def run(x, wide):\n    {}\n    return {}\n"
    assert safeties(text.format(doubtful, result)) == ["unsafe"]
    assert safeties(text.format(proven, result)) == ["safe"]


@pytest.mark.parametrize(("default", "safety"), [(" = 0.5", "unsafe"), ("", "safe")])
def test_a_default_counts_for_more_than_an_annotation(default, safety):
    assert safeties(f"def run(x: torch.Tensor{default}):\n    return np.array(x)\n") == [safety]


@pytest.mark.parametrize(("result", "safety"), [("pairs[:, hits]", "unsafe"), ("hits", "safe")])
def test_a_move_at_the_operation_is_unsafe_if_its_result_meets_the_original(result, safety):
    text = f"""
    def links(edges: torch.Tensor, wide):
        pairs = torch.arange(4).view(2, 2)
        if wide:
            hits = (pairs == edges).nonzero()[:, 0]
            return {result}
        return pairs
    """
    assert safeties(text) == [safety]


@pytest.mark.parametrize("cast", [".float()", ".to(dtype=rows.dtype)"])
def test_an_array_is_moved_after_its_cast(tmp_path, cast):
    start = f"{IMPORTS}def run(rows: torch.Tensor, n):\n"
    text = f"{start}    return rows @ torch.from_numpy(np.eye(n)){cast}\n"
    (tmp_path / "program.py").write_text(text)
    [file] = fix_files([tmp_path / "program.py"])
    assert file.fixed.decode().endswith(f"{cast}.to(rows.device)\n")


@pytest.mark.parametrize(
    ("line", "safety"),
    [
        ("pass", "safe"),
        ("self.rank = self.rank if joined else 0", "unsafe"),
        ("self.rank = self.rank if joined else 'cpu'", None),
        ("self.device = f'{kind}:{self.rank}'", None),
        ("self.label = f'{joined}:{self.rank}'", "safe"),
    ],
)
def test_the_local_rank_replaces_only_what_is_the_rank_and_leaves_no_gpu_behind(line, safety):
    text = f"""
    class Worker:
        def __init__(self, net, kind, joined):
            self.rank = torch.distributed.get_rank()
            {line}
            net.to(self.rank)
    """
    assert safeties(text) == [safety]


@pytest.mark.parametrize(("given", "count"), [("low", 0), ("torch.zeros(2)", 1)])
def test_a_module_may_keep_the_gpu_tensor_that_it_is_built_with(given, count):
    text = f"""
    class Box(nn.Module):
        def __init__(self, low):
            super().__init__()
            self.register_buffer("low", low)

    def check(device):
        low = torch.zeros(2, device=device)
        return torch.equal(Box({given}).low, low)
    """
    assert len(safeties(text)) == count


@pytest.mark.parametrize(("layer", "count"), [("layer.to(device)", 0), ("layer", 1)])
def test_a_network_that_places_itself_may_answer_on_a_gpu(layer, count):
    text = f"""
    class Net(nn.Module):
        def __init__(self, layer, device):
            super().__init__()
            self.layer = {layer}

        def forward(self, rows):
            return lookup(rows.tolist())

    def loss(layer, device):
        net = Net(layer, device)
        return nn.functional.mse_loss(net(torch.ones(2)), torch.ones(2, device=device))
    """
    assert len(safeties(text)) == count
