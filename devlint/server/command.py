"""`devlint server`."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from devlint.settings import UsageError

_HOW_TO_INSTALL = """\
`devlint server` needs the extra `server`. Install it with one of:
  {python} -m pip install ".[server]"    (in a clone of devlint)
  {python} -m pip install "devlint[server] @ git+<the git URL of devlint>"\
"""


def serve(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="devlint server",
        description="Serve an editor over the Language Server Protocol. The editor starts this.",
    )
    parser.add_argument(
        "--stdio", action="store_true", help="use standard input and output (the only way)"
    )
    if os.path.isdir("server"):
        print("devlint: to check the folder `server`, run `devlint check server`", file=sys.stderr)
    parser.parse_args(argv)
    if importlib.util.find_spec("pygls") is None:
        raise UsageError(_HOW_TO_INSTALL.format(python=sys.executable))

    from devlint.server.protocol import new_server
    from devlint.server.worker import Worker

    # A new Python imports from its working folder, where a project may have its own `signal.py`.
    os.chdir(sys.prefix)
    with tempfile.TemporaryDirectory(prefix="devlint-") as scratch, Worker() as worker:
        new_server(worker, Path(scratch)).start_io()
    return 0
