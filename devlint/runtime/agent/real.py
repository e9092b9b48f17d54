"""The cuda back end: watches real GPUs through primary contexts and allocator statistics.

No torch call is intercepted. The driver is polled between lines of user code, which attributes
even a context that C++ opened; from a thread, for a line that never returns; and at the end.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import errors, session
from .patching import require, when_imported, wrap

_POLL_EVERY_LINE_FOR = 50_000
"""After this many lines, tracing ends and only the thread polls, to spare long loops."""
_BACKGROUND_SECONDS = 0.25


def describe_gpus() -> dict[str, Any]:
    """Start CUDA in this process, and say what it finds."""
    import torch

    if not torch.cuda.is_available():
        return {"gpus": []}
    torch.cuda.get_device_name(0)  # Only after initialisation is the count the driver's own.
    mask = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    gpus = []
    for index in range(torch.cuda.device_count()):
        properties = torch.cuda.get_device_properties(index)
        name = mask[index].strip() if index < len(mask) else ""
        gpus.append(
            {"id": name or str(index), "uuid": str(properties.uuid), "model": properties.name}
        )
    computes = (torch.arange(4, device="cuda") * 2).tolist() == [0, 2, 4, 6]
    return {"gpus": gpus, "computes": computes, "driver": _driver_version()}


def _driver_version() -> str | None:
    command = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    with contextlib.suppress(OSError, subprocess.SubprocessError, IndexError):
        return subprocess.check_output(command, text=True, timeout=30).split()[0]
    return None


class _Watcher:
    def __init__(self) -> None:
        self.torch: Any = None
        self.uses: dict[int, str] = {}
        self.lines = 0
        self.forked = False
        self.finished = False
        self.polling = False
        self.lock = threading.RLock()
        self.thread = threading.local()

    def attach(self, torch: Any) -> None:
        require(torch._C, "_cuda_hasPrimaryContext", "_cuda_getDeviceCount", "_cuda_memoryStats")
        require(torch.cuda, "_initialized", "_is_in_bad_fork")
        self.torch = torch

    def after_fork(self) -> None:
        self.forked = True
        self.polling = False
        self.lock = threading.RLock()

    def trace_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        return self.trace_line if session.is_user_file(frame.f_code.co_filename) else None

    def trace_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and isinstance(argument[1], (RuntimeError, TypeError)):
            errors.caught(argument[1].with_traceback(argument[2]))
        if self.torch is not None and self.torch.cuda._initialized:
            self.lines += 1
            self.poll(getattr(self.thread, "line", None))
            if not self.polling:
                self.polling = True
                _thread.start_new_thread(self.poll_in_background, ())
            if self.lines > _POLL_EVERY_LINE_FOR:
                sys.settrace(None)
        if event == "return":
            self.thread.line = session.user_line(frame.f_back) if frame.f_back else None
        else:
            self.thread.line = (frame.f_code.co_filename, frame.f_lineno)
        return self.trace_line

    def poll_in_background(self) -> None:
        main = threading.main_thread().ident or 0
        while True:
            time.sleep(_BACKGROUND_SECONDS)
            with self.lock:
                if self.finished:
                    return
                frame = sys._current_frames().get(main)
                self.poll(frame and session.user_line(frame), mid_line=True)
                del frame  # It holds the script's tensors.

    def finish(self) -> None:
        with self.lock:
            self.finished = True
        # C++ can open a context without Python's initialisation. A forked child is spared that
        # check, which would start the driver in every DataLoader worker.
        if self.torch is not None and (self.torch.cuda._initialized or not self.forked):
            self.poll(None)

    def poll(self, line: tuple[str, int] | None, *, mid_line: bool = False) -> None:
        with self.lock:
            if self.torch is None or self.torch.cuda._is_in_bad_fork():
                return
            try:
                self._compare(line, mid_line)
            except Exception as error:  # It must not surface in the script as the script's own.
                session.emit("unsupported", feature=f"watching the driver ({error})", at=line)
                self.torch = None

    def _compare(self, line: tuple[str, int] | None, mid_line: bool) -> None:
        count = self.torch._C._cuda_getDeviceCount()
        now = {ordinal: use for ordinal in range(count) if (use := self._use(ordinal))}
        # Torch's first copy between two GPUs may open a context on all the others, one by one.
        may_be_peer = list(now.values()).count("tensors") > 1
        for ordinal, use in now.items():
            doubtful = use == "context" and may_be_peer
            if self.uses.get(ordinal) != use and not (doubtful and mid_line):
                self.uses[ordinal] = use
                self._log(ordinal, "peer" if doubtful and len(now) == count else use, line)

    def _use(self, ordinal: int) -> str | None:
        known = self.uses.get(ordinal)
        if known == "tensors":
            return known
        if known is None and not self.torch._C._cuda_hasPrimaryContext(ordinal):
            return None
        try:
            allocations = self.torch._C._cuda_memoryStats(ordinal)["allocation"]["all"]["allocated"]
        except RuntimeError:  # The allocator has not started.
            allocations = 0
        return "tensors" if allocations else "context"

    def _log(self, ordinal: int, use: str, line: tuple[str, int] | None) -> None:
        gpu = self._number_on_node(ordinal)
        if gpu is not None:
            session.emit("touch", gpu=gpu, ordinal=ordinal, use=use, at=line)
        elif use != "peer":
            feature = "a real GPU outside the scenario, reached by resetting CUDA_VISIBLE_DEVICES"
            session.emit("unsupported", feature=feature, at=line)

    def _number_on_node(self, ordinal: int) -> int | None:
        gpus = session.current.real_gpus
        if self.torch.cuda._initialized:
            # The public function would also freeze the script's `device_count()`.
            uuid = str(self.torch.cuda._get_device_properties(ordinal).uuid)
            matches = [number for number, gpu in enumerate(gpus) if gpu["uuid"] == uuid]
            if len(matches) < 2:
                return matches[0] if matches else None
        ids = [gpu["id"] for gpu in gpus]
        mask = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(ids)).replace(" ", "").split(",")
        return ids.index(mask[ordinal]) if ordinal < len(mask) and mask[ordinal] in ids else None


def install() -> None:
    watcher = _Watcher()

    def bootstrap(original: Callable[..., int], *args: Any, **kwargs: Any) -> int:
        try:
            return original(*args, **kwargs)
        finally:  # A multiprocessing child ends without running `atexit`.
            watcher.finish()

    when_imported("torch", watcher.attach)
    when_imported("multiprocessing.process", lambda m: wrap(m.BaseProcess, "_bootstrap", bootstrap))
    os.register_at_fork(after_in_child=watcher.after_fork)
    atexit.register(watcher.finish)
    threading.settrace(watcher.trace_call)
    sys.settrace(watcher.trace_call)
