"""Turns a process into a watched one, and runs a script in it as `python SCRIPT` would."""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from . import commands, errors, session, sources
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


def watch() -> None:
    session.begin()
    errors.watch_threads_and_children()
    if session.current.is_supervised:
        sources.install()
        when_imported("pytest", lambda _: importlib.import_module(".suite", __package__).install())
    if session.current.protected:
        importlib.import_module(".private.moves", __package__).install()
    if session.current.stand_in:
        importlib.import_module(".private.writes", __package__).install()
    if session.current.backend == "cuda":
        importlib.import_module(".real", __package__).install()
    when_imported("torch", lambda _torch: _prepare_torch_for_this_run())


def _prepare_torch_for_this_run() -> None:
    prepare_torch(session.current.backend)
    if session.current.has_mps:
        importlib.import_module(".virtual.mps", __package__).install()


def pass_on_to_children() -> None:
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [BOOT_FOLDER, os.environ.get("PYTHONPATH")])
    )


def join_run() -> None:
    """Called as an interpreter that the script started comes up."""
    program = sys.argv[0]
    watch()
    errors.watch_subprocess()
    if os.path.isfile(program) and sources.is_project_file(program):
        session.emit("module", path=session.users_path(program))
        if session.users_path(program) in session.current.overlay:
            # Python reads its main file from C, out of the overlay's reach.
            options = sys.orig_argv[1 : -len(sys.argv)]
            runner = f"from {__package__}.startup import run_script as r; r()"
            os.execv(sys.executable, [sys.executable, *options, "-c", runner, *sys.argv])


def run_rank(arguments: list[str]) -> None:
    """`arguments` start with a script's absolute path, with `-m` or with `--exec`."""
    pass_on_to_children()
    if arguments[0] == "--exec":
        session.begin()
        commands.execute(arguments[1:], BOOT_FOLDER)
    sys.path.insert(0, "")
    sys.argv[1:] = arguments
    watch()
    if arguments[0] == "-m":
        _run_module()
    else:
        run_script()


def run_script() -> None:
    """Run `sys.argv[1:]`, in place of the first entry of `sys.path`."""
    del sys.argv[0]
    path = os.path.abspath(sys.argv[0])
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    loader = SourceFileLoader("__main__", path)
    main = _new_main(__file__=path, __cached__=None, __loader__=loader)
    _run_to_the_end(lambda: exec(sources.compile_file(path), main))


def _run_module() -> None:
    name = sys.argv[2]
    sys.argv[:3] = ["-m"]
    sys.path[0] = os.getcwd()
    runpy: Any = importlib.import_module("runpy")
    _new_main()
    try:
        _run_to_the_end(lambda: runpy._run_module_as_main(name))  # What `python -m` calls.
    except SystemExit as request:
        if isinstance(request.__context__, runpy._Error):
            session.emit("cannot-run", cause=f"-m {name}: {request.__context__}")
        raise


def _new_main(**names: object) -> dict[str, Any]:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(names, __builtins__=builtins)
    return vars(main)


def _run_to_the_end(program: Callable[[], None]) -> None:
    try:
        program()
    except session.NotSupported:
        sys.exit(1)
    except SystemExit as request:
        errors.record(request)
        raise
    except Exception as error:
        errors.record(error)
        errors.print_without_agent_frames(error)
        sys.exit(1)
