"""GPU101: a literal GPU index stands where a device belongs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Attribute,
    Call,
    Does,
    Module,
    Option,
    Proof,
    Report,
    Role,
    Rule,
    Store,
    Target,
    Term,
    Where,
    api,
    cpu_path_remark,
    cuda,
    is_cuda_method,
    is_masked_by_its_launcher,
    is_never_read,
    is_script_only,
    is_steered,
    last_name,
    local_dependants,
    meets_an_input,
    only_under,
    option_at,
    program_steers,
    proves,
    repair_with_chosen,
    repair_with_one_binding,
    splits_a_network,
    targets,
    with_cpu_path,
    with_other_gpu,
    written_parts,
)

_CANNOT_MOVE = ", so no option, launcher or `set_device` can move this work"


def check(module: Module) -> Iterator[Report]:
    found = targets(module, Where.INDEX)
    for target in found:
        if _repeats_a_placement(target, found) or is_cuda_method(target.site):
            continue
        clobbered = _clobbered_option(target)
        if (target.is_default and not clobbered) or _is_right_here(target):
            continue
        place = f"GPU {target.index} is hard-coded"
        if clobbered:
            note = (clobbered.term, "the option is declared here")
            yield Report(
                target.site,
                "error",
                f"{place}, and replaces whatever {clobbered.label} said",
                (note,),
            )
            continue
        if splits_a_network(target):
            yield Report(target.site, "warning", f"{place}{_CANNOT_MOVE}")
            continue
        on_gpus = with_other_gpu(target) or meets_an_input(target)
        clash = on_gpus or with_cpu_path(target)
        is_ignored = all(placement.is_ignored for placement, _ in target.uses)
        if clash and not (_only_describes(target) or _asks_in_vain(target) or is_ignored):
            message = (
                f"{place}: {clash.scenario}, this stays on cuda:{target.index}, apart from the rest"
            ) + (cpu_path_remark(target) if on_gpus else "")
            note = (clash.evidence, "the device is chosen here")
            yield Report(
                target.site,
                "error",
                message,
                (note,),
                partial(repair_with_chosen, target, clash.met, clash.chosen),
            )
        elif clash or any(placement.role is not Role.QUERY for placement, _ in target.uses):
            repair = partial(repair_with_one_binding, module) if not clash else None
            yield Report(target.site, "warning", f"{place}{_CANNOT_MOVE}", (), repair)


def _is_right_here(target: Target) -> bool:
    """Under a mask the index is a position in it, and GPU 0 may be rank 0's or the only one."""
    return all(
        is_steered(placement.call, Does.MASK)
        or program_steers(placement.call.run, Does.MASK)
        or is_masked_by_its_launcher(placement.call.run)
        or (
            target.index == 0
            and (
                proves(device.guards, Proof.LEADER, Proof.ONE_GPU)
                or only_under(placement.call, Proof.LEADER)
            )
        )
        for placement, device in target.data_uses or target.uses
    )


def _repeats_a_placement(target: Target, found: list[Target]) -> bool:
    """A pin that only follows the file's literal placements needs no edit of its own."""
    is_pin = all(placement.role is Role.PIN for placement, _ in target.uses)
    return is_pin and any(other.index == target.index and other.data_uses for other in found)


def _only_describes(target: Target) -> bool:
    """The name or capability of the wrong GPU is usually that of the right one too."""
    return all(
        api(placement.call) in cuda.DESCRIPTION_CALLS
        and not any(map(_decides_by_size, local_dependants(placement.call)))
        for placement, _ in target.uses
    )


def _decides_by_size(read: Term) -> bool:
    """A size that goes straight into a line of text is only a description, too."""
    if last_name(read) != "total_memory":
        return False
    later = local_dependants(read)[1:]
    is_printed = any(isinstance(term, Call) and api(term) == "print" for term in later)
    return not is_printed or any(
        isinstance(term, Store) or term in read.run.tests for term in later
    )


def _asks_in_vain(target: Target) -> bool:
    return all(
        placement.role is Role.QUERY
        and api(placement.call) not in cuda.OPENS_CONTEXT
        and is_never_read(placement.call)
        for placement, _ in target.uses
    )


def _clobbered_option(target: Target) -> Option | None:
    site = target.site
    for store in (
        site.run.stores
        if not site.guards or (is_script_only(site) and len(site.guards) == 1)
        else ()
    ):
        if isinstance(store.target, Attribute) and site in written_parts(store.value):
            option = option_at(store.target)
            if option and option.is_flag:
                return option
    return None


RULE = Rule(
    code="GPU101",
    name="hardcoded-device-index",
    summary="A literal GPU index stands where a device belongs",
    explanation="""\
A literal such as `"cuda:0"`, `.cuda(1)` or `device=0` names one GPU, whatever the user, the
launcher or the input says.

It is an error where the program offers a choice that the literal contradicts: a device option, a
rank, a layer's input, a CPU path. Otherwise it is a warning. A CPU fallback, as in `"cuda:0" if
is_available() else "cpu"`, does not excuse the index. A network whose constructor spreads its
layers over several literal GPUs gets warnings, and no fix.

Defaults that a user can override are not reported. Nor is an index under a `CUDA_VISIBLE_DEVICES`
mask that the program or Ray sets, or GPU 0 in code that runs only on rank 0 or on a host with one
GPU.
""",
    fix="""\
Uses the device that the program chose. That is safe where the value meets one that is on that
device, and nothing stays behind. There is no fix while a value that it meets would.

Beside a CPU fallback, an ignored flag takes the literal's place, which is safe if it certainly
names a GPU, its default is the same one, and no other is in sight. In a file that chooses no
device and names only GPU 0, the unsafe fix binds one `device` for the file.
""",
    bad="""\
import torch


def predict(net, rows, device):
    net.to(device)
    return net(rows.to("cuda:0"))
""",
    good="""\
import torch


def predict(net, rows, device):
    net.to(device)
    return net(rows.to(device))
""",
    check=check,
    needs=(
        "cuda",
        "accelerator",
        "gpu",
        "GPU",
        "device",
        "Parallel",
        "DDP",
        ".to(0",
        ".to(1",
        ".to(2",
        ".to(3",
    ),
    precedence=60,
)
