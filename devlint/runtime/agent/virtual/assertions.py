"""`torch.testing.assert_close`, where a result on the wrong device shows without being used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from torch import Tensor

from ..patching import when_imported, wrap
from . import faults, lifting, tags


def _compare(original: Callable[..., None], pair: Any, actual: Tensor, expected: Tensor) -> None:
    if pair.check_device and tags.gpu_of(actual) != tags.gpu_of(expected):
        if lifting.is_on():
            pair.check_device = False
        else:
            places = f"{actual.device} != {expected.device}"
            faults.differ(
                actual, expected, f"The values for attribute 'device' do not match: {places}"
            )
    original(pair, actual, expected)


def install() -> None:
    when_imported(
        "torch.testing._comparison",
        lambda module: wrap(module.TensorLikePair, "_compare_attributes", _compare),
    )
