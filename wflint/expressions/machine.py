"""The state of one evaluation: variables, and how often the current statement runs.

Code under a run-time condition, or in a loop over a list of unknown length, is evaluated once, inside a
region that says how often it would run. What it changes outside that region is weighted accordingly.
"""

from collections.abc import Callable
from math import inf

from wflint.expressions.access import ANY, field_of, fields_of, number_from
from wflint.expressions.convert import TooMuchWork, to_text
from wflint.expressions.environment import Environment
from wflint.expressions.syntax import LONG_LIST, Tree
from wflint.expressions.values import (
    ABSTRACT,
    REST,
    UNDEFINED,
    Choice,
    Clipped,
    Repeat,
    Unknown,
    Value,
    either,
    entries,
    is_fixed,
    length,
    likeliest,
    repeated,
)
from wflint.quantity import ONE, Quantity, derive

PERHAPS = Quantity(0, 1, 1)  # what follows a guard: it usually runs
_OF_AN_EVENT = Quantity(0, 1, 10)  # the messages or files of one chat event
_NESTED_LENGTHS = (None, Quantity(0, 3, 10), Quantity(0, 1, 3))
_FUEL_PER_EVALUATION = 20_000  # a loop's pass or a call burns one
ENTRIES_PER_FUEL = 50  # and so does copying or scanning this many entries of a list

Function = Callable[..., Value]


class Thrown(Exception):
    """The code is certain to throw."""


class Object:
    """A built-in object that is not plain data."""

    def get(self, key: Value) -> Value:
        return UNDEFINED

    def values(self) -> list[Value]:
        """What iterating over it gives."""
        return []


class Variables:
    __slots__ = ("depth", "outer", "values")

    def __init__(self, values: dict[str, Value], outer: "Variables | None", depth: int) -> None:
        self.values = values
        self.outer = outer
        self.depth = depth  # of regions, when the block began

    def holder(self, name: str) -> "Variables | None":
        scope: Variables | None = self
        while scope is not None and name not in scope.values:
            scope = scope.outer
        return scope


class Machine:
    def __init__(
        self, environment: Environment, run_body: Callable[["Machine", Variables, Tree], Value], is_code: bool
    ) -> None:
        self.environment = environment
        self.run_body = run_body  # statements hold expressions, whose functions hold statements again
        self.is_code = is_code  # a Code node may change the data that it is handed
        self.regions: list[Quantity] = []
        self.doubts = 0  # how often run-time data has had a say
        self.has_measured = False
        self.spins = 0  # passes of `for` and `while` loops
        self.returned: list[Value] = []  # what the current function may have returned so far
        self.pushes: list[tuple[list[Value], int]] = []
        self.globals: dict[str, Value] = {}
        self._born: dict[int, tuple[int, Value]] = {}  # by id: the open regions when it was made
        self._filled: dict[int, list[Value]] = {}
        self._fuel = _FUEL_PER_EVALUATION

    def burn(self, fuel: int = 1) -> None:
        meter = self.environment.meter
        self._fuel -= fuel
        meter.fuel -= fuel
        if self._fuel < 0 or meter.fuel < 0:
            raise TooMuchWork

    def unknown(self, *sources: Value) -> Value:
        """The result of something that wflint cannot follow: about as large as what went in."""
        for source in sources:
            if isinstance(source, ABSTRACT):
                return source
        node = self.environment.node_name
        for source in sources:
            if source and isinstance(source, str | dict | list):
                return Unknown(node, size=self.environment.size(source))
        return Unknown(node, "field-tokens")

    def assumed_length(self) -> Quantity:
        """Of a run-time list. One that lies within the entries of another is shorter."""
        depth = sum(times.high > 1 for times in self.regions)
        return self.environment.assume("items", _NESTED_LENGTHS[min(depth, 2)])

    def share(self) -> Quantity:
        return self.environment.assume("branch-share").as_share()

    def enter(self, times: Quantity, subject: Value = None) -> None:
        """Open a region. `subject` stands for each of the repeated values, so changes to it are certain."""
        self.doubts += 1
        self.regions.append(times)
        if type(subject) is dict:
            self.fresh(subject)
            self.fresh(subject.get("json"))

    def attempt(
        self, action: Callable[[], Value], times: Quantity = PERHAPS, failure: Value = UNDEFINED
    ) -> Value:
        """Follow code that may not run, so that it is not certain to throw either."""
        self.enter(times)
        try:
            return action()
        except Thrown:
            return failure
        finally:
            self.regions.pop()

    def region(self, times: Quantity, subject: Value = None) -> "Machine":
        """For a `with` statement."""
        self.enter(times, subject)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.regions.pop()

    def each(self, values: list[Value], visit: Callable[[Value, Value], Value]) -> list[Value]:
        """What `visit(value, index)` gives for each entry of a list."""
        results: list[Value] = []
        index: Value = 0
        for value in list(values):
            self.burn()
            if type(value) is Repeat:
                index = number_from(value)
                with self.region(value.times, value.value):
                    results.append(Repeat(value.times, visit(value.value, index)))
            else:
                results.append(visit(value, index))
                index = index + 1 if type(index) is int else index
        return results

    def fresh(self, container: Value) -> Value:
        if self.regions:
            self._born[id(container)] = (len(self.regions), container)
        return container

    def fresh_unless(self, receiver: Value, result: Value) -> Value:
        """For the result of a method, which is a new list unless it is the receiver itself."""
        return self.fresh(result) if type(result) is list and result is not receiver else result

    def weight_since(self, depth: int) -> Quantity:
        weight = ONE
        for times in self.regions[depth:]:
            weight = weight.times(times)
        return weight

    def weight_for(self, container: Value) -> Quantity:
        """How often the current statement runs for each such list or object."""
        return self.weight_since(self._born.get(id(container), (0,))[0]) if self.regions else ONE

    def push(self, values: list[Value], value: Value) -> None:
        weight = self.weight_for(values)
        if weight is not ONE:
            self.pushes.append((values, len(values)))
        values.append(repeated(weight, value))

    def exclude(self, start: int, middle: int) -> None:
        """Two arms of one condition each pushed one entry: that is one entry, not two."""
        if (middle - start, len(self.pushes) - middle) != (1, 1):
            return
        (values, index), (other, later) = self.pushes[start:]
        if values is other and later == index + 1 == len(values) - 1:
            (first, one), (second, another) = entries(values[index:])
            high = max(first.high, second.high)
            times = derive(0, min(high, first.expected + second.expected), high, first, second)
            values[index:] = [Repeat(times, either([one, another]))]
            self.pushes.pop()

    def store(self, container: Value, key: Value, value: Value) -> None:
        """As `container[key] = value`."""
        if type(container) is Choice:
            for option in container.options:
                self.store(option, key, value)
        elif type(container) is dict:
            name, weight = to_text(key), self.weight_for(container)
            if type(name) is not str:
                earlier = container.get(ANY)
                container[ANY] = Repeat(weight, either([value, earlier.value]) if earlier else value)
            else:
                container[name] = value if weight is ONE else either([value, container.get(name, UNDEFINED)])
        elif type(container) is list:
            self._store_entry(container, key, value)

    def _store_entry(self, values: list[Value], key: Value, value: Value) -> None:
        certain = self.weight_for(values) is ONE
        if type(key) is int and 0 <= key < len(values):
            [(times, old)] = entries([values[key]])
            values[key] = value if certain and times is ONE else repeated(times, either([value, old]))
        elif type(key) is int and 0 <= key <= len(values) + LONG_LIST:
            if (gap := key - len(values)) and is_fixed(values):
                self.burn(gap // ENTRIES_PER_FUEL)
                values += [UNDEFINED] * gap
            self.push(values, value)
        elif key == "length" and type(value) is int and value >= 0:
            self.burn(len(values) // ENTRIES_PER_FUEL)
            values[:] = first_of(values, value) if certain else [repeated(PERHAPS, it) for it in values]
        elif isinstance(key, ABSTRACT) and (not values or id(values) in self._filled):
            # A run-time index fills a list that began empty. In any other, it replaces an entry.
            self._filled[id(values)] = values
            self.push(values, value)

    def elements(self, value: Value) -> list[Value]:
        """A value as a list; an unknown one gets an assumed length."""
        if type(value) is list:
            return value
        kind = type(value)
        if kind is Choice:
            return longest([self.elements(option) for option in value.options])
        if kind is Clipped:
            return first_of(self.elements(value.text), value.characters)
        if kind in ABSTRACT:
            of_one_event = kind is Unknown and value.sized_by == "chat-tokens"
            count = self.environment.assume("items", _OF_AN_EVENT) if of_one_event else self.assumed_length()
            if kind is not Unknown or value.size:
                return [self.pieces_of(value, count)]
            entry = field_of(value, 0)
            sized_by = value.sized_by if value.sized_by in ("field-tokens", "chat-tokens") else "row-tokens"
            return [Repeat(count, entry._replace(sized_by=sized_by, path=()))]
        if kind is str:
            self.burn(len(value) // ENTRIES_PER_FUEL)
            return list(value)
        return value.values() if isinstance(value, Object) else []

    def pairs(self, value: Value) -> list[Value]:
        """As `Object.entries`."""
        name = Unknown(self.environment.node_name, "field-tokens", shape="text")
        pairs: list[Value] = []
        for key, field in fields_of(likeliest(value)).items():
            if key == REST:
                field = self.pieces_of(field, self.assumed_length())
            pairs.append(Repeat(field.times, [name, field.value]) if key in (ANY, REST) else [key, field])
        return sorted(pairs, key=_numeric_rank)

    def column(self, value: Value, index: int) -> list[Value]:
        """An object's keys (0) or values (1)."""
        return [repeated(times, pair[index]) for times, pair in entries(self.pairs(value))]

    def pieces_of(self, whole: Value, count: Quantity) -> Repeat:
        """So many pieces that together are as large as the whole."""
        size = self.environment.size(whole)
        expected = size.expected / max(1, count.expected)
        each = derive(0, expected, max(expected, size.high / max(1, count.high)), size)
        source = whole if type(whole) is Unknown else Unknown(self.environment.node_name)
        return Repeat(count, Unknown(source.node, source.sized_by, size=each))


def longest(lists: list[list[Value]]) -> list[Value]:
    """One of several lists, as one list that is as short as the shortest and as long as the longest."""
    lengths = [length(values) for values in lists]
    best = max(range(len(lists)), key=lambda index: lengths[index].expected)
    own = lengths[best]
    low, high = min(size.low for size in lengths), max(size.high for size in lengths)
    if (low, high) == (own.low, own.high) or not own.high:
        return lists[best]
    stretch = Quantity(low / own.low if own.low else 0, 1, high / own.high if high > own.high else 1)
    return [repeated(stretch, value) for value in lists[best]]


def first_of(values: list[Value], most: float) -> list[Value]:
    """At most so many entries of a list."""
    kept: list[Value] = []
    for index, value in enumerate(values):
        if len(kept) >= most:
            break
        if type(value) is Repeat:
            rest = values[index:]
            size = length(rest)
            cut = size.at_most(most - len(kept))
            if cut is size:
                return kept + rest
            for times, entry in entries(rest):
                share = times.expected / size.expected if size.expected else 1 / len(rest)
                kept.append(Repeat(cut.scaled(share), entry))
            break
        kept.append(value)
    return kept


def _numeric_rank(pair: Value) -> float:
    """JavaScript lists the keys that are whole numbers first, in order."""
    name = pair[0] if type(pair) is list else None
    return int(name) if type(name) is str and name.isascii() and name.isdigit() and len(name) < 10 else inf
