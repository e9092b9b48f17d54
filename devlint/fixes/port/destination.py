"""Where a ported line sends its value: to what it meets, to a device in scope, or to the choice."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from devlint.devices.choices import is_a_word_of_its_own, moves_the_network
from devlint.devices.contradictions import cpu_choices
from devlint.devices.cuda_literals import is_a_device_argument
from devlint.devices.current import is_current_gpu_set
from devlint.devices.devices import CHOSEN, ON_HOST, Device, Where, devices
from devlint.devices.effects import Does
from devlint.devices.flow import values
from devlint.devices.interfaces import is_a_layers_work
from devlint.devices.meetings import Need
from devlint.devices.options import flags, option_reads
from devlint.devices.requirements import encounters_from
from devlint.devices.targets import is_staged_for_collective
from devlint.devices.value import Kind
from devlint.fixes.device_text import DeviceText, describe_spec
from devlint.fixes.edits import quoted_for, source
from devlint.fixes.in_scope import names_in_scope
from devlint.fixes.operand_device import from_operand
from devlint.fixes.port.choice import picked
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.scope import means_the_same
from devlint.fixes.sources import from_settings, from_switches, option_text
from devlint.ir.terms import Call, Term, path_of
from devlint.ir.uses import dependants
from devlint.project.resolve import constant
from devlint.torch_api.words import Meaning


def destination(placing: Call, site: Term) -> DeviceText | None:
    """For a placement that means the current GPU. `site` is what says so."""
    met = of_what_it_meets(placing, site)
    # NCCL needs the GPU, wherever the rest of the work is.
    named = None if met or is_staged_for_collective(placing) else device_in_scope(placing)
    return met or named or configured(placing) or _obeying_a_switch(placing)


def of_what_it_meets(placing: Call, site: Term) -> DeviceText | None:
    if any(value.kind is Kind.MODULE for value in values(placing)):
        return None
    for found in encounters_from(site):
        is_given = all(
            value.device.where in CHOSEN | {Where.SAME_AS} and value.has_dimensions is not False
            for value in found.others
        )
        if found.meeting.need is not Need.ONE_DEVICE or not is_given:
            continue
        device = from_operand(found, placing)
        moved = path_of(placing.receiver) if placing.receiver else None
        if device and device.certain and device.text != f"{moved}.device":
            return device
    return None


def device_in_scope(at: Term) -> DeviceText | None:
    """One that is the current GPU on a CUDA host, unless the user asks for another device."""
    later = set(dependants(at, 8))
    for text in dict.fromkeys((*names_in_scope(at), *_options(at))):
        read = read_beside(at, text)
        named, device = devices(read), describe_spec(read, text)
        is_usable = not (device.may_be_none or device.is_index) and _is_for_the_work(named, at)
        if is_usable and later.isdisjoint(each.source for each in named):
            return device
    return None


def _options(at: Term) -> Iterator[str]:
    for read, option in option_reads(at.run):
        # An option that is only compared may hold any word.
        is_a_device = option.meaning is Meaning.DEVICE and is_a_device_argument(read)
        if is_a_device and path_of(read) and means_the_same(read, at):
            yield quoted_for(at, source(read))
    for flag in flags(at.run.module):
        if flag.meaning is Meaning.DEVICE and (text := option_text(flag.name, at)):
            yield text


def _is_for_the_work(named: tuple[Device, ...], at: Term) -> bool:
    def fits(device: Device) -> bool:
        is_fixed = device.may_be_gpu and device.where is not Where.CURRENT
        if is_fixed and device.source.run is not at.run and is_a_layers_work(at.run):
            return False  # Under DataParallel, each replica has a current GPU of its own.
        if device.where is Where.INDEX:
            return device.index == 0 and not is_current_gpu_set(at, Does.MAKE_CURRENT, ever=True)
        if device.where is Where.OPTION:
            option = device.option
            if option is None or option.meaning is not Meaning.DEVICE:
                return device.is_gpu or option is None
            is_a_name = option.type != "int" and not is_a_word_of_its_own(
                at.run.module, option.name
            )
            return is_a_name and constant(option.default) in (None, "cuda", "cuda:0")
        return device.may_be_gpu or (
            device.where in ON_HOST | {Where.OTHER} and bool(device.guards)
        )

    return all(map(fits, named)) and any(device.may_be_gpu for device in named)


def configured(at: Term) -> DeviceText | None:
    """The `device-source`, outside the file that defines it."""
    device = from_settings(at)
    first = re.match(r"\w*", device.text) if device else None
    held = at.run.module.run.final.get(first[0]) if first else None
    is_its_home = held is not None and type(held).__name__ != "Imported"
    return None if is_its_home else device


def _obeying_a_switch(placing: Call) -> DeviceText | None:
    device = picked(placing)
    # A switch that only says where results are kept does not say where the network is.
    chosen = [c for c in cpu_choices(placing) if c.placement and moves_the_network(c.placement)]
    switched = next(from_switches(placing, chosen), None)
    if device is None or switched is None or is_staged_for_collective(placing):
        return device
    return replace(device, text=device.text + switched[0].text[len('"cuda"') :])
