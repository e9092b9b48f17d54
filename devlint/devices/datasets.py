"""Which loaders give their batches on the CPU."""

from __future__ import annotations

from devlint.devices.layers import mentions_devices
from devlint.ir.definitions import Class
from devlint.ir.terms import Call, Item, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.classes import outside_bases
from devlint.project.names import api, definition_of
from devlint.project.resolve import leaves, only
from devlint.torch_api.frameworks import DATA_LOADERS, DATASET_VIEWS

_MAX_VIEWS = 3


def loader_datasets(loader: Term, hops: int) -> list[Call]:
    """The calls that built the datasets behind a loader, if all are known and none places data."""
    found = leaves(loader, hops)
    if len(found) == 1 and isinstance(found[0], Param) and "loader" in found[0].name.lower():
        given = arguments_for(found[0], nearby=True)
        found = [leaf for argument in given for leaf in leaves(argument, hops)]
    datasets = [
        _dataset(leaf.argument(0, "dataset"), hops)
        if isinstance(leaf, Call)
        and api(leaf) in DATA_LOADERS
        and not leaf.argument(None, "collate_fn")
        else None
        for leaf in found
    ]
    return [] if None in datasets else [dataset for dataset in datasets if dataset]


def _dataset(term: Term | None, hops: int, views: int = _MAX_VIEWS) -> Call | None:
    built = only(term, hops)
    built = only(built.base, hops) if isinstance(built, Item) else built
    if not isinstance(built, Call) or built.has_stars:
        return None
    if api(built) in DATASET_VIEWS:
        return _dataset(built.argument(0, "dataset"), hops, views - 1) if views else None
    defined = definition_of(built.function)
    if isinstance(defined, Class):
        is_plain = all(name.endswith(".Dataset") for name in outside_bases(defined))
        return built if is_plain and not mentions_devices(defined) else None
    return built if gives_tensors(built) else None


def gives_tensors(dataset: Call) -> bool:
    """Others may give objects with a `to` that works in place."""
    name = api(dataset)
    return name.endswith(".TensorDataset") or name.startswith("torchvision.datasets.")
