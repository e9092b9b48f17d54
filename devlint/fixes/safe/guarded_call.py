"""A call that raises without a GPU is skipped there.

In every run that worked, the call succeeded, so the new test holds and nothing changes. The
statement must do nothing else, since a run without a GPU would lose that in silence.
"""

from __future__ import annotations

from devlint.devices.devices import Where, devices
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.proof.control import is_caught
from devlint.fixes.proof.kinds import is_a_device, is_a_tensor
from devlint.ir.terms import Call, Name, Term, written_parts
from devlint.ir.uses import users
from devlint.project.names import api, qualified
from devlint.torch_api import cuda


def guarded_statement(call: Call, statement: Call, device: str | None) -> SafeForm | None:
    """A wait, a reset or `set_device` by itself, or a line of output about nothing but the GPU.

    The test is for the kind of `device`, or else `is_available()`.
    """
    if device and not is_a_device(read_beside(call, device)):
        return None
    if is_caught(call) or call.guards != statement.guards:
        return None
    # `torch.accelerator` also works on hosts that have no CUDA.
    if not api(call).startswith("torch.cuda."):
        return None
    if call is statement:
        # A query whose answer is thrown away is there to raise.
        return SafeForm.GUARDED_CALL if api(call) in cuda.DONE_FOR_THEIR_EFFECT else None
    given = {part for argument in statement.arguments for part in written_parts(argument.value)}
    is_about_the_gpu = all(
        qualified(name)
        or _names_a_kind_of_device(name)
        or any(_is_a_query(user) for user in users(name))
        for name in given
        if isinstance(name, Name)
    )
    return SafeForm.GUARDED_CALL if is_about_the_gpu else None


def _is_a_query(term: Term) -> bool:
    return isinstance(term, Call) and api(term).startswith("torch.cuda.")


def _names_a_kind_of_device(name: Name) -> bool:
    return all(device.where in (Where.CPU, Where.CURRENT) for device in devices(name))


def guarded_block(call: Call, tensor: Term) -> SafeForm | None:
    """`device_of(x)` for `torch.cuda.device(x.device)`, which raised on the CPU."""
    return SafeForm.GUARDED_CALL if is_a_tensor(tensor) and not is_caught(call) else None
