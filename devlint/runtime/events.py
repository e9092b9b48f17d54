"""Reads the logs that the processes of a run left, and says what went wrong in them."""

from __future__ import annotations

import json
import re
import signal
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from devlint.runtime import categories
from devlint.runtime.observation import Backend, Line, Problem, Process, Touch
from devlint.runtime.scenario import Scenario

OUTPUT_LIMIT = 64 << 20
_STACK_FRAME = re.compile(r'  File "(.*)", line (\d+) in ')
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U00[01][0-9a-f]{5})")


@dataclass
class _Log:
    events: list[dict[str, Any]] = field(default_factory=list)
    stack: list[Line] = field(default_factory=list)
    """Where the process was when it was stopped, innermost first."""

    def of(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["event"] == kind]


def _read(path: Path, stand_in: str) -> _Log:
    log = _Log()
    for text in path.read_text(encoding="utf-8", errors="replace").splitlines():
        if frame := _STACK_FRAME.match(text):
            name = _ESCAPE.sub(lambda code: chr(int(code[0][2:], 16)), frame[1])
            log.stack.append(Line(Path(name.removeprefix(stand_in)), int(frame[2])))
        elif text.startswith(("Thread ", "Current thread ")):
            log.stack.clear()  # The main thread comes last.
        elif text.startswith("{") and text.endswith("}"):
            log.events.append(json.loads(text.replace(json.dumps(stand_in)[1:-1], "")))
    return log


def _line(event: dict[str, Any]) -> Line | None:
    return Line(Path(event["at"][0]), event["at"][1]) if event["at"] else None


class RunLogs:
    def __init__(
        self, folder: Path, reply: dict[str, Any], scenario: Scenario, stand_in: str
    ) -> None:
        """`stand_in` is cut from the front of paths, which makes them the user's own."""
        self.scenario = scenario
        self.ending: str = reply["ending"]
        logs = {int(path.stem): _read(path, stand_in) for path in folder.glob("*.events")}
        self.modules = sorted({Path(e["path"]) for log in logs.values() for e in log.of("module")})
        by_pid: dict[int, Process] = {}
        for rank, result in enumerate(reply["ranks"]):
            node, local_rank = divmod(rank, scenario.ranks_per_node)
            process = by_pid[result["pid"]] = Process("main", node, launched=True)
            process.status = result["status"]
            process.stdout = result["stdout"].replace(stand_in, "")
            process.stderr = result["stderr"].replace(stand_in, "")
            if scenario.distributed:
                process.name, process.rank, process.local_rank = f"rank {rank}", rank, local_rank
        started = {pid: log.of("start")[0] for pid, log in logs.items() if log.of("start")}
        for pid, start in sorted(started.items(), key=lambda item: item[1]["time"]):
            by_pid.setdefault(pid, Process("child", start["node"]))
        for pid, process in by_pid.items():
            log = logs.setdefault(pid, _Log())
            for event in log.of("rank"):
                process.local_rank = event.get("local_rank", process.local_rank)
                process.rank = event.get("rank", process.rank)
            process.touches = [
                Touch(event["gpu"], event["ordinal"], event["use"], _line(event))
                for event in log.of("touch")
            ]
        _name_children(by_pid, {pid: start["parent"] for pid, start in started.items()})
        self._logs = [(process, logs[pid]) for pid, process in by_pid.items()]

    def processes(self) -> list[Process]:
        """Without helpers, such as DataLoader workers, that did nothing of note."""
        shown = [
            process
            for process, log in self._logs
            if process.launched or process.touches or log.of("rank") or log.of("error")
        ]
        return sorted(shown, key=lambda p: (p.node, p.local_rank or 0, not p.launched))

    def failures(self, backend: Backend) -> list[Problem]:
        unsupported: list[Problem] = []
        errors: list[Problem] = []
        echoes: list[Problem] = []
        for process, log in self._logs:
            for event in log.of("unsupported"):
                unsupported.append(
                    Problem("not-supported", event["feature"], process.name, _line(event))
                )
            for event in log.of("error"):
                text = event["message"]
                category, summary = categories.categorise(text), _summary(text, event["type"])
                if event["in_subprocess"] and category == "exception":
                    continue  # Whether that matters is for the script that ran it to say.
                if backend == "virtual" and categories.is_beyond_virtual(text):
                    message = f"a call that needs real CUDA ({summary})"
                    unsupported.append(
                        Problem("not-supported", message, process.name, _line(event))
                    )
                else:
                    problem = Problem(category, summary, process.name, _line(event))
                    (echoes if categories.is_echo(text) else errors).append(problem)
        if self.ending == "interrupted":
            return self._stopped("interrupted", "stopped by Ctrl-C or a signal")
        if unsupported:  # Whatever else went wrong may be its consequence.
            return list(dict.fromkeys(unsupported))
        blamed = {problem.process for problem in (*errors, *echoes)}
        deaths = [
            _death(process)
            for process, _log in self._logs
            if process.status and process.name not in blamed and (process.status < 0 or not errors)
        ]
        problems = [*errors, *deaths] or echoes
        if self.ending == "timeout":
            seconds = f"{self.scenario.timeout:g}"
            problems += self._stopped("timeout", f"still running after {seconds} s")
        elif self.ending == "output-flood":
            message = f"stopped after printing more than {OUTPUT_LIMIT >> 20} MiB"
            problems.append(Problem("output-flood", message))
        return problems

    def _stopped(self, category: str, message: str) -> list[Problem]:
        loaded = set(self.modules)
        shown = self.processes()
        return [
            Problem(
                category,
                message,
                process.name,
                next((line for line in log.stack if line.path.resolve() in loaded), None),
            )
            for process, log in self._logs
            if process in shown and process.status is None and (process.launched or log.stack)
        ] or [Problem(category, message)]


def _name_children(by_pid: dict[int, Process], parents: dict[int, int]) -> None:
    counts: Counter[str] = Counter()
    for pid, process in by_pid.items():
        if process.launched:
            continue
        parent = by_pid.get(parents[pid])
        if process.rank is not None:
            process.name = f"rank {process.rank}"
            if process.local_rank is None:  # Started by hand: ranks are numbered node by node.
                peers = [p.rank for p in by_pid.values() if p.node == process.node]
                process.local_rank = process.rank - min(r for r in peers if r is not None)
        elif process.local_rank is not None:
            process.name = f"worker {process.local_rank}"
        elif parent is not None:
            process.name, process.local_rank = f"child of {parent.name}", parent.local_rank
        counts[process.name] += 1
        if counts[process.name] > 1:
            process.name += f" ({counts[process.name]})"


def _summary(text: str, kind: str) -> str:
    """One line. An error passed on from a worker holds a traceback, which ends with the cause."""
    lines = [line for line in text.splitlines() if line.strip()]
    if "Traceback (most recent call last)" in text:
        return next((line for line in reversed(lines) if re.match(r"[\w.]+: ", line)), lines[-1])
    return next((line for line in lines if line.partition(":")[0].endswith(kind)), lines[0])


def _death(process: Process) -> Problem:
    status = process.status or 0
    if status > 0:
        return Problem("exit-status", f"exited with status {status}", process.name)
    name = signal.strsignal(-status) or "unknown"
    return Problem("signal", f"killed by signal {-status} ({name})", process.name)
