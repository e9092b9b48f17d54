"""The machine and launch that a script is run on, and what is expected of it there."""

from __future__ import annotations

import argparse
import math
import re
import sys
from dataclasses import dataclass, replace

MOST_GPUS = 64
MOST_PROCESSES = 64
SUITE_TIMEOUT = 3600
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_READ_AT_START = re.compile(r"PYTHON|LD_|DYLD_|MALLOC_|LC_|LANG$|TZ$")


class CannotRun(Exception):
    """The run could not be made. The message names the cause."""


@dataclass(frozen=True)
class Scenario:
    gpus: int = 2
    """Per node."""
    ranks: int | None = None
    """Per node, each with torchrun's environment. None is one plain process."""
    nodes: int = 1
    expect: str | None = None
    """`cpu`, `cuda:N` or `local-rank`. None asks only that the script succeeds."""
    arguments: tuple[str, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()
    timeout: float = 120
    has_mps: bool = False
    """The host poses as a Mac."""

    def __post_init__(self) -> None:
        if not 0 <= self.gpus <= MOST_GPUS:
            raise CannotRun(f"--gpus must be from 0 to {MOST_GPUS}, not {self.gpus}")
        for option, count in (("--ranks", self.ranks), ("--nodes", self.nodes)):
            if count is not None and count < 1:
                raise CannotRun(f"{option} must be at least 1, not {count}")
        if self.nodes * self.ranks_per_node > MOST_PROCESSES:
            raise CannotRun(f"--nodes times --ranks must be at most {MOST_PROCESSES}")
        if not (math.isfinite(self.timeout) and self.timeout > 0):
            raise CannotRun(f"--timeout must be a positive number of seconds, not {self.timeout:g}")
        if self.expect not in (None, "cpu"):
            if not re.fullmatch(r"cuda:[0-9]+|local-rank", self.expect or ""):
                raise CannotRun(f"--expect must be cpu, cuda:N or local-rank, not {self.expect!r}")
            needed = self.ranks_per_node if self.expected_gpu is None else self.expected_gpu + 1
            if needed > self.gpus:
                raise CannotRun(f"--expect {self.expect} needs --gpus {needed} or more")

    @property
    def ranks_per_node(self) -> int:
        return self.ranks or 1

    @property
    def distributed(self) -> bool:
        return self.ranks is not None or self.nodes > 1

    @property
    def total_gpus(self) -> int:
        return self.gpus * self.nodes

    @property
    def startup_variables(self) -> dict[str, str]:
        """Those of `environment` that Python or the C library reads only as a process starts."""
        return {name: value for name, value in self.environment if _READ_AT_START.match(name)}

    @property
    def expected_gpu(self) -> int | None:
        kind, _, index = (self.expect or "").partition(":")
        return int(index) if kind == "cuda" else None


def on_target(scenario: Scenario, target: str) -> Scenario:
    """The same launch on a host without CUDA."""
    return replace(scenario, gpus=0, expect=None, has_mps=target == "mps")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def add_scenario_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gpus", type=int, metavar="N", help="GPUs per node (default: 2, or one for each rank)")
    add("--ranks", type=int, metavar="N", help="processes per node, with torchrun's environment")
    add("--nodes", type=int, default=1, metavar="N", help="nodes (default: 1)")
    add("--expect", metavar="cpu|cuda:N|local-rank", help="the only device the script may use")
    add(
        "--env",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a variable for the script; may be repeated",
    )
    add(
        "--timeout",
        type=float,
        default=Scenario.timeout,
        metavar="SECONDS",
        help=f"stop a longer run (default: {Scenario.timeout}; {SUITE_TIMEOUT} for -m pytest)",
    )


def split_script_arguments(words: list[str]) -> tuple[list[str], tuple[str, ...]]:
    cut = words.index("--") if "--" in words else len(words)
    return words[:cut], tuple(words[cut + 1 :])


def scenario_from(options: argparse.Namespace, arguments: tuple[str, ...]) -> Scenario:
    usual = min(max(Scenario.gpus, options.ranks or 0), MOST_GPUS)
    return Scenario(
        gpus=usual if options.gpus is None else options.gpus,
        ranks=options.ranks,
        nodes=options.nodes,
        expect=options.expect,
        arguments=arguments,
        environment=tuple(options.env),
        timeout=options.timeout,
    )
