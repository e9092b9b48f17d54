"""Symbolic devices: which device a term names when it is used as one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from devlint.devices.options import Option, environment_key, option_at
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Either,
    Element,
    Format,
    Guards,
    Item,
    Operation,
    Param,
    Run,
    Term,
)
from devlint.project.classes import attribute_stores, owner_of, self_attribute
from devlint.project.names import api, definition_of, last_name, qualified
from devlint.project.resolve import HOPS, bound, is_none, leaves, merge_guards, only
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import RANK_SPAWNERS
from devlint.torch_api.words import (
    GLOBAL_RANK_NAMES,
    LOCAL_RANK_NAMES,
    NODE_RANK_NAMES,
    Meaning,
    meaning_of,
    snake,
    words,
)

_VALID = re.compile(r"([a-z]+)(?::(0|[1-9]\d*))?")
_NEAR_MISS = re.compile(
    r"\s*((gpu|cuda|cpu)[\s:_-]*[\d,\s-]*(cuda:\d+[,\s]*)*|\d+(,\s*\d+)*|cuda:\{[\w.]+\})", re.I
)
_BAD_TEMPLATE = re.compile(r"(?!cuda:\Z)(?i:cuda|gpu)[ :_]*")
_LAST_FIELD = re.compile(r"(\{\w*(:d)?\}|%[dsi])\Z")
# A value that passes hundreds of `if`s keeps its first and last tests. That loses no finding.
_GUARDS_KEPT = 12
_PATH_KEPT = 4


class Where(Enum):
    CPU = "the CPU, on purpose"
    DEFAULT = "the CPU, since no device was given"
    CURRENT = "the current GPU"
    INDEX = "the GPU with a literal index"
    OPTION = "what an option or a parameter says"
    LOCAL_RANK = "this process's GPU"
    GLOBAL_RANK = "the GPU numbered like the cluster-wide rank"
    SAME_AS = "wherever another value is"
    OTHER = "another kind of device"
    INVALID = "no device that torch accepts"
    NONE = "None"
    UNKNOWN = "unknown"


ON_HOST = frozenset({Where.CPU, Where.DEFAULT})
PER_RANK = frozenset({Where.LOCAL_RANK, Where.GLOBAL_RANK})
CHOSEN = PER_RANK | {Where.OPTION}
MAY_BE_GPU = CHOSEN | {Where.CURRENT, Where.INDEX}


@dataclass(frozen=True, eq=False)
class Device:
    """One device that a term may name."""

    where: Where
    source: Term
    """What decides it: the literal, the option, the rank, or the value that is followed."""
    guards: Guards = ()
    index: int | None = None
    option: Option | None = None
    is_gpu: bool = False
    """Certainly a GPU."""
    path: tuple[object, ...] = ()
    """For an input: the keys that lead from it to the value, as `"x"` does in `batch["x"]`."""
    is_batch: bool = False
    """The CPU, because that is where a loader or a tokenizer puts its batches."""
    is_for_new: bool = False
    """It is given to a factory, for which None means the default device."""
    is_current: bool = False
    """A framework chose it, and made it current."""
    omitted: tuple[Call, Term] | None = None
    """It is the default of this parameter, which this call did not give."""

    @property
    def key(self) -> object:
        """The same for two devices that are certainly one."""
        return self.where, self.source, self.path, self.omitted

    @property
    def may_be_gpu(self) -> bool:
        """Whether the code itself puts something there, and that need not be the CPU."""
        return self.where in MAY_BE_GPU

    def under(self, guards: Guards) -> Device:
        if not guards:
            return self
        held = merge_guards(guards, self.guards)
        if len(held) > 2 * _GUARDS_KEPT:
            held = held[:_GUARDS_KEPT] + held[-_GUARDS_KEPT:]
        return replace(self, guards=held)

    def inside(self, key: object) -> Device:
        return replace(self, path=(*self.path, key)[:_PATH_KEPT])

    @property
    def holder(self) -> str:
        """How a message names the value whose device this is."""
        name = last_name(self.source) or self.source.text
        if name == "self" and not self.path:
            return "the module"
        keys = (
            f".{key}" if name == "self" else f"[{key!r}]"
            for key in self.path
            if isinstance(key, str)
        )
        return f"`{name}{''.join(keys)}`" if name == "self" else f"`{name}`"

    def when_on_gpu(self) -> str:
        if self.where is Where.SAME_AS:
            return f"when {self.holder} is on a GPU"
        if self.where is Where.OPTION and not self.is_current:
            label = self.option.label if self.option else f"`{self.source.text}`"
            return f"when {label} names a GPU"
        return "on a GPU host"

    def when_on_another_gpu(self, than: int = 0) -> str:
        other = 0 if than else 1
        if self.option:
            value = f"cuda:{other}" if self.option.meaning is Meaning.DEVICE else other
            label = self.option.label
            return f"with {label} {value}" if self.option.is_flag else f"when {label} is {value}"
        if self.where in PER_RANK or self.is_current:
            return f"on every rank but rank {than}" if than else "on every rank but the first"
        if self.where is Where.INDEX:
            return f"with the work on cuda:{self.index}"
        if self.where is Where.SAME_AS:
            return f"when {self.holder} is on cuda:{other}"
        return f"when `{self.source.text}` is cuda:{other}"

    def describe(self) -> str:
        if self.option:
            return f"the device that {self.option.label} names"
        if self.where is Where.INDEX:
            return f"cuda:{self.index}"
        if self.where in PER_RANK:
            return "the rank's GPU"
        if self.where is Where.SAME_AS:
            return f"the device of {self.holder}"
        if self.where is Where.OPTION:
            return f"the device that `{self.source.text}` names"
        return "the CPU" if self.where in ON_HOST else "the current GPU"


@remembered
def devices(term: Term, hops: int = HOPS) -> tuple[Device, ...]:
    """The devices that `term` may name, given that it stands where torch expects one."""
    return tuple(
        device.under(guards)
        for leaf, guards, left in bound(term, hops)
        for device in _leaf_devices(leaf, left)
    )


def _leaf_devices(leaf: Term, hops: int) -> Iterator[Device]:
    if isinstance(leaf, Const):
        yield _overridable(leaf) or _literal(leaf)
    elif hops < 0:
        yield Device((not isinstance(leaf, Operation) and _rank(leaf, hops)) or Where.UNKNOWN, leaf)
    elif hops == 0 and _is_assigned_by_its_class(leaf):
        yield Device(_rank(leaf, hops) or Where.UNKNOWN, leaf)  # No budget is left to look it up.
    elif (index := index_inside(leaf)) is not None:
        yield from gpus(index, hops)
    elif _is_misspelt(leaf):
        yield Device(Where.INVALID, leaf)
    elif rank := _rank(leaf, hops):
        yield Device(rank, leaf)
    elif option := option_at(leaf):
        yield Device(Where.OPTION, leaf, option=option, is_gpu=option.meaning is Meaning.INDEX)
    elif isinstance(leaf, Call):
        yield from _call_devices(leaf, hops)
    elif isinstance(leaf, Attribute) and leaf.name == "device":
        yield from _device_of(leaf.base, hops)
    elif isinstance(leaf, Attribute) and leaf.name == "index":
        yield from devices(leaf.base, hops)
    elif isinstance(leaf, Collection) and leaf.kind in ("list", "tuple"):
        yield from (device for item in leaf.items for device in devices(item, hops))
    elif isinstance(leaf, Element) and (text := _split_text(leaf.source, hops)):
        yield from (d if d.option else Device(Where.UNKNOWN, text) for d in devices(text, hops))
    elif isinstance(leaf, Item) and not last_name(leaf):
        listed = (option_at(base) for base in leaves(leaf.base, hops))
        option = next(filter(None, listed), None)
        yield Device(Where.OPTION if option else Where.UNKNOWN, leaf, option=option)
    elif isinstance(leaf, Attribute) and "type" in words(leaf.name):
        yield Device(Where.UNKNOWN, leaf)  # A kind of device, which names no GPU.
    elif isinstance(leaf, Param | Item) or (isinstance(leaf, Attribute) and not qualified(leaf)):
        yield Device(Where.OPTION, leaf)
    else:
        yield Device(Where.UNKNOWN, leaf)


def _is_assigned_by_its_class(leaf: Term) -> bool:
    owner, name = owner_of(leaf.run), self_attribute(leaf)
    return bool(owner and name and attribute_stores(owner, name))


def _split_text(listed: Term, hops: int) -> Term | None:
    """`s` for `s.split(",")`, also inside `list(map(int, ...))`."""
    found = only(listed, hops)
    if isinstance(found, Call) and api(found) in ("list", "map") and found.positional:
        return _split_text(found.positional[-1], hops)
    is_split = isinstance(found, Call) and found.method == "split"
    return found.receiver if isinstance(found, Call) and is_split else None


def _is_misspelt(text: Term) -> bool:
    """`f"cuda: {i}"` or `"gpu:%d" % i`. After a bare `cuda`, the field may hold the colon."""
    start, field = _template(text)
    if start == "cuda":
        return field is not None and _is_a_number(field)
    return bool(_BAD_TEMPLATE.fullmatch(start))


def _template(text: Term) -> tuple[str, Term | None]:
    """The fixed start of a text that is put together, and its field if that is all the rest."""
    start: object = None
    field: object = None
    if isinstance(text, Format):
        start, field = text.pieces[0], text.pieces[1] if len(text.pieces) == 2 else None
    elif isinstance(text, Operation) and text.operator in ("+", "%"):
        start, field = getattr(text.operands[0], "value", None), text.operands[1]
    elif isinstance(text, Call) and text.method == "format" and len(text.arguments) == 1:
        start, field = getattr(text.receiver, "value", None), text.arguments[0].value
    if not isinstance(start, str):
        return "", None
    return _LAST_FIELD.sub("", start), field if isinstance(field, Term) else None


def _is_a_number(field: Term) -> bool:
    return all(
        device.where in PER_RANK | {Where.INDEX} or (device.option and device.option.type == "int")
        for device in devices(field)
    )


def gpus(index: Term, hops: int = HOPS) -> Iterator[Device]:
    """The devices that `index` names as the number of a GPU."""
    for device in devices(index, hops):
        source = device.source
        if (
            device.where is Where.INVALID
            and isinstance(source, Const)
            and str(source.value).isdigit()
        ):
            device = replace(device, where=Where.INDEX, index=int(str(source.value)))
        elif device.where is Where.NONE:
            device = replace(device, where=Where.CURRENT)
        elif device.where in ON_HOST or device.where is Where.INVALID:
            device = replace(device, where=Where.UNKNOWN)
        yield replace(device, is_gpu=True)


def _literal(leaf: Const) -> Device:
    value = leaf.value
    if value is None:
        return Device(Where.NONE, leaf)
    if isinstance(value, bool):
        return Device(Where.INVALID, leaf)
    if isinstance(value, int):
        return (
            Device(Where.INDEX, leaf, index=value, is_gpu=True)
            if value >= 0
            else Device(Where.CPU, leaf)
        )
    found = _VALID.fullmatch(str(value))
    if found is None or found[1] not in cuda.DEVICE_TYPES:
        return Device(Where.INVALID if _NEAR_MISS.fullmatch(str(value)) else Where.UNKNOWN, leaf)
    if found[1] != "cuda":
        return Device(Where.CPU if found[1] == "cpu" else Where.OTHER, leaf)
    if found[2] is None:
        return Device(Where.CURRENT, leaf, is_gpu=True)
    return Device(Where.INDEX, leaf, index=int(found[2]), is_gpu=True)


@remembered
def _last_override(run: Run) -> int:
    return max((call.order for call in run.calls if _sets_globals(call)), default=-1)


def _sets_globals(call: Call) -> bool:
    is_on_globals = isinstance(call.receiver, Call) and api(call.receiver) == "globals"
    return api(call) == "exec" or (is_on_globals and call.method == "update")


def _overridable(leaf: Const) -> Device | None:
    """A global that a later `exec` or `globals().update` may replace is only a default."""
    run = leaf.run
    if run.function or _last_override(run) < leaf.order:
        return None
    store = next((store for store in run.stores if store.value is leaf), None)
    if store is None:
        return None
    name = last_name(store.target)
    return Device(
        Where.OPTION,
        leaf,
        option=Option(name, meaning_of(name) or Meaning.DEVICE, leaf, f"`{name}`", leaf),
    )


def index_inside(term: Term) -> Term | None:
    """`i` for `f"cuda:{i}"` and its other spellings, and for `torch.device("cuda", i)`."""
    if isinstance(term, Call) and api(term) == "torch.device":
        kind = term.argument(0, "type")
        return (
            term.argument(1, "index") if isinstance(kind, Const) and kind.value == "cuda" else None
        )
    start, index = _template(term)
    return index if start == "cuda:" else None


def _call_devices(call: Call, hops: int) -> Iterator[Device]:
    name = api(call)
    first = call.argument(0, "device") or call.argument(None, "type")
    index = call.argument(1, "index")
    if name == "torch.device" and first and index:
        for kind in devices(first, hops):
            if kind.where is Where.CURRENT:
                yield from (device.under(kind.guards) for device in gpus(index, hops))
            else:
                yield (
                    kind
                    if kind.where in (Where.CPU, Where.INVALID)
                    else Device(Where.UNKNOWN, call)
                )
    elif name == "int" and first:
        yield from (replace(device, is_gpu=False) for device in gpus(first, hops))
    elif name in ("list", "map") and (text := _split_text(call, hops)):
        yield from (d if d.option else Device(Where.UNKNOWN, text) for d in devices(text, hops))
    elif name in ("torch.device", "str") and first:
        yield from devices(first, hops)
    elif name in cuda.CURRENT_INDEX or name == "torch.accelerator.current_accelerator":
        yield Device(Where.CURRENT, call, is_gpu=name in cuda.CURRENT_INDEX)
    elif call.method == "get_device" and call.receiver and not call.arguments:
        yield from _device_of(call.receiver, hops)
    else:
        yield Device(Where.UNKNOWN, call)


def _device_of(holder: Term, hops: int) -> Iterator[Device]:
    from devlint.devices.flow import values

    for value in values(holder, hops):
        if is_none(value.device.source):
            continue
        if value.device.where is Where.UNKNOWN:
            yield Device(Where.SAME_AS, holder, value.device.guards)
        else:
            yield (
                replace(value.device, where=Where.CPU, omitted=None)
                if value.device.where is Where.DEFAULT
                else value.device
            )


def _rank(leaf: Term, hops: int) -> Where | None:
    variable = environment_key(leaf)
    called = api(leaf) if isinstance(leaf, Call) else ""
    name = snake(
        last_name(leaf)
        or (last_name(leaf.function).removeprefix("get_") if isinstance(leaf, Call) else "")
    )
    if variable in cuda.LOCAL_RANK_OF:
        return Where.GLOBAL_RANK
    if called in cuda.GLOBAL_RANK_CALLS:
        # Within a group the rank may well be the node's own.
        return Where.GLOBAL_RANK if isinstance(leaf, Call) and not leaf.arguments else Where.UNKNOWN
    if (
        variable in cuda.LOCAL_RANK_OF.values()
        or called in cuda.LOCAL_RANK_CALLS
        or name in LOCAL_RANK_NAMES
    ):
        return Where.LOCAL_RANK
    if is_spawn_index(leaf):
        return Where.LOCAL_RANK
    if name in GLOBAL_RANK_NAMES:
        return Where.GLOBAL_RANK
    if isinstance(leaf, Operation) and leaf.operator == "%":
        folded = devices(leaf.operands[0], hops)
        if any(d.where in PER_RANK or "rank" in last_name(d.source).lower() for d in folded):
            return Where.LOCAL_RANK
    return Where.GLOBAL_RANK if counts_across_nodes(leaf, hops) else None


def counts_across_nodes(term: Term, hops: int = HOPS) -> bool:
    """Whether a number is `node * gpus_per_node + local_rank`."""
    return place_on_node(term, hops) is not None


def place_on_node(term: Term, hops: int = HOPS) -> Term | None:
    """The local rank in such a sum."""
    if not isinstance(term, Operation) or term.operator != "+" or len(term.operands) != 2:
        return None
    for offset, local in (term.operands, term.operands[::-1]):
        factors = offset.parts if getattr(offset, "operator", "") == "*" else ()
        if not factors or any(isinstance(factor, Const) for factor in factors):
            continue
        is_named = any(last_name(factor) in NODE_RANK_NAMES for factor in factors)
        if is_named or all(device.where is Where.LOCAL_RANK for device in devices(local, hops)):
            return local
    return None


def is_spawn_index(term: Term) -> bool:
    """Whether `term` is the first parameter of a function that this module gives to `spawn`."""
    function = term.run.function
    if function is None or next(iter(term.run.params.values()), None) is not term:
        return False
    if function.owner or not function.module.has("spawn"):
        return False
    return any(
        api(call) in RANK_SPAWNERS and definition_of(call.argument(0, "fn")) is function
        for call in function.module.calls("spawn|start_processes")
    )


def written_indices(spec: Term) -> list[Term]:
    """The GPU numbers that a device argument spells out itself, as opposed to a device it reads."""
    if (index := index_inside(spec)) is not None:
        return [
            index.positional[0]
            if isinstance(index, Call) and api(index) == "str" and index.positional
            else index
        ]
    if isinstance(spec, Call) and api(spec) == "torch.device":
        return [found for given in spec.positional[:1] for found in written_indices(given)]
    if isinstance(spec, Collection | Either):
        parts = spec.items if isinstance(spec, Collection) else (spec.yes, spec.no)
        return [found for part in parts for found in written_indices(part)]
    built = [
        leaf
        for leaf in leaves(spec)
        if index_inside(leaf) or (isinstance(leaf, Call) and api(leaf) == "torch.device")
    ]
    if built:
        # A `torch.device(...)` call is a placement of its own, and answers for its index.
        texts = (
            leaf
            for leaf in built
            if not (isinstance(leaf, Call) and api(leaf)) and leaf.run.caller is None
        )
        return [found for leaf in texts for found in written_indices(leaf)]
    return (
        []
        if isinstance(spec, Const) or any(last_name(leaf) == "device" for leaf in leaves(spec))
        else [spec]
    )
