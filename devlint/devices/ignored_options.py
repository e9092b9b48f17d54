"""The options that a test of the hardware alone passes over."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.choices import body_choices
from devlint.devices.conditions import Proof, Topic, proves, topics
from devlint.devices.configurations import yaml_options
from devlint.devices.options import Option, flags, holder_of, option_at
from devlint.devices.selections import Selection, visible_options
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Operation, Param, Run, Term, written_parts
from devlint.project.callers import arguments_for, entries
from devlint.project.classes import attribute_stores, is_module_class, owner_of, self_attribute
from devlint.project.names import last_name
from devlint.project.resolve import callee, constant, only
from devlint.torch_api.words import PERIPHERAL_WORDS, Meaning, words

_SWITCHES = (Meaning.USE_GPU, Meaning.USE_CPU, Meaning.COUNT, Meaning.DEVICE)


def ignored_options(selection: Selection) -> Iterator[tuple[Term | None, Option]]:
    run = selection.test.run
    if selection.sets_an_option and not any(f.meaning is Meaning.DEVICE for f in flags(run.module)):
        return
    callers = [(None, option) for use in selection.consumers for _, option in visible_options(use)]
    declared = [(None, flag) for flag in flags(run.module) if _is_in_reach(flag, run)]
    keys = [(None, option) for option in yaml_options(run.module)]
    switches = _callers_switches(selection)
    for read, option in (*visible_options(run), *declared, *callers, *switches, *keys):
        is_configured = option.name in run.module.project.settings.device_options
        is_switch = option.meaning in _SWITCHES or (
            option.meaning is Meaning.UNCLEAR and is_configured
        )
        # A number cannot say "cpu", and may as well be that of a camera.
        is_number = option.meaning is Meaning.DEVICE and option.type == "int"
        if option.is_always_on or _is_a_peripheral(option):
            continue
        if option.meaning is Meaning.COUNT and (
            _is_divided_by(option, run.module)
            or _is_the_number_of_ranks(option, run)
            or _is_given_the_hardwares(option)
        ):
            continue
        if option.is_deprecated or _is_where_the_module_is(option):
            continue
        if is_switch and not is_number and not selection.is_derived(option):
            yield read, option


def _callers_switches(selection: Selection) -> Iterator[tuple[None, Option]]:
    """For a helper that moves its input: the flags by which a caller moves the network."""
    run = selection.test.run
    moved = (site.receiver for site in selection.gpu_sites if isinstance(site, Call))
    if owner_of(run) or not any(isinstance(only(term, 0), Param) for term in moved):
        return
    for use in entries(run):
        for choice in body_choices(use.call.run):
            tested = written_parts(choice.switch) if choice.switch else ()
            options = (option_at(part) for part in tested)
            yield from ((None, option) for option in options if option and option.is_flag)


def _is_a_peripheral(option: Option) -> bool:
    read = option.term
    if option.meaning is not Meaning.DEVICE or option.is_flag or option.key:
        return False
    section = constant(read.argument(0)) if isinstance(read, Call) else ""
    return not PERIPHERAL_WORDS.isdisjoint(words(f"{last_name(holder_of(read))} {section}"))


def _is_where_the_module_is(option: Option) -> bool:
    """A `self.device` that no method of a module sets is one that its base class reports."""
    owner = owner_of(option.term.run) if self_attribute(option.term) == "device" else None
    return owner is not None and is_module_class(owner) and not attribute_stores(owner, "device")


def _is_the_number_of_ranks(count: Option, run: Run) -> bool:
    """Whether the body works it out anew, from the size of its process group."""
    counted = run.final.get(count.name)
    return isinstance(counted, Call) and {"world", "size"} <= words(last_name(counted.function))


def _is_given_the_hardwares(count: Option) -> bool:
    given = arguments_for(count.term) if isinstance(count.term, Param) else []
    return bool(given) and all(topics(term) == Topic.HARDWARE for term in given)


def _is_divided_by(count: Option, module: Module) -> bool:
    """Then 0 is no way to ask for the CPU."""
    return any(
        isinstance(term, Operation)
        and term.operator in ("/", "//", "%")
        and last_name(term.operands[1]) == count.name
        and not isinstance(constant(term.operands[0]), str)
        and not proves(term.guards, Proof.GPU)
        for run in module.runs(count.name)
        for term in run.terms
    )


def _is_in_reach(flag: Option, run: Run) -> bool:
    """A flag of this file's own parser, or of one whose result this file asks for."""
    parser = flag.term.run
    if parser.module is run.module:
        return True
    bodies = run.module.runs(parser.function.name) if parser.function else []
    return parser.function is None or any(
        (c := callee(call)) and c.function is parser.function
        for body in bodies
        for call in body.calls
    )
