"""`x.to(device).float()` becomes `x.float().to(device)`.

A copy changes no value, and the CPU and CUDA both round a conversion to float32 to the nearest
even number. The tensor in between has no name, so nothing else sees its dtype. `x` has to be a
tensor, and the move must ask for nothing but a device.
"""

from __future__ import annotations

from devlint.devices.flow import is_tensor
from devlint.fixes.forms import SafeForm
from devlint.ir.terms import Call


def cast_first(move: Call, cast: Call) -> SafeForm | None:
    is_plain = len(move.arguments) == 1 and not move.has_stars and cast.method == "float"
    is_proven = is_plain and move.receiver is not None and is_tensor(move.receiver)
    return SafeForm.CAST_BEFORE_MOVE if is_proven else None
