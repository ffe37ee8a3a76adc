"""Finds the method that a call means, by the kind of its receiver."""

from math import ceil, floor, isfinite, nextafter

from wflint.expressions.access import boolean_from, member, number_from
from wflint.expressions.convert import is_nullish, is_number, stringify, tidy, to_text
from wflint.expressions.lists import LIST_METHODS
from wflint.expressions.machine import ENTRIES_PER_FUEL, Machine, Object
from wflint.expressions.operators import binary
from wflint.expressions.patterns import Pattern, groups
from wflint.expressions.strings import string_method, whole
from wflint.expressions.values import (
    ABSTRACT,
    REST,
    UNDEFINED,
    Choice,
    Clipped,
    Unknown,
    Value,
    either,
)

# On an unknown receiver these could be a string's; they are followed as such.
_AMBIGUOUS = frozenset(("slice", "includes", "indexOf", "at", "isEmpty", "isNotEmpty", "keys", "values"))
_CHANGING = frozenset(("push", "unshift"))


def invoke(machine: Machine, function: Value, arguments: list[Value]) -> Value:
    return function(*arguments) if callable(function) else machine.unknown(*arguments)


def call_method(machine: Machine, receiver: Value, name: Value, arguments: list[Value]) -> Value:
    kind = type(receiver)
    if type(name) is not str:
        return machine.unknown(*arguments)
    if isinstance(receiver, Pattern):
        return _pattern_method(machine, receiver, name, arguments)
    if isinstance(receiver, Object):
        return invoke(machine, receiver.get(name), arguments)
    if name == "toJsonString":
        return stringify(receiver)
    if name in ("toString", "valueOf"):
        return to_text(receiver)
    if kind is Unknown and receiver.shape == "time":
        return receiver
    if kind is Choice and (name not in LIST_METHODS or name in _AMBIGUOUS or name in _CHANGING):
        options = [option for option in receiver.options if not is_nullish(option)]
        return either([call_method(machine, it, name, arguments) for it in options] or [UNDEFINED])
    if name in LIST_METHODS and (
        kind is list or (kind in (Unknown, Choice, Clipped) and name not in _AMBIGUOUS)
    ):
        values = machine.elements(receiver)
        machine.burn(0 if name in _CHANGING else len(values) // ENTRIES_PER_FUEL)
        return machine.fresh_unless(receiver, LIST_METHODS[name](machine, values, arguments))
    if kind is dict:
        return _record_method(machine, receiver, name, arguments)
    if is_number(receiver):
        return _number_method(receiver, name, arguments)
    if kind is str or kind in ABSTRACT:
        return string_method(machine, receiver, name, arguments)
    return machine.unknown(receiver, *arguments)


def _record_method(machine: Machine, record: dict[str, Value], name: str, arguments: list[Value]) -> Value:
    if name in record:
        return invoke(machine, record[name], arguments)
    if name in ("hasOwnProperty", "hasField") and arguments:
        return binary("in", arguments[0], record)
    if name in ("keys", "values"):
        return machine.column(record, int(name == "values"))
    if name in ("isEmpty", "isNotEmpty"):
        return boolean_from(record) if list(record) == [REST] else bool(record) == (name == "isNotEmpty")
    return machine.unknown(record)


def _number_method(number: float, name: str, arguments: list[Value]) -> Value:
    digits = min(20, max(0, whole(member(arguments, 0))))
    if not isfinite(number):
        return to_text(number)
    if name == "toFixed":
        return f"{nextafter(number, number * 2):.{digits}f}"  # a half rounds away from zero
    if name in ("toLocaleString", "format"):
        return f"{tidy(round(number, 3)):,}"
    results = {
        "round": tidy(round(number + 1e-12, digits)),
        "floor": floor(number),
        "ceil": ceil(number),
        "abs": abs(number),
        "isEven": number % 2 == 0,
        "isOdd": number % 2 == 1,
    }
    return results.get(name, number_from(None))


def _pattern_method(machine: Machine, pattern: Pattern, name: str, arguments: list[Value]) -> Value:
    text = to_text(member(arguments, 0))
    if type(text) is not str:
        return boolean_from(text) if name == "test" else string_method(machine, text, "match", [pattern])
    if name == "test":
        return bool(pattern.matches(text))
    found = pattern.matches(text, start=pattern.position)
    if "g" in pattern.flags:
        pattern.position = found[0].end() if found else 0
    return groups(found[0]) if found else None
