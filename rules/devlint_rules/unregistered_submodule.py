"""GPU506: layers with weights are not registered with their module."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Call,
    Changed,
    Class,
    Collection,
    Either,
    Element,
    Item,
    Kind,
    Module,
    Name,
    Operation,
    Repair,
    Report,
    Rule,
    Run,
    Store,
    Term,
    after,
    api,
    attribute_reads,
    attribute_stores,
    before,
    builds_weights,
    clashes,
    constant,
    contents,
    inlined,
    is_module_class,
    is_none,
    is_self,
    is_set_up,
    last_name,
    leaves,
    local_dependants,
    method_of,
    moves_its_own_tensors,
    only,
    outer_span,
    owner_of,
    path_of,
    replace,
    self_attribute,
    source,
    span,
    spell,
    tensors,
    values,
)

_CONTAINERS = {"list": "ModuleList", "dict": "ModuleDict", "tuple": "ModuleList"}
_PLAIN_CONTAINER = r"self\.\w+(:[^=\n]*)? ?= ?(\[[^\d-]|\{|list\(|dict\(|\(\s*nn\.)"
_LOCAL_CONTAINER = r"\s(\w+) ?= ?[\[{](?s:.*?)self\.\w+ ?= ?\1\s"
_FILLED_WITH_CALLS = (
    r"(?:append\(|\] ?= ?|(?<!List\()(?<!List\(\n)(?<!Dict\()\[|: "
    r"|\(\s*(?=nn\.))\s*[\w.]*[A-Z]\w*\("
    r"|append\(\s*[\w.]+[()]|\] ?= ?[\w.]+\(|\] ?= ?\w+\n|= ?\[\s*[\w.]+[(,]"
)


def check(module: Module) -> Iterator[Report]:
    built = module.runs(
        r"\.(Linear|Conv|Embedding|\w*Norm|GRU|LSTM|RNN|PReLU|Multi|Transf|Bilin|Lazy)\w*\(",
        named="forward",
    )
    for run in [
        run
        for kind in (_PLAIN_CONTAINER, _LOCAL_CONTAINER)
        for run in module.runs(kind, _FILLED_WITH_CALLS, named="__init__")
    ] + built:
        owner, function = owner_of(run), run.function
        if not owner or not function or function.owner is not owner or not is_module_class(owner):
            continue
        if function.name == "__init__":
            yield from filter(None, (_plain_container(store, owner) for store in run.stores))
        elif function.name == "forward":
            yield from filter(None, map(_built_in_forward, run.calls))


def _plain_container(store: Store, owner: Class) -> Report | None:
    name = self_attribute(store.target)
    first = store.value if isinstance(store.value, Name) else only(store.value, 0)
    if (
        not name
        or not isinstance(first, Collection | Name | Call | Operation)
        or (isinstance(first, Call) and api(first) not in ("list", "dict"))
    ):
        return None
    final = store.run.final.get(f"self.{name}")
    if isinstance(first, Name) and not isinstance(first.value, Collection | Changed | Either):
        return None
    held = [item.term for leaf in leaves(final, 0) for item in contents(leaf, 0) or ()]
    layers = [
        leaf
        for item in held
        for leaf in leaves(item, 0)
        if isinstance(leaf, Call) and builds_weights(leaf)
    ]
    if not layers or any(contents(leaf) is None for leaf in leaves(final) if not is_none(leaf)):
        return None
    if (
        any(_is_registered(built, store.run) for built in (*layers, *_as_written(held)))
        or _is_handled(owner, name)
        or len(attribute_stores(owner, name)) > 1
    ):
        return None
    message = (
        f"layers in the plain container `self.{name}` are not moved, trained or saved with the "
        "module"
    )
    sufferers = tuple(layers)
    return Report(
        store,
        "error",
        message,
        ((layers[0], "this layer has weights"),),
        partial(_wrap, store, layers),
        sufferers,
    )


def _as_written(held: list[Term]) -> Iterator[Term]:
    """The calls in the constructor, which for a helper's layers are not those that build them."""
    for item in held:
        while isinstance(item, Name) and item.value:
            item = item.value
        yield item


def _is_registered(layer: Term, run: Run) -> bool:
    """Whether a layer, or a container of it, is also given to something that registers it."""
    if any(
        self_attribute(store.target) and layer in leaves(store.value, 0) for store in run.stores
    ):
        return True
    uses = [term for term in local_dependants(layer)[1:] if isinstance(term, Call)]
    helpers = (inlined(call) for call in uses if is_self(call.receiver))
    return any(map(_registers, (*uses, *(call for body in helpers if body for call in body.calls))))


def _registers(call: Call) -> bool:
    by_method = call.method in tensors.ADOPTS | {"register_parameter", "__setattr__"}
    return by_method or api(call) in tensors.MODULE_CONTAINERS | {"setattr"}


def _is_handled(owner: Class, name: str) -> bool:
    if moves_its_own_tensors(owner) or method_of(owner, "parameters"):
        return True
    later = [term for read in attribute_reads(owner, name) for term in local_dependants(read)[:24]]
    filled = (t.target.base for t in later if isinstance(t, Store) and isinstance(t.target, Item))
    if any(self_attribute(table) in ("_parameters", "_modules") for table in filled):
        return True  # It registers their parts itself.
    calls = [term for term in later if isinstance(term, Call)]
    if any(api(call).startswith("torch.optim.") for call in calls):
        return True  # It trains them itself.
    is_used = any(not is_set_up(term.run) for term in later)
    return not is_used or any(
        api(c) in tensors.MODULE_CONTAINERS | {"setattr"}
        or c.method == "add_module"
        or (c.method in tensors.MOVES and any(v.kind is Kind.MODULE for v in values(c)))
        or (c.method in ("to", "cuda") and c.discarded)
        for c in calls
    )


def _wrap(store: Store, layers: list[Call]) -> Repair | None:
    value = store.value
    kind = value.kind if isinstance(value, Collection) else None
    is_parameter = [api(layer) in tensors.PARAMETERS for layer in layers]
    if (
        kind not in _CONTAINERS
        or any(is_parameter) != all(is_parameter)
        or not isinstance(value, Collection)
    ):
        return None
    final = store.run.final.get(path_of(store.target) or "")
    keys = [
        *value.keys,
        *(
            leaf.change.target.key
            for leaf in leaves(final)
            if isinstance(leaf, Changed)
            and isinstance(leaf.change, Store)
            and isinstance(leaf.change.target, Item)
        ),
    ]
    if kind == "dict" and any(
        isinstance(constant(key), int)
        or any(
            isinstance(k, Element) and api(s) == "range"
            for k in leaves(key)
            if isinstance(s := getattr(k, "source", None), Call)
        )
        for key in keys
    ):
        return None  # A ModuleDict takes only text as keys.
    container = (
        _CONTAINERS[kind].replace("Module", "Parameter") if all(is_parameter) else _CONTAINERS[kind]
    )
    spelled = spell(store, f"torch.nn.{container}")
    if spelled is None or (
        kind == "tuple" and outer_span(value) == span(value) and source(value)[0] != "("
    ):
        return None
    splices = (
        (before(value, f"{spelled[0]}("), after(value, ")"))
        if value.items
        else (replace(value, f"{spelled[0]}()"),)
    )
    return Repair(f"use `{container}`", (*splices, *spelled[1]))


def _built_in_forward(call: Call) -> Report | None:
    if api(call) not in tensors.WEIGHTED_LAYERS or not builds_weights(call):
        return None
    clash = next(
        (
            c
            for c in clashes(call)
            if len(c.encounter.side.values) == 1 and c.encounter.value.kind is Kind.MODULE
        ),
        None,
    )
    if clash is None or any(
        isinstance(term, Store) and last_name(term.target) in ("weight", "data")
        for term in call.run.stores
    ):
        return None
    message = (
        "this layer is built anew on the CPU in every call, so it is never trained, and raises on "
        "a GPU input"
    )
    return Report(call, "error", message, (), None, (clash.encounter.meeting.term,))


RULE = Rule(
    code="GPU506",
    name="unregistered-submodule",
    summary="Layers with weights are not registered with their module",
    explanation="""\
A module knows only the layers that are its attributes, or sit in a `ModuleList`, `ModuleDict` or
`Sequential`. Layers in a plain list or dict, or built inside `forward`, are not moved to the GPU,
not given to the optimizer and not saved.

Layers without weights, and layers that are also registered in another way, are not reported.
""",
    fix="""\
Unsafe: uses `ModuleList` or `ModuleDict`. The layers then start to train, and older checkpoints
lack their keys.
""",
    bad="""\
from torch import nn


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = [nn.Linear(8, size) for size in (2, 3)]

    def forward(self, rows):
        return [head(rows) for head in self.heads]
""",
    good="""\
from torch import nn


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList([nn.Linear(8, size) for size in (2, 3)])

    def forward(self, rows):
        return [head(rows) for head in self.heads]
""",
    check=check,
    needs=("nn",),
    precedence=29,
)
