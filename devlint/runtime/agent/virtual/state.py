"""What each thread is in the middle of."""

from __future__ import annotations

import threading

import torch


class _State(threading.local):
    in_backward = False
    in_python_call = False
    """Whether the function mode is handling a call, and so will tag the result itself."""
    in_subclass = False
    """Whether a tensor subclass's `__torch_dispatch__` is running."""
    destination: torch.device | None = None
    """The device that the present call was asked for, and that C++ was told is the CPU."""


state = _State()
