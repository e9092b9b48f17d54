"""Reads the logs that the processes of a run left, and says what went wrong in them."""

from __future__ import annotations

import json
import re
import signal
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from devlint.runtime.agent import categories
from devlint.runtime.agent.errors import explanation
from devlint.runtime.bugs import gather
from devlint.runtime.faults import Line, Note, Record, fault_from, line_from
from devlint.runtime.observation import Backend, Problem, Process, Result, Touch
from devlint.runtime.scenario import CannotRun, Scenario

OUTPUT_LIMIT = 64 << 20
_NOTEWORTHY = ("rank", "joining", "error", "raised")
_UNWATCHED = "a command that started no Python which devlint could watch"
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


def _results(events: Iterable[Record]) -> dict[str, Result]:
    """A test has a report for each phase and subtest, and fails if one of them does."""
    results: dict[str, Result] = {}
    for event in events:
        known = results.get(event["name"])
        if known is None or known.outcome != "failed":
            fault = event["fault"] and fault_from(event["fault"])
            results[event["name"]] = Result(event["outcome"], fault, event["limit"])
    return results


class RunLogs:
    def __init__(
        self,
        folder: Path,
        reply: dict[str, Any],
        scenario: Scenario,
        stand_in: str,
        *,
        is_command: bool,
    ) -> None:
        """`stand_in` is cut from the front of paths, which makes them the user's own."""
        self.scenario = scenario
        self.ending: str = reply["ending"]
        logs = {int(path.stem): _read(path, stand_in) for path in folder.glob("*.events")}
        self._is_command = is_command
        for refusal in (event for log in logs.values() for event in log.of("cannot-run")):
            raise CannotRun(refusal["cause"])
        self.tests = _results(event for log in logs.values() for event in log.of("test"))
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
            process = by_pid.setdefault(pid, Process("child", start["node"]))
            # As from torchrun, or a loop in a launch script.
            inherited = started.get(start["parent"], start if process.launched else {}).get(
                "launch"
            )
            if start["launch"] != inherited and not scenario.distributed:
                numbers = (int(text) if text.isdecimal() else None for text in start["launch"])
                process.rank, process.local_rank = numbers
        for pid, process in by_pid.items():
            log = logs.setdefault(pid, _Log())
            for event in (*log.of("joining"), *log.of("rank")):
                process.local_rank = event.get("local_rank", process.local_rank)
                process.rank = event.get("rank", process.rank)
            process.touches = [
                Touch(event["gpu"], event["ordinal"], event["use"], line_from(event))
                for event in log.of("touch")
            ]
        _name_children(by_pid, {pid: start["parent"] for pid, start in started.items()})
        self._logs = [(process, logs[pid]) for pid, process in by_pid.items()]

    def processes(self) -> list[Process]:
        """Without helpers, such as DataLoader workers, that did nothing of note."""
        shown = [
            process
            for process, log in self._logs
            if process.launched or process.touches or any(map(log.of, _NOTEWORTHY))
        ]
        return sorted(shown, key=lambda p: (p.node, p.local_rank or 0, not p.launched))

    def _events(self, kind: str) -> list[tuple[Process, Record]]:
        """Without those that a test's result accounts for."""
        return [
            (process, event)
            for process, log in self._logs
            for event in log.of(kind)
            if not (self.tests and event["in_test"])
        ]

    def _problem(self, process: Process, event: Record) -> Problem:
        if "operands" not in event:  # A thread's or a worker's error is passed on as text.
            raised = sorted((each for _, each in self._events("raised")), key=lambda e: e["time"])
            known = explanation(raised, event["message"])
            event = known if known and "Traceback (most recent" in event["message"] else event
        fault = fault_from(event)
        faults = () if fault.category == "exception" else (fault,)
        return Problem(fault.category, fault.message, process.name, fault.use, fault.notes, faults)

    def _caught_errors(self) -> list[Problem]:
        """The last device error of each process, if it exited over it or printed it as one."""
        output = "".join(
            process.stderr + process.stdout.partition("Traceback (most recent call last)")[2]
            for process, _log in self._logs
        )
        last = {
            process.name: self._problem(process, event)
            for process, event in self._events("raised")
            if event.get("is_last_words") or explanation([event], output)
        }
        return list(last.values())

    def _failed_tests(self) -> list[Problem]:
        failed = {name: each for name, each in self.tests.items() if each.outcome == "failed"}
        problems = []
        for bug in gather((name, each.fault) for name, each in failed.items() if each.fault):
            first = bug.faults[0]
            problems.append(
                Problem(
                    first.category,
                    first.message,
                    None,
                    first.use,
                    first.notes,
                    bug.faults,
                    bug.tests,
                )
            )
        if others := tuple(name for name, each in failed.items() if each.fault is None):
            problems.append(Problem("failed-tests", "with no device error", tests=others))
        return problems

    def _missing_ranks(self) -> tuple[Note, ...]:
        joined = [log.of("joining")[-1] for _process, log in self._logs if log.of("joining")]
        notes = []
        for size in sorted({event["size"] for event in joined}):
            ranks = sorted(event["rank"] for event in joined if event["size"] == size)
            if missing := sorted(set(range(size)) - set(ranks)):
                came, stayed = (", ".join(map(str, each)) for each in (ranks, missing))
                text = f"a process group of {size} never formed"
                notes.append(Note(None, f"{text}; joined: rank {came}; missing: rank {stayed}"))
        return tuple(notes)

    def _has_watched_a_python(self) -> bool:
        """Each launched process logs one start before it turns into the command."""
        starts = (len(log.of("start")) - process.launched for process, log in self._logs)
        return self.ending != "finished" or any(starts)

    def failures(self, backend: Backend) -> list[Problem]:
        unsupported = [
            Problem("not-supported", event["feature"], process.name, line_from(event))
            for process, event in self._events("unsupported")
        ]
        errors = self._failed_tests()
        echoes: list[Problem] = []
        has_failed = any(process.status for process, _log in self._logs)
        for process, event in self._events("error"):
            text, problem = event["message"], self._problem(process, event)
            feature = categories.missing_feature(text) if backend == "virtual" else None
            # Whether a subprocess's failure matters is for the program that ran it to say.
            is_fatal = not event["in_subprocess"] or (self._is_command and has_failed)
            if not is_fatal and problem.category == "exception":
                continue
            if feature is not None:
                unsupported.append(Problem("not-supported", feature, process.name, problem.line))
            else:
                (echoes if categories.is_echo(text) else errors).append(problem)
        if self.ending == "interrupted":
            return self._stopped("interrupted", "stopped by Ctrl-C or a signal")
        if self._is_command and not has_failed and not self._has_watched_a_python():
            unsupported.append(Problem("not-supported", _UNWATCHED))
        if unsupported:  # Whatever else went wrong may be its consequence.
            return list(dict.fromkeys(unsupported))
        if has_failed and not errors:
            errors = self._caught_errors()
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
        if problems and not self.tests:
            problems[-1] = replace(
                problems[-1], notes=(*problems[-1].notes, *self._missing_ranks())
            )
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


def _death(process: Process) -> Problem:
    status = process.status or 0
    if status > 0:
        return Problem("exit-status", f"exited with status {status}", process.name)
    name = signal.strsignal(-status) or "unknown"
    return Problem("signal", f"killed by signal {-status} ({name})", process.name)
