"""The options through which a user chooses a device: flags, parameters, fields and keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.ir.definitions import Class, Module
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
    remembered,
    written_parts,
)
from devlint.project.classes import class_member, lineage
from devlint.project.names import api, definition_of, imported_paths, last_name, qualified
from devlint.project.resolve import class_of, constant, is_none, leaves, only
from devlint.torch_api.tensors import PARAMETERS
from devlint.torch_api.words import CONFIG_WORDS, Meaning, meaning_of, snake, words

_DECLARES = r"add_argument|add_option|\.option\b|DEFINE_"
_ENVIRONMENT_READS = ("os.environ.get", "os.getenv", "os.environ.pop", "os.environ.setdefault")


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

    @property
    def picks_a_gpu(self) -> bool:
        return self.meaning in (Meaning.DEVICE, Meaning.INDEX, Meaning.LIST)

    @property
    def choices(self) -> tuple[Term, ...]:
        listed = only(self.term.argument(None, "choices")) if isinstance(self.term, Call) else None
        return listed.items if isinstance(listed, Collection) else ()

    @property
    def offers_an_index(self) -> bool:
        """False for a flag that only takes kinds of device, as with `choices=["cpu", "cuda"]`."""
        return not self.choices or not all(str(constant(c) or "").isalpha() for c in self.choices)

    @property
    def help_words(self) -> frozenset[str]:
        said = self.term.argument(None, "help") if isinstance(self.term, Call) else None
        return words(said.text) if said else frozenset()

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
        module = flag.run.module
        later = [
            call.argument(None, self.name)
            for call in module.calls("set_defaults")
            if call.method == "set_defaults"
        ]
        defaults: list[Term | None] = [given for given in later if given] or [self.default]
        is_alone = sum(other.name == self.name for other in own_flags(module)) == 1
        return is_alone and all(constant(default) is True for default in defaults)

    @property
    def offers_cpu(self) -> bool:
        """Whether some value of it is shown to ask for the CPU."""
        if self.meaning in (Meaning.USE_GPU, Meaning.USE_CPU):
            return not self.is_always_on
        if self.meaning is Meaning.DEVICE and (self.is_flag or isinstance(self.term, Const)):
            return self.type != "int" and not str(constant(self.default))[:1].isdigit()
        spoken = list(written_parts(self.term)) if self.is_flag else []
        spoken += [part for leaf in leaves(self.default) for part in written_parts(leaf)]
        if any(isinstance(t, Const) and "cpu" in words(str(t.value)) for t in spoken):
            return True
        return self.meaning is Meaning.COUNT and constant(self.default) == 0


def named_meaning(name: str, module: Module) -> Meaning | None:
    configured = any(
        snake(name) == snake(extra) for extra in module.project.settings.device_options
    )
    return meaning_of(name) or (Meaning.UNCLEAR if configured else None)


def _refined(meaning: Meaning, name: str, kind: str) -> Meaning:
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


def _type_of(annotation: Term | None, default: Term | None) -> tuple[str, bool]:
    """The one type that an annotation or a default shows, and whether None is allowed."""
    parts = list(written_parts(annotation)) if annotation else []
    spelled = {last_name(part).lower() for part in parts}
    optional = is_none(default) or "optional" in spelled or any(map(is_none, parts))
    kinds = spelled & {"int", "bool", "str", "list", "device", "sequence", "tuple"}
    if not kinds and isinstance(default, Collection):
        kinds = {"list"}
    elif not kinds and isinstance(default, Const) and default.value is not None:
        kinds = {type(default.value).__name__}
    if kinds & {"list", "sequence", "tuple"}:
        return "list", optional
    return kinds.pop() if len(kinds) == 1 else "", optional


def _flag(call: Call) -> Option | None:
    spellings = [str(term.value) for term in call.positional if isinstance(term, Const)]
    called = last_name(call.function)
    if called.startswith("DEFINE_"):
        spellings = spellings[:1]
    elif called not in ("add_argument", "add_option") and api(call) != "click.option":
        return None
    if not spellings:
        return None
    longest = next((s for s in spellings if s.startswith("--")), max(spellings, key=len))
    label = longest.partition("/")[0]
    renamed = next((s for s in spellings[1:] if s.isidentifier()), None)
    name = str(constant(call.argument(None, "dest")) or renamed or label.lstrip("-")).replace(
        "-", "_"
    )
    meaning = named_meaning(name, call.run.module)
    if meaning is None:
        return None
    default, action = call.argument(None, "default"), call.argument(None, "action")
    is_switch = "/" in longest or constant(call.argument(None, "is_flag")) is True
    if (
        is_switch
        or constant(action) in ("store_true", "store_false")
        or last_name(action) == "BooleanOptionalAction"
    ):
        kind, optional = "bool", False
    else:
        kind = (
            "list"
            if call.argument(None, "nargs")
            else _type_of(call.argument(None, "type"), default)[0]
        )
        required = constant(call.argument(None, "required")) is True or not label.startswith("-")
        optional = (default is None and not required) or is_none(default)
    # `--no-cuda` with store_false makes a variable whose name says the opposite of its value.
    if constant(action) == "store_false" and not call.argument(None, "dest"):
        meaning = Meaning.UNCLEAR
    else:
        meaning = _refined(meaning, name, kind)
    return Option(name, meaning, call, label, default, kind, optional, is_flag=True)


def _declares(module: Module) -> bool:
    return any(
        word in module.syntax.text for word in ("add_argument", "add_option", "click", "DEFINE_")
    )


@remembered
def own_flags(module: Module) -> list[Option]:
    runs = module.runs(_DECLARES) if _declares(module) else []
    return [flag for run in runs for call in run.calls if (flag := _flag(call))]


@remembered
def parser_modules(module: Module) -> list[Module]:
    """The module if it declares flags, else the modules that it imports its flags from."""
    if _declares(module):
        return [module]
    project = module.project
    paths = dict.fromkeys(path for _, path in imported_paths(module))
    texts = ((path, project.text(path, module)) for path in paths)
    return [project.module(path, module) for path, text in texts if "add_argument" in text]


def flags(module: Module) -> list[Option]:
    """The command-line options of this module's program that choose a device."""
    return [flag for source in parser_modules(module) for flag in own_flags(source)]


def is_tested(flag: Option, at: Term) -> bool:
    """Whether a branch in that file depends on the flag, so that some value of it is special."""
    tests = (test for run in at.run.module.runs(flag.name) for test in run.tests)
    return any(last_name(part) == flag.name for test in tests for part in written_parts(test))


def declaration(read: Term) -> Call | None:
    """The one `add_argument` for the flag, on any subject, that `args.name` reads."""
    name = last_name(read) if is_configuration(holder_of(read)) else ""
    found = [
        call
        for source in (parser_modules(read.run.module) if name else ())
        for call in source.calls("add_argument")
        if call.method == "add_argument"
        if any(str(constant(given)).replace("-", "_") == f"__{name}" for given in call.positional)
    ]
    return found[0] if len(found) == 1 else None


def fields(defined: Class) -> list[Option]:
    """The device options among the fields of a configuration class."""
    names = {name for current in lineage(defined) for name in (*current.fields, *current.members)}
    return [option for name in sorted(names) if (option := _field(defined, name))]


def _field(defined: Class, name: str) -> Option | None:
    meaning = named_meaning(name, defined.module)
    annotation = next((c.fields[name] for c in lineage(defined) if name in c.fields), None)
    default = class_member(defined, name)
    if isinstance(default, Call) and last_name(default.function).lower() == "field":
        if constant(default.argument(None, "init")) is False:
            return None  # The class works it out, and no user can give it.
        default = default.argument(0, "default")
    place = annotation or default
    if meaning is None or place is None or definition_of(default):
        return None
    kind, optional = _type_of(annotation, default)
    return Option(name, _refined(meaning, name, kind), place, f"`{name}`", default, kind, optional)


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
        if flag := _click_flag(term):
            return flag
        kind, optional = _type_of(term.annotation, term.default)
        return Option(
            name, _refined(meaning, name, kind), term, f"`{name}`", term.default, kind, optional
        )
    if environment_key(term):
        return Option(
            name,
            Meaning.UNCLEAR if meaning is not Meaning.DEVICE else meaning,
            term,
            f"${name}",
            type="str",
        )
    holder = holder_of(term)
    if holder and (defined := class_of(holder)) and (field := _field(defined, name)):
        return field
    is_also_on_tensors = isinstance(term, Attribute) and name in ("device", "cuda", "cpu")
    is_own_device = name == "device" and last_name(holder) == "self"
    if is_also_on_tensors and not is_own_device and not is_configuration(holder):
        return None
    if last_name(holder) != "self" and (
        flag := next((f for f in flags(module) if f.name == name), None)
    ):
        return flag
    default = (
        term.positional[-1]
        if isinstance(term, Call) and len(term.positional) > 1 + (term.method is None)
        else None
    )
    kind, optional = _type_of(None, default)
    return Option(
        name, _refined(meaning, name, kind), term, f"`{term.text}`", default, kind, optional
    )


def _click_flag(param: Param) -> Option | None:
    function = param.run.function
    declared = (
        (_flag(term) for term in function.decorators if isinstance(term, Call)) if function else ()
    )
    return next((flag for flag in declared if flag and flag.name == param.name), None)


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
                kind, optional = _type_of(None, default)
                meaning = _refined(meaning, name, kind)
                yield Option(name, meaning, key, f"`{name}`", default, kind, optional)
