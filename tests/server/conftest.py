import importlib.util

import pytest

if importlib.util.find_spec("pygls") is None:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def _shared_editor(tmp_path_factory):
    from .editor import Editor

    editor = Editor(tmp_path_factory.mktemp("root"))
    yield editor
    assert editor.quit() == (0, "")


@pytest.fixture
def editor(_shared_editor):
    """One server for most tests, as it takes seconds to start. Each has a project of its own."""
    yield _shared_editor
    _shared_editor.close_all()
    unexpected = list(_shared_editor.messages)
    _shared_editor.messages.clear()
    assert unexpected == []


@pytest.fixture
def write(tmp_path):
    """Writes a file of an otherwise empty project."""
    (tmp_path / "setup.cfg").touch()

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write
