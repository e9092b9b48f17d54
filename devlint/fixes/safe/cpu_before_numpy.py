"""`.cpu()` comes before NumPy reads a tensor.

On the CPU it gives the tensor itself, and on a GPU the conversion raised. The same goes for
`.detach()`: it shares the memory, and NumPy refuses a tensor that requires a gradient.
"""

from __future__ import annotations

from collections.abc import Iterable

from devlint.analysis.flow import local_dependants
from devlint.analysis.resolve import leaves
from devlint.analysis.terms import Call, Changed, Item, Operation, Term
from devlint.fixes.proof.control import is_caught
from devlint.fixes.proof.kinds import is_a_tensor
from devlint.reports import SafeForm


def copied_before_numpy(conversion: Call, held: Iterable[Term]) -> SafeForm | None:
    is_proven = (
        all(map(is_a_tensor, held)) and not is_caught(conversion) and not _is_written_to(conversion)
    )
    return SafeForm.CPU_BEFORE_NUMPY if is_proven else None


def _is_written_to(array: Call) -> bool:
    """On the CPU the array shares the tensor's memory, and a copy would lose the write."""
    return any(
        (isinstance(term, Changed) and array in leaves(term.before))
        or (isinstance(term, Operation) and term.in_place and array in leaves(term.operands[0]))
        or (isinstance(term, Item) and term.base is array and term in term.run.targets)
        for term in local_dependants(array)
    )
