"""Terms for tests that ask the analysis directly."""

import textwrap
from pathlib import Path

from devlint.driver.engine import Analyser
from devlint.project.files import ProjectFiles
from devlint.settings import Settings

IMPORTS = """
import einops, math, matplotlib, numpy, sklearn, torch
import matplotlib.pyplot as plt
import numpy as np
import torch.nn.functional as F
from torch import nn
"""


def module_of(text, root=Path("/nowhere")):
    project = Analyser(ProjectFiles(root), Settings())._project
    return project.open(root / "program.py", textwrap.dedent(text))


def runs_of(bodies, parameters="x, y, z, n, rest"):
    """Each body as a function of its own."""
    text = "".join(
        f"def body_{number}({parameters}):\n{textwrap.indent(body, '    ')}\n"
        for number, body in enumerate(bodies)
    )
    module = module_of(IMPORTS + text)
    assert module.run
    return [function.run for function in module.functions]


def term_of(source):
    """The expression that ends some statements, parted by `; `."""
    *before, last = source.split("; ")
    (run,) = runs_of(["\n".join([*before, f"return {last}"])])
    return run.returns[0]
