"""The rules of devlint, one to a file. They are discovered, never listed."""
