"""Finds and fixes device-handling bugs in PyTorch code."""
