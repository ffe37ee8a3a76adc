"""Adds up a ledger by step, and prices it."""

from math import inf
from typing import NamedTuple

from wflint.flow.guards import Guard, settle
from wflint.flow.session import Ledger
from wflint.nodes.calls import Call
from wflint.nodes.metering import is_priceable, units_billed
from wflint.pricing.cost import Usage, cost
from wflint.pricing.model import Model
from wflint.quantity import ZERO, Quantity, derive, exactly

StepKey = tuple[object, int, str | None, bool]  # workflow, node, model, fallback


class Sums(NamedTuple):
    calls: Quantity
    input_tokens: Quantity
    output_tokens: Quantity
    usd: Quantity  # of the calls that have a price
    priced: bool  # all of them have
    charges: dict[int, tuple[Quantity, Call]]


class Tally(NamedTuple):
    steps: dict[StepKey, Sums]
    usd: Quantity


def step_key(call: Call) -> StepKey:
    request = call.request
    return call.workflow.key, request.node.place, request.model.name, request.fallback


def price(call: Call) -> Quantity | None:
    """USD for one call."""
    model, request = call.model, call.request
    if call.usd_per_call is not None:
        return exactly(call.usd_per_call)
    if model is None or not is_priceable(request, model):
        return None
    units = units_billed(request, model) or ZERO
    basis = _billed(call, units)
    bounds = []
    for bound in range(3):
        usd = cost(model, _usage(basis, bound))
        if usd is None and bound:
            return None
        bounds.append(usd or 0)
    low, expected, high = bounds
    endless = high and inf in (call.input.high, call.output.high, units.high)
    return derive(min(low, expected), expected, inf if endless else max(high, expected), *basis)


def expected_usage(call: Call, model: Model) -> Usage:
    return _usage(_billed(call, units_billed(call.request, model) or ZERO), 1)


def _billed(call: Call, units: Quantity) -> tuple[Quantity, ...]:
    return call.input, call.output, call.longest_input, call.cached_share, units, call.request.searches


def _usage(billed: tuple[Quantity, ...], bound: int) -> Usage:
    """At the low, expected or high bound. The worst case finds nothing in the cache."""
    sent, answered, longest, cached, used, searches = (min(part[:3][bound], 1e18) for part in billed)
    read = sent * (cached if bound < 2 else 0)
    return Usage(sent - read, answered, read, 0, used, searches, False, longest)


def tally(ledger: Ledger, known: dict[int, Tally] | None = None) -> Tally:
    """`known` holds ledgers that several entries share, so that each is added up once."""
    known = {} if known is None else known
    if id(ledger) in known:
        return known[id(ledger)]
    parts: dict[StepKey, list[tuple[Guard, Quantity, Sums]]] = {}
    costs = []
    for guard, times, what in ledger:
        inner = tally(what, known) if isinstance(what, list) else _of_call(what)
        costs.append((guard, times.times(inner.usd)))
        for key, sums in inner.steps.items():
            parts.setdefault(key, []).append((guard, times, sums))
    result = known[id(ledger)] = Tally({key: _added(own) for key, own in parts.items()}, _settled(costs))
    return result


def _of_call(call: Call) -> Tally:
    turns, usd = call.turns, price(call)
    spent = turns.times(usd) if usd else ZERO
    sums = Sums(
        turns,
        turns.times(call.input),
        turns.times(call.output),
        spent,
        usd is not None,
        {id(call): (turns, call)},
    )
    return Tally({step_key(call): sums}, spent)


def _settled(parts: list[tuple[Guard, Quantity]]) -> Quantity:
    return settle(parts) if parts else ZERO


def _added(parts: list[tuple[Guard, Quantity, Sums]]) -> Sums:
    charges: dict[int, tuple[Quantity, Call]] = {}
    for _, times, sums in parts:
        for key, (count, call) in sums.charges.items():
            count = times.times(count)
            charges[key] = (charges[key][0].plus(count) if key in charges else count, call)
    return Sums(
        settle([(guard, times.times(sums.calls)) for guard, times, sums in parts], "calls"),
        settle([(guard, times.times(sums.input_tokens)) for guard, times, sums in parts]),
        settle([(guard, times.times(sums.output_tokens)) for guard, times, sums in parts]),
        settle([(guard, times.times(sums.usd)) for guard, times, sums in parts]),
        all(sums.priced for _, _, sums in parts),
        charges,
    )
