"""GPU503: the result of moving a tensor is thrown away."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    IN_PLACE_BATCH_LIBRARIES,
    NETWORK_WORDS,
    ON_HOST,
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Draft,
    Either,
    Element,
    Function,
    Item,
    Module,
    Name,
    Operation,
    Param,
    Role,
    Rule,
    Store,
    Term,
    Where,
    api,
    attribute_stores,
    definition_of,
    dependants,
    error,
    fixes,
    is_a_move,
    is_network_step,
    is_never_read,
    is_self,
    is_tensor,
    last_name,
    leaves,
    meeting_at,
    mismatches_from,
    moves_to_host,
    only,
    operands_of,
    owner_of,
    path_of,
    placement_at,
    placements,
    registered_names,
    self_attribute,
    stored_in,
    tensors,
    users,
    values,
    words,
    written_parts,
)

_TAKES_TENSORS = NETWORK_WORDS | {"criterion", "loss"}
_ARITHMETIC = frozenset({"-", "*", "/", "@"})
"""Not `+`, which also joins two `Sequential`s."""
_ANY_DEVICE = frozenset({"cpu", "cuda", "shape", "size", "numel", "dim", "ndim", "dtype"})
_MOVES_IN_PLACE = frozenset({"batch", "graph", "encoding", "encodings", "tokens", "enc"})


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for call in run.calls:
            held = call.receiver
            while isinstance(held, Call) and held.method in tensors.SAME_SHAPE:
                held = held.receiver
            if isinstance(held, Name) and _only_rebinds_an_item(call, held):
                message = f"the copy replaces only `{held.id}`, so the item stays where it was"
                yield error(call, message)
            if (
                not call.discarded
                or not isinstance(held, Name | Attribute | Item)
                or call.point.in_try
                or (call.point.contexts and _expects_failure(call))
            ):
                continue
            placement = placement_at(call)
            if (
                not is_a_move(call)
                or not (
                    is_tensor(held) or _is_a_tensor_on_some_path(held) or _is_used_as_tensor(call)
                )
                or not (_is_used_later(call) or _is_in_a_container_used_later(call, held))
                or _is_already_there(call, held)
                or _is_of_another_class(call, held)
                or _is_moved_after_all(call, held)
                or _is_a_new_instance(held)
                or _is_a_layers_input(call, held)
                or _is_only_filed_away(call)
            ):
                continue
            message = f"`Tensor.{call.method}` returns a copy, so `{held.text}` stays where it was"
            later = [term for term in dependants(call) if meeting_at(term)]
            later += [
                mismatch.place_in(module)
                for value in values(held)
                for mismatch in mismatches_from(value.device.source, module)
            ]
            claims = (
                *later,
                *(
                    value.device.source
                    for value in values(held)
                    if value.device.where is Where.DEFAULT
                ),
            )
            yield error(
                call,
                message,
                fix=partial(fixes.assign_result, call, held) if _is_used_later(call) else None,
                claims=(
                    *claims,
                    *(
                        d.source
                        for d in (placement.devices if placement else ())
                        if d.source is call
                    ),
                ),
            )


def _only_rebinds_an_item(call: Call, held: Name) -> bool:
    """As `for rows in batch: rows = rows.to(device)` does, where only `batch` is read again."""
    return (
        call.method in tensors.MOVES
        and [path_of(target) for target in stored_in(call)] == [held.id]
        and is_never_read(call)
        and is_a_move(call)
        and (is_tensor(held) or _is_tested_as_a_tensor(held))
        and _is_in_a_container_used_later(call, held)
        and not _is_already_there(call, held)
    )


def _is_tested_as_a_tensor(held: Name) -> bool:
    return any(
        api(test) == "torch.is_tensor"
        or (api(test) == "isinstance" and last_name(test.argument(1)) == "Tensor")
        for test, holds, _ in held.guards
        if holds and isinstance(test, Call)
        if getattr(test.argument(0), "value", None) is held.value
    )


def _is_a_tensor_on_some_path(held: Term) -> bool:
    """A variable that one branch replaces by a tensor computed from it was one before, too."""
    found = leaves(held, 0)
    return any(
        is_tensor(leaf) and all(leaf in dependants(other) for other in found)
        for leaf in found
        if isinstance(leaf, Operation)
    )


def _is_of_another_class(call: Call, held: Term) -> bool:
    """In a dispatch on types, other branches say nothing of what it is in this one."""
    return any(
        holds
        and isinstance(test, Call)
        and api(test) == "isinstance"
        and len(test.positional) == 2
        and test.positional[0].text == held.text
        and not words(last_name(test.positional[1])) & {"tensor", "parameter", "variable"}
        for test, holds, _ in call.guards
    )


def _is_a_new_instance(held: Term) -> bool:
    """What `cls(...)` gives is of that class, whatever is done with its attributes."""
    made = held.value if isinstance(held, Name) else None
    return any(
        isinstance(leaf, Call) and is_self(leaf.function)
        for leaf in leaves(made, 0)
        if leaf.run.function and leaf.run.function.is_decorated("classmethod")
    )


def _is_a_layers_input(call: Call, held: Term) -> bool:
    """Its callers are out of sight, and usually have it where the network is already."""
    return call.method != "cpu" and is_network_step(call.run) and isinstance(only(held, 0), Param)


def _is_only_filed_away(call: Call) -> bool:
    """A dict that goes to other code does not show where that code needs its entries."""
    pending: list[Term] = [call]
    entries = []
    for term in pending:
        for user in users(term):
            if _is_an_entry(user):
                entries.append(user)
            elif not _is_a_view(user, term) or user in call.run.returns:
                return False
            elif user not in pending:
                pending.append(user)
    return bool(entries) and not any(_is_read_here(entry) for entry in entries)


def _is_an_entry(use: Term) -> bool:
    if isinstance(use, Store):
        return isinstance(use.target, Item) and not is_tensor(use.target.base)
    return isinstance(use, Collection) and use.kind == "dict"


def _is_a_view(use: Term, viewed: Term) -> bool:
    """Whether it is the same data under another name or shape."""
    if isinstance(use, Call):
        found = operands_of(use) if use.function is viewed else None
        return found is not None and len(found.terms) == 1
    return isinstance(use, Name | Attribute | Either | Changed | Store)


def _is_read_here(entry: Term) -> bool:
    returned = (
        leaf
        for value in entry.run.returns
        for leaf in (*leaves(value, 0), *(v.device.source for v in values(value)))
    )
    return entry in returned or any(map(meeting_at, dependants(entry)))


def _is_moved_after_all(call: Call, held: Term) -> bool:
    """Whether the body goes on to move it, or what it makes of it, where that is used."""
    return call.method != "cpu" and any(
        placement.role is Role.MOVE
        and not placement.call.discarded
        and placement.call.order > call.order
        and placement.subject is not None
        and self_attribute(held) in map(self_attribute, written_parts(placement.subject))
        for placement in (placements(call.run) if self_attribute(held) else ())
    )


def _expects_failure(call: Call) -> bool:
    return any(
        "raises" in last_name(getattr(context, "function", None)).lower()
        for context in call.point.contexts
    )


def _is_used_as_tensor(call: Call) -> bool:
    """Whether later code shows that the variable is no module, nor a batch that moves in place."""
    reads = [
        t for t in dependants(call) if isinstance(t, Name) and t.id == last_name(call.receiver)
    ]
    later = [(read, user) for read in reads for user in users(read)]
    if any(isinstance(user, Call) and user.function is read for read, user in later):
        return False
    is_unpacked = all(
        isinstance(leaf, Item) and isinstance(leaf.base, Element | Item)
        for leaf in leaves(call.receiver)
    )
    return any(
        (
            isinstance(user, Attribute)
            and user.name in tensors.TENSOR_ONLY - {"float"}
            and any(isinstance(c, Call) and c.function is user for c in users(user))
        )
        or (
            isinstance(user, Call)
            and api(user).startswith("torch.")
            and (found := operands_of(user))
            and read in found.terms
        )
        or (
            isinstance(user, Operation)
            and user.operator in _ARITHMETIC
            and not any(isinstance(side, Const | Collection) for side in user.operands)
        )
        or (
            isinstance(user, Call)
            and is_unpacked
            and not api(user)
            and words(last_name(user.function)) & _TAKES_TENSORS
            and not any(map(call.run.module.has, IN_PLACE_BATCH_LIBRARIES))
            and not words(read.id) & (_MOVES_IN_PLACE | NETWORK_WORDS)
            and not isinstance(definition_of(user.function), Function)
        )
        for read, user in later
    )


def _is_used_later(call: Call) -> bool:
    # What goes through another move does not depend on this one.
    pending: list[Term] = [call]
    for term in pending:
        for user in users(term):
            if _ignores_the_device(user):
                continue
            if isinstance(term, Name | Attribute | Item):
                return True
            if user not in pending:
                pending.append(user)
    return _is_needed_by_other_methods(call) or any(t in call.run.returns for t in pending[1:])


def _is_in_a_container_used_later(call: Call, held: Term) -> bool:
    """Whether it is the variable of a loop over a list or dict that is read after the move."""
    looped = held.value if isinstance(held, Name) else None
    looped = looped.base if isinstance(looped, Item) and looped.unpacked else looped
    parts = written_parts(looped.source) if isinstance(looped, Element) else ()
    holders = {part.id for part in parts if isinstance(part, Name) and part.value}
    return any(
        isinstance(term, Name)
        and term.id in holders
        and term.order > call.order
        and term not in call.run.targets
        for term in call.run.terms
    )


def _is_needed_by_other_methods(call: Call) -> bool:
    """Not if another one gives the attribute a value of its own, which may be in its place."""
    owner, name = owner_of(call.run), self_attribute(call.receiver)
    if owner is None or name is None:
        return name is not None
    return not any(
        store.run is not call.run and store.run.function and store.run.function.name != "__init__"
        for store in attribute_stores(owner, name)
    )


def _ignores_the_device(use: Term) -> bool:
    """Whether a use only measures the tensor, or moves it or a part of it."""
    if isinstance(use, Item):
        return bool(users(use)) and all(map(_ignores_the_device, users(use)))
    if isinstance(use, Attribute) and use.name == "to":
        return any(isinstance(call, Call) and placement_at(call) for call in users(use))
    is_length = isinstance(use, Call) and api(use) == "len"
    return is_length or (isinstance(use, Attribute) and use.name in _ANY_DEVICE)


def _is_already_there(call: Call, held: Term) -> bool:
    owner, placement = owner_of(call.run), placement_at(call)
    is_buffer = owner and self_attribute(held) and self_attribute(held) in registered_names(owner)
    if is_buffer and placement and placement.follows_a_tensor:
        return True  # It went along with its module, and the inputs are there too.
    before_move = _places(held)
    if moves_to_host(call):
        return all(where in ON_HOST | {Where.UNKNOWN} for where, _ in before_move)
    after_move = _places(call)
    return after_move <= before_move and not any(
        where in ON_HOST for where, _ in before_move - after_move
    )


def _places(term: Term) -> set[tuple[Where, object]]:
    """Two reads of one setting, such as `args.device`, name one place."""
    found = (value.device for value in values(term))
    return {(d.where, (d.where is Where.OPTION and path_of(d.source)) or d.source) for d in found}


RULE = Rule(
    code="GPU503",
    name="discarded-move",
    summary="The result of moving a tensor is thrown away",
    explanation="""\
`Module.to` moves a module in place, but `Tensor.to`, `.cuda()` and `.cpu()` return a copy. As a
statement of its own, the call does nothing, and later code gets the tensor where it was. Assigning
the copy to a loop's variable does not put it into the list or dict either.

This is reported only for values that are certainly tensors and are used afterwards, themselves
or through the list or dict that a loop takes them from. An input of `forward` is left alone,
since it is usually on that device already. So is a tensor that only goes into a dict for other
code, which may move it itself.
""",
    fix="""\
Assigns the result. That is safe where the tensor then always meets one on that device, and nothing
later needs the CPU.
""",
    bad="""\
import torch


def taper(frames: torch.Tensor):
    window = torch.hann_window(frames.size(-1))
    window.to(frames.device)
    return frames * window
""",
    good="""\
import torch


def taper(frames: torch.Tensor):
    window = torch.hann_window(frames.size(-1))
    window = window.to(frames.device)
    return frames * window
""",
    check=check,
    precedence=75,
)
