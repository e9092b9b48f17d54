from devlint.rulekit import Rule

RULE = Rule(
    code="GPU901",
    name="unreadable-file",
    summary="A file, or a part of one, cannot be read, decoded, parsed or analysed",
    explanation="""\
devlint could not check this code, so it may hide any other finding. The message names the cause:
no permission to read, bytes that do not fit the declared encoding, a syntax error, a notebook that
is not valid JSON, code past the limits on size, nesting and time, or a fault in devlint itself.

Where the message names a notebook's cell, a function or a statement, only that is left out, and the
rest of the file is checked and fixed. The other files are checked in any case.

A narrow `select` leaves this rule on, because silence would read as "clean". To pass over files
that are not meant to be Python, such as templates, `exclude` them or `ignore` this code.
""",
    bad="""\
import torch

print "no GPU" if not torch.cuda.is_available() else "GPU"
""",
    good="""\
import torch

print("no GPU" if not torch.cuda.is_available() else "GPU")
""",
    duty="unreadable-source",
)
