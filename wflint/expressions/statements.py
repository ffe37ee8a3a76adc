"""Follows JavaScript statements. Under a run-time condition, both arms are followed."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from math import ceil, isfinite

from wflint.assumptions import CHARACTERS_PER_TOKEN
from wflint.expressions.convert import TooMuchWork, is_number, truth
from wflint.expressions.interpreter import bind, evaluate
from wflint.expressions.machine import PERHAPS, Machine, Thrown, Variables
from wflint.expressions.operators import equals
from wflint.expressions.syntax import LONG_LIST, NOTHING, Tree
from wflint.expressions.values import UNDEFINED, Repeat, Unknown, Value, either
from wflint.quantity import Quantity, bound_by_bound, derive, exactly


class Jump(Enum):
    """How a statement ends, when not simply by going on."""

    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()
    MAY_RETURN = auto()
    MAY_BREAK = auto()
    MAY_CONTINUE = auto()


_UNCERTAIN = {Jump.RETURN: Jump.MAY_RETURN, Jump.BREAK: Jump.MAY_BREAK, Jump.CONTINUE: Jump.MAY_CONTINUE}
_BY_REACH = (Jump.MAY_RETURN, Jump.MAY_BREAK, Jump.MAY_CONTINUE)
_THROWS = object()
_SHORT_LOOP = 20  # passes that are followed one by one even over run-time data
_MOST_SPINS = 2500
_SHORTEST_CHUNK = 200  # characters; a smaller stride is through a list


def run_body(machine: Machine, scope: Variables, body: Tree) -> Value:
    """What a function, or a Code node, returns."""
    outer, machine.returned = machine.returned, []
    try:
        if _sequence(machine, scope, body[1]) is not Jump.RETURN:
            machine.returned.insert(0, UNDEFINED)
    except Thrown:
        if not machine.returned:
            raise
    finally:
        returned, machine.returned = machine.returned, outer
    return either(reversed(returned))  # early returns are guards, so the last is the likeliest


def _run(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    runner = _RUNNERS.get(tree[0])
    if runner:
        return runner(machine, scope, tree)
    evaluate(machine, scope, tree[1] if tree[0] == "evaluate" else tree)
    return None


def _inner(machine: Machine, scope: Variables) -> Variables:
    return Variables({}, scope, len(machine.regions))


def _weaker(*jumps: Jump | None) -> Jump | None:
    """The jump of code that ends in one of several ways."""
    if len(set(jumps)) == 1:
        return jumps[0]
    uncertain = {_UNCERTAIN.get(jump, jump) for jump in jumps if jump}
    return next(jump for jump in _BY_REACH if jump in uncertain)


def _sequence(machine: Machine, scope: Variables, statements: list[Tree]) -> Jump | None:
    for index, statement in enumerate(statements):
        start = len(machine.pushes)
        jump = _run(machine, scope, statement)
        if jump is None:
            continue
        if jump in _BY_REACH:
            middle = len(machine.pushes)
            # The block's own variables matter only to the rest of it, so for them the rest is certain.
            with machine.region(PERHAPS):
                later = _sequence(
                    machine,
                    Variables(scope.values, scope.outer, len(machine.regions)),
                    statements[index + 1 :],
                )
            if statement[0] == "if":
                machine.exclude(start, middle)
            return later if later is Jump.RETURN and jump is Jump.MAY_RETURN else _weaker(jump, later)
        return jump
    return None


def _declare(machine: Machine, scope: Variables, tree: Tree) -> None:
    _, names, is_var = tree
    for target, initial in names:
        value = evaluate(machine, scope, initial)
        bind(machine, scope, target, value, scope)
        if is_var and target[0] == "name":  # it outlives its block
            machine.globals[target[1]] = value


def _return(machine: Machine, scope: Variables, tree: Tree) -> Jump:
    value = evaluate(machine, scope, tree[1])
    machine.returned.append(value)
    return Jump.RETURN


class _LabelledJump(TooMuchWork):
    """Ends evaluation with an unknown when no label takes it."""


def _leave(machine: Machine, scope: Variables, tree: Tree) -> Jump:
    kind, label = tree
    if label and not machine.regions:
        raise _LabelledJump(label)
    return Jump.BREAK if kind == "break" or label else Jump.CONTINUE


def _labelled(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    try:
        return _run(machine, scope, tree[2])
    except _LabelledJump as jump:
        if jump.args[0] != tree[1]:
            raise
        return None


def _throw(machine: Machine, scope: Variables, tree: Tree) -> None:
    raise Thrown


def _if(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    verdict = truth(evaluate(machine, scope, tree[1]))
    arms = [tree[2], tree[3] if len(tree) > 3 else NOTHING]
    return _fork(machine, scope, arms) if verdict is None else _run(machine, scope, arms[not verdict])


def _fork(machine: Machine, scope: Variables, arms: list[Tree]) -> Jump | None:
    share = machine.share()
    other = derive(0, (1 - share.expected) / max(1, len(arms) - 1), 1, share)
    start, jumps = len(machine.pushes), []
    for index, arm in enumerate(arms):
        middle = len(machine.pushes)
        jump = machine.attempt(partial(_run, machine, scope, arm), other if index else share, _THROWS)
        machine.exclude(start, middle)
        if jump is not _THROWS:
            jumps.append(jump)
    if not jumps:
        raise Thrown
    return _weaker(*jumps)


def _switch(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    subject, cases = evaluate(machine, scope, tree[1]), tree[2]
    starts, verdict = [], None
    for index, (test, _) in enumerate(cases):
        verdict = False if test is None else equals(subject, evaluate(machine, scope, test))
        if verdict is not False:
            starts.append(index)
        if verdict:
            break
    if not verdict:
        starts.append(next((index for index, (test, _) in enumerate(cases) if test is None), len(cases)))
    arms: list[Tree] = [("case", [line for _, body in cases[start:] for line in body]) for start in starts]
    return _run(machine, scope, arms[0]) if len(arms) == 1 else _fork(machine, scope, arms)


def _case(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    jump = _sequence(machine, _inner(machine, scope), tree[1])
    return None if jump in (Jump.BREAK, Jump.MAY_BREAK) else jump


def _try(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    """A typical run does not throw, so the handler is followed only when the body is certain to."""
    _, body, catch = tree
    try:
        return _run(machine, scope, body)
    except Thrown:
        if catch is None:
            raise
    inner = _inner(machine, scope)
    bind(machine, inner, catch[0], machine.unknown(), inner)
    return _run(machine, inner, catch[1])


def _each(machine: Machine, scope: Variables, tree: Tree) -> Jump | None:
    _, word, target, subject, body = tree
    value = evaluate(machine, scope, subject)
    values = machine.column(value, 0) if word == "in" else machine.elements(value)
    regions, depth, outcome = machine.regions, len(machine.regions), None
    visited, at_first = 0, len(values)
    try:
        for entry in values:  # as in JavaScript, entries that the body pushes are visited too
            several = type(entry) is Repeat
            visited += 1
            if several and visited > at_first:
                break
            if several:
                machine.enter(entry.times, entry.value)
            inner = _inner(machine, scope)
            bind(machine, inner, target, entry.value if several else entry, inner)
            jump = _pass(machine, inner, body)
            if several:
                regions.pop()
            elif jump is Jump.BREAK or jump is Jump.RETURN:
                return jump if jump is Jump.RETURN else outcome
            if jump and len(regions) == depth:  # the rest of the list may not be reached
                regions.append(PERHAPS)
            if jump is Jump.RETURN or jump is Jump.MAY_RETURN:
                outcome = Jump.MAY_RETURN
    finally:
        del regions[depth:]
    return outcome


def _pass(machine: Machine, scope: Variables, body: Tree) -> Jump | None:
    machine.burn()
    jump = _run(machine, scope, body)
    return None if jump is None or jump in (Jump.CONTINUE, Jump.MAY_CONTINUE) else jump


def _loop(machine: Machine, outer: Variables, tree: Tree) -> Jump | None:
    _, start, test, step, body = tree
    scope = _inner(machine, outer)
    _run(machine, scope, start)
    passes = _passes(machine, scope, test, step, LONG_LIST)
    done, doubts = 0, machine.doubts
    while passes is None:
        verdict = test[0] == "block" or test is NOTHING or truth(evaluate(machine, scope, test))
        if verdict is False:
            return None
        jump = _pass(machine, scope, body) if verdict else Jump.MAY_BREAK
        if jump is Jump.BREAK or jump is Jump.RETURN:
            return jump if jump is Jump.RETURN else None
        if jump and not _is_counted(scope, test, step):
            passes = machine.assumed_length()
            continue
        _run(machine, scope, step)
        done += 1
        machine.spins += 1
        # More passes of long arithmetic, or over run-time data, would tell nothing new.
        if machine.spins > _MOST_SPINS:
            passes = _passes(machine, scope, test, step, 1)
        elif done == 2 and machine.doubts > doubts:
            passes = _passes(machine, scope, test, step, _SHORT_LOOP)
    for name in scope.values:
        scope.values[name] = Unknown(machine.environment.node_name, "field-tokens", shape="number")
    jump = machine.attempt(lambda: _pass(machine, scope, body), passes, None)
    return Jump.MAY_RETURN if jump in (Jump.RETURN, Jump.MAY_RETURN) else None


def _is_counted(scope: Variables, test: Tree, step: Tree) -> bool:
    """Whether the loop has the form `for (...; i < n; i += k)` with `i` known."""
    return (
        test[0] == "binary"
        and test[1] in ("<", "<=")
        and step[:3] == ("update", "+", test[2])
        and test[2][0] == "name"
        and is_number(scope.values.get(test[2][1]))
    )


def _passes(machine: Machine, scope: Variables, test: Tree, step: Tree, most: int) -> Quantity | None:
    """How often a counted loop runs, when that is too often or too uncertain to follow pass by pass."""
    if test[:2] == ("logical", "&&"):
        limits = [_passes(machine, scope, part, step, 0) for part in test[2:]]
        known = [limit for limit in limits if limit]
        return (
            bound_by_bound(min, known).optional()
            if len(known) == 2 and any(it.trace for it in known)
            else None
        )
    if not _is_counted(scope, test, step):
        return None
    first, end, stride = (evaluate(machine, scope, part) for part in (test[2], test[3], step[3]))
    if not is_number(stride) or stride <= 0:
        return None if is_number(end) and is_number(stride) else machine.assumed_length()
    skipped = first - (test[1] == "<=")
    if is_number(end):
        passes = (end - skipped) / stride
        return exactly(ceil(passes)) if isfinite(passes) and passes > most else None
    size = end.about if type(end) is Unknown else None
    if size is None and stride >= _SHORTEST_CHUNK and test[3][0] == "member":  # it walks through a text
        text = evaluate(machine, scope, test[3][1])
        size = machine.environment.size(text).scaled(CHARACTERS_PER_TOKEN[1])
    return (size or machine.assumed_length()).shifted(-skipped).in_batches(stride)


_RUNNERS: dict[str, Callable[[Machine, Variables, Tree], Jump | None]] = {
    "block": lambda machine, scope, tree: _sequence(machine, _inner(machine, scope), tree[1]),
    "declare": _declare,
    "hoisted": _declare,
    "return": _return,
    "throw": _throw,
    "break": _leave,
    "continue": _leave,
    "labelled": _labelled,
    "if": _if,
    "switch": _switch,
    "case": _case,
    "try": _try,
    "each": _each,
    "loop": _loop,
}
