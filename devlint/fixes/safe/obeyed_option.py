"""`is_available()` gains the option that it ignored.

The result changes only in a run that asked for the CPU, or for another GPU. All work in sight has
to follow it there, and nothing that is given the result may refuse the CPU.
"""

from __future__ import annotations

from collections.abc import Sequence

from devlint.devices.conditions import Proof, facts
from devlint.devices.devices import Where, devices
from devlint.devices.effects import Does, is_script_only, own_effects
from devlint.devices.options import Option
from devlint.devices.placements import PLACES_DATA, Role, placements
from devlint.devices.selections import Selection
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.control import callers_in_file, runs_when_imported
from devlint.fixes.proof.requests import is_a_request
from devlint.fixes.proof.sight import Sight, in_sight
from devlint.ir.definitions import Module
from devlint.ir.terms import Guards, Term, written_parts
from devlint.project.names import api, last_name
from devlint.torch_api import cuda


def option_obeyed(
    option: Option, selections: Sequence[Selection], mended: Sequence[Term]
) -> SafeForm | None:
    """For one fix that makes all of `selections` obey the option, by editing the tests `mended`."""
    module = selections[0].test.run.module
    sight = in_sight(module)
    parts = (
        part
        for test in (*mended, *(each.test for each in selections))
        for part in written_parts(test)
    )
    tests: set[object] = {part.node for part in parts}
    is_proven = (
        sight is not None
        and is_a_request(option)
        and not any(_is_handed_out(each) for each in selections)
        and _places_data(sight, module)
        and all(
            _follows(tie.guards, tests, option)
            or (option.default is not None and tie.term.node is option.default.node)
            for tie in sight.ties
        )
        and not _refuses_the_cpu(sight, tests, option)
    )
    return SafeForm.OBEYED_OPTION if is_proven else None


def _follows(guards: Guards, tests: set[object], option: Option) -> bool:
    """Whether the way there is open only if a mended test, or the option itself, wants a GPU."""
    return _is_behind(guards, tests) or any(
        last_name(fact.subject) == option.name or _is_the_result(fact.subject, tests)
        for fact in facts(guards)
        if fact.proof is Proof.GPU and fact.subject is not None
    )


def _is_behind(guards: Guards, tests: set[object]) -> bool:
    return any(
        fact.proof is Proof.GPU and not tests.isdisjoint((guard.test.node, fact.test.node))
        for guard in guards
        for fact in facts((guard,))
    )


def _is_the_result(tested: Term, tests: set[object]) -> bool:
    """Whether a device is a GPU only where a mended test says so."""
    gpus = [device for device in devices(tested) if device.where is not Where.CPU]
    return bool(gpus) and all(_is_behind(device.guards, tests) for device in gpus)


def _is_handed_out(selection: Selection) -> bool:
    """Whether the choice is made for callers in other files, whose placements are out of sight."""
    run = selection.test.run
    if run.function is None:
        is_a_script = runs_when_imported(run.module) or any(map(is_script_only, run.calls))
        return not is_a_script
    is_used_here = callers_in_file(run) or any(p.role in PLACES_DATA for p in placements(run))
    return not (is_used_here or run.function.owner)


def _places_data(sight: Sight, module: Module) -> bool:
    return any(
        placement.role in PLACES_DATA
        for run in sight.runs
        if run.module is module
        for placement in placements(run)
    )


def _refuses_the_cpu(sight: Sight, tests: set[object], option: Option) -> bool:
    for run in sight.runs:
        if own_effects(run, Does.JOIN) or any(
            effect.value is None for effect in own_effects(run, Does.MAKE_CURRENT)
        ):
            return True  # A group, or a framework, picks its own device.
        unguarded = [call for call in run.calls if not _follows(call.guards, tests, option)]
        if any(
            api(call) in cuda.MIXED_PRECISION or call.method in ("half", "get_device")
            for call in unguarded
        ):
            return True
        if any(
            placement.call in unguarded
            and (placement.gpu_only or placement.role in (Role.PIN, Role.BLOCK, Role.PARALLEL))
            and any(
                device.where not in (Where.INDEX, Where.CURRENT) for device in placement.devices
            )
            for placement in placements(run)
        ):
            return True
    return False
