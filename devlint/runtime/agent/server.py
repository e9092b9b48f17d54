"""Answers the launcher's requests, one JSON line each way, by forking processes."""

from __future__ import annotations

import atexit
import ctypes
import gc
import importlib
import importlib.metadata
import importlib.util
import json
import os
import platform
import sys
import tempfile
import threading
from typing import Any

from . import session, startup, supervisor
from .private import launch


def _describe_python() -> dict[str, Any]:
    torch = None
    if importlib.util.find_spec("torch") is not None:
        try:
            torch = importlib.metadata.version("torch")
        except importlib.metadata.PackageNotFoundError:
            torch = "unknown"
    return {"python": platform.python_version(), "torch": torch}


def _describe_gpus() -> dict[str, Any]:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {"gpus": []}  # Saves importing torch on a host without a driver.
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:  # CUDA must never start in the process that ranks are forked from.
        try:
            answer = importlib.import_module(".real", __package__).describe_gpus()
        except BaseException as error:
            answer = {"gpus": [], "problem": f"{type(error).__name__}: {error}"}
        os.write(writer, json.dumps(answer).encode())
        os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return dict(json.loads(text)) if text else {"gpus": [], "problem": "asking CUDA crashed"}


def _preload(backend: str) -> dict[str, Any]:
    try:
        importlib.import_module("torch")
        startup.prepare_torch(backend)
        if backend == "virtual":
            # Optimizers and DDP import this on first use. It may query the driver, and only
            # a virtual one can be made to forget that.
            importlib.import_module("torch._dynamo")
            importlib.import_module(".virtual.driver", __package__).forget_queries()
    except (Exception, session.NotSupported) as error:
        return {"problem": f"{type(error).__name__}: {error}"}
    gc.freeze()
    return {}


def _run_warm(arguments: list[str]) -> None:
    """Run a rank in a fork of a preloaded process, without the slow teardown of torch."""
    sys.modules["torch"].default_generator.seed()
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    tempfile.tempdir = None  # It remembers the supervisor's TMPDIR.
    status = 0
    try:
        startup.run_rank(arguments)
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code
        elif request.code is not None:
            print(request.code, file=sys.stderr)
            status = 1
    vars(threading)["_shutdown"]()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main() -> None:
    requests, replies = (int(descriptor) for descriptor in sys.argv[1:3])
    supervisor.adopt_orphans()
    with open(requests, "rb") as incoming:
        for line in incoming:
            request = json.loads(line)
            reply: dict[str, Any]
            if request["do"] == "describe-python":
                reply = _describe_python()
            elif request["do"] == "describe-gpus":
                reply = _describe_gpus()
            elif request["do"] == "find-missing":
                names = request["packages"]
                reply = {"missing": [n for n in names if importlib.util.find_spec(n) is None]}
            elif request["do"] == "preload":
                reply = _preload(request["backend"])
            elif request["do"] == "run":
                run = launch.run if request["protection"] else supervisor.run
                result = run(request, stop=requests)
                if result is None:
                    break
                reply = result
            else:  # A request to stop that came just after the run had ended.
                continue
            try:
                with open(replies, "wb", closefd=False) as outgoing:
                    outgoing.write(json.dumps(reply).encode() + b"\n")
            except BrokenPipeError:
                return
        else:
            os._exit(0)
    # From here on, this is a rank.
    os.close(replies)
    if request["new_interpreter"]:
        program = os.path.join(startup.BOOT_FOLDER, "sitecustomize.py")
        os.execv(sys.executable, [sys.executable, program, "rank", *request["arguments"]])
    _run_warm(request["arguments"])
