"""One execution of one workflow, followed without running it."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from wflint.expressions.lists import sampled
from wflint.expressions.values import REST, Unknown, Value, entries, repeated
from wflint.flow import visits
from wflint.flow.batches import Batch, Delivery, fold, per
from wflint.flow.batching import Batcher
from wflint.flow.cycles import run_cycle
from wflint.flow.facts import Callee, Cycle
from wflint.flow.guards import ALWAYS, Guard, exclusive, nested
from wflint.flow.merging import meetings
from wflint.flow.plan import Loop, Order, order_from
from wflint.flow.routing import Outputs, route, undecided
from wflint.flow.scope import Scope
from wflint.flow.session import Entry, Ledger, Session
from wflint.nodes.core.triggers import declared_inputs, returns_all_runs, trigger_json, trigger_kind
from wflint.nodes.effects import Each, Item, Items, Route, Whole
from wflint.nodes.registry import effect_of
from wflint.quantity import ONE, ZERO, Quantity
from wflint.workflow.model import Edge, Node, Workflow

_MOST_RUNS_APART = 120


class Walk:
    def __init__(self, session: Session, workflow: Workflow, relevant: Collection[str]) -> None:
        """Only `relevant` nodes are visited."""
        subject = session.subject(workflow)
        self.session = session
        self.workflow = workflow
        self.settings = subject.settings
        self.own_id = workflow.id or "this workflow"
        self.relevant = relevant
        self.overlooked: set[str] = set()  # nodes that were left out, but that an expression reads
        self._spenders = {
            node.name: spender for node, spender in subject.spenders if workflow.nodes[node.name] is node
        }

        self.clock = 0
        self.static_data = {REST: Unknown("")}  # earlier executions may have left anything
        self.inbox: dict[str, list[Delivery]] = {}
        self.deliveries: list[Delivery] = []
        self.ledger: Ledger = []
        self.batchers: dict[str, Batcher] = {}
        self.loops: list[Loop] = []  # those under way, the innermost last
        self.blind: Loop | None = None  # a cycle in its last pass, whose tests are all taken as undecided
        self._history: dict[str, list[tuple[int, list[Outputs]]]] = {}
        self._runs: dict[str, int] = {}
        self._items_seen: dict[str, Quantity] = {}
        self._last: dict[Guard, str] | None = None
        self._summary_read: Batcher | None = None

        self.cycles: dict[str, Cycle] = {}
        self.inner_cycles: list[Cycle] = []
        self.rejoins: dict[str, tuple[Edge, ...]] = {}
        self.callees: dict[object, Callee] = {}
        self.frames: tuple[Walk, ...] = ()  # sub-workflow executions under way
        self.signature: Value = None
        self.recursion: Node | None = None
        self.calls_made = [0]
        self.shared_results: dict[object, tuple[Ledger, list[Value]]] = {}

    def called(self, callee: Workflow, signature: Value) -> "Walk":
        inner = Walk(self.session, callee, callee.nodes)
        inner.callees, inner.calls_made, inner.shared_results = (
            self.callees,
            self.calls_made,
            self.shared_results,
        )
        inner.frames, inner.signature = (*self.frames, inner), signature
        return inner

    def start(self, starts: Sequence[Node], batch: Batch | None = None) -> None:
        """`batch` is what a caller hands over."""
        for node in starts:
            blank = Item("", [], {} if trigger_kind(node) else Unknown(node.name))
            edge = Edge("", 0, node.name, 0)
            self.inbox[node.name] = [Delivery(edge, batch or Batch([blank], ONE, ONE, ONE, ALWAYS))]
        self.run(order_from(self.workflow, [node.name for node in reversed(starts)], self.relevant))

    def run_as_callee(self, batch: Batch) -> Items:
        """Gives the items of the last node that ran."""
        nodes = [node for node in self.workflow.nodes.values() if not node.disabled]
        starts = [node for node in nodes if trigger_kind(node) == "sub-workflow"][:1]
        starts = (
            starts or [node for node in nodes if trigger_kind(node) == "manual"][:1] or roots(self.workflow)
        )
        self._last = {}
        self.start(starts, batch)
        every = bool(starts) and returns_all_runs(starts[0])
        ends = []
        for name in dict.fromkeys(self._last.values()):
            runs = [outputs[0] for _, visit in self._history[name] for outputs in visit if outputs]
            ends += [end for end in (runs if every else runs[-1:]) if end]
        if any(end.guard is not ALWAYS for end in ends):
            ends = [fold(ends)]
        returned: Items = []
        for end in ends:
            runs = end.runs if every else end.runs.at_most(1)
            runs = ONE if runs[:3] == (1, 1, 1) else runs if end.guard.certain else runs.optional()
            returned += [repeated(runs, item) for item in end.items]
        return returned

    def run(self, order: Order) -> None:
        for part in order:
            if isinstance(part, str):
                self.visit(part)
            elif not part.members.isdisjoint(self.inbox):
                run_cycle(self, part)

    def visit(self, name: str) -> None:
        arrived = self.inbox.pop(name, None)
        if not arrived:
            return
        node = self.workflow.nodes[name]
        effect = effect_of(node)
        if type(effect) is Whole and effect.inputs > 1:
            runs = self._merge(node, effect, arrived)
        else:
            runs = [(batch, self._run_node(node, effect, batch)) for batch in self._gather(name, arrived)]
        runs = [(batch, [output and _signed(output, name) for output in outputs]) for batch, outputs in runs]
        self._history.setdefault(name, []).append((self.clock, [outputs for _, outputs in runs]))
        self.clock += 1
        edges = self.workflow.outgoing.get(name, ())
        for batch, outputs in runs:
            if self._last is not None:
                self._last = {it: end for it, end in self._last.items() if exclusive(it, batch.guard)}
                self._last[batch.guard] = name
            for edge in edges:
                if edge.output < len(outputs) and (output := outputs[edge.output]):
                    delivery = Delivery(edge, output)
                    self.deliveries.append(delivery)
                    if edge.target in self.relevant:
                        self.inbox.setdefault(edge.target, []).append(delivery)

    def takes_runs_apart(self, name: str, arrived: Sequence[Delivery]) -> bool:
        guard = arrived[0].batch.guard
        return (
            len(arrived) <= _MOST_RUNS_APART
            and self.session.detailed
            and all(it.batch.guard is guard and it.edge.input == arrived[0].edge.input for it in arrived)
            and not (name in self.batchers and self.batchers[name].summary)
        )

    def _gather(self, name: str, arrived: list[Delivery]) -> list[Batch]:
        batches = [delivery.batch for delivery in arrived]
        if len(batches) == 1:
            return batches
        guards = {delivery.edge: delivery.batch.guard for delivery in arrived[:20]}
        both = [pair for pair in combinations(guards, 2) if nested(guards[pair[0]], guards[pair[1]])]
        if both := [
            pair for pair in both if pair[0].source != pair[1].source or pair[0].output == pair[1].output
        ]:
            self.rejoins[name] = tuple(dict.fromkeys(edge for pair in both for edge in pair))
        return batches if self.takes_runs_apart(name, arrived) else [fold(batches)]

    def _merge(self, node: Node, effect: Whole, arrived: list[Delivery]) -> list[tuple[Batch, Outputs]]:
        count = max(effect.inputs, 1 + max(delivery.edge.input for delivery in arrived))
        inputs = [[it for it in arrived if it.edge.input == index] for index in range(count)]
        runs = []
        for batch, lists in meetings([self._gather(node.name, it) if it else [] for it in inputs], effect):
            scope = self._scope(node, batch)
            if effect.appends:
                outputs: Outputs = [batch]
            else:
                outputs = [batch.holding(sampled(items)) for items in effect.outputs(scope, lists)]
            if node.raw.get("alwaysOutputData") is True:
                outputs[0] = visits.never_empty(scope, outputs[0])
            runs.append((batch, outputs))
        return runs

    def _scope(self, node: Node, batch: Batch) -> Scope:
        self.session.spend(len(batch.items))
        earlier = self._runs.get(node.name, 0)
        self._runs[node.name] = earlier + 1
        return Scope(self, node, batch, self._count_or_unknown(earlier, batch, node.name))

    def _count_or_unknown(self, count: int, batch: Batch, name: str) -> Value:
        """Runs that are taken together have no one index, but in a cycle the lowest bounds the passes."""
        in_counted_cycle = self.loops and self.loops[-1].head not in self.batchers
        return (
            count
            if batch.runs.high <= 1 or in_counted_cycle
            else Unknown(name, "field-tokens", shape="number")
        )

    def _run_node(self, node: Node, effect: Value, batch: Batch) -> Outputs:
        scope = self._scope(node, batch)
        if node.disabled:
            return [batch]
        raw = node.raw
        if raw.get("executeOnce") is True and node.kind != "splitInBatches":
            scope = scope.narrowed(visits.first_item_only(batch), hides_rest=type(effect) is Whole)
        outputs = self._outputs(scope, effect)
        if raw.get("onError") == "continueErrorOutput":
            outputs = self._with_errors(scope, effect, outputs)
        elif len(outputs) == 1 and outputs[0] and type(effect) is Each:
            outputs = self._over_wired_outputs(scope, outputs[0])
        if raw.get("alwaysOutputData") is True:
            outputs = [visits.never_empty(scope, outputs[0] if outputs else None), *outputs[1:]]
        return outputs

    def _outputs(self, scope: Scope, effect: Value) -> Outputs:
        node, name = scope.node, scope.node_name
        if node.kind == "splitInBatches":
            closed = bool(self.loops) and (
                self.loops[-1].head == name or self.loops[-1].head not in self.batchers
            )
            return self.batchers.setdefault(name, Batcher()).run(scope, closed)
        if node.kind == "executeWorkflow":
            from wflint.flow.subworkflows import execute_workflow

            return execute_workflow(scope)
        if trigger_kind(node):
            called = bool(self.frames)
            effect = Each(
                lambda at: declared_inputs(node, at.json) if called else trigger_json(at),
                scope.is_set("items"),
            )
        if spender := self._spenders.get(name):
            earlier = self._items_seen.get(name, ZERO)
            self._items_seen[name] = earlier.plus(scope.batch.total)
            if (outputs := visits.apply_spender(scope, spender, earlier)) is not None:
                return outputs
        return visits.apply_effect(scope, effect)

    def _over_wired_outputs(self, scope: Scope, batch: Batch) -> Outputs:
        """A node that wflint does not know to branch, but that is wired so, takes one output for each item."""
        edges = self.workflow.outgoing.get(scope.node_name)
        count = edges[-1].output + 1 if edges else 1
        if count == 1 or scope.node.kind == "splitInBatches":
            return [batch]
        return route(scope.narrowed(batch, hides_rest=False), undecided(count))

    def _with_errors(self, scope: Scope, effect: Value, outputs: Outputs) -> Outputs:
        port = 1 if type(effect) is Whole and effect.own_errors else len(outputs)
        wired = any(edge.output == port for edge in self.workflow.outgoing.get(scope.node_name, ()))
        if len(outputs) > port or not wired:
            return outputs
        batch = scope.batch
        done, failed = visits.parted_by_failure(scope)
        assert done
        share = per(done.total, batch.total)._replace(low=1, high=1)
        for index, output in enumerate(outputs):
            if output:
                guard = done.guard if output.guard is batch.guard else output.guard
                outputs[index] = output.scaled(share)._replace(guard=guard)
        return [*outputs, failed]

    def route(self, scope: Scope, effect: Route) -> Outputs:
        blind = self.blind is not None and scope.node_name in self.blind.members
        self._summary_read = None
        outputs = route(scope, effect, blind)
        batcher = self._summary_read
        if batcher is None or batcher.summary is None:
            return outputs
        # The test asks whether this is the last batch, which holds once for each list.
        last = per(ONE, batcher.summary.batches._replace(low=max(1, batcher.summary.batches.low)))
        parts: list[list[Batch]] = [[] for _ in outputs]
        for batcher.last_batch, share in (
            (True, last),
            (False, Quantity(*(1 - bound for bound in last[:3]))),
        ):
            for part, output in zip(parts, route(scope, effect, blind), strict=False):
                part += [output.scaled(share)] if output and share.high else []
        batcher.last_batch = None
        return [fold(part) if part else None for part in parts]

    def mark(self) -> tuple[int, int]:
        return len(self.ledger), len(self.deliveries)

    def rescale(self, mark: tuple[int, int], factor: Callable[[Guard], Quantity]) -> None:
        """Multiply all that has happened since the mark."""
        for index in range(mark[0], len(self.ledger)):
            guard, times, what = self.ledger[index]
            self.ledger[index] = Entry(guard, times.times(factor(guard)), what)
        for delivery in self.deliveries[mark[1] :]:
            delivery.batch = delivery.batch.scaled(factor(delivery.batch.guard))

    def abandon_summary(self, name: str) -> None:
        """When nothing has come back, the loop ended after its first batch."""
        batcher = self.batchers[name]
        if summary := batcher.summary:
            batcher.summary = None
            first = per(summary.batches.at_most(1), summary.batches)
            self.rescale(summary.mark, lambda _: first)

    def latest_runs(self, name: str, clock: int) -> list[Outputs] | None:
        """The outputs of each run in the node's last visit before `clock`."""
        history = self._history.get(name, [])
        if name not in self.relevant and name in self.workflow.nodes:
            self.overlooked.add(name)
        at = bisect_left(history, clock, key=lambda visit: visit[0])
        return history[at - 1][1] if at else None

    def all_runs(self, name: str, clock: int) -> list[Outputs]:
        return [outputs for at, runs in self._history.get(name, ()) if at < clock for outputs in runs]

    def branch_towards(self, source: str, target: str) -> int:
        """The output of `source` that leads to `target`."""
        if len({edge.output for edge in self.workflow.outgoing.get(source, ())}) > 1:
            todo, seen = deque([target]), {target}
            while todo:
                for edge in self.workflow.incoming.get(todo.popleft(), ()):
                    if edge.source == source:
                        return edge.output
                    if edge.source not in seen:
                        seen.add(edge.source)
                        todo.append(edge.source)
        return next((edge.output for edge in self.workflow.outgoing.get(source, ())), 0)

    def state(self, name: str, clock: int, batch: Batch) -> dict[str, Value]:
        executed = self.latest_runs(name, clock) is not None
        runs = self.all_runs(name, clock)
        guards = [output.guard for outputs in runs[-1:] for output in outputs if output]
        sure = (
            all(it.depth <= batch.guard.depth and nested(it, batch.guard) for it in guards[:1])
            or len(guards) > 1
        )
        batcher = self.batchers.get(name)
        self._summary_read = batcher or self._summary_read
        return {
            "runIndex": self._count_or_unknown(len(runs) - 1, batch, name),
            "isExecuted": executed if sure else Unknown(name, "field-tokens", shape="boolean"),
            "context": batcher.context(name) if batcher else {},
        }


def _signed(batch: Batch, name: str) -> Batch:
    """With items of the node's own, so that `$('Node').item` finds them."""
    items = [
        entry if item.node == name else repeated(times, Item(name, [item]))
        for entry, (times, item) in zip(batch.items, entries(batch.items), strict=True)
    ]
    return Batch(items, *batch[1:])


def roots(workflow: Workflow) -> list[Node]:
    """Where a workflow with no enabled trigger starts."""
    return [
        node
        for name, node in workflow.nodes.items()
        if name not in workflow.incoming and name not in workflow.owners and node.kind != "stickyNote"
    ]
