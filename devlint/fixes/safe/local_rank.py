"""The local rank takes the place of the global one as the number of a GPU.

On one node the two are equal, and on several the launcher's local rank asks for that GPU. Where no
launcher has set it, the fix falls back on the old value. No other use of the rank as a GPU
may stay behind.
"""

from __future__ import annotations

from devlint.devices.devices import Where
from devlint.devices.workers import rank_devices
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.control import is_caught
from devlint.fixes.proof.launcher import rank_stays_a_gpu
from devlint.ir.terms import Term


def rank_made_local(index: Term) -> SafeForm | None:
    # A path that names a fixed GPU may run under a launcher too.
    is_the_rank = all(device.where is Where.GLOBAL_RANK for device in rank_devices(index))
    is_proven = is_the_rank and rank_stays_a_gpu(index.run.module) is False and not is_caught(index)
    return SafeForm.LOCAL_RANK if is_proven else None
