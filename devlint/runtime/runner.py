"""Runs scripts in scenarios."""

from __future__ import annotations

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from devlint.runtime import expectation
from devlint.runtime.events import OUTPUT_LIMIT, RunLogs
from devlint.runtime.interpreter import Interpreter
from devlint.runtime.observation import Backend, Observation
from devlint.runtime.packages import packages_in
from devlint.runtime.program import Command, Module, Program
from devlint.runtime.protection import Protection
from devlint.runtime.scenario import LOOPBACK, CannotRun, Scenario
from devlint.runtime.stand_in import StandIn

_INHERITED_LAUNCH = (
    *("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_RANK", "MASTER_ADDR"),
    *("MASTER_PORT", "DEVLINT_RUN", "DEVLINT_TEST_LOG", "DEVLINT_MEETING_ROOM"),
)


@dataclass(frozen=True)
class Hardware:
    gpus: list[dict[str, str]]
    """The `id`, `uuid` and `model` of each."""
    driver: str | None = None
    computes: bool = False
    """Whether a kernel gave the right answer, as one under a mock driver does not."""
    problem: str | None = None


@dataclass(frozen=True)
class _Launch:
    program: Program
    scenario: Scenario
    backend: Backend
    cwd: Path
    project: Path
    rewritten: Mapping[Path, bytes]
    proposes_fixes: bool


class Runner:
    """A context manager that makes one run at a time.

    With `warm`, torch is imported once and each process is forked from there, which makes a
    short run many times faster. That needs the back end to be named. `environment` is for
    the interpreter that finds torch and the GPUs, as well as for the runs.
    """

    def __init__(
        self,
        backend: Backend | Literal["auto"] = "auto",
        python: str = sys.executable,
        *,
        warm: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        if warm and backend == "auto":
            raise ValueError("a warm runner needs a named back end")
        self.backend = backend
        self._environment = {k: v for k, v in os.environ.items() if k not in _INHERITED_LAUNCH}
        self._environment["PYTHONUNBUFFERED"] = "1"
        self._environment.update(environment or {})
        self._warm = warm
        self._overlay_refusals: dict[Protection, str] = {}
        if warm:
            self._environment["OMP_NUM_THREADS"] = "1"
        self._interpreter = Interpreter(python, self._environment)
        try:
            versions = self._interpreter.ask("describe-python")
            if versions["torch"] is None:
                command = f"{shlex.quote(self._interpreter.python)} -m pip install"
                advice = f"install it with: {command} torch"
                if python == sys.executable:
                    advice += f"\nor, in a clone of devlint, with: {command} '.[verify]'"
                raise CannotRun(f"torch is not installed; {advice}")
            self.python_version: str = versions["python"]
            self.torch_version: str = versions["torch"]
            if warm and (problem := self._interpreter.ask("preload", backend=backend)):
                raise CannotRun(f"cannot load torch: {problem['problem']}")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_details: object) -> None:
        self.close()

    def close(self) -> None:
        self._interpreter.close()

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware(**self._interpreter.ask("describe-gpus"))

    def missing_packages(self, packages: Iterable[str]) -> list[str]:
        return list(self._interpreter.ask("find-missing", packages=list(packages))["missing"])

    def run(
        self,
        program: Program,
        scenario: Scenario,
        *,
        cwd: Path | None = None,
        project: Path | None = None,
        rewritten: Mapping[Path, bytes] | None = None,
        protection: Protection | None = None,
        proposes_fixes: bool = False,
        is_virtual: bool = False,
    ) -> Observation:
        """Run `program`, reading the files of `project` that `rewritten` names from there.

        What the run changes in the folders of `protection`, only it sees. `is_virtual` overrides
        the back end of a runner that is not warm.
        """
        cwd = cwd or Path.cwd()
        if isinstance(program, Path):
            check_readable(program)
            program = Path(os.path.abspath(program))
        backend, fallback = self._choose_backend(scenario, is_virtual=is_virtual)
        project = (project or (program.parent if isinstance(program, Path) else cwd)).resolve()
        launch = _Launch(program, scenario, backend, cwd, project, rewritten or {}, proposes_fixes)
        logs = self._launch(launch, protection)
        processes, problems = logs.processes(), logs.failures(backend)
        if not {"not-supported", "interrupted"} & {problem.category for problem in problems}:
            problems += expectation.stray_touches(processes, scenario)
        return Observation(
            program=program,
            scenario=scenario,
            backend=backend,
            torch=self.torch_version,
            gpu_model=self.hardware.gpus[0]["model"] if backend == "cuda" else None,
            fallback=fallback,
            processes=processes,
            problems=problems or expectation.idle_gpus(processes, scenario),
            modules=logs.modules,
            overlay_refusal=self._overlay_refusals.get(protection) if protection else None,
            tests=logs.tests,
        )

    def _launch(self, launch: _Launch, protection: Protection | None) -> RunLogs:
        with tempfile.TemporaryDirectory(prefix="devlint-run-") as name:
            folder = Path(name).resolve()
            stand_in = None
            if protection and protection in self._overlay_refusals:
                needed = [launch.cwd.resolve(), launch.project]
                if isinstance(launch.program, Path):
                    needed.append(launch.program.resolve().parent)
                stand_in = StandIn(folder, protection, needed)
            reply = self._interpreter.ask(
                "run", **self._request(launch, folder, protection, stand_in)
            )
            if "problem" in reply:
                raise CannotRun(reply["problem"])
            if "refused" not in reply:
                root = stand_in.root if stand_in else ""
                is_command = isinstance(launch.program, Command)
                return RunLogs(folder, reply, launch.scenario, root, is_command=is_command)
        assert protection is not None
        if stand_in:
            raise CannotRun(
                f"cannot protect {stand_in.linked_data}: it is too large to copy, and this system "
                f"allows neither an overlay ({self._overlay_refusals[protection]}) nor a ban on "
                f"writes ({reply['refused']}); verify a clone that does not hold it"
            )
        self._overlay_refusals[protection] = reply["refused"]
        return self._launch(launch, protection)

    def _request(
        self,
        launch: _Launch,
        folder: Path,
        protection: Protection | None,
        stand_in: StandIn | None,
    ) -> dict[str, object]:
        program, scenario, cwd = launch.program, launch.scenario, launch.cwd
        if stand_in:
            cwd = stand_in.twin(cwd.resolve())
            if isinstance(program, Path):
                program = stand_in.twin(program)
            elif isinstance(program, Command):
                program = Command(stand_in.redirect(program.name))
            scenario = stand_in.redirected(scenario, self._environment)
        overlay = {}
        for number, (path, text) in enumerate(launch.rewritten.items()):
            (folder / f"{number}.source").write_bytes(text)
            overlay[str(path.resolve())] = str(folder / f"{number}.source")
        protected = [str(each) for each in protection.folders] if protection else []
        session = {
            "folder": str(folder),
            "backend": launch.backend,
            "script": str(program) if isinstance(program, Path) else "",
            "project": str(launch.project),
            "gpus": scenario.gpus,
            "has_mps": scenario.has_mps,
            "overlay": overlay,
            "protected": protected,
            "stand_in": stand_in.root if stand_in else "",
            "proposes_fixes": launch.proposes_fixes,
            "packages": packages_in(launch.project),
        }
        return {
            "arguments": [*_words(program), *scenario.arguments],
            "cwd": str(cwd),
            "new_interpreter": not self._warm or bool(launch.scenario.startup_variables),
            "timeout": scenario.timeout,
            "output_limit": OUTPUT_LIMIT,
            "environments": [
                self._environment_of(rank, scenario, session)
                for rank in range(scenario.nodes * scenario.ranks_per_node)
            ],
            "protection": protection
            and {
                "method": "copy" if stand_in else "overlay",
                "folders": protected,
                "scratch": str(folder),
                "shared_folder": protection.shared_folder and str(protection.shared_folder),
                "links_data": bool(stand_in and stand_in.linked_data),
            },
        }

    def _choose_backend(
        self, scenario: Scenario, *, is_virtual: bool
    ) -> tuple[Backend, str | None]:
        if self.backend == "virtual" or is_virtual or scenario.has_mps:
            return "virtual", None
        found, needed = len(self.hardware.gpus), max(scenario.total_gpus, 1)
        if found >= needed:
            return "cuda", None
        shortage = f"torch finds {found} real GPU{'s' * (found != 1)} here"
        if found:
            shortage += f" and the scenario needs {needed}"
        if self.hardware.problem:
            shortage += f" ({self.hardware.problem})"
        if self.backend == "cuda":
            raise CannotRun(f"--backend cuda: {shortage}; --backend virtual needs none")
        return "virtual", shortage

    def _environment_of(
        self, rank: int, scenario: Scenario, session: Mapping[str, object]
    ) -> dict[str, str]:
        node, local_rank = divmod(rank, scenario.ranks_per_node)
        environment = dict(self._environment)
        environment.update(GLOO_SOCKET_IFNAME=LOOPBACK, NCCL_SOCKET_IFNAME=LOOPBACK)
        real_gpus = []
        if session["backend"] == "cuda":
            real_gpus = self.hardware.gpus[node * scenario.gpus : (node + 1) * scenario.gpus]
            if real_gpus != self.hardware.gpus:
                environment["CUDA_VISIBLE_DEVICES"] = ",".join(gpu["id"] for gpu in real_gpus)
            environment["NCCL_IB_DISABLE"] = "1"
        else:
            environment.pop("CUDA_VISIBLE_DEVICES", None)
        if scenario.distributed:
            environment.setdefault("OMP_NUM_THREADS", "1")
            environment.update(_torchrun_variables(rank, node, local_rank, scenario))
        environment.update(scenario.environment)
        environment["DEVLINT_RUN"] = json.dumps({**session, "node": node, "real_gpus": real_gpus})
        return environment


def _words(program: Program) -> list[str]:
    if isinstance(program, Path):
        return [str(program)]
    return ["-m" if isinstance(program, Module) else "--exec", program.name]


def _torchrun_variables(
    rank: int, node: int, local_rank: int, scenario: Scenario
) -> dict[str, str]:
    world_size = scenario.nodes * scenario.ranks_per_node
    variables = {
        "RANK": rank,
        "LOCAL_RANK": local_rank,
        "GROUP_RANK": node,
        "ROLE_RANK": rank,
        "ROLE_NAME": "default",
        "WORLD_SIZE": world_size,
        "LOCAL_WORLD_SIZE": scenario.ranks_per_node,
        "GROUP_WORLD_SIZE": scenario.nodes,
        "ROLE_WORLD_SIZE": world_size,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": 29500,  # Never opened: the agent turns the rendezvous into a file.
        "TORCHELASTIC_RUN_ID": "devlint",
        "TORCHELASTIC_RESTART_COUNT": 0,
        "TORCHELASTIC_MAX_RESTARTS": 0,
    }
    return {name: str(value) for name, value in variables.items()}


def check_readable(script: Path) -> None:
    try:
        script.open("rb").close()
    except OSError as error:
        raise CannotRun(f"{script}: {error.strerror}") from None
    if script.suffix == ".ipynb":
        raise CannotRun(f"{script}: a notebook cannot be run; export it as a script first")
