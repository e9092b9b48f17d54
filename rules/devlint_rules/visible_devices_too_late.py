"""GPU401: `CUDA_VISIBLE_DEVICES` is set after CUDA has read it."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    Does,
    Effect,
    Module,
    Report,
    Rule,
    Term,
    ancestry,
    beyond,
    compatible,
    cuda,
    effects,
    entries,
    environment_key,
    import_effects,
    is_script_only,
    leaves,
    own_effects,
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(cuda.VISIBLE_DEVICES):
        for mask in own_effects(run):
            if mask.does is not Does.MASK or _is_for_children(mask):
                continue
            if start := next(_earlier_starts(mask.site), None):
                message = "CUDA has already fixed the set of visible GPUs, so this has no effect on this process"
                notes = [(start.site, "CUDA is first queried here")]
                notes += [(start.via, "that runs from here")] * (start.via is not start.site)
                yield Report(mask.site, "error", message, tuple(notes))


def _is_for_children(mask: Effect) -> bool:
    """A process that is started later reads the variable anew."""
    bodies = [mask.site.run, *(use.call.run for use in ancestry(mask.site.run))]
    if any(effects(run, Does.LAUNCH) for run in bodies if run.function or run is mask.site.run):
        return True
    restores = any(environment_key(leaf) == cuda.VISIBLE_DEVICES for leaf in leaves(mask.value))
    return restores or not any(
        effects(run, Does.START, Does.WORK) or run.function is None for run in bodies
    )


def _earlier_starts(site: Term) -> Iterator[Effect]:
    if "NVML_BASED_CUDA_CHECK" in site.run.module.syntax.text:
        return
    chain = [site]
    # Only a chain of calls without a fork in it shows what certainly ran before.
    while len(chain) < 4 and len(found := entries(chain[-1].run)) == 1 and found[0].how == "call":
        chain.append(found[0].call)
    for step in chain:
        run = step.run
        earlier = import_effects(run.module) if run.function is None else effects(run, Does.START)
        yield from (
            e
            for e in earlier
            if e.does is Does.START and e.via.order < step.order and _certainly_ran(e, step)
        )
        if run.function:
            yield from (
                e
                for e in import_effects(run.module)
                if e.does is Does.START and not is_script_only(e.via) and _certainly_ran(e, step)
            )


def _certainly_ran(start: Effect, step: Term) -> bool:
    extra = beyond(start.guards, step.guards)
    return compatible(start.guards, step.guards) and all(
        guard.by_exit or is_script_only(step) and guard.test.run.function is None for guard in extra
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
not reported.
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
    needs=("CUDA_VISIBLE_DEVICES",),
    precedence=90,
)
