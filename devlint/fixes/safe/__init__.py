"""The closed list of safe fixes: one file for each form, with its argument and its proof.

A safe fix changes nothing in any run that worked, except that a run which asked for a device and
was ignored now gets it. Each function here gives its `SafeForm` if the preconditions are proven
from the file and its imports, and None otherwise. Whatever no function here proves is unsafe.
"""

from devlint.fixes.safe.beside_operand import (
    assigned_move,
    forwarded_device,
    made_beside_operand,
    moved_at_operation,
    moved_before_accumulating,
    staged_for_nccl,
)
from devlint.fixes.safe.cast_before_move import cast_first
from devlint.fixes.safe.chosen_device import sent_to_chosen, sent_to_flag, waits_for_chosen
from devlint.fixes.safe.cpu_before_numpy import copied_before_numpy
from devlint.fixes.safe.guarded_call import guarded_block, guarded_statement
from devlint.fixes.safe.load_onto_cpu import loaded_onto_cpu
from devlint.fixes.safe.local_rank import rank_made_local
from devlint.fixes.safe.obeyed_option import option_obeyed
from devlint.fixes.safe.refused_device import renumbered, respelt
from devlint.fixes.safe.set_device import device_set

__all__ = [
    "assigned_move",
    "cast_first",
    "copied_before_numpy",
    "device_set",
    "forwarded_device",
    "guarded_block",
    "guarded_statement",
    "loaded_onto_cpu",
    "made_beside_operand",
    "moved_at_operation",
    "moved_before_accumulating",
    "option_obeyed",
    "rank_made_local",
    "renumbered",
    "respelt",
    "sent_to_chosen",
    "sent_to_flag",
    "staged_for_nccl",
    "waits_for_chosen",
]
