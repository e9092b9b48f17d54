"""Where the weights are that a project writes to its checkpoints."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from devlint.devices.placements import moves_to_host, names_the_cpu
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Element,
    Name,
    Param,
    Term,
    path_of,
    remembered,
    written_parts,
)
from devlint.project.callers import arguments_for
from devlint.project.names import api, imported_paths, last_name
from devlint.project.resolve import contents, leaves, only
from devlint.torch_api.frameworks import LIGHTNING_TRAINERS
from devlint.torch_api.words import TRAINING_STATE_WORDS, words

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
    return bool(others) and all(isinstance(t, Call) and moves_to_host(t) for t in others)


def _saved(module: Module) -> Iterator[Term | None]:
    calls = module.calls(r"\bsave\(")
    return (call.argument(0, "obj") for call in calls if api(call) == "torch.save")


def _weights_on_host(module: Module) -> Iterator[bool]:
    """For each call that saves weights, whether they are on the CPU."""
    for saved in _saved(module):
        made_of = _calls_behind(saved)
        taken = (part for part in made_of if part.method == "state_dict")
        if weights := {part for part in taken if not _is_training_state(part.receiver)}:
            before = [part for each in weights for part in _calls_behind(each.receiver)]
            after = [part for part in made_of if _is_made_from(part, weights)]
            yield (
                any(map(moves_to_host, (*before, *after)))
                or _is_given_on_host(weights)
                or all(_is_back_from_a_trainer(taken.receiver) for taken in weights)
            )
        elif _is_a_record_on_host(saved) or _was_told_to_use_the_cpu(saved):
            yield True


def _was_told_to_use_the_cpu(saved: Term | None) -> bool:
    """Whether an object is saved whole, right after a method of its own was given the CPU."""
    if saved is None or not (name := path_of(saved)):
        return False
    earlier = (call for call in reversed(saved.run.calls) if call.order < saved.order)
    last = next((c for c in earlier if c.receiver and path_of(c.receiver) == name), None)
    return last is not None and (moves_to_host(last) or names_the_cpu(last.argument(0, "device")))


def _is_a_record_on_host(saved: Term | None) -> bool:
    """Whether it is a dict of tensors that are brought back one by one."""
    items = [only(item.term, 0) for leaf in leaves(saved, 0) for item in contents(leaf, 0) or ()]
    return sum(isinstance(item, Call) and moves_to_host(item) for item in items) > 1


def _is_training_state(holder: Term | None) -> bool:
    named = [holder, *(leaf.source for leaf in leaves(holder, 0) if isinstance(leaf, Element))]
    return any(words(last_name(term)) & TRAINING_STATE_WORDS for term in named)


def _is_given_on_host(weights: set[Call]) -> bool:
    params = (leaf for taken in weights for leaf in leaves(taken.receiver, 0))
    given = [term for param in params if isinstance(param, Param) for term in arguments_for(param)]
    return bool(given) and all(
        (isinstance(term, Call) and moves_to_host(term)) or _is_back_from_a_trainer(term)
        for term in given
    )


def _is_back_from_a_trainer(network: Term | None) -> bool:
    """Lightning moves the module to the CPU before `fit` returns."""
    if network is None:
        return False
    holders = {part.value for part in written_parts(network) if isinstance(part, Name)} - {None}
    return any(
        call.method == "fit"
        and call.order < network.order
        and getattr(call.argument(0, "model"), "value", None) in holders
        and isinstance(trainer := only(call.receiver, 0), Call)
        and api(trainer) in LIGHTNING_TRAINERS
        for call in network.run.calls
    )


def _is_made_from(move: Call, weights: set[Call]) -> bool:
    return moves_to_host(move) and not weights.isdisjoint(_calls_behind(move.receiver))


def _calls_behind(term: Term | None) -> list[Call]:
    found = [term] if term else []
    for current in islice(found, _MAX_PARTS):
        found += [part for part in current.parts if part not in found]
    return [part for part in found if isinstance(part, Call)]
