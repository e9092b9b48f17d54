import subprocess
import sys

import pytest
from lsprotocol import types

from .editor import Editor
from .programs import BUGGY


def accept_findings(folder):
    command = [sys.executable, "-m", "devlint", "--write-baseline", "--no-cache"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ('ignore = ["GPU1"]', "a.py"),
        ('exclude = ["old"]', "old/a.py"),
        ('per-file-ignores = {"a.py" = ["bare-cuda"]}', "a.py"),
        ("", ".ipynb_checkpoints/a.py"),
        ("", "../site-packages/a.py"),
    ],
)
def test_what_the_settings_hide(editor, write, settings, name):
    write("project/devlint.toml", settings)
    uri = editor.open(write(f"project/{name}", BUGGY).resolve())
    assert (editor.codes(uri), editor.actions(uri, "return")) == ([], [])


def test_an_editor_that_can_watch_files_is_asked_to(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    assert editor.codes(uri) == ["GPU102"]
    (registration,) = editor.registrations
    assert {"globPattern": "**/devlint.toml"} in registration.register_options["watchers"]
    editor.notice(write("devlint.toml", 'ignore = ["GPU102"]'))
    assert editor.comes_to_show(uri, [])


def test_settings_and_baselines_are_reloaded_for_an_editor_that_cannot_watch(tmp_path, write):
    editor = Editor(tmp_path, types.ClientCapabilities())
    uri = editor.open(write("src/a.py", BUGGY))
    assert editor.codes(uri) == ["GPU102"]
    settings = write("pyproject.toml", '[tool.devlint]\nignore = ["GPU102"]')
    assert editor.comes_to_show(uri, [])
    write("known.txt", "")
    write("pyproject.toml", '[tool.devlint]\nbaseline = "known.txt"')
    assert editor.comes_to_show(uri, ["GPU102"])
    accept_findings(tmp_path)
    assert editor.comes_to_show(uri, [])
    settings.unlink()
    assert editor.comes_to_show(uri, ["GPU102"])
    assert (editor.registrations, editor.quit()) == ([], (0, ""))


def test_bad_settings_give_one_message_and_the_last_good_ones_stay(editor, write):
    write("devlint.toml", 'per-file-ignores = {"quiet*.py" = ["GPU102"]}')
    quiet, loud = editor.open(write("quiet.py", BUGGY)), editor.open(write("loud.py", BUGGY))
    assert (editor.codes(quiet), editor.codes(loud)) == ([], ["GPU102"])

    settings = write("devlint.toml", 'ignoer = ["GPU102"]')
    for uri in (quiet, loud):
        editor.type(uri, "predict", "infer")
    assert (editor.codes(quiet), editor.codes(loud)) == ([], ["GPU102"])
    assert editor.codes(editor.open(write("deep/quiet_too.py", BUGGY))) == []
    assert editor.actions(loud, only=["source.fixAll"]) == []
    assert editor.messages == [
        f"devlint: {settings}: unknown key 'ignoer'; did you mean 'ignore'? "
        "(using the last valid settings until this is mended)"
    ]

    editor.messages.clear()
    write("devlint.toml", "")
    assert editor.comes_to_show(quiet, ["GPU102"])
    assert len(editor.actions(loud, only=["source.fixAll"])) == 1


def test_settings_that_were_never_good_give_way_to_the_defaults(editor, write):
    write("devlint.toml", "ignore = [")
    assert editor.codes(editor.open(write("a.py", BUGGY))) == ["GPU102"]
    assert "not valid TOML" in editor.messages.pop()


def test_a_fault_that_comes_back_is_told_again(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    for settings in ("", "select = 1", "", "select = 1"):
        write("devlint.toml", settings)
        editor.type(uri, "\n", "\n\n")
        editor.diagnostics(uri)
    assert editor.messages.pop() == editor.messages.pop()


def test_a_broken_baseline_still_accepts_what_it_did(editor, write, tmp_path):
    write("devlint.toml", 'baseline = "known.json"')
    path = write("a.py", BUGGY)
    accept_findings(tmp_path)
    uri = editor.open(path)
    assert editor.codes(uri) == []
    write("known.json", "{\n<<<<<<< HEAD\n")
    editor.type(uri, "def ", BUGGY.replace("predict", "other") + "def ")
    assert editor.codes(uri) == ["GPU102"]
    assert "merge conflict" in editor.messages.pop()
