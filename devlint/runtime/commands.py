"""The `devlint run` and `devlint verify` commands."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from devlint.runtime import render, verification
from devlint.runtime.program import Command, Module, Program
from devlint.runtime.runner import Runner, check_readable
from devlint.runtime.scenario import (
    SUITE_TIMEOUT,
    CannotRun,
    Scenario,
    add_scenario_options,
    on_target,
    scenario_from,
    split_script_arguments,
)
from devlint.settings import TARGETS

_EXIT_STATUS = {
    **dict.fromkeys(["passed", "fixed", "already fine"], 0),
    **dict.fromkeys(["failed", "not fixed", "broken by the fix"], 1),
    **dict.fromkeys(["changed by the fix", "inconclusive"], 1),
    **dict.fromkeys(["not-supported", "not supported"], 2),
    "not written": 2,
    "interrupted": 130,
}
Action = Callable[[Runner, argparse.Namespace, Scenario], tuple[str, str]]
"""Returns the report, and the outcome or verdict."""


def run(argv: list[str]) -> int:
    description = "Execute a program and show which GPUs each of its processes touches."
    return _execute(_parser("run", description), argv, _run)


def verify(argv: list[str]) -> int:
    description = (
        "Execute a program as it is, and with the fixes of --fix and those that its run calls for. "
        "What it writes to its project is thrown away."
    )
    parser = _parser("verify", description)
    parser.add_argument(
        "--unsafe-fixes",
        action=argparse.BooleanOptionalAction,
        help="apply unsafe fixes too, or not, whatever the settings say",
    )
    parser.add_argument(
        "--apply", action="store_true", help='write the edits, if the verdict is "fixed"'
    )
    parser.add_argument(
        "--protect",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="throw away what the script writes to this folder too; may be repeated",
    )
    return _execute(parser, argv, _verify)


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"devlint {command}",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [-- ARGS]\n"
        "       %(prog)s [OPTIONS] --exec -- COMMAND [ARGS]",
        description=description,
        allow_abbrev=False,
    )
    parser.add_argument("script", type=Path, nargs="?", metavar="SCRIPT", help="a Python file")
    parser.add_argument("-m", dest="module", metavar="MODULE", help="a module, such as pytest")
    parser.add_argument(
        "--exec",
        action="store_true",
        help="the command after --, such as torchrun or a launch script",
    )
    add_scenario_options(parser)
    parser.set_defaults(timeout=None)
    parser.add_argument(
        "--target",
        choices=TARGETS,
        action="append",
        default=[],
        help="a host without CUDA: run is made there; verify ports the program to it, and checks "
        "that nothing changes on the GPUs",
    )
    parser.add_argument(
        "--backend",
        choices=["auto", "cuda", "virtual"],
        default="auto",
        help="auto takes real GPUs if there are enough, and virtual ones if not (default: auto)",
    )
    parser.add_argument(
        "--python",
        default=sys.executable,
        metavar="PATH",
        help="the interpreter for the script; it needs torch, but not devlint",
    )
    parser.add_argument("--output-format", choices=["text", "json"], default="text")
    return parser


def _program(
    parser: argparse.ArgumentParser, options: argparse.Namespace, words: tuple[str, ...]
) -> tuple[Program, tuple[str, ...]]:
    """With its arguments."""
    if [options.script is not None, options.module is not None, options.exec].count(True) != 1:
        parser.error("give one of SCRIPT, -m MODULE and --exec, and its arguments after --")
    if not options.exec:
        return options.script or Module(options.module), words
    if not words or not words[0]:
        parser.error("--exec needs a command after --")
    return Command(words[0]), words[1:]


def _execute(parser: argparse.ArgumentParser, argv: list[str], action: Action) -> int:
    own, arguments = split_script_arguments(argv)
    try:
        options, unknown = parser.parse_known_args(own)
        if unknown:
            parser.error(f"unknown arguments: {' '.join(unknown)} (put the script's own after --)")
        options.program, arguments = _program(parser, options, arguments)
        if options.timeout is None:
            options.timeout = SUITE_TIMEOUT if options.module == "pytest" else Scenario.timeout
    except SystemExit as request:
        return int(request.code or 0)
    previous = None
    if threading.current_thread() is threading.main_thread():
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        scenario = scenario_from(options, arguments)
        variables = scenario.startup_variables
        with Runner(options.backend, options.python, environment=variables) as runner:
            report, result = action(runner, options, scenario)
    except (CannotRun, OSError) as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return _EXIT_STATUS["interrupted"]
    finally:
        if previous is not None:
            signal.signal(signal.SIGTERM, previous)
    encoding = sys.stdout.encoding or "utf-8"
    print(report.encode(encoding, "replace").decode(encoding))
    return _EXIT_STATUS[result]


def _run(runner: Runner, options: argparse.Namespace, scenario: Scenario) -> tuple[str, str]:
    if options.target:
        if len(options.target) > 1 or options.gpus or options.expect not in (None, "cpu"):
            raise CannotRun("--target is one host without GPUs, so it takes no --gpus or --expect")
        scenario = on_target(scenario, options.target[0])
    seen = runner.run(options.program, scenario)
    if options.output_format == "json":
        return json.dumps(render.run_json(seen), indent=2), seen.outcome
    return render.run_text(seen), seen.outcome


def _verify(runner: Runner, options: argparse.Namespace, scenario: Scenario) -> tuple[str, str]:
    from devlint.driver.writing import NotWritten
    from devlint.runtime import applying, run_fixes
    from devlint.runtime.project_fixes import ProjectFixes

    if options.script:
        check_readable(options.script)
    if options.target:
        return _verify_port(runner, options, scenario)
    fixes = ProjectFixes(options.script or Path.cwd(), unsafe=options.unsafe_fixes)
    mender = partial(run_fixes.mend, may_edit=lambda path: not fixes.passed_over([path]))
    result = verification.verify(
        runner, options.program, scenario, fixes, fixes.root, options.protect, mender
    )
    outcome: str = result.verdict
    written = []
    if options.apply and outcome == "fixed":
        try:
            applying.apply(result.rewrites)
            written = sorted(result.rewrites)
        except NotWritten as problem:
            print(f"devlint verify: error: nothing was written: {problem}", file=sys.stderr)
            outcome = "not written"
    passed_over = fixes.passed_over(result.loaded)
    if options.output_format == "json":
        return json.dumps(render.verify_json(result, passed_over, written), indent=2), outcome
    hints = []
    if options.apply and result.rewrites and result.verdict != "fixed":
        hints.append('Nothing was written, as the verdict is not "fixed".')
    if result.verdict == "not fixed" and fixes.withholds_unsafe_fixes(result.loaded):
        hints.append("There are more fixes to try with --unsafe-fixes.")
    return render.verify_text(result, "\n".join(hints), passed_over, written), outcome


def _verify_port(
    runner: Runner, options: argparse.Namespace, scenario: Scenario
) -> tuple[str, str]:
    from devlint.driver.writing import NotWritten
    from devlint.runtime import applying, porting
    from devlint.runtime.project_fixes import ProjectFixes

    if not scenario.gpus:
        raise CannotRun("with --target, --gpus is for the run that is compared, and cannot be 0")
    targets = list(dict.fromkeys(options.target))
    unsafe = options.unsafe_fixes is not False  # A port is made of unsafe fixes.
    fixes = ProjectFixes(options.script or Path.cwd(), unsafe=unsafe, targets=targets)

    def verify_on(host: Scenario) -> verification.Verification:
        return verification.verify(
            runner, options.program, host, fixes, fixes.root, options.protect
        )

    port = porting.verify_port(verify_on, scenario, targets)
    outcome: str = port.verdict
    written = []
    if options.apply and outcome == "fixed":
        try:
            applying.apply(port.rewrites)
            written = sorted(port.rewrites)
        except NotWritten as problem:
            print(f"devlint verify: error: nothing was written: {problem}", file=sys.stderr)
            outcome = "not written"
    passed_over = fixes.passed_over({path for seen in port.hosts.values() for path in seen.loaded})
    report = porting.port_json if options.output_format == "json" else porting.port_text
    return report(port, passed_over, written), outcome
