"""GPU201: the hardware alone picks the device although an option exists."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from devlint.rulekit import (
    CONFIG_PARAMETERS,
    Call,
    Does,
    Guard,
    Meaning,
    Module,
    Name,
    Operation,
    Option,
    Param,
    Proof,
    Repair,
    Report,
    Rule,
    Run,
    Selection,
    Splice,
    Term,
    after,
    attribute_stores,
    before,
    body_choices,
    callee,
    constant,
    cpu_scenario,
    definition_of,
    entries,
    flags,
    hardware_selections,
    is_counted_from_hardware,
    is_module_class,
    is_steered,
    last_name,
    only,
    option_at,
    option_beside,
    owner_of,
    parser_modules,
    program_steers,
    proves,
    quoted_for,
    replace,
    safe,
    self_attribute,
    stored_in,
    users,
    visible_options,
    words,
    written_parts,
)

_ASKS_THE_HARDWARE = r"is_available|device_count|(?i:cuda)"
_CONDITIONS = {
    Meaning.USE_GPU: "{}",
    Meaning.USE_CPU: "not {}",
    Meaning.COUNT: "{} != 0",
    Meaning.DEVICE: 'str({}) != "cpu"',
}
_SWITCHES = (Meaning.USE_GPU, Meaning.USE_CPU, Meaning.COUNT, Meaning.DEVICE)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(_ASKS_THE_HARDWARE):
        for selection in hardware_selections(run):
            test = selection.test
            if is_steered(test, Does.MASK):
                continue
            found = next(_ignored_options(selection), None)
            if found and program_steers(run, Does.MASK):
                continue
            if found:
                option = found[1]
                message = (
                    f"only the hardware decides here, so {cpu_scenario(option)} the work still "
                    "goes to a GPU"
                )
                note = (option.term, "this option is ignored")
                yield Report(
                    test,
                    "error",
                    message,
                    (note,),
                    partial(_repair, selection, option),
                    selection.gpu_sites,
                )
            elif config := _opaque_config(selection):
                message = (
                    f"only the hardware decides here, so nothing in `{config.text}` can keep the "
                    "work off the GPU"
                )
                yield Report(
                    test, "warning", message, ((config, "the configuration arrives here"),)
                )


def _ignored_options(selection: Selection) -> Iterator[tuple[Term | None, Option]]:
    run = selection.test.run
    if selection.sets_an_option and not any(f.meaning is Meaning.DEVICE for f in flags(run.module)):
        return
    callers = [(None, option) for use in selection.consumers for _, option in visible_options(use)]
    declared = [(None, flag) for flag in flags(run.module) if _is_in_reach(flag, run)]
    for read, option in (*visible_options(run), *declared, *callers, *_callers_switches(selection)):
        is_configured = option.name in run.module.project.settings.device_options
        is_switch = option.meaning in _SWITCHES or (
            option.meaning is Meaning.UNCLEAR and is_configured
        )
        # A number cannot say "cpu", and may as well be that of a camera.
        is_number = option.meaning is Meaning.DEVICE and option.type == "int"
        if option.is_always_on:
            continue
        if option.meaning is Meaning.COUNT and (
            _is_divided_by(option, run.module)
            or is_counted_from_hardware(option)
            or _is_the_number_of_ranks(option, run)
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


def _is_where_the_module_is(option: Option) -> bool:
    """A `self.device` that no method of a module sets is one that its base class reports."""
    owner = owner_of(option.term.run) if self_attribute(option.term) == "device" else None
    return owner is not None and is_module_class(owner) and not attribute_stores(owner, "device")


def _is_the_number_of_ranks(count: Option, run: Run) -> bool:
    """Whether the body works it out anew, from the size of its process group."""
    counted = run.final.get(count.name)
    return isinstance(counted, Call) and {"world", "size"} <= words(last_name(counted.function))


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


def _opaque_config(selection: Selection) -> Term | None:
    run = selection.test.run
    if parser_modules(run.module):
        return None
    for param in run.params.values():
        if (
            isinstance(param, Param)
            and param.name in CONFIG_PARAMETERS
            and not definition_of(param.annotation)
        ):
            return param
    return None


def _repair(selection: Selection, option: Option) -> Repair | None:
    """One fix for all the tests of the file that ignore the option, or their values would part."""
    module = selection.test.run.module
    others = (each for run in module.runs(_ASKS_THE_HARDWARE) for each in hardware_selections(run))
    edits = {
        each: edit
        for each in others
        if (found := next(_ignored_options(each), None)) and found[1].name == option.name
        if (edit := _obey(each, *found))
    }
    if selection not in edits:
        return None
    # Another command may lack the flag.
    is_there = not (option.is_flag and "add_subparsers" in module.syntax.text)
    is_whole = is_there and all(edit.obeys_every_value for edit in edits.values())
    return Repair(
        edits[selection].title,
        tuple(splice for edit in edits.values() for splice in edit.splices),
        safe.option_obeyed(option, list(edits), [edit.test for edit in edits.values()])
        if is_whole
        else None,
    )


class _Obedience(NamedTuple):
    test: Term
    title: str
    splices: tuple[Splice, ...]
    obeys_every_value: bool = True


def _obey(selection: Selection, read: Term | None, option: Option) -> _Obedience | None:
    test = selection.hardware_test
    text = option_beside(read, option, test)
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
    splices = (
        (before(test, "("), after(test, f" and {condition})"))
        if is_operand
        else (after(test, f" and {condition}"),)
    )
    if getattr(test, "operator", "") == "or":
        splices = before(test, "(("), after(test, f") and {condition})")
    is_whole = option.meaning is not Meaning.DEVICE or not option.offers_an_index
    return _Obedience(test, f"also require `{condition}`", splices, is_whole)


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


RULE = Rule(
    code="GPU201",
    name="availability-ignores-config",
    summary="The hardware alone picks the device although an option exists",
    explanation="""\
`torch.cuda.is_available()` says whether a GPU exists, not whether the user wants it. Where it
alone picks the device, `--no-cuda`, `use_gpu=False` or `num_gpus=0` is ignored, or obeyed by only
a part of the program.

It is an error when such an option is in reach: a flag, a parameter, a field, an attribute or a
key, here or in a caller. It is a warning when a `config` is in scope and its contents cannot be
seen.

A check that is combined with the option, fills in for an option left open, or guards only seeding
and logging is not reported. Nor is one in a program that turns its option into a
`CUDA_VISIBLE_DEVICES` mask. A flag whose help calls it deprecated does not count.
""",
    fix="""\
Adds the option to each such test in the file, or puts a device option in the place of `"cuda"`.
That is safe for a count, a device or an opt-out switch, if all work in sight follows the result.
An opt-in flag such as `--cuda` changes the run without it, so its fix is unsafe.
""",
    bad="""\
import torch


def place(net, use_cuda: bool):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return net.to(device)
""",
    good="""\
import torch


def place(net, use_cuda: bool):
    device = "cuda" if torch.cuda.is_available() and use_cuda else "cpu"
    return net.to(device)
""",
    check=check,
    needs=("is_available", "device_count"),
    precedence=55,
)
