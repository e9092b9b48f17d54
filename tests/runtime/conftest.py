import importlib.util
import textwrap

import pytest

from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario


@pytest.fixture(scope="session")
def needs_torch():
    if importlib.util.find_spec("torch") is None:
        pytest.skip("torch is not installed")


@pytest.fixture(scope="session")
def virtual(needs_torch):
    """A runner that forks each process from one that has already imported torch."""
    with Runner("virtual", warm=True) as runner:
        yield runner


@pytest.fixture
def write(tmp_path):
    def write(source, name="script.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n"))
        return path

    return write


@pytest.fixture
def observe(virtual, write, tmp_path):
    """Run source text on virtual GPUs; the keywords are those of `Scenario`."""

    def observe(source, **scenario):
        return virtual.run(write(source), Scenario(**{"timeout": 60, **scenario}), cwd=tmp_path)

    return observe
