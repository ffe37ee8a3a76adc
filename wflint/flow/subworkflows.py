"""Execute Workflow and workflow tools."""

from collections.abc import Sequence
from itertools import takewhile, zip_longest
from math import inf
from typing import NamedTuple

from wflint.errors import InputError
from wflint.expressions.access import fields_of
from wflint.expressions.convert import is_number, to_text
from wflint.expressions.json_text import parse_json
from wflint.expressions.values import Repeat, Unknown, Value, entries, repeated
from wflint.flow.batches import Batch, Outputs, count_of
from wflint.flow.facts import MISSING_WORKFLOW, Callee, Cycle
from wflint.flow.guards import ALWAYS
from wflint.flow.scope import OWN_ID, Scope, jsons
from wflint.flow.session import Entry, Ledger
from wflint.flow.spending import ItemContext, representative, shares, tries
from wflint.flow.visits import expanded, reshaped
from wflint.nodes.calls import ModelChoice, Place, Request
from wflint.nodes.effects import Item
from wflint.quantity import ONE, ZERO
from wflint.workflow.model import Node, Workflow
from wflint.workflow.parse import is_workflow, parse_workflow

_DEEPEST = 40
_DEEPEST_RECURSION = 20
_MOST_DETAILED_CALLS = 300


class Result(NamedTuple):
    ledger: Ledger
    returned: list[Value]
    origins: Sequence[int] = ()  # for each returned entry, the input entry that it descends from


class Calls:
    """What one run learns of sub-workflows, at any depth."""

    def __init__(self) -> None:
        self.callees: dict[object, Callee] = {}
        self.cycles: list[Cycle] = []
        self.made = 0
        self.shared: dict[object, Result] = {}


class Frame:
    """A sub-workflow execution that is under way."""

    def __init__(self, workflow: Workflow, signature: Value) -> None:
        self.workflow = workflow
        self.signature = signature
        self.recursion: tuple[Workflow, Node] | None = None  # a call that leads back here without end


def execute_workflow(scope: Scope) -> Outputs:
    batch, node, walk = scope.batch, scope.node, scope.walk
    waits = node.get("options", "waitForSubWorkflow") is not False
    if node.choice("mode") != "each":
        inputs = [repeated(times, _input(at)) for times, at in scope.each(batch.items)]
        ledger, returned, origins = _call(scope, node, inputs)
        once = batch.once_a_run()
        walk.ledger.append(Entry(once.guard, once.runs.times(tries(scope)), ledger))
        parents = [item for _, item in entries(batch.items)]
        made = zip_longest(entries(returned if waits else inputs), origins if waits else range(len(inputs)))
        items = [repeated(n, Item(node.name, [parents[origin or 0]], json)) for (n, json), origin in made]
        return [reshaped(batch, items)]
    items = representative(scope, 100)
    ledger, results = [], []
    for (times, at), (guard, share) in zip(scope.each(items), shares(items), strict=True):
        json = _input(at)
        result = _call(at, node, [json])
        ledger.append(Entry(guard, share, result.ledger))
        results.append((times, at, result.returned if waits else [json]))
    walk.ledger.append(Entry(batch.guard, batch.total.times(tries(scope)), ledger))
    return [expanded(batch, results)]


def call_as_tool(scope: Scope, caller: Node, json: Value) -> Result:
    return _call(scope, caller, [json])


def _input(scope: Scope) -> Value:
    mapped = scope.get("workflowInputs", "value") if scope.node.version >= 1.2 else None
    if type(mapped) is not dict or not mapped:
        return scope.json
    removed = [row.get("id") for row in scope.node.rows("workflowInputs", "schema") if row.get("removed")]
    return {name: value for name, value in (fields_of(scope.json) | mapped).items() if name not in removed}


def _call(scope: Scope, caller: Node, inputs: list[Value]) -> Result:
    walk = scope.walk
    reference, callee = _find(scope, caller)
    walk.calls.callees.setdefault(
        (walk.workflow.key, caller.name), Callee(walk.workflow, caller, reference, callee)
    )
    unknown = [Repeat(walk.settings.assume("passed-items", caller.name), Unknown(caller.name))]
    if callee is None:
        ledger: Ledger = []
        model = ModelChoice(None, None, "hidden", Place(caller, ("workflowId",)))
        ItemContext(scope, ledger, ALWAYS, ONE, ZERO).send(
            Request(caller, model, "other", unpriced=MISSING_WORKFLOW)
        )
        return Result(ledger, unknown)
    signature = _signature(inputs)
    under_way = [frame for frame in walk.frames if frame.workflow.key == callee.key]
    # A call with other literal inputs may be counting down; one with the same inputs cannot be.
    if under_way and (under_way[-1].signature == signature or len(under_way) >= _DEEPEST_RECURSION):
        under_way[-1].recursion = walk.workflow, caller
        return Result([], unknown)
    if len(walk.frames) >= _DEEPEST:
        raise InputError(f'sub-workflows nest more than {_DEEPEST} deep, at "{caller.name}"')
    key = None
    walk.calls.made += 1
    if walk.calls.made > _MOST_DETAILED_CALLS:  # from here on, like calls share one walk
        if under_way:
            under_way[-1].recursion = walk.workflow, caller
            return Result([], unknown)
        size = count_of(inputs)
        key, inputs = (callee.key, size[:3]), [repeated(size, Unknown(caller.name))]
        if key in walk.calls.shared:
            return walk.calls.shared[key]
    result = _walk(scope, Frame(callee, signature), inputs)
    if key:
        walk.calls.shared[key] = result
    return result


def _walk(scope: Scope, frame: Frame, inputs: list[Value]) -> Result:
    walk = scope.walk
    items = [repeated(times, Item("", [], json)) for times, json in entries(inputs)]
    size = count_of(items)
    ledger, returned = walk.call(frame, Batch(items, size, ONE, size, ALWAYS))
    if frame.recursion:
        owner, node = frame.recursion
        depth = walk.session.subject(owner).settings.assume("cycle-passes", node.name)
        walk.calls.cycles.append(
            Cycle(owner, (node.name,), "assumed" if depth.high < inf else "none", recursive=True)
        )
        ledger = [Entry(ALWAYS, depth, ledger)]
    places = {item: place for place, (_, item) in enumerate(entries(items))}
    origins = [places.get(item.ancestor(""), 0) for _, item in entries(returned)]
    return Result(ledger, jsons(returned), origins)


def _signature(inputs: list[Value]) -> Value:
    """The numbers, flags and list lengths that a recursion could count with."""
    fields = [field for _, json in entries(inputs[:5]) for field in fields_of(json).values()]
    counted = [it for it in fields if is_number(it) or type(it) in (bool, list)]
    return len(inputs), [len(field) if type(field) is list else field for field in counted]


def _find(scope: Scope, caller: Node) -> tuple[str, Workflow | None]:
    workflow = scope.walk.workflow
    if caller.choice("source") == "parameter":
        raw = parse_json(scope.evaluate(caller.get("workflowJson", default=""))).value
        if not is_workflow(raw):
            return "inline", None
        at = (*workflow.json_path, "nodes", caller.place, "parameters", "workflowJson")
        return "inline", parse_workflow(raw, workflow.path, workflow.project_path, at)._replace(
            name=workflow.name
        )
    wanted = to_text(scope.evaluate(caller.get("workflowId", default="")))
    if type(wanted) is not str:
        return "an expression", None
    if wanted == (workflow.id or OWN_ID):
        return wanted, workflow
    shown = caller.get("workflowId", "cachedResultName")
    name = shown if isinstance(shown, str) else None
    if name == workflow.name and workflow.id is None:
        return wanted, workflow
    found = scope.walk.session.library(wanted, name) if wanted else ()
    # Of copies, such as one for each environment, the one that lies nearest is meant.
    return wanted or name or "", max(found, key=lambda it: _nearness(it, workflow), default=None)


def _nearness(one: Workflow, other: Workflow) -> int:
    folders = zip(one.project_path.split("/"), other.project_path.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))
