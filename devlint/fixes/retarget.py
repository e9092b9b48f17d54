"""Fixes that send a placement to another device."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from devlint.devices.choices import Choice
from devlint.devices.conditions import Proof, proves
from devlint.devices.contradictions import on_another_gpu, on_the_cpu
from devlint.devices.devices import CHOSEN, PER_RANK, Where
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.options import is_tested
from devlint.devices.placements import Placement, Role, placements
from devlint.devices.targets import Target, is_staged_for_collective
from devlint.devices.value import Kind
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import (
    add_argument,
    before,
    edit,
    is_in_an_f_string,
    quoted_for,
    rename_method,
    replace,
    replace_method_call,
    source,
    span,
    spell,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.in_scope import devices_in_scope
from devlint.fixes.partners import partners
from devlint.fixes.ranks import local_rank_variable
from devlint.fixes.sources import device_texts, from_choice, from_switches
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Collection, Const, Run, Term, path_of, written_parts
from devlint.ir.uses import dependants
from devlint.project.classes import is_module_class, method_of, outside_bases
from devlint.project.names import api, imported_paths, last_name, qualified
from devlint.project.resolve import class_of, leaves
from devlint.torch_api import cuda
from devlint.torch_api.words import Meaning


def send(placement: Placement, device: DeviceText) -> tuple[Edit, ...] | None:
    """The edits that make one placement use `device`."""
    call = placement.call
    if call.method == "cuda":
        return _send_cuda_call(placement, device)
    if placement.spec is not None:
        refuses_cpu = placement.role in (Role.PIN, Role.BLOCK, Role.QUERY, Role.PARALLEL)
        if (placement.role is Role.LOAD and device.is_index) or (refuses_cpu and device.may_be_cpu):
            return None
        if api(call) in cuda.CUDA_TYPES or (placement.role is Role.HAND_ON and device.is_index):
            return None
        spec = placement.spec
        if isinstance(spec, Collection):
            return (replace(spec.items[0], device.text),) if len(spec.items) == 1 else None
        return (replace(spec, device.text),)
    return _send_legacy_type(placement, device)


def _send_cuda_call(placement: Placement, device: DeviceText) -> tuple[Edit, ...] | None:
    call = placement.call
    if not has_to_method(call.receiver):
        return None
    method = "cuda" if device.is_index and not device.may_be_cpu else "to"
    # Argument by argument, so that the comments between them survive.
    if placement.spec is not None:
        given = (replace(placement.spec, device.text),)
    elif call.arguments:
        start = span(call, call.arguments[0].node)[0]
        given = (edit(placement.call.run.module, start, start, f"{device.text}, "),)
    else:
        given = (
            edit(placement.call.run.module, span(call)[1] - 1, span(call)[1] - 1, device.text),
        )
    # `.to(0, True)` would read 0 as a tensor, so `non_blocking` has to be named.
    named = [before(term, "non_blocking=") for term in call.positional[1:2]]
    return (rename_method(call, method), *given, *named)


def has_to_method(receiver: Term | None) -> bool:
    """Some classes that are neither tensors nor modules define a `cuda` of their own."""
    if receiver is None or all(v.is_tensor or v.kind is Kind.MODULE for v in values(receiver)):
        return True
    if defined := class_of(receiver):
        return _has_to(defined)
    return _every_class_with_cuda_has_to(receiver.run.module)


@remembered
def _every_class_with_cuda_has_to(module: Module) -> bool:
    imported = (path for _, path in imported_paths(module))
    paths = [module.path, *(p for p in imported if module.project.has(p, r"def cuda\("))]
    return all(
        _has_to(function.owner)
        for path in paths
        for run in module.project.module(path, module).runs(named="cuda")
        if (function := run.function) and function.owner
    )


def _has_to(defined: Class) -> bool:
    is_inherited = is_module_class(defined) or (
        bool(outside_bases(defined)) and not method_of(defined, "cuda")
    )
    return is_inherited or method_of(defined, "to") is not None


def _send_legacy_type(placement: Placement, device: DeviceText) -> tuple[Edit, ...] | None:
    call = placement.call
    kind = call.function if placement.role is Role.CREATE else call.argument(0)
    name = str(kind.value) if isinstance(kind, Const) else qualified(kind)
    torch = spell(call, "torch")
    if name not in cuda.CUDA_TYPES or torch is None or kind is None:
        return None
    short = name.rpartition(".")[2]
    dtype = f"dtype={torch[0]}.{cuda.LEGACY_TYPES[short]}"
    if placement.role is Role.MOVE:
        edit = replace_method_call(call, f"to(device={device.text}, {dtype})")
        return (edit, *torch[1]) if len(call.arguments) == 1 else None
    given = call.positional
    if len(given) != len(call.arguments) or not given:
        return None
    if len(given) == 1 and isinstance(given[0], Collection) and given[0].kind == "list":
        factory = "tensor"
    elif len(given) > 1 or all(
        (isinstance(leaf, Const) and leaf.run is call.run and isinstance(leaf.value, int))
        or getattr(leaf, "method", getattr(leaf, "name", "")) in ("size", "shape")
        for leaf in leaves(given[0])
    ):
        factory = "empty"
    else:
        return None  # One argument may be the data or a size.
    return (
        replace(kind, f"{torch[0]}.{factory}"),
        *add_argument(call, f"{dtype}, device={device.text}"),
        *torch[1],
    )


def use_chosen_device(target: Target, met: list[Encounter], chosen: Iterable[Choice]) -> Fix | None:
    """Send what a literal or a bare `.cuda()` places to the device that the program chose."""
    chosen = list(chosen)
    fix = _fix_alone(target, met, chosen)
    for partner in partners(target, chosen) if fix else ():
        clash = on_another_gpu(partner) or on_the_cpu(partner)
        if clash is None or _fix_alone(partner, clash.met, clash.chosen) is None:
            return None  # Moving one side alone would part the two.
    return fix


def _is_parked_later(placement: Placement) -> bool:
    """Whether the same variable goes on to a chosen device, which is then not where it works."""
    later = set(dependants(placement.call))
    name = path_of(placement.subject or placement.call)
    return name is not None and any(
        other.subject in later
        and other.subject is not None
        and path_of(other.subject) == name
        and any(device.where in CHOSEN for device in other.devices)
        for other in placements(placement.call.run)
    )


def _is_asserted_on(placed: Call) -> bool:
    """Whether a check looks at the value's device, which is then the point of the code."""
    return not _checked_devices(placed.run).isdisjoint(dependants(placed))


@remembered
def _checked_devices(run: Run) -> set[Term]:
    asked = [guard.test for guard in run.raising]
    asked += [call for call in run.calls if last_name(call.function).startswith("assert")]
    return {
        part
        for check in asked
        for part in written_parts(check)
        if isinstance(part, Attribute) and part.name in ("is_cuda", "device", "get_device")
    }


def _fix_alone(target: Target, met: list[Encounter], chosen: list[Choice]) -> Fix | None:
    site = target.site
    written = [
        p
        for p, _ in target.uses
        if p.call.run is site.run and (p.call is site or (p.spec and site in written_parts(p.spec)))
    ]
    if not written:
        return _fix_beside_a_fallback(target, chosen)
    placement = max(written, key=lambda found: found.call.order)
    if len(placement.devices) > 1:
        return _fix_beside_a_fallback(target, chosen)
    if _is_parked_later(placement) or _is_asserted_on(placement.call):
        return None
    needs_a_gpu = is_staged_for_collective(placement.call) and not met
    texts = (
        *device_texts(placement.call, met, chosen),
        *_own_gpu(target, chosen),
        *devices_in_scope(placement.call),
        *from_switches(placement.call, chosen if target.where is Where.CURRENT else []),
    )
    unsafe = None
    for device in dict.fromkeys(text for text, _ in texts):
        if needs_a_gpu and (device.may_be_cpu or target.where is not Where.INDEX):
            continue
        subject = placement.subject
        if subject is not None and device.text == f"{source(subject)}.device":
            continue  # Callers may rely on this move of their input.
        if device.may_be_none and device.may_be_cpu and target.where is Where.CURRENT:
            # `.to(None)` would leave the value where it is.
            text = quoted_for(placement.call, f'"cuda" if {device.text} is None else {device.text}')
            device = DeviceText(text, certain=False, imports=device.imports)
        edits = (
            _rename(placement, device) if placement.role is Role.NAME else send(placement, device)
        )
        if edits:
            form = safe.sent_to_chosen(target, placement, device, met)
            fix = make_fix(f"use `{device.text}`", (*edits, *device.imports), form)
            if form:
                return fix
            unsafe = unsafe or fix
    return unsafe


def _fix_beside_a_fallback(target: Target, chosen: list[Choice]) -> Fix | None:
    """In `"cuda:0" if is_available() else "cpu"`, put an ignored flag in the literal's place."""
    site = target.site
    is_text = isinstance(site, Const) and isinstance(site.value, str)
    if not is_text or not proves(site.guards, Proof.GPU) or is_in_an_f_string(site):
        return None
    for choice in chosen:
        flag = choice.gpu.option if choice.gpu and not choice.placement else None
        device = from_choice(choice, site) if flag else None
        if flag is None or device is None or not device.certain or is_tested(flag, site):
            continue
        if flag.meaning not in (Meaning.INDEX, Meaning.DEVICE) or (
            flag.type == "int" and not device.is_index
        ):
            continue
        quote = source(site)[-1]
        text = f"f{quote}cuda:{{{device.text}}}{quote}" if device.is_index else device.text
        form = safe.sent_to_flag(target, flag, device)
        return make_fix(f"use `{device.text}`", (replace(site, text),), form)
    return None


def _own_gpu(target: Target, chosen: list[Choice]) -> Iterator[tuple[DeviceText, None]]:
    """The local rank for a literal. A launcher may show each rank only one GPU, so it is unsafe."""
    is_worker = any(choice.gpu and choice.gpu.where in PER_RANK for choice in chosen)
    if is_worker and target.where is Where.INDEX and (name := local_rank_variable(target.site)):
        yield DeviceText(name, certain=False, is_index=True, may_be_cpu=False), None


def _rename(placement: Placement, device: DeviceText) -> tuple[Edit, ...]:
    """A `torch.device(...)` has to stay one, since its attributes may be read."""
    call = placement.call
    inside = f'"cuda", {device.text}' if device.is_index else device.text
    return (
        edit(
            placement.call.run.module,
            span(call)[0],
            span(call)[1],
            f"{source(call.function)}({inside})",
        ),
    )
