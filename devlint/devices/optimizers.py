"""Optimizer state that is made beside the weights, and stays behind when they move."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from devlint.devices.conditions import compatible
from devlint.devices.devices import Where
from devlint.devices.flow import values
from devlint.devices.identity import keys_of, origins
from devlint.devices.placements import Role, is_a_move, moves_to_host, placement_at
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Changed, Guards, Name, Param, Run, Store, Term
from devlint.ir.uses import dependants
from devlint.project.callers import ancestry, arguments_for
from devlint.project.classes import method_runs, owner_of
from devlint.project.names import api, last_name
from devlint.project.resolve import callee, constant, inlined, is_reachable, leaves, merge_guards
from devlint.torch_api import training
from devlint.torch_api.words import NETWORK_WORDS, words

_MAKES_STATE = "load_state_dict|Adagrad"
_MENTIONS = r"(?i:optimi[sz]er|optim\b)"
_MAX_CALLS = 2_000
_MAX_PARTS = 200


class Step(NamedTuple):
    """A call that a body makes, itself or through helpers."""

    call: Call
    outermost: Call
    guards: Guards


class LeftBehind(NamedTuple):
    made: Step
    move: Step
    optimizer: Term
    is_certain: bool
    """The weights are seen to be on the CPU until then, or are an input that may be."""


def states_left_behind(module: Module) -> Iterator[LeftBehind]:
    if not module.has(_MENTIONS):
        return
    for run in module.runs("" if module.has("load_state_dict") else _MENTIONS):
        nearby = _steps(run, lambda other: other.has(_MAKES_STATE))
        if any(_optimizer_of(step.call) for step in nearby):
            yield from _left_behind(run, _steps(run, bool))


def _steps(run: Run, enters: Callable[[Module], bool]) -> list[Step]:
    return _add_steps([], run, enters)


def _add_steps(
    found: list[Step], body: Run, enters: Callable[[Module], bool], via: Step | None = None
) -> list[Step]:
    for call in filter(is_reachable, body.calls):
        guards = merge_guards(via.guards, call.guards) if via else call.guards
        step = Step(call, via.outermost if via else call, guards)
        target = callee(call) if len(found) < _MAX_CALLS else None
        is_entered = target and target.function.name != "forward" and enters(target.function.module)
        if is_entered and (inner := inlined(call)):
            _add_steps(found, inner, enters, step)
        found.append(step)
    return found


def _optimizer_of(call: Call) -> Term | None:
    """The optimizer that has state after this call."""
    if api(call) in training.BUILD_THEIR_STATE:
        return call
    if call.method not in ("load_state_dict", "step") or call.receiver is None:
        return None
    made = [origin.term for origin in origins(call.receiver)]
    if call.method == "load_state_dict" and "scheduler" not in words(last_name(call.receiver)):
        is_named = words(last_name(call.receiver)) & training.OPTIMIZER_WORDS
        if is_named and not any(isinstance(t, Call) and api(t).startswith("torch.") for t in made):
            return call.receiver
    return call.receiver if any(map(_keeps_state, made)) else None


def _keeps_state(built: Term) -> bool:
    name = api(built) if isinstance(built, Call) else ""
    if isinstance(built, Call) and name in training.STATELESS_WITHOUT_MOMENTUM:
        momentum = built.argument(2, "momentum")
        return built.has_stars or (momentum is not None and constant(momentum) != 0)
    return name.startswith(training.OPTIMIZER_PACKAGE) and "lr_scheduler" not in name


def _networks(optimizer: Term, steps: list[Step]) -> list[Term]:
    """The modules whose weights it updates; for a parameter, those that are restored with it."""
    found: list[Term] = []
    for origin in origins(optimizer):
        if isinstance(origin.term, Call):
            found += _weight_owners(origin.term)
        if not found:
            found += (
                step.call.receiver
                for step in steps
                if step.call.method == "load_state_dict" and step.call.receiver
                if words(last_name(step.call.receiver)) & (NETWORK_WORDS - {"self"})
                if step.call.run is optimizer.run and "ema" not in words(step.call.receiver.text)
            )
    return found


def _weight_owners(built: Call) -> Iterator[Term]:
    parts = [given.value for given in built.arguments[:1]]
    for part in parts:
        if isinstance(part, Call) and part.method in training.GIVE_WEIGHTS and part.receiver:
            yield part.receiver
        elif len(parts) < _MAX_PARTS:
            inner = leaves(part, 0) if isinstance(part, Name) else part.parts
            parts += (each for each in inner if each not in parts)


def _left_behind(run: Run, steps: list[Step]) -> Iterator[LeftBehind]:
    for position, made in enumerate(steps):
        optimizer = _optimizer_of(made.call)
        for network in _networks(optimizer, steps) if optimizer else ():
            assert optimizer is not None
            moves = [
                (index, step)
                for index, step in enumerate(steps)
                if is_a_move(step.call) and compatible(step.guards, made.guards)
                if keys_of(step.call.receiver) & keys_of(network)
            ]
            before = [step for index, step in moves if index < position]
            index, move = next((each for each in moves if each[0] > position), (0, made))
            if move.outermost is made.outermost or not _leaves_the_cpu(move.call):
                continue
            was_on_cpu = (
                moves_to_host(before[-1].call) if before else _starts_on_the_cpu(network, made)
            )
            if was_on_cpu is False or _is_mended(optimizer, made, steps[index:]):
                continue
            if _is_dropped(optimizer, made, move) or _follows(optimizer, move, steps[index:]):
                continue
            if not _moves_state_by_hand(run, steps[position:]):
                yield LeftBehind(made, move, optimizer, bool(was_on_cpu))


def _leaves_the_cpu(move: Call) -> bool:
    placement = placement_at(move)
    found = placement.devices if placement and placement.role is Role.MOVE else ()
    return any(d.may_be_gpu or d.where in (Where.OTHER, Where.UNKNOWN) for d in found)


def _starts_on_the_cpu(network: Term, made: Step) -> bool | None:
    """None if that is not known. A function that moves its input accepts it on the CPU."""
    held = []
    for origin in origins(network):
        term = origin.term
        # What another body built may have been moved there too.
        seen = term if _is_within(term.run, made.outermost.run) else network
        given = arguments_for(term) if isinstance(term, Param) and seen is term else []
        held += [value for each in given or [seen] for value in values(each)]
        if seen is not term and _is_moved_earlier(network, made.outermost.run):
            return False
    if any(value.device.may_be_gpu or value.device.where is Where.OTHER for value in held):
        return False
    return all(value.is_on_host or value.is_input for value in held) or None


def _is_within(inner: Run, outer: Run) -> bool:
    return inner is outer or (inner.caller is not None and _is_within(inner.caller.run, outer))


def _is_moved_earlier(network: Term, run: Run) -> bool:
    """Whether the body that built it, or one that leads here, has moved it."""
    steps = [step for origin in origins(network) for step in _steps(origin.term.run, bool)]
    for use in ancestry(run):
        steps += (s for s in _steps(use.call.run, bool) if s.outermost.order < use.call.order)
    return any(is_a_move(s.call) and keys_of(s.call.receiver) & keys_of(network) for s in steps)


def _is_mended(optimizer: Term, made: Step, later: list[Step]) -> bool:
    """Whether the state is loaded anew after the move; or, for a step's, is never used again."""
    own = [step.call.method for step in later if keys_of(step.call.receiver) & keys_of(optimizer)]
    if made.call.method == "step":
        return "step" not in own or "load_state_dict" in own
    is_prepared = any(step.call.method in training.MOVE_OPTIMIZER_STATE for step in later)
    return is_prepared or ("load_state_dict" in own and made.call.method == "load_state_dict")


def _is_dropped(optimizer: Term, made: Step, move: Step) -> bool:
    """Whether the body built it, and nothing can reach it after the move."""
    moved, built = move.outermost, [origin.term for origin in origins(optimizer)]
    run = moved.run
    if not all(isinstance(each, Call) and each.run is run for each in built):
        return False
    if moved.point.loops or (run.function and (run.nested or run.globals)):
        return False
    kept = {*run.returns, *run.yields, *(() if run.function else run.final.values())}
    return not any(
        use in kept
        or isinstance(use, Changed)
        or (isinstance(use, Name) and use.order > moved.order and use not in run.targets)
        or (isinstance(use, Store) and not isinstance(use.target, Name))
        or (isinstance(use, Call) and use.discarded and use is not made.outermost)
        for each in built
        for use in dependants(each)
    )


def _follows(optimizer: Term, move: Step, later: list[Step]) -> bool:
    """Whether a helper is given just the optimizer and the device, as one that moves it is."""
    placement = placement_at(move.call)
    spelled = placement.spec.text if placement and placement.spec else None
    pairs = ([given.value for given in step.call.arguments] for step in later)
    return any(
        keys_of(pair[0]) & keys_of(optimizer)
        and (pair[1].text == spelled or "device" in words(last_name(pair[1])))
        for pair in pairs
        if len(pair) == 2
    )


def _moves_state_by_hand(run: Run, later: list[Step]) -> bool:
    owner = owner_of(run)
    bodies = {
        run,
        *(step.call.run for step in later),
        *(method_runs(owner, r"\.state\b") if owner else ()),
    }
    return any(
        isinstance(term, Attribute) and term.name == "state" and _is_an_optimizer(term.base)
        for body in bodies
        for term in body.terms
    )


def _is_an_optimizer(term: Term) -> bool:
    is_named = bool(words(last_name(term)) & training.OPTIMIZER_WORDS)
    return is_named or any(_keeps_state(origin.term) for origin in origins(term))
