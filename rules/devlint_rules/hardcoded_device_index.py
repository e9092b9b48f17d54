"""GPU101: a literal GPU index stands where a device belongs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Attribute,
    Call,
    Contradiction,
    Draft,
    Guards,
    Module,
    Option,
    Proof,
    Role,
    Rule,
    Store,
    Target,
    Term,
    Where,
    api,
    cuda,
    dependants,
    error,
    fixes,
    in_imported_code,
    is_constructor,
    is_masked,
    is_never_read,
    is_script_only,
    last_name,
    on_another_gpu,
    on_the_cpu,
    only_under,
    option_at,
    owner_of,
    proves,
    targets,
    warning,
    written_parts,
)


def check(module: Module) -> Iterator[Draft]:
    found = targets(module, Where.INDEX)
    for target in found:
        lead = f"GPU {target.index} is hard-coded"
        if option := _overwritten_option(target):
            message = f"{lead}, and replaces whatever {option.label} said"
            yield error(target.site, message, (option.term, "the option is declared here"))
        elif target.is_default or _is_right_here(target) or _repeats_a_placement(target, found):
            continue
        elif not _splits_a_network(target, found) and (
            clash := on_another_gpu(target) or on_the_cpu(target)
        ):
            yield _contradicted(target, clash, lead)
        elif {placement.role for placement, _ in target.uses} != {Role.QUERY}:
            message = f"{lead}, so no option, launcher or `set_device` can move this work"
            is_planned = any(each.index != target.index for each in found)
            yield warning(
                target.site,
                message,
                fix=None if is_planned else partial(fixes.use_device_in_scope, target),
            )
    for met, other in in_imported_code(module, Where.INDEX):
        message = (
            f"`{last_name(met.calls[0].function)}` works on cuda:{met.value.device.index}, and "
            f"not on {other.describe()}"
        )
        yield error(met.calls[0], message, (met.value.device.source, "the GPU is hard-coded here"))


def _contradicted(target: Target, clash: Contradiction, lead: str) -> Draft:
    note = (clash.evidence, "the device is chosen here")
    if _is_harmless(target):
        return warning(target.site, f"{lead}: {clash.scenario}, this is about another GPU", note)
    message = f"{lead}: {clash.effect(target.index or 0)}"
    if clash.device and (on_cpu := on_the_cpu(target)):
        message += f"; and {on_cpu.scenario} it still needs a GPU"
    fix = partial(fixes.use_chosen_device, target, clash.met, clash.chosen)
    return error(target.site, message, note, fix=fix)


def _is_right_here(target: Target) -> bool:
    """Under a mask the index is a position in it, and GPU 0 may be rank 0's or the only one."""
    places: list[tuple[Term, Guards]] = [
        (placement.call, device.guards) for placement, device in target.data_uses or target.uses
    ]
    return all(
        is_masked(place)
        or (
            target.index == 0
            and (proves(guards, Proof.LEADER, Proof.ONE_GPU) or _is_rank_0s(place))
        )
        for place, guards in places or [(target.site, target.site.guards)]
    )


def _is_rank_0s(place: Term) -> bool:
    """A base class may call a method too, and on every rank."""
    owner = owner_of(place.run)
    return not (owner and owner.bases) and only_under(place, Proof.LEADER)


def _repeats_a_placement(target: Target, found: list[Target]) -> bool:
    """A `set_device` that only follows the file's literal placements needs no edit of its own."""
    only_sets = {placement.role for placement, _ in target.uses} == {Role.PIN}
    return only_sets and any(other.index == target.index and other.data_uses for other in found)


def _splits_a_network(target: Target, found: list[Target]) -> bool:
    """Whether its class's constructor puts layers on several literal GPUs."""
    owner = owner_of(target.site.run)
    calls = ((each.index, p.call) for each in (found if owner else ()) for p, _ in each.data_uses)
    stages = {
        index
        for index, call in calls
        if is_constructor(call.run) and owner_of(call.run) is owner and not call.guards
    }
    return len(stages) > 1 and target.index in stages


def _is_harmless(target: Target) -> bool:
    """The name or capability of the wrong GPU is usually that of the right one too."""
    return all(
        placement.is_ignored
        or (api(placement.call) in cuda.DESCRIPTION_CALLS and not _decides_by_size(placement.call))
        or (
            placement.role is Role.QUERY
            and api(placement.call) not in cuda.OPENS_CONTEXT
            and is_never_read(placement.call)
        )
        for placement, _ in target.uses
    )


def _decides_by_size(query: Call) -> bool:
    sizes = (read for read in dependants(query) if last_name(read) == "total_memory")
    later = [term for size in sizes for term in dependants(size)]
    is_printed = any(isinstance(term, Call) and api(term) == "print" for term in later)
    return bool(later) and (
        not is_printed or any(isinstance(t, Store) or t in query.run.tests for t in later)
    )


def _overwritten_option(target: Target) -> Option | None:
    site = target.site
    if site.guards and not (is_script_only(site) and len(site.guards) == 1):
        return None
    stores = (term for term in dependants(site, 6) if isinstance(term, Store))
    written = (
        s.target
        for s in stores
        if isinstance(s.target, Attribute) and site in written_parts(s.value)
    )
    return next(
        (option for each in written if (option := option_at(each)) and option.is_flag), None
    )


RULE = Rule(
    code="GPU101",
    name="hardcoded-device-index",
    summary="A literal GPU index stands where a device belongs",
    explanation="""\
A literal such as `"cuda:0"`, `.cuda(1)` or `device=0` names one GPU, whatever the user, the
launcher or the input says.

It is an error where the code serves another device: it has a device option, a rank or a CPU path,
follows a tensor's `.device`, or is a layer's work. Otherwise it is a warning. A CPU fallback, as in
`"cuda:0" if is_available() else "cpu"`, does not excuse the index. A network whose constructor
spreads its layers over several literal GPUs gets warnings, and no fix.

Defaults that a user can override are not reported. Nor is an index under a `CUDA_VISIBLE_DEVICES`
mask that the file, its imports or Ray set, or GPU 0 in code that runs only on rank 0 or on a host
with one GPU.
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
    precedence=60,
)
