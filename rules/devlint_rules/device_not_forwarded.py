"""GPU105: a device is known here but is not passed on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHOSEN,
    MAY_BE_GPU,
    ON_HOST,
    PER_RANK,
    PLACES_DATA,
    Attribute,
    Call,
    Const,
    Kind,
    Meaning,
    Module,
    Name,
    Option,
    Param,
    Repair,
    Report,
    Rule,
    Run,
    Term,
    Topic,
    Where,
    add_argument,
    api,
    arguments_for,
    attribute_reads,
    attribute_stores,
    body_choices,
    callee,
    clashes,
    class_member,
    constant,
    devices,
    encounters_at,
    entries,
    guard_topics,
    inlined,
    is_bound,
    is_guarded,
    is_imposed,
    is_module_class,
    is_never_varied,
    is_none,
    is_reachable,
    is_self,
    is_steered,
    last_name,
    leaves,
    local_dependants,
    may_have_nothing_to_move,
    means_the_same,
    option_at,
    option_reads,
    owner_of,
    place_on,
    placements,
    safe,
    self_attribute,
    self_class,
    source,
    stored_in,
    tensors,
    tested_callee,
    users,
    values,
    written_parts,
)

_HAS_A_DEVICE = (
    r"(?:\(|,\s*|self\.|args\.|opts?\.|cfg\.|config\.)_?"
    r"(?:device\b(?!=[\w.]+\.device)|use_(?:cuda|gpu)|cuda\b)|torch\.device\(|\[.device|--device"
)
_GPU_DEFAULT = r"""def \w+\([^)]*device ?= ?["']cuda"""


def check(module: Module) -> Iterator[Report]:
    builds = (
        module.runs(r"self\.\w+ = [A-Z]\w+\(")
        if module.may_mention(("self.device", "def device("))
        else []
    )
    for run in dict.fromkeys(
        module.runs(_HAS_A_DEVICE)
        + [r for r in builds if r.function and r.function.name != "__init__"]
    ):
        held = _held_options(run)
        for call in run.calls if held else ():
            if report := _check_call(call, held):
                yield report
        yield from _unused_parameter(run)
    for run in module.runs() if module.may_match(_GPU_DEFAULT) else ():
        yield from filter(
            None, (_meets_callers_input(call) for call in run.calls if not _held_options(run))
        )


def _meets_callers_input(call: Call) -> Report | None:
    """A helper of this file that defaults to the GPU, and mixes that with the caller's input."""
    target = callee(call) if isinstance(call.function, Name) and not call.has_stars else None
    if target is None or target.function.module is not call.run.module or is_guarded(call):
        return None
    param = target.function.run.params.get("device")
    body = inlined(call)
    default = body.params.get("device") if body else None
    if (
        not body
        or not param
        or not default
        or default.run is call.run
        or constant(default) != "cuda"
    ):
        return None
    bodies = [body, *filter(None, map(inlined, body.calls))]
    for found in (found for run in bodies for term in run.calls for found in encounters_at(term)):
        inputs = [
            v.device
            for v in found.others
            if v.device.source in call.run.params.values() and v.is_tensor
        ]
        if found.value.device.source is default and inputs:
            message = (
                f"`{target.function.name}` is not given `device`, so it works on the current GPU "
                f"and raises when `{inputs[0].source.text}` is elsewhere"
            )
            return Report(call, "error", message, ((param, "its default is used"),))
    return None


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


def _check_call(call: Call, held: dict[Meaning, Term]) -> Report | None:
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
        if all(map(is_never_varied, devices(mine))):
            continue
        if not _keeps_the_same_default(mine, option) and (
            effect := _effect_of_default(call, option, mine)
        ):
            called = (target.constructs or target.function).name
            chosen = "self.device" if self_class(mine) else mine.text
            message = (
                f"`{called}` is not given `{option.name}`, so {effect}, whatever `{chosen}` says"
            )
            note = (param, "its default is used")
            return Report(
                call,
                "error",
                message,
                (note,),
                partial(_pass_it, call, option, mine),
                (*_sufferers(call),),
            )
    return None


def _keeps_the_same_default(mine: Term, theirs: Option) -> bool:
    """Whether the program never overrides a default that the callee has too."""
    if not isinstance(mine, Param) or mine.default is None or theirs.default is None:
        return False
    is_same = "".join(mine.default.text.split()) == "".join(theirs.default.text.split())
    outside = [use for use in entries(mine.run) if use.call.run is not mine.run] if is_same else []
    return (
        bool(outside)
        and not any(use.call.has_stars for use in outside)
        and all(
            isinstance(given, Const) and given.value == constant(mine.default)
            for given in arguments_for(mine)
        )
    )


def _effect_of_default(call: Call, option: Option, mine: Term) -> str | None:
    if _is_recursive(call):
        is_applied = any(
            mine in leaves(deciding)
            for p in placements(call.run)
            for deciding in (p.spec, *(guard.test for guard in p.call.guards))
        )
        is_mended = _is_moved(call) or any(
            isinstance(user, Call) and mine in leaves(user.argument(None, option.name))
            for user in local_dependants(call)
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
    if not placed and _keeps_the_cpu(call, option):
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
        is_pinned = not may_fall_back and not may_be_cpu and is_steered(call)
        return None if is_agreed or is_pinned else "it works on the default GPU"
    if not _is_moved(call) and _sufferers(call):
        return "its result is on the CPU"
    if not _is_moved(call) and _holds_tensors_that_meet(call, option):
        return "its tensors are on the CPU"
    if _is_a_network_left_behind(call):
        return "its network is on the CPU"
    return "it feeds the network from the CPU" if _networks_fed(call, option) else None


def _resets_own_switch(call: Call, option: Option, body: Run) -> bool:
    """Whether a method of the same object overwrites the switch that the caller has just kept."""

    def keeps(run: Run, before: int) -> bool:
        return any(
            self_attribute(store.target) == last_name(store.value) == option.name
            for store in run.stores
            if store.order < before and not store.guards
        )

    return is_self(call.receiver) and keeps(call.run, call.order) and keeps(body, len(body.terms))


def _is_a_network_left_behind(call: Call) -> bool:
    """Whether a plain object keeps the result, never moves it, and calls it on its own device."""
    owner, kept = owner_of(call.run), list(map(self_attribute, stored_in(call)))
    if not owner or is_module_class(owner) or len(kept) != 1 or not kept[0]:
        return False
    is_on_host = all(v.kind is Kind.MODULE and v.device.where in ON_HOST for v in values(call))
    later = [user for read in attribute_reads(owner, kept[0]) for user in users(read)]
    fed = [user.argument(0) for user in later if isinstance(user, Call)]
    return (
        is_on_host
        and len(attribute_stores(owner, kept[0])) == 1
        and not any(last_name(user) in tensors.MOVES for user in later)
        and bool(fed)
        and all(term and all(v.device.where in CHOSEN for v in values(term)) for term in fed)
    )


def _keeps_the_cpu(call: Call, option: Option) -> bool:
    """Whether a constructor only saves the CPU as its device, for other methods to use."""
    is_cpu = option.default is not None and all(
        d.where is Where.CPU for d in devices(option.default)
    )
    return is_cpu and not _is_moved(call) and _holds_tensors_that_meet(call, option)


def _networks_fed(call: Call, option: Option) -> list[Call]:
    """The callee's calls that give what is on the default device to a network moved elsewhere."""
    body = inlined(call)
    return [
        step
        for step in (body.calls if body else ())
        if not step.method and _is_placed_by(step.argument(0), step.run.params[option.name])
        if all(value.device.where in CHOSEN for value in values(step.function))
    ]


def _is_placed_by(given: Term | None, default: Term) -> bool:
    return given is not None and all(
        value.device.source in written_parts(default) for value in values(given)
    )


def _holds_tensors_that_meet(call: Call, option: Option) -> bool:
    """Whether what a new object keeps on its own device meets something on the caller's."""
    owner, later = owner_of(call.run), local_dependants(call)
    kept = set(map(self_attribute, stored_in(call)))
    reads = [read for name in kept if owner and name for read in attribute_reads(owner, name)]
    return any(
        found.value.device.source is option.term
        and found.refuses_host
        and any(
            other.device.where in MAY_BE_GPU and other.device.source is not option.term
            for other in found.others
        )
        for term in (*later, *(t for read in reads for t in local_dependants(read)))
        for found in encounters_at(term)
    )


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
        isinstance(user, Call) and user.method in tensors.MOVES
        for user in local_dependants(call)[:8]
    )


def _is_given_again(call: Call, mine: Term) -> bool:
    """Whether the result goes through the same helper once more, this time with the switch."""
    return any(
        isinstance(later, Call)
        and later.function.text == call.function.text
        and any(last_name(given.value) == last_name(mine) for given in later.arguments)
        for later in local_dependants(call)
    )


def _sufferers(call: Call) -> list[Term]:
    """The operations that raise because the result is on the CPU."""
    return [
        found.meeting.term
        for value in values(call)
        if value.device.where in ON_HOST
        for clash in clashes(call, value.device)
        if (found := clash.encounter)
    ]


def _pass_it(call: Call, option: Option, mine: Term) -> Repair | None:
    if self_class(mine):
        return None
    if isinstance(mine, Param):
        text = mine.name if is_bound(call.point.lookup(mine.name)) else None
    else:
        text = source(mine) if means_the_same(mine, call) else None
    if text is None:
        return None
    return Repair(
        f"pass `{option.name}={text}`",
        add_argument(call, f"{option.name}={text}"),
        safe.forwarded_device(call, option.name, text),
    )


def _unused_parameter(run: Run) -> Iterator[Report]:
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
        yield Report(
            param,
            "error",
            message,
            ((made[0], "this is made on the CPU"),),
            partial(_use_it, made),
            (*made, *(c.encounter.meeting.term for call in made for c in clashes(call))),
        )


def _use_it(made: list[Term]) -> Repair | None:
    edits = [place_on(call, "device") if isinstance(call, Call) else None for call in made]
    splices = tuple(splice for each in edits for splice in each or ())
    return Repair("use `device`", splices) if all(edits) else None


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
    needs=("device", "cuda", "gpu"),
    precedence=35,
)
