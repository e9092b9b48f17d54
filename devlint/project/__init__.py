"""Imports, names, classes and callees."""
