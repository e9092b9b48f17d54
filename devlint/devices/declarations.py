"""Decodes the declaration of one flag or field, on any subject, in each library's spelling."""

from __future__ import annotations

from typing import NamedTuple

from devlint.ir.definitions import Class, Function
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Const, Item, Param, Term, written_parts
from devlint.project.classes import class_member, lineage
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import constant, is_none, only
from devlint.torch_api import parsers

_LISTS = frozenset({"list", "sequence", "tuple"})


class Declared(NamedTuple):
    name: str
    term: Term
    label: str
    """How a message names it."""
    default: Term | None = None
    type: str = ""
    optional: bool = False
    is_flag: bool = False
    choices: tuple[Term, ...] = ()
    help: Term | None = None


def type_of(annotation: Term | None, default: Term | None) -> tuple[str, bool]:
    """The one type that an annotation or a default shows, and whether None is allowed."""
    annotation = split_annotated(annotation)[0]
    parts = list(written_parts(annotation)) if annotation else []
    spelled = {last_name(part).lower() for part in parts}
    optional = is_none(default) or "optional" in spelled or any(map(is_none, parts))
    kinds = spelled & {"int", "bool", "str", "device", *_LISTS}
    if not kinds and isinstance(default, Collection):
        kinds = {"list"}
    elif not kinds:
        shown = (each for each in _literals(annotation) or [default] if isinstance(each, Const))
        kinds = {type(each.value).__name__ for each in shown if each.value is not None}
    if kinds & _LISTS:
        return "list", optional
    return kinds.pop() if len(kinds) == 1 else "", optional


def split_annotated(annotation: Term | None) -> tuple[Term | None, list[Call]]:
    """The type in `Annotated[type, ...]`, which an alias may name, and the calls beside it."""
    found = only(annotation, 1)
    is_annotated = isinstance(found, Item) and last_name(found.base) == "Annotated"
    if not (is_annotated and isinstance(found, Item) and isinstance(found.key, Collection)):
        return annotation, []
    inner, *extras = found.key.items
    return inner, [extra for extra in extras if isinstance(extra, Call)]


def _literals(annotation: Term | None) -> tuple[Term, ...]:
    return tuple(
        item
        for part in (written_parts(annotation) if annotation else ())
        if isinstance(part, Item) and last_name(part.base) == "Literal"
        for item in (part.key.items if isinstance(part.key, Collection) else [part.key])
    )


def _listed(term: Term | None) -> tuple[Term, ...]:
    listed = only(term)
    return listed.items if isinstance(listed, Collection) else ()


def _given(default: Term | None) -> Term | None:
    """Typer and pydantic write `...` for no default."""
    return None if default is None or (type(default) is Term and default.text == "...") else default


def _long(spellings: list[str]) -> str:
    return next((s for s in spellings if s.startswith("--")), max(spellings, key=len))


@remembered
def declared_by_call(call: Call) -> Declared | None:
    """A flag of argparse, optparse, click or absl."""
    called = last_name(call.function)
    if called in parsers.ABSL_TYPES:
        return _absl_flag(call, called)
    if called not in parsers.ADDS_A_FLAG and api(call) not in parsers.CLICK_FLAGS:
        return None
    spellings = [str(term.value) for term in call.positional if isinstance(term, Const)]
    if not spellings:
        return None
    label, is_pair, _ = (part.strip() for part in _long(spellings).partition("/"))
    renamed = next((s for s in spellings if s.isidentifier()), None)
    name = str(constant(call.argument(None, "dest")) or renamed or label.lstrip("-"))
    default, action = call.argument(None, "default"), call.argument(None, "action")
    kind, choices = call.argument(None, "type"), _listed(call.argument(None, "choices"))
    if isinstance(kind, Call) and api(kind) == "click.Choice":
        choices = _listed(kind.argument(0, "choices"))
        kind = None
    is_required = constant(call.argument(None, "required")) is True or (
        not label.startswith("-") and constant(call.argument(None, "nargs")) != "?"
    )
    optional = is_none(default) or (default is None and not is_required)
    if is_pair or _is_set(call, "is_flag") or _action(action) in parsers.SWITCH_ACTIONS:
        spelled, optional = "bool", False
    elif _takes_several(call):
        spelled = "list"
    else:
        spelled = type_of(kind, default)[0]
    name, said = name.replace("-", "_"), call.argument(None, "help")
    return Declared(name, call, label, default, spelled, optional, True, choices, said)


def _is_set(call: Call, keyword: str) -> bool:
    return constant(call.argument(None, keyword)) is True


def _action(action: Term | None) -> str:
    return str(constant(action) or last_name(action))


def _takes_several(call: Call) -> bool:
    count = call.argument(None, "nargs")
    is_collected = _action(call.argument(None, "action")) in ("append", "extend")
    return is_collected or _is_set(call, "multiple") or bool(count and constant(count) != "?")


def _absl_flag(call: Call, called: str) -> Declared | None:
    name, default = constant(call.argument(0, "name")), call.argument(1, "default")
    if not isinstance(name, str):
        return None
    is_enum = called == "DEFINE_enum"
    return Declared(
        name.replace("-", "_"),
        call,
        f"--{name}",
        default,
        parsers.ABSL_TYPES[called],
        is_none(default) and not _is_set(call, "required"),
        is_flag=True,
        choices=_listed(call.argument(2, "enum_values")) if is_enum else (),
        help=call.argument(3 if is_enum else 2, "help"),
    )


def declared_by_parameter(param: Param) -> Declared:
    """A plain parameter, or a flag if click or typer fills it in."""
    function = param.run.function
    decorators = (d for d in (function.decorators if function else ()) if isinstance(d, Call))
    for flag in map(declared_by_call, decorators):
        if flag and flag.name == param.name:
            return flag
    annotation, extras = split_annotated(param.annotation)
    described = (each for each in (param.default, *extras) if isinstance(each, Call))
    call = next((each for each in described if api(each) in parsers.TYPER_FLAGS), None)
    default = (
        _given(call.argument(0, "default")) if call and call is param.default else param.default
    )
    kind, optional = type_of(annotation, default)
    label, choices = f"`{param.name}`", _literals(annotation)
    plain = Declared(param.name, param, label, default, kind, optional, choices=choices)
    if call is None:
        return plain
    spellings = [str(constant(given)) for given in call.positional[call is param.default :]]
    label = _long(spellings or [dashed(param.name)]).partition("/")[0].strip()
    label = param.name if api(call) == "typer.Argument" else label
    return plain._replace(term=call, label=label, is_flag=True, help=call.argument(None, "help"))


def dashed(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def field_names(defined: Class) -> list[str]:
    return sorted({name for each in lineage(defined) for name in (*each.fields, *each.members)})


def annotation_of(defined: Class, name: str) -> Term | None:
    return next((each.fields[name] for each in lineage(defined) if name in each.fields), None)


@remembered
def declared_by_class(defined: Class, name: str) -> Declared | None:
    """A field of a dataclass, of attrs or of pydantic, or a plain attribute of a class."""
    written, member = annotation_of(defined, name), class_member(defined, name)
    place = written or member
    if place is None or definition_of(member):
        return None
    annotation, extras = split_annotated(written)
    calls = (each for each in (member, *extras) if isinstance(each, Call))
    described = [call for call in calls if last_name(call.function) in parsers.FIELDS]
    if any(constant(call.argument(None, "init")) is False for call in described):
        return None  # The class works it out, and no user can give it.

    def setting(*keywords: str) -> Term | None:
        found = (_setting(call, keyword) for call in described for keyword in keywords)
        return next(filter(None, found), None)

    default = member
    if member is None or member in described:
        default = _given(setting("default")) or _result(setting("default_factory", "factory"))
    kind, optional = type_of(annotation or setting("type"), default)
    choices = _listed(setting("choices")) or _literals(annotation)
    said = setting("help", "description")
    return Declared(name, place, f"`{name}`", default, kind, optional, False, choices, said)


def _setting(field: Call, keyword: str) -> Term | None:
    """Parsers look in a field's `metadata` for what `dataclasses.field` has no keyword for."""
    given = field.argument(0 if keyword == "default" else None, keyword)
    extra = field.argument(None, "metadata")
    if given or not isinstance(extra, Collection):
        return given
    entries = zip(extra.keys, extra.items, strict=False)
    return next((value for key, value in entries if constant(key) == keyword), None)


def _result(factory: Term | None) -> Term | None:
    function = definition_of(factory)
    if isinstance(function, Function) and function.name == "<lambda>":
        return next(iter(function.run.returns), None)
    return None
