"""The table of signatures agrees with torch's schemas, its operator samples and the libraries."""

import inspect
import itertools
import pkgutil
from dataclasses import dataclass, field

import pytest

from devlint.devices.operations import (
    factory_dimensions,
    gives_no_tensor,
    operands_of,
)
from devlint.runtime.validation import operand_probes
from devlint.torch_api import signatures, tensors
from devlint.torch_api.signatures import layers, libraries, operators
from tests.devices.reading import runs_of, term_of

torch = pytest.importorskip("torch")
numpy = pytest.importorskip("numpy")
pytestmark = pytest.mark.filterwarnings("ignore")
resolve = pkgutil.resolve_name

TORCH = {name: each for name, each in signatures.FUNCTIONS.items() if name.startswith("torch.")}
TORCH |= {f"torch.Tensor.{name}": each for name, each in signatures.METHODS.items()}
PROBED = {probe.name for probe in operand_probes.discover()}
SAMPLES_PER_OPERATOR = 8


def test_every_name_exists():
    assert len(TORCH) > 700
    assert all(callable(resolve(name)) for name in TORCH)
    assert signatures.METHODS.keys() >= operators.ONLY_ON_TENSORS | operators.ALSO_SUBMODULES


def references(name):
    """Torch's own lists of positional parameters, each with whether it is a tensor, if known."""
    target = resolve(name)
    # The pooling functions choose between two others by `return_indices`.
    target = getattr(torch.nn.functional, f"{target.__name__}_with_indices", target)
    if inspect.isfunction(target):
        listed = inspect.signature(target).parameters.values()
        if not any(p.kind is p.VAR_POSITIONAL and p.name == "args" for p in listed):
            yield [
                (p.name, None if p.annotation is p.empty else "Tensor" in str(p.annotation))
                for p in listed
                if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)
            ]
    short = name.removeprefix("torch.").removeprefix("nn.functional.").removeprefix("Tensor.")
    packet = getattr(torch.ops.aten, short.replace(".", "_"), None)
    for overload in packet.overloads() if packet else ():
        arguments = getattr(packet, overload)._schema.arguments
        if ".Tensor." in name:
            arguments = sorted(arguments, key=lambda argument: argument.name != "self")
        yield [(a.name, "Tensor" in str(a.type)) for a in arguments if not a.kwarg_only]


def follows(signature, reference, name):
    ours = [p for p in signature.parameters if not p.is_keyword_only]
    if len(ours) > len(reference) or (len(ours) < len(reference) and not signature.takes_more):
        return False
    short = name.rpartition(".")[2]
    for at, (mine, (keyword, is_tensor)) in enumerate(zip(ours, reference, strict=False)):
        is_first = at == 0 and (".Tensor." in name or keyword == "self")
        if not is_first and mine.name != keyword.lower().replace("self", "input"):
            return False
        if mine.is_operand and is_tensor is False:
            return False
        # That a tensor may be on any device takes a probe to show.
        is_ignored = is_tensor and not mine.is_operand and not mine.needs and not is_first
        if is_ignored and short not in PROBED:
            return False
    return True


def test_parameters_are_named_and_ordered_as_in_torch():
    known = {name: found for name in TORCH if (found := list(references(name)))}
    assert len(known) > 650
    wrong = {
        name: known[name]
        for name in known
        for signature in TORCH[name]
        if not any(follows(signature, reference, name) for reference in known[name])
    }
    assert wrong == {}


@pytest.mark.parametrize("name", sorted(layers.LAYERS))
def test_a_layer_is_built_and_called_as_listed(name):
    function, settings = layers.LAYERS[name]
    assert tuple(inspect.signature(resolve(name)).parameters)[: len(settings)] == settings
    assert f"F.{function.rpartition('.')[2]}(" in inspect.getsource(resolve(name).forward)
    inputs = list(inspect.signature(resolve(name).forward).parameters)[1:]
    listed = [p.name for p in TORCH[function][0].parameters][: len(inputs)]
    assert [keyword.removeprefix("log_input") or "input" for keyword in inputs] == listed


@dataclass
class Sample:
    """One of torch's samples for an operator, as source over the tensors `t0`, `t1` and so on."""

    name: str
    source: str = ""
    tensors: dict = field(default_factory=dict)
    result: object = None
    call: object = None

    def spell(self, value):
        if isinstance(value, torch.Tensor):
            self.tensors[name := f"t{len(self.tensors)}"] = value
            return name
        if isinstance(value, list | tuple):
            items = "".join(f"{self.spell(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        return repr(value)

    def run(self, **replaced):
        copies = {name: value.clone() for name, value in self.tensors.items()}
        return eval(self.source, {"torch": torch, **copies, **replaced})

    @property
    def operands(self):
        """The names of the tensors that the table takes for operands, with their terms."""
        found = operands_of(self.call)
        if found and found.joins:
            listed = found.terms[0].items if hasattr(found.terms[0], "items") else found.terms
            return {item.text: found.terms[0] for item in listed}
        return {t.text: t for t in found.terms if t.text in self.tensors} if found else {}


def spellings(operator, given):
    for short in (operator.name, *(alias.name for alias in operator.aliases)):
        for name in {f"torch.{short}", f"torch.Tensor.{short}"} & TORCH.keys():
            sample = Sample(name)
            first, *rest = map(sample.spell, (given.input, *given.args))
            rest += [
                f"{k}={sample.spell(v)}" for k, v in given.kwargs.items() if k not in ("device",)
            ]
            is_method = ".Tensor." in name
            listed = ", ".join(rest if is_method else [first, *rest])
            sample.source = f"{first}.{short}({listed})" if is_method else f"{name}({listed})"
            if not is_method or first in sample.tensors:
                yield sample


@pytest.fixture(scope="module")
def samples():
    pytest.importorskip("expecttest")
    from torch.testing._internal.common_methods_invocations import op_db

    torch.manual_seed(0)
    found = []
    for operator in op_db:
        if not {f"torch.{operator.name}", f"torch.Tensor.{operator.name}"} & TORCH.keys():
            continue
        supported = operator.supported_dtypes("cpu")
        dtype = next((d for d in (torch.float, torch.long, torch.cfloat) if d in supported), None)
        made = operator.sample_inputs_func(operator, "cpu", dtype, False) if dtype else ()
        inputs = list(itertools.islice(made, 64))
        step = -(-len(inputs) // SAMPLES_PER_OPERATOR)
        for given in inputs[:: step or 1]:
            for sample in spellings(operator, given):
                try:
                    sample.result = sample.run()
                except (NameError, SyntaxError, TypeError, RuntimeError):
                    continue  # It has no spelling as source, or is for torch's own wrapper.
                found.append(sample)
    most = max(len(sample.tensors) for sample in found)
    parameters = ", ".join(f"t{number}" for number in range(most))
    bodies = ["\n".join(s.source for s in found[at : at + 500]) for at in range(0, len(found), 500)]
    calls = [call for run in runs_of(bodies, parameters) for call in run.calls if call.discarded]
    for sample, call in zip(found, calls, strict=True):
        sample.call = call
    assert len({sample.name for sample in found}) > 600
    return found


def failing(samples, is_right):
    return {sample.name: sample.source for sample in samples if not is_right(sample)}


def test_every_tensor_of_a_sample_is_an_operand_unless_a_probe_says_otherwise(samples):
    def is_right(sample):
        if gives_no_tensor(sample.call) or sample.name in tensors.FACTORIES:
            return True
        listed = {p.name for each in TORCH[sample.name] for p in each.parameters if p.is_operand}
        is_probed = sample.name.rpartition(".")[2] in PROBED and sample.operands
        return not listed or is_probed or sample.operands.keys() == sample.tensors.keys()

    assert failing(samples, is_right) == {}


def test_the_kind_of_result(samples):
    def is_right(sample):
        found, result = operands_of(sample.call), sample.result
        if gives_no_tensor(sample.call):
            return not isinstance(result, torch.Tensor) and not (found and found.only_tensors)
        return isinstance(result, tuple | list if found and found.gives_several else torch.Tensor)

    assert failing(samples, is_right) == {}


def test_the_dimensions_of_the_result(samples):
    def claim(sample):
        if found := operands_of(sample.call):
            return found.result_dimensions([sample.tensors[t].dim() > 0 for t in sample.operands])
        return factory_dimensions(sample.call)

    def is_right(sample):
        results = sample.result if isinstance(sample.result, tuple | list) else [sample.result]
        # The inverse of `unique` is shaped like its input.
        results = results[:1] if "unique" in sample.name else results
        return all((result.dim() > 0) == claim(sample) for result in results)

    def defies_a_presumption(sample):
        is_presumed = TORCH[sample.name][0].result in ("along", "like")
        return is_presumed and any(tensor.dim() == 0 for tensor in sample.tensors.values())

    claimed = [s for s in samples if claim(s) is not None and not defies_a_presumption(s)]
    assert len(claimed) > 0.8 * len(samples)
    assert failing(claimed, is_right) == {}


def accepts(sample, name, value):
    try:
        sample.run(**{name: value})
    except Exception:
        return False
    return True


def with_several_operands(samples):
    return [sample for sample in samples if len(sample.operands) > 1]


def test_a_scalar_is_refused_only_on_a_probes_word_or_for_its_shape(samples):
    def is_right(sample):
        found = operands_of(sample.call)
        return not found.strict or not any(
            accepts(sample, name, sample.tensors[name].new_zeros(()))
            for name, term in sample.operands.items()
            if not found.takes_scalar(term)
        )

    unprobed = [s for s in with_several_operands(samples) if s.name.split(".")[-1] not in PROBED]
    assert len(unprobed) > 300
    assert failing(unprobed, is_right) == {}


def test_what_must_be_a_tensor_is_no_number(samples):
    def is_right(sample):
        found = operands_of(sample.call)
        return not any(
            accepts(sample, name, 1)
            for name, term in sample.operands.items()
            if found.must_be_tensor(term)
        )

    one_of_each = {(s.name, len(s.operands)): s for s in samples if s.operands}
    assert failing(one_of_each.values(), is_right) == {}


def test_no_other_type_has_the_methods_that_tell_a_tensor():
    pandas = pytest.importorskip("pandas")
    others = (str, bytes, int, float, list, tuple, set, dict, numpy.ndarray, torch.nn.Module)
    others += (pandas.DataFrame, pandas.Series, pandas.Index)
    shared = {name for name in signatures.METHODS if any(hasattr(o, name) for o in others)}
    assert {"split", "add", "sort", "max", "mul", "pow", "float"} <= shared
    bodies = [f"x.{name}({given})" for name in shared for given in ("", "y", "y, z", "n, y, z")]
    (run,) = runs_of(["\n".join(bodies)])
    assert [c.text for c in run.calls if (found := operands_of(c)) and found.only_tensors] == []


def library_calls(package):
    if package == "matplotlib":
        pytest.importorskip("matplotlib").use("agg")
    pytest.importorskip(package)
    return {n: each[0] for n, each in libraries.FUNCTIONS.items() if n.startswith(f"{package}.")}


@pytest.mark.parametrize("package", ["einops", "numpy", "matplotlib", "sklearn"])
def test_a_librarys_parameters_are_named_and_ordered_as_listed(package):
    wrong, checked = {}, 0
    for name, signature in library_calls(package).items():
        try:
            theirs = list(inspect.signature(resolve(name)).parameters.values())
        except ValueError:
            continue  # Older versions of NumPy do not describe their compiled functions.
        checked += 1
        for mine, their in zip(signature.parameters, theirs, strict=False):
            if mine.is_keyword_only:
                is_right = mine.name in (each.name for each in theirs)
            else:
                is_named = their.kind is their.POSITIONAL_OR_KEYWORD
                is_right = not is_named or mine.name == their.name.lower()
            if not is_right:
                wrong[name] = [each.name for each in theirs]
    assert checked > 5
    assert wrong == {}


class OnAGpu(torch.Tensor):
    """As there, it computes, and refuses to become an array."""

    def numpy(self, *, force=False):
        raise TypeError("can't convert to numpy")

    def __array__(self, *arguments, **keywords):
        return self.numpy()


REQUIRED = {
    "argpartition": [0], "percentile": [1], "quantile": [1], "expand_dims": [0], "roll": [1],
    "pad": [1],
}  # fmt: skip
SETTINGS = {"bins": 2, "density": False, "file": "saved", "fname": "saved.png"}
MATRICES = (
    "linalg",
    "fft2",
    "imshow",
    "matshow",
    "imsave",
    "contour",
    "pcolor",
    "pairwise",
)


@pytest.mark.parametrize("package", ["numpy", "matplotlib", "sklearn"])
def test_each_listed_argument_is_converted(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unconverted = []
    for name, signature in library_calls(package).items():
        data = torch.eye(3) if any(word in name for word in MATRICES) else torch.tensor([0, 1, 1])
        for tried in (each for each in signature.parameters if each.needs):
            given = {
                each: data.as_subclass(OnAGpu) if each is tried else data.numpy()
                for each in signature.parameters
                if each.needs
            }
            given |= {e: SETTINGS.get(e.name) for e in signature.parameters if not e.needs}
            positional = [given[e] for e in signature.parameters if not e.is_keyword_only]
            positional += REQUIRED.get(name.rpartition(".")[2], [])
            if tried.name in ("arrays", "tup"):
                positional = [positional]
            keywords = {e.name: value for e, value in given.items() if e.is_keyword_only}
            try:
                resolve(name)(*positional, **keywords)
            except Exception as error:
                if "can't convert" in f"{error} {error.__context__}":
                    continue
                unconverted.append((name, tried.name, error))
            else:
                unconverted.append((name, tried.name))
    assert unconverted == []


def test_axes_have_the_parameters_of_pyplot():
    axes = pytest.importorskip("matplotlib.axes").Axes
    for name, (signature,) in libraries.AXES_METHODS.items():
        theirs = list(inspect.signature(getattr(axes, name)).parameters)[1:]
        ours = [each.name for each in signature.parameters]
        assert len(ours) == 1 or ours == theirs[: len(ours)], name


@pytest.mark.parametrize(
    "source",
    [
        "torch.randint(5, ())",
        "torch.randint(0, 5, [])",
        "torch.randint(0, 5, size=())",
        "torch.randint(5, (2,))",
        "torch.randint(0, 5, (2,))",
        "size = (); torch.rand(size)",
        "torch.zeros(torch.Size([]))",
        "torch.zeros(x.sum().shape)",
        "torch.zeros(x.size())",
        "torch.zeros(*x.shape)",
        "torch.zeros(n)",
        "torch.full((), 1.0)",
        "torch.normal(0, 1, size=())",
        "torch.tensor(1.0)",
        "torch.tensor(len(x) - 1)",
        "torch.tensor([n] * n)",
        "torch.tensor(range(n))",
        "torch.as_tensor(np.zeros(()))",
        "torch.from_numpy(np.array(1.0))",
        "torch.from_numpy(np.ones(n))",
        "torch.FloatTensor([])",
        "y.view(())",
        "y.reshape(())",
        "y.reshape([])",
        "torch.reshape(y, ())",
        "y.view(-1)",
        "y.view_as(x.sum())",
        "y.sum().view(torch.int32).sum()",
        "x.new_zeros(())",
        "x.new_tensor([n])",
        "x.sum(axis=1)",
        "x.mean((0, 2))",
        "einops.reduce(x, 'a b c ->', 'sum')",
        "einops.rearrange(x, 'a b c -> (a b c)')",
        "einops.repeat(x, '... -> n ...', n=n)",
        "einops.einsum(x, x, 'a b c, a b c ->')",
        "nn.MSELoss()(x, x)",
        "loss = nn.L1Loss(reduction='sum'); loss(x, x)",
        "nn.CosineSimilarity(2)(x, x)",
    ],
)
def test_the_dimensions_of_other_spellings(source):
    scope = {"torch": torch, "np": numpy, "nn": torch.nn, "n": 2}
    scope |= {"x": torch.ones(2, 2, 2), "y": torch.ones(1)}
    if "einops" in source:
        scope["einops"] = pytest.importorskip("einops")
    *before, last = source.split("; ")
    exec("\n".join(before), scope)
    found = operands_of(call := term_of(source))
    claim = found.result_dimensions([True]) if found else factory_dimensions(call)
    assert claim is (eval(last, scope).dim() > 0)
