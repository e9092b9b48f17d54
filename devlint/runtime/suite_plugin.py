"""Puts a pytest process on virtual GPUs, and sums up its failures as bugs."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from devlint.driver.configuration import Configuration
from devlint.output.style import Style, printable
from devlint.runtime.agent.boot.sitecustomize import AGENT, load_agent
from devlint.runtime.faults import Fault, fault_from
from devlint.runtime.packages import packages_in
from devlint.runtime.scenario import LOOPBACK, MOST_GPUS
from devlint.settings import UsageError

if TYPE_CHECKING:
    from devlint.runtime.bugs import Bug
    from devlint.runtime.run_findings import RunFindings
    from devlint.runtime.suite_report import SuiteReport

_LIFTING_GPUS = 2
_CHANGED_VARIABLES = ("DEVLINT_RUN", "PYTHONPATH", "CUDA_VISIBLE_DEVICES", "GLOO_SOCKET_IFNAME")


def _agent(module: str) -> Any:
    """The copy that child processes load too, which is not `devlint.runtime.agent`."""
    return importlib.import_module(f"{AGENT}.{module}")


def start(config: pytest.Config) -> None:
    options = config.known_args_namespace
    # An xdist worker, and a process of `devlint run`, have their GPUs already.
    if AGENT not in sys.modules:
        _begin_run(config, _LIFTING_GPUS if options.virtual_gpus is None else options.virtual_gpus)
    elif "DEVLINT_RUN" not in os.environ:
        raise pytest.UsageError("virtual GPUs serve one pytest session in each process")
    run, suite = _agent("session").current, _agent("suite")
    hooks = config.pluginmanager.get_plugin(suite.NAME)
    if hooks is None:
        config.pluginmanager.register(hooks := suite.Suite(), suite.NAME)
    summary = Summary(config, run)
    config.pluginmanager.register(summary, "devlint-summary")
    if options.lift_to_gpu:
        if run.backend != "virtual" or run.gpus < _LIFTING_GPUS:
            raise pytest.UsageError("--lift-to-gpu needs two or more virtual GPUs")
        hooks.lift(lambda record: summary.findings.is_accepted(fault_from(record)))


def _begin_run(config: pytest.Config, gpus: int) -> None:
    if not 0 <= gpus <= MOST_GPUS:
        raise pytest.UsageError(f"--virtual-gpus must be from 0 to {MOST_GPUS}, not {gpus}")
    if not hasattr(os, "fork"):
        raise pytest.UsageError("virtual GPUs need Linux or macOS; on Windows, use WSL")
    if importlib.util.find_spec("torch") is None:
        raise pytest.UsageError("virtual GPUs need torch, which is not installed")
    folder, owner = tempfile.mkdtemp(prefix="devlint-run-"), os.getpid()
    saved = {name: os.environ.get(name) for name in _CHANGED_VARIABLES}

    def end() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)
        for name, value in saved.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})

    config.add_cleanup(end)
    root = config.rootpath.resolve()
    run = {"folder": folder, "backend": "virtual", "project": str(root), "gpus": gpus}
    os.environ["DEVLINT_RUN"] = json.dumps(
        {**run, "is_supervised": False, "packages": packages_in(root)}
    )
    os.environ["GLOO_SOCKET_IFNAME"] = LOOPBACK
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)  # It is about the host's own GPUs.
    load_agent()
    _agent("startup").pass_on_to_children()
    try:
        _agent("startup").watch()
    except _agent("session").NotSupported as refusal:
        raise pytest.UsageError(str(refusal)) from None


@contextlib.contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except (UsageError, OSError) as problem:
        raise pytest.UsageError(f"devlint: {problem}") from None


class Summary:
    def __init__(self, config: pytest.Config, run: Any) -> None:
        self._config, self._run = config, run
        self._failures: list[tuple[str, Fault]] = []
        self._limits: Counter[str] = Counter()
        self._bugs: list[Bug] = []
        self._said: list[str] = []
        options = config.known_args_namespace
        self._writes_baseline: bool = options.devlint_write_baseline
        self._file: Path | None = None
        if options.devlint_report is not None:
            self._file = config.invocation_params.dir / options.devlint_report
        with _as_usage_error():  # Before the wait, not after.
            self._check_settings()

    def _check_settings(self) -> None:
        baseline = Configuration().for_folder(self._config.rootpath).baseline
        if self._writes_baseline and baseline is None:
            raise UsageError("--devlint-write-baseline needs the `baseline` setting")
        if baseline is not None and (baseline.exists() or not self._writes_baseline):
            from devlint.driver.baseline import Baseline

            Baseline.read(baseline)
        if self._file is not None:
            if self._file.is_dir() or self._file.suffix == ".py":
                raise UsageError(f"--devlint-report {self._file}: that is no place for a report")
            self._file.parent.mkdir(parents=True, exist_ok=True)

    @cached_property
    def findings(self) -> RunFindings:
        from devlint.runtime.run_findings import RunFindings

        texts = {Path(path): Path(new).read_bytes() for path, new in self._run.overlay.items()}
        return RunFindings(texts, baseline=not self._writes_baseline)

    @cached_property
    def _report(self) -> SuiteReport:
        from devlint.runtime.suite_report import SuiteReport

        return SuiteReport(self._failures, self.findings)

    def pytest_report_header(self) -> str:
        if self._run.backend != "virtual":
            return "devlint: real GPUs, as `devlint run` was told to use"
        lifting = ", with tests lifted to GPU 1" * self._config.getoption("lift_to_gpu")
        count = f"{self._run.gpus} virtual GPU{'s' * (self._run.gpus != 1)}"
        return f"devlint: {count} (a model of CUDA, computed on the CPU){lifting}"

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed and (record := getattr(report, "devlint_fault", None)):
            self._failures.append((report.nodeid, fault_from(record)))
        if limit := getattr(report, "devlint_limit", None):
            self._limits[limit] += 1

    pytest_collectreport = pytest_runtest_logreport

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            return
        try:
            if self._failures:  # Reading the files' settings may fail too.
                self._bugs = self._report.bugs
            if self._file is not None:
                text = self._report.formatted(self._config.getoption("devlint_format"))
                self._file.write_text(text, encoding="utf-8", errors="backslashreplace")
            if self._writes_baseline:
                self._said += self._report.add_to_baselines()
        except (UsageError, OSError) as problem:
            self._failures.clear()
            self._said.append(f"devlint: error: {printable(str(problem))}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, Any, None]:
        """Pytest prints its tracebacks and its list of failures for one test of each bug."""
        stats = terminalreporter.stats
        whole = {kind: stats[kind] for kind in ("failed", "error") if kind in stats}
        bugs = self._bugs
        repeats = {test for bug in bugs for test in bug.tests[1:]} - {bug.tests[0] for bug in bugs}
        for kind, reports in whole.items():
            stats[kind] = [
                each
                for each in reports
                if each.nodeid not in repeats or not hasattr(each, "devlint_fault")
            ]
        yield
        stats.update(whole)
        lines = list(self._lines(Style(terminalreporter.hasmarkup)))
        if lines:
            terminalreporter.write_sep("=", f"device bugs on {self._run.backend} GPUs")
        for line in lines:
            terminalreporter.write_line(line)

    def _lines(self, style: Style) -> Iterator[str]:
        def counted(count: int, noun: str) -> str:
            return f"{count} {noun}{'s' * (count != 1)}"

        if self._failures:
            bugs = self._bugs
            yield from self._report.lines(style)
            tests = {test for bug in bugs for test in bug.tests}
            yield f"Found {counted(len(bugs), 'device bug')} behind {counted(len(tests), 'test')}."
            if self._report.accepted:
                yield f"{counted(self._report.accepted, 'more test')} failed on suppressed ones."
        for limit, count in self._limits.most_common():
            yield f"Skipped {counted(count, 'test')} for {printable(limit)}."
        yield from self._said
