"""The code that lives inside the user's interpreter.

That interpreter need not have devlint, so this package is loaded by path under the name
`_devlint_agent`. It imports only the standard library, torch and, relatively, itself.
"""
