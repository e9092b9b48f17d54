import textwrap

import pytest

from devlint.runtime.scenario import Scenario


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
