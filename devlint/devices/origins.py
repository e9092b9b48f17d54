"""Whether an input of a function or a layer may arrive on a GPU."""

from __future__ import annotations

from devlint.devices.cpu_programs import has_inputs_on_the_cpu
from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Where
from devlint.devices.flow import local_dependants, users
from devlint.devices.inputs import is_network_step
from devlint.devices.libraries import is_exported, serves_any_device
from devlint.devices.operations import operands_of
from devlint.devices.placements import placements
from devlint.devices.purpose import (
    is_host_code,
    is_named_for_host,
    is_set_up,
)
from devlint.devices.tensors import values
from devlint.devices.value import Kind, Value
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Collection,
    Imported,
    Item,
    Name,
    Param,
    Run,
    Term,
    written_parts,
)
from devlint.project.callers import arguments_for, uses
from devlint.project.classes import (
    is_constructor,
    is_module_class,
    is_self,
    outside_bases,
    owner_of,
)
from devlint.project.names import api, is_private, last_name, qualified
from devlint.project.resolve import constant, is_none
from devlint.torch_api import tensors
from devlint.torch_api.frameworks import ARRAY_LIBRARIES, HOST_LIBRARIES, READS_ARRAYS
from devlint.torch_api.words import HOST_WORDS, SIZE_WORDS, words

_CALLER_LEVELS = 3
_MAX_STEPS = 40


def may_be_on_gpu(value: Value, budget: int = _CALLER_LEVELS) -> bool:
    """Whether the program offers a scenario in which this tensor or module is on a GPU."""
    device = value.device
    if device.where in MAY_BE_GPU:
        return value.kind is not Kind.NUMBER
    source = device.source
    if device.where is Where.UNKNOWN:
        return value.is_tensor and _is_computed_from_an_input(source, budget)
    if device.where is not Where.SAME_AS or not isinstance(source, Param):
        is_followed = device.where is Where.SAME_AS and value.is_tensor
        return is_followed and source.run.caller is None and _runs_in_a_model(source.run)
    if value.kind is Kind.MAYBE or _holds_data(source):
        return (
            budget > 0
            and (not owner_of(source.run) or _is_only_called_on_self(source.run))
            and not is_host_code(source.run, 0)
            and any(
                v.is_tensor and v.device.where in MAY_BE_GPU
                for given in arguments_for(source)
                for v in values(given)
            )
        )
    return _input_may_be_on_gpu(source, budget)


def _is_only_called_on_self(run: Run) -> bool:
    found = uses(run.function) if run.function and not is_constructor(run) else []
    return bool(found) and all(is_self(use.call.receiver) for use in found)


def _holds_data(param: Param) -> bool:
    """A dict of tensors or a loader is often on the CPU, unless it is given to a network."""
    if is_network_step(param.run) or is_asked_for_its_device(param):
        return False
    return "loader" in param.name.lower() or any(
        isinstance(user, Item) and user.base is read and isinstance(constant(user.key), str)
        for read in users(param)
        for user in users(read)
    )


def _input_may_be_on_gpu(param: Param, budget: int) -> bool:
    run = param.run
    owner = owner_of(run)
    if run.caller and run.caller.has_stars and is_none(param.default):
        return False  # Nothing shows that the unpacked arguments have it.
    if is_asked_for_its_device(param):
        return is_named_for_host(run) or not is_host_code(run)
    if words(param.name) & SIZE_WORDS or is_named_for_host(run) or _gives_a_size(param):
        return False
    if has_inputs_on_the_cpu(run):
        return False
    if owner and is_module_class(owner) and is_set_up(run):
        return False
    if last_name(param) == "self" or (is_network_step(run) and (owner or "self" in run.params)):
        return not _is_taken_to_numpy(param)
    given = [value for argument in arguments_for(param) for value in values(argument)]
    if any(value.device.where in MAY_BE_GPU for value in given):
        return True
    if _is_taken_to_numpy(param):
        return False
    if not any(value.device.where in ON_HOST for value in given) and is_open_to_any_device(param):
        return True
    if is_host_code(run):
        return False
    if not given and owner and set(outside_bases(owner)) <= tensors.PLAIN_BASES:
        return False  # Such a class has no device, and nothing shows where its inputs are.
    if not given:
        return not _is_given_host_data(param) and not _imports_image_tools(run.module)
    return budget > 0 and any(
        (
            value.device.where is Where.SAME_AS
            and may_be_on_gpu(Value(Kind.TENSOR, value.device), budget - 1)
        )
        or (value.device.where is Where.UNKNOWN and _comes_from_a_model(value.device.source))
        for value in given
    )


def is_open_to_any_device(param: Param) -> bool:
    """In a library for any device: an input of an export, or a tensor that a method declares."""
    run, function = param.run, param.run.function
    if function is None or function.name == "__init__" or not serves_any_device(run.module):
        return False
    if not function.owner:
        return not function.outer and is_exported(function.name, run.module)
    if is_private(function.name) and not is_module_class(function.owner):
        return False  # Only its own class feeds it, and that has no device of its own.
    annotation = written_parts(param.annotation) if param.annotation else ()
    return any(qualified(part) == "torch.Tensor" for part in annotation) and not is_host_code(run)


def _is_computed_from_an_input(result: Term, budget: int) -> bool:
    """Whether it comes from code out of sight, which is given an input that may be on a GPU."""
    run = result.run
    if not budget or run.caller or not serves_any_device(run.module):
        return False
    steps = [result]
    for step in steps:
        if last_name(step) in tensors.LEAVE_THE_DEVICE or len(steps) > _MAX_STEPS:
            return False
        steps += [part for part in _data_parts(step) if part not in steps]
    given = (step for step in steps if isinstance(step, Param) and last_name(step) != "self")
    return any(
        may_be_on_gpu(value, budget - 1)
        for param in given
        for value in values(param)
        if value.is_tensor
    )


def _data_parts(term: Term) -> tuple[Term, ...]:
    """What a tensor may have its device from: neither an index nor a size."""
    if isinstance(term, Item):
        return (term.value or term.base,)
    if isinstance(term, Call) and term.receiver and operands_of(term) and not api(term):
        return (term.function,)
    return term.parts


def _gives_a_size(param: Param) -> bool:
    """Whether the parameter itself is a dimension of a new tensor."""
    sizes = [
        size
        for call in param.run.calls
        if api(call) in tensors.SHAPED_FACTORIES - {"torch.full"}
        for given in call.positional
        for size in (given.items if isinstance(given, Collection) else (given,))
    ]
    return any(isinstance(size, Name) and size.value is param for size in sizes)


def is_asked_for_its_device(source: Term) -> bool:
    """A body that places something beside its input is written for inputs on a GPU."""
    return isinstance(source, Param) and any(
        placement.follows_a_tensor and any(device.source is source for device in placement.devices)
        for placement in placements(source.run)
    )


def _is_given_host_data(param: Param) -> bool:
    """Whether the file calls a method of this name, on whatever object, with a CPU tensor."""
    function = param.run.function
    if function is None or function.owner is None or param.name not in param.run.params:
        return False
    position = list(param.run.params).index(param.name) - 1
    return any(
        value.device.where is Where.CPU
        for call in function.module.calls(rf"\.{function.name}\(")
        if call.method == function.name and (given := call.argument(position, param.name))
        for value in values(given)
    )


def _comes_from_a_model(source: Term) -> bool:
    names = [source.run.function.name if source.run.function else ""]
    names += [last_name(source.function)] if isinstance(source, Call) else []
    is_prepared = any(words(name) & HOST_WORDS for name in names)
    return _runs_in_a_model(source.run) and not is_prepared


def _imports_image_tools(module: Module) -> bool:
    """Helpers beside OpenCV or Pillow code, which nobody is seen to call, prepare data."""
    return any(
        isinstance(term, Imported) and term.module.partition(".")[0] in HOST_LIBRARIES
        for term in module.run.terms
    )


def _runs_in_a_model(run: Run) -> bool:
    owner = owner_of(run)
    is_static = run.function is not None and run.function.is_decorated("staticmethod")
    return owner is not None and not is_static and is_module_class(owner) and not is_set_up(run)


def _is_taken_to_numpy(param: Param) -> bool:
    """An input that goes straight to NumPy, or is the lengths for packing, is on the CPU."""
    is_lengths = any(
        api(call) == tensors.PACKS and last_name(call.argument(1, "lengths")) == param.name
        for call in param.run.module.calls("pack_padded_sequence")
    )
    return is_lengths or (
        last_name(param) != "self"
        and any(
            value.device.source is param
            for term in local_dependants(param)
            for converted in numpy_inputs(term) or _host_library_inputs(term)
            for value in values(converted)
        )
    )


def _host_library_inputs(term: Term) -> list[Term]:
    if isinstance(term, Call) and api(term).partition(".")[0] in ARRAY_LIBRARIES:
        return term.positional[:1]
    return []


def numpy_inputs(term: Term) -> list[Term]:
    """What a call converts to NumPy arrays."""
    if not isinstance(term, Call):
        return []
    name = api(term)
    if term.method == "numpy" and term.receiver and not term.arguments and not name:
        return [term.receiver]
    positions = (0,) if name in tensors.TO_NUMPY else READS_ARRAYS.get(name, ())
    return list(filter(None, map(term.argument, positions)))


def packed_lengths(term: Term) -> list[Term]:
    given = term.argument(1, "lengths") if isinstance(term, Call) else None
    return [given] if given and isinstance(term, Call) and api(term) == tensors.PACKS else []
