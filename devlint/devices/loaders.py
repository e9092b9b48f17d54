"""Datasets and loaders, whose data is on the CPU."""

from __future__ import annotations

from devlint.devices.devices import ON_HOST, Device, Where
from devlint.devices.layers import mentions_devices
from devlint.devices.value import Entry, Evaluate, Key, Kind, Value, container, contents, unplaced
from devlint.ir.definitions import Class
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Item, Run, Term, written_parts
from devlint.project.callers import uses
from devlint.project.classes import is_module_class, method_of, outside_bases, owner_of
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import only
from devlint.torch_api.frameworks import DATASET_VIEWS

_LOADER_HOOKS = ("collate_fn", "transform", "target_transform", "transforms", "worker_init_fn")


def is_dataset(defined: Class) -> bool:
    if is_module_class(defined):
        return False
    is_declared = any(
        name.endswith(("Dataset", "Sampler")) or name.startswith("torchvision.datasets.")
        for name in outside_bases(defined)
    )
    return is_declared or all(method_of(defined, name) for name in ("__getitem__", "__len__"))


@remembered
def runs_in_a_loader(run: Run) -> bool:
    """Whether it is a dataset's method, or its file hands it to a loader or to `Compose`."""
    function, owner = run.function, owner_of(run)
    if function is None or (owner and is_module_class(owner)):
        return False
    if owner and is_dataset(owner):
        return not mentions_devices(owner)
    is_hook = owner is not None and function.name == "__call__"
    if not run.module.has("|".join((*_LOADER_HOOKS, "Compose"))):
        return False
    return any(
        _is_handed_to_a_loader(use.call, function.name if use.how != "call" else None)
        for use in uses(owner if owner and is_hook else function)
        if is_hook or use.how != "call"
    )


def _is_handed_to_a_loader(use: Call, name: str | None) -> bool:
    return any(
        part is use or (name is not None and last_name(part) == name)
        for call in use.run.calls
        for given in call.arguments
        if given.keyword in _LOADER_HOOKS or last_name(call.function) == "Compose"
        for part in written_parts(given.value)
    )


def batches(loader: Term, kind: Kind) -> Entry:
    """A batch is a tensor, or a list or dict of them, and the two cannot be told apart."""
    device = Device(Where.CPU, loader, is_batch=True)
    return Entry(Key.ANY, (Value(kind, device, True),))


def loader_value(call: Call, hops: int, values: Evaluate) -> Value:
    dataset = _dataset(call.argument(0, "dataset"), hops)
    if dataset is None or call.has_stars or call.argument(None, "collate_fn"):
        return unplaced(call)
    given = list(contents(v for each in dataset.arguments for v in values(each.value, hops)))
    is_wrapper = api(dataset).endswith(".TensorDataset")
    if any(v.device.may_be_gpu or (is_wrapper and v.device.where not in ON_HOST) for v in given):
        return unplaced(call)
    # Other datasets may give objects with a `to` that works in place.
    return container(call, [batches(call, Kind.TENSOR if api(dataset) else Kind.MAYBE)])


def _dataset(term: Term | None, hops: int) -> Call | None:
    """The call that built a dataset, if that is known to place nothing."""
    built = only(term, hops)
    built = only(built.base, hops) if isinstance(built, Item) else built
    if not isinstance(built, Call) or built.has_stars:
        return None
    name, defined = api(built), definition_of(built.function)
    if name in DATASET_VIEWS:
        return _dataset(built.argument(0, "dataset"), hops - 1) if hops else None
    if isinstance(defined, Class):
        is_plain = all(base.endswith(".Dataset") for base in outside_bases(defined))
        return built if is_plain and not mentions_devices(defined) else None
    is_torchs = name.endswith(".TensorDataset") or name.startswith("torchvision.datasets.")
    return built if is_torchs else None
