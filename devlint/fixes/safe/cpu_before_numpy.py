"""`.cpu()` comes before NumPy reads a tensor.

On the CPU it gives the tensor itself, and on a GPU the conversion raised. The same goes for
`.detach()`: it shares the memory, and NumPy refuses a tensor that requires a gradient.
"""

from __future__ import annotations

from collections.abc import Sequence

from devlint.devices.flow import values
from devlint.devices.operations import numpy_inputs, operands_of
from devlint.devices.value import contents
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.aliases import identity, sources
from devlint.fixes.proof.control import is_caught
from devlint.fixes.proof.kinds import is_a_tensor, is_always_a_tensor
from devlint.ir.terms import Attribute, Call, Changed, Element, Item, Name, Operation, Term
from devlint.ir.uses import call_of, stored_in, users
from devlint.project.names import api, last_name
from devlint.torch_api.frameworks import ARRAY_VIEWS, ONLY_READS_AN_ARRAY


def copied_before_numpy(conversion: Call, held: Sequence[Term]) -> SafeForm | None:
    # `np.array` also takes None, and `.numpy()` raised on it.
    is_data = is_a_tensor if conversion.method == "numpy" else is_always_a_tensor
    is_proven = (
        all(map(is_data, held))
        and not is_caught(conversion)
        and not _leaves_another_input(conversion, held)
        and not any(_may_share_writes(conversion, tensor) for tensor in held)
    )
    return SafeForm.CPU_BEFORE_NUMPY if is_proven else None


def _leaves_another_input(conversion: Call, held: Sequence[Term]) -> bool:
    """The call would still raise on it, with no finding left to say so."""
    others = (given for given in numpy_inputs(conversion) if given not in held)
    return any(
        value.has_device and not value.is_on_host
        for given in others
        for value in contents(values(given))
    )


def _may_share_writes(conversion: Call, tensor: Term) -> bool:
    """On the CPU the array and the tensor share their memory, and a copy would lose a write."""
    if conversion.method != "numpy" and api(conversion) not in (
        "numpy.asarray",
        "numpy.asanyarray",
    ):
        return False
    while isinstance(tensor, Call) and tensor.receiver and tensor.method == "detach":
        tensor = tensor.receiver
    if isinstance(tensor, Operation) or (isinstance(tensor, Call) and not operands_of(tensor)):
        return False  # Nothing else has this tensor.
    arrays = _aliases(conversion)
    is_kept = any(not isinstance(target, Name) for array in arrays for target in stored_in(array))
    last_read = len(conversion.run.terms) if is_kept else max(array.order for array in arrays)
    return any(map(_is_written_to, arrays)) or any(
        _is_written_to(read)
        for read in conversion.run.terms[conversion.order + 1 : last_read]
        if isinstance(read, Name) and identity(read) == identity(tensor)
    )


def _aliases(array: Term) -> list[Term]:
    found = [array]
    for term in found:
        views = (_view_of(term, user) for user in users(term))
        found += [view for view in views if view and view not in found]
    return found


def _view_of(array: Term, user: Term) -> Term | None:
    """What shares the array's memory through that use."""
    if isinstance(user, Attribute) and user.name in ARRAY_VIEWS:
        return call_of(user) or user
    is_a_part = isinstance(user, Item | Element) and user.parts[0] is array
    return user if is_a_part or array in sources(user) or isinstance(user, Changed) else None


def _is_written_to(term: Term) -> bool:
    """By an assignment, or by a call that is a statement and is not known only to read."""
    for user in users(term):
        call = call_of(user) if isinstance(user, Attribute) else user
        if isinstance(user, Item) and user.base is term and user in term.run.targets:
            return True
        if isinstance(user, Operation) and user.in_place and user.operands[0] is term:
            return True
        if isinstance(call, Call) and (call.argument(None, "out") is term or _may_write(call)):
            return True
    return False


def _may_write(call: Call) -> bool:
    name = api(call) or last_name(call.function)
    return call.discarded and not ONLY_READS_AN_ARRAY.fullmatch(name)
