"""One run of one node: from the batch that arrives to the batches that leave."""

from collections.abc import Sequence
from functools import partial

from wflint.expressions.access import fields_of
from wflint.expressions.lists import sampled
from wflint.expressions.values import UNDEFINED, Repeat, Unknown, Value, entries, is_fixed, length, repeated
from wflint.flow.batches import Batch, count_of, filled, per, standing_for
from wflint.flow.routing import Outputs, distribute, route, undecided
from wflint.flow.scope import Scope
from wflint.flow.spending import spend
from wflint.nodes.context import Spender
from wflint.nodes.effects import Each, Effect, Expand, Item, Items, Route, Whole
from wflint.quantity import ONE, Quantity, derive


def apply_effect(scope: Scope, effect: Effect) -> Outputs:
    batch, name = scope.batch, scope.node_name
    if type(effect) is Each:
        if effect.json is None:
            return [batch]
        if effect.assumed and scope.is_set("items"):
            return [_multiplied(scope, effect, scope.assumed("items"))]
        if effect.assumed:
            passed = scope.assumed("passed-items")
            if passed[:3] != (1, 1, 1):
                return [_multiplied(scope, effect, passed)]
            batch = batch.scaled(passed)
        made = [
            repeated(n, Item(name, [at.item], make=partial(effect.json, at)))
            for n, at in scope.each(batch.items)
        ]
        return [Batch(made, *batch[1:])]
    if type(effect) is Expand:
        return [expanded(batch, [(times, at, effect.jsons(at)) for times, at in scope.each(batch.items)])]
    if type(effect) is Route:
        return scope.walk.route(scope, effect)
    assert type(effect) is Whole
    return [reshaped(batch, items) for items in effect.outputs(scope, [batch.items])]


def _multiplied(scope: Scope, effect: Each, count: Quantity) -> Batch | None:
    assert effect.json
    results = [(times, at, [Repeat(count, effect.json(at))]) for times, at in scope.each(scope.batch.items)]
    return expanded(scope.batch, results)


def expanded(batch: Batch, results: Sequence[tuple[Quantity, Scope, list[Value]]]) -> Batch | None:
    """The batch with each of its entries replaced by any number of items."""
    items: Items = []
    counts = []
    for times, at, jsons in results:
        name, parents = at.node_name, [at.item]
        counts.append(count_of(jsons))
        made = entries(sampled(jsons))
        items += [
            repeated(times.times(n), Item(name, parents, {} if json is None else json)) for n, json in made
        ]
    items = sampled(items)
    if all(count[:3] == counts[0][:3] for count in counts):
        each = counts[0]
    elif is_fixed(batch.items):
        return batch.holding(items)
    else:
        usual = per(length(items), batch.size).expected
        each = derive(min(it.low for it in counts), usual, max(usual, *(it.high for it in counts)), *counts)
    if not each.high:
        return None
    size = batch.size.times(each)
    runs = batch.runs if each.low >= 1 else filled(batch.runs, size.optional())
    return Batch(items, size, runs, batch.total.times(each), batch.guard)


def reshaped(batch: Batch, items: Items) -> Batch | None:
    """The batch after a node that works on whole runs."""
    size = count_of(items)
    items = sampled(items)
    if size.high <= 1 or is_fixed(batch.items) or abs(size.high - batch.size.high) > 1e-6:
        return batch.holding(items, size)
    # As many as came in, at worst: the work still grows with the items, as after a sort or a filter.
    if abs(size.expected - batch.size.expected) < 1e-6 and size.low >= batch.size.low - 1e-6:
        return Batch(items, *batch[1:])
    kept = per(size, batch.size)
    return Batch(items, size, filled(batch.runs, size), batch.total.times(kept._replace(high=1)), batch.guard)


def apply_spender(scope: Scope, spender: Spender, earlier: Quantity) -> Outputs | None:
    """None when the spender leaves its output to the node's effect, as a Code node's does."""
    batch = scope.batch
    results = spend(scope, spender, earlier)
    if results[0][2] is UNDEFINED and spender.outputs == 1:
        return None
    if spender.outputs > 1:
        made = expanded(batch, [(times, at, [json]) for times, at, json in results]) or batch
        effect = undecided(spender.outputs, spender.overlapping)._replace(first_share=spender.first_share)
        return route(Scope(scope.walk, scope.node, made), effect)
    lists = [(times, at, json if type(json) is list else [json]) for times, at, json in results]
    if scope.is_set("items") and all(type(json) is Unknown for _, _, json in results):
        lists = [(times, at, [Repeat(scope.assumed("items"), json)]) for times, at, json in results]
    if spender.once:
        return [expanded(first_item_only(batch), lists)]
    return [expanded(batch, lists)]


def first_item_only(batch: Batch) -> Batch:
    if batch.size is ONE:
        return batch
    first = batch.items[:1]
    if not is_fixed(first):
        first = standing_for([(times.expected, item) for times, item in entries(batch.items)], ONE)
    _, _, runs, _, guard = batch.once_a_run()
    return Batch(first, ONE, runs, runs, guard)


def parted_by_failure(scope: Scope) -> tuple[Batch | None, Batch | None]:
    """For a node with an error output: the items that succeed, and those that fail."""
    batch, name = scope.batch, scope.node_name
    failing = scope.assumed("failure-share")
    ways = {0: derive(0, 1 - failing.expected, 1, failing), 1: failing._replace(low=0, high=1)}
    done, failed = distribute(batch, [dict(ways.items())] * len(batch.items), 2)

    def with_error(item: Item) -> Value:
        return fields_of(item.json) | {"error": Unknown(name, "field-tokens")}

    if failed:
        items = [
            repeated(n, Item(name, [it], make=partial(with_error, it))) for n, it in entries(failed.items)
        ]
        failed = failed._replace(items=items)
    return done, failed


def never_empty(scope: Scope, output: Batch | None) -> Batch | None:
    """`alwaysOutputData`: a run that gives no item gives an empty one."""
    batch = scope.batch.once_a_run()
    blank = Item(scope.node_name, [scope.item], {})
    if output is None:
        return batch.holding([blank])
    if output.guard is scope.batch.guard and output.runs[:3] == scope.batch.runs[:3] and output.size.low >= 1:
        return output
    runs = batch.runs
    empty = max(0, runs.expected - output.runs.expected)
    low = runs.low * max(1, output.size.low if output.guard is batch.guard and output.runs.low else 0)
    total = derive(low, output.total.expected + empty, max(runs.high, output.total.high), output.total, runs)
    size = derive(1, max(1, per(total, runs).expected), max(1, output.size.high), total)
    samples = [(output.runs.expected * times.expected, item) for times, item in entries(output.items)]
    # An empty item fails the tests that guard the rest, so it must be one of the samples.
    return Batch(standing_for([*samples, (empty, blank)], size), size, runs, total, batch.guard)
