"""What each call does with the devices of its arguments. `notation` says how to read a row."""

from __future__ import annotations

from devlint.torch_api.signatures import layers, libraries, operators

FUNCTIONS = operators.FUNCTIONS | layers.FUNCTIONS | libraries.FUNCTIONS
"""By dotted name."""
METHODS = operators.METHODS
"""A tensor's, by their own name."""
