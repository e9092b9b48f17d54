"""GPU203: a `torch.device` is compared with a string, which it never equals."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Attribute,
    Call,
    Collection,
    Const,
    Draft,
    Guard,
    Module,
    Operation,
    Rule,
    Term,
    api,
    beyond,
    constant,
    cuda,
    error,
    fixes,
    inlined,
    is_device_object,
    last_name,
    leaves,
    only,
    users,
    words,
    written_parts,
)

_LOGGERS = frozenset({"log", "logger", "logging"})
_READS = frozenset({"detach", "numpy", "tolist"})


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for term in run.terms:
            if isinstance(term, Operation) and term.operator in ("==", "!=", "in", "not in"):
                device, other = term.operands
                if isinstance(device, Const) and "in" not in term.operator:
                    device, other = other, device
                texts = _device_strings(other, in_collection="in" in term.operator)
                if not texts or not is_device_object(device):
                    continue
                is_harmless = (
                    _only_adopts_it(term, device)
                    or _only_decides_on_a_log(term)
                    or _changes_nothing(term)
                    or (texts == ["cpu"] and _only_spares_a_copy(term, device))
                )
                if not _has_working_twin(term, device) and not is_harmless:
                    outcome = "false" if term.operator in ("==", "in") else "true"
                    message = f"a `torch.device` never equals a string, so this is always {outcome}"
                    yield error(
                        term, message, fix=partial(fixes.compare_its_type, term, device, texts)
                    )


def _device_strings(term: Term, *, in_collection: bool) -> list[str]:
    items = (
        term.items
        if in_collection and isinstance(term, Collection)
        else ()
        if in_collection
        else (term,)
    )
    texts = [
        item.value for item in items if isinstance(item, Const) and isinstance(item.value, str)
    ]
    is_all_devices = all(text.partition(":")[0] in cuda.DEVICE_TYPES | {"gpu"} for text in texts)
    return texts if len(texts) == len(items) and is_all_devices else []


def _has_working_twin(comparison: Operation, device: Term) -> bool:
    """`d == "cpu" or d.type == "cpu"` has a dead half, and the right result."""
    return any(
        isinstance(user, Operation)
        and user.operator in ("and", "or")
        and any(
            part not in written_parts(comparison)
            and isinstance(part, Attribute | Call)
            and (
                last_name(part) == "type"
                or (isinstance(part, Call) and api(part) in ("torch.device", "str"))
            )
            for part in written_parts(user)
        )
        for user in users(comparison)
    )


def _only_adopts_it(comparison: Operation, device: Term) -> bool:
    """`if d != "cpu": device = torch.device(d)` gives the CPU for the CPU, too."""
    guarded = [
        (store, guard.holds)
        for store in comparison.run.stores
        for guard in store.guards
        if comparison in written_parts(guard.test)
    ]
    return (
        comparison.operator == "!="
        and constant(comparison.operands[1]) == "cpu"
        and bool(guarded)
        and all(
            holds and store.value.text in (device.text, f"torch.device({device.text})")
            for store, holds in guarded
        )
        and not any(
            call.discarded and any(comparison in written_parts(g.test) for g in call.guards)
            for call in comparison.run.calls
        )
    )


def _only_spares_a_copy(comparison: Operation, device: Term) -> bool:
    """Whether the branch that is always taken just brings the tensor to the CPU, if need be."""
    holds = comparison.operator in ("!=", "not in")
    tensor = only(device.base, 0) if isinstance(device, Attribute) else None
    taken = [
        call
        for call in comparison.run.calls
        if call.guards and _is_decided_by(call.guards[-1], comparison, holds)
    ]
    steps = [step for call in taken for step in _steps(call)]
    return all(step.method in _READS or _copies_to_the_cpu(step) for step in steps) and any(
        tensor in leaves(part, 0)
        for step in filter(_copies_to_the_cpu, steps)
        for part in written_parts(step)
    )


def _copies_to_the_cpu(call: Call) -> bool:
    is_plain_move = call.method == "to" and len(call.arguments) == 1
    return call.method == "cpu" or (is_plain_move and constant(call.argument(0, "device")) == "cpu")


def _is_decided_by(guard: Guard, comparison: Operation, holds: bool) -> bool:
    is_joined = holds and getattr(guard.test, "operator", "") == "and"
    return guard.holds is holds and comparison in (guard.test.parts if is_joined else [guard.test])


def _steps(call: Call) -> list[Call]:
    body = inlined(call)
    return body.calls if body else [call]


def _under(comparison: Operation) -> list[Term]:
    return [t for t in comparison.run.terms if any(g.test is comparison for g in t.guards)]


def _only_decides_on_a_log(comparison: Operation) -> bool:
    """Whether all that it does is to keep some lines out of a log."""
    under = _under(comparison)
    logs = [
        call
        for call in under
        if isinstance(call, Call) and words(last_name(call.receiver)) & _LOGGERS
    ]
    logged = {part for call in logs for part in written_parts(call)}
    is_never_true = comparison.operator in ("==", "in")
    return is_never_true and bool(logs) and logged.issuperset(under)


def _changes_nothing(comparison: Operation) -> bool:
    """Whether the branch only empties the cache, or gives the GPUs a seed that they have."""
    under = _under(comparison)
    idle = [
        c for c in under if isinstance(c, Call) and api(c) in {*cuda.GPU_SEEDERS, cuda.EMPTY_CACHE}
    ]
    seeded = {
        given.text
        for call in comparison.run.calls
        if api(call) in cuda.SEEDS_EVERY_DEVICE and not beyond(call.guards, comparison.guards)
        for given in call.positional
    }
    return (
        bool(idle)
        and all(given.value.text in seeded for call in idle for given in call.arguments)
        and {part for call in idle for part in written_parts(call)}.issuperset(under)
    )


RULE = Rule(
    code="GPU203",
    name="device-compared-to-string",
    summary="A `torch.device` is compared with a string, which it never equals",
    explanation="""\
`torch.device("cpu") == "cpu"` is false. A comparison of a device object with a string has the
same result on every device, so one branch never runs.

This is reported only where the value is certainly a `torch.device`: made by `torch.device(...)`,
the `.device` of a tensor, or a parameter so annotated that no call in its file gives a string. A
test that only keeps some lines out of a log, spares a CPU tensor its `.cpu()`, empties the cache or
repeats the seed that `torch.manual_seed` gave every GPU is left alone.
""",
    fix="""\
Unsafe, since a branch that never ran comes to life: compares `.type`, or `str(device)` for a
string with an index.
""",
    bad="""\
import torch


def precision(rows: torch.Tensor):
    return torch.float16 if rows.device == "cuda" else torch.float32
""",
    good="""\
import torch


def precision(rows: torch.Tensor):
    return torch.float16 if rows.device.type == "cuda" else torch.float32
""",
    check=check,
    precedence=90,
)
