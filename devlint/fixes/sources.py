"""Where a fix gets its device from: an expression that is certainly bound and a device."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from devlint.devices.choices import Choice, Reach, choices
from devlint.devices.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.devices.meetings import Encounter
from devlint.devices.options import Option, fields, holder_of, option_at, option_reads
from devlint.devices.placements import Role
from devlint.fixes.device_text import DeviceText, describe_spec, is_stale_on_module
from devlint.fixes.edits import add_import, quoted_for, source, visible_value
from devlint.fixes.operand_device import from_operand
from devlint.fixes.scope import (
    attribute_is_ready,
    bound_before_any_call,
    held_beside,
    is_bound,
    means_the_same,
    unchanged,
)
from devlint.ir.definitions import Class
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Element,
    Guard,
    Imported,
    Item,
    Name,
    Param,
    Store,
    Term,
    path_of,
    written_parts,
)
from devlint.ir.uses import dependants
from devlint.project.callers import arguments_for
from devlint.project.classes import (
    attribute_stores,
    method_runs,
    owner_of,
    self_attribute,
)
from devlint.project.names import definition_of, last_name
from devlint.project.resolve import alternatives, constant, leaves
from devlint.torch_api import tensors
from devlint.torch_api.words import Meaning, meaning_of


def from_choice(choice: Choice, at: Term) -> DeviceText | None:
    """The device that a choice uses, as it can be written beside `at`."""
    placement = choice.placement
    if choice.holder:
        return _from_variable(choice.holder, at)
    if placement is None:
        param = choice.term
        usable = (
            isinstance(param, Param)
            and param.run is at.run
            and unchanged(at.point.lookup(param.name)) is param
        )
        option = option_at(param) if usable else None
        if option is None or option.meaning is Meaning.LIST:
            return _from_flag(choice, at)
        return describe_spec(param, option.name)
    spec = placement.spec
    if spec is None or placement.role is Role.PARALLEL or isinstance(spec, Collection):
        return None
    for holder in _holders(spec) if placement.role is Role.NAME else ():
        if named := _from_holder(holder, spec, at):
            return named
    if placement.role is Role.NAME and any(
        d.source is at or d.source in written_parts(at) for d in placement.devices
    ):
        return None
    written = spec if means_the_same(spec, at) else _saved_copy(spec, at)
    if isinstance(spec, Const):
        return None
    if written is None:
        # A caller's `args.device`, where the callee is given `args` too.
        is_plain = len(placement.devices) == 1 and not spec.guards and spec.run is not at.run
        option = placement.devices[0].option if is_plain else None
        assigned = {last_name(s.target) for s in spec.run.stores if not isinstance(s.target, Name)}
        flag = _from_flag(choice, at) if option and option.name not in assigned else None
        return flag or _from_saved_settings(spec, at)
    gpu_only = placement.gpu_only or placement.role in (Role.PIN, Role.BLOCK)
    text = describe_spec(written, source(written), gpu_only=gpu_only)
    # Behind `if gpu >= 0:` the option names a GPU; elsewhere it may not.
    is_tested = guard_topics(beyond(spec.guards, at.guards)) & Topic.OPTION
    if is_tested and any(_starts_negative(device.option) for device in placement.devices):
        return None
    return replace(text, certain=False) if is_tested else text


def _from_variable(holder: Store, at: Term) -> DeviceText | None:
    name, attribute = path_of(holder.target), self_attribute(holder.target)
    is_shadowing = name in at.run.params and isinstance(holder.value, Item | Element)
    if name is None or is_shadowing or holder in dependants(at, 8):
        return None
    held = at.point.lookup(name) if holder.run is at.run else held_beside(at, name)
    if held and is_bound(held) and held.run is holder.run:
        is_ready = held.run is at.run or bound_before_any_call(held, at)
        return describe_spec(holder.target if attribute else held, name) if is_ready else None
    is_kept = attribute and holder.run is not at.run and attribute_is_ready(attribute, holder, at)
    return describe_spec(holder.target, name) if is_kept and held_beside(at, "self") else None


def _starts_negative(option: Option | None) -> bool:
    default = constant(option.default) if option else None
    return isinstance(default, int) and default < 0


def _from_saved_settings(spec: Term, at: Term) -> DeviceText | None:
    """`self.config.device` for a constructor's `config.device`, which may have changed since."""
    holder = holder_of(spec) if isinstance(spec, Attribute | Item) and path_of(spec) else None
    saved = _saved_copy(holder, at) if isinstance(holder, Name) else None
    if holder is None or saved is None or "\n" in source(spec):
        return None
    text = source(saved) + source(spec).removeprefix(source(holder))
    return replace(describe_spec(spec, text), certain=False)


def from_switches(at: Term, chosen: list[Choice]) -> Iterator[tuple[DeviceText, Choice]]:
    """The device in a program that has only `if use_cuda:` around its moves."""
    for choice in chosen:
        switch = choice.switch
        if choice.gpu or switch is None or not means_the_same(switch, at):
            continue
        if isinstance(switch, Name | Attribute | Item) and proves(
            (Guard(switch, True),), Proof.GPU
        ):
            text = quoted_for(at, f'"cuda" if {source(switch)} else "cpu"')
            yield DeviceText(text, certain=False), choice


def _from_holder(holder: Store, spec: Term, at: Term) -> DeviceText | None:
    """The variable or attribute that a `torch.device(...)` was assigned to."""
    name = path_of(holder.target)
    if name is None:
        return None
    held = at.point.lookup(name) if holder.run is at.run else held_beside(at, name)
    if (
        held is not None
        and is_bound(held)
        and any(a.term is spec for a in alternatives(held))
        and (held.run is at.run or bound_before_any_call(held, at))
    ):
        return describe_spec(held, name)
    attribute = self_attribute(holder.target)
    if attribute and holder.run is not at.run and attribute_is_ready(attribute, holder, at):
        return describe_spec(holder.target, name)
    return None


def _saved_copy(spec: Term, at: Term) -> Term | None:
    """The attribute in which another method of the class keeps the value of `spec`."""
    owner = owner_of(at.run)
    if owner is None or owner is not owner_of(spec.run) or spec.run is at.run:
        return None
    for store in spec.run.stores:
        name = self_attribute(store.target)
        if (
            name
            and not store.guards
            and not is_stale_on_module(store.target)
            and set(leaves(store.value)) == set(leaves(spec))
            and len(attribute_stores(owner, name)) == 1
            and visible_value(at, "self")
            and attribute_is_ready(name, store, at)
        ):
            return store.target
    return None


@remembered
def _holders(spec: Term) -> list[Store]:
    return [
        store
        for store in spec.run.stores
        if any(a.term is spec for a in alternatives(store.value, 0))
    ]


def _from_flag(choice: Choice, at: Term) -> DeviceText | None:
    option = choice.gpu and choice.gpu.option
    text = (
        option
        and option.is_flag
        and option.meaning is not Meaning.LIST
        and option_text(option.name, at)
    )
    if not option or not text:
        return None
    is_index = option.meaning is Meaning.INDEX
    if is_index and (option.type != "int" or _starts_negative(option)):
        return None
    return DeviceText(text, not option.optional, is_index, may_be_cpu=not is_index)


@remembered
def _is_parsed(value: Term, budget: int) -> bool:
    found = leaves(value)
    return bool(found) and all(
        (isinstance(leaf, Call) and leaf.method == "parse_args")
        or (
            isinstance(leaf, Param)
            and budget
            and (given := arguments_for(leaf))
            and all(_is_parsed(g, budget - 1) for g in given)
        )
        for leaf in found
    )


def option_text(name: str, at: Term) -> str | None:
    """`args.name`, if a variable beside `at` certainly holds the parsed command line."""
    outer = at.run.module.run.final if at.run.function else {}
    for variable in (*(path for path, _ in at.point.variables()), *outer):
        value = held_beside(at, variable) if "." not in variable else None
        if (
            value is None
            or isinstance(value, Imported)
            or not _is_parsed(value, 2)
            or not is_bound(value)
        ):
            continue
        if value.run is at.run or bound_before_any_call(value, at):
            return f"{variable}.{name}" if at.point.lookup(f"{variable}.{name}") is None else None
    return None


def from_settings(at: Term) -> DeviceText | None:
    module = at.run.module
    configured = module.project.settings.device_source
    if configured is None:
        return None
    statement = configured.import_statement
    needed = statement is not None and statement not in module.syntax.text.split("\n")
    return DeviceText(
        configured.expression,
        False,
        imports=(add_import(module, statement),) if needed and statement else (),
    )


def device_texts(
    at: Term, met: Iterable[Encounter], chosen: Iterable[Choice]
) -> Iterator[tuple[DeviceText, Choice | None]]:
    """The ways to write the right device beside `at`, best first. None marks the other operand."""
    for device, choice in _device_texts(at, list(met), list(chosen)):
        yield replace(device, text=quoted_for(at, device.text)), choice


def _device_texts(
    at: Term, met: list[Encounter], chosen: list[Choice]
) -> Iterator[tuple[DeviceText, Choice | None]]:
    named = [(text, choice) for choice in chosen if (text := from_choice(choice, at))]
    nearby = named or [
        (text, choice)
        for choice in (choices(at, Reach.MODULE) if met else ())
        if (text := from_choice(choice, at))
    ]
    beside: list[DeviceText] = []
    for found in met:
        # The variable that placed the other operand reads better than the operand's `.device`.
        placed = [text for text, choice in nearby if text.certain and _placed(found, choice)]
        operand = [text] if (text := from_operand(found, at)) else []
        beside += placed + operand if named else operand + placed
    beside.sort(key=lambda text: (not text.certain, text.text.startswith("next(")))
    yield from ((text, None) for text in beside)
    yield from sorted(named, key=lambda pair: (pair[1].follows_a_value, pair[1].reach > Reach.BODY))
    if configured := from_settings(at):
        yield configured, None


def _placed(found: Encounter, choice: Choice) -> bool:
    """Whether the other operand is on the chosen device in every scenario."""
    chosen = choice.placement.devices if choice.placement else filter(None, [choice.gpu])
    others = {value.device.source.node for value in found.others}
    is_there = bool(others) and others == {device.source.node for device in chosen}
    return is_there and not is_moved_again(found.other.term)


def is_moved_again(member: Term) -> bool:
    """Whether code outside `__init__` moves an attribute, so that a saved device goes stale."""
    name = self_attribute(member)
    return name is not None and any(
        call.method in tensors.MOVES and call.discarded and last_name(call.receiver) == name
        for run in member.run.module.runs(rf"\.{name}\.(to|cuda|cpu)\(")
        if run.function is None or run.function.name != "__init__"
        for call in run.calls
    )


def option_beside(read: Term | None, option: Option, at: Term) -> str | None:
    """How to read an option beside `at`, if it can certainly be read there."""
    if isinstance(read, Param):
        return read.name if unchanged(at.point.lookup(read.name)) is read else None
    reads = [read] if read else []
    owner = owner_of(at.run)
    for body in method_runs(owner, option.name) if owner else ():
        reads += [term for term, other in option_reads(body) if other.name == option.name]
    for term in reads:
        # A key that is read only on some paths may be missing on the others.
        is_present = not isinstance(term, Item) or not beyond(term.guards, at.guards)
        if not isinstance(term, Param) and is_present and means_the_same(term, at):
            return source(term)
    for name, param in at.run.params.items():
        defined = definition_of(param.annotation) if isinstance(param, Param) else None
        if isinstance(defined, Class) and any(
            field.term is option.term for field in fields(defined)
        ):
            return f"{name}.{option.name}"
    return option_text(option.name, at) if option.is_flag else None


def devices_at_hand(at: Term) -> list[str]:
    """More ways to write a device beside `at`, of use only where a proof shows one to be right."""
    bound = [path for path, value in at.point.variables() if is_bound(value) and "." not in path]
    found = [name for name in bound if meaning_of(name) is Meaning.DEVICE]
    owner = owner_of(at.run)
    kept = attribute_stores(owner, "device") if owner and "self" in bound else []
    if (
        kept
        and not is_stale_on_module(kept[0].target)
        and attribute_is_ready("device", kept[0], at)
    ):
        found.append("self.device")
    return found + [f"{name}.device" for name in at.run.params if name in bound and name != "self"]
