"""The YAML configurations that a program names, and the device options in them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.devices.options import Option, YamlKey, declared_default, named_meaning, refined
from devlint.findings import Related
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Changed, Imported, Param, Run, Term, shorten
from devlint.project.callers import arguments_for
from devlint.project.hydra_defaults import composed
from devlint.project.named_paths import named_paths
from devlint.project.names import api, imported_paths
from devlint.project.resolve import callee, constant, inlined, is_none, leaves, only
from devlint.project.yaml_files import YamlFile, find_yaml
from devlint.source.yaml_keys import Entry
from devlint.torch_api import config_files, cuda, parsers
from devlint.torch_api.words import Meaning

if TYPE_CHECKING:
    from devlint.project.project import Project

_TYPES = {"bool": "bool", "int": "int", "str": "str", "seq": "list"}
_LEFT_OPEN = re.compile(r"auto|gpu|\?\?\?|\$\{.*|")
_MAX_STEPS = 6


@dataclass(frozen=True, eq=False)
class Configuration:
    loaded_by: Call
    files: tuple[YamlFile | None, ...]
    """None stands for one that is out of sight."""

    @property
    def problems(self) -> list[Related]:
        return [file.problem for file in self.files if file and file.problem]

    @property
    def is_whole(self) -> bool:
        """Whether all of its keys are in sight."""
        return all(
            file and not file.problem and not any(map(_includes_a_file, file.entries))
            for file in self.files
        )

    @property
    def has_a_device_group(self) -> bool:
        """Whether a group of Hydra's, such as `device: cpu`, may be the choice."""
        module = self.loaded_by.run.module
        return any(f and f.package and named_meaning(f.package[-1], module) for f in self.files)

    @property
    def options(self) -> list[Option]:
        return [
            option
            for file in filter(None, self.files)
            for entry in file.entries
            if (option := self._option(file, entry))
        ]

    def _option(self, file: YamlFile, entry: Entry) -> Option | None:
        keys = tuple(key for key in entry.path if isinstance(key, str))
        way = (*file.package, *keys)
        is_a_setting = keys == entry.path and way[0] != config_files.HYDRA_OWN_GROUP
        meaning = named_meaning(keys[-1], self.loaded_by.run.module) if is_a_setting else None
        if meaning is None or entry.kind == "map":
            return None
        kind = _TYPES.get(entry.kind, "")
        if meaning is Meaning.DEVICE and kind == "str" and not _may_be_torchs(entry.text):
            return None
        # A switch is also written as 0 or 1, or as a reference to another key.
        is_a_switch = entry.text in ("0", "1") and keys[-1] not in ("cpu", "cuda", "gpu", "gpus")
        if meaning in (Meaning.USE_GPU, Meaning.USE_CPU) and (is_a_switch or "${" in entry.text):
            kind = "bool"
        why_text = self._why_text(file, entry)
        is_always_there = len(self.files) == 1 or (file is self.files[0] and _is_hydras(self))
        return Option(
            keys[-1],
            refined(meaning, keys[-1], kind),
            self.loaded_by,
            f"`{shorten('.'.join(keys), 60)}` in {file.path.name}",
            type=kind,
            key=YamlKey(
                file.path, entry.line, entry.column, way if is_always_there else (), why_text
            ),
        )

    def _why_text(self, file: YamlFile, entry: Entry) -> str:
        word = entry.text.lower()
        if entry.kind == "str" and word in parsers.TRUTH_WORDS:
            return "the quotes make it text"
        if word in config_files.FALSE_UNTIL_1_2 and _is_a_loaders_method(self.loaded_by):
            program = self.loaded_by.run.module
            if not file.asks_for_1_1 and not program.has(r"\.version\b|resolver|Resolver"):
                return f"ruamel.yaml follows YAML 1.2, in which `{entry.text}` is text"
        return ""


def _may_be_torchs(device: str) -> bool:
    """A camera and a serial port are devices too."""
    return device.partition(":")[0] in cuda.DEVICE_TYPES or bool(_LEFT_OPEN.fullmatch(device))


def _includes_a_file(entry: Entry) -> bool:
    is_named_so = str(entry.path[0]).lower() in config_files.INCLUDING_KEYS and entry.kind == "str"
    return is_named_so or entry.kind.startswith("!")


def _is_hydras(configuration: Configuration) -> bool:
    return api(configuration.loaded_by).startswith("hydra.")


@remembered
def configurations(module: Module) -> list[Configuration]:
    """Those that the file loads, itself or through a helper, or imports ready-made."""
    helpers = [i for i, path in imported_paths(module) if _loads_yaml(module.project, path)]
    if not helpers and not module.has(config_files.MENTIONS):
        return []
    is_helped = helpers or module.has(r"\.ya?ml")
    runs = module.runs("" if is_helped else config_files.MENTIONS)
    found = [each for run in runs for each in _loaded_in(run)]
    found += (each for helper in helpers for each in held_by(helper) if each)
    return list({tuple(f and f.path for f in each.files): each for each in found[::-1]}.values())


def _loads_yaml(project: Project, path: Path) -> bool:
    loads = r"yaml\.load|_load\(|OmegaConf\.load"
    return project.has(path, "yaml|OmegaConf") and project.has(path, loads)


def _loaded_in(run: Run) -> Iterator[Configuration]:
    for call in run.calls:
        if found := _loaded_by(call):
            yield found
        elif run.depth < 2 and (target := callee(call)) and _is_a_loader(target.function):
            body = inlined(call)
            yield from _loaded_in(body) if body else ()


def _is_a_loader(function: Function) -> bool:
    module = function.module
    if not _loads_yaml(module.project, module.path) or not function.may_mention("load"):
        return False
    return any(map(_stream, function.run.calls))


def _stream(call: Call) -> Term | None:
    if keyword := config_files.LOADERS.get(api(call)):
        return call.argument(0, keyword)
    return call.argument(0, "stream") if _is_a_loaders_method(call) else None


def _is_a_loaders_method(call: Call) -> bool:
    made = only(call.receiver) if call.method == "load" else None
    return isinstance(made, Call) and api(made) in config_files.LOADER_CLASSES


@remembered
def _loaded_by(call: Call) -> Configuration | None:
    outermost = call
    while outermost.run.caller:
        outermost = outermost.run.caller
    module = outermost.run.module
    if stream := _stream(call):
        paths = named_paths(stream, declared_default)
        return Configuration(call, tuple(find_yaml(p, module) if p else None for p in paths))
    if api(call) == config_files.HYDRA_MAIN:
        start: Call | None = call
        name, overrides = call.argument(1, "config_name"), None
    elif api(call) in config_files.HYDRA_COMPOSE:
        start = _initialization(call, module)
        name, overrides = call.argument(0, "config_name"), call.argument(1, "overrides")
    else:
        return None
    place, primary = _hydras_folder(start) if start else None, constant(name)
    if place and name is None and place.suffix == ".yaml":  # As before Hydra 1.0.
        place, primary = place.parent, place.name
    if start is None or place is None or not isinstance(primary, str):
        return Configuration(call, (None,))
    files = composed(start.run.module.path.parent / place, primary, module)
    may_add_keys = not all(is_none(leaf) or leaf.text == "[]" for leaf in leaves(overrides))
    return Configuration(call, (*files, *[None] * may_add_keys))


def _initialization(compose: Call, module: Module) -> Call | None:
    """The last one before it in its body, or else the only one in the file."""
    known = config_files.HYDRA_INITIALIZE
    own = [each for each in compose.run.calls if each.order < compose.order and api(each) in known]
    starts = own[-1:] or [each for each in module.calls("initialize") if api(each) in known]
    return starts[0] if len({start.text for start in starts}) == 1 else None


def _hydras_folder(start: Call) -> Path | None:
    if folder := start.argument(0, config_files.HYDRA_INITIALIZE.get(api(start), "config_path")):
        return named_paths(folder, declared_default)[0]
    base = start.argument(None, "version_base")
    is_old = base is None or constant(base) == config_files.HYDRA_OLD_BASE
    return Path() if is_old and not start.has_stars else None


def held_by(term: Term, steps: int = _MAX_STEPS) -> list[Configuration | None]:
    """The configurations that a value may be. None stands for anything else."""
    found: list[Configuration | None] = []
    for leaf in leaves(term) if steps else ():
        if isinstance(leaf, Call) and api(leaf) in config_files.SAME_KEYS and leaf.arguments:
            is_extended = len(leaf.arguments) > 1
            found += [None] if is_extended else held_by(leaf.arguments[0].value, steps - 1)
        elif isinstance(leaf, Call):
            found.append(_loaded_by(leaf))
        elif isinstance(leaf, Param) and (main := _hydra_main(leaf)):
            found.append(_loaded_by(main))
        elif isinstance(leaf, Param):
            given = arguments_for(leaf)
            found += [each for one in given for each in held_by(one, steps - 1)] or [None]
        elif isinstance(leaf, Changed) and isinstance(term, Imported):
            found += held_by(leaf.before, steps - 1)
        else:
            found.append(None)
    return found or [None]


def _hydra_main(param: Param) -> Call | None:
    function = param.run.function
    is_first = next(iter(param.run.params.values()), None) is param
    decorators = function.decorators if function and is_first else ()
    calls = (each for each in decorators if isinstance(each, Call))
    return next((call for call in calls if api(call) == config_files.HYDRA_MAIN), None)


def yaml_options(module: Module) -> list[Option]:
    return [option for each in configurations(module) for option in each.options]


def offers_no_device(config: Term) -> bool:
    """Whether a value is a configuration whose keys are all in sight, and none is for a device."""
    return all(
        each and each.is_whole and not (each.options or each.has_a_device_group)
        for each in held_by(config)
    )
