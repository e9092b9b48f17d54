"""Whether CUDA has already read CUDA_VISIBLE_DEVICES when a program sets it."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.conditions import beyond, compatible
from devlint.devices.effects import Does, Effect, effects, import_starts, is_script_only
from devlint.ir.terms import Run, Term
from devlint.project.callers import ancestry, entries


def earlier_starts(site: Term) -> Iterator[Effect]:
    if "NVML_BASED_CUDA_CHECK" in site.run.module.syntax.text:
        return
    chain = [site]
    # Only a chain of calls without a fork in it shows what certainly ran before.
    while len(chain) < 4 and len(found := entries(chain[-1].run)) == 1 and found[0].how == "call":
        chain.append(found[0].call)
    for step in chain:
        run = step.run
        if run.function:
            earlier = effects(run, Does.START, before=step)
            starts = (e for e in import_starts(run.module) if not is_script_only(e.via))
            earlier += [e for e in starts if e.via.order < _first_call_on_import(run)]
        else:
            earlier = [e for e in import_starts(run.module) if e.via.order < step.order]
        yield from (start for start in earlier if _certainly_ran(start, step))


def _first_call_on_import(run: Run) -> int:
    """Where the module's own body first leads to this function; its end if it never does."""
    body = run.module.run
    calls = (use.call.order for use in ancestry(run) if use.call.run is body)
    return min(calls, default=len(body.terms))


def _certainly_ran(start: Effect, step: Term) -> bool:
    extra = beyond(start.guards, step.guards)
    return compatible(start.guards, step.guards) and all(guard.by_exit for guard in extra)
