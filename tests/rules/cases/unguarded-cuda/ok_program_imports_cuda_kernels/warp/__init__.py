from ._warp import bend

__all__ = ["bend"]
