"""`set_device(local_rank)` is inserted, or moved above the first use of the current GPU.

The launcher's local rank asks for that GPU, and whatever used the current one goes there together.
So nothing may stay behind on GPU 0: not what was placed earlier, nor a literal, nor a new thread.
"""

from __future__ import annotations

from devlint.devices.devices import Where, devices
from devlint.devices.effects import Does, effects, own_effects
from devlint.devices.placements import PLACES_DATA, placements
from devlint.devices.workers import rank_devices
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.aliases import arguments, identity, origins
from devlint.fixes.proof.control import callers_in_file, is_entry_point
from devlint.fixes.proof.launcher import is_from_the_launcher
from devlint.fixes.proof.requests import is_asked_for
from devlint.fixes.proof.sight import Sight, in_sight
from devlint.ir.terms import Attribute, Call, Item, Param, Run, Term, written_parts
from devlint.project.names import api
from devlint.torch_api import cuda


def device_set(place: Term, index: Term, moved: Call | None = None) -> SafeForm | None:
    """For a `set_device(index)` at `place`, where the work is certainly on CUDA.

    With `moved`, the program makes that very call later, and so any option may be the index.
    """
    sight = in_sight(place.run.module)
    is_proven = (
        sight is not None
        and is_entry_point(place.run)
        and (is_from_the_launcher(index) or (moved is not None and is_asked_for(index)))
        and not _is_steered_otherwise(sight, moved)
        and not (moved and _may_change_on_the_way(index, place))
        and not _mixes_gpus(sight, index)
        and not _was_used_earlier(place, sight)
        and not any(map(_seeds_only_the_current_gpu, sight.runs))
    )
    return SafeForm.SET_DEVICE if is_proven else None


def _is_steered_otherwise(sight: Sight, moved: Call | None) -> bool:
    found = (
        effect for run in sight.runs for effect in own_effects(run, Does.MAKE_CURRENT, Does.MASK)
    )
    return any(effect.site is not moved for effect in found)


def _mixes_gpus(sight: Sight, index: Term) -> bool:
    """Whether a value on the current GPU may meet one that stays on GPU 0."""
    named = {tie.where for tie in sight.ties}
    specs = [p.spec for run in sight.runs for p in placements(run) if p.role in PLACES_DATA]
    return Where.CURRENT in named and (
        len(named) > 1
        or sight.starts_threads
        or any(spec and _may_name_any_gpu(spec, index) for spec in specs)
    )


def _may_name_any_gpu(spec: Term, index: Term) -> bool:
    """As a setting can, other than the one that is made current."""
    own = {device.option.name for device in devices(index) if device.option}
    return any(
        device.where in (Where.OPTION, Where.UNKNOWN)
        and not (device.option and device.option.name in own)
        for origin in origins(spec)
        if not (isinstance(origin, Param) and arguments(origin))
        if not is_from_the_launcher(origin)
        for device in rank_devices(origin)
    )


def _may_change_on_the_way(index: Term, place: Term) -> bool:
    """Whether the settings that hold the index are handed to a call between the two places."""
    holders = {
        identity(part.parts[0])
        for part in written_parts(index)
        if isinstance(part, Attribute | Item)
    }
    return any(
        place.order <= call.order < index.order and identity(given.value) in holders
        for call in place.run.calls
        for given in call.arguments
    )


def _was_used_earlier(place: Term, sight: Sight) -> bool:
    """In this body, in a caller, or while another file was imported."""
    module = place.run.module
    steps = (place, *(use.call for use in callers_in_file(place.run)))
    imported = (run for run in sight.runs if run.function is None and run.module is not module)
    return any(effects(step.run, Does.USE_CURRENT, before=step) for step in steps) or any(
        effects(run, Does.USE_CURRENT) for run in imported
    )


def _seeds_only_the_current_gpu(run: Run) -> bool:
    """Then other draws would get that seed."""
    seeds = {(api(call), call.positional[0].text) for call in run.calls if _is_a_seeder(call)}
    general = {seed for name, seed in seeds if name != cuda.SEEDS_THE_CURRENT_GPU}
    return any(name == cuda.SEEDS_THE_CURRENT_GPU and seed not in general for name, seed in seeds)


def _is_a_seeder(call: Call) -> bool:
    return api(call) in cuda.GPU_SEEDERS | cuda.SEEDS_EVERY_DEVICE and bool(call.positional)
