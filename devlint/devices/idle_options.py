"""Device options that have no effect: nothing uses them, or no value turns them off."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.contradictions import on_another_gpu, on_the_cpu
from devlint.devices.declarations import declared_by_parameter
from devlint.devices.devices import Where
from devlint.devices.effects import is_script_only
from devlint.devices.flow import is_tensor, values
from devlint.devices.ignored_options import ignored_options
from devlint.devices.options import (
    Option,
    environment_key,
    named_meaning,
    own_flags,
    parser_modules,
)
from devlint.devices.selections import hardware_selections
from devlint.devices.targets import targets
from devlint.devices.value import Kind
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Item, Operation, Param, Run, Term
from devlint.ir.uses import users
from devlint.project.callers import ancestry
from devlint.project.escapes import Trail, reads_of
from devlint.project.names import api, imported_paths, last_name, qualified
from devlint.project.resolve import constant
from devlint.torch_api import parsers
from devlint.torch_api.words import Meaning

_SWITCHES = (Meaning.USE_GPU, Meaning.USE_CPU)


def is_for_torch(module: Module) -> bool:
    imported = (module.project.text(path, module) for _, path in imported_paths(module))
    return "torch" in module.syntax.text or any("torch" in text for text in imported)


def _is_a_switch(flag: Option) -> bool:
    is_named = named_meaning(flag.name, flag.term.run.module) in _SWITCHES
    return is_named or flag.meaning in _SWITCHES


def stuck_switches(module: Module) -> Iterator[tuple[Option, str, Term | None]]:
    """Each with the way in which it is stuck (`bool`, `text` or `default`), and a test of it."""
    for flag in filter(_is_a_switch, own_flags(module)):
        call = flag.term
        if not isinstance(call, Call) or call.method != "add_argument" or flag.is_deprecated:
            continue
        kind, has_action = call.argument(None, "type"), call.argument(None, "action") is not None
        if flag.starts_on_for_good:
            yield from [(flag, "default", None)] * (not _is_assigned(flag))
        elif has_action or call.has_stars or parsers.READS_BOOLEANS.search(module.syntax.text):
            continue
        elif qualified(kind) == "bool":
            yield flag, "bool", None
        elif (kind is None or qualified(kind) == "str") and _is_written_as_a_truth(flag):
            tests = [_truth_test(read) for read in _reads(flag)]
            if not _is_assigned(flag) and any(tests) and not any(map(_is_parsed, _reads(flag))):
                yield flag, "text", next(filter(None, tests))


def _is_written_as_a_truth(flag: Option) -> bool:
    spelled = (str(constant(each)).lower() for each in (flag.default, *flag.choices))
    return not parsers.TRUTH_WORDS.isdisjoint(spelled)


def stuck_variables(module: Module) -> Iterator[tuple[Term, Term]]:
    """The reads of a switch in the environment whose default, as any other text, is true."""
    for call in module.calls("environ|getenv"):
        default, name = constant(call.argument(1, "default")), environment_key(call)
        is_text = isinstance(default, str) and default.lower() in parsers.TRUTH_WORDS
        if name and is_text and named_meaning(name, module) in _SWITCHES:
            yield from ((call, test) for test in [_truth_test(call)] if test)


def _truth_test(read: Term) -> Term | None:
    """Where the truth of the value itself is taken, also after it was put into a variable."""
    for term in reads_of(read):
        is_converted = any(isinstance(u, Call) and api(u) == "bool" for u in users(term))
        is_anded = any(isinstance(u, Operation) and u.operator == "and" for u in users(term))
        if is_converted or is_anded or term in term.run.tests:
            return term
    return None


def _is_parsed(read: Term) -> bool:
    return any(
        isinstance(user, Attribute) or getattr(user, "operator", "") in ("==", "!=", "in")
        for term in reads_of(read)
        for user in users(term)
    )


def _mentions(flag: Option) -> Iterator[Term]:
    for run in flag.term.run.module.runs(re.escape(flag.name)):
        called = {call.function for call in run.calls}
        for term in run.terms:
            is_a_member = isinstance(term, Attribute | Item | Call) and not qualified(term)
            if is_a_member and last_name(term) == flag.name and term not in called:
                yield term


def _reads(flag: Option) -> list[Term]:
    return [term for term in _mentions(flag) if term not in term.run.targets]


def _is_assigned(flag: Option) -> bool:
    return any(term in term.run.targets for term in _mentions(flag))


def unused_flags(module: Module) -> Iterator[Option]:
    """The flags of a script that have no effect in it, nor in the helpers that get its options."""
    if parser_modules(module) != [module]:
        return
    for flag in own_flags(module):
        is_excused = flag.is_deprecated or flag.help_words & parsers.KEPT_UNUSED_WORDS
        if flag.term.run.module is module and not is_excused and not _may_be_used(flag):
            yield from [flag] * (not _is_passed_over_here(flag))


def _may_be_used(flag: Option) -> bool:
    module = flag.term.run.module
    trail = Trail(flag.name)
    for run in module.runs(re.escape(flag.name)):
        for param in run.params.values():
            if isinstance(param, Param) and flag.term in (param, declared_by_parameter(param).term):
                return trail.has_effect(param)
    parsed = [
        call
        for call in module.calls(r"parse_|\bcli\b|\bparse\b")
        if call.method in parsers.PARSES or api(call) in parsers.GIVES_ITS_CLASS
    ]
    is_absls = isinstance(flag.term, Call) and last_name(flag.term.function) in parsers.ABSL_TYPES
    if is_absls or not parsed or not all(_is_a_scripts(call.run) for call in parsed):
        return True
    own = (read for read in _reads(flag) if _may_hold_options(read))
    return any(map(trail.has_effect, own)) or any(map(trail.hands_on, parsed))


def _may_hold_options(read: Term) -> bool:
    """`rows.device` is no read of `--device`, but only what is seen to be a tensor is left out."""
    return not (isinstance(read, Attribute) and is_tensor(read.base))


def _is_a_scripts(run: Run) -> bool:
    """Other files import their options from one that parses them and does nothing else."""
    starts = [use.call for use in ancestry(run) if use.call.run.function is None]
    if run.function and not starts:
        return False
    calls = run.module.run.calls
    return any(map(is_script_only, calls)) or any(
        value.is_tensor or value.kind is Kind.MODULE for call in calls for value in values(call)
    )


def _is_passed_over_here(flag: Option) -> bool:
    """Whether a line of the file picks a device in its place, and so is the one to edit."""
    module = flag.term.run.module
    selections = (each for run in module.bodies for each in hardware_selections(run))
    if any(next(ignored_options(each), None) for each in selections):
        return True
    named = (t for where in (Where.CURRENT, Where.INDEX) for t in targets(module, where))
    return any(on_another_gpu(target) or on_the_cpu(target) for target in named)
