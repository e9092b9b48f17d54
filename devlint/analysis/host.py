"""Tensors that start on the CPU: which were left there by mistake, and which belong there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.analysis.callers import arguments_for, entries
from devlint.analysis.classes import (
    is_module_class,
    is_self,
    outside_bases,
    owner_of,
    self_attribute,
)
from devlint.analysis.conditions import (
    Proof,
    Topic,
    facts,
    guard_topics,
    proves,
)
from devlint.analysis.definitions import Module
from devlint.analysis.devices import MAY_BE_GPU, ON_HOST, Device, Where
from devlint.analysis.factories import samples_on_host
from devlint.analysis.flow import dependants, encounters, local_dependants, users
from devlint.analysis.inputs import is_network_step
from devlint.analysis.meetings import Encounter, encounters_at
from devlint.analysis.names import api, last_name
from devlint.analysis.passed import is_out_of_reach
from devlint.analysis.placeholders import is_placeholder
from devlint.analysis.placements import placements
from devlint.analysis.purpose import is_host_code, is_named_for_host, is_set_up
from devlint.analysis.resolve import constant, is_none, leaves
from devlint.analysis.tables import tensors
from devlint.analysis.tables.frameworks import HOST_LIBRARIES, READS_ARRAYS
from devlint.analysis.tables.words import HOST_WORDS, SIZE_WORDS, words
from devlint.analysis.tensors import values
from devlint.analysis.terms import (
    Attribute,
    Call,
    Collection,
    Imported,
    Item,
    Name,
    Param,
    Run,
    Store,
    Term,
)
from devlint.analysis.value import Kind, Value

_CALLER_LEVELS = 3
_PLAIN_BASES = frozenset({"object", "abc.ABC", "typing.Generic"})


def may_be_on_gpu(value: Value, budget: int = _CALLER_LEVELS) -> bool:
    """Whether the program offers a scenario in which this tensor or module is on a GPU."""
    device = value.device
    if device.where in MAY_BE_GPU:
        return value.kind is not Kind.NUMBER
    source = device.source
    if device.where is not Where.SAME_AS or not isinstance(source, Param):
        is_followed = device.where is Where.SAME_AS and value.is_tensor
        return is_followed and source.run.caller is None and _runs_in_a_model(source.run)
    if value.kind is Kind.MAYBE or _holds_data(source):
        return (
            budget > 0
            and not owner_of(source.run)
            and not is_host_code(source.run, 0)
            and any(
                v.is_tensor and v.device.where in MAY_BE_GPU
                for given in arguments_for(source)
                for v in values(given)
            )
        )
    return _input_may_be_on_gpu(source, budget)


def _holds_data(param: Param) -> bool:
    """A dict of tensors or a loader is often on the CPU, unless it is given to a network."""
    if is_network_step(param.run) or _is_asked_for_its_device(param):
        return False
    return "loader" in param.name.lower() or any(
        isinstance(user, Item) and user.base is read and isinstance(constant(user.key), str)
        for read in users(param)
        for user in users(read)
    )


def _input_may_be_on_gpu(param: Param, budget: int) -> bool:
    run = param.run
    owner = owner_of(run)
    if _is_asked_for_its_device(param):
        return True
    if words(param.name) & SIZE_WORDS or is_named_for_host(run) or _gives_a_size(param):
        return False
    if owner and is_module_class(owner) and is_set_up(run):
        return False
    if last_name(param) == "self" or is_network_step(run):
        return not _is_taken_to_numpy(param)
    given = [value for argument in arguments_for(param) for value in values(argument)]
    if any(value.device.where in MAY_BE_GPU for value in given):
        return True
    if is_host_code(run) or _is_taken_to_numpy(param):
        return False
    if not given and owner and set(outside_bases(owner)) <= _PLAIN_BASES:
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


def _is_asked_for_its_device(source: Term) -> bool:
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
        for run in function.module.runs(rf"\.{function.name}\(")
        for call in run.calls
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
        for run in param.run.module.runs("pack_padded_sequence")
        for call in run.calls
    )
    return is_lengths or (
        last_name(param) != "self"
        and any(
            value.device.source is param
            for term in local_dependants(param)
            for converted in numpy_inputs(term)
            for value in values(converted)
        )
    )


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


def is_moved_somewhere(made: Call) -> bool:
    """Whether any code tries to move what `made` creates, or gives it to a module to move."""
    return any(_moves(term, made) or _registers(term, made) for term in dependants(made))


def _moves(term: Term, made: Call) -> bool:
    return (
        isinstance(term, Call)
        and term.method in tensors.MOVES - {"cpu"}
        and term.receiver is not None
        and any(value.device.source.node is made.node for value in values(term.receiver))
        and not any(value.device.source.node is made.node for value in values(term))
    )


@dataclass(frozen=True)
class Clash:
    """A CPU value beside one that may be on a GPU."""

    encounter: Encounter
    other: Device


def clashes(start: Term, device: Device | None = None) -> Iterator[Clash]:
    """Where what `start` left on the CPU makes an operation raise."""
    for found in encounters(start, device):
        if found.value.device.where in ON_HOST and (clash := clash_at(found)):
            yield clash


def clash_at(found: Encounter) -> Clash | None:
    guards = found.guards
    if (
        not found.refuses_host
        or proves(guards, Proof.CPU)
        or (guard_topics(guards) & Topic.PLACEMENT and not proves(guards, Proof.GPU))
    ):
        return None
    others = found.others
    if is_placeholder(found) or (
        any(v.device.where in ON_HOST for v in others)
        and not any(v.device.where in MAY_BE_GPU for v in others)
    ):
        return None
    if found.meeting.first_decides:
        others = [value for value in others if value.is_tensor]
    others = [value for value in others if not _follows_this_value(value, found)]
    other = next((value for value in others if may_be_on_gpu(value)), None)
    if other is None or (
        other.device.where is Where.SAME_AS and _only_runs_on_cpu(found.meeting.term)
    ):
        return None
    if other.device.where is Where.SAME_AS and not _is_certainly_an_input(found):
        return None
    made = found.value.device.source.run
    if is_out_of_reach(other.device, found.value.device.source, found.meeting.term):
        return None
    if is_named_for_host(made) and other.device.source.run.module is not made.module:
        return None  # A test or a tool does not use every device that its library offers.
    return Clash(found, other.device)


def _is_certainly_an_input(found: Encounter) -> bool:
    """Following an input proves little, so the other side has to be a tensor on every path."""
    meeting = found.meeting.term
    runs = [found.value.device.source.run, *[meeting.run] * (meeting.run.caller is None)]
    if any(map(is_named_for_host, runs)) and not any(
        _is_asked_for_its_device(value.device.source) for value in found.others
    ):
        return False
    kinds = {
        v.kind
        for v in found.other.values
        if not is_none(v.device.source) and v.device.where is not Where.UNKNOWN
    }
    return (
        not any(v.kind is Kind.NUMBER and not is_none(v.device.source) for v in found.other.values)
        and len(kinds - {Kind.PARAMETER}) <= 1
    )


def _follows_this_value(other: Value, found: Encounter) -> bool:
    """Whether the other side goes to a GPU only if a tensor that is on the CPU here is on one."""
    tested = (
        fact.subject
        for fact in facts(other.device.guards)
        if fact.proof is Proof.GPU and fact.subject
    )
    held = (
        subject.base if isinstance(subject, Attribute) and subject.name == "device" else subject
        for subject in tested
    )
    return any(value.device.where in ON_HOST for subject in held for value in values(subject)) or (
        (
            found.meeting.term.run.caller is not None
            or other.device.source.run is not found.side.term.run
        )
        and bool(guard_topics(other.device.guards) & Topic.PLACEMENT)
    )


def _only_runs_on_cpu(term: Term) -> bool:
    found = entries(term.run) if term.run.caller is None else []
    return bool(found) and all(proves(use.call.guards, Proof.CPU) for use in found)


def gpu_scenario(device: Device) -> str:
    """The scenario in which a value with this device is on a GPU."""
    if device.where is Where.SAME_AS:
        name = last_name(device.source) or device.source.text
        return f"when {'the module' if name == 'self' else f'`{name}`'} is on a GPU"
    if device.where is Where.OPTION:
        label = device.option.label if device.option else f"`{device.source.text}`"
        return f"when {label} names a GPU"
    return "on a host with a GPU"


def is_left_on_default_device(call: Call) -> bool:
    """Whether a call makes a tensor and says nothing of its device."""
    is_factory = api(call) in tensors.FACTORIES | tensors.HOST_FACTORIES or samples_on_host(call)
    if not is_factory or call.argument(None, "device"):
        return False
    if not all(
        value.device.where is Where.DEFAULT and value.device.source is call
        for value in values(call)
    ):
        return False
    return not any(_registers(term, call) for term in local_dependants(call))


def _registers(term: Term, made: Call) -> bool:
    """Whether a call makes the tensor part of a module, which takes it along when moved."""
    if not isinstance(term, Call):
        return False
    if (
        api(term) not in tensors.PARAMETERS | {"torch.nn.Buffer"}
        and term.method != "register_buffer"
    ):
        return False
    held = (value for given in term.arguments for value in values(given.value))
    return any(value.device.source.node is made.node for value in held)


def needs_host(start: Term) -> bool:
    """Whether something made from `start` is used where only a CPU tensor will do."""
    held = start.receiver if isinstance(start, Call) and start.discarded else start
    origins = {value.device.source.node for value in values(held or start)}
    for term in dependants(start):
        given = numpy_inputs(term) + packed_lengths(term)
        if any(value.device.source.node in origins for part in given for value in values(part)):
            return True
        for found in encounters_at(term):
            if (
                found.value.device.source.node in origins
                and found.others
                and all(v.device.where is Where.CPU for v in found.others)
            ):
                return True
    return False


def may_be_moved_elsewhere(built: Call) -> bool:
    """Whether a module is handed to code, or kept where code can reach it, that may move it."""
    # Weights that are assigned afterwards bring their own device.
    for store in built.run.stores:
        holder: Term = store.target
        while isinstance(holder, Attribute) and not is_self(holder.base):
            holder = holder.base
            if built in leaves(holder, 0):
                return True
    if built.run.caller is not None:
        return any(self_attribute(store.target) for store in built.run.stores)
    for term in dependants(built, into_callees=False):
        if (
            isinstance(term, Store)
            and not isinstance(term.target, Name)
            and built in leaves(term.value)
        ):
            return True
        if isinstance(term, Call | Collection):
            given = (
                term.items if isinstance(term, Collection) else [a.value for a in term.arguments]
            )
            is_handed = any(built in leaves(part) for part in given) and not (
                isinstance(term, Call) and api(term) == "print"
            )
            is_moved = (
                isinstance(term, Call)
                and term.method in tensors.MOVES
                and term.receiver is not None
                and any(
                    v.kind is Kind.MODULE and v.device.source is built
                    for v in values(term.receiver)
                )
            )
            if is_handed or is_moved:
                return True
    return False
