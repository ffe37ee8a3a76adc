"""A step's calls, tokens and cost, each written as a product."""

from math import isclose

from wflint.analysis.levers import is_guess
from wflint.analysis.results import Step
from wflint.assumptions import definition
from wflint.quantity import Assumed, Derived, Quantity, assumptions_in
from wflint.reports.estimate_json import Entry
from wflint.wording import counted, number, usd

SOURCES = {
    "default": "assumed",
    "config": "set in config",
    "calibration": "measured",
    "pinned": "from pinned data",
}


def products(step: Step) -> Entry:
    calls = step.calls.expected
    factors = [_factor(factor) for factor in step.calls.factors()]
    sizes = {"input": step.input_tokens, "output": step.output_tokens}
    counting = set(step.calls.assumptions())
    return {
        "node": step.node.name,
        "model": step.model_name,
        "calls": f"{number(calls)} = {' x '.join(factors)}" if factors else "1",
        **{side: _tokens(tokens, calls, counting) for side, tokens in sizes.items()},
        "prompt": _prompt(step),
        "cost": _cost(step),
    }


def _factor(factor: Assumed | Derived) -> str:
    if isinstance(factor, Assumed):
        meaning = definition(factor.key)
        unit, notes = meaning.unit if meaning else "", [SOURCES[factor.source]]
    else:
        used = [assumed for assumed in assumptions_in([factor]) if assumed.value]
        unit, notes = factor.unit, list(dict.fromkeys(SOURCES[assumed.source] for assumed in used))
        if used and not unit:  # a sum over branches or passes: say what it rests on
            notes.insert(0, "from " + " and ".join(dict.fromkeys(assumed.key for assumed in used)))
    if factor.node:
        notes.insert(0, f'"{factor.node}"')
    amount = (
        f"{number(factor.value * 100)}%" if unit == "share" else f"{number(factor.value)} {unit}".rstrip()
    )
    return f"{amount} ({', '.join(notes)})" if notes else amount


def _tokens(tokens: Quantity, calls: float, counting: set[Assumed]) -> str | None:
    if not tokens.expected:
        return None
    sizing = [assumed for assumed in tokens.assumptions() if assumed.value and assumed not in counting]
    text = (
        f"{number(tokens.expected)} = {counted(calls, 'call')} x {counted(tokens.expected / calls, 'token')}"
    )
    named = dict.fromkeys(
        f"{assumed.key} = {number(assumed.value)} ({SOURCES[assumed.source]})"
        for assumed in sorted(sizing, key=lambda assumed: (not is_guess(assumed), -assumed.value))
    )
    return f"{text}, with {', '.join(named)}" if named else text


def _prompt(step: Step) -> str | None:
    _, messages, tools, fixed = step.prompt
    parts = {"fixed": fixed, "at run time": messages - fixed, "of tool definitions": tools}
    return " + ".join(f"{number(size)} {what}" for what, size in parts.items() if size >= 0.5) or None


def _cost(step: Step) -> str:
    if step.usd is None:
        return "unknown"
    whole, calls = step.usd.expected, step.calls.expected
    read, written = step.input_tokens.expected, step.output_tokens.expected
    rates = step.model and step.model.rates
    if rates and isclose((read * rates.input + written * rates.output) / 1e6, whole, rel_tol=1e-6):
        terms = [(read, rates.input), (written, rates.output)]
        products = " + ".join(f"{number(tokens)} x {usd(rate)}" for tokens, rate in terms if tokens)
        return f"{usd(whole)} = {products} a million"
    model, each = step.model, whole / calls
    price = usd(each)
    units = step.request.units.get(model.unit or "") if model else None
    if model and model.unit and units and isclose(units.expected * (model.usd_per_unit or 0), each):
        guessed = " (assumed)" if any(map(is_guess, units.assumptions())) else ""
        price = f"{counted(units.expected, model.unit)}{guessed} x {usd(model.usd_per_unit)}"
    return f"{usd(whole)} = {counted(calls, 'call')} x {price}"
