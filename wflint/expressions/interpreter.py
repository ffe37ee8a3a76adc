"""Evaluates JavaScript expressions as far as they are known. Nothing is executed."""

from collections.abc import Callable
from json import loads

from wflint.expressions.access import ANY, boolean_from, fields_of, member, number_from, overlay
from wflint.expressions.builtins import global_value
from wflint.expressions.convert import is_nullish, join, to_string, to_text, truth
from wflint.expressions.machine import ENTRIES_PER_FUEL, Machine, Object, Thrown, Variables
from wflint.expressions.methods import call_method, invoke
from wflint.expressions.operators import (
    EQUALITIES,
    ORDERINGS,
    add,
    arithmetic,
    binary,
    is_numeric,
    type_of,
)
from wflint.expressions.patterns import Pattern
from wflint.expressions.syntax import Tree
from wflint.expressions.values import (
    UNDEFINED,
    Choice,
    Repeat,
    Unknown,
    Value,
    concat,
    either,
)
from wflint.quantity import ONE, exactly


def evaluate(machine: Machine, scope: Variables, tree: Tree) -> Value:
    kind = tree[0]
    return tree[1] if kind == "constant" else _EVALUATORS[kind](machine, scope, tree)


def _name(machine: Machine, scope: Variables, tree: Tree) -> Value:
    holder = scope.holder(tree[1])
    return holder.values[tree[1]] if holder else global_value(machine, tree[1])


def _receiver(machine: Machine, scope: Variables, tree: Tree) -> Value:
    """The object of a member expression; UNDEFINED when an optional chain has ended."""
    value = evaluate(machine, scope, tree[1])
    if value is not None and value is not UNDEFINED:
        return value
    while tree[0] in ("member", "call"):
        if tree[0] == "member" and tree[3]:
            return UNDEFINED
        tree = tree[1]
    raise Thrown


def _member(machine: Machine, scope: Variables, tree: Tree) -> Value:
    value, key = _receiver(machine, scope, tree), evaluate(machine, scope, tree[2])
    if key == "length":
        machine.has_measured = True
    return value.get(key) if isinstance(value, Object) else member(value, key)


def _list(machine: Machine, scope: Variables, trees: list[Tree]) -> list[Value]:
    values: list[Value] = []
    for tree in trees:
        if tree[0] == "spread":
            spread = machine.elements(evaluate(machine, scope, tree[1]))
            machine.burn(len(spread) // ENTRIES_PER_FUEL)
            values += spread
        else:
            values.append(evaluate(machine, scope, tree))
    return values


def _call(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, callee, arguments = tree
    if callee[0] != "member":
        return invoke(machine, evaluate(machine, scope, callee), _list(machine, scope, arguments))
    receiver = _receiver(machine, scope, callee)
    if receiver is UNDEFINED:
        return UNDEFINED
    return call_method(
        machine, receiver, evaluate(machine, scope, callee[2]), _list(machine, scope, arguments)
    )


def _object(machine: Machine, scope: Variables, tree: Tree) -> Value:
    record: dict[str, Value] = {}
    for key, field in tree[1]:
        value = evaluate(machine, scope, field)
        if key is None:
            overlay(record, value)
        elif type(name := to_text(evaluate(machine, scope, key))) is str:
            record[name] = value
        else:
            record[ANY] = Repeat(ONE, value)
    return machine.fresh(record)


def _sampled(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, size, samples = tree
    each = exactly(size / len(samples))
    return [Repeat(each, value) for value in _list(machine, scope, samples)]


def _template(machine: Machine, scope: Variables, tree: Tree) -> Value:
    return join([to_string(evaluate(machine, scope, part)) for part in tree[1]], "")


def _sum(machine: Machine, scope: Variables, tree: Tree) -> Value:
    result = evaluate(machine, scope, tree[1][0])
    for term in tree[1][1:]:
        result = add(result, evaluate(machine, scope, term))
    return result


def _binary(machine: Machine, scope: Variables, tree: Tree) -> Value:
    symbol, left, right = tree[1], evaluate(machine, scope, tree[2]), evaluate(machine, scope, tree[3])
    compared = machine.environment.meter.compared
    if compared is not None and (symbol in ORDERINGS or symbol in EQUALITIES):
        compared.append((left, right))
    return binary(symbol, left, right)


def _logical(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, symbol, left, right = tree
    return _short_circuit(machine, scope, symbol, evaluate(machine, scope, left), right)


def _short_circuit(machine: Machine, scope: Variables, symbol: str, left: Value, right: Tree) -> Value:
    kept, settled = [], True
    for option in left.options if type(left) is Choice else (left,):
        verdict = _settles(symbol, option)
        settled = settled and verdict is True
        if verdict is not False:
            kept.append(option)
    if settled:
        return left
    if not kept:
        return evaluate(machine, scope, right)
    other = machine.attempt(lambda: evaluate(machine, scope, right))
    # When `a && b` stops at `a`, all that is known of `a` is that it is falsy.
    return either([other, False] if symbol == "&&" else [*kept, other])


def _settles(symbol: str, left: Value) -> bool | None:
    if symbol == "??":
        return None if type(left) is Unknown and left.shape == "any" else not is_nullish(left)
    verdict = truth(left)
    return verdict if verdict is None else verdict == (symbol == "||")


def _ternary(machine: Machine, scope: Variables, tree: Tree) -> Value:
    verdict = truth(evaluate(machine, scope, tree[1]))
    if verdict is not None:
        return evaluate(machine, scope, tree[2 if verdict else 3])
    first = machine.attempt(lambda: evaluate(machine, scope, tree[2]))
    return either([first, machine.attempt(lambda: evaluate(machine, scope, tree[3]))])


def _unary(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, symbol, operand = tree
    if symbol == "delete":
        if operand[0] == "member" and type(record := _receiver(machine, scope, operand)) is dict:
            key = to_text(evaluate(machine, scope, operand[2]))
            if type(key) is str and machine.weight_for(record) is ONE:
                record.pop(key, None)
        return True
    value = evaluate(machine, scope, operand)
    if symbol == "!":
        verdict = truth(value)
        return boolean_from(value) if verdict is None else not verdict
    if symbol == "typeof":
        return type_of(value)
    return UNDEFINED if symbol == "void" else arithmetic(symbol, 0, value)


def _function(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, parameters, body = tree
    follow = machine.run_body if body[0] == "block" else evaluate
    entered: list[int] = []  # how many regions were open, for each call under way

    def function(*arguments: Value) -> Value:
        machine.burn()
        if entered and len(machine.regions) > entered[-1]:  # run-time data decides how deep it goes
            return machine.unknown(*arguments)
        entered.append(len(machine.regions))
        try:
            inner = Variables({}, scope, len(machine.regions))
            bind(machine, inner, ("array", parameters), list(arguments), inner)
            return follow(machine, inner, body)
        finally:
            entered.pop()

    return function


def bind(
    machine: Machine, scope: Variables, target: Tree, value: Value, declare_in: Variables | None
) -> None:
    """Give a value to a name, a field or a destructuring pattern."""
    kind = target[0]
    if kind == "name":
        if declare_in is not None:
            declare_in.values[target[1]] = value
        elif (holder := scope.holder(target[1])) is None:
            machine.globals[target[1]] = value
        elif holder.depth < len(machine.regions):
            holder.values[target[1]] = either([value, holder.values[target[1]]])
        else:
            holder.values[target[1]] = value
    elif kind == "member":
        _store(machine, scope, target, value)
    elif kind == "default":
        if value is UNDEFINED:
            value = evaluate(machine, scope, target[2])
        bind(machine, scope, target[1], value, declare_in)
    elif kind == "array":
        for index, slot in enumerate(target[1]):
            if slot[0] == "spread":
                bind(machine, scope, slot[1], machine.elements(value)[index:], declare_in)
            else:
                bind(machine, scope, slot, member(value, index), declare_in)
    elif kind == "object":
        taken = []
        for key, slot in target[1]:
            if key is None:
                part = {name: field for name, field in fields_of(value).items() if name not in taken}
            else:
                taken.append(evaluate(machine, scope, key))
                part = value.get(taken[-1]) if isinstance(value, Object) else member(value, taken[-1])
            bind(machine, scope, slot, part, declare_in)


def _store(machine: Machine, scope: Variables, target: Tree, value: Value) -> None:
    container, key = _receiver(machine, scope, target), evaluate(machine, scope, target[2])
    if type(container) is Unknown and target[1][0] in ("name", "member"):
        # An unknown becomes an object with one known field, in the place that held it.
        container = machine.fresh(fields_of(container))
        holder = scope.holder(target[1][1]) if target[1][0] == "name" else None
        bind(machine, scope, target[1], container, holder)
    machine.store(container, key, value)


def _assign(machine: Machine, scope: Variables, tree: Tree) -> Value:
    value = evaluate(machine, scope, tree[2])
    bind(machine, scope, tree[1], value, None)
    return value


def _update(machine: Machine, scope: Variables, tree: Tree) -> Value:
    _, symbol, target, operand, gives_old = tree
    old = evaluate(machine, scope, target)
    if symbol in ("&&", "||", "??"):
        new = _short_circuit(machine, scope, symbol, old, operand)
        bind(machine, scope, target, new, None)
        return new
    step = evaluate(machine, scope, operand)
    holder = scope.holder(target[1]) if target[0] == "name" else None
    if target[0] == "member":
        weight = machine.weight_for(_receiver(machine, scope, target))
    else:
        weight = machine.weight_since(holder.depth if holder else 0)
    if weight is ONE:
        new = binary(symbol, old, step)
    elif symbol == "+" and not is_numeric(old):
        new = concat([to_string(old), Repeat(weight, to_string(step))])
    else:
        new = number_from([step, old])
    bind(machine, scope, target, new, holder)
    return old if gives_old else new


def _unsupported(machine: Machine, scope: Variables, tree: Tree) -> Value:
    return machine.unknown()


_EVALUATORS: dict[str, Callable[[Machine, Variables, Tree], Value]] = {
    "name": _name,
    "member": _member,
    "call": _call,
    "object": _object,
    "array": lambda machine, scope, tree: machine.fresh(_list(machine, scope, tree[1])),
    "json": lambda machine, scope, tree: loads(tree[1]),
    "sampled": _sampled,
    "regex": lambda machine, scope, tree: Pattern(tree[1], tree[2]),
    "template": _template,
    "sum": _sum,
    "binary": _binary,
    "logical": _logical,
    "ternary": _ternary,
    "unary": _unary,
    "function": _function,
    "sequence": lambda machine, scope, tree: _list(machine, scope, tree[1])[-1],
    "assign": _assign,
    "update": _update,
    "spread": _unsupported,
    "unsupported": _unsupported,
}
