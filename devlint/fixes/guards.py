"""Fixes for calls that only a GPU answers: a guard, or the device that they are about."""

from __future__ import annotations

from devlint.devices.choices import Choice, body_choices
from devlint.devices.conditions import Proof, facts
from devlint.devices.current import is_current_gpu_set
from devlint.devices.device_objects import is_device_object
from devlint.devices.devices import ON_HOST, devices
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.edits import (
    add_argument,
    put_under,
    rename_method,
    replace,
    source,
    spell,
    visible_value,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.sources import from_choice
from devlint.ir.terms import Attribute, Call, Name, written_parts
from devlint.ir.uses import dependants, stored_in
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda
from devlint.torch_api.words import words

_FORMATS = ("str", "repr", "format", "round", "int", "float", "len")


def use_device_of(call: Call) -> Fix | None:
    given = call.positional[0]
    if not isinstance(given, Attribute) or call.method is None:
        return None
    edits = rename_method(call, "device_of"), replace(given, source(given.base))
    form = safe.guarded_block(call, given.base)
    return make_fix("use `device_of`, which does nothing for a CPU tensor", edits, form)


def _device_object(choice: Choice, call: Call) -> str | None:
    """The chosen device as a `torch.device`, if a test of it can be written beside the call."""
    device, torch = from_choice(choice, call), spell(call, "torch.device")
    if not device or not torch or torch[1] or not device.certain or device.is_index:
        return None
    held = visible_value(call, device.text)
    return device.text if held and is_device_object(held) else f"{torch[0]}({device.text})"


def only_reports(statement: Call, query: Call) -> bool:
    """Whether it prints or logs the query's answer, and calls nothing else that has work to do."""
    is_logger = bool(words(last_name(statement.receiver)) & {"log", "logger", "logging"})
    inside = [part for given in statement.arguments for part in written_parts(given.value)]
    return (
        (api(statement) == "print" or (is_logger and statement.method in ("debug", "info")))
        and query in inside
        and not any(store.point.statement is query.point.statement for store in query.run.stores)
        and all(
            api(part).startswith("torch.cuda.") or api(part) in _FORMATS or part.method == "format"
            for part in inside
            if isinstance(part, Call)
        )
    )


def guard_call(call: Call, choice: Choice | None = None) -> Fix | None:
    available = spell(call, "torch.cuda.is_available")
    if available is None:
        return None
    test = f"{available[0]}()"
    if call.method == "pin_memory" and isinstance(call.receiver, Name):
        held = call.receiver.id
        is_whole = bool(stored_in(call))
        text = f"{source(call)} if {test} else {held}"
        change = replace(call, text if is_whole else f"({text})")
        # Unsafe: without a GPU there is no copy, and a buffer that is used again gets overwritten.
        return make_fix("pin only where there is a GPU", (change, *available[1]))
    whole = next((t for t in dependants(call) if isinstance(t, Call) and t.discarded), None)
    if whole is None or not (whole is call or only_reports(whole, call)):
        return None
    given, named = call.argument(0, "device"), None
    if given is not None and any(
        device.where in ON_HOST or device.option for device in devices(given)
    ):
        torch = spell(call, "torch.device")
        if (
            torch is None
            or not all(
                isinstance(leaf, Call) and api(leaf) == "torch.device" for leaf in leaves(given)
            )
            or not isinstance(given, Name | Attribute)
        ):
            return None
        test = f'{source(given)}.type == "cuda"'
    elif given is None and whole is call and choice and choice.gpu:
        nearest = (
            each
            for each in (*body_choices(call.run), choice)
            if each.gpu and not each.follows_a_value
        )
        named = next(filter(None, (_device_object(each, call) for each in nearest)), None)
        test = f'{named}.type == "cuda"' if named else test
    guard = put_under(call, test)
    if guard is None:
        return None
    edits, form = (guard, *available[1]), safe.guarded_statement(call, whole, named)
    if named and api(call) in cuda.DEVICE_ARGUMENT and _is_another_gpu(call, choice):
        # The guard alone would leave a call that is about the wrong GPU.
        edits += add_argument(call, named.partition("(")[2][:-1] or named)
        form = form and safe.waits_for_chosen(call, named)
    return make_fix("call it only where there is a GPU", edits, form)


def _is_another_gpu(call: Call, choice: Choice | None) -> bool:
    option = choice.gpu.option if choice and choice.gpu else None
    is_offered = option is None or option.offers_an_index
    return is_offered and not (call.arguments or is_current_gpu_set(call))


def name_the_device(call: Call, chosen: list[Choice]) -> Fix | None:
    device = next(filter(None, (from_choice(choice, call) for choice in chosen)), None)
    if device is None:
        return None
    # These calls raise on a CPU device, so the device has to be known as a GPU here.
    tested = any(
        fact.proof is Proof.GPU and fact.subject is not None for fact in facts(call.guards)
    )
    guard = _if_on_a_gpu(call, device.text) if device.may_be_cpu and not tested else ()
    if guard is None or (guard and device.is_index):
        return None
    text = f"device={device.text}" if call.arguments else device.text
    return make_fix(
        f"pass `{device.text}`",
        (*guard, *add_argument(call, text)),
        safe.waits_for_chosen(call, device.text) if device.certain else None,
    )


def _if_on_a_gpu(call: Call, device: str) -> tuple[Edit, ...] | None:
    torch = spell(call, "torch.device")
    guard = torch and call.discarded and put_under(call, f'{torch[0]}({device}).type == "cuda"')
    return (guard, *torch[1]) if torch and guard else None
