"""Everything a rule may use. Rules import this module and nothing else of devlint."""

from devlint.catalogue import Rule

__all__ = ["Rule"]
