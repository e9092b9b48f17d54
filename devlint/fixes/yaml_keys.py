"""How to read a key of a YAML configuration at some line."""

from __future__ import annotations

import keyword

from devlint.devices.configurations import held_by
from devlint.devices.options import Option
from devlint.fixes.scope import bound_before_any_call, held_beside, is_bound
from devlint.ir.terms import Call, Param, Term
from devlint.project.names import api
from devlint.project.resolve import leaves
from devlint.torch_api.config_files import OMEGACONF_LOADERS, SAME_KEYS


def key_beside(option: Option, at: Term) -> str | None:
    keys, loader = option.key.keys if option.key else (), option.term
    if not keys or not isinstance(loader, Call) or not all(map(str.isidentifier, keys)):
        return None
    has_attributes = api(loader) in OMEGACONF_LOADERS or api(loader).startswith("hydra.")
    is_dotted = has_attributes and not any(map(keyword.iskeyword, keys))
    for name in (*(path for path, _ in at.point.variables()), *at.run.module.run.final):
        held = None if "." in name else held_beside(at, name)
        if held is None or not is_bound(held):
            continue
        if held.run is not at.run and not bound_before_any_call(held, at):
            continue
        # A wrapper may have attributes only, or items only.
        if any(_may_be_wrapped(leaf, loader) for leaf in leaves(held)):
            continue
        if all(each and each.loaded_by.node is loader.node for each in held_by(held)) and all(
            each and any(other.key == option.key for other in each.options)
            for each in held_by(held)
        ):
            return name + "".join(f".{key}" if is_dotted else f'["{key}"]' for key in keys)
    return None


def _may_be_wrapped(leaf: Term, loader: Call) -> bool:
    if isinstance(leaf, Param):
        return any(api(call) in SAME_KEYS for call in loader.run.calls)
    return isinstance(leaf, Call) and api(leaf) in SAME_KEYS
