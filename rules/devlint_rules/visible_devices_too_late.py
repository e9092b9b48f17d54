"""GPU401: `CUDA_VISIBLE_DEVICES` is set after CUDA has read it."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    Does,
    Draft,
    Effect,
    Module,
    Rule,
    beyond,
    cuda,
    earlier_starts,
    effects,
    entries,
    environment_key,
    error,
    leaves,
    own_effects,
    path_of,
    written_parts,
)

_MESSAGE = "CUDA has already fixed the set of visible GPUs, so this has no effect on this process"

_ON_IMPORT = "this runs on import and fixes the visible GPUs, so a later mask has no effect"


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for mask in own_effects(run, Does.MASK):
            if mask.site.point.in_handler or _is_a_repeat(mask):
                continue
            start = next(earlier_starts(mask.site), None)
            if (
                start
                and not _is_pinned_instead(mask)
                and not _is_for_children(mask, is_own_query=start.via.run is run)
            ):
                if start.site in module.run.defaults:
                    # A query in a default or a decorator runs on import, and is what has to move.
                    yield error(start.site, _ON_IMPORT, (mask.site, "the mask is set here"))
                    continue
                notes = [(start.site, "CUDA is first queried here")]
                notes += [(start.via, "that runs from here")] * (start.via is not start.site)
                yield error(mask.site, _MESSAGE, *notes)


def _is_a_repeat(mask: Effect) -> bool:
    return any(
        earlier.site.order < mask.site.order
        and earlier.site.text == mask.site.text
        and not beyond(earlier.guards, mask.guards)
        for earlier in own_effects(mask.site.run, Does.MASK)
    )


def _is_pinned_instead(mask: Effect) -> bool:
    """The GPU that it names is also made current, which only works because nothing was hidden."""
    parts = written_parts(mask.value or mask.site)
    named = {path_of(leaf) or leaf for part in parts for leaf in leaves(part)}
    return any(
        (path_of(leaf) or leaf) in named
        for pin in own_effects(mask.site.run, Does.MAKE_CURRENT)
        for leaf in leaves(pin.value)
    )


def _is_for_children(mask: Effect, *, is_own_query: bool = False) -> bool:
    """A process that is started later reads the variable anew."""
    site = mask.site
    is_used_here = any(use.via.order > site.order for use in own_effects(site.run, Does.START))
    steps = [site] if is_used_here else [site, *(use.call for use in entries(site.run))]
    if any(
        launch.via.order > step.order
        for step in steps
        for launch in own_effects(step.run, Does.LAUNCH)
    ):
        return True
    if any(environment_key(leaf) in cuda.MASK_VARIABLES for leaf in leaves(mask.value)):
        return True  # It only repeats a mask that is in force.
    # A function that asks CUDA and then masks means its own process, unless the file starts others.
    if is_own_query and not any(own_effects(run, Does.LAUNCH) for run in site.run.module.runs()):
        return False
    return site.run.function is not None and not any(
        use.via.order > step.order
        for step in steps
        for use in effects(step.run, Does.START, Does.WORK)
    )


RULE = Rule(
    code="GPU401",
    name="visible-devices-too-late",
    summary="`CUDA_VISIBLE_DEVICES` is set after CUDA has read it",
    explanation="""\
CUDA reads `CUDA_VISIBLE_DEVICES` once, at the first query or use. `torch.cuda.is_available()` is
enough, also in a default argument, a decorator or an imported module. A later change is ignored,
and the job runs on GPUs that it was meant to leave alone.

Importing torch, seeding and `device_count()` do not count. A change made for a child process is
not reported, nor a repeat of one made in time, one whose GPU the same body makes current, or a last
resort in an exception handler.
""",
    bad="""\
import os

import torch

print(torch.cuda.is_available())
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
""",
    good="""\
import os

import torch

os.environ["CUDA_VISIBLE_DEVICES"] = "1"
print(torch.cuda.is_available())
""",
    check=check,
    precedence=90,
)
