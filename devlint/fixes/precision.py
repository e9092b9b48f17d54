"""Fixes that make mixed precision, and the width of floats, follow the kind of device."""

from __future__ import annotations

from devlint.devices.autocast import CudaPrecision
from devlint.devices.device_objects import is_device_object
from devlint.devices.float64 import dtype_argument
from devlint.devices.flow import is_tensor
from devlint.devices.mps import Float64Use, cast_of
from devlint.devices.options import is_configuration
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.edits import (
    add_argument,
    append,
    before,
    edit,
    outer_span,
    quoted_for,
    replace,
    replace_method_call,
    source,
    span,
    spell,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.in_scope import devices_in_scope
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.scope import means_the_same
from devlint.ir.terms import Attribute, Call, Term, path_of
from devlint.project.classes import is_self
from devlint.project.names import api, qualified
from devlint.torch_api import precision


def _type_of(device: Term, text: str, at: Term) -> tuple[str, tuple[Edit, ...]] | None:
    """A string has no `type`."""
    is_a_tensors = (
        isinstance(device, Attribute)
        and device.name == "device"
        and not (is_self(device.base) or is_configuration(device.base))
    )
    if is_a_tensors or is_device_object(device):
        return f"{text}.type", ()
    spelled = spell(at, "torch.device")
    return spelled and (f"{spelled[0]}({text}).type", spelled[1])


def use_device_type(found: CudaPrecision) -> Fix | None:
    call = found.call
    in_scope = (each for each, _ in devices_in_scope(call) if not each.may_be_none)
    device = next(in_scope, None) if found.inside is call else None
    typed = device and _type_of(read_beside(call, device.text), device.text, call)
    if not typed or any(given.star == "*" for given in call.arguments):
        return None
    kind, edits = typed[0], list(typed[1])
    if found.kind:
        edits.append(replace(found.kind, kind))
    elif call.arguments:
        start = span(call, call.arguments[0].node)[0]
        named = ""
        if not found.is_a_scaler:
            keywords = list(zip(call.positional, precision.CUDA_AUTOCAST_PARAMETERS, strict=False))
            named = "".join(f"{keyword}=" for _, keyword in keywords[:1])
            edits += (before(given, f"{keyword}=") for given, keyword in keywords[1:])
        edits.append(edit(call.run.module, start, start, f"{kind}, {named}"))
    else:
        edits += add_argument(call, kind)
    if api(call) in precision.CUDA_AUTOCASTS | precision.CUDA_SCALERS:
        spelled = spell(call, "torch.amp.GradScaler" if found.is_a_scaler else "torch.autocast")
        if spelled is None:
            return None
        edits += (replace(call.function, spelled[0]), *spelled[1])
    return make_fix(f"use `{kind}`", edits)


def avoid_float64(use: Float64Use) -> Fix | None:
    call = use.call
    cast = cast_of(call) if call.method == "to" and not dtype_argument(call) else None
    if cast and call.receiver and not cast.arguments and not getattr(call.node, "lpar", None):
        removal = edit(call.run.module, outer_span(call)[1], span(cast)[1], "")
        edits = (*append(call.receiver, f".{cast.method}()"), removal)
        return make_fix("cast before the move", edits, safe.cast_first(call, cast))
    narrowed = _narrowed_on_mps(use) if use.origin else None
    return make_fix("use float32 on MPS", narrowed) if narrowed else None


def _narrowed_on_mps(use: Float64Use) -> tuple[Edit, ...] | None:
    """Other devices keep their precision."""
    call, test, narrow = use.call, _test_for_mps(use), spell(use.call, "torch.float32")
    if test is None or narrow is None or call.has_stars:
        return None
    choice, imports = f"{narrow[0]} if {quoted_for(call, test[0])} else", (*narrow[1], *test[1])
    if dtype := dtype_argument(call):
        is_plain = qualified(dtype) in precision.FLOAT64 and call.method != "type"
        return (before(dtype, f"{choice} "), *imports) if is_plain else None
    if call.method == "double":
        wide = narrow[0].replace("float32", "float64")
        return (
            (replace_method_call(call, f"to({choice} {wide})"), *imports) if "." in wide else None
        )
    return (*add_argument(call, f"dtype={choice} None"), *imports)


def _test_for_mps(use: Float64Use) -> tuple[str, tuple[Edit, ...]] | None:
    device, holder = use.device, use.holder
    if holder is not None:
        return (f"{source(holder)}.is_mps", ()) if path_of(holder) and is_tensor(holder) else None
    # A helper that picks the device can be asked twice.
    is_picked = isinstance(device, Call) and is_device_object(device)
    is_usable = is_picked or (device and path_of(device) and means_the_same(device, use.call))
    typed = _type_of(device, source(device), use.call) if device and is_usable else None
    return typed and (f'{typed[0]} == "mps"', typed[1]) if use.call.method != "cuda" else None
