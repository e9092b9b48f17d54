"""What a call or an operator does with devices. The only reader of `torch_api.signatures`."""

from devlint.devices.operations.conversions import cpu_inputs, gives_no_tensor, numpy_inputs
from devlint.devices.operations.dimensions import factory_dimensions
from devlint.devices.operations.operands import Operands, is_anothers_method, operands_of

__all__ = [
    "Operands",
    "cpu_inputs",
    "factory_dimensions",
    "gives_no_tensor",
    "is_anothers_method",
    "numpy_inputs",
    "operands_of",
]
