"""GPU104: a call needs a GPU on a path where the program supports the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    NO_GPU,
    ON_HOST,
    Attribute,
    Call,
    Choice,
    Does,
    Element,
    Module,
    Name,
    Repair,
    Report,
    Role,
    Rule,
    Target,
    Term,
    Topic,
    Where,
    add_argument,
    all_placements,
    api,
    beside_a_librarys_input,
    body_choices,
    constant,
    cpu_choices,
    cuda,
    devices,
    from_choice,
    guard_topics,
    is_device_object,
    is_gpu_by_name,
    is_guarded,
    is_steered,
    is_tested,
    is_triton_launch,
    last_name,
    leaves,
    local_dependants,
    may_have_nothing_to_move,
    only,
    option_at,
    own_effects,
    program_steers,
    put_under,
    refuses_the_cpu,
    rename_method,
    repair_with_chosen,
    replace,
    safe,
    source,
    spell,
    stored_in,
    targets,
    visible_value,
    with_cpu_path,
    words,
    written_parts,
)

_FORMATS = ("str", "repr", "format", "round", "int", "float", "len")


def check(module: Module) -> Iterator[Report]:
    for target in targets(module, Where.CURRENT):
        if all(may_have_nothing_to_move(placement.subject) for placement, _ in target.uses):
            continue
        if clash := with_cpu_path(target):
            message = f"{target.spelling} needs a GPU, but {clash.scenario} the work is on the CPU"
            note = (clash.evidence, "the CPU path is here")
            yield Report(
                target.site,
                "error",
                message,
                (note,),
                partial(repair_with_chosen, target, clash.met, clash.chosen),
            )
        elif clash := beside_a_librarys_input(target):
            message = (
                f"{target.spelling} does not follow the input, so this raises {clash.scenario}"
            )
            note = (clash.evidence, "it meets that input here")
            repair = partial(repair_with_chosen, target, clash.met, clash.chosen)
            yield Report(target.site, "error", message, (note,), repair)
        elif test := _checked_earlier(target):
            message = (
                f"{target.spelling} needs a GPU, although this function allows for a host without "
                "one"
            )
            claims = tuple(placement.call for placement, _ in target.uses)
            yield Report(
                target.site,
                "warning",
                message,
                ((test, "it goes on past this test"),),
                None,
                claims,
            )
    for run in module.runs(r"cuda|accelerator|pin_memory\("):
        for call in run.calls:
            if choice := _failing_path(call):
                name = api(call) or "pin_memory"
                message = f"`{name}` needs a GPU, but {choice.cpu} the work is on the CPU"
                yield Report(
                    call,
                    "error",
                    message,
                    ((choice.term, "the CPU path is here"),),
                    partial(_guard, call, choice),
                )
            elif _is_the_only_tie(call):
                message = (
                    f"`{api(call)}` fails on a host without a GPU, and nothing else in this file "
                    "needs one"
                )
                yield Report(call, "warning", message, (), partial(_guard, call))
            elif _enters_an_inputs_device(call):
                message = f"`torch.cuda.device` raises when `{call.positional[0].text}` is the CPU"
                yield Report(call, "error", message, (), partial(_use_device_of, call))


def _failing_path(call: Call) -> Choice | None:
    if _needs_gpu(call):
        return next(cpu_choices(call), None)
    found = cpu_choices(call) if _pins_a_gpu_by_default(call) else ()
    return next((choice for choice in found if choice.cpu == NO_GPU), None)


def _pins_a_gpu_by_default(call: Call) -> bool:
    """Whether it is given a flag that starts as a GPU's number, which is never tested."""
    if api(call) not in cuda.PINS or call.point.in_try or own_effects(call.run, Does.JOIN):
        return False
    option = option_at(leaf) if (leaf := only(call.argument(0, "device"))) else None
    if option is None or not option.is_flag:
        return False
    default = constant(option.default)
    return isinstance(default, int) and default >= 0 and not is_tested(option, call)


def _needs_gpu(call: Call) -> bool:
    if call.point.in_try or call in call.run.defaults:
        return False
    if call.method == "pin_memory":
        function = call.run.function
        return not call.arguments and (function is None or function.name != "pin_memory")
    index = call.argument(0, "device")
    if any(isinstance(term, Element) for term in (getattr(index, "value", None), *leaves(index))):
        return False  # A loop over the GPUs is empty where there is none.
    if api(call) in cuda.PINS:
        if own_effects(call.run, Does.JOIN):
            return False
        # A negative index is the usual way to ask for the CPU, and pins nothing.
        given = devices(call.positional[0]) if call.positional else ()
        return any(
            device.where is Where.CPU and not isinstance(getattr(device.source, "value", ""), int)
            for device in given
        ) or all(device.where is not Where.OPTION for device in given)
    return api(call) in cuda.NEEDS_GPU


def _is_the_only_tie(call: Call) -> bool:
    """A bare `synchronize()` in a function that otherwise follows whatever it is given."""
    run = call.run
    if (
        api(call) != "torch.cuda.synchronize"
        or call.arguments
        or not run.function
        or not run.params
    ):
        return False
    if (
        is_gpu_by_name(run)
        or call.point.in_try
        or not run.module.project.search.importers(run.module.path)
    ):
        return False
    others = (
        c for body in run.module.runs("cuda|triton") for c in body.calls if api(c) != api(call)
    )
    if any(c.method == "cuda" or api(c).startswith(("torch.cuda.", "triton.")) for c in others):
        return False
    return all(p.role is Role.QUERY for p in all_placements(run.module)) and not is_guarded(
        call, Topic.ANY
    )


def _checked_earlier(target: Target) -> Term | None:
    """A test for a GPU in the same function, which goes on whatever the answer."""
    site = target.site
    if not target.data_uses or not site.run.function or guard_topics(site.guards) & Topic.DEVICE:
        return None
    for test in site.run.tests:
        if isinstance(test, Call) and api(test) in cuda.AVAILABLE and test.order < site.order:
            under = [c for c in site.run.calls if any(guard.test is test for guard in c.guards)]
            is_housekeeping = any(
                api(call).startswith("torch.") or api(call) == "print" for call in under
            )
            if under and not is_housekeeping and test.guards == site.guards[: len(test.guards)]:
                return None if is_guarded(site) else test
    return None


def _enters_an_inputs_device(call: Call) -> bool:
    given = call.argument(0, "device") if api(call) == "torch.cuda.device" else None
    function = call.run.function
    if (
        not isinstance(given, Attribute)
        or given.name != "device"
        or not function
        or function.name != "forward"
    ):
        return False
    is_input = all(device.where is Where.SAME_AS for device in devices(given))
    kernels = any(is_triton_launch(other) for other in call.run.calls)
    return (
        is_input
        and bool(call.positional)
        and not kernels
        and not guard_topics(call.guards) & Topic.DEVICE
        and not is_gpu_by_name(call.run)
        and not refuses_the_cpu(call.run)
    )


def _use_device_of(call: Call) -> Repair | None:
    given = call.positional[0]
    if not isinstance(given, Attribute) or call.method is None:
        return None
    splices = rename_method(call, "device_of"), replace(given, source(given.base))
    form = safe.guarded_block(call, given.base)
    return Repair("use `device_of`, which does nothing for a CPU tensor", splices, form)


def _device_object(choice: Choice, call: Call) -> str | None:
    """The chosen device as a `torch.device`, if a test of it can be written beside the call."""
    device, torch = from_choice(choice, call), spell(call, "torch.device")
    if not device or not torch or torch[1] or not device.certain or device.is_index:
        return None
    held = visible_value(call, device.text)
    return device.text if held and is_device_object(held) else f"{torch[0]}({device.text})"


def _only_reports(statement: Call, query: Call) -> bool:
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


def _guard(call: Call, choice: Choice | None = None) -> Repair | None:
    available = spell(call, "torch.cuda.is_available")
    if available is None:
        return None
    test = f"{available[0]}()"
    if call.method == "pin_memory" and isinstance(call.receiver, Name):
        held = call.receiver.id
        is_whole = bool(stored_in(call))
        text = f"{source(call)} if {test} else {held}"
        splice = replace(call, text if is_whole else f"({text})")
        # Unsafe: without a GPU there is no copy, and a buffer that is used again gets overwritten.
        return Repair("pin only where there is a GPU", (splice, *available[1]))
    whole = next((t for t in local_dependants(call) if isinstance(t, Call) and t.discarded), None)
    if whole is None or not (whole is call or _only_reports(whole, call)):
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
    splices, form = (guard, *available[1]), safe.guarded_statement(call, whole, named)
    if named and api(call) in cuda.DEVICE_ARGUMENT and _is_another_gpu(call, choice):
        # The guard alone would leave a call that is about the wrong GPU.
        splices += add_argument(call, named.partition("(")[2][:-1] or named)
        form = form and safe.waits_for_chosen(call, named)
    return Repair("call it only where there is a GPU", splices, form)


def _is_another_gpu(call: Call, choice: Choice | None) -> bool:
    option = choice.gpu.option if choice and choice.gpu else None
    is_offered = option is None or option.offers_an_index
    return is_offered and not (call.arguments or is_steered(call) or program_steers(call.run))


RULE = Rule(
    code="GPU104",
    name="unguarded-cuda",
    summary="A call needs a GPU on a path where the program supports the CPU",
    explanation="""\
The program has a CPU path: a fallback for hosts without a GPU, or an option that asks for the
CPU. On that path it still calls `.cuda()`, `synchronize()`, `pin_memory()` or something else that
needs a GPU. In a library with such a fallback, so does a move that meets one of the user's inputs.

Calls that are harmless without a GPU, such as seeding and `empty_cache()`, are not reported. Nor
is anything behind a test of the device, in this function or in a caller, or a tensor that is
staged for a collective.

A fallback does not count as a CPU path in a program that needs a GPU anyway: one that raises
without one, always starts NCCL, or always imports an extension with only CUDA kernels. Nor does a
switch that cannot be turned off, or the `--device` flag of a benchmark of GPU memory that never
mentions the CPU.
""",
    fix="""\
Sends a move to the chosen device, which is safe where that is the same GPU wherever there is one,
or the value meets one that is there. Where only a switch chooses, the unsafe fix makes the move
obey it.

Puts a guard around a call whose result is unused or only printed or logged. That is safe if the
statement does nothing else, and one that calls other code has no fix. A guard around
`pin_memory()` is unsafe, as the tensor is then not copied.
""",
    bad="""\
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
block = torch.ones(8, 8, device=device)
torch.cuda.synchronize()
""",
    good="""\
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
block = torch.ones(8, 8, device=device)
if torch.cuda.is_available():
    torch.cuda.synchronize()
""",
    check=check,
    needs=("cuda", "accelerator", "pin_memory("),
    precedence=40,
)
