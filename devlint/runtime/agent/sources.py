"""Logs which project files are loaded, and substitutes their rewritten text in memory.

The files keep their names, so `__file__` and the data that lies beside them work as before.
"""

from __future__ import annotations

import ast
import importlib.util
import linecache
import os
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import session
from .patching import when_imported, wrap


def is_project_file(path: str) -> bool:
    real = session.users_path(session.source_path(path))
    inside = real.startswith(os.path.join(session.current.project, ""))
    return inside and path.endswith(".py") and session.is_user_file(real)


def _read(path: str) -> bytes:
    real = session.users_path(session.source_path(path))
    session.emit("module", path=real)
    with open(session.current.overlay.get(real, path), "rb") as file:
        source = file.read()
    if real in session.current.overlay:
        lines = importlib.util.decode_source(source).splitlines(keepends=True)
        linecache.cache[path] = (len(source), None, lines, path)
    return source


def compile_file(path: str) -> CodeType:
    """Compile without the bytecode cache, which must never hold rewritten code."""
    return compile(_read(path), path, "exec", dont_inherit=True)


def _watch_test_modules(rewrite: Any) -> None:
    """pytest loads these by itself, to rewrite their assertions."""

    def execute(original: Callable[..., None], hook: Any, module: Any) -> None:
        path = module.__spec__.origin
        source = _read(path) if is_project_file(path) else b""
        if session.users_path(path) not in session.current.overlay:
            return original(hook, module)
        tree = ast.parse(source, path)
        rewrite.rewrite_asserts(tree, source, path, hook.config)
        return exec(compile(tree, path, "exec", dont_inherit=True), vars(module))

    wrap(rewrite.AssertionRewritingHook, "exec_module", execute)


def install() -> None:
    def get_code(original: Callable[..., Any], loader: SourceFileLoader, name: str) -> Any:
        if is_project_file(loader.path):
            return compile_file(loader.path)
        return original(loader, name)

    # A spawned child loads the main script through runpy. The path is the last argument, and
    # before Python 3.12 it is also returned.
    def code_from_file(original: Callable[..., Any], *args: str) -> Any:
        path = args[-1]
        if path != session.current.script and not is_project_file(path):
            return original(*args)
        code = compile_file(path)
        return (code, path) if isinstance(original(*args), tuple) else code

    wrap(SourceFileLoader, "get_code", get_code)
    when_imported("runpy", lambda runpy: wrap(runpy, "_get_code_from_file", code_from_file))
    when_imported("_pytest.assertion.rewrite", _watch_test_modules)
