"""GPU504: a tensor that may be on a GPU is handed to NumPy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from devlint.rulekit import (
    OTHER_TENSOR_LIBRARIES,
    Call,
    Draft,
    Guards,
    Module,
    Need,
    Rule,
    api,
    constant,
    finding,
    fixes,
    leaves,
    method_of,
    mismatches,
    owner_of,
    written_parts,
)


def check(module: Module) -> Iterator[Draft]:
    for found in mismatches(module):
        first, conversion = found[0], found[0].operation
        if (
            first.need is not Need.NUMPY
            or not isinstance(conversion, Call)
            or _is_not_torchs(conversion, first.encounter.guards + first.other.device.guards)
        ):
            continue
        place = first.place_in(module)
        message = f"NumPy cannot read GPU memory, so this raises {first.scenario}"
        notes = [(first.other.device.source, "the device comes from here")]
        notes += [(conversion, "it is converted here")] * (place is not conversion)
        given = list(dict.fromkeys(each.encounter.other.term for each in found))
        fix = partial(fixes.copy_for_numpy, conversion, given) if place is conversion else None
        yield finding(first.severity, place, message, *notes, fix=fix)


def _is_not_torchs(conversion: Call, guards: Guards) -> bool:
    """Other libraries' `numpy()` copies by itself. A wrapper's leaves that to its `cpu()`."""
    run, owner = conversion.run, owner_of(conversion.run)
    parts = (part for leaf in leaves(conversion.receiver, 0) for part in written_parts(leaf))
    own = _libraries(part for part in parts if isinstance(part, Call))
    named = _libraries(run.calls) if OTHER_TENSOR_LIBRARIES.isdisjoint(own) else own
    asked = (constant(part) for guard in guards if guard.holds for part in guard.test.parts)
    is_anothers = not OTHER_TENSOR_LIBRARIES.isdisjoint(
        (*asked, *(() if "torch" in named else named))
    )
    is_a_wrappers = (
        owner and run.function and run.function.name == "numpy" and method_of(owner, "cpu")
    )
    return is_anothers or bool(is_a_wrappers) or conversion.point.in_try


def _libraries(calls: Iterable[Call]) -> set[str]:
    return {api(call).partition(".")[0] for call in calls}


RULE = Rule(
    code="GPU504",
    name="numpy-without-cpu",
    summary="A tensor that may be on a GPU is handed to NumPy",
    explanation="""\
`.numpy()` and `np.array(...)` work only on CPU tensors, and `.detach()` does not leave the GPU.
Many functions of NumPy, Matplotlib and scikit-learn convert their arguments in the same way.

It is an error for a tensor that the code puts on a GPU or on the chosen device, and for a layer's
weights and inputs. It is a warning for a plain input, which a caller may have on a GPU. Where only
a call in another file shows that the input is a GPU tensor, that call gets the finding.
""",
    fix="""\
Adds `.cpu()`, which does nothing to a CPU tensor, and `.detach()` where the tensor may require a
gradient. This is safe for what is certainly a tensor, unless the array is written to, as the
tensor would no longer see that. There is no fix if the value may raise before it gets there.
""",
    bad="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).numpy()
""",
    good="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).cpu().numpy()
""",
    check=check,
    faults=("numpy-on-gpu",),
    precedence=45,
)
