import pytest

from devlint import lint_paths
from tests.rules.programs import write


@pytest.fixture
def errors(tmp_path):
    """Lints a project of these files, and gives the file and the code of each error."""

    def lint(files):
        write(tmp_path, {"pyproject.toml": "", **files})
        found = (each for each in lint_paths([tmp_path]) if each.severity == "error")
        return [(each.path.relative_to(tmp_path).as_posix(), each.code) for each in found]

    return lint
