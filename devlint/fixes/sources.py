"""Where a repair gets its device from: an expression that is certainly bound and a device."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from devlint.analysis.callers import ancestry, arguments_for, uses
from devlint.analysis.choices import Choice, Reach, choices
from devlint.analysis.classes import (
    attribute_stores,
    class_member,
    is_module_class,
    method_runs,
    owner_of,
    self_attribute,
)
from devlint.analysis.conditions import Topic, beyond, guard_topics
from devlint.analysis.definitions import Class
from devlint.analysis.devices import ON_HOST, Device, Where, devices, index_inside
from devlint.analysis.flow import Encounter, Side, has_weights, meeting_at
from devlint.analysis.names import api, definition_of, last_name
from devlint.analysis.options import Option, fields, option_at, option_reads
from devlint.analysis.placements import Role
from devlint.analysis.resolve import alternatives, is_none, leaves
from devlint.analysis.tables import tensors
from devlint.analysis.tables.words import Meaning
from devlint.analysis.tensors import Kind, Value, values
from devlint.analysis.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Either,
    Guard,
    Imported,
    Item,
    Name,
    Param,
    Store,
    Term,
    Unbound,
    path_of,
    written_parts,
)
from devlint.fixes.edits import add_import, quoted_for, source, visible_value
from devlint.reports import Splice

_PURE = frozenset({"torch.device", "int", "str", "next", "os.environ.get", "os.getenv"})


@dataclass(frozen=True)
class DeviceText:
    text: str
    certain: bool
    """It is never None, and names the device in every scenario."""
    is_index: bool = False
    """It may be a bare number, which `map_location` refuses."""
    may_be_cpu: bool = True
    imports: tuple[Splice, ...] = ()


def is_bound(value: Term | None) -> bool:
    if isinstance(value, Either):
        return is_bound(value.yes) and is_bound(value.no)
    return value is not None and not isinstance(value, Unbound)


def _unchanged(value: Term | None) -> Term | None:
    while isinstance(value, Changed | Either):
        if isinstance(value, Either) and _unchanged(value.yes) is not _unchanged(value.no):
            break
        value = value.before if isinstance(value, Changed) else value.yes
        value = value.value if isinstance(value, Name) and value.value else value
    return value


def means_the_same(term: Term, at: Term) -> bool:
    """Whether the text of `term`, written beside `at`, is safe to evaluate and has its value."""
    if term.run.module is not at.run.module or "\n" in source(term):
        return False
    for part in written_parts(term):
        if (
            isinstance(part, Call)
            and api(part) not in _PURE
            and part.method not in ("format", "parameters", "get")
        ):
            return False
        if isinstance(part, Name) and not _same_variable(part, at):
            return False
        attribute = self_attribute(part)
        if attribute and not _attribute_is_ready(attribute, part, at):
            return False
        path = path_of(part)
        is_local_path = not attribute and not isinstance(part, Name) and part.run is at.run
        stored = _unchanged(getattr(part, "value", None)) if path else None
        if path and is_local_path and _unchanged(at.point.lookup(path)) is not stored:
            return False
    return True


def _same_variable(name: Name, at: Term) -> bool:
    here, there = _held(at, name.id), _held(name, name.id)
    if there is None:
        return here is None and name.id not in at.run.final  # A builtin.
    if name.id == "self" and owner_of(at.run) is not None:
        return here is not None
    if not is_bound(here) or _unchanged(here) is not _unchanged(there):
        return False
    return here is None or here.run is at.run or _bound_before_any_call(here, at)


def _bound_before_any_call(value: Term, at: Term) -> bool:
    """An outer variable is of use only if the outer body cannot get here before binding it."""
    outer = value.run
    if isinstance(value, Imported | Param):
        return True
    branches = tuple(guard for guard in value.guards if not guard.by_exit)
    starts = _script_calls(at) if branches and outer.function is None else []
    if branches and (not starts or any(beyond(branches, call.guards) for call in starts)):
        return False
    earlier = (call for call in outer.calls if call.order < value.order)
    return not any(
        (defined := definition_of(part)) is not None
        and getattr(defined, "module", None) is outer.module
        and _may_reach(defined, at)
        for call in earlier
        for part in (call.function, *call.positional)
    )


def _script_calls(at: Term) -> list[Call]:
    """The top-level calls that lead to `at`, in a script where nothing else can."""
    module = at.run.module
    if at.run.function is None or module.project.search.importers(module.path):
        return []
    found = list(ancestry(at.run))
    # A spawned process imports the file anew, and skips the main block.
    if any(use.how != "call" for use in found):
        return []
    return [use.call for use in found if use.call.run is module.run]


def _held(at: Term, name: str) -> Term | None:
    """What a variable holds beside `at`, also if only the script's main block binds it."""
    value = visible_value(at, name)
    if value is None or is_bound(value) or value.run is not at.run.module.run:
        return value
    at_calls = {call.point.lookup(name) for call in _script_calls(at)}
    held = at_calls.pop() if len(at_calls) == 1 else None
    return held if is_bound(held) else value


def _may_reach(defined: object, at: Term, budget: int = 3) -> bool:
    function = at.run.function
    if function is None:
        return False
    if defined is function or defined is function.owner or defined is function.outer:
        return True
    return not budget or any(_may_reach(defined, use.call, budget - 1) for use in uses(function))


def _attribute_is_ready(name: str, read: Term, at: Term) -> bool:
    owner, function = owner_of(at.run), at.run.function
    if owner is None or function is None:
        return False
    local = at.point.lookup(f"self.{name}")
    if local is not None or f"self.{name}" in at.run.final:
        return is_bound(local) and (
            read.run is not at.run or _unchanged(local) is _unchanged(getattr(read, "value", None))
        )
    if (
        not any(
            use.call.run.function and use.call.run.function.name == "__init__"
            for use in uses(function)
        )
        and function.name != "__init__"
    ):
        return True
    # While the object is being built, only what was certainly set earlier will do.
    stores = attribute_stores(owner, name)
    if function.name == "__init__":
        calls_base = any(
            call.method == "__init__" and call.order < at.order for call in at.run.calls
        )
        return (
            calls_base
            and class_member(owner, name) is None
            and all(store.run is not at.run for store in stores)
        )
    early = [
        use.call
        for use in uses(function)
        if use.call.run.function and use.call.run.function.name == "__init__"
    ]
    return all(is_bound(call.point.lookup(f"self.{name}")) for call in early)


def is_stale_on_module(spec: Term) -> bool:
    """A device that a module saved does not follow `module.to(...)`."""
    owner, name = owner_of(spec.run), self_attribute(spec)
    return bool(owner and name and is_module_class(owner) and attribute_stores(owner, name))


def describe_spec(spec: Term, text: str, *, gpu_only: bool = False) -> DeviceText:
    found = devices(spec)
    may_be_none = any(
        d.where is Where.NONE
        or (d.option is not None and d.option.optional and not _none_is_excluded(d))
        for d in found
        if not _is_wrapped(spec)
    )
    is_index = not _is_wrapped(spec) and (
        gpu_only
        or any(
            (d.is_gpu and not isinstance(getattr(d.source, "value", 0), str))
            or d.where in (Where.LOCAL_RANK, Where.GLOBAL_RANK)
            for d in found
        )
    )
    unclear = any(
        d.option is not None
        and d.option.meaning in (Meaning.UNCLEAR, Meaning.LIST)
        and not gpu_only
        and not _is_wrapped(spec)
        for d in found
    )
    certain = not may_be_none and not unclear and not is_stale_on_module(spec)
    return DeviceText(
        text, certain, is_index, may_be_cpu=not gpu_only and not all(d.is_gpu for d in found)
    )


def _is_wrapped(spec: Term) -> bool:
    return all(
        (isinstance(leaf, Call) and api(leaf) == "torch.device")
        or index_inside(leaf)
        or (last_name(leaf) == "device" and not option_at(leaf))
        for leaf in leaves(spec)
    )


def _none_is_excluded(device: Device) -> bool:
    return any(
        any(is_none(part) for part in written_parts(guard.test))
        or any(leaf is device.source for leaf in leaves(guard.test))
        for guard in device.guards
    )


def from_choice(choice: Choice, at: Term) -> DeviceText | None:
    """The device that a choice uses, as it can be written beside `at`."""
    placement = choice.placement
    if placement is None:
        param = choice.term
        usable = (
            isinstance(param, Param)
            and param.run is at.run
            and _unchanged(at.point.lookup(param.name)) is param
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
        return _from_flag(choice, at) if option and option.name not in assigned else None
    gpu_only = placement.gpu_only or placement.role in (Role.PIN, Role.BLOCK)
    text = describe_spec(written, source(written), gpu_only=gpu_only)
    # Behind `if gpu >= 0:` the option names a GPU; elsewhere it may not.
    is_tested = guard_topics(beyond(spec.guards, at.guards)) & Topic.OPTION
    return replace(text, certain=False) if is_tested else text


def _from_holder(holder: Store, spec: Term, at: Term) -> DeviceText | None:
    """The variable or attribute that a `torch.device(...)` was assigned to."""
    name = path_of(holder.target)
    if name is None:
        return None
    held = at.point.lookup(name) if holder.run is at.run else _held(at, name)
    if (
        held is not None
        and is_bound(held)
        and any(a.term is spec for a in alternatives(held))
        and (held.run is at.run or _bound_before_any_call(held, at))
    ):
        return describe_spec(held, name)
    attribute = self_attribute(holder.target)
    if attribute and holder.run is not at.run and _attribute_is_ready(attribute, holder, at):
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
            and _attribute_is_ready(name, store, at)
        ):
            return store.target
    return None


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
    if is_index and option.type != "int":
        return None
    return DeviceText(text, not option.optional, is_index, may_be_cpu=not is_index)


def option_text(name: str, at: Term) -> str | None:
    """`args.name`, if a variable beside `at` certainly holds the parsed command line."""

    def is_parsed(value: Term, budget: int) -> bool:
        found = leaves(value)
        return bool(found) and all(
            (isinstance(leaf, Call) and leaf.method == "parse_args")
            or (
                isinstance(leaf, Param)
                and budget
                and (given := arguments_for(leaf))
                and all(is_parsed(g, budget - 1) for g in given)
            )
            for leaf in found
        )

    outer = at.run.module.run.final if at.run.function else {}
    for variable in (*(path for path, _ in at.point.variables()), *outer):
        value = _held(at, variable) if "." not in variable else None
        if (
            value is None
            or isinstance(value, Imported)
            or not is_bound(value)
            or not is_parsed(value, 2)
        ):
            continue
        if value.run is at.run or _bound_before_any_call(value, at):
            return f"{variable}.{name}" if at.point.lookup(f"{variable}.{name}") is None else None
    return None


def _same_place(first: Value, second: Value) -> bool:
    a, b = first.device, second.device
    return a.where is b.where and (
        a.source.node is b.source.node or (a.option is not None and a.option is b.option)
    )


def from_operand(found: Encounter, at: Term) -> DeviceText | None:
    """`x.device`, for a tensor that is bound beside `at` and is where the other operand is."""
    wanted = found.others
    other = found.other.term
    if not wanted:
        return None
    candidates: list[tuple[str, Term]] = [
        (path, part)
        for part in sorted(written_parts(other), key=lambda part: part is not other)
        if other.run is at.run
        and (path := path_of(part))
        and isinstance(part, Name | Attribute)
        and getattr(part, "name", "") not in ("T", "mT", "H")
        and means_the_same(part, at)
    ]
    candidates += [
        (path, value)
        for path, value in reversed(list(at.point.variables()))
        if "." not in path and is_bound(value)
    ]
    inputs = list(_layer_inputs(wanted, at))
    for place in (wanted, *(side.values for side, _ in inputs)):
        for text, term in candidates:
            held = values(term)
            if (
                _same_places(held, place)
                and all(value.is_tensor for value in held)
                and not _may_be_none(term, at)
            ):
                return DeviceText(f"{text}.device", certain=True)
    for side, is_tensor in inputs:
        if is_tensor and isinstance(side.term, Name) and means_the_same(side.term, at):
            return DeviceText(f"{side.term.id}.device", certain=True)
    return _from_weights(found, at)


def _same_places(first: Sequence[Value], second: Sequence[Value]) -> bool:
    return all(any(_same_place(a, b) for b in second) for a in first) and all(
        any(_same_place(a, b) for a in first) for b in second
    )


def _layer_inputs(wanted: list[Value], at: Term) -> Iterator[tuple[Side, bool]]:
    """The inputs that this body always gives to a layer at `wanted`, so that they are there too.

    With each comes whether the layer takes only tensors; a recurrent one also takes sequences.
    """
    for call in at.run.calls:
        meeting = None if beyond(call.guards, at.guards) else meeting_at(call)
        if meeting is None or meeting.sides[0].term is not call.function:
            continue
        layer, first = meeting.sides[:2]
        is_input = all(value.device.where is Where.SAME_AS for value in first.values)
        if is_input and _same_places(layer.values, wanted):
            builders = {value.made_by and api(value.made_by) for value in layer.values}
            yield first, builders <= tensors.WEIGHTED_LAYERS - tensors.RECURRENT_LAYERS


def _from_weights(found: Encounter, at: Term) -> DeviceText | None:
    """The device of the weights of the module that is the other operand."""
    wanted, other, function = found.others, found.other.term, at.run.function
    if function and function.name == "__init__":
        return None
    path = source(other) if path_of(other) and means_the_same(other, at) else None
    held = at.point.lookup(path) if path else None
    if held is not None and not _same_places(values(held), found.other.values):
        return None  # The module is moved between here and the meeting.
    if path and all(value.kind is Kind.MODULE and has_weights(value) for value in wanted):
        # A DataParallel replica lists no parameters, and a `.cuda()` works there.
        owner = owner_of(at.run)
        is_certain = found.value.device.where in ON_HOST or not (owner and is_module_class(owner))
        return DeviceText(f"next({path}.parameters()).device", is_certain and other.run is at.run)
    is_own = all(
        w.device.where is Where.SAME_AS and last_name(w.device.source) == "self" for w in wanted
    )
    has_weights_at_hand = any(w.kind in (Kind.MODULE, Kind.PARAMETER) for w in wanted)
    if is_own and function and visible_value(at, "self") and has_weights_at_hand:
        return DeviceText("next(self.parameters()).device", certain=False)
    return None


def _may_be_none(term: Term, at: Term) -> bool:
    """Whether a variable may be None, unless a test on the way to `at` looks at it."""
    optional = [
        leaf
        for leaf in leaves(term)
        if is_none(leaf)
        or (isinstance(leaf, Param) and (is_none(leaf.default) or _says_optional(leaf.annotation)))
    ]
    tested = {
        leaf
        for found in alternatives(term)
        for guard in (*found.guards, *at.guards)
        if _excludes_none(guard)
        for part in written_parts(guard.test)
        for leaf in leaves(part)
    }
    return any(leaf not in tested for leaf in optional)


def _says_optional(annotation: Term | None) -> bool:
    return annotation is not None and any(
        is_none(part) or last_name(part) == "Optional" for part in written_parts(annotation)
    )


def _excludes_none(guard: Guard) -> bool:
    return getattr(guard.test, "operator", "") == ("is not" if guard.holds else "is")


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
    return is_there and not _is_moved_again(found.other.term)


def _is_moved_again(member: Term) -> bool:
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
        return read.name if _unchanged(at.point.lookup(read.name)) is read else None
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
