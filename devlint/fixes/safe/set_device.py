"""`set_device(local_rank)` is inserted, or moved above the first use of the current GPU.

The launcher's local rank asks for that GPU, and whatever used the current one goes there together.
So nothing may stay behind on GPU 0: not what was placed earlier, nor a literal, nor a new thread.
"""

from __future__ import annotations

from devlint.analysis.devices import Where
from devlint.analysis.effects import Does, effects, own_effects
from devlint.analysis.names import api
from devlint.analysis.tables import cuda
from devlint.analysis.tables.frameworks import THREAD_POOLS, THREADS
from devlint.analysis.terms import Call, Run, Term
from devlint.fixes.proof.control import callers_in_file, is_entry_point
from devlint.fixes.proof.launcher import is_from_the_launcher
from devlint.fixes.proof.requests import is_asked_for
from devlint.fixes.proof.sight import Sight, in_sight
from devlint.reports import SafeForm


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
        and not _mixes_gpus(sight)
        and not _was_used_earlier(place, sight)
        and not any(map(_seeds_only_the_current_gpu, sight.runs))
    )
    return SafeForm.SET_DEVICE if is_proven else None


def _is_steered_otherwise(sight: Sight, moved: Call | None) -> bool:
    found = (effect for run in sight.runs for effect in own_effects(run, Does.PIN, Does.MASK))
    return any(effect.site is not moved for effect in found)


def _mixes_gpus(sight: Sight) -> bool:
    named = {tie.where for tie in sight.ties}
    # A new thread starts on GPU 0.
    has_threads = any(api(call) in THREADS | THREAD_POOLS for call in sight.calls)
    return Where.CURRENT in named and (Where.INDEX in named or has_threads)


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
