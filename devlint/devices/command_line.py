"""The flags, on any subject, that a module declares, and the objects that its parser gives."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.declarations import (
    Declared,
    annotation_of,
    dashed,
    declared_by_call,
    declared_by_class,
    declared_by_parameter,
    field_names,
    split_annotated,
)
from devlint.ir.definitions import Class, Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Collection, Item, Param, Term
from devlint.project.names import api, definition_of, imported_paths, last_name
from devlint.project.resolve import class_of, constant, is_none, leaves, only
from devlint.torch_api import parsers
from devlint.torch_api.frameworks import DATACLASS_PARSERS

_MAX_NESTING = 3


@remembered
def parser_modules(module: Module) -> list[Module]:
    """The module if it declares flags, else the modules that it imports its flags from."""
    if module.has(parsers.DECLARES_FLAGS):
        return [module]
    project = module.project
    paths = dict.fromkeys(path for _, path in imported_paths(module))
    shared = (path for path in paths if project.has(path, parsers.SHARES_FLAGS))
    return [project.module(path, module) for path in shared]


@remembered
def _calls(module: Module) -> list[Call]:
    if not module.has(parsers.DECLARES_FLAGS):
        return []
    return module.calls("" if module.has("typer") else parsers.DECLARING_CALLS)


@remembered
def declared_flags(module: Module) -> list[Declared]:
    found = [flag for call in _calls(module) for flag in _flags_of(call)]
    if module.has("typer") and _calls(module):
        found += [flag for function in module.functions for flag in _typer_flags(function)]
    return list(dict.fromkeys(found))


def _flags_of(call: Call) -> Iterator[Declared]:
    if flag := declared_by_call(call):
        yield _with_later_default(flag, call) if call.method in parsers.ADDS_A_FLAG else flag
    for parsed in _parsed_by(call):
        if isinstance(parsed, Class) or (parsed and api(call) == parsers.TYRO):
            yield from _members(parsed, is_tyro=api(call) == parsers.TYRO)


def _parsed_by(call: Call) -> list[Class | Function | None]:
    if api(call) not in parsers.PARSES_A_CLASS and call.method != "add_arguments":
        return []
    given = call.argument(0, "dataclass_types")
    listed = only(given)
    found = map(definition_of, listed.items if isinstance(listed, Collection) else [given])
    return [None if isinstance(each, Module) else each for each in found]


def _members(parsed: Class | Function, *, is_tyro: bool, prefix: str = "") -> Iterator[Declared]:
    """A flag for each field or parameter. One that is a class again brings that class's."""
    members: list[tuple[Declared | None, Term | None]]
    if isinstance(parsed, Class):
        annotated = ((name, annotation_of(parsed, name)) for name in field_names(parsed))
        members = [(declared_by_class(parsed, name), kind) for name, kind in annotated if kind]
    else:
        members = [(declared_by_parameter(param), param.annotation) for param in _params(parsed)]
    for member, annotation in members:
        if member is None:
            continue
        path, inner = prefix + member.name, definition_of(split_annotated(annotation)[0])
        if not isinstance(inner, Class) or not inner.fields:
            yield member._replace(
                label=dashed(path) if is_tyro else f"--{member.name}", is_flag=True
            )
        elif path.count(".") < _MAX_NESTING:
            yield from _members(inner, is_tyro=is_tyro, prefix=f"{path}.")


def _params(function: Function) -> list[Param]:
    return [param for param in function.run.params.values() if isinstance(param, Param)]


def _typer_flags(function: Function) -> Iterator[Declared]:
    """Typer makes a flag of each parameter of a command, and an argument if it has no default."""
    is_command = any(
        isinstance(each, Call) and each.method in parsers.TYPER_COMMANDS
        for each in function.decorators
    ) or any(
        api(call) == parsers.TYPER_RUN and definition_of(call.argument(0)) is function
        for call in _calls(function.module)
    )
    for found in map(declared_by_parameter, _params(function)):
        if found.is_flag:
            yield found
        elif is_command:
            label = dashed(found.name) if found.default else found.name
            yield found._replace(label=label, is_flag=True)


@remembered
def _default_setters(module: Module) -> list[Call]:
    calls = module.calls("set_defaults") if module.has("set_defaults") else []
    return [call for call in calls if call.method == "set_defaults"]


def set_defaults(module: Module, name: str) -> list[Term]:
    return list(filter(None, (call.argument(None, name) for call in _default_setters(module))))


def _with_later_default(flag: Declared, call: Call) -> Declared:
    """`set_defaults` overrides a flag's default, unless the flag is added later with its own."""
    later = [
        given
        for given in set_defaults(call.run.module, flag.name)
        if flag.default is None or given.run is not call.run or given.order > call.order
    ]
    if not later:
        return flag
    optional = flag.type != "bool" and any(map(is_none, later))
    return flag._replace(default=agreed(later), optional=optional)


def agreed(defaults: list[Term]) -> Term | None:
    """The only default, or one of several that are written alike."""
    return defaults[0] if len({default.text for default in defaults}) == 1 else None


def parsed_class(term: Term) -> Class | None:
    """The class of what a parser gives, as in `tyro.cli(Args)`."""
    found = {_class_given_by(leaf) for leaf in leaves(term)}
    return found.pop() if len(found) == 1 else None


def _class_given_by(leaf: Term) -> Class | None:
    parsed: list[Class | Function | None] = []
    if isinstance(leaf, Call) and api(leaf) in parsers.GIVES_ITS_CLASS:
        parsed = _parsed_by(leaf)
    elif isinstance(leaf, Item) and isinstance(position := constant(leaf.key), int):
        result = only(leaf.base)
        is_parsed = isinstance(result, Call) and result.method in parsers.GIVE_DATACLASSES
        parser = only(result.receiver) if is_parsed and isinstance(result, Call) else None
        if isinstance(parser, Call) and api(parser) in DATACLASS_PARSERS:
            parsed = _parsed_by(parser)[position:][:1]
    elif isinstance(leaf, Attribute) and _is_a_namespace(leaf.base):
        added = (call for call in _calls(leaf.run.module) if call.method == "add_arguments")
        named = (call for call in added if constant(call.argument(1, "dest")) == leaf.name)
        parsed = [each for call in named for each in _parsed_by(call)]
    return parsed[0] if len(parsed) == 1 and isinstance(parsed[0], Class) else None


def _is_a_namespace(term: Term) -> bool:
    made = only(term, 1)
    return isinstance(made, Call) and last_name(made.function).startswith("parse_")


def settings_class(term: Term, nesting: int = _MAX_NESTING) -> Class | None:
    """The project's class whose fields an object has."""
    if found := class_of(term) or parsed_class(term):
        return found
    made, named = only(term, 1), None
    if isinstance(made, Call) and made.method in parsers.VALIDATORS:
        named = made.receiver
    elif isinstance(made, Param):
        named = made.annotation
    elif isinstance(made, Attribute) and nesting:
        outer = settings_class(made.base, nesting - 1)
        named = annotation_of(outer, made.name) if outer else None
    defined = definition_of(split_annotated(named)[0])
    return defined if isinstance(defined, Class) else None
