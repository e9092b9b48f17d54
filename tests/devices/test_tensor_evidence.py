"""What shows that a value is a tensor on a GPU at the time when it is used."""

import pytest

REGRESSION = """\
import torch


class Regression(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.rows = torch.ones(size)
        {first}
        self.start = self._guess()

    def _guess(self):
        return self.rows.numpy()

    def _send(self):
        self.rows = self.rows.cuda()

    def accelerate(self):
        self._send()
        {later}
"""


@pytest.mark.parametrize(
    ("first", "later", "is_reported"),
    [
        ("", "", False),
        ("self._send()", "", True),
        ("self.accelerate()", "", True),
        ("", "self._guess()", True),
    ],
)
def test_constructor_does_not_see_what_later_methods_store(errors, first, later, is_reported):
    found = errors({"nets.py": REGRESSION.format(first=first, later=later)})
    assert found == [("nets.py", "GPU504")] * is_reported


GRAPH = """\
import numpy as np
import torch


class Graph(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Linear(4, 4)

    def forward(self, {inputs}):
        print(np.unique(labels), labels.{use})
        return self.mix(rows)
"""


@pytest.mark.parametrize(
    ("inputs", "use", "is_reported"),
    [
        ("rows, labels", "shape", False),
        ("rows, labels", "size(0)", True),
        ("rows, labels: torch.Tensor", "shape", True),
        ("labels, rows", "shape", True),
    ],
)
def test_later_input_with_a_shape_may_be_an_array(errors, inputs, use, is_reported):
    found = errors({"nets.py": GRAPH.format(inputs=inputs, use=use)})
    assert found == [("nets.py", "GPU504")] * is_reported


LOSS = """\
import torch


def differ(truth, labels):
    if {test}:
        labels = labels.to(truth.device)
    return torch.ne(truth[:, None], labels[None, :])


class Loss(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.labels = torch.arange(4)

    def forward(self, truth: torch.Tensor):
        return differ(truth, self.labels)
"""


@pytest.mark.parametrize(
    ("test", "is_reported"),
    [
        ("isinstance(truth, torch.autograd.Variable)", False),
        ("torch.is_tensor(truth)", False),
        ("isinstance(truth, torch.nn.Parameter)", True),
    ],
)
def test_move_that_every_tensor_gets(errors, test, is_reported):
    assert errors({"nets.py": LOSS.format(test=test)}) == [("nets.py", "GPU505")] * is_reported


CONVERTER = """\
import numpy as np
import torch


def plain(value):
    if {test}:
        value = value.cpu().numpy()
    return value


def scores(size):
    return np.array(plain(torch.ones(size, device="cuda")))
"""


@pytest.mark.parametrize(
    ("test", "is_reported"),
    [
        ("type(value) == torch.Tensor", False),
        ("not type(value) is not torch.Tensor", False),
        ("type(value) != torch.Tensor", True),
        ("type(value) == torch.nn.Parameter", True),
    ],
)
def test_copy_that_every_plain_tensor_gets(errors, test, is_reported):
    found = errors({"tools.py": CONVERTER.format(test=test)})
    assert found == [("tools.py", "GPU504")] * is_reported


WRAPPER = """\
import numpy as np
import torch


def is_listed(value):
    return isinstance(value, list) or isinstance(value, tuple)


def wrap(rows, device):
    if isinstance(rows, np.ndarray):
        rows = torch.tensor(rows, device=device)
    if {test}:
        return np.array(rows)
"""


@pytest.mark.parametrize(
    ("test", "is_reported"),
    [
        ("isinstance(rows, (list, tuple))", False),
        ("is_listed(rows)", False),
        ("not is_listed(rows)", True),
        ("is_listed(rows) or len(rows) > 1", True),
        ("isinstance(rows, (list, torch.Tensor))", True),
    ],
)
def test_branch_for_lists_gets_no_tensor(errors, test, is_reported):
    found = errors({"tools.py": WRAPPER.format(test=test)})
    assert found == [("tools.py", "GPU504")] * is_reported


COUNTER = """\
import torch


class Cycles:
    def count(self, links: torch.Tensor):
        self.links = links
        return self.squares()

    def squares(self):
        return self.links.mm(self.links).sum(0)


def on_gpu():
    return Cycles().count(torch.eye(4).cuda())


def padded():
    return torch.cat([torch.zeros(3), Cycles().count(torch.eye(4){move})])
"""


@pytest.mark.parametrize("move", ["", ".cuda()"])
def test_object_keeps_what_this_caller_gave_it(errors, move):
    assert errors({"tools.py": COUNTER.format(move=move)}) == [("tools.py", "GPU501")] * bool(move)


FITTING = """\
import torch


def fit(rows):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    start = torch.as_tensor(rows, {given}).float()
    points = torch.nn.Parameter(start).to(device)
    return torch.optim.SGD([points], lr=0.1)
"""


@pytest.mark.parametrize(
    ("given", "is_reported"), [("device=device", False), ("device='cpu'", True)]
)
def test_parameter_that_starts_on_the_same_device(errors, given, is_reported):
    found = errors({"tools.py": FITTING.format(given=given)})
    assert found == [("tools.py", "GPU507")] * is_reported
