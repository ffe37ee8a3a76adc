"""Loop Over Items. A short literal list is followed batch by batch, and any other in one pass for all."""

from typing import NamedTuple

from wflint.expressions.convert import to_number, truth
from wflint.expressions.values import UNDEFINED, Unknown, Value, entries, is_fixed
from wflint.flow.batches import Batch, per, standing_for
from wflint.flow.guards import Guard
from wflint.flow.routing import Outputs
from wflint.flow.scope import Scope
from wflint.nodes.effects import Items
from wflint.quantity import ONE, ZERO, Quantity, derive

_MOST_BATCHES = 100


class Summary(NamedTuple):
    """All batches, sent at once, whose return is awaited."""

    arrived: Batch
    sent: Batch
    batches: Quantity  # for each run that arrived
    mark: tuple[int, int]


class Batcher:
    """The state of one such node, which outlives its loop."""

    def __init__(self) -> None:
        self.summary: Summary | None = None
        self.last_batch: bool | None = None  # which batches of a summary are meant, when a test asks
        self._queue: Items | None = None
        self._returned: Items = []
        self._index = 0
        self._done: Value = UNDEFINED
        self._surplus = ZERO  # runs that came back beyond one for each batch

    def context(self, name: str) -> dict[str, Value]:
        if self.summary is None:
            return {"currentRunIndex": self._index, "noItemsLeft": not self._queue, "done": self._done}
        index = Unknown(name, "field-tokens", ("currentRunIndex",), "number")
        last = index._replace(shape="boolean") if self.last_batch is None else self.last_batch
        return {"currentRunIndex": index, "maxRunIndex": index, "noItemsLeft": last, "done": False}

    def run(self, scope: Scope, closed: bool) -> Outputs:
        loop, done = self._next(scope, closed)
        version = scope.node.version
        return [done, loop] if version >= 3 else [loop, done] if version >= 2 else [loop]

    def _next(self, scope: Scope, closed: bool) -> tuple[Batch | None, Batch | None]:
        batch = scope.batch
        written = to_number(scope.get("batchSize", default=1 if scope.node.version >= 3 else 10))
        size = int(written) if written is not None and 1 <= written < 1e12 else 1
        reset = truth(scope.get("options", "reset", default=False))
        if self._queue is None or reset or (reset is None and not self._queue and self.summary is None):
            self._queue, self._returned, self._index, self._surplus = batch.items, [], 0, ZERO
            short = len(batch.items) <= size * _MOST_BATCHES and scope.walk.session.detailed
            if not (short and is_fixed(batch.items) and batch.runs.high <= 1):
                return self._all_at_once(scope, size, closed)
        elif self.summary:
            return None, self._after_summary(scope, self.summary)
        else:
            self._index += 1
            self._returned = self._returned + batch.items
        if scope.meter.compared is not None:
            scope.meter.compared.append((len(self._queue), self._index))
        items, self._queue = self._queue[:size], self._queue[size:]
        self._done = not items
        if not items:
            return None, batch._replace(runs=batch.runs.plus(self._surplus)).holding(self._returned)
        if batch.runs.high > 1:
            self._surplus = self._surplus.plus(batch.runs.shifted(-1).optional())
        return batch._replace(runs=batch.runs.at_most(1)).holding(items), None

    def _all_at_once(self, scope: Scope, most: int, closed: bool) -> tuple[Batch | None, Batch | None]:
        arrived = batch = scope.batch
        self._queue, self._done = [], False
        later = None
        if scope.node.get("options", "reset") in (None, False) and batch.runs.high > 1 and closed:
            # Without `reset`, only the first run is looped over; the others go straight to `done`.
            later = batch.once_a_run().scaled(per(batch.runs.shifted(-1), batch.runs))
            runs = batch.once_a_run().runs.at_most(1)
            arrived = batch = Batch(batch.items, batch.size, runs, runs.times(batch.size), batch.guard.whole)
        size = batch.size.at_most(most)._replace(low=min(most, max(1, batch.size.low)))
        size = ONE if most == 1 else size._replace(expected=max(size.expected, size.low))
        items = standing_for([(times.expected, item) for times, item in entries(batch.items)], size)
        if not closed:
            return batch.holding(items, size), None
        batches = batch.size.in_batches(most)
        if most == 1:
            sent = Batch(items, size, batch.total, batch.total, Guard(batch.guard))
        else:
            batch = batch.once_a_run()
            sent = Batch(items, size, batch.runs.times(batches.named("batches")), batch.total, batch.guard)
        self.summary = Summary(arrived, sent, batches, scope.walk.mark())
        if scope.meter.compared is not None:
            scope.meter.compared.append((-1, 0))
        return sent, later

    def _after_summary(self, scope: Scope, summary: Summary) -> Batch:
        back, (arrived, sent, _, mark) = scope.batch, summary
        self.summary, self._done = None, True
        runs, total = arrived.runs, back.total
        if back.guard is not sent.guard or back.runs.low < sent.runs.low - summary.arrived.runs.high:
            # The first batch of which nothing comes back ends the loop.
            scope.walk.rescale(mark, lambda _: Quantity(0, 1, 1))
            runs, total = runs.optional(), total.optional()
        size = total.times(per(arrived.size, arrived.total))
        size = size._replace(low=min(size.low, size.expected), high=max(size.high, size.expected))
        self._returned = standing_for([(times.expected, item) for times, item in entries(back.items)], size)
        # Each run that comes back beyond one for each batch fires `done` again.
        expected, high = (
            max(0, back.runs[at] - sent.runs[at]) if back.runs[at] > sent.runs[at] else 0 for at in (1, 2)
        )
        if high > 1e-6:
            again = derive(0, min(expected, high), high, back.runs)
            return Batch(self._returned, size, runs.plus(again), total.plus(again.times(size)), arrived.guard)
        return Batch(self._returned, size, runs, total, arrived.guard)
