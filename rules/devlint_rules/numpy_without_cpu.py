"""GPU504: a tensor that may be on a GPU is handed to NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    MAY_BE_GPU,
    NETWORK_WORDS,
    ON_HOST,
    OTHER_TENSOR_LIBRARIES,
    Call,
    Device,
    Guard,
    Guards,
    Item,
    Kind,
    Module,
    Name,
    Param,
    Proof,
    Repair,
    Report,
    Role,
    Rule,
    Run,
    Term,
    Topic,
    Value,
    Where,
    api,
    append,
    arguments_for,
    beyond,
    compatible,
    constant,
    elements,
    gpu_scenario,
    guard_topics,
    holds_weights,
    is_cpu_script,
    is_from_a_later_method,
    is_host_code,
    is_module_class,
    is_moved,
    is_network_step,
    is_open_to_any_device,
    is_out_of_reach,
    is_self,
    is_set_up,
    is_tensor,
    is_tested_as_no_tensor,
    last_name,
    leaves,
    may_be_bfloat16,
    may_raise_on_the_way,
    may_require_grad,
    mentions_devices,
    method_of,
    numpy_inputs,
    only,
    operands_of,
    owner_of,
    placements,
    proves,
    safe,
    self_attribute,
    values,
    words,
    written_parts,
)

_METHOD = r"\.numpy\(\)(?<!\.cpu\(\)\.numpy\(\))(?<!\.cpu\(\)\.detach\(\)\.numpy\(\))"
_REDUCTIONS = frozenset({"numpy.mean", "numpy.sum"})
_CONVERTS = r"array\(|(?:np|numpy|plt|pyplot|metrics)\.\w|_(?:score|error|matrix|report|curve)\("


def check(module: Module) -> Iterator[Report]:
    converting = module.runs(_CONVERTS, r"cuda|\.to\(|device|def forward")
    for run in dict.fromkeys(module.runs(_METHOD) + converting):
        for call in () if _uses_other_tensors(run) or _mirrors_the_tensor_api(run) else run.calls:
            given = numpy_inputs(call) or call.positional[: api(call) in _REDUCTIONS]
            if given and not call.point.in_try and not _is_tested(call.guards):
                yield from filter(None, [_converted(call) or _in_a_list(call, given)])


def _uses_other_tensors(run: Run) -> bool:
    packages = {api(call).partition(".")[0] for call in run.calls}
    return "torch" not in packages and not packages.isdisjoint(OTHER_TENSOR_LIBRARIES)


def _mirrors_the_tensor_api(run: Run) -> bool:
    """A wrapper's `numpy()` beside its `cpu()` leaves the copy to its caller, as torch's does."""
    owner = owner_of(run)
    is_numpy = run.function is not None and run.function.name == "numpy"
    return is_numpy and owner is not None and method_of(owner, "cpu") is not None


def _asks_for_another_library(guard: Guard) -> bool:
    is_equal = guard.holds and getattr(guard.test, "operator", "") == "=="
    return is_equal and any(constant(part) in OTHER_TENSOR_LIBRARIES for part in guard.test.parts)


def _converted(call: Call) -> Report | None:
    found = {
        held: value
        for held in numpy_inputs(call)
        for value in values(held)
        if compatible(value.device.guards, call.guards) and _is_off_host(value, call, held)
    }
    if not found:
        return None
    device = next(iter(found.values())).device
    message = f"NumPy cannot read GPU memory, so this raises {gpu_scenario(device)}"
    note = (device.source, "the device comes from here")
    return Report(call, "error", message, (note,), partial(_copy_first, call, list(found)))


def _copy_first(call: Call, given: list[Term]) -> Repair | None:
    is_data = call.method == "numpy" or all(is_tensor(held) or is_moved(held) for held in given)
    if not is_data or any(may_raise_on_the_way(held) or may_be_bfloat16(held) for held in given):
        return None
    splices = tuple(
        splice
        for held in given
        for splice in append(held, ".detach().cpu()" if may_require_grad(held) else ".cpu()")
    )
    return Repair("copy it to the CPU first", splices, safe.copied_before_numpy(call, given))


def _in_a_list(call: Call, given: list[Term]) -> Report | None:
    for item in (item.term for listed in given for item in elements(listed, 0) or ()):
        for value in values(item):
            if value.device.where in MAY_BE_GPU and _is_off_host(value, call, item):
                scenario = gpu_scenario(value.device)
                message = (
                    f"NumPy cannot read the GPU tensors in this list, so this raises {scenario}"
                )
                note = (value.device.source, "the device comes from here")
                return Report(call, "error", message, (note,))
    return None


def _is_computed(term: Term) -> bool:
    """Whether it is a tensor method's result, on what a network made of a moved input."""
    found = only(term, 0)
    while isinstance(found, Call) and found.receiver and operands_of(found):
        found = only(found.receiver, 0)
        if isinstance(found, Call) and words(last_name(found.function)) & NETWORK_WORDS:
            return True
    return False


def _is_tested(guards: Guards) -> bool:
    if any(guard.holds and {"is", "numpy"} <= words(last_name(guard.test)) for guard in guards):
        return True  # It came as an array, and goes back as one.
    if _is_for_arrays(guards):
        return True
    return bool(guard_topics(guards) & Topic.DEVICE) and not proves(guards, Proof.GPU)


def _is_for_arrays(guards: Guards) -> bool:
    """Whether the way here is only open if some value is no tensor, and that value is one."""
    asked = (part for guard in guards for part in written_parts(guard.test))
    return any(
        is_tested_as_no_tensor(leaf, guards)
        for name in asked
        if isinstance(name, Name) and is_tensor(name)
        for leaf in leaves(name)
    )


def _computes(run: Run) -> bool:
    """A method that runs no layer, or feeds it from the CPU, is not meant for a moved module."""
    steps = [call for call in run.calls if is_self(call.function) or self_attribute(call.function)]
    return is_network_step(run) or (bool(steps) and not any(map(_is_fed_from_the_cpu, steps)))


def _is_fed_from_the_cpu(step: Call) -> bool:
    given = step.argument(0)
    return given is not None and all(
        value.is_tensor and value.device.where in ON_HOST for value in values(given)
    )


def _is_off_host(value: Value, call: Call, held: Term) -> bool:
    device = value.device
    is_data = value.is_tensor or call.method == "numpy" or is_moved(held) or _is_computed(held)
    if value.kind in (Kind.NUMBER, Kind.MODULE) or not is_data:
        return False
    if any(_asks_for_another_library(guard) for guard in device.guards):
        return False
    if is_out_of_reach(device, call) or _is_brought_back_with_it(held, device):
        return False
    if is_from_a_later_method(device, call):
        return False
    if device.where in MAY_BE_GPU:
        is_far = device.source.run.module is not call.run.module
        if is_far and call.method != "numpy" and not is_tensor(held):
            return False  # A helper in another file may give arrays for arrays.
        # `if t.is_cuda: t = t.cpu()` leaves the GPU value only on a path that it never takes.
        return not proves(device.guards, Proof.CPU) and not (
            guard_topics(device.guards) & Topic.PLACEMENT and not device.is_gpu
        )
    source, owner = device.source, owner_of(call.run)
    if (
        device.where is not Where.SAME_AS
        or not isinstance(source, Param)
        or guard_topics(device.guards) & Topic.DEVICE
    ):
        return False
    if _is_moved_piecemeal(source):
        return False
    function = source.run.function
    if (
        owner
        and function
        and is_module_class(owner)
        and (source.name == "self" or function.name == "forward")
    ):
        return (
            not is_set_up(call.run)
            and not is_host_code(call.run)
            and (source.name == "self" or holds_weights(owner))
            and not is_cpu_script(call.run.module)
            and (mentions_devices(owner) or _computes(call.run))
        )
    if value.is_tensor and not is_host_code(call.run) and _gives_a_tensor_back(call, source):
        return is_open_to_any_device(source)
    return (
        not owner
        and not is_host_code(call.run, 0)
        and any(
            v.device.where in MAY_BE_GPU and not guard_topics(v.device.guards) & Topic.PLACEMENT
            for given in arguments_for(source)
            # What other files give to a shared constructor is in other objects than this one.
            if call.run.module in (source.run.module, given.run.module)
            if not _may_be_brought_back(given) and not _is_tested(given.guards)
            for v in values(given)
        )
    )


def _gives_a_tensor_back(call: Call, given: Param) -> bool:
    """A function that only converts may well expect the CPU. One that computes does not."""
    results = [value for result in call.run.returns for value in values(result)]
    return given.run is call.run and bool(results) and all(value.is_tensor for value in results)


def _is_brought_back_with_it(held: Term, device: Device) -> bool:
    """Whether it is copied back under the kind of test that took it to a GPU."""
    reasons = guard_topics(device.guards) & (Topic.DISTRIBUTED | Topic.OPTION)
    return any(
        getattr(value.device.source, "method", None) == "cpu"
        and guard_topics(beyond(value.device.guards, held.guards)) & (reasons | Topic.DISTRIBUTED)
        for value in values(held)
    )


def _is_moved_piecemeal(batch: Param) -> bool:
    """A body that sends some fields of its input to the GPU expects all of them on the CPU."""
    return any(
        isinstance(part, Item) and only(part.base, 0) is batch
        for placement in placements(batch.run)
        if placement.role is Role.MOVE and placement.subject and not placement.follows_a_tensor
        if any(device.where in MAY_BE_GPU for device in placement.devices)
        for part in written_parts(placement.subject)
    )


def _may_be_brought_back(given: Term) -> bool:
    """A caller that copies it to the CPU on some paths has thought of those that need it."""
    return any(isinstance(leaf, Call) and leaf.method == "cpu" for leaf in leaves(given, 0))


RULE = Rule(
    code="GPU504",
    name="numpy-without-cpu",
    summary="A tensor that may be on a GPU is handed to NumPy",
    explanation="""\
`.numpy()` and `np.array(...)` work only on CPU tensors, and `.detach()` does not leave the GPU.
Many functions of NumPy, Matplotlib and scikit-learn convert their arguments in the same way.

This is reported for a tensor that the program puts on a GPU or on the chosen device, here or in a
caller, and for a module's weights and the inputs of its `forward`.
""",
    fix="""\
Adds `.cpu()`, which does nothing to a CPU tensor, and `.detach()` where the tensor may require a
gradient. This is safe for what is certainly a tensor, unless the array is written to, as the
tensor would no longer see that. There is no fix if the value may raise before it gets there.
""",
    bad="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).numpy()
""",
    good="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).cpu().numpy()
""",
    check=check,
    needs=("numpy", "matplotlib", "sklearn"),
    precedence=45,
)
