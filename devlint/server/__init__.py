"""`devlint server`: findings, fixes and devices in an editor."""
