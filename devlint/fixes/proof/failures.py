"""Whether a value may raise on its way, so that mending a later place would only hide that."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from devlint.devices.devices import MAY_BE_GPU, ON_HOST
from devlint.devices.flow import values
from devlint.devices.operations import operands_of
from devlint.devices.placements import holds_no_tensor
from devlint.devices.value import Kind
from devlint.fixes.proof.aliases import identity
from devlint.fixes.proof.networks import is_a_device_move
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Changed, Element, Item, Name, Run, Term
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import callee, constant, leaves
from devlint.torch_api import tensors


def _steps(term: Term, stop: frozenset[str] = frozenset()) -> Iterator[Term]:
    """The operations that lead to a value, back to the methods in `stop`."""
    pending, seen = [term], {term}
    for current in pending:
        if last_name(
            current.function if isinstance(current, Call) else current
        ) in stop and not isinstance(current, Name):
            continue
        yield current
        earlier = [leaf for leaf in leaves(current) if leaf is not current] or _operands(current)
        fresh = [each for each in earlier if each not in seen]
        seen.update(fresh)
        pending += fresh


def _operands(term: Term) -> list[Term]:
    if operands := operands_of(term):
        return list(operands.terms)
    if isinstance(term, Call):
        is_a_step = is_a_device_move(term) or term.method in tensors.KEEP_THEIR_DEVICE
        return [term.receiver] if term.receiver and is_a_step else term.positional
    return list(term.parts[:1]) if isinstance(term, Attribute | Item | Element | Changed) else []


def may_raise_on_the_way(term: Term) -> bool:
    """Whether a tensor that was left on the CPU comes to a GPU's before it gets here."""
    return any(map(_may_mix_devices, _steps(term)))


def may_be_bfloat16(term: Term) -> bool:
    """NumPy has no such type."""
    return any(
        step.method == "bfloat16"
        or any(qualified(given.value) == "torch.bfloat16" for given in step.arguments)
        for step in _steps(term, tensors.CAST_TO_NUMPY_DTYPES)
        if isinstance(step, Call)
    )


def _may_mix_devices(step: Term) -> bool:
    if operands := operands_of(step):
        given = operands.terms
        others_may_be_on_gpu = any(map(_may_be_on_a_gpu, given))
    elif isinstance(step, Call) and not api(step) and not is_a_device_move(step):
        given = tuple(step.positional)
        others_may_be_on_gpu = not callee(step) and _may_have_weights_on_a_gpu(step.function)
    else:
        return False
    return others_may_be_on_gpu and any(map(_is_left_on_the_cpu, given))


def _may_be_on_a_gpu(term: Term) -> bool:
    return any(v.device.where in MAY_BE_GPU and v.kind is not Kind.NUMBER for v in values(term))


def _may_have_weights_on_a_gpu(called: Term) -> bool:
    is_a_network = any(v.kind is Kind.MODULE for v in values(called)) or _may_be_on_a_gpu(called)
    is_on_host = all(value.device.where in ON_HOST for value in values(called))
    return is_a_network and not is_on_host and not holds_no_tensor(called)


def _is_left_on_the_cpu(term: Term) -> bool:
    found = values(term)
    is_on_host = all(v.device.where in ON_HOST for v in found) or all(
        map(_copies_data, leaves(term))
    )
    return is_on_host and all(v.is_tensor and v.has_dimensions is not False for v in found)


def _copies_data(leaf: Term) -> bool:
    """`torch.tensor(data)` is on the CPU, unless the data is a tensor already."""
    return (
        isinstance(leaf, Call)
        and api(leaf) in tensors.DATA_FACTORIES
        and not leaf.argument(None, "device")
        and not any(value.is_tensor for given in leaf.positional for value in values(given))
    )


def may_require_grad(term: Term) -> bool:
    """Whether it comes of a network or a parameter, with nothing in between that detaches it."""
    return not _is_without_grad(term) and any(
        _starts_a_graph(step) and not _is_without_grad(step)
        for step in _steps(term, tensors.GIVE_NO_GRAD)
    )


def _is_without_grad(term: Term) -> bool:
    function = term.run.function
    around = (*term.point.contexts, *(function.decorators if function else ()))
    names = (qualified(each.function if isinstance(each, Call) else each) for each in around)
    return not tensors.WITHOUT_GRAD.isdisjoint(names)


@remembered
def _set_to_require_grad(run: Run) -> set[Hashable]:
    held = [call.receiver for call in run.calls if call.method == "requires_grad_"]
    held += [
        s.target.parts[0]
        for s in run.stores
        if last_name(s.target) == "requires_grad" and isinstance(s.target, Attribute)
    ]
    return {identity(each) for each in held if each}


def _starts_a_graph(step: Term) -> bool:
    if identity(step) in _set_to_require_grad(step.run):
        return True
    if isinstance(step, Call) and (
        step.method == "requires_grad_" or step.argument(None, "requires_grad")
    ):
        return constant(step.argument(None, "requires_grad")) is not False
    if isinstance(step, Call) and not api(step) and not operands_of(step):
        called = step.function
        is_a_network = any(v.kind is Kind.MODULE for v in values(called)) or _may_be_on_a_gpu(
            called
        )
        return is_a_network and not holds_no_tensor(called)
    return any(value.kind is Kind.PARAMETER for value in values(step))
