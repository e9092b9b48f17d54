"""GPU104: a call needs a GPU on a path where the program supports the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    NO_GPU,
    Attribute,
    Call,
    Choice,
    CudaNeed,
    Does,
    Draft,
    Element,
    Module,
    Role,
    Rule,
    Term,
    Tie,
    Topic,
    Where,
    all_placements,
    api,
    constant,
    cpu_choices,
    cuda,
    cuda_needs,
    devices,
    error,
    finding,
    fixes,
    guard_topics,
    is_guarded,
    is_run_by_its_file,
    is_tested,
    is_triton_launch,
    leaves,
    on_the_cpu,
    only,
    option_at,
    own_effects,
    shorten,
    targets,
    warning,
)

_HOSTS = {"cpu": "on a host without a GPU", "mps": "on a Mac"}


def check(module: Module) -> Iterator[Draft]:
    shown = list(_on_its_own_cpu_path(module))
    by_place = {draft.term.node: draft for draft in shown}
    for need in cuda_needs(module):
        yield _on_a_target(need, by_place.get(need.term.node))
    yield from shown


def _on_a_target(need: CudaNeed, shown: Draft | None) -> Draft:
    hosts = need.term.run.module.project.settings.targets
    host = (
        _HOSTS["mps"] if need.tie is Tie.FALLBACK else " or ".join(map(_HOSTS.__getitem__, hosts))
    )
    message = f"`{_spelling(need.term)}` {need.tie.value.format(host=host)}"
    return finding(
        "warning" if need.tie is Tie.IDLE_MOVE else "error",
        need.term,
        f"{message}: {need.reason}" if need.reason else message,
        fix=partial(fixes.port, need, shown.fix if shown else None),
        # Which GPU a line uses is another fault, and its finding must not hide this one.
        exclusive=need.tie in (Tie.LOAD, Tie.MIXED_PRECISION),
    )


def _spelling(term: Term) -> str:
    if isinstance(term, Call) and term.method in ("cuda", "pin_memory"):
        return f".{term.method}()"
    return (isinstance(term, Call) and api(term) != "torch.device" and api(term)) or shorten(
        term.text
    )


def _on_its_own_cpu_path(module: Module) -> Iterator[Draft]:
    for target in targets(module, Where.CURRENT):
        if target.moves_data and (clash := on_the_cpu(target)):
            message = (
                f"{target.spelling} raises {NO_GPU}, where the rest of this code runs on the CPU"
                if clash.scenario == NO_GPU
                else f"{target.spelling} still asks for a GPU {clash.scenario}"
            )
            fix = partial(fixes.use_chosen_device, target, clash.met, clash.chosen)
            yield error(target.site, message, (clash.evidence, "the CPU path is here"), fix=fix)
    for call in (call for run in module.bodies for call in run.calls):
        if choice := _failing_path(call):
            name = api(call) or "pin_memory"
            message = f"`{name}` needs a GPU, and is still called {choice.cpu}"
            note = (choice.term, "the CPU path is here")
            yield error(call, message, note, fix=partial(fixes.guard_call, call, choice))
        elif _is_the_only_tie(call):
            message = (
                f"`{api(call)}` raises on a host without a GPU, and nothing else in this file "
                "needs one"
            )
            yield warning(call, message, fix=partial(fixes.guard_call, call))
        elif _enters_an_inputs_device(call):
            message = f"`torch.cuda.device` raises when `{call.positional[0].text}` is the CPU"
            yield error(call, message, fix=partial(fixes.use_device_of, call))


def _failing_path(call: Call) -> Choice | None:
    if _needs_gpu(call):
        return next(iter(cpu_choices(call)), None)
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
    if call.point.in_try or is_run_by_its_file(run):
        return False
    others = (
        c for body in run.module.runs("cuda|triton") for c in body.calls if api(c) != api(call)
    )
    if any(c.method == "cuda" or api(c).startswith(("torch.cuda.", "triton.")) for c in others):
        return False
    return all(p.role is Role.QUERY for p in all_placements(run.module)) and not is_guarded(
        call, Topic.ANY
    )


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
    )


RULE = Rule(
    code="GPU104",
    name="unguarded-cuda",
    summary="A call needs a GPU on a path where the program supports the CPU",
    explanation="""\
The code has a CPU path: a fallback for hosts without a GPU, or an option that asks for the CPU. On
that path it still calls `.cuda()`, `synchronize()`, `pin_memory()` or something else that needs a
GPU.

Calls that are harmless without a GPU, such as seeding and `empty_cache()`, are not reported. Nor
is anything behind a test of the device, in this function or in a caller in the same file, or a
tensor that is staged for a collective. A switch that cannot be turned off is no CPU path.

With [a target](../porting.md), the whole program has such a path. Every line that needs CUDA is
then reported, also after `set_device`: defaults, `"nccl"`, loads and checks that exit among them.
""",
    fix="""\
Sends a move to the chosen device, which is safe where that is the same GPU wherever there is one,
or the value meets one that is there. Where only a switch chooses, the unsafe fix makes the move
obey it.

Puts a guard around a call whose result is unused or only printed or logged. That is safe if the
statement does nothing else, and one that calls other code has no fix. A guard around
`pin_memory()` is unsafe, as the tensor is then not copied.

With a target, the unsafe fixes port the program.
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
    faults=("no-gpu",),
    precedence=40,
)
