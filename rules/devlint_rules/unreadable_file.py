from devlint.rulekit import Rule

RULE = Rule(
    code="GPU901",
    name="unreadable-file",
    summary="A file cannot be read, decoded, parsed or analysed",
    explanation="""\
devlint could not check this file, so it may hide any other finding. The message names the cause:
no permission to read, bytes that do not fit the declared encoding, a syntax error, a notebook that
is not valid JSON, a file past the limits on size and nesting, or a fault in devlint itself. The
other files are still checked.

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
