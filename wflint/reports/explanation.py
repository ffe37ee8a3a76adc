"""`estimate --explain`: each number as a product, and the config lines for the weightiest assumptions."""

from collections.abc import Iterator, Sequence
from math import isclose

from wflint.analysis.levers import Lever, is_guess
from wflint.analysis.results import Estimate, Step
from wflint.assumptions import definition
from wflint.quantity import Assumed, Derived, Quantity, assumptions_in
from wflint.reports.document import money
from wflint.reports.estimate_json import Entry
from wflint.reports.layout import wrapped
from wflint.reports.text import Line, Span
from wflint.reports.toml import dotted
from wflint.settings import Settings
from wflint.wording import counted, number, usd

_SOURCES = {
    "default": "assumed",
    "config": "set in config",
    "calibration": "measured",
    "pinned": "from pinned data",
}


def explanation(estimate: Estimate, levers: Sequence[Lever], settings: Settings) -> Entry:
    """The `explanation` of a JSON entry."""
    running = [step for step in estimate.steps if step.calls.expected]
    running.sort(key=lambda step: -step.usd.expected if step.usd else 0)
    return {
        "steps": [_step(step) for step in running],
        "days": [
            f'"{trigger.node.name}": {usd(trigger.usd_per_day.expected)} a day = '
            f"{counted(trigger.runs_per_day.expected, 'run')} x {usd(trigger.usd_per_run.expected)}"
            for trigger in estimate.triggers
            if trigger.steps and trigger.usd_per_day and trigger.runs_per_day and trigger.usd_per_run
        ],
        "levers": [_lever(lever) for lever in levers],
        "config": list(_config_lines(estimate, levers, settings)),
    }


def _step(step: Step) -> Entry:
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
        unit, notes = meaning.unit if meaning else "", [_SOURCES[factor.source]]
    else:
        used = [assumed for assumed in assumptions_in([factor]) if assumed.value]
        unit, notes = factor.unit, list(dict.fromkeys(_SOURCES[assumed.source] for assumed in used))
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
        f"{assumed.key} = {number(assumed.value)} ({_SOURCES[assumed.source]})"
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


def _lever(lever: Lever) -> Entry:
    assumed = lever.assumed
    return {
        "key": assumed.key,
        "node": assumed.node,
        "workflow": assumed.workflow,
        "value": assumed.value,
        "tried": lever.tried,
        "usd_per_run": money(lever.usd_per_run),
    }


def _config_lines(estimate: Estimate, levers: Sequence[Lever], settings: Settings) -> Iterator[str]:
    """With today's values, so that pasting them changes nothing until they are edited."""
    paths = {
        callee.workflow.name: callee.workflow.project_path for callee in estimate.callees if callee.workflow
    }
    paths[estimate.workflow.name] = estimate.workflow.project_path
    taken = {(name, node) for name, table in settings.workflows for node in (None, *table.nodes)}
    tables: dict[str, list[str]] = {}
    for (key, value, high, _, workflow, node), *_ in levers:
        # TOML refuses a table that it has seen, so the workflow then goes by its path.
        pattern = paths.get(workflow, workflow) if (workflow, node) in taken else workflow
        heading = dotted("workflows", pattern, *(("nodes", node) if node else ()))
        amount = _written(value)
        if high > value:
            amount = f"{{ expected = {amount}, high = {_written(high)} }}"
        tables.setdefault(f"[{heading}]", []).append(f"{key} = {amount}")
    for heading, lines in tables.items():
        yield from (heading, *lines)


def _written(value: float) -> str:
    return f"{round(value, 3):.15g}"


def explanation_lines(workflow: Entry) -> Iterator[Line]:
    explained = workflow["explanation"]
    if explained["steps"]:
        yield from ([], [Span("How a run adds up", "bold")])
    for step in explained["steps"]:
        yield ["  ", Span(step["node"], "bold"), Span(f"  {step['model'] or ''}", "dim")]
        for part in ("calls", "prompt", "input", "output", "cost"):
            if step[part]:
                yield from wrapped(f"    {part:8}", step[part])
    for day in explained["days"]:
        yield from wrapped("  ", day)
    if not explained["levers"]:
        return
    yield from ([], [Span("What moves the total most", "bold")])
    now = workflow["priced_usd_per_run"]["expected"]
    for lever in explained["levers"]:
        place = f' at "{lever["node"]}"' if lever["node"] else ""
        change = f" ({lever['usd_per_run'] / now - 1:+.0%})" if now else ""
        effect = f"at {number(lever['tried'])}, a run costs {usd(lever['usd_per_run'])}{change}"
        yield from wrapped("  ", f"{lever['key']}{place} is assumed to be {number(lever['value'])}; {effect}")
    yield []
    yield ["  Put your own numbers in wflint.toml:"]
    yield []
    for line in explained["config"]:
        yield ["    ", Span(line, "cyan")]
