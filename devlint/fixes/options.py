"""Fixes that make a test of the hardware obey an option."""

from __future__ import annotations

from typing import NamedTuple

from devlint.devices.conditions import Proof, Topic, guard_topics, proves
from devlint.devices.ignored_options import ignored_options
from devlint.devices.options import Option
from devlint.devices.selections import Selection, hardware_selections
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.edits import after, before, quoted_for, replace
from devlint.fixes.forms import make_fix
from devlint.fixes.proof.sight import in_sight
from devlint.fixes.sources import option_beside
from devlint.fixes.yaml_keys import key_beside
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Guard, Name, Operation, Term, written_parts
from devlint.ir.uses import stored_in, users
from devlint.project.resolve import constant, only
from devlint.torch_api.words import Meaning

_CONDITIONS = {
    Meaning.USE_GPU: "{}",
    Meaning.USE_CPU: "not {}",
    Meaning.COUNT: "{} != 0",
    Meaning.DEVICE: 'str({}) != "cpu"',
}


def obey_option(selection: Selection, option: Option) -> Fix | None:
    """One fix for all the tests of the file that ignore the option, or their values would part."""
    module = selection.test.run.module
    ways = _ways(module, option.name)
    if selection not in ways or _is_also_asked_in_an_import(module):
        return None
    # Another command may lack the flag, and another YAML file the key.
    is_there = not (option.key or (option.is_flag and module.has("add_subparsers")))
    is_whole = is_there and all(way.obeys_every_value for way in ways.values())
    return make_fix(
        ways[selection].title,
        (change for way in ways.values() for change in way.edits),
        safe.option_obeyed(option, list(ways), [way.test for way in ways.values()])
        if is_whole
        else None,
    )


def _is_also_asked_in_an_import(module: Module) -> bool:
    """A helper there would go on taking the GPU, and part from what obeys the option."""
    sight = in_sight(module)
    ties = (tie for tie in (sight.ties if sight else ()) if tie.term.run.module is not module)
    return any(guard_topics(tie.guards) == Topic.HARDWARE for tie in ties)


class _Obedience(NamedTuple):
    test: Term
    title: str
    edits: tuple[Edit, ...]
    obeys_every_value: bool = True


@remembered
def _ways(module: Module, name: str) -> dict[Selection, _Obedience]:
    return {
        each: way
        for run in module.bodies
        for each in hardware_selections(run)
        if (found := next(ignored_options(each), None)) and found[1].name == name
        if (way := _obey(each, *found))
    }


def _obey(selection: Selection, read: Term | None, option: Option) -> _Obedience | None:
    test = selection.hardware_test
    text = key_beside(option, test) or option_beside(read, option, test)
    wanted = _CONDITIONS.get(option.meaning)
    if text is None or wanted is None or not proves((Guard(test, True),), Proof.GPU):
        return None
    if selection.means_something_else(option):
        return None
    sites = selection.gpu_sites
    if _names_any_device(option) and all(constant(site) == "cuda" for site in sites):
        return _Obedience(test, f"use `{text}`", tuple(replace(site, text) for site in sites))
    if (cause := _assigned_test(test)) and option_beside(read, option, cause) == text:
        test = cause
    condition = quoted_for(test, wanted.format(text))
    is_operand = any(isinstance(user, Operation) and user.operator != "and" for user in users(test))
    edits = (
        (before(test, "("), after(test, f" and {condition})"))
        if is_operand
        else (after(test, f" and {condition}"),)
    )
    if getattr(test, "operator", "") == "or":
        edits = before(test, "(("), after(test, f") and {condition})")
    is_whole = option.meaning is not Meaning.DEVICE or not option.offers_an_index
    return _Obedience(test, f"also require `{condition}`", edits, is_whole)


def _assigned_test(test: Term) -> Term | None:
    """The `is_available()` in `use_cuda = is_available()`, unless a check raises on that."""
    cause = only(test, 0) if isinstance(test, Name) else None
    if not isinstance(cause, Call) or cause.run is not test.run or not stored_in(cause):
        return None
    checked = (part for guard in cause.run.raising for part in written_parts(guard.test))
    return None if any(only(part, 0) is cause for part in checked) else cause


def _names_any_device(option: Option) -> bool:
    """Whether it holds a device as torch spells it, and no word of its own such as "auto"."""
    kinds = (str(constant(each)).partition(":")[0] for each in (option.default, *option.choices))
    return option.meaning is Meaning.DEVICE and set(kinds) <= {"cuda", "cpu", "mps"}
