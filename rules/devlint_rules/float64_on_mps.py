"""GPU108: float64 reaches a device that may be MPS."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import Draft, Module, Note, Rule, Severity, finding, fixes, float64_uses


def check(module: Module) -> Iterator[Draft]:
    is_a_target = "mps" in module.project.settings.targets
    for use in float64_uses(module):
        message = "MPS has no float64, so this raises when the device is mps"
        notes: list[Note] = [(use.pick, "the program may pick MPS here")] if use.pick else []
        if use.origin is None:
            message += " and the array has NumPy's default dtype; the cast comes too late"
        elif use.origin is not use.call:
            notes.insert(0, (use.origin, "this makes it float64"))
        elif not (use.device or use.holder) and use.call.method == "set_default_dtype":
            message = "MPS has no float64, so after this a new tensor raises when the device is mps"
        severity: Severity = "error" if is_a_target and use.origin else "warning"
        notes += [(use.call, "it reaches the device here")] if use.through else []
        fix = None if use.through else partial(fixes.avoid_float64, use)
        yield finding(severity, use.through or use.call, message, *notes, fix=fix, exclusive=False)


RULE = Rule(
    code="GPU108",
    name="float64-on-mps",
    summary="float64 reaches a device that may be MPS",
    explanation="""\
Apple's MPS has no float64. Moving such a tensor there, making one there, and `.double()` all raise.
NumPy's floats are float64 by default, and `from_numpy`, `as_tensor` and `tensor` keep that.

This is a warning where the file picks MPS, itself, through a helper or through
`torch.accelerator`. It is an error where `mps` is one of the `targets`. An array of unknown dtype
gets a warning only if it is cast to a float after its move. A line under a test of the device, and
a dtype that such a test chooses, are left alone. For an imported helper, the call that gives it the
device gets the finding.
""",
    fix="""\
Where a cast follows the move at once, casts first. That is safe for `.float()` on a tensor.
Otherwise it uses float32 on MPS and keeps float64 elsewhere, which is unsafe.
""",
    bad="""\
import numpy as np
import torch

device = "mps" if torch.backends.mps.is_available() else "cpu"
steps = torch.from_numpy(np.linspace(0, 1, 5)).to(device).float()
""",
    good="""\
import numpy as np
import torch

device = "mps" if torch.backends.mps.is_available() else "cpu"
steps = torch.from_numpy(np.linspace(0, 1, 5)).float().to(device)
""",
    check=check,
    faults=("float64-on-mps",),
)
