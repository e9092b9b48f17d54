"""GPU509: a model that a `device_map` placed is moved as a whole."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import Draft, Module, Rule, dispatched_moves, finding


def check(module: Module) -> Iterator[Draft]:
    for site, move, placed_by, is_certain in dispatched_moves(module):
        message = (
            "a `device_map` placed this model: once it is split over devices or partly offloaded, "
            "this move raises, or parts the weights from the inputs that its hooks send them"
        )
        notes = [(placed_by, "the map is applied here")]
        notes += [(move.call, "it is moved here")] * (move.call is not site)
        claims = [move.spec] if move.spec else []
        yield finding("error" if is_certain else "warning", site, message, *notes, claims=claims)


RULE = Rule(
    code="GPU509",
    name="moved-dispatched-model",
    summary="A model that a `device_map` placed is moved as a whole",
    explanation="""\
With a `device_map`, Accelerate spreads a model over devices, and adds hooks that send each layer's
inputs after it. `.to()` and `.cuda()` then raise if a part is offloaded. Otherwise they gather the
weights on one device, while the hooks still send the inputs to the old ones. A Diffusers pipeline
refuses the move.

It is an error for a map such as `"auto"` or one with several devices, also inside `**kwargs`, and a
warning for a map that is left to the caller. A map with one device, a cast, and a move under a test
of the map are left alone. Drop the move, and send the inputs to `model.device`.
""",
    bad="""\
from transformers import AutoModel


def load(folder, device):
    return AutoModel.from_pretrained(folder, device_map="auto").to(device)
""",
    good="""\
from transformers import AutoModel


def load(folder):
    return AutoModel.from_pretrained(folder, device_map="auto")
""",
    check=check,
    precedence=65,
)
