"""Ports the calls and arguments that only CUDA has."""

from __future__ import annotations

import re

from devlint.devices.cuda_literals import written_around
from devlint.devices.cuda_only import Tie, cuda_needs
from devlint.devices.without_cuda import is_kept_to_cuda, targets_mps
from devlint.fixes import safe
from devlint.fixes.edits import (
    add_argument,
    after,
    before,
    is_simple_statement,
    replace,
    source,
    spell,
    statement_lines,
)
from devlint.fixes.guards import only_reports
from devlint.fixes.port.choice import picked
from devlint.fixes.port.destination import device_in_scope
from devlint.fixes.port.guarding import (
    HAS_CUDA_UNSTARTED,
    Edits,
    also,
    conditional,
    cuda_test,
    only_with_cuda,
    or_else,
)
from devlint.fixes.port.placing import port_current_device
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Const, Either, Run, Store, Term, path_of
from devlint.ir.uses import stored_in
from devlint.project.names import api
from devlint.project.resolve import leaves
from devlint.torch_api import cuda, portability

_LONGEST_REPEATED = 60
_STANDS_APART = re.compile(r"#|\\\n|\"{3}|'{3}")
"""A comment may tell devlint to leave the line alone, and indenting could change a string."""


def port_call(call: Call) -> Edits | None:
    name = api(call)
    statement = _statement_for_cuda(call)
    if statement is not None and (edits := _skipped(statement)):
        return edits
    if call.discarded:
        return or_else(call, "None")
    if name in portability.HANDLES:
        return _port_handle(call)
    if name in portability.BLOCKS and _is_entered(call):
        nothing = spell(call, "contextlib.nullcontext")
        edits = nothing and or_else(call, f"{nothing[0]}()")
        return (*edits, *nothing[1]) if nothing and edits else None
    if name in cuda.CURRENT_INDEX:
        return port_current_device(call)
    answer = portability.ANSWERS_WITHOUT_CUDA.get(name)
    is_looked_into = answer == "None" and getattr(written_around(call), "base", None) is call
    return or_else(call, answer) if answer and not is_looked_into else None


def _skipped(statement: Call) -> Edits | None:
    """Neighbours share one test: their fixes have the same edits, which are made once."""
    by_end, first = _skippable(statement.run), statement
    while (lines := statement_lines(first)) and (above := by_end.get((lines[0], lines[2]))):
        first = above
    return only_with_cuda(statement, first)


@remembered
def _skippable(run: Run) -> dict[tuple[int, str], Call]:
    """The statements that a host without CUDA will skip, by their end and their indent."""
    needs = (need for need in cuda_needs(run.module) if need.tie is Tie.CALL and not need.reason)
    calls = (need.term for need in needs if need.term.run is run)
    statements = [_statement_for_cuda(call) for call in calls if isinstance(call, Call)]
    statements += [call for call in run.calls if _orders_work(call)]
    found = {}
    for statement in filter(None, statements):
        lines = statement_lines(statement) if is_simple_statement(statement) else None
        if lines and not _STANDS_APART.search(run.module.syntax.text, lines[0], lines[1]):
            found[lines[1], lines[2]] = statement
    return found


def _orders_work(call: Call) -> bool:
    if not (call.discarded and call.method in portability.HANDLE_METHODS):
        return False
    made = leaves(call.receiver)
    return bool(made) and all(
        isinstance(each, Call) and api(each) in portability.HANDLES for each in made
    )


def _is_entered(call: Call) -> bool:
    return any(call in term.point.contexts for term in call.run.terms[call.order :])


def _statement_for_cuda(call: Call) -> Call | None:
    """The statement around the call, if a host without CUDA loses nothing by skipping it."""
    whole: Term = call
    while (around := written_around(whole)) is not None:
        whole = around
    if not (isinstance(whole, Call) and whole.discarded):
        return None
    is_for_cuda = api(whole).startswith("torch.cuda.") or whole.method in portability.STREAM_USERS
    return whole if is_for_cuda or only_reports(whole, call) else None


def _port_handle(made: Call) -> Edits | None:
    """A stream or an event becomes None, and the file's uses of it are skipped."""
    edits = or_else(made, "None") if stored_in(made) else None
    for call in made.run.module.calls("(?i)stream|event|record|wait|synchronize|elapsed|query"):
        if edits is None or made not in leaves(call.receiver) or is_kept_to_cuda(call):
            continue
        if call.method == portability.ELAPSED_TIME:
            skipped = or_else(call, 'float("nan")')
        else:
            is_idle = call.discarded and call.method in portability.HANDLE_METHODS
            skipped = _skipped(call) if is_idle else None
        edits = skipped and (*edits, *skipped)
    return edits


def port_device_block(call: Call) -> Edits | None:
    return or_else(call.arguments[0].value, "-1")


def port_pinned_memory(term: Term) -> Edits | None:
    if isinstance(term, Call) and term.receiver:
        return _or_unchanged(term, term.receiver)
    return port_switch(term)


def _or_unchanged(call: Call, given: Term) -> Edits | None:
    plain = source(given)
    is_short = len(plain) <= _LONGEST_REPEATED and "\n" not in plain
    return or_else(call, plain) if is_short and not isinstance(given, Either) else None


def port_switch(on: Term) -> Edits | None:
    test = cuda_test(on)
    return test and (replace(on, test[0]), *test[1])


def port_gpu_count(call: Term) -> Edits:
    return before(call, "max("), after(call, ", 1)")


def port_backend(literal: Term) -> Edits | None:
    quote = source(literal)[-1] if isinstance(literal, Const) else '"'
    gloo = f"{quote}gloo{quote}"
    is_in_a_body = literal.run.function is not None or literal.run is literal.run.module.run
    is_in_a_body &= literal not in literal.run.defaults
    device = device_in_scope(literal) if is_in_a_body else None
    if device and (torch := spell(literal, "torch.device")):
        test = f"{torch[0]}({device.text}).type == {quote}cuda{quote}"
        return conditional(literal, test, gloo, torch[1])
    return or_else(literal, gloo, HAS_CUDA_UNSTARTED)


def port_device_ids(given: Term) -> Edits | None:
    call = written_around(given)
    is_a_trainers = isinstance(call, Call) and call.argument(None, "devices") is given
    return or_else(given, '"auto"' if is_a_trainers else "None")


def port_sync_batch_norm(call: Call) -> Edits | None:
    network, around = call.argument(0, "module"), written_around(call)
    if network is None:
        return None
    if path_of(network) is None:
        return _or_unchanged(call, network)
    is_in_place = isinstance(around, Store) and path_of(around.target) == path_of(network)
    guard = only_with_cuda(call) if is_in_place or call.discarded else None
    return guard or or_else(call, source(network))


def port_load(call: Call) -> Edits | None:
    if safe.loaded_onto_cpu(call):
        return add_argument(call, 'map_location="cpu"')
    takes_a_table = api(call) != "torch.jit.load"
    if targets_mps(call.run.module) and takes_a_table and (first := picked(call, "0")):
        # What was saved from the CPU or from MPS has to stay there.
        table = f'map_location={{"cuda:0": str({first.text})}}'
        return *add_argument(call, table), *first.imports
    # With CUDA, each tensor goes where it went before.
    test = cuda_test(call, HAS_CUDA_UNSTARTED)
    return test and (*add_argument(call, f'map_location=None if {test[0]} else "cpu"'), *test[1])


def port_mixed_precision(call: Call) -> Edits | None:
    """The targets work in full precision: the CPU's autocast has other types and other kernels."""
    test = cuda_test(call)
    enabled = call.argument(portability.ENABLED_AT[api(call)], "enabled")
    if test is None:
        return None
    if enabled is None:
        return *add_argument(call, f"enabled={test[0]}"), *test[1]
    if isinstance(enabled, Const):
        return replace(enabled, test[0]), *test[1]
    return *also(enabled, test[0]), *test[1]


def port_trainer(kind: Term) -> Edits:
    quote = source(kind)[-1]
    return (replace(kind, f"{quote}auto{quote}"),)
