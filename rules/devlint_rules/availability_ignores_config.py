"""GPU201: the hardware alone picks the device although an option exists."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CONFIG_PARAMETERS,
    Draft,
    Module,
    Note,
    Option,
    Param,
    Related,
    Rule,
    Selection,
    Term,
    configurations,
    cpu_scenario,
    definition_of,
    error,
    fixes,
    hardware_selections,
    ignored_options,
    is_masked,
    offers_no_device,
    parser_modules,
    warning,
    yaml_options,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for selection in hardware_selections(run):
            test = selection.test
            if is_masked(test):
                continue
            found = next(ignored_options(selection), None)
            if found:
                option = found[1]
                message = (
                    f"only the hardware decides here, so {cpu_scenario(option)} the work still "
                    "goes to a GPU"
                )
                yield error(
                    test,
                    message,
                    *_declarations(option, module),
                    fix=partial(fixes.obey_option, selection, option),
                    claims=selection.gpu_sites,
                )
            elif config := _opaque_config(selection):
                message = (
                    f"only the hardware decides here, so nothing in `{config.text}` can keep the "
                    "work off the GPU"
                )
                yield warning(
                    test, message, (config, "the configuration arrives here"), *_unread(module)
                )
            elif unread := _unread(module):
                message = (
                    "only the hardware decides here, and devlint could not read "
                    f"{unread[0].path.name} to see whether it has an option for the device"
                )
                yield warning(test, message, *unread)


def _declarations(option: Option, module: Module) -> Iterator[Note]:
    if option.key is None:
        yield option.term, "this option is ignored"
    keys = (each.key for each in (option, *yaml_options(module)) if each.name == option.name)
    if key := next(filter(None, keys), None):
        yield Related(key.path, key.line, key.column, "this key is ignored")


def _unread(module: Module) -> list[Related]:
    return list(dict.fromkeys(p for each in configurations(module) for p in each.problems))


def _opaque_config(selection: Selection) -> Term | None:
    run = selection.test.run
    if parser_modules(run.module):
        return None
    for param in run.params.values():
        if (
            isinstance(param, Param)
            and param.name in CONFIG_PARAMETERS
            and not definition_of(param.annotation)
            and not offers_no_device(param)
        ):
            return param
    return None


RULE = Rule(
    code="GPU201",
    name="availability-ignores-config",
    summary="The hardware alone picks the device although an option exists",
    explanation="""\
`torch.cuda.is_available()` says whether a GPU exists, not whether the user wants it. Where it
alone picks the device, `--no-cuda`, `use_gpu=False` or `num_gpus=0` is ignored, or obeyed by only
a part of the program.

It is an error when such an option is in reach: a flag, a parameter, a field, an attribute or a key,
here or in a caller in the same file. It is a warning when a `config` is in scope and its contents
cannot be seen.

A key counts too in a YAML file that the program names: by a literal path or an option's default
that reaches `yaml` or OmegaConf, or by Hydra's `config_path` and defaults lists. A configuration
without any device key gets no warning. One that is broken, or has over 256 KiB, 50 levels or 1,000
aliases, is not read: the check then gets a warning, with the reason in a note.

A check that is combined with the option, fills in for an option left open, or guards only seeding
and logging is not reported. Nor is one in a program that turns its option into a
`CUDA_VISIBLE_DEVICES` mask. A flag whose help calls it deprecated does not count.
""",
    fix="""\
Adds the option to each such test in the file, or puts a device option in the place of `"cuda"`.
That is safe for a count, a device or an opt-out switch, if all work in sight follows the result.
An opt-in flag such as `--cuda` changes the run without it, so its fix is unsafe. So is that for a
key of a YAML file, which another configuration may lack.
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
    precedence=55,
)
