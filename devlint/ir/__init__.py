"""Turns libcst's nodes into terms with guards, one body at a time."""
