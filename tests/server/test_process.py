"""Starting, and surviving the analysis."""

import asyncio
import os
import sys
import time

import pytest

from devlint.findings import UnreadableSource
from devlint.main import main
from devlint.server.worker import Worker

from .editor import Editor
from .programs import BUGGY


def test_without_pygls_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["server"]) == 2
    assert 'pip install ".[server]"' in capsys.readouterr().err


def test_the_modules_of_the_project_are_not_imported(tmp_path, write):
    for name in ("signal", "pickle", "multiprocessing"):
        write(f"{name}.py", "raise SystemExit('imported')")
    # As for the installed command, the server's own path lacks the working folder.
    start = "import sys; sys.path.remove(''); from devlint.main import main; sys.exit(main())"
    editor = Editor(tmp_path, command=(sys.executable, "-c", start))
    assert editor.codes(editor.open(write("a.py", BUGGY))) == ["GPU102"]
    assert editor.quit() == (0, "")


def test_an_analysis_that_is_stopped_becomes_a_finding(tmp_path, write):
    start = (
        "import sys, devlint.main, devlint.server.worker as worker;"
        "worker._PATIENCE_SECONDS = 0; sys.exit(devlint.main.main())"
    )
    editor = Editor(tmp_path, command=(sys.executable, "-c", start))
    (found,) = editor.diagnostics(editor.open(write("a.py", BUGGY * 500)))
    assert (found.code, "was stopped" in found.message) == ("GPU901", True)
    assert editor.quit() == (0, "")


def test_the_worker_ends_when_the_server_is_killed(tmp_path, write, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    editor = Editor(tmp_path)
    assert editor.codes(editor.open(write("a.py", BUGGY))) == ["GPU102"]
    editor.process.kill()
    assert editor.outcome()[1] == ""


def _identify(workspace):
    return os.getpid()


def _die(workspace):
    os._exit(139)


def _hang(workspace):
    time.sleep(3600)


def _raise(workspace):
    raise KeyError


@pytest.mark.parametrize(
    ("method", "cause", "is_replaced"),
    [(_die, "died", True), (_hang, "was stopped", True), (_raise, "internal error", False)],
)
def test_the_next_call_works_after_a_failure(method, cause, is_replaced):
    with Worker() as worker:
        before = asyncio.run(worker.call(_identify))
        worker.patience = 0.1 if method is _hang else 600
        with pytest.raises(UnreadableSource, match=cause):
            asyncio.run(worker.call(method))
        worker.patience = 600
        assert (asyncio.run(worker.call(_identify)) != before) is is_replaced


def test_a_folder_of_that_name_gets_a_hint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "pygls", None)
    (tmp_path / "server").mkdir()
    assert main(["server"]) == 2
    assert "`devlint check server`" in capsys.readouterr().err
