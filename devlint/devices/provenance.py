"""Who wrote the file that a call loads: this run, or someone outside the project."""

from __future__ import annotations

from devlint.devices.effects import Does, effects, is_script_only
from devlint.devices.flow import local_dependants, stored_in, users
from devlint.ir.terms import (
    Call,
    Const,
    Either,
    Name,
    Operation,
    Param,
    Run,
    Term,
    path_of,
    written_parts,
)
from devlint.project.callers import arguments_for, uses
from devlint.project.classes import owner_of
from devlint.project.names import api, imported_paths, last_name
from devlint.project.resolve import constant, leaves, only
from devlint.torch_api.tensors import QUANTIZES_ON_HOST
from devlint.torch_api.words import PRETRAINED_WORDS, PUBLISHED_NETWORK, RANK_NAMES, words

_FETCHES = frozenset({"download", "url", "urlopen", "urlretrieve"})
_STOPPERS = frozenset({"stopper", "stopping", "earlystopping"})
_ROLLBACKS = frozenset({"reload", "reset", "rollback", "rewind", "revert"})


def is_just_saved(call: Call) -> bool:
    """What one process has saved itself, as for early stopping, is on the device it works on."""
    run, owner = call.run, owner_of(call.run)
    names = [last_name(other.function) for other in run.calls if other.order < call.order]
    is_stopper = any(words(name) & _STOPPERS for name in (*names, owner.name if owner else ""))
    paths = _variables(call.argument(0, "f"))
    is_written = any(
        other.method == "save"
        and other.order < call.order
        and paths & _variables(other.argument(0))
        for other in run.calls
    )
    return (
        is_stopper or is_written or bool(_earlier_saves(call)) or _is_only_called_after_saving(run)
    )


def _earlier_saves(call: Call) -> list[Term]:
    return [e.via for e in effects(call.run, Does.SAVE, before=None if call.point.loops else call)]


def _is_only_called_after_saving(run: Run) -> bool:
    if not run.function:
        return False
    if words(run.function.name) & _ROLLBACKS and "torch.save(" in run.module.syntax.text:
        return True
    callers = uses(run.function)
    return bool(callers) and all(_follows_its_own_save(use.call) for use in callers)


def _follows_its_own_save(call: Call) -> bool:
    """As `trainer.predict()` follows `trainer.fit()`."""
    trainer = path_of(call.receiver) if call.receiver else None
    return bool(trainer) and any(
        isinstance(save, Call) and save.receiver and path_of(save.receiver) == trainer
        for save in _earlier_saves(call)
    )


def _variables(term: Term | None) -> set[Term]:
    parts = written_parts(term) if term else ()
    return {part.value for part in parts if isinstance(part, Name) and part.value}


def is_downloaded(call: Call) -> bool:
    """Nothing shows on which device others saved a file that is fetched, here or by each caller."""
    path = call.argument(0, "f")
    paths = set(leaves(path, 0))
    return _is_given_a_download(only(path, 0)) or any(
        (path in local_dependants(other) and not _may_be_local(path, other))
        or any(not paths.isdisjoint(leaves(a.value, 0)) for a in other.arguments)
        # The file is a local copy of what the other branch downloads.
        or any(isinstance(user, Either) and other in user.parts for user in users(call))
        for other in call.run.calls
        if words(last_name(other.function)) & _FETCHES
    )


def _may_be_local(path: Term | None, download: Call) -> bool:
    """Whether a download only stands in for a folder that the caller names, if there is none."""
    others = [leaf for leaf in leaves(path, 0) if leaf not in local_dependants(download)]
    parts = (part for leaf in others for part in written_parts(leaf))
    return download in leaves(path, 0) and any(
        isinstance(part, Name) and isinstance(part.value, Param) for part in parts
    )


def _is_given_a_download(path: Term | None) -> bool:
    given = arguments_for(path) if isinstance(path, Param) else []
    # A demo at the foot of the file spells out its own copy of the same file.
    used = [t for t in given if not (path and t.run is path.run.module.run and is_script_only(t))]
    written = [term.value if isinstance(term, Name) else term for term in used or given]
    return bool(written) and all(
        isinstance(term, Call) and words(last_name(term.function)) & _FETCHES for term in written
    )


def is_from_a_model_zoo(call: Call) -> bool:
    """A file named for a published network, or a pretrained one that only fills part of ours."""
    path = call.argument(0, "f")
    parts = [part for leaf in leaves(path) for part in written_parts(leaf)]
    texts = [str(part.value) for part in parts if isinstance(part, Const)]
    if any(
        PUBLISHED_NETWORK.fullmatch(w) for text in texts for w in words(text.rpartition("/")[2])
    ):
        return True
    if _fills_a_pretrained_part(call):
        return True
    function = call.run.function
    said = words(last_name(path)) | words(function.name if function else "")
    return bool(said & PRETRAINED_WORDS) and any(
        isinstance(term, Call) and constant(term.argument(1, "strict")) is False
        for term in local_dependants(call)
    )


def _fills_a_pretrained_part(call: Call) -> bool:
    """`if pretrained:` in a constructor is how networks offer the weights of their authors."""
    function, path = call.run.function, last_name(call.argument(0, "f"))
    return (
        function is not None
        and function.name == "__init__"
        and any(
            words(last_name(switch)) & PRETRAINED_WORDS and last_name(switch) != path
            for test, holds, _ in call.guards
            if holds
            for switch in (
                test.operands if isinstance(test, Operation) and test.operator == "and" else (test,)
            )
        )
    )


def is_released_with_the_code(call: Call) -> bool:
    """A fixed file for a network of a project that trains none: nothing shows who saved it."""
    module = call.run.module
    module.project.note_search()
    return (
        _is_spelt_out(call.argument(0, "f"))
        and any(imported_paths(module))
        and not module.project.search.containing("torch.save(")
    )


def _is_spelt_out(path: Term | None, budget: int = 6) -> bool:
    def is_fixed(leaf: Term) -> bool:
        is_join = isinstance(leaf, Call) and api(leaf) in ("os.path.join", "pathlib.Path")
        if isinstance(leaf, Call):
            return is_join and all(_is_spelt_out(part, budget - 1) for part in leaf.positional)
        if isinstance(leaf, Operation):
            return all(_is_spelt_out(part, budget - 1) for part in leaf.operands)
        return isinstance(leaf, Const)

    return budget > 0 and path is not None and all(map(is_fixed, leaves(path)))


def is_quantized(load: Call) -> bool:
    """Whether the file holds weights that were quantized, and so saved, on the CPU."""
    named = (*stored_in(load), *written_parts(load))
    return any("quantized" in words(last_name(term)) for term in named) and any(
        api(call) in QUANTIZES_ON_HOST for call in load.run.module.calls("quantize")
    )


def is_the_ranks_own(load: Call) -> bool:
    """A file with the rank in its name was saved from the GPU that it goes back to."""
    parts = (part for leaf in leaves(load.argument(0, "f"), 0) for part in written_parts(leaf))
    return any(last_name(part) in RANK_NAMES for part in parts if not isinstance(part, Const))
