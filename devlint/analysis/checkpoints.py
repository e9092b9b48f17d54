"""Where the weights are that a project writes to its checkpoints."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from devlint.analysis.definitions import Module
from devlint.analysis.names import api, imported_paths
from devlint.analysis.resolve import constant
from devlint.analysis.terms import Call, Term, remembered

_MAX_FILES_READ = 8
_MAX_PARTS = 200


@remembered
def saves_from_host(module: Module) -> bool:
    """Whether the nearest code that saves weights mostly copies them to the CPU first."""
    project = module.project
    project.note_search()
    saving = project.search.containing("torch.save(")
    imported = {path for _, path in imported_paths(module)}
    for group in ([module.path], [path for path in saving if path in imported], saving):
        paths = sorted(group, key=lambda path: -len(set(path.parents) & set(module.path.parents)))
        files = (project.module(path, module) for path in paths[:_MAX_FILES_READ])
        if found := [on_host for saver in files for on_host in _weights_on_host(saver)]:
            return 2 * sum(found) >= len(found)
    others = [t for path in saving[:_MAX_FILES_READ] for t in _saved(project.module(path, module))]
    return bool(others) and all(isinstance(t, Call) and _moves_to_host(t) for t in others)


def _saved(module: Module) -> Iterator[Term | None]:
    calls = module.calls(r"\bsave\(")
    return (call.argument(0, "obj") for call in calls if api(call) == "torch.save")


def _weights_on_host(module: Module) -> Iterator[bool]:
    """For each call that saves weights, whether they are on the CPU."""
    for made_of in map(_calls_behind, _saved(module)):
        if weights := {part for part in made_of if part.method == "state_dict"}:
            before = [part for taken in weights for part in _calls_behind(taken.receiver)]
            after = [part for part in made_of if _is_made_from(part, weights)]
            yield any(map(_moves_to_host, (*before, *after)))


def _is_made_from(move: Call, weights: set[Call]) -> bool:
    return _moves_to_host(move) and not weights.isdisjoint(_calls_behind(move.receiver))


def _moves_to_host(call: Call) -> bool:
    return call.method == "cpu" or (call.method == "to" and constant(call.argument(0)) == "cpu")


def _calls_behind(term: Term | None) -> list[Call]:
    found = [term] if term else []
    for current in islice(found, _MAX_PARTS):
        found += [part for part in current.parts if part not in found]
    return [part for part in found if isinstance(part, Call)]
