"""Bytes to text and back: encodings, limits, suppression comments and notebooks."""
