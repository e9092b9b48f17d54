"""Device options that have no effect: nothing uses them, or no value turns them off."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.configurations import yaml_options
from devlint.devices.contradictions import on_another_gpu, on_the_cpu
from devlint.devices.declarations import declared_by_parameter
from devlint.devices.devices import Where
from devlint.devices.effects import is_script_only
from devlint.devices.flow import is_tensor, values
from devlint.devices.ignored_options import ignored_options
from devlint.devices.options import (
    Option,
    YamlKey,
    environment_key,
    holder_of,
    named_meaning,
    own_flags,
    parser_modules,
)
from devlint.devices.selections import hardware_selections
from devlint.devices.targets import targets
from devlint.devices.value import Kind
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Item, Name, Operation, Param, Run, Term
from devlint.ir.uses import users
from devlint.project.callers import ancestry
from devlint.project.escapes import Trail, reads_of
from devlint.project.names import api, imported_paths, last_name, qualified
from devlint.project.resolve import constant, inlined, only
from devlint.torch_api import parsers
from devlint.torch_api.words import Meaning

_SWITCHES = (Meaning.USE_GPU, Meaning.USE_CPU)


def is_for_torch(module: Module) -> bool:
    imported = (module.project.has(path, "torch") for _, path in imported_paths(module))
    return module.has("torch") or any(imported)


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
        elif has_action or call.has_stars or module.has(parsers.READS_BOOLEANS):
            continue
        elif qualified(kind) == "bool":
            yield flag, "bool", None
        elif (kind is None or qualified(kind) == "str") and _is_written_as_a_truth(flag):
            reads = _reads(flag.name, module)
            tests = list(map(_truth_test, reads))
            if not _is_assigned(flag) and any(tests) and not any(map(_is_parsed, reads)):
                yield flag, "text", next(filter(None, tests))


def _is_written_as_a_truth(flag: Option) -> bool:
    spelled = (str(constant(each)).lower() for each in (flag.default, *flag.choices))
    return not parsers.TRUTH_WORDS.isdisjoint(spelled)


def text_switches(module: Module) -> Iterator[tuple[Term, Term, YamlKey | None]]:
    """The reads of a switch that give text, each with a test of its truth, and any YAML key."""
    for run in module.bodies:
        for read in run.terms:
            is_an_ini_key = (
                isinstance(read, Call) and len(read.positional) > 1 and _is_in_an_ini(read)
            )
            name = (
                str(constant(read.positional[1]))
                if is_an_ini_key and isinstance(read, Call)
                else last_name(read)
            )
            if not holder_of(read) or read in run.targets or not _is_named_a_switch(name, module):
                continue
            if getattr(read, "value", None) or qualified(read):
                continue
            keys = (each.key for each in yaml_options(module) if each.name == name)
            key = next((each for each in keys if each and each.why_text), None)
            is_text = key or _has_text_for_a_default(read) or _is_in_an_ini(read)
            if is_text and (test := _truth_test(read)):
                yield read, test, key


def _is_named_a_switch(name: str, module: Module) -> bool:
    return bool(name) and named_meaning(name, module) in _SWITCHES


def _has_text_for_a_default(read: Term) -> bool:
    """In the environment, a default of True is as stuck. Without one, being set is the switch."""
    is_a_lookup = isinstance(read, Call) and (read.method == "get" or environment_key(read))
    default = (
        constant(read.argument(1, "default")) if is_a_lookup and isinstance(read, Call) else None
    )
    if isinstance(default, str):
        return default.lower() in parsers.TRUTH_WORDS
    return bool(default and environment_key(read))


def _is_in_an_ini(read: Term) -> bool:
    if not isinstance(read, Item) and getattr(read, "method", None) != "get":
        return False
    holder = only(holder_of(read))
    holder = only(holder.base) if isinstance(holder, Item) else holder
    return isinstance(holder, Call) and api(holder) in parsers.INI_PARSERS


def _truth_test(read: Term) -> Term | None:
    """Where the truth of the value itself is taken, also through a variable or a helper."""
    for term in reads_of(read):
        for user in users(term):
            if isinstance(user, Operation) and user.operator == "and":
                return term
            if isinstance(user, Call) and api(user) == "bool":
                return term
            run = inlined(user) if isinstance(user, Call) else None
            given = (t for t in run.terms if isinstance(t, Name) and t.value is term) if run else ()
            inner = [each for each in given if each not in each.run.targets]
            if inner and all(each in each.run.tests for each in inner):
                return inner[0]
        if term in term.run.tests:
            return term
    return None


def _is_parsed(read: Term) -> bool:
    return any(
        isinstance(user, Attribute) or getattr(user, "operator", "") in ("==", "!=", "in")
        for term in reads_of(read)
        for user in users(term)
    )


def _mentions(name: str, module: Module) -> Iterator[Term]:
    for run in module.runs(re.escape(name)):
        called = {call.function for call in run.calls}
        for term in run.terms:
            is_a_member = isinstance(term, Attribute | Item | Call) and last_name(term) == name
            if is_a_member and term not in called and not qualified(term):
                yield term


def _reads(name: str, module: Module) -> list[Term]:
    return [term for term in _mentions(name, module) if term not in term.run.targets]


def _is_assigned(flag: Option) -> bool:
    return any(term in term.run.targets for term in _mentions(flag.name, flag.term.run.module))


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
    for run in module.runs(re.escape(flag.name)):
        for param in run.params.values():
            if isinstance(param, Param) and flag.term in (param, declared_by_parameter(param).term):
                trail = Trail(flag.name)
                return trail.has_effect(param) or bool(trail.further_options)
    parsed = [
        call
        for call in module.calls(r"parse_|\bcli\b|\bparse\b")
        if call.method in parsers.PARSES or api(call) in parsers.GIVES_ITS_CLASS
    ]
    is_absls = isinstance(flag.term, Call) and last_name(flag.term.function) in parsers.ABSL_TYPES
    if is_absls or not parsed or not all(_is_a_scripts(call.run) for call in parsed):
        return True
    names = [flag.name]
    for name in names:
        trail = Trail(name)
        own = filter(_may_hold_options, _reads(name, module))
        if any(map(trail.has_effect, own)) or any(map(trail.hands_on, parsed)):
            return True
        names += sorted(trail.further_options.difference(names))
    return False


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
