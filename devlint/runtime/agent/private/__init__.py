"""Keeps what a run writes to the protected folders from reaching them."""
