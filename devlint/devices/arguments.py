"""Putting a call's arguments in the place of the variables of its callee's summary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from devlint.devices.devices import ON_HOST, Device, Where, devices, gpus
from devlint.devices.inputs import asked_for_a_tensor, is_tested_as_no_tensor
from devlint.devices.options import holder_of, is_configuration
from devlint.devices.value import (
    Entry,
    Evaluate,
    Kind,
    Value,
    Values,
    are_tensors,
    contents,
    merged,
    part,
    unplaced,
)
from devlint.ir.terms import Call, Const, Guards, Name, Param, Term
from devlint.project.classes import lineage, owner_of, self_class
from devlint.project.logic import literal_truth, logical_truth
from devlint.project.resolve import Callee, callee, is_none, only


class Arguments:
    """What one call gives to the parameters of its callee, and of the constructor of its object."""

    def __init__(self, at: Term, hops: int, values: Evaluate) -> None:
        self.at = at
        self._hops = hops
        self._values = values
        self._given: dict[Term, Term | None] = {}
        """None where unpacked arguments may hold it."""
        self._omitted: dict[Term, Call] = {}
        self._instance: Term | None = None
        self._built_with: set[Term] = set()

    @classmethod
    def of_call(cls, call: Call, target: Callee, hops: int, values: Evaluate) -> Arguments:
        is_built = target.constructs or not target.instance
        found = (
            cls(call, hops, values)
            if is_built or not target.instance
            else cls.of_object(target.instance, call, hops, values)
        )
        found._bind(call, target)
        return found

    @classmethod
    def of_object(cls, instance: Term, at: Term, hops: int, values: Evaluate) -> Arguments:
        found = cls(at, hops, values)
        found._instance = instance
        built = {value.made_by for value in values(instance, hops) if value.device.source}
        call = built.pop() if len(built) == 1 else None
        if call and (target := callee(call)) and target.constructs:
            found._bind(call, target)
            found._built_with = set(found._given)
        return found

    def _bind(self, call: Call, target: Callee) -> None:
        offset = 1 if target.instance else 0
        for position, param in enumerate(list(target.function.run.params.values())[offset:]):
            assert isinstance(param, Param)
            given = call.argument(position, param.name)
            if given is None and not call.has_stars and param.default:
                given, self._omitted[param] = param.default, call
            self._given[param] = given

    def term_for(self, param: Term) -> Term | None:
        """The argument as the caller wrote it."""
        if self_class(param):
            return self._instance
        return None if param in self._omitted else self._given.get(param)

    def allow(self, guards: Guards) -> bool:
        """False if the arguments decide one of the callee's tests the other way."""
        return not any(logical_truth(g.test, self._truth) is (not g.holds) for g in guards)

    def _truth(self, test: Term) -> bool | None:
        given = self._given.get(only(asked_for_a_tensor(test), 0) or test)
        if given is not None and isinstance(test, Call):
            found = self._values(given, self._hops)
            if all(v.is_tensor or (v.device.may_be_gpu and not v.is_guess) for v in found):
                return True
            return False if not any(value.has_device for value in found) else None
        return literal_truth(test, self._literal)

    def _literal(self, term: Term | None) -> Term | None:
        leaf = only(term, 0)
        given = self._given.get(leaf) if leaf else None
        if given is None:
            return leaf if isinstance(leaf, Const) else None
        found = only(given, 0)
        is_there = not isinstance(found, Const) and are_tensors(self._values(given, self._hops))
        return _a_tensor(given, found) if is_there else found

    def put_into(self, found: Iterable[Value]) -> Values:
        return merged(
            each for value in found if self.allow(value.device.guards) for each in self._put(value)
        )

    def _put(self, value: Value) -> Iterator[Value]:
        if value.entries:
            entries = tuple(Entry(key, self.put_into(held)) for key, held in value.entries)
            value = replace(value, entries=entries)
        device = value.device
        if device.where is Where.OPTION and device.source not in self._given:
            is_foreign = self._is_foreign(device.source)
            yield value.on(Device(Where.UNKNOWN, self.at)) if is_foreign else value
        elif device.where is Where.SAME_AS and not isinstance(device.source, Param):
            yield value.on(Device(Where.UNKNOWN, self.at))
        elif not isinstance(device.source, Param) or device.where is Where.UNKNOWN:
            yield value
        elif device.where is Where.SAME_AS:
            yield from (each.under(device.guards) for each in self._follow(value))
        elif device.source in self._given and device.where is not Where.CPU:
            yield from (value.on(each.under(device.guards)) for each in self._named(device))
        else:
            yield value

    def _is_foreign(self, setting: Term) -> bool:
        """Whether a device is some other object's setting, of which this call shows nothing."""
        root: Term | None = setting
        while root and not isinstance(root, Name | Param):
            root = holder_of(root)
        param = only(root, 0)
        if not isinstance(param, Param):
            return False
        if param in self._built_with:
            return not is_configuration(self._given[param])
        return param not in self._given and not _is_in_scope(param, self.at)

    def _follow(self, value: Value) -> Iterator[Value]:
        """For a value that is wherever an input is."""
        param, unknown = value.device.source, Device(Where.UNKNOWN, self.at)
        given = self._instance if self_class(param) else self._given.get(param)
        if given is None:
            is_own = param not in self._given and _is_in_scope(param, self.at)
            yield value if is_own else value.on(unknown)
            return
        found = self._values(given, self._hops)
        if param in self._built_with:
            found = tuple(
                v
                if _is_usable(v.device, self.at) and not _goes_with_its_owner(v)
                else v.on(unknown)
                for v in found
            )
        for key in value.device.path:
            found = part(found, key, self.at)
        if value.is_input:
            if is_tested_as_no_tensor(param, value.device.guards):
                others = (each for each in found if not each.is_tensor)
                yield from (
                    replace(v.on(unknown), is_guess=True) if v.kind is Kind.MAYBE else v
                    for v in others
                )
            else:
                yield from (each.as_tensor() if value.is_tensor else each for each in found)
            return
        held = [each for each in contents(found) if each.has_device]
        for each in held:
            # A CPU tensor without dimensions may have been combined with another input.
            is_open = each.is_on_host and each.kind is not Kind.MODULE and not each.has_dimensions
            result = value.on(unknown if is_open and self._gives_more(param) else each.device)
            result = replace(result, made_by=result.made_by or _factory(each))
            yield result.as_tensor() if each.is_tensor and not value.is_guess else result
        if not held and not all(is_none(each.device.source) for each in found):
            yield unplaced(self.at, value.kind)

    def _gives_more(self, param: Term) -> bool:
        others = [given for other, given in self._given.items() if other is not param and given]
        return any(
            value.has_device and value.device.where not in ON_HOST
            for given in (*others, *filter(None, [self._instance]))
            for value in self._values(given, self._hops)
        )

    def _named(self, device: Device) -> Iterator[Device]:
        """For a device that a parameter names."""
        param, given = device.source, self._given[device.source]
        found = (gpus if device.is_gpu else devices)(given, self._hops) if given else ()
        call = self._omitted.get(param)
        for each in found or [Device(Where.UNKNOWN, self.at)]:
            if param in self._built_with and not _is_usable(each, self.at):
                each = Device(Where.UNKNOWN, self.at)
            elif each.where is Where.NONE:
                # `.to(None)` leaves a tensor where it is, and a factory takes the default device.
                each = Device(
                    Where.DEFAULT if device.is_for_new else Where.UNKNOWN, call or self.at
                )
            yield replace(each, omitted=(call, param)) if call else each


def _a_tensor(given: Term, found: Term | None) -> Term | None:
    """`literal_truth` knows that the result of a torch call is not None."""
    return found if isinstance(found, Call) else given


def _factory(value: Value) -> Call | None:
    return value.made_by if value.is_tensor else None


def _goes_with_its_owner(given: Value) -> bool:
    """A parameter that a constructor keeps is registered, and moves when the module does."""
    return given.kind is Kind.PARAMETER and given.is_on_host


def _is_usable(given: Device, at: Term) -> bool:
    return not isinstance(given.source, Param) or _is_in_scope(given.source, at)


def _is_in_scope(param: Term, at: Term) -> bool:
    """Whether it is an input of a function around `at`, or of the constructor of its class."""
    function = at.run.function
    while function and function is not param.run.function:
        function = function.outer
    mine, theirs = owner_of(at.run), owner_of(param.run)
    return function is not None or (mine is not None and theirs in lineage(mine))
