"""ATen's operators, by the name of the call."""

from __future__ import annotations

from typing import Any

import torch


def overloads(name: str) -> list[Any]:
    """Those of the ATen operator with this name, if there is one."""
    packet = getattr(torch.ops.aten, name, None) if name and not name.startswith("__") else None
    return [getattr(packet, each) for each in packet.overloads()] if callable(packet) else []
