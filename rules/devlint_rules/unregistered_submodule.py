"""GPU506: layers with weights are not registered with their module."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Call,
    Changed,
    Class,
    Collection,
    Draft,
    Either,
    Item,
    Kind,
    Module,
    Name,
    Operation,
    Rule,
    Run,
    Store,
    Term,
    api,
    attribute_reads,
    attribute_stores,
    builds_its_object,
    builds_weights,
    contents,
    dependants,
    error,
    fixes,
    inlined,
    is_module_class,
    is_none,
    is_self,
    last_name,
    leaves,
    method_of,
    mismatches_from,
    moves_its_own_tensors,
    only,
    owner_of,
    self_attribute,
    tensors,
    values,
)

_PLAIN_CONTAINER = r"= ?(?:\[[^\d-]|\{|list\(|dict\(|\(\s*nn\.)"


def check(module: Module) -> Iterator[Draft]:
    in_forward = module.runs(r"\bnn\.[A-Z]", named="forward")
    for run in module.runs(_PLAIN_CONTAINER, named="__init__") + in_forward:
        owner, function = owner_of(run), run.function
        if not owner or not function or function.owner is not owner or not is_module_class(owner):
            continue
        if function.name == "__init__":
            yield from filter(None, (_plain_container(store, owner) for store in run.stores))
        elif function.name == "forward":
            yield from filter(None, map(_built_in_forward, run.calls))


def _plain_container(store: Store, owner: Class) -> Draft | None:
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
    return error(
        store,
        message,
        (layers[0], "this layer has weights"),
        fix=partial(fixes.register_layers, store, layers),
        claims=sufferers,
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
    uses = [term for term in dependants(layer)[1:] if isinstance(term, Call)]
    helpers = (inlined(call) for call in uses if is_self(call.receiver))
    return any(map(_registers, (*uses, *(call for body in helpers if body for call in body.calls))))


def _registers(call: Call) -> bool:
    by_method = call.method in tensors.ADOPTS | {"register_parameter", "__setattr__"}
    return by_method or api(call) in tensors.MODULE_CONTAINERS | {"setattr"}


def _is_handled(owner: Class, name: str) -> bool:
    if moves_its_own_tensors(owner) or method_of(owner, "parameters"):
        return True
    later = [term for read in attribute_reads(owner, name) for term in dependants(read, 24)]
    filled = (t.target.base for t in later if isinstance(t, Store) and isinstance(t.target, Item))
    if any(self_attribute(table) in ("_parameters", "_modules") for table in filled):
        return True  # It registers their parts itself.
    calls = [term for term in later if isinstance(term, Call)]
    if any(api(call).startswith("torch.optim.") for call in calls):
        return True  # It trains them itself.
    is_used = any(not builds_its_object(term.run) for term in later)
    return not is_used or any(
        api(c) in tensors.MODULE_CONTAINERS | {"setattr"}
        or c.method == "add_module"
        or (c.method in tensors.MOVES and any(v.kind is Kind.MODULE for v in values(c)))
        or (c.method in ("to", "cuda") and c.discarded)
        for c in calls
    )


def _built_in_forward(call: Call) -> Draft | None:
    if api(call) not in tensors.WEIGHTED_LAYERS or not builds_weights(call):
        return None
    clash = next(
        (
            c
            for c in mismatches_from(call, call.run.module)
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
    return error(call, message, claims=(clash.encounter.meeting.term,))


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
    precedence=29,
)
