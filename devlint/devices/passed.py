"""What a program itself gives to a device parameter or setting."""

from __future__ import annotations

import re
from collections.abc import Container

from devlint.devices.devices import ON_HOST, PER_RANK, Device, Where, devices
from devlint.devices.options import holder_of, is_configuration, own_flags, parser_modules
from devlint.devices.purpose import is_named_for_host
from devlint.ir.definitions import Class
from devlint.ir.terms import Attribute, Item, Param, Run, Term
from devlint.project.callers import ancestry, arguments_for, is_left_at_its_default, reads_of
from devlint.project.classes import (
    is_constructor,
    is_self,
    lineage,
    method_of,
    owner_of,
    self_attribute,
)
from devlint.project.names import is_private, last_name

_NO_GPU = ON_HOST | {Where.NONE}


def passed_devices(device: Device, budget: int = 3) -> list[Device]:
    """What the program itself gives a device parameter or setting, which is then all on offer."""
    source = device.source
    if not budget or device.where is not Where.OPTION or (device.option and device.option.is_flag):
        return []
    given = arguments_for(source) if isinstance(source, Param) else _assigned(source)
    return [
        inner
        for term in given
        for found in devices(term)
        if last_name(found.source) != last_name(source)
        or isinstance(found.source, Param)
        or isinstance(source, Param)
        for inner in passed_devices(found, budget - 1) or [found]
    ]


def is_rank_never_given(device: Device) -> bool:
    """Whether a rank is a parameter that every known caller leaves at its default."""
    param = device.source
    return device.where in PER_RANK and isinstance(param, Param) and is_left_at_its_default(param)


def _assigned(setting: Term) -> list[Term]:
    """What this file and its callers' files store in a configuration under the same name."""
    name, run = last_name(setting), setting.run
    if not name or not is_configuration(holder_of(setting)):
        return []
    modules = dict.fromkeys(
        [run.module, *parser_modules(run.module), *(use.call.run.module for use in ancestry(run))]
    )
    if any(flag.name == name for module in modules for flag in own_flags(module)):
        return []
    return [
        store.value
        for module in modules
        for body in module.runs(rf"{re.escape(name)}\W*=")
        for store in body.stores
        if last_name(store.target) == name and is_configuration(holder_of(store.target))
    ]


def is_foreign(device: Device) -> bool:
    """Whether a device is an attribute of some object that is not known to hold settings."""
    source = device.source
    read = source.base if isinstance(source, Item) and not last_name(source) else source
    if device.where is not Where.OPTION or not isinstance(read, Attribute):
        return False
    is_declared = device.option is not None and device.option.term is not read
    return not (is_declared or is_self(read.base) or is_configuration(read.base))


def is_out_of_reach(device: Device, *places: Term, harmless: Container[Where] = _NO_GPU) -> bool:
    """Whether a device is a setting that the code at `places` has no cause to take for a GPU.

    That holds for one of another class, or of code for preparing data, if their files give it no
    device but those of the kinds in `harmless`.
    """
    param = device.source
    if device.where is not Where.OPTION or not (isinstance(param, Param) or self_attribute(param)):
        return False
    owner = owner_of(param.run)
    runs = [_root(place.run) for place in places]
    related = (
        owner in lineage(other) or other in lineage(owner)
        for run in runs
        if owner and (other := owner_of(run))
    )
    if owner is None or (any(related) and not is_named_for_host(param.run)):
        return False
    modules = {run.module for run in runs}
    if not isinstance(param, Param):
        return param.run.module not in modules
    given = (term for term in arguments_for(param) if term.run.module in modules)
    return all(found.where in harmless for term in given for found in devices(term))


def is_from_a_later_method(device: Device, place: Term) -> bool:
    """Code that only builds an object cannot meet what its other methods will store in it."""
    run, origin = place.run, device.source.run
    owner, method = owner_of(run), origin.function
    if run.caller or origin.caller or not owner or not method or method.owner not in lineage(owner):
        return False
    if origin is run or is_constructor(origin) or not _only_builds(run):
        return False
    return device.where is Where.SAME_AS or not _may_build(origin, owner)


def _only_builds(run: Run) -> bool:
    function = run.function
    if function is None or not is_private(function.name):
        return is_constructor(run)
    users = reads_of(function)
    return bool(users) and all(is_constructor(term.run) for term in users)


def _may_build(method: Run, owner: Class) -> bool:
    """Whether a constructor of the class calls the method, itself or through its other methods."""
    bodies = [built.run for each in lineage(owner) if (built := method_of(each, "__init__"))]
    for body in bodies:
        named = (method_of(owner, name) for term in body.terms if (name := self_attribute(term)))
        bodies += [each.run for each in dict.fromkeys(named) if each and each.run not in bodies]
    return method in bodies


def _root(run: Run) -> Run:
    return _root(run.caller.run) if run.caller else run
