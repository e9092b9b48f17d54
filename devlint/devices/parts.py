"""What comes of indexing, unpacking or iterating over a tensor, a module or a loader."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from devlint.devices.datasets import gives_tensors, loader_datasets
from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Device, Where
from devlint.devices.factories import (
    is_encoding,
)
from devlint.devices.value import Kind, Value, Values, are_tensors, unplaced
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Element,
    Item,
    Term,
)
from devlint.project.classes import method_of
from devlint.project.names import api
from devlint.project.resolve import (
    class_of,
    constant,
    is_none,
    only,
)
from devlint.torch_api import tensors


def part_values(term: Item | Element, hops: int, values: Values) -> Iterator[Value]:
    whole = term.base if isinstance(term, Item) else term.source
    if isinstance(term, Element) and (batch := _loader_batch(term, hops, values)):
        yield batch
        return
    key = term.key if isinstance(term, Item) else None
    if _reads_a_scalar(whole, key, hops, values):
        yield unplaced(term)
        return
    keys = key.items if isinstance(key, Collection) and key.kind == "tuple" else (key,)
    keeps = any(is_none(k) or (isinstance(k, Collection) and k.kind == "slice") for k in keys)
    picks_by_tensor = key is not None and _picks_several(key, hops, values)
    for value in values(whole, hops):
        if value.kind is Kind.MODULE:
            yield replace(value, made_by=None)
        elif isinstance(constant(key), str) and value.is_tensor:
            yield unplaced(term)
        elif value.is_tensor and _is_a_further_output(term, hops):
            is_left = _is_made_on_the_host(term, hops, values)
            yield unplaced(term) if is_left else Value(Kind.MAYBE, value.device)
        else:
            is_whole = isinstance(term, Item) and _lists_tensors(term, value)
            kind = (
                Kind.TENSOR
                if value.kind is Kind.PARAMETER and not _lists_parameters(whole)
                else value.kind
            )
            dimensions = keeps or picks_by_tensor or (is_whole and value.has_dimensions)
            yield Value(kind, value.device, dimensions or None)


def _picks_several(key: Term, hops: int, values: Values) -> bool:
    """An index without dimensions picks one element, as a number does."""
    if isinstance(key, Const | Collection) or not are_tensors(values(key, hops)):
        return False
    return all(
        value.has_dimensions or (value.has_dimensions is None and value.device.where not in ON_HOST)
        for value in values(key, hops)
    )


def _reads_a_scalar(whole: Term, key: Term | None, hops: int, values: Values) -> bool:
    """Before torch 0.4, `loss.data[0]` was the way to get a number."""
    is_first = isinstance(whole, Attribute) and whole.name == "data" and constant(key) == 0
    return is_first and not all(value.has_dimensions for value in values(whole, hops))


def _is_a_further_output(term: Term, hops: int) -> bool:
    """After its prediction, a network of the project's own may return anything, such as a time."""
    if not isinstance(term, Item) or not term.unpacked or not constant(term.key):
        return False
    made = only(term.base, 0)
    return isinstance(made, Call) and class_of(made.function, hops) is not None


def _is_made_on_the_host(output: Item | Element, hops: int, values: Values) -> bool:
    """Whether `forward` may return something of the CPU in that position."""
    made = only(output.parts[0], 0)
    defined = class_of(made.function, hops) if isinstance(made, Call) else None
    forward = defined and method_of(defined, "forward")
    position = constant(output.parts[1])
    return isinstance(position, int) and any(
        value.device.where in ON_HOST
        for result in (forward.run.returns if forward else ())
        if isinstance(result, Collection)
        for item in result.items[position : position + 1]
        for value in values(item, hops - 1)
    )


def _lists_tensors(item: Item, whole: Value) -> bool:
    """Whether an item is one of several tensors, and not a row of one."""
    made = only(item.base, 0)
    if isinstance(made, Call):
        name = made.method or api(made).rpartition(".")[2]
        return name in tensors.SPLITS - {"unbind"} | {"max", "min", "meshgrid"} or is_encoding(made)
    is_entry = item.unpacked or isinstance(constant(item.key), str)
    return isinstance(whole.device.source, Element) and (is_entry or isinstance(made, Element))


def _lists_parameters(term: Term) -> bool:
    return isinstance(term, Call) and term.method == "parameters"


def _loader_batch(element: Element, hops: int, values: Values) -> Value | None:
    """A batch of a DataLoader whose dataset is certainly on the CPU."""
    datasets = loader_datasets(element.source, hops)
    for dataset in datasets:
        held = {
            v.device.where for given in dataset.arguments for v in values(given.value, hops - 1)
        }
        if held & MAY_BE_GPU or (api(dataset).endswith(".TensorDataset") and held - ON_HOST):
            return None
    kind = Kind.TENSOR if all(map(gives_tensors, datasets)) else Kind.MAYBE
    return Value(kind, Device(Where.CPU, element), True) if datasets else None
