import importlib.util

import pytest

from devlint.runtime.runner import Runner


@pytest.fixture(scope="session")
def needs_torch():
    if importlib.util.find_spec("torch") is None:
        pytest.skip("torch is not installed")


@pytest.fixture(scope="session")
def virtual(needs_torch):
    """A runner that forks each process from one that has already imported torch."""
    with Runner("virtual", warm=True) as runner:
        yield runner
