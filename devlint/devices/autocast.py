"""Autocast regions and gradient scalers for CUDA, in code that may work on another kind."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from devlint.devices.choices import Reach, choices
from devlint.devices.conditions import Proof, Topic, compatible, facts, guard_topics, topics
from devlint.devices.contradictions import cpu_choices
from devlint.devices.devices import Where
from devlint.devices.guards import is_a_gpu_test, only_under
from devlint.devices.inputs import is_network_step
from devlint.devices.kinds import other_kinds
from devlint.devices.placements import PLACES_DATA, Role, placements
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Guard, Guards, Run, Term
from devlint.project.callers import ancestry
from devlint.project.classes import is_self
from devlint.project.names import api, last_name
from devlint.project.resolve import bound, constant
from devlint.torch_api import precision
from devlint.torch_api.signatures import METHODS
from devlint.torch_api.words import Meaning

_ASKS_FOR_THE_KIND = Topic.HARDWARE | Topic.OPTION | Topic.PLACEMENT


class CudaPrecision(NamedTuple):
    call: Call
    kind: Term | None
    """The argument that says "cuda", if there is one."""
    is_a_scaler: bool
    enabled: Term | None
    inside: Term
    """The call; or for a decorator, a term of the function that it is on."""

    @property
    def only_disables(self) -> bool:
        return getattr(self.enabled, "value", None) is False


def cuda_precisions(module: Module) -> Iterator[CudaPrecision]:
    if "autocast" not in module.syntax.text and "GradScaler" not in module.syntax.text:
        return
    for call in module.calls("autocast|GradScaler"):
        name = api(call)
        is_a_scaler = name in precision.SCALERS | precision.CUDA_SCALERS
        if name in precision.CUDA_AUTOCASTS | precision.CUDA_SCALERS:
            kind, position = None, 4 if is_a_scaler else 0
        elif name in precision.AUTOCASTS | precision.SCALERS:
            kind = call.argument(0, "device" if is_a_scaler else "device_type")
            position = 5 if is_a_scaler else 2
            if constant(kind) != "cuda" and (kind or call.has_stars):
                continue
        else:
            continue
        found = CudaPrecision(
            call, kind, is_a_scaler, call.argument(position, "enabled"), _inside(call)
        )
        is_idle = found.only_disables and (is_a_scaler or not _has_a_product(found))
        if not (is_idle or _is_for_cuda_alone(found) or _has_a_counterpart(found)):
            yield found


def _has_a_product(found: CudaPrecision) -> bool:
    """Autocast narrows only products and convolutions, which any layer or helper may hold."""
    run, is_a_decorator = found.inside.run, found.inside is not found.call
    region = (t for t in run.terms if is_a_decorator or found.call in t.point.contexts)
    return any(
        _may_multiply(term) if isinstance(term, Call) else getattr(term, "operator", "") == "@"
        for term in region
    )


def _may_multiply(call: Call) -> bool:
    is_known = api(call) or (call.method in METHODS and not is_self(call.receiver))
    return not is_known or bool(precision.NARROWED.fullmatch(last_name(call.function)))


def _has_a_counterpart(found: CudaPrecision) -> bool:
    """Whether it stands beside one for another kind, or in its place for an older torch."""
    call, general = found.call, precision.SCALERS if found.is_a_scaler else precision.AUTOCASTS
    return any(
        other.point.statement is call.point.statement
        or other.point.in_try != call.point.in_try
        or other.point.in_handler != call.point.in_handler
        or not compatible(other.guards, call.guards)
        for other in call.run.calls
        if api(other) in general or precision.OF_OTHER_KINDS.fullmatch(api(other))
        if constant(other.argument(0, "device" if found.is_a_scaler else "device_type")) != "cuda"
        if other is not call and (other.arguments or api(other) not in general)
    )


def _inside(call: Call) -> Term:
    defined = call.run.nested if call.run.function else call.run.module.functions
    bodies = (function.run for function in defined if call in function.decorators)
    return next((run.terms[0] for run in bodies if run.terms), call)


def _is_for_cuda_alone(found: CudaPrecision) -> bool:
    """Whether a test of the device decides that it is reached, or that it is enabled."""
    call, enabled = found.call, found.enabled
    if _tests_the_kind(call.guards) or is_a_gpu_test(found.inside.run):
        return True
    if enabled and topics(enabled) & _ASKS_FOR_THE_KIND:
        return True
    if enabled and any(_tests_the_kind(way.guards) for way in bound(enabled)):
        return True
    is_switched = enabled and any(f.proof is Proof.GPU for f in facts((Guard(enabled, True),)))
    return bool(is_switched) or only_under(found.inside, Proof.GPU)


def _tests_the_kind(guards: Guards) -> bool:
    return bool(guard_topics(guards) & _ASKS_FOR_THE_KIND)


def on_another_kind(found: CudaPrecision) -> tuple[str, Term] | None:
    """When the work is not on CUDA, and what shows that."""
    at = found.inside
    if any(map(_needs_cuda, {at.run, *(use.call.run for use in ancestry(at.run))})):
        return None
    for kind, term in other_kinds(at.run.module):
        return f"on {kind}", term
    for choice in choices(at):
        gpu = choice.gpu
        if gpu and gpu.where is Where.OPTION and not gpu.is_gpu and gpu.option:
            if gpu.option.meaning is Meaning.DEVICE and gpu.option.type != "int":
                return f"when {gpu.option.label} is another kind of device", choice.term
        elif gpu and choice.follows_a_value and choice.reach is Reach.BODY:
            return f"when {gpu.holder} is on another kind of device", choice.term
    for choice in cpu_choices(at):
        return choice.cpu, choice.term
    if is_network_step(at.run) and not any(map(_needs_cuda, at.run.module.bodies)):
        inputs = list(at.run.params.values())[1:]
        return ("for an input on another kind of device", inputs[0]) if inputs else None
    return None


def _needs_cuda(run: Run) -> bool:
    return any(
        placement.devices
        and all(device.is_gpu for device in placement.devices)
        and all(guard.by_exit or not topics(guard.test) for guard in placement.call.guards)
        for placement in placements(run)
        if placement.role in PLACES_DATA | {Role.PIN}
    )
