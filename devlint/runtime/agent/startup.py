"""Turns a process into a watched one, and runs a script in it as `python SCRIPT` would."""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from . import errors, session, sources
from .patching import when_imported

BOOT_FOLDER = os.path.join(session.AGENT_FOLDER, "boot")
_prepared = False


def prepare_torch(backend: str) -> None:
    """The patches that do not depend on the scenario, so that a warm supervisor can share them."""
    global _prepared
    if not _prepared:
        _prepared = True
        importlib.import_module(".ranks", __package__).install()
        if backend == "virtual":
            importlib.import_module(".virtual.install", __package__).install()


def _watch() -> None:
    session.begin()
    sources.install()
    errors.watch_threads_and_children()
    if session.current.protected:
        importlib.import_module(".private.moves", __package__).install()
    if session.current.stand_in:
        importlib.import_module(".private.writes", __package__).install()
    if session.current.backend == "cuda":
        importlib.import_module(".real", __package__).install()
    when_imported("torch", lambda _torch: prepare_torch(session.current.backend))


def join_run() -> None:
    """Called as an interpreter that the script started comes up."""
    program = sys.argv[0]
    _watch()
    errors.watch_subprocess()
    if os.path.isfile(program) and sources.is_project_file(program):
        session.emit("module", path=session.users_path(program))
        if session.users_path(program) in session.current.overlay:
            # Python reads its main file from C, out of the overlay's reach.
            options = sys.orig_argv[1 : -len(sys.argv)]
            runner = f"from {__package__}.startup import run_script as r; r()"
            os.execv(sys.executable, [sys.executable, *options, "-c", runner, *sys.argv])


def run_rank(arguments: list[str]) -> None:
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [BOOT_FOLDER, os.environ.get("PYTHONPATH")])
    )
    sys.path.insert(0, "")
    sys.argv[1:] = arguments
    _watch()
    run_script()


def run_script() -> None:
    """Run `sys.argv[1:]`, in place of the first entry of `sys.path`."""
    del sys.argv[0]
    path = os.path.abspath(sys.argv[0])
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    main = ModuleType("__main__")
    vars(main).update(
        __file__=path,
        __builtins__=builtins,
        __cached__=None,
        __loader__=SourceFileLoader("__main__", path),
    )
    sys.modules["__main__"] = main
    try:
        exec(sources.compile_file(path), vars(main))
    except session.NotSupported:
        sys.exit(1)
    except Exception as error:
        errors.record(error)
        errors.print_without_agent_frames(error)
        sys.exit(1)
