"""Every fix that a rule can offer. Each gives None where it has nothing sensible to write."""

from devlint.fixes.conditions import call_it, compare_its_type, compare_with_cuda, compare_with_none
from devlint.fixes.forwarding import pass_device, use_device_parameter
from devlint.fixes.guards import guard_call, name_the_device, use_device_of
from devlint.fixes.loads import add_map_location, load_onto_parameter
from devlint.fixes.mismatches import (
    assign_result,
    copy_for_numpy,
    copy_to_the_cpu,
    move_to_the_other,
    stage_for_collective,
)
from devlint.fixes.moves import make_beside_the_other
from devlint.fixes.one_binding import use_device_in_scope
from devlint.fixes.options import obey_option
from devlint.fixes.port import port
from devlint.fixes.precision import avoid_float64, use_device_type
from devlint.fixes.ranks import insert_set_device, set_device_earlier, use_local_rank
from devlint.fixes.registration import move_before_wrapping, register_buffer, register_layers
from devlint.fixes.retarget import use_chosen_device
from devlint.fixes.spelling import name_non_blocking, renumber, respell, strip_prefix
from devlint.fixes.training import move_first, use_global_rank

__all__ = [
    "add_map_location",
    "assign_result",
    "avoid_float64",
    "call_it",
    "compare_its_type",
    "compare_with_cuda",
    "compare_with_none",
    "copy_for_numpy",
    "copy_to_the_cpu",
    "guard_call",
    "insert_set_device",
    "load_onto_parameter",
    "make_beside_the_other",
    "move_before_wrapping",
    "move_first",
    "move_to_the_other",
    "name_non_blocking",
    "name_the_device",
    "obey_option",
    "pass_device",
    "port",
    "register_buffer",
    "register_layers",
    "renumber",
    "respell",
    "set_device_earlier",
    "stage_for_collective",
    "strip_prefix",
    "use_chosen_device",
    "use_device_in_scope",
    "use_device_of",
    "use_device_parameter",
    "use_device_type",
    "use_global_rank",
    "use_local_rank",
]
