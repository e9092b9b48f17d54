"""`torch.load` gets `map_location="cpu"`.

Torch's own `load_state_dict` copies each tensor to where the module or the optimizer has its own.
If nothing else gets hold of a loaded tensor, no run can tell where it was in between.
"""

from __future__ import annotations

from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.checkpoints import is_only_copied
from devlint.fixes.proof.control import is_caught
from devlint.ir.terms import Call
from devlint.project.names import api


def loaded_onto_cpu(load: Call) -> SafeForm | None:
    is_proven = api(load) != "torch.jit.load" and is_only_copied(load) and not is_caught(load)
    return SafeForm.LOAD_ONTO_CPU if is_proven else None
