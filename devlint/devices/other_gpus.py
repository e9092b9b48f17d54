"""Whether a program gives its user any way to a GPU other than the current one."""

from __future__ import annotations

from devlint.devices.applications import (
    is_among_scripts,
    is_in_application,
    is_script,
    program_files,
)
from devlint.devices.conditions import beyond, is_incidental
from devlint.devices.devices import CHOSEN, PER_RANK, Device, Where
from devlint.devices.effects import Does
from devlint.devices.libraries import has_its_users_in_sight
from devlint.devices.options import flags
from devlint.devices.passed import passed_devices
from devlint.devices.placements import Role
from devlint.devices.steering import libraries_steer, program_steers, steering
from devlint.devices.targets import Target, all_placements
from devlint.ir.definitions import Module
from devlint.ir.terms import Const, Param, Term, remembered
from devlint.project.names import api
from devlint.project.resolve import constant
from devlint.torch_api import cuda


def inputs_may_be_elsewhere(target: Target) -> bool:
    """A library's exports get inputs on any GPU; other code only where its project puts them."""
    run = target.site.run
    module = run.module
    if not (has_its_users_in_sight(run) or is_among_scripts(module)):
        return True
    is_literal = target.where is Where.INDEX
    if not is_literal and (
        program_steers(run) or (is_in_application(module) and libraries_steer(run))
    ):
        return False
    files = program_files(module)
    return any(_picks_a_gpu(each) or (is_literal and _replicates(each)) for each in files)


def is_never_varied(device: Device) -> bool:
    """Whether a device is a parameter in an application whose scripts all spell out one GPU."""
    module = device.source.run.module
    if device.where is not Where.OPTION or not isinstance(device.source, Param):
        return False
    files = program_files(module) if is_in_application(module) else []
    scripts = [each for each in files if is_script(each)]
    return bool(scripts) and all(map(_names_only_the_first_gpu, scripts))


@remembered
def _names_only_the_first_gpu(script: Module) -> bool:
    named = {
        term.value
        for run in script.runs("cuda|cpu")
        for term in run.terms
        if isinstance(term, Const) and str(term.value).startswith(("cuda", "cpu"))
    }
    is_fixed = bool(named) and named <= {"cuda", "cuda:0"}
    return is_fixed and not flags(script) and not _picks_a_gpu(script)


@remembered
def _picks_a_gpu(module: Module) -> bool:
    return any(
        _is_picked(device)
        for placement in all_placements(module)
        if placement.role is not Role.QUERY
        for device in placement.devices
    )


def _is_picked(device: Device) -> bool:
    """A parameter only passes on what was picked somewhere else."""
    if device.where is not Where.OPTION:
        return device.where in PER_RANK or bool(device.index)
    option = device.option
    if option and option.is_flag:
        return option.offers_an_index
    if passed := passed_devices(device):
        return any(given.where in CHOSEN or given.index for given in passed)
    return not isinstance(device.source, Param) or device.is_gpu


def _replicates(module: Module) -> bool:
    return any(api(call) in cuda.DATA_PARALLEL for call in module.calls("DataParallel"))


def sees_one_gpu(term: Term) -> bool:
    """Whether the program always hides every GPU but one from itself."""
    return any(
        isinstance(listed := constant(mask.value), str)
        and listed.strip().isdigit()
        and getattr(mask.site, "method", None) != "setdefault"
        and all(map(is_incidental, beyond(mask.guards, term.guards)))
        for mask in steering(term, Does.MASK)
    )
