"""The `devlint` command."""
