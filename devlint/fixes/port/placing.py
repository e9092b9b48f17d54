"""Ports the lines that put something on a GPU."""

from __future__ import annotations

from devlint.devices.cuda_literals import is_a_device_argument, names_cuda, written_around
from devlint.devices.cuda_only import cuda_type, is_a_storage, is_a_tensors_gpu
from devlint.devices.devices import index_inside
from devlint.devices.flow import values
from devlint.devices.placements import PLACES_DATA, named_kind, placement_at
from devlint.devices.value import Kind, are_tensors
from devlint.devices.without_cuda import is_the_helper, targets_mps
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import (
    after,
    before,
    edit,
    is_simple_statement,
    rename_method,
    replace,
    source,
    span,
    spell,
)
from devlint.fixes.port.choice import picked, rewritten_helper
from devlint.fixes.port.destination import configured, destination, of_what_it_meets
from devlint.fixes.port.guarding import Edits, only_with_cuda, or_else
from devlint.fixes.retarget import has_to_method, send
from devlint.ir.terms import Attribute, Call, Const, Either, Term, path_of
from devlint.project.classes import method_of
from devlint.project.names import api, last_name
from devlint.project.resolve import class_of
from devlint.torch_api import cuda
from devlint.torch_api.words import CRITERION_WORDS, NETWORK_WORDS, words


def port_move(call: Term) -> Edits | None:
    if not isinstance(call, Call) or call.receiver is None:
        return None
    if call.has_stars or not _takes_to(call, call.receiver):
        if targets_mps(call.run.module) and not is_a_storage(call.receiver):
            return None
        if call.discarded:
            return only_with_cuda(call)
        return or_else(call, source(call.receiver)) if path_of(call.receiver) else None
    given = call.argument(0, "device")
    if given is not None and _api_of(given) not in cuda.CURRENT_INDEX:
        device = _wrapped(given)
    else:
        device = _unless_scripted(destination(call, call), call)
    if device is None:
        return None
    if given is not None:
        argument = replace(given, device.text)
    else:
        start = span(call, call.arguments[0].node)[0] if call.arguments else span(call)[1] - 1
        argument = edit(call.run.module, start, start, device.text + ", " * bool(call.arguments))
    named = [before(term, "non_blocking=") for term in call.positional[1:2]]
    return rename_method(call, "to"), argument, *named, *device.imports


def _api_of(term: Term | None) -> str:
    return api(term) if isinstance(term, Call) else ""


def _takes_to(call: Call, moved: Term) -> bool:
    """Whether `.to()` does what `.cuda()` did. Other classes define a `cuda()` of their own."""
    if is_a_storage(moved):
        return False
    if (defined := class_of(moved)) and method_of(defined, "cuda"):
        return method_of(defined, "to") is not None
    if not has_to_method(moved):
        return False
    is_torchs = all(value.is_tensor or value.kind is Kind.MODULE for value in values(moved))
    is_named = bool(words(last_name(moved)) & (NETWORK_WORDS | CRITERION_WORDS))
    # A guard serves any object, but takes none to MPS.
    can_be_guarded = call.discarded and is_simple_statement(call)
    return is_torchs or is_named or not can_be_guarded or targets_mps(call.run.module)


def _unless_scripted(device: DeviceText | None, at: Term) -> DeviceText | None:
    """TorchScript cannot compile the helper."""
    function = at.run.function
    is_scripted = function is not None and function.is_decorated("script", "script_method")
    return None if is_scripted and device and device.text.endswith(")") else device


def _wrapped(gpu: Term) -> DeviceText | None:
    """The choice, for a GPU that the line names."""
    if isinstance(gpu, Call) and is_a_tensors_gpu(gpu):
        return DeviceText(f"{source(gpu.function).removesuffix('get_device')}device", certain=True)
    if isinstance(gpu, Attribute) and gpu.name == "device" and are_tensors(values(gpu.base)):
        return DeviceText(source(gpu), certain=True)
    return _unless_scripted(picked(gpu, _wanted(gpu) if names_cuda(gpu) else source(gpu)), gpu)


def _wanted(literal: Term) -> str:
    """The helper's argument for a literal; empty for the current GPU."""
    index = index_inside(literal)
    if index is not None and _api_of(index) in cuda.CURRENT_INDEX:
        return ""
    if _api_of(literal) == "torch.device" and isinstance(literal, Call):
        return source(index) if index else _wanted(literal.arguments[0].value)
    return str(literal.value)[len("cuda:") :] if isinstance(literal, Const) else source(literal)


def port_literal(literal: Term) -> Edits | None:
    return _in_place_of(literal, _spelt_like(literal, literal))


def _spelt_like(literal: Term, whole: Term) -> DeviceText | None:
    """What replaces `whole`: a text where `literal` is one that the program may look into."""
    wanted, call = _wanted(literal), written_around(whole)
    placement = placement_at(call) if isinstance(call, Call) else None
    is_an_object = _api_of(literal) == "torch.device"
    if placement and placement.role in PLACES_DATA and placement.spec is whole:
        given = literal.arguments if isinstance(literal, Call) else ()
        site = given[0].value if given else literal
        if not wanted:
            return _unless_scripted(destination(placement.call, site), whole)
        # Where the program worked, what the value meets was on the GPU that the line names.
        if wanted.isdigit() and (met := of_what_it_meets(placement.call, site)):
            return met
    if not wanted and (own := configured(whole)) and (torch := spell(whole, "torch.device")):
        text = f"{torch[0] if is_an_object else 'str'}({own.text})"
        return DeviceText(text, False, imports=own.imports + torch[1] * is_an_object)
    device = _unless_scripted(picked(whole, wanted), whole)
    if device is None or is_an_object or is_a_device_argument(whole):
        return device
    text = f"str({device.text})" if wanted else f"{device.text}.type"
    return DeviceText(text, False, imports=device.imports)


def port_index(index: Term) -> Edits | None:
    device, call = _wrapped(index), written_around(index)
    whole = call if call and _api_of(call) == "torch.device" else index
    return _in_place_of(whole, device)


def port_current_device(call: Call) -> Edits | None:
    """`current_device()` where it is used as a device, and not as a number."""
    around = written_around(call)
    placement = placement_at(around) if isinstance(around, Call) else None
    if placement and (placement.role in PLACES_DATA or api(placement.call) == "torch.device"):
        return None if placement.call.method == "cuda" else _in_place_of(call, picked(call))
    if "device" in words(last_name(getattr(around, "target", None))):
        device = picked(call) if targets_mps(call.run.module) else DeviceText('"cpu"', False)
        edits = device and or_else(call, device.text)
        return (*edits, *device.imports) if device and edits else None
    return or_else(call, "0")


def _in_place_of(term: Term, device: DeviceText | None) -> Edits | None:
    return (replace(term, device.text), *device.imports) if device else None


def port_tensor_type(kind: Term) -> Edits | None:
    short, call, torch = cuda_type(kind), written_around(kind), spell(kind, "torch")
    if torch is None:
        return None
    placement = placement_at(call) if isinstance(call, Call) else None
    if placement and (placement.call.function is kind or placement.call.method == "type"):
        call, given = placement.call, placement.spec
        device = _wrapped(given) if given else _unless_scripted(destination(call, call), call)
        if device is None or given is not None:
            return None
        if edits := send(placement, device):
            return *edits, *device.imports
        if call.function is not kind:
            return None
        if len(call.arguments) == 1 and are_tensors(values(call.arguments[0].value)):
            dtype = f"{torch[0]}.{cuda.LEGACY_TYPES[short]}"
            made = (
                replace(kind, f"{torch[0]}.as_tensor"),
                after(call, f".to({device.text}, {dtype})"),
            )
        else:
            made = replace(kind, f"{torch[0]}.{short}"), after(call, f".to({device.text})")
        return *made, *torch[1], *device.imports
    if targets_mps(kind.run.module):
        is_default = _api_of(call) == "torch.set_default_tensor_type" and short == "FloatTensor"
        device = picked(kind) if is_default else None
        if call is None or device is None:
            return None  # MPS has no such types.
        return replace(call, f"{torch[0]}.set_default_device({device.text})"), *device.imports
    on_cpu = source(kind).replace("cuda.", "") if isinstance(kind, Const) else f"{torch[0]}.{short}"
    edits = or_else(kind, on_cpu)
    return edits and (*edits, *torch[1])


def port_fallback(test: Term) -> Edits | None:
    """Let a test for CUDA pass for MPS too. The next pass ports what it guards."""
    function, around = test.run.function, written_around(test)
    if function and is_the_helper(function):
        return (rewritten_helper(function),)
    if isinstance(around, Either) and names_cuda(around.yes) and named_kind(around.no) == "cpu":
        outer = written_around(around)
        if outer and _api_of(outer) == "torch.device":
            return _in_place_of(outer, picked(test, _wanted(around.yes)))
        return _in_place_of(around, _spelt_like(around.yes, around))
    device = picked(test)
    if isinstance(test, Attribute):
        device = DeviceText(f"{source(test.base)}.device", certain=True)
    if device is None:
        return None
    text = f'{device.text}.type != "cpu"'
    binds_tighter = getattr(around, "operator", "and") not in ("and", "or")
    return replace(test, f"({text})" if binds_tighter else text), *device.imports
