"""A device as a fix would write it, and what is certain about it."""

from __future__ import annotations

from dataclasses import dataclass

from devlint.devices.devices import Device, Where, devices, index_inside
from devlint.devices.options import option_at
from devlint.findings import Edit
from devlint.ir.terms import Call, Term, written_parts
from devlint.project.classes import attribute_stores, is_module_class, owner_of, self_attribute
from devlint.project.names import api, last_name
from devlint.project.resolve import is_none, leaves
from devlint.torch_api.words import Meaning


@dataclass(frozen=True)
class DeviceText:
    text: str
    certain: bool
    """It is never None, and names the device in every scenario."""
    is_index: bool = False
    """It may be a bare number, which `map_location` refuses."""
    may_be_cpu: bool = True
    imports: tuple[Edit, ...] = ()
    may_be_none: bool = False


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
    may_be_cpu = not gpu_only and not all(device.is_gpu for device in found)
    return DeviceText(text, certain, is_index, may_be_cpu, may_be_none=may_be_none)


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
