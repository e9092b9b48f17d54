"""Validates fixes and back ends by execution. Needs torch, but not libcst."""
