"""The tables of torch's APIs agree with the installed torch."""

import inspect
import pkgutil
import re
import warnings

import pytest

from devlint.torch_api import cuda, tensors

torch = pytest.importorskip("torch")
resolve = pkgutil.resolve_name


def dotted_names(table):
    found = set()
    for value in vars(table).values():
        entries = value if isinstance(value, frozenset | dict) else [value]
        found |= {e for e in entries if isinstance(e, str) and re.fullmatch(r"torch(\.\w+)+", e)}
    return sorted(found)


def exists(name):
    try:
        resolve(name)
    except (ImportError, AttributeError):
        return False
    return True


def parameters(name):
    return list(inspect.signature(resolve(name)).parameters)


@pytest.mark.parametrize("table", [cuda, tensors], ids=["cuda", "tensors"])
def test_every_dotted_name_exists(table):
    names = dotted_names(table)
    assert len(names) > 50
    assert [name for name in names if not exists(name)] == []


def test_every_operation_exists():
    on_tensors = tensors.NEW_METHODS | tensors.TENSOR_VIEWS | tensors.TENSOR_ONLY
    for names, owners in [
        (on_tensors, (torch.Tensor,)),
        (tensors.RETURNS_THE_MODULE, (torch.nn.Module,)),
    ]:
        assert {name for name in names if not any(hasattr(o, name) for o in owners)} == set()


def test_arrays_lack_what_only_tensors_have():
    numpy = pytest.importorskip("numpy")
    assert {name for name in tensors.TENSOR_ONLY if hasattr(numpy.ndarray, name)} == set()


FACTORY_ARGUMENTS = {
    "full": ((2,), 1.0),
    "randint": (5, (2,)),
    "linspace": (0, 1, 2),
    "logspace": (0, 1, 2),
    "tril_indices": (2, 2),
    "triu_indices": (2, 2),
}


def make(name, **keywords):
    return resolve(name)(*FACTORY_ARGUMENTS.get(name.rpartition(".")[2], (2,)), **keywords)


@pytest.mark.parametrize("name", sorted(tensors.FACTORIES))
def test_a_factory_takes_a_device_and_draws_only_if_listed_as_random(name):
    assert make(name, device="meta").is_meta
    before = torch.get_rng_state()
    assert make(name).is_cpu
    assert (not torch.get_rng_state().equal(before)) == (name in tensors.RANDOM_FACTORIES)


@pytest.mark.parametrize("name", sorted(tensors.HOST_FACTORIES - {"torch.from_numpy"}))
def test_a_host_factory_takes_no_other_device(name):
    assert make(name).is_cpu
    with pytest.raises(RuntimeError, match="legacy constructor expects device type: cpu"):
        make(name, device="meta")


def test_like_factories_and_new_methods_follow_their_tensor():
    like = torch.ones(2, device="meta")
    extra = {"torch.full_like": (1,), "torch.randint_like": (5,), "new_full": (1,)}
    made = [resolve(name)(like, *extra.get(name, ())) for name in tensors.LIKE_FACTORIES]
    made += [getattr(like, name)([2], *extra.get(name, ())) for name in tensors.NEW_METHODS]
    assert {tensor.device.type for tensor in made} == {"meta"}


def test_legacy_types_have_their_dtypes():
    for name, dtype in cuda.LEGACY_TYPES.items():
        assert getattr(torch.cuda, name).dtype is getattr(torch, dtype), name


def test_device_types_cover_those_that_torch_accepts():
    with pytest.raises(RuntimeError) as refusal:
        torch.device("gpu")
    accepted = re.search(r"Expected one of (.*) device type", str(refusal.value))[1].split(", ")
    assert "cuda" in accepted
    assert set(accepted) - cuda.DEVICE_TYPES == set()


@pytest.mark.parametrize(("name", "position"), sorted(cuda.DEVICE_ARGUMENT.items()))
def test_the_position_of_the_device(name, position):
    assert parameters(name)[position] in ("device", "device_index")


@pytest.mark.parametrize(("name", "position"), sorted(cuda.LOADERS.items()))
def test_the_position_of_map_location(name, position):
    assert parameters(name)[position] == "map_location"


@pytest.mark.parametrize(("name", "keywords"), sorted(cuda.PARALLEL_KEYWORDS.items()))
def test_the_keywords_that_name_gpus(name, keywords):
    assert set(keywords) <= set(parameters(name))
    if name in cuda.REPLICATORS:
        assert parameters(name)[1] == "device_ids"


def test_the_positions_in_init_process_group():
    found = parameters(cuda.JOIN_GROUP)
    assert (found[0], found[3]) == ("backend", "world_size")


@pytest.mark.skipif(
    torch.accelerator.current_accelerator() is not None, reason="needs a build for the CPU only"
)
@pytest.mark.parametrize("name", sorted(cuda.MEMORY_CALLS))
def test_which_memory_calls_raise_on_a_build_without_cuda(name):
    if name in cuda.NEEDS_GPU:
        with (
            warnings.catch_warnings(),
            pytest.raises((AssertionError, AttributeError, KeyError, RuntimeError)),
        ):
            warnings.simplefilter("ignore")
            resolve(name)()
    else:
        assert not resolve(name)()


def build(name):
    layer = resolve(name)
    required = [
        parameter
        for parameter in inspect.signature(layer).parameters.values()
        if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
    ]
    # The recurrent layers hide their two sizes behind `*args`.
    count = 2 if required and required[0].kind is required[0].VAR_POSITIONAL else len(required)
    with torch.device("meta"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return layer(*[2] * count)


@pytest.mark.parametrize("name", sorted(tensors.WEIGHTED_LAYERS | tensors.LOSS_LAYERS))
def test_only_weighted_layers_have_parameters(name):
    assert bool(list(build(name).parameters())) == (name in tensors.WEIGHTED_LAYERS)


@pytest.mark.parametrize("name", sorted(tensors.RECURRENT_LAYERS))
def test_a_recurrent_layer_returns_a_tuple(name):
    rows = torch.ones(3, 2, device="meta")
    assert isinstance(build(name)(*[rows] * (3 if "Attention" in name else 1)), tuple)


@pytest.mark.parametrize("name", sorted(tensors.RETURNS_THE_MODULE))
def test_a_method_returns_the_module(name):
    module = torch.nn.Linear(1, 1)
    assert getattr(module, name)(*[id] * (name == "apply")) is module
