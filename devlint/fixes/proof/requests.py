"""Which options certainly ask for a device, so that a run which sets one may be given it."""

from __future__ import annotations

from devlint.devices.conditions import Topic, topics
from devlint.devices.devices import PER_RANK, Where, devices
from devlint.devices.options import Option, holder_of, is_configuration, option_at
from devlint.fixes.proof.aliases import arguments
from devlint.ir.terms import Call, Const, Name, Param, Term, written_parts
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, is_none, leaves
from devlint.torch_api import cuda
from devlint.torch_api.words import ANY_COUNT_WORDS, Meaning, words


def is_a_request(option: Option) -> bool:
    """A device or a count asks, also by its default, and so does an opt-out switch that is set."""
    if _is_overwritten(option) or not all(
        _passes_a_request(given, option) for given in _given_for(option.term)
    ):
        return False
    default = constant(option.default)
    if option.meaning is Meaning.COUNT:
        # "0 for all GPUs" turns the polarity round, and a count per worker is not this process's.
        is_plain = not option.help_words & ANY_COUNT_WORDS and "per" not in words(option.name)
        is_plain = is_plain and not _falls_back_on_every_gpu(option)
        return is_plain and option.type in ("int", "") and not (option.is_flag and not option.type)
    if option.meaning not in (Meaning.USE_GPU, Meaning.USE_CPU):
        return option.meaning in (Meaning.DEVICE, Meaning.INDEX)
    if isinstance(option.term, Call) and option.is_flag:
        action = option.term.argument(None, "action")
        if option.term.argument(None, "type") or option.term.run.module.code_has("set_defaults"):
            return False  # `type=bool` takes "False" for true.
        default = constant(action) == "store_false" if option.default is None else default
    elif option.default is None:
        return (option.type == "bool" and not option.optional) or bool(_given_for(option.term))
    return option.type == "bool" and default is (option.meaning is Meaning.USE_GPU)


def _falls_back_on_every_gpu(count: Option) -> bool:
    return any(
        last_name(part) == count.name
        for call in count.term.run.module.calls("device_count")
        if api(call) in cuda.DEVICE_COUNT
        for guard in call.guards
        for part in written_parts(guard.test)
    )


def _is_overwritten(option: Option) -> bool:
    """Whether the file works out a value of its own, so that the user's means something else."""
    return any(
        last_name(store.target) == option.name
        and _is_where_it_is_kept(store.target, option)
        and not all(last_name(leaf) == option.name for leaf in leaves(store.value))
        and store.value is not option.default
        for run in option.term.run.module.runs(option.name)
        for store in run.stores
    )


def _is_where_it_is_kept(target: Term, option: Option) -> bool:
    if isinstance(target, Name):
        return isinstance(option.term, Param) and target.run is option.term.run
    return is_configuration(holder_of(target)) or (
        not option.is_flag and option.meaning is not Meaning.DEVICE
    )


def _given_for(term: Term) -> list[Term]:
    calls = arguments(term) if isinstance(term, Param) else None
    return [leaf for _, given in calls or () for leaf in leaves(given) if leaf is not term]


def _passes_a_request(given: Term, parameter: Option) -> bool:
    """An opt-in flag that is merely absent asks for nothing, also once it is handed on."""
    option = option_at(given)
    if option is None:
        is_a_switch = parameter.meaning in (Meaning.USE_GPU, Meaning.USE_CPU)
        return isinstance(constant(given), bool) if is_a_switch else not is_none(given)
    return isinstance(option.term, Param) or is_a_request(option)


def is_asked_for(device: Term) -> bool:
    """Whether a device is what an option or the launcher names, or is picked by such an option."""
    found = devices(device)
    tests = {guard.test for each in found for guard in each.guards if guard not in device.guards}
    asked = [
        option
        for test in tests
        if topics(test) & Topic.OPTION
        for leaf in leaves(test)
        for part in written_parts(leaf)
        for inner in leaves(part)
        if (option := option_at(inner))
    ]
    named = [each for each in found if not isinstance(each.source, Const) or each.option]
    return (
        bool(named or asked)
        and all(map(is_a_request, asked))
        and all(
            each.where in PER_RANK
            or (each.where is Where.OPTION and each.option is not None and each.option.picks_a_gpu)
            for each in named
        )
    )
