"""A name is followed through star imports, but not through a whole library of them."""

import pytest

from devlint import lint_paths
from tests.rules.programs import write

MAIN = """\
import torch
from library import *

torch.ones(1).to(SECOND) + torch.ones(1).cuda()
"""


@pytest.mark.parametrize(
    ("stars", "home", "is_followed"),
    [(3, "part0", True), (3, "deeper", True), (70, "part0", True), (70, "deeper", False)],
)
def test_constant_behind_star_imports(tmp_path, stars, home, is_followed):
    files = {f"part{n}.py": "from deeper import *\n" for n in range(stars)}
    files |= {"deeper.py": "", f"{home}.py": 'SECOND = "cuda:1"\n'}
    files["library.py"] = "".join(f"from part{n} import *\n" for n in range(stars))
    write(tmp_path, {"pyproject.toml": "", "main.py": MAIN, **files})
    codes = [found.code for found in lint_paths([tmp_path / "main.py"])]
    assert codes == ["GPU102" if is_followed else "GPU103"]
