"""Picks the subcommand, and keeps tracebacks from reaching the user."""

from __future__ import annotations

import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from devlint.cli.terminal import complain, discard_output
from devlint.settings import UsageError

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        discard_output(sys.stdout)
        return 1
    except (UsageError, OSError) as problem:
        complain(str(problem))
    except Exception as fault:
        from devlint.findings import internal_error

        complain(str(internal_error(fault)))
    return 2


def run_and_exit() -> NoReturn:
    """The console script."""
    # Syntax trees are large and long-lived, and the engine collects when it drops them.
    gc.set_threshold(2_500_000, 3, 3)
    status = main()
    # Freeing the trees one by one would take a sixth of the run.
    gc.freeze()
    sys.exit(status)


def _dispatch(argv: list[str]) -> int:
    # Each command imports only what it needs: start-up is most of a run on a few files.
    match argv:
        case ["run", *rest]:
            from devlint.runtime.commands import run

            return run(rest)
        case ["verify", *rest]:
            from devlint.runtime.commands import verify

            return verify(rest)
        case ["rule", *rest]:
            from devlint.cli.rule import explain

            return explain(rest)
        case ["server", *rest]:
            from devlint.server.command import serve

            return serve(rest)
        case ["check", *rest] | [*rest]:
            from devlint.cli.check import check

            return check(rest)
