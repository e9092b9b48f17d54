"""The operations that raise because one side is on the CPU and the other may be on a GPU."""

from __future__ import annotations

from dataclasses import dataclass

from devlint.devices.choices import Reach, choices
from devlint.devices.conditions import Proof, Topic, beyond, facts, guard_topics, proves
from devlint.devices.devices import ON_HOST, Where
from devlint.devices.flow import values
from devlint.devices.guards import only_under
from devlint.devices.inputs import is_network_step, is_tested_as_no_tensor
from devlint.devices.interfaces import (
    inputs_read_by_numpy,
    inputs_that_it_uploads,
    is_a_layers_work,
    is_internal,
    is_only_given_cpu_data,
    serves_a_device,
)
from devlint.devices.layers import builds_its_object
from devlint.devices.loaders import runs_in_a_loader
from devlint.devices.meetings import Encounter, Meeting, Need, Side
from devlint.devices.operations import operands_of
from devlint.devices.placeholders import is_placeholder, may_be_moved_unseen
from devlint.devices.placements import is_moved, placement_at
from devlint.devices.requirements import encounters_by_cause
from devlint.devices.targets import uses_torch
from devlint.devices.value import Kind, Value
from devlint.findings import Severity
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Name, Param, Term, shorten, written_parts
from devlint.project.classes import is_module_class, owner_of, self_class
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import only


@dataclass(frozen=True)
class Mismatch:
    encounter: Encounter
    other: Value
    """The value that may be on a GPU."""
    severity: Severity

    @property
    def value(self) -> Value:
        """The value that is on the CPU."""
        return self.encounter.value

    @property
    def cause(self) -> Term:
        """The factory, the move or the conversion that puts it there."""
        return self.value.device.source

    @property
    def operation(self) -> Term:
        return self.encounter.meeting.term

    @property
    def nearest(self) -> Encounter:
        """The encounter as the function with the operation sees it, if the cause is there too."""
        declared = self.encounter.declared
        return (
            declared if declared and declared.value.device.source is self.cause else self.encounter
        )

    @property
    def at_the_network(self) -> Encounter | None:
        """For a network that was left on the CPU: its call, and not a layer's inside it."""
        call = self.encounter.outermost
        if not isinstance(call, Call) or not call.positional:
            return None
        network = Side(call.function, values(call.function))
        left = [
            v for v in network.values if v.kind is Kind.MODULE and v.device.source is self.cause
        ]
        given = Side(call.positional[0], values(call.positional[0]))
        meeting = Meeting(call, (network, given), strict=True, is_with_a_network=True)
        return Encounter(meeting, network, left[0], given) if left else None

    @property
    def need(self) -> Need:
        return self.encounter.meeting.need

    @property
    def scenario(self) -> str:
        if self.other.device.where is Where.UNKNOWN:
            return f"if `{shorten(self.encounter.other.term.text)}` is on a GPU"
        return self.other.device.when_on_gpu()

    def place_in(self, module: Module) -> Term:
        """The operation if it is in that file, or else the file's last call on the way to it."""
        steps = (self.operation, *reversed(self.encounter.calls))
        return next(step for step in steps if step.run.module is module)


@remembered
def mismatches(module: Module) -> list[list[Mismatch]]:
    """Those of a file, grouped by their cause. In each group the errors come first."""
    groups = (filter(None, map(_judged, met)) for met in encounters_by_cause(module).values())
    ordered = (sorted(group, key=_clearest_first) for group in groups)
    return [group for group in ordered if group]


def _clearest_first(mismatch: Mismatch) -> tuple[bool, int]:
    return mismatch.severity != "error", len(mismatch.encounter.calls)


def mismatches_from(cause: Term, module: Module) -> list[Mismatch]:
    return list(filter(None, map(_judged, encounters_by_cause(module).get(cause.node, ()))))


def needs_host(start: Term) -> bool:
    """Whether something made from `start` is used where only a CPU tensor will do."""
    held = start.receiver if isinstance(start, Call) and start.discarded else start
    origins = {value.device.source.node for value in values(held or start)}
    return not origins.isdisjoint(_needed_on_the_cpu(start.run.module))


@remembered
def _needed_on_the_cpu(module: Module) -> set[object]:
    return {
        other.device.source.node
        for met in encounters_by_cause(module).values()
        for found in met
        if all(value.device.where is Where.CPU for value in found.side.values)
        for other in found.others
        if other.is_on_host
    }


@remembered
def _judged(found: Encounter) -> Mismatch | None:
    guards, others = found.guards, found.others
    if found.value.device.where not in ON_HOST or not found.refuses_host:
        return None
    if proves(guards, Proof.CPU) or only_under(found.outermost, Proof.CPU):
        return None
    if guard_topics(guards) & Topic.PLACEMENT and not proves(guards, Proof.GPU):
        return None  # The code looks at where things are.
    is_mixed = any(v.is_on_host for v in others) and not any(v.device.may_be_gpu for v in others)
    if is_mixed and found.meeting.need is Need.ONE_DEVICE:
        return None  # An input that defaults to a CPU tensor is expected there.
    judged = [
        Mismatch(found, other, severity)
        for other in others
        if (severity := _severity(other, found)) and not _goes_along(other, found)
    ]
    if not judged or _is_reported_elsewhere(found):
        return None
    if found.meeting.need is Need.ONE_DEVICE and (
        _is_moved_on_another_path(found) or is_placeholder(found) or may_be_moved_unseen(found)
    ):
        return None
    return min(judged, key=lambda each: each.severity != "error")


def _severity(other: Value, found: Encounter) -> Severity | None:
    """How certainly the code is meant to work with that value on a GPU. None if it is not."""
    device, body = other.device, found.outermost.run
    is_a_network = found.meeting.is_with_a_network and not found.is_first
    is_data = other.is_tensor or is_a_network
    if other.is_guess and not is_data:
        return None
    if device.may_be_gpu:
        is_left = found.meeting.first_decides or found.meeting.need is Need.NUMPY
        return "error" if is_data or not is_left or _is_shown_to_be_data(found.other.term) else None
    if not is_data or runs_in_a_loader(body) or _may_be_another_librarys(found):
        return None
    if device.where is Where.UNKNOWN:
        return "warning" if not found.calls and _may_be_computed(found) else None
    if device.where is not Where.SAME_AS:
        return None
    if not isinstance(device.source, Param):
        return "error"  # The code follows the device of that value.
    return _severity_of_an_input(other, found)


def _severity_of_an_input(other: Value, found: Encounter) -> Severity | None:
    param, body = other.device.source, found.outermost.run
    owner = self_class(param)
    if owner and is_module_class(owner):
        if builds_its_object(body):
            return None
        return "error" if is_a_layers_work(body) or serves_a_device(body) else "warning"
    if found.meeting.need is Need.CPU:
        # An input that is passed on as the lengths is documented to be on the CPU. The data is not.
        is_the_data = is_network_step(body) and param in list(body.params.values())[1:2]
        return "error" if is_the_data and not other.is_input else None
    is_for_numpy = found.meeting.need is not Need.ONE_DEVICE
    if not is_for_numpy and other.device.key in inputs_read_by_numpy(body):
        return None  # That conversion is the finding.
    is_on_purpose = found.value.device.where is Where.CPU and not is_for_numpy
    if (is_on_purpose and not is_a_layers_work(body)) or _converts_either_kind(found.value):
        return None
    if is_only_given_cpu_data(other):
        return None
    if param in inputs_that_it_uploads(body) or not serves_a_device(body):
        return None if is_on_purpose else "warning"
    is_direct = param.run is body and (is_a_layers_work(body) or not other.device.path)
    return "error" if is_direct and not builds_its_object(body) else "warning"


def _converts_either_kind(value: Value) -> bool:
    """A function that takes arrays as well as tensors is not meant to be given one of each."""
    made = value.made_by
    given = made.argument(0) if made else None
    if made is None or not isinstance(given, Name) or given.value is None:
        return False
    tests = (part for guard in made.guards for part in written_parts(guard.test))
    asks_for_a_list = any(qualified(part) in ("list", "tuple") for part in tests)
    return is_tested_as_no_tensor(given.value, made.guards) and not asks_for_a_list


def _is_shown_to_be_data(term: Term) -> bool:
    """Whether it was moved, or is a tensor method's result on what a network gave."""
    made = only(term, 0)
    return is_moved(term) or (
        isinstance(made, Call) and not api(made) and operands_of(made) is not None
    )


def _may_be_computed(found: Encounter) -> bool:
    """A tensor of unknown origin may come from a file, unless the code around it shows more."""
    body, term = found.outermost.run, found.other.term
    if found.meeting.need is not Need.NUMPY:
        return is_a_layers_work(body) and found.value.device.where is Where.DEFAULT
    return (
        _is_detached(term)
        or is_a_layers_work(body)
        or any(choice.gpu for choice in choices(found.outermost, Reach.CLASS))
    )


def _is_detached(term: Term) -> bool:
    return any(last_name(part) == "detach" for part in written_parts(term))


def _may_be_another_librarys(found: Encounter) -> bool:
    """TensorFlow's tensors have `numpy()` too, so something has to show that this is torch's."""
    body = found.outermost.run
    if found.meeting.need is not Need.NUMPY or uses_torch(body.module):
        return False
    owner = owner_of(body)
    return not (_is_detached(found.other.term) or (owner and is_module_class(owner)))


def _is_reported_elsewhere(found: Encounter) -> bool:
    """Whether the other file that has the cause has the finding too."""
    cause, declared = found.value.device.source, found.declared
    if cause.run.module is found.outermost.run.module:
        return False
    owner = owner_of(cause.run) if found.value.device.where is Where.DEFAULT else None
    if owner and is_module_class(owner) and builds_its_object(cause.run):
        return True  # A plain attribute of a module.
    if mismatches_from(cause, cause.run.module):
        return True
    if declared is None or is_internal(found.meeting.term.run.function):
        return False
    return declared.value.is_on_host and any(value.is_tensor for value in declared.others)


def _is_moved_on_another_path(found: Encounter) -> bool:
    """As by `if use_cuda: mask = mask.cuda()`, whose test is taken to be the right one."""
    made = found.value.made_by
    if guard_topics(found.value.device.guards) & Topic.DEVICE and not proves(
        found.guards, Proof.GPU
    ):
        return True
    return any(
        not value.is_on_host and value.has_device and (value.made_by is made or made is None)
        for value in found.side.values
        if made is not None or found.value.device.where is Where.CPU
    )


def _goes_along(other: Value, found: Encounter) -> bool:
    """Whether the other side is on a GPU only where a test shows that this one is there too."""
    device = other.device
    if proves(device.guards, Proof.CPU) or _have_the_same_devices(other, found):
        return True
    if found.meeting.need is not Need.ONE_DEVICE:
        back = (v.device for v in found.other.values if v.device.where is Where.CPU)
        if device.where is Where.SAME_AS and _is_copied_when_stored(device.source, found):
            return True
        tests = (beyond(each.guards, found.meeting.term.guards) for each in back)
        return any(
            guard_topics(each) & (Topic.DEVICE | Topic.DISTRIBUTED) for each in tests
        ) and any(
            getattr(v.device.source, "method", "") == "cpu"
            or guard_topics(v.device.guards) & Topic.PLACEMENT
            for v in found.other.values
            if v.is_on_host
        )
    tested = (fact.subject for fact in facts(device.guards) if fact.proof is Proof.GPU)
    held = [_holder(subject) for subject in tested if subject]
    made = found.other.term
    placement = placement_at(made) if isinstance(made, Call) else None
    held += (
        [placement.spec.parts[0]]
        if placement and placement.spec and placement.follows_a_tensor
        else []
    )
    return any(value.is_on_host for subject in held for value in values(subject))


def _is_copied_when_stored(given: Term, found: Encounter) -> bool:
    """A method that keeps `x.cpu() if test else x` is taken to know which inputs need the copy."""
    return given.run is not found.outermost.run and any(
        getattr(value.device.source, "method", None) == "cpu"
        and any(guard.test.run is given.run for guard in value.device.guards)
        for value in found.other.values
    )


def _have_the_same_devices(other: Value, found: Encounter) -> bool:
    """As `self.steps` and `step.to(self.steps.device)` do: each may be here or there, together."""
    mine = {value.device.key for value in found.side.values}
    return other.device.key in mine and any(value.is_on_host for value in found.others)


def _holder(subject: Term) -> Term:
    return subject.base if isinstance(subject, Attribute) and subject.name == "device" else subject
