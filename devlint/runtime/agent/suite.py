"""The pytest hooks that say why a test failed: through a device bug, or a limit of the back end."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from . import categories, errors, layout, session
from .errors import Record
from .patching import when_imported, wrap

NAME = "devlint-suite"
_COMPILER = re.compile(r"/torch/(_dynamo|_inductor|_export|export|_subclasses|onnx)/")
_COMPARES_DEVICES = re.compile(r"device\(type=|\.is_cuda|\.device\b")
_SKIP: Any = pytest.skip.Exception


class Skipped(session.NotSupported, _SKIP):  # type: ignore[misc]
    __module__ = "builtins"  # As pytest's own, whose name it leaves out of the reason.

    def __init__(self, reason: str) -> None:
        _SKIP.__init__(self, reason, allow_module_level=True, _use_item_location=True)


class Suite:
    """Adds `devlint_fault` or `devlint_limit` to a report, which pytest-xdist carries along."""

    def __init__(self) -> None:
        self._outer_log = os.environ.get(session.TEST_LOG)
        descriptor, path = tempfile.mkstemp(suffix=".tests", dir=session.current.folder)
        self._log = os.fdopen(descriptor, "rb")
        self._events: list[Record] = []
        self._seen: Counter[object] = Counter()
        self._is_outermost = self._outer_log is None
        self._is_lifting = False
        self._allocations = 0
        self._refusal, session.refusal = session.refusal, Skipped
        os.environ[session.TEST_LOG] = path
        session.open_test_log()

    def lift(self, is_accepted: Callable[[Record], bool]) -> None:
        def start(_torch: object) -> None:
            importlib.import_module(".virtual.lifting", __package__).start(is_accepted)

        self._is_lifting = True
        when_imported("torch", start)

    def pytest_configure(self, config: pytest.Config) -> None:
        if worker := getattr(config, "workerinput", None):
            os.environ.setdefault(session.MEETING_ROOM, worker["workerid"])
        elif config.getoption("dist", None) == "each":  # The workers may be the ranks.
            os.environ[session.MEETING_ROOM] = "all"

    def pytest_unconfigure(self) -> None:
        self._log.close()
        session.refusal = self._refusal
        os.environ.pop(session.TEST_LOG, None)
        if self._outer_log is not None:
            os.environ[session.TEST_LOG] = self._outer_log
        session.open_test_log()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        if module_path.name != "__init__.py":
            layout.add(str(module_path))

    def pytest_collectstart(self) -> None:
        self._begin()

    def pytest_runtest_logstart(self) -> None:
        self._begin()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        call = getattr(report, "call", None)
        if call is not None and call.excinfo is not None:
            self._judge(report, call.excinfo.value, (str(report.fspath), 0))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, None]:
        if call.excinfo is not None:
            for frame, _line in traceback.walk_tb(call.excinfo.tb):
                if frame.f_code.co_filename.startswith(session.AGENT_FOLDER):
                    frame.f_globals["__tracebackhide__"] = True
            if self._is_repeat(call.excinfo.value):
                vars(item)["repr_failure"] = _plain_traceback
        report = (yield).get_result()
        if vars(item).get("repr_failure") is _plain_traceback:
            del vars(item)["repr_failure"]
        if call.excinfo is not None:
            self._judge(report, call.excinfo.value, (str(item.path), (item.location[1] or 0) + 1))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if self._is_outermost and (report.when == "call" or not report.passed):
            session.emit(
                "test",
                name=report.nodeid,
                outcome="expected to fail" if hasattr(report, "wasxfail") else report.outcome,
                fault=getattr(report, "devlint_fault", None),
                limit=getattr(report, "devlint_limit", None),
            )

    def _begin(self) -> None:
        self._log.seek(0, os.SEEK_END)
        self._events.clear()
        self._allocations = _allocations()

    def _is_repeat(self, error: BaseException) -> bool:
        record = errors.describe(error)
        if "operands" not in record:
            return False
        places = record["at"], record["operands"][0]["at"]
        self._seen[places] += 1
        return self._seen[places] > 1

    def _logged(self, kind: str) -> list[Record]:
        return [event for event in self._events if event["event"] == kind]

    def _judge(self, report: Any, error: BaseException, place: tuple[str, int]) -> None:
        if isinstance(error, session.NotSupported):
            report.devlint_limit = categories.missing_feature(str(error))
        if not report.failed:
            return
        lines = self._log.readlines()
        self._events += [json.loads(line) for line in lines if line[:1] + line[-2:] == b"{}\n"]
        own = errors.describe(error)
        fault = self._fault(own)
        limit = self._limit(error, own, is_explained=fault is not None)
        if limit is not None:
            report.devlint_limit, reason = limit, session.refusal_text(limit)
        elif fault is not None:
            report.devlint_fault = fault
            return
        elif self._is_lifting and (_allocations() > self._allocations or "cuda" in own["message"]):
            report.devlint_limit = "failing when lifted, through no fault of the project"
            reason = f"cannot be lifted to a GPU: {own['message'].splitlines()[0]}"
        else:
            return
        report.outcome, report.longrepr = "skipped", (*place, f"Skipped: {reason}")

    def _fault(self, own: Record) -> Record | None:
        """The device error behind a failure, in this process or in one that the test started."""
        raised = self._logged("raised")
        last_words = [event for event in raised if event.get("is_last_words")]
        for record in (own, *self._logged("error"), *last_words):
            if "operands" not in record:
                record = errors.explanation(raised, record["message"]) or record
            category = categories.categorise(record["message"])
            is_passed_on = categories.is_echo(record["message"])
            if category == "exception" or is_passed_on or not record["at"]:
                continue
            is_bad_device = category in ("invalid-ordinal", "invalid-device")
            is_own = is_bad_device and not layout.is_test_code(record["at"][0])
            if not self._is_lifting or is_own or record.get("is_projects_own"):
                return record
        return None

    def _limit(self, error: BaseException, own: Record, *, is_explained: bool) -> str | None:
        found = [event["feature"] for event in self._logged("unsupported")]
        if session.current.backend != "virtual":
            return found[0] if found else None
        messages = [own["message"], *(event["message"] for event in self._logged("error"))]
        found += filter(None, map(categories.missing_feature, messages))
        if not is_explained and not _COMPARES_DEVICES.search(own["message"]):
            files = [
                frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)
            ]
            outside = [name for name in files if not name.startswith(session.AGENT_FOLDER)]
            if outside and _COMPILER.search(outside[-1]):
                found.append("torch's compiler and exporters")
            found += [event["feature"] for event in self._logged("approximated")]
        return found[0] if found else None


def _plain_traceback(failure: Any, style: object = None) -> str:
    """Pytest's own takes far longer than most tests, and one bug may fail hundreds."""
    frames = traceback.extract_tb(failure.tb)
    own = traceback.format_list([each for each in frames if session.is_user_file(each.filename)])
    return "".join([*traceback.format_exception_only(failure.value), *own])


def _allocations() -> int:
    driver = sys.modules.get(f"{__package__}.virtual.driver")
    return sum(memory.allocations for memory in driver.memory.values()) if driver else 0


def install() -> None:
    """Join each pytest session of this process."""

    def register(original: Callable[..., None], plugins: Any, *args: Any, **kwargs: Any) -> None:
        original(plugins, *args, **kwargs)
        plugins.register(Suite(), NAME)

    wrap(pytest.PytestPluginManager, "__init__", register)
