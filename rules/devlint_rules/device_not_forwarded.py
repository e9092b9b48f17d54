"""GPU105: a device is known here but is not passed on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHOSEN,
    PER_RANK,
    PLACES_DATA,
    Attribute,
    Call,
    Draft,
    Encounter,
    Meaning,
    Module,
    Name,
    Option,
    Param,
    Rule,
    Run,
    Severity,
    Term,
    Topic,
    Where,
    api,
    attribute_stores,
    body_choices,
    callee,
    class_member,
    dependants,
    devices,
    encounters_by_omission,
    error,
    finding,
    fixes,
    guard_topics,
    inlined,
    is_current_gpu_set,
    is_guarded,
    is_imposed,
    is_none,
    is_reachable,
    is_self,
    last_name,
    leaves,
    may_have_nothing_to_move,
    mismatches_from,
    option_at,
    option_reads,
    owner_of,
    placements,
    self_attribute,
    self_class,
    serves_a_device,
    tensors,
    tested_callee,
    users,
    values,
    written_parts,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        held = _held_options(run)
        reports = (
            _check_call(call, held) if held else _meets_callers_input(call) for call in run.calls
        )
        yield from filter(None, reports)
        yield from _unused_parameter(run)


def _meets_callers_input(call: Call) -> Draft | None:
    """A helper that defaults to the GPU, and mixes that with the caller's input."""
    for found in _omitted_at(call):
        inputs = [
            v.device
            for v in found.others
            if v.is_tensor and v.device.source in call.run.params.values()
        ]
        if found.value.device.where is Where.CURRENT and inputs and not is_guarded(call):
            message = (
                f"`{last_name(call.function)}` is not given `device`, so it works on the current "
                "GPU "
                f"and raises when {inputs[0].holder} is elsewhere"
            )
            severity: Severity = "error" if serves_a_device(call.run) else "warning"
            return finding(
                severity, call, message, (found.value.device.source, "this default is used")
            )
    return None


def _omitted_at(call: Call) -> list[Encounter]:
    """Where what the callee puts on the default of its device parameter meets something."""
    return encounters_by_omission(call.run.module).get(call, [])


def _held_options(run: Run) -> dict[Meaning, Term]:
    """The device, and the switch for the GPU, that this body has at hand."""
    held: dict[Meaning, Term] = {}
    for term, option in option_reads(run):
        if option.meaning in (Meaning.DEVICE, Meaning.USE_GPU):
            held.setdefault(option.meaning, term)
    for choice in body_choices(run):
        spec = choice.placement and choice.placement.spec
        if spec and not choice.follows_a_value and isinstance(spec, Name | Attribute):
            held.setdefault(Meaning.DEVICE, spec)
    owner = owner_of(run)
    builds_a_part = any(
        self_attribute(store.target)
        and isinstance(store.value, Call)
        and last_name(store.value.function)[:1].isupper()
        for store in run.stores
    )
    if (
        owner
        and builds_a_part
        and Meaning.DEVICE not in held
        and run.function
        and run.function.name != "__init__"
        and (class_member(owner, "device") or attribute_stores(owner, "device"))
    ):
        held[Meaning.DEVICE] = next(iter(run.params.values()), run.terms[0])
    return held


def _check_call(call: Call, held: dict[Meaning, Term]) -> Draft | None:
    if (
        api(call)
        or call.has_stars
        or call.method in tensors.MOVES
        or guard_topics(call.guards) & Topic.DEVICE
    ):
        return None
    # A method of some other object is rarely in sight, and finding out means reading its class.
    if call.receiver and not isinstance(call.receiver, Name) and not _builds_own_object(call):
        return None
    target = callee(call, 1) or tested_callee(call)
    if target is None or not target.function.may_mention(r"(?i:device|cuda|gpu)\w*\s*(:[^=\n]*)?="):
        return None
    for position, param in enumerate(target.function.run.params.values()):
        option = option_at(param)
        mine = held.get(option.meaning) if option else None
        if not option or not mine or option.default is None:
            continue
        if call.argument(position - bool(target.instance), option.name) is not None:
            continue
        if effect := _effect_of_default(call, option, mine):
            called = (target.constructs or target.function).name
            chosen = "self.device" if self_class(mine) else mine.text
            message = (
                f"`{called}` is not given `{option.name}`, so {effect}, whatever `{chosen}` says"
            )
            note = (param, "its default is used")
            return error(
                call,
                message,
                note,
                fix=partial(fixes.pass_device, call, option, mine),
                claims=(*_sufferers(call),),
            )
    return None


def _effect_of_default(call: Call, option: Option, mine: Term) -> str | None:
    if _is_recursive(call):
        is_applied = any(
            mine in leaves(deciding)
            for p in placements(call.run)
            for deciding in (p.spec, *(guard.test for guard in p.call.guards))
        )
        is_mended = _is_moved(call) or any(
            isinstance(user, Call) and mine in leaves(user.argument(None, option.name))
            for user in dependants(call)
        )
        return "the nested call uses the default" if is_applied and not is_mended else None
    body = inlined(call)
    if body is None:
        return None
    default = body.params[option.name]
    if _builds_own_object(call) and isinstance(mine, Param) and not is_none(default):
        # A module that moves itself before it has any part is not tied to that device.
        is_placed = any(
            p.spec and _depends_on(p.spec, default) and not is_self(p.subject)
            for p in placements(body)
        ) and not any(
            other.method == "__init__" and other.argument(None, option.name)
            for other in call.run.calls
        )
        kept = {self_attribute(store.target) for store in call.run.stores}
        is_mended = (
            _is_moved(call)
            or not kept.isdisjoint((option.name, f"_{option.name}"))
            or any(
                other.method in tensors.MOVES and is_self(other.receiver)
                for other in call.run.calls
            )
        )
        return "it keeps its own default" if is_placed and not is_mended else None
    if option.meaning is Meaning.USE_GPU:
        obeyed = any(
            default in leaves(part)
            for c in body.calls
            if c.method == "cuda"
            for g in c.guards
            for part in written_parts(g.test)
        )
        obeyed = obeyed or _resets_own_switch(call, option, body)
        is_mended = _is_moved(call) or _is_given_again(call, mine)
        return "it keeps its own default" if obeyed and not is_mended else None
    placed = {
        device.where
        for placement in placements(body)
        if placement.role in PLACES_DATA and placement.spec and is_reachable(placement.call)
        if _depends_on(placement.spec, default) and not may_have_nothing_to_move(placement.subject)
        for device in placement.devices
    }
    if _sufferers(call):
        return "its tensors are on the CPU"
    if not placed or placed & (CHOSEN | {Where.SAME_AS, Where.UNKNOWN}):
        return None
    if placed & {Where.CURRENT, Where.INDEX}:
        is_agreed = all(d.where not in CHOSEN for d in devices(mine)) and Where.CPU in placed
        may_be_cpu = any(
            d.option and d.option.is_flag and d.option.offers_cpu for d in devices(mine)
        )
        is_per_rank = all(device.where in PER_RANK for device in devices(mine))
        may_fall_back = Where.CPU in placed and not is_per_rank
        is_pinned = not may_fall_back and not may_be_cpu and is_current_gpu_set(call)
        return None if is_agreed or is_pinned else "it works on the default GPU"
    return None


def _resets_own_switch(call: Call, option: Option, body: Run) -> bool:
    """Whether a method of the same object overwrites the switch that the caller has just kept."""

    def keeps(run: Run, before: int) -> bool:
        return any(
            self_attribute(store.target) == last_name(store.value) == option.name
            for store in run.stores
            if store.order < before and not store.guards
        )

    return is_self(call.receiver) and keeps(call.run, call.order) and keeps(body, len(body.terms))


def _builds_own_object(call: Call) -> bool:
    """`cls(...)` or `super().__init__(...)`."""
    is_base = isinstance(call.receiver, Call) and api(call.receiver) == "super"
    target = callee(call) if is_self(call.function) else None
    return (is_base and call.method == "__init__") or bool(target and target.constructs)


def _is_recursive(call: Call) -> bool:
    target = callee(call) or tested_callee(call)
    return target is not None and target.function is call.run.function


def _depends_on(spec: Term, default: Term) -> bool:
    pending, seen = [spec], {spec}
    for term in pending:
        fresh = [
            part
            for part in term.parts
            if part not in seen and (part.run is spec.run or part is default)
        ]
        seen.update(fresh)
        pending += fresh
    return default in seen


def _is_moved(call: Call) -> bool:
    return any(
        isinstance(user, Call) and user.method in tensors.MOVES for user in dependants(call, 8)
    )


def _is_given_again(call: Call, mine: Term) -> bool:
    """Whether the result goes through the same helper once more, this time with the switch."""
    return any(
        isinstance(later, Call)
        and later.function.text == call.function.text
        and any(last_name(given.value) == last_name(mine) for given in later.arguments)
        for later in dependants(call)
    )


def _sufferers(call: Call) -> list[Term]:
    """The operations that raise because the callee worked on the CPU."""
    module = call.run.module
    causes = dict.fromkeys(found.value.device.source for found in _omitted_at(call))
    return [
        mismatch.place_in(module)
        for cause in causes
        for mismatch in mismatches_from(cause, module)
        if mismatch.encounter in _omitted_at(call)
    ]


def _unused_parameter(run: Run) -> Iterator[Draft]:
    param, function = run.params.get("device"), run.function
    if param is None or function is None or users(param) or run.nested or function.decorators:
        return
    if any(
        api(call) in ("locals", "vars") or call.method == "save_hyperparameters"
        for call in run.calls
    ):
        return
    made = [
        value.device.source
        for result in run.returns
        for value in values(result)
        if value.device.where is Where.DEFAULT and value.device.source.run is run
    ]
    if made and not is_imposed(function):
        message = "`device` is never used, so the result is on the CPU whatever the caller asks for"
        yield error(
            param,
            message,
            (made[0], "this is made on the CPU"),
            fix=partial(fixes.use_device_parameter, made),
            claims=(
                *made,
                *(
                    m.place_in(run.module)
                    for call in made
                    for m in mismatches_from(call, run.module)
                ),
            ),
        )


RULE = Rule(
    code="GPU105",
    name="device-not-forwarded",
    summary="A device is known here but is not passed on",
    explanation="""\
The caller has a device, or a switch for the GPU, and the callee has a parameter for it, but the
call leaves that parameter to its default. The callee then works on the CPU or on the default GPU,
whatever the user chose.

A CPU default is reported only if what the callee puts there then meets a tensor or a network that
may be on a GPU, or if a recursive call drops the device. A default that the callee replaces by
something from its other arguments is fine.

A `device` parameter that is never used is reported too, if the function returns something that it
made on the CPU and no base class or callback imposes the signature.
""",
    fix="""\
Passes the device. That is safe for a plain function that only places values with it, if one of
them always meets a value on that device. For a method it is unsafe, as an override may lack the
keyword.
""",
    bad="""\
import torch


def ramp(steps, device="cpu"):
    return torch.arange(steps, device=device)


def weigh(rewards, device):
    return torch.tensor([*rewards], device=device) * ramp(len(rewards))
""",
    good="""\
import torch


def ramp(steps, device="cpu"):
    return torch.arange(steps, device=device)


def weigh(rewards, device):
    return torch.tensor([*rewards], device=device) * ramp(len(rewards), device=device)
""",
    check=check,
    precedence=35,
)
