"""Pairs up the runs that arrive at a node with several inputs."""

from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest
from typing import NamedTuple

from wflint.expressions.values import repeated
from wflint.flow.batches import Batch, count_of, fold, per, samples_of, standing_for
from wflint.flow.guards import combine, exclusive
from wflint.nodes.effects import Items, Whole
from wflint.quantity import ONE, Quantity, bound_by_bound, derive


class Meeting(NamedTuple):
    """One or more like runs of the node."""

    batch: Batch  # all inputs together
    inputs: Sequence[Items]


def meetings(inputs: Sequence[Sequence[Batch]], effect: Whole) -> Iterator[Meeting]:
    """n8n pairs the first run on each input, then the second, and runs what is left over alone."""
    batches = [batch for arrived in inputs for batch in arrived]
    first = batches[0]
    alike = all(batch.guard is first.guard and batch.runs[:3] == first.runs[:3] for batch in batches)
    slots = zip_longest(*inputs) if alike else [[fold(arrived) if arrived else None for arrived in inputs]]
    for slot in slots:
        if not effect.needs_all_inputs or all(slot[:2]):
            yield _certain(slot) if alike else _uncertain(slot, effect)


def _certain(slot: Sequence[Batch | None]) -> Meeting:
    present = [batch for batch in slot if batch]
    items = [item for batch in present for item in batch.items]
    guard, total = combine([(batch.guard, batch.total) for batch in present], "items")
    together = Batch(items, count_of(items), present[0].runs, total, guard)
    return Meeting(together, [batch.items if batch else [] for batch in slot])


def _uncertain(slot: Sequence[Batch | None], effect: Whole) -> Meeting:
    """Inputs that may not arrive, or not equally often."""
    present = [batch for batch in slot if batch]
    together = fold(present)
    guard, total = together.guard, together.total
    each = [batch.runs if batch.guard is guard else batch.runs.optional() for batch in present]
    runs = bound_by_bound(min, each) if effect.needs_all_inputs else _runs(present, each, together.runs)
    largest = combine([(batch.guard, batch.size) for batch in present])[1].high
    usual = per(total, runs).expected
    size = derive(min(1, usual), min(usual, largest), largest, total).named("items")
    if total.low == total.high and runs.low == runs.high:
        size = per(total, runs)
    items = standing_for(samples_of(present), size)
    inputs: list[Items] = []
    own_runs = iter(each)
    for batch in slot:  # an input with fewer runs than the node is there in only a share of them
        share = per(next(own_runs), runs).at_most(1)._replace(high=1) if batch else ONE
        sure = effect.needs_all_inputs or share[:3] == (1, 1, 1)
        inputs.append([repeated(ONE if sure else share, item) for item in batch.items] if batch else [])
    return Meeting(Batch(items, size, runs, total, guard), inputs)


def _runs(present: list[Batch], each: list[Quantity], summed: Quantity) -> Quantity:
    """Runs are paired, so the busiest input sets their number. Those of exclusive branches never meet."""
    if not all(exclusive(one.guard, other.guard) for one, other in combinations(present, 2)):
        return bound_by_bound(max, each)
    most = max(own.high for own in each)
    runs = summed.at_most(most)
    if any(batch.guard.whole is not batch.guard for batch in present):  # both parts of one run meet again
        return runs.at_most(max(1, *(own.expected for own in each)))._replace(high=most)
    return runs
