"""Loads the agent into a new interpreter. Run as a program, it is the supervisor or a rank."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
AGENT = "_devlint_agent"
OLDEST_PYTHON = (3, 10)


def load_agent() -> None:
    spec = importlib.util.spec_from_file_location(
        AGENT, os.path.join(os.path.dirname(HERE), "__init__.py")
    )
    assert spec is not None
    sys.modules.setdefault(AGENT, importlib.util.module_from_spec(spec))


def run_shadowed_sitecustomize() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Python 3.10 or newer is needed")
    if sys.path[0] == HERE:
        del sys.path[0]
    load_agent()
    if sys.argv[1] == "rank":
        importlib.import_module(AGENT + ".startup").run_rank(sys.argv[2:])
    else:
        importlib.import_module(AGENT + ".server").main()
elif __name__ == "sitecustomize":
    run_shadowed_sitecustomize()
    if "DEVLINT_RUN" in os.environ and sys.version_info >= OLDEST_PYTHON:
        load_agent()
        importlib.import_module(AGENT + ".startup").join_run()
