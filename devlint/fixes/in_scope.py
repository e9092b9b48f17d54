"""What a person would write for the device at some line, if nothing better is known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from devlint.devices.choices import is_a_word_of_its_own
from devlint.devices.devices import Where, devices
from devlint.devices.flow import is_tensor, values
from devlint.devices.interfaces import is_a_layers_work
from devlint.fixes.device_text import DeviceText, describe_spec
from devlint.fixes.edits import source
from devlint.fixes.operand_device import inherits_a_device, may_be_none
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.scope import (
    attribute_is_ready,
    bound_before_any_call,
    held_beside,
    is_bound,
    means_the_same,
)
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Const,
    Defined,
    Element,
    Imported,
    Item,
    Run,
    Term,
    path_of,
)
from devlint.ir.uses import dependants
from devlint.project.classes import (
    attribute_stores,
    is_constructor,
    method_of,
    owner_of,
)
from devlint.project.names import api, definition_of, last_name, qualified
from devlint.torch_api.frameworks import HOLDS_A_DEVICE
from devlint.torch_api.words import PARKING_WORDS, words

_FIXED = (Where.INDEX, Where.CURRENT, Where.CPU)


def devices_in_scope(at: Term) -> Iterator[tuple[DeviceText, None]]:
    """Nearest first. None of them is certain."""
    later = set(dependants(at, 8))
    seen = set()
    for text in chain(_variables(at), _kept_by_its_class(at), _holders(at), _inputs(at)):
        if text in seen:
            continue
        seen.add(text)
        written = read_beside(at, text)
        named = devices(written)
        is_a_literal = len(named) == 1 and named[0].where in _FIXED
        is_a_switch = is_a_word_of_its_own(at.run.module, last_name(written))
        if not (is_a_literal or is_a_switch) and later.isdisjoint(
            device.source for device in named
        ):
            yield replace(describe_spec(written, text), certain=False), None


def names_in_scope(at: Term) -> Iterator[str]:
    """The variables and attributes that are called a device, nearest first."""
    return chain(_variables(at), _kept_by_its_class(at))


def _outer_names(run: Run) -> list[str]:
    home = run.function.home if run.function else run
    return list(dict.fromkeys((*_data_names(home), *_data_names(run.module.run))))


@remembered
def _data_names(run: Run) -> list[str]:
    """A body's variables, less its functions and classes, of which a file may have thousands."""
    return [name for name, value in run.final.items() if not isinstance(value, Defined)]


def _variables(at: Term) -> Iterator[str]:
    run = at.run
    for name in (*(path for path, _ in at.point.variables()), *_outer_names(run)):
        is_named = name.endswith(("device", "DEVICE")) and words(name).isdisjoint(PARKING_WORDS)
        held = held_beside(at, name) if is_named and "." not in name else None
        is_shadowed = name in run.params and isinstance(held, Item | Element)
        if (
            held
            and is_bound(held)
            and not is_shadowed
            and not definition_of(held)
            and not qualified(held)
        ):
            yield from [name] * (held.run is run or bound_before_any_call(held, at))


def _kept_by_its_class(at: Term) -> Iterator[str]:
    owner = owner_of(at.run) if held_beside(at, "self") else None
    if owner is None:
        return
    for name in ("device", "_device"):
        stores = attribute_stores(owner, name)
        is_given = method_of(owner, name) or (inherits_a_device(owner) and name == "device")
        if (stores and attribute_is_ready(name, stores[0], at)) or (
            is_given and not is_constructor(at.run)
        ):
            yield f"self.{name}"


def _holders(at: Term) -> Iterator[str]:
    """An `Accelerator` or the like, or whatever the body or its class already asks for a device."""
    owner = owner_of(at.run) if held_beside(at, "self") else None
    held = [(path, value) for path, value in at.point.variables() if is_bound(value)]
    held += [
        (name, value)
        for name in _outer_names(at.run)
        if name in at.run.module.run.final and (value := held_beside(at, name)) and is_bound(value)
    ]
    for name in ("accelerator", "fabric") if owner else ():
        stores = attribute_stores(owner, name) if owner else []
        held += [
            (f"self.{name}", store.value) for store in stores if attribute_is_ready(name, store, at)
        ]
    for path, value in held:
        is_built = isinstance(value, Call) and api(value) in HOLDS_A_DEVICE
        if is_built or (
            path.rpartition(".")[2] == "accelerator" and not isinstance(value, Const | Imported)
        ):
            yield f"{path}.device"
    for term in _devices_read(at.run):
        if term.order < at.order and means_the_same(term, at):
            yield source(term)


@remembered
def _devices_read(run: Run) -> list[Term]:
    reads = (term for term in run.terms if isinstance(term, Attribute) and term.name == "device")
    return [term for term in reads if path_of(term) and not qualified(term)]


def _inputs(at: Term) -> Iterator[str]:
    """A layer works where its input is."""
    moved = at.receiver if isinstance(at, Call) else None
    sources = {value.device.source for value in values(moved)} if moved else set()
    for name, param in at.run.params.items() if is_a_layers_work(at.run) else ():
        is_usable = at.point.lookup(name) is param and param not in sources
        if is_usable and is_tensor(param) and not may_be_none(param, at):
            yield f"{name}.device"
