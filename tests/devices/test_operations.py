"""How calls are matched with the table of signatures."""

import pytest

from devlint.devices.operations import (
    cpu_inputs,
    factory_dimensions,
    gives_no_tensor,
    numpy_inputs,
    operands_of,
)
from tests.devices.reading import term_of


def texts(terms):
    return " ".join(term.text for term in terms)


@pytest.mark.parametrize(
    ("source", "operands"),
    [
        ("torch.add(other=y, input=x, alpha=n)", "x y"),
        ("torch.mul(x, y, out=z)", "x y z"),
        ("torch.sort(x, out=(y, z))", "x y z"),
        ("torch.cat([x, y], out=z)", "x y z"),
        ("x.gather(n, index=y)", "x y"),
        ("x.where(y, z)", "x y z"),
        ("x.copy_(y)", "x"),
        ("x.clamp(0, y)", "x"),
        ("torch.max(x, 1)", "x"),
        ("torch.max(x, dim=n)", "x"),
        ("torch.max(x, y)", "x y"),
        ("torch.einsum('i,i', x, y)", "x y"),
        ("torch.linalg.solve(A=x, B=y)", "x y"),
        ("torch.lerp(x, *rest, y)", "x"),
        ("F.layer_norm(x, n, y, z)", "x y z"),
        ("F.conv2d(x, y, None, n)", "x y"),
        ("F.scaled_dot_product_attention(x, y, y, attn_mask=z)", "x y y z"),
        ("einops.einsum(x, y, 'i, i ->')", "x y"),
        ("einops.rearrange(x, 'a b -> b a', a=n)", "x"),
        ("torch.zeros_like(x, device=None)", "x"),
        ("nn.utils.rnn.pad_sequence([x, y])", "x"),
        ("nn.CrossEntropyLoss(z)(x, y)", "x y z"),
        ("loss = nn.MSELoss().to(n); loss(x, target=y)", "x y"),
    ],
)
def test_the_operands(source, operands):
    found = operands_of(term_of(source))
    assert (texts(found.terms), found.joins) == (operands, False)


@pytest.mark.parametrize(
    "source",
    [
        "torch.stack(tensors=rest)",
        "torch.meshgrid(*rest)",
        "torch.einsum('i,i', *rest)",
        "nn.utils.rnn.pad_sequence(rest)",
        "einops.pack(rest, 'b *')",
    ],
)
def test_a_list_of_operands(source):
    found = operands_of(term_of(source))
    assert (texts(found.terms), found.joins) == ("rest", True)


@pytest.mark.parametrize(
    "source",
    [
        "torch.zeros(n)",
        "torch.normal(0, 1, (n,))",
        "torch.zeros_like(x, device=y)",
        "x.new_zeros(n, **rest)",
        "x.gather(y)",
        "x.relu(y)",
        "self = x; self.norm(y)",
        "super().flatten(y)",
        "np.where(x, y, z)",
        "x.backward()",
        "nn.CrossEntropyLoss(z).cuda()(x, y)",
    ],
)
def test_no_operation_of_the_table(source):
    assert operands_of(term_of(source)) is None


@pytest.mark.parametrize(
    ("source", "is_certain"),
    [
        ("x.softmax(-1)", True),
        ("x.softmax(dim=n)", True),
        ("x.softmax(y)", False),
        ("x.add_(y)", True),
        ("x.add(y)", False),
        ("torch.equal(x, y)", False),
        ("einops.rearrange(x, 'a -> a')", False),
    ],
)
def test_whether_the_result_is_certainly_a_tensor(source, is_certain):
    assert operands_of(term_of(source)).only_tensors is is_certain


def test_an_argument_that_may_be_a_number_or_a_tensor():
    doubtful = operands_of(term_of("torch.clamp(x, min=y)"))
    assert doubtful.takes_scalar(doubtful.terms[1])
    assert list(map(doubtful.must_be_tensor, doubtful.terms)) == [True, False]
    certain = operands_of(term_of("torch.clamp(x, min=torch.tensor(0.0))"))
    assert certain.strict
    assert not certain.takes_scalar(certain.terms[1])
    assert operands_of(term_of("torch.max(x, n)")).shape == "unknown"


def test_an_output_is_never_a_cpu_scalar():
    found = operands_of(term_of("torch.add(x, y, out=z)"))
    assert list(map(found.takes_scalar, found.terms)) == [True, True, False]


@pytest.mark.parametrize(
    ("source", "converted"),
    [
        ("x.numpy()", "x"),
        ("x.numpy(force=False)", "x"),
        ("x.numpy(force=True)", ""),
        ("np.array(x, dtype=n)", "x"),
        ("np.reshape(x, n)", ""),
        ("np.savez('file', x, second=y)", "x y"),
        ("plt.plot(x, y, 'r', x, z, label=n)", "x y x z"),
        ("plt.scatter(x, y, c=z, alpha=n)", "x y z"),
        ("plt.bar(x, height=y)", "x y"),
        ("sklearn.metrics.f1_score(y_pred=y, y_true=x)", "x y"),
        ("_, axes = plt.subplots(2, 2); axes[0, 1].imshow(x)", "x"),
        ("_, axes = plt.subplots(2, 2); axes.flat[n].hist(x)", "x"),
        ("plt.figure().add_subplot().plot(x)", "x"),
        ("y.plot(x)", ""),
        ("y.scatter(0, x, z)", ""),
    ],
)
def test_what_becomes_an_array(source, converted):
    assert texts(numpy_inputs(term_of(source))) == converted


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("nn.utils.rnn.pack_padded_sequence(x, lengths=y)", "y"),
        ("torch.cuda.set_rng_state(x, n)", "x"),
        ("x.tensor_split(y)", "y"),
        ("x.tensor_split(2)", ""),
        ("F.ctc_loss(x, y, z, n)", ""),
    ],
)
def test_what_must_be_on_the_cpu(source, wanted):
    assert texts(cpu_inputs(term_of(source))) == wanted


def test_what_gives_no_tensor():
    plain = ["x.item()", "x.size(0)", "len(x)", "torch.numel(x)", "x.equal(y)", "math.sqrt(x)"]
    others = ["x.sum()", "max(x)", "math.prod(x)", "torch.eq(x, y)", "x.unknown()"]
    assert [source for source in plain + others if gives_no_tensor(term_of(source))] == plain


@pytest.mark.parametrize(
    "source", ["torch.tensor(x)", "torch.zeros(() if n else (2,))", "torch.tensor(x * 2)"]
)
def test_dimensions_that_nothing_shows(source):
    assert factory_dimensions(term_of(source)) is None
