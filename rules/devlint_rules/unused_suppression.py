from devlint.rulekit import Rule

RULE = Rule(
    code="GPU902",
    name="unused-suppression",
    summary="A suppression of a `GPU` code suppresses nothing",
    explanation="""\
The finding that this comment once silenced is gone, or was never on this line. Left in place, the
comment would hide the next real bug here.

Only rules that are switched on for the file are judged. A bare `noqa` and the codes of other
linters are left alone. A code or name that no rule has is reported, since it is likely a typo.
""",
    bad="""\
import torch


def ones_like(batch):
    return torch.ones(batch.shape, device=batch.device)  # noqa: GPU101
""",
    good="""\
import torch


def ones_like(batch):
    return torch.ones(batch.shape, device=batch.device)
""",
    fix="Removes the code, or the whole suppression if no code is left, and keeps the rest of the "
    "comment. Safe, except for a code that no rule has, which may need correcting instead.",
    duty="unused-suppression",
)
