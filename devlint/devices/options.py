"""The options through which a user chooses a device: flags, parameters, fields and keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from devlint.devices import command_line
from devlint.devices.command_line import declared_flags, parsed_class, settings_class
from devlint.devices.declarations import (
    Declared,
    declared_by_class,
    declared_by_parameter,
    field_names,
    type_of,
)
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Item,
    Name,
    Param,
    Run,
    Term,
    written_parts,
)
from devlint.project.names import api, last_name, qualified, setting_key
from devlint.project.resolve import constant, leaves, only
from devlint.torch_api import parsers
from devlint.torch_api.tensors import PARAMETERS
from devlint.torch_api.words import CONFIG_WORDS, Meaning, meaning_of, snake, words

_ENVIRONMENT_READS = ("os.environ.get", "os.getenv", "os.environ.pop", "os.environ.setdefault")


class YamlKey(NamedTuple):
    path: Path
    line: int
    column: int
    keys: tuple[str, ...]
    """The way to it from the top of the configuration; empty if that is not certain."""
    why_text: str
    """For a word such as "false" that is not read as a boolean: the reason."""


@dataclass(frozen=True, eq=False)
class Option:
    name: str
    meaning: Meaning
    term: Term
    """Where it is declared, or else read."""
    label: str
    """How a message names it."""
    default: Term | None = None
    type: str = ""
    """`int`, `bool`, `str` or `list`, if that is certain."""
    optional: bool = False
    """It may be None."""
    is_flag: bool = False
    choices: tuple[Term, ...] = ()
    help: Term | None = None
    key: YamlKey | None = None
    """Where a YAML file has it. `term` is then the call that loads the file."""

    @property
    def picks_a_gpu(self) -> bool:
        return self.meaning in (Meaning.DEVICE, Meaning.INDEX, Meaning.LIST)

    @property
    def offers_an_index(self) -> bool:
        """False for a flag that only takes kinds of device, as with `choices=["cpu", "cuda"]`."""
        return not self.choices or not all(str(constant(c) or "").isalpha() for c in self.choices)

    @property
    def help_words(self) -> frozenset[str]:
        return words(self.help.text) if self.help else frozenset()

    @property
    def is_deprecated(self) -> bool:
        """Whether its help says so, and it may therefore be kept only for old command lines."""
        return "deprecated" in self.help_words

    @property
    def is_always_on(self) -> bool:
        """Whether it is a switch for the GPU that starts on, and that no flag can turn off."""
        return self.meaning is Meaning.USE_GPU and self.starts_on_for_good

    @property
    def starts_on_for_good(self) -> bool:
        """As a flag with `action="store_true"` and a default of True does."""
        flag = self.term
        if not isinstance(flag, Call):
            return False
        if constant(flag.argument(None, "action")) != "store_true":
            return False
        is_alone = sum(other.name == self.name for other in own_flags(flag.run.module)) == 1
        return is_alone and constant(self.default) is True

    @property
    def offers_cpu(self) -> bool:
        """Whether some value of it is shown to ask for the CPU."""
        if self.meaning in (Meaning.USE_GPU, Meaning.USE_CPU):
            return not self.is_always_on
        if self.meaning is Meaning.DEVICE and (self.is_flag or isinstance(self.term, Const)):
            return self.type != "int" and not str(constant(self.default))[:1].isdigit()
        spoken = list(written_parts(self.term)) if self.is_flag else []
        spoken += [*self.choices, *(written_parts(self.help) if self.help else ())]
        spoken += [part for leaf in leaves(self.default) for part in written_parts(leaf)]
        if any(isinstance(t, Const) and "cpu" in words(str(t.value)) for t in spoken):
            return True
        return self.meaning is Meaning.COUNT and constant(self.default) == 0


def named_meaning(name: str, module: Module) -> Meaning | None:
    configured = any(
        snake(name) == snake(extra) for extra in module.project.settings.device_options
    )
    return meaning_of(name) or (Meaning.UNCLEAR if configured else None)


def refined(meaning: Meaning, name: str, kind: str) -> Meaning:
    """A bare `gpu` or `cuda` is a switch or a number, as its type says."""
    if meaning is Meaning.UNCLEAR and snake(name) in ("gpu", "gpus"):
        by_type = {"bool": Meaning.USE_GPU, "list": Meaning.LIST}
        by_type["int"] = Meaning.INDEX if snake(name) == "gpu" else Meaning.COUNT
        return by_type.get(kind, meaning)
    if meaning is Meaning.INDEX and kind == "list":
        return Meaning.LIST
    if meaning in (Meaning.USE_GPU, Meaning.USE_CPU) and kind in ("int", "str", "list"):
        return Meaning.UNCLEAR
    return meaning


def _option(declared: Declared | None) -> Option | None:
    """The declared flag or field, if its name says that it chooses a device."""
    meaning = named_meaning(declared.name, declared.term.run.module) if declared else None
    if declared is None or meaning is None:
        return None
    meaning, flag = refined(meaning, declared.name, declared.type), declared.term
    # `--no-cuda` with store_false makes a variable whose name says the opposite of its value.
    if isinstance(flag, Call) and constant(flag.argument(None, "action")) == "store_false":
        meaning = meaning if flag.argument(None, "dest") else Meaning.UNCLEAR
    return Option(meaning=meaning, **declared._asdict())


@remembered
def own_flags(module: Module) -> list[Option]:
    return list(filter(None, map(_option, declared_flags(module))))


def parser_modules(module: Module) -> list[Module]:
    """The module if it declares flags, else the modules that it imports its flags from."""
    return command_line.parser_modules(module)


def flags(module: Module) -> list[Option]:
    """The command-line options of this module's program that choose a device."""
    return [flag for source in parser_modules(module) for flag in own_flags(source)]


def is_tested(flag: Option, at: Term) -> bool:
    """Whether a branch in that file depends on the flag, so that some value of it is special."""
    tests = (test for run in at.run.module.runs(flag.name) for test in run.tests)
    return any(last_name(part) == flag.name for test in tests for part in written_parts(test))


def _flags_read_by(read: Term) -> list[Declared]:
    name = last_name(read) if is_configuration(holder_of(read)) else ""
    sources = parser_modules(read.run.module) if name else ()
    return [flag for source in sources for flag in declared_flags(source) if flag.name == name]


def declared_default(read: Term) -> Term | None:
    """The default of the flag or field, on any subject, that `args.backend` or the like reads."""
    leaf = only(read)
    if isinstance(leaf, Param):
        terms = (leaf, declared_by_parameter(leaf).term)
        return next((f.default for f in declared_flags(leaf.run.module) if f.term in terms), None)
    holder = holder_of(leaf) if leaf else None
    if leaf is None or holder is None:
        return None
    name, defined = last_name(leaf), settings_class(holder)
    if defined and (field := declared_by_class(defined, name)):
        return field.default
    module, found = leaf.run.module, _flags_read_by(leaf)
    # A parser from another file has all its flags by the time that this one sets defaults.
    is_own = any(flag.term.run.module is module for flag in found)
    later = command_line.set_defaults(module, name) if is_configuration(holder) else []
    declared = [flag.default for flag in found if flag.default]
    return command_line.agreed(declared if is_own else later or declared)


def fields(defined: Class) -> list[Option]:
    """The device options among the fields of a configuration class."""
    names = (name for name in field_names(defined) if named_meaning(name, defined.module))
    return list(filter(None, (_option(declared_by_class(defined, name)) for name in names)))


def environment_key(term: Term) -> str | None:
    """`X` for a read of the environment variable X."""
    is_read = isinstance(term, Call) and api(term) in _ENVIRONMENT_READS
    if is_read or (isinstance(term, Item) and qualified(term.base) == "os.environ"):
        return last_name(term)
    return None


def holder_of(term: Term) -> Term | None:
    """`a` for `a.b`, `a["b"]`, `a.get("b")` and `getattr(a, "b")`."""
    if isinstance(term, Attribute | Item):
        return term.base
    if isinstance(term, Call) and last_name(term):
        return term.receiver or term.argument(0)
    return None


def is_configuration(term: Term | None) -> bool:
    """Whether a value is a bag of settings, by its name or by where it comes from."""
    while term is not None:
        if words(last_name(term)) & CONFIG_WORDS:
            made = only(term, 1) if isinstance(term, Attribute) else None
            return not (isinstance(made, Call) and api(made) in PARAMETERS)
        leaf = only(term, 1) if isinstance(term, Name | Call) else None
        if isinstance(leaf, Call) and last_name(leaf.function).startswith("parse_"):
            return True
        if isinstance(term, Name | Call) and parsed_class(term):
            return True
        term = holder_of(term) if isinstance(term, Attribute | Item) else None
    return False


@remembered
def option_at(term: Term) -> Option | None:
    """The device option that a leaf reads, if it is one."""
    name = last_name(term)
    module = term.run.module
    meaning = named_meaning(name, module) if name else None
    if (
        meaning is None
        or isinstance(term, Name)
        or (isinstance(term, Attribute) and qualified(term))
    ):
        return None
    if isinstance(term, Param):
        return _as_flag(declared_by_parameter(term), own_flags(module))
    if environment_key(term):
        return Option(
            name,
            Meaning.UNCLEAR if meaning is not Meaning.DEVICE else meaning,
            term,
            f"${name}",
            type="str",
        )
    holder = holder_of(term)
    if (
        holder
        and (defined := settings_class(holder))
        and (field := declared_by_class(defined, name))
    ):
        return _as_flag(field, flags(module))
    is_also_on_tensors = isinstance(term, Attribute) and name in ("device", "cuda", "cpu")
    is_own_device = name == "device" and last_name(holder) == "self"
    if is_also_on_tensors and not is_own_device and not is_configuration(holder):
        return None
    if last_name(holder) != "self" and (
        flag := next((f for f in flags(module) if f.name == name), None)
    ):
        return flag
    default = _fallback(term) if isinstance(term, Call) else None
    kind, optional = type_of(None, default)
    kind = parsers.TYPED_GETTERS.get(getattr(term, "method", "")) or kind
    return Option(
        name, refined(meaning, name, kind), term, f"`{term.text}`", default, kind, optional
    )


def _fallback(read: Call) -> Term | None:
    """What a read of a setting gives where that is missing."""
    given = read.positional
    if key := setting_key(read):
        later = given[given.index(key) + 1 :] if key in given else []
        named = read.argument(None, "fallback") or read.argument(None, "default")
        return named or next(iter(later), None)
    return given[-1] if len(given) > 1 + (read.method is None) else None


def _as_flag(declared: Declared, known: list[Option]) -> Option | None:
    """A parameter or a field is a flag where a parser fills it in."""
    return next((flag for flag in known if flag.term is declared.term), None) or _option(declared)


@remembered
def option_reads(run: Run) -> list[tuple[Term, Option]]:
    """Each parameter of the body that is a device option, and each place where it reads one."""
    called = {call.function for call in run.calls}
    found: list[tuple[Term, Option]] = []
    for term in run.terms:
        if (
            not isinstance(term, Param | Attribute | Item | Call)
            or term in called
            or term in run.targets
        ):
            continue
        name = last_name(term)
        if name and named_meaning(name, run.module):
            own = (leaf for leaf in leaves(term) if not _is_where_an_object_is(term, leaf))
            found += [(term, option) for leaf in own if (option := option_at(leaf))]
    return found


def _is_where_an_object_is(read: Term, leaf: Term) -> bool:
    """`matrix.device` reports where some data is, whatever its class once made that from."""
    holder = read.base if isinstance(read, Attribute) and read.name == "device" else None
    if holder is None or last_name(holder) == "self" or is_configuration(holder):
        return False
    return last_name(holder_of(leaf)) == "self" or (
        isinstance(leaf, Param) and leaf.run is not read.run
    )


def table_options(run: Run) -> Iterator[Option]:
    """The device options among the keys of the tables of settings that a body uses."""
    for term in run.terms:
        is_settings = isinstance(term, Name) and words(term.id) & CONFIG_WORDS
        table = only(term, 1) if is_settings and term not in run.targets else None
        if not isinstance(table, Collection) or table.kind != "dict" or table.run is run:
            continue
        for key, default in zip(table.keys, table.items, strict=True):
            name = constant(key)
            meaning = named_meaning(name, run.module) if isinstance(name, str) else None
            if key and meaning and isinstance(name, str) and isinstance(default, Const):
                kind, optional = type_of(None, default)
                meaning = refined(meaning, name, kind)
                yield Option(name, meaning, key, f"`{name}`", default, kind, optional)
