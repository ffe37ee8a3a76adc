"""Whether a cost fits a budget. One that is unknown or unbounded never does."""

from collections.abc import Iterator, Sequence
from math import floor, inf
from typing import Literal, NamedTuple

from wflint.analysis.results import Estimate, Step
from wflint.pricing.catalog import UNKNOWN_MODEL_REMEDY
from wflint.quantity import Quantity
from wflint.settings import Settings
from wflint.wording import counted, number, usd

Gate = Literal["expected", "high"]
Verdict = Literal["within", "over", "unknown", "unbounded"]


class Breach(NamedTuple):
    key: str  # the budget's config key
    limit: float
    verdict: Verdict
    message: str
    help: str
    step: Step | None  # the one most to blame


def judge(amount: Quantity | None, limit: float, gate: Gate = "expected") -> Verdict:
    if amount is None:
        return "unknown"
    if amount.high == inf:
        return "unbounded"
    return "over" if round(gated(amount, gate), 8) > limit else "within"


def gated(amount: Quantity, gate: Gate) -> float:
    return amount.high if gate == "high" else amount.expected


def costs(amount: Quantity, gate: Gate) -> str:
    """Such as "costs $2.00"."""
    if gate == "expected":
        return f"costs {usd(amount.expected)}"
    return "can cost any amount" if amount.high == inf else f"can cost {usd(amount.high)}"


def breaches(estimate: Estimate, gate: Gate = "expected") -> Iterator[Breach]:
    """The workflow's budgets that it breaks or that cannot be confirmed; `--max-usd` is `max-usd-per-run`."""
    if not estimate.steps:
        return
    for key, judged in _BUDGETS.items():
        limit = estimate.settings.value(key)
        if limit is not None and (breach := judged(estimate, key, limit, gate)):
            yield breach


def _per_run(estimate: Estimate, key: str, limit: float, gate: Gate) -> Breach | None:
    return _money(estimate, estimate.steps, estimate.usd_per_run, key, limit, gate, "a run")


def _per_day(estimate: Estimate, key: str, limit: float, gate: Gate) -> Breach | None:
    if unknown := _lacks_traffic(estimate, key, limit, usd(limit)):
        buys = _buys(limit, estimate.usd_per_run, gate)
        return unknown._replace(message=unknown.message + buys + spends_most(estimate.steps, gate))
    busy = [trigger for trigger in estimate.triggers if trigger.steps and trigger.runs_per_day]
    if not busy:  # run by hand or by other workflows, whose budgets cover it
        return None
    top = max(busy, key=lambda trigger: gated(trigger.usd_per_day, gate) if trigger.usd_per_day else inf)
    return _money(estimate, top.steps, estimate.usd_per_day, key, limit, gate, "a day", top.usd_per_run)


def _runs(estimate: Estimate, key: str, limit: float, gate: Gate) -> Breach | None:
    if unknown := _lacks_traffic(estimate, key, limit, counted(limit, "run")):
        return unknown
    runs = sum(gated(t.runs_per_day, gate) for t in estimate.triggers if t.steps and t.runs_per_day)
    if round(runs, 8) <= limit:
        return None
    message = f'"{estimate.workflow.name}" runs {counted(runs, "time")} a day, above {key} = {number(limit)}'
    remedy = f"run it less often, or raise {key}"
    return Breach(
        key, limit, "over", message + spends_most(estimate.steps, gate), remedy, dearest(estimate.steps, gate)
    )


_BUDGETS = {"max-usd-per-run": _per_run, "max-usd-per-day": _per_day, "max-runs-per-day": _runs}


def has_budgets(settings: Settings) -> bool:
    """Whether any workflow has a budget."""
    tables = (settings.overrides, *(table for _, table in settings.workflows))
    return any(key in table.values for table in tables for key in _BUDGETS)


def _money(
    estimate: Estimate,
    steps: Sequence[Step],
    amount: Quantity | None,
    key: str,
    limit: float,
    gate: Gate,
    period: str,
    run: Quantity | None = None,
) -> Breach | None:
    verdict, name = judge(amount, limit, gate), estimate.workflow.name
    if verdict == "within":
        return None
    if amount and verdict == "over":
        message = f'"{name}" {costs(amount, gate)} {period}, above its budget of {usd(limit)}'
        message += _buys(limit, run, gate) + spends_most(steps, gate)
        lever = "run it less often, " if run else ""
        remedy = f"{lever}make that step cheaper (`wflint estimate --explain` shows how), or raise {key}"
        return Breach(key, limit, verdict, message, remedy, dearest(steps, gate))
    step, cause, remedy = obstacle(estimate)
    message = f'the budget of {usd(limit)} {period} for "{name}" cannot be confirmed: {cause}'
    return Breach(key, limit, verdict, message, remedy, step)


def obstacle(estimate: Estimate) -> tuple[Step | None, str, str]:
    """Why a cost is unknown or unbounded: the step, the cause and the remedy."""
    for step in estimate.steps:
        if step.usd is None:
            return step, f'"{step.node.name}" has no price', _PRICE_REMEDIES[step.gap]
    endless = next((step for step in estimate.steps if step.usd and step.usd.high == inf), None)
    for cycle in estimate.cycles:
        if cycle.bound == "none":
            cause = f'the cost is unbounded, as nothing limits the cycle through "{cycle.nodes[0]}"'
            return endless, cause, "end the cycle with a counter, or set cycle-passes in wflint.toml"
    cause = f'the cost of "{endless.node.name}" is unbounded' if endless else "the cost is unbounded"
    return endless, cause, "set an output cap and an iteration limit on that step"


_PRICE_REMEDIES = {
    None: "set usd-per-call for that node in wflint.toml",
    "no-price": "set usd-per-call for that node in wflint.toml",
    "unknown-model": UNKNOWN_MODEL_REMEDY,
    "unresolved-model": "name its model under [models], or set usd-per-call for that node, in wflint.toml",
    "no-model": "give that step a model",
    "missing-workflow": "add the sub-workflow's export to the project",
}


def unknown_traffic(estimate: Estimate) -> tuple[str, str] | None:
    """Why the runs a day are not known, and the remedy."""
    trigger = next((trigger for trigger in estimate.triggers if trigger.lacks_traffic), None)
    if trigger is None:
        return None
    remedy = f'set runs-per-day under [workflows."{estimate.workflow.name}"] in wflint.toml'
    return f'runs-per-day is not set for "{trigger.node.name}"', remedy


def _lacks_traffic(estimate: Estimate, key: str, limit: float, budget: str) -> Breach | None:
    if (unknown := unknown_traffic(estimate)) is None:
        return None
    message = f'the budget of {budget} a day for "{estimate.workflow.name}" cannot be confirmed: {unknown[0]}'
    return Breach(key, limit, "unknown", message, unknown[1], dearest(estimate.steps))


def _buys(limit: float, run: Quantity | None, gate: Gate) -> str:
    runs = runs_bought(limit, gated(run, gate) if run else None)
    return "" if runs in (None, inf) else f"; the budget buys {counted(runs, 'run')}"


def runs_bought(budget: float, each: float | None) -> float | None:
    """Whole ones: infinitely many when a run is free, and None when its cost is unknown or unbounded."""
    if each is None or each == inf:
        return None
    runs = budget / each * (1 + 1e-12) if each else inf  # 0.3 / 0.1 falls just short of 3
    return runs if runs == inf else floor(runs)


def dearest(steps: Sequence[Step], gate: Gate = "expected") -> Step:
    return max(steps, key=lambda step: gated(step.usd, gate) if step.usd else 0)


def spends_most(steps: Sequence[Step], gate: Gate) -> str:
    step = dearest(steps, gate)
    return f'; "{step.node.name}" spends most ({usd(gated(step.usd, gate))} a run)' if step.usd else ""
