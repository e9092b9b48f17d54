"""The fix for a file that chooses no device: bind one, and send every placement there."""

from __future__ import annotations

from devlint.devices.choices import Reach, choices
from devlint.devices.conditions import Topic, guard_topics, topics
from devlint.devices.contradictions import meetings_of
from devlint.devices.current import is_current_gpu_set
from devlint.devices.devices import Where, devices
from devlint.devices.effects import Does, own_effects
from devlint.devices.guards import is_a_test
from devlint.devices.options import flags, option_reads
from devlint.devices.placements import Placement, Role, placements
from devlint.devices.targets import Target, targets
from devlint.findings import Edit, Fix
from devlint.fixes.device_text import DeviceText, describe_spec
from devlint.fixes.edits import (
    edit,
    free_name,
    import_block,
    replace,
    source,
    span,
    spell,
    visible_value,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.retarget import send, use_chosen_device
from devlint.fixes.scope import attribute_is_ready, held_beside
from devlint.fixes.sources import from_settings
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Const, Imported, Name, Store, Term, written_parts
from devlint.ir.uses import users
from devlint.project.classes import (
    attribute_stores,
    is_module_class,
    method_runs,
    owner_of,
    self_attribute,
)
from devlint.project.names import api, last_name, qualified
from devlint.torch_api import cuda
from devlint.torch_api.words import meaning_of

_DISTRIBUTED = (cuda.TENSOR_COLLECTIVES | cuda.REPLICATORS) - cuda.DATA_PARALLEL


def use_device_in_scope(target: Target) -> Fix | None:
    """For a line that nothing contradicts: one device for the file, or the one that is at hand."""
    if target.site.run.module.project.settings.targets:
        return None  # The port makes the choice, in the same way in every file.
    met = [found for placement, _ in target.data_uses for found in meetings_of(target, placement)]
    is_direct = any(target.is_written_at(placement) for placement, _ in target.data_uses)
    is_at_hand = is_direct and not is_a_test(target.site.run)
    fix = use_chosen_device(target, met, ()) if is_at_hand else None
    return fix or (_plan(target.site.run.module) if _needs_sending(target) else None)


@remembered
def _plan(module: Module) -> Fix | None:
    found = [
        target
        for where in (Where.CURRENT, Where.INDEX)
        for target in targets(module, where)
        if _needs_sending(target)
    ]
    used = [placement.call for target in found for placement, _ in target.uses]
    if (
        not found
        or any(target.index for target in found)
        or _breaks_on_cpu(module)
        or _insists_on_cuda(module)
    ):
        return None
    if any(is_current_gpu_set(call) or _has_a_choice(call) for call in used):
        return None
    runs = module.runs(r"(?i:device|cuda|gpu|cpu)")
    if flags(module) or any(map(option_reads, runs)):
        return _send_to_the_device_in_scope(found, [])  # A new variable would bypass the option.
    held = {target: own for target in found if (own := _mend_variable(target)) is not None}
    direct = [target for target in found if target not in held]
    edits = [change for own in held.values() for change in own]
    if not direct:
        title = "use the current GPU, and the CPU where there is none"
        return make_fix(title, tuple(edits)) if edits else None
    kept = (store.target for run in runs for store in run.stores)
    is_kept = any(isinstance(each, Attribute) and meaning_of(each.name) for each in kept)
    if is_kept or any(_follows_a_device(target.site) for target in direct):
        return _send_to_the_device_in_scope(direct, edits)
    first = min((target.site for target in direct), key=span)
    device = from_settings(first) or _existing_variable(module, list(held), direct)
    device = device or _hardware_variable(module, direct)
    if device is None:
        name = free_name(module, "device", "DEVICE", "compute_device")
        binding = _binding(module, name, first)
        if binding is None:
            return None
        device = DeviceText(name, certain=False, imports=(binding,))
    for target in direct:
        for placement, _ in _outermost_uses(target):
            sent = send(placement, device) if _is_written_at(target, placement) else None
            if sent is None:
                return None
            edits += sent
    return make_fix(f"use one `{device.text}` for the file", (*device.imports, *edits))


def _insists_on_cuda(module: Module) -> bool:
    """Whether the file is a test, or checks for a GPU, so that a fallback would defeat it."""
    checks = (guard.test for run in module.runs("assert|raise|exit") for guard in run.raising)
    return (
        any(map(is_a_test, module.bodies))
        or any(topics(check) & Topic.DEVICE for check in checks)
        or any(
            topics(given.value) & Topic.DEVICE
            for call in module.calls("assert|skip")
            if last_name(call.function).startswith(("assert", "skip"))
            for given in call.arguments
        )
    )


def _follows_a_device(site: Term) -> bool:
    """Whether its function or its class works wherever some value is."""
    owner = owner_of(site.run)
    bodies = method_runs(owner, "device") if owner else [site.run]
    return any(placement.follows_a_tensor for body in bodies for placement in placements(body))


def _send_to_the_device_in_scope(found: list[Target], edits: list[Edit]) -> Fix | None:
    texts = set()
    for target in found:
        for placement, _ in _outermost_uses(target):
            device = _device_in_scope(placement.call) if _is_written_at(target, placement) else None
            sent = send(placement, device) if device else None
            if device is None or sent is None:
                return None
            edits += sent
            texts.add(device.text)
    return make_fix(f"use `{texts.pop()}`", tuple(edits)) if len(texts) == 1 else None


def _device_in_scope(at: Call) -> DeviceText | None:
    owner = owner_of(at.run)
    stores = attribute_stores(owner, "device") if owner and not is_module_class(owner) else []
    if not owner or not stores or not visible_value(at, "self"):
        return None
    # An attribute of that name may as well be a switch such as "gpu".
    given = (p.spec for body in method_runs(owner, "device") for p in placements(body))
    is_a_device = any(self_attribute(spec) == "device" for spec in given) or all(
        isinstance(store.value, Call) and api(store.value) == "torch.device" for store in stores
    )
    device = describe_spec(stores[0].value, "self.device")
    is_usable = is_a_device and not device.may_be_none
    return device if is_usable and attribute_is_ready("device", stores[0], at) else None


def _outermost_uses(target: Target) -> list[tuple[Placement, object]]:
    return [use for use in target.uses if use[0].role not in (Role.NAME, Role.QUERY)]


def _needs_sending(target: Target) -> bool:
    function = target.site.run.function
    if function is not None and function.name == "cuda":
        return False
    is_named = target.where is Where.INDEX and any(p.role is Role.NAME for p, _ in target.uses)
    return bool(target.data_uses or is_named) and not target.is_default


def _has_a_choice(call: Call) -> bool:
    return any(
        choice.gpu is not None and not choice.follows_a_value
        for choice in choices(call, Reach.MODULE)
    )


def _is_written_at(target: Target, placement: Placement) -> bool:
    return target.is_written_at(placement) and len(placement.devices) == 1


def _mend_variable(target: Target) -> tuple[Edit, ...] | None:
    """Mend a literal where it stands, if the file keeps it in a variable or already guards it."""
    site, uses = target.site, _outermost_uses(target)
    if not isinstance(site, Const) or not isinstance(site.value, str):
        return None
    if uses and all(_is_written_at(target, placement) for placement, _ in uses):
        return None
    quote = source(site)[-1]
    if guard_topics(site.guards) & Topic.DEVICE:
        return (replace(site, f"{quote}cuda{quote}"),) if target.where is Where.INDEX else ()
    available = spell(site, "torch.cuda.is_available")
    user = next(iter(users(site)), None)
    stands_alone = isinstance(user, Store) or (isinstance(user, Call) and len(user.arguments) == 1)
    if available is None or not stands_alone:
        return None
    return replace(
        site, f"{quote}cuda{quote} if {available[0]}() else {quote}cpu{quote}"
    ), *available[1]


def _existing_variable(
    module: Module, held: list[Target], direct: list[Target]
) -> DeviceText | None:
    """A variable that holds a mended literal, and is bound above every other placement."""
    sites = {target.site for target in held}
    for store in (store for run in dict.fromkeys(t.site.run for t in held) for store in run.stores):
        variable, home = store.target, store.run
        if (
            not isinstance(variable, Name)
            or store.guards
            or sites.isdisjoint(written_parts(store.value))
        ):
            continue
        is_visible = all(
            span(site)[0] > span(store)[1]
            and (site.run is home or (home is module.run and variable.id not in site.run.final))
            for site in (target.site for target in direct)
        )
        if is_visible and home.final.get(variable.id) is store.value:
            return DeviceText(variable.id, certain=False)
    return None


def _hardware_variable(module: Module, direct: list[Target]) -> DeviceText | None:
    """A global that already picks the GPU or the CPU, and is bound above every placement."""
    for name, value in module.run.final.items():
        picked = {device.where for device in devices(value)} if meaning_of(name) else set()
        if picked == {Where.CURRENT, Where.CPU} and all(
            held_beside(target.site, name) is value and span(target.site) > span(value)
            for target in direct
        ):
            return DeviceText(name, certain=False)
    return None


def _breaks_on_cpu(module: Module) -> bool:
    """Whether the file is a worker, or has code that the new CPU path would make a finding."""
    for run in module.runs(r"cuda|dist|pin_memory|accelerator|\.load\(|triton|Parallel|VISIBLE"):
        if own_effects(run, Does.JOIN, Does.MAKE_CURRENT, Does.MASK):
            return True
        for call in run.calls:
            name = api(call)
            if name in _DISTRIBUTED or name.startswith("triton."):
                return True
            if name in cuda.LOADERS and not call.argument(cuda.LOADERS[name], "map_location"):
                return True
            needs_gpu = name in cuda.NEEDS_GPU | {"torch.cuda.Event"} or call.method == "pin_memory"
            if needs_gpu and not guard_topics(call.guards) & Topic.DEVICE:
                return True
    return False


def _binding(module: Module, name: str, first_use: Term) -> Edit | None:
    text, variables = module.syntax.text, module.run.final
    start, offset = import_block(module)
    torch = next(
        (
            variable
            for variable, value in variables.items()
            if isinstance(value, Imported) and qualified(value) == "torch"
            if not value.guards and not value.point.in_try and not value.point.contexts
        ),
        None,
    )
    lines = ""
    if torch is not None:
        offset = max(offset, text.find("\n", span(variables[torch])[1]) + 1)
    elif "torch" in variables:
        return None
    else:
        torch, lines = "torch", "import torch\n"
    if offset > span(first_use)[0]:
        return None
    rest = text[offset:].lstrip("\n")
    blank_lines = len(text) - offset - len(rest)
    wanted = 2 if rest.startswith(("def ", "class ", "@", "async ")) else 1
    gap = "\n" if lines or offset > start else ""
    binding = f'{name} = {torch}.device("cuda" if {torch}.cuda.is_available() else "cpu")\n'
    return edit(module, offset, offset, lines + gap + binding + "\n" * max(wanted - blank_lines, 0))
