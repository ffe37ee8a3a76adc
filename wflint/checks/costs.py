"""What a baseline records of a workflow's cost, and whether it has risen since."""

import json
from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

from wflint.analysis.analyzer import Analyzer
from wflint.analysis.results import Estimate
from wflint.pricing.catalog import Catalog
from wflint.pricing.model import Model, Rates, Tier
from wflint.quantity import total
from wflint.wording import counted, usd

TOLERANCE_PERCENT = 1  # lets a reworded prompt pass; rises do not add up, as the baseline stays put
_BILLING = (
    *("rates", "tiers", "usd_per_request", "usd_per_search", "usd_per_unit"),
    *("context_tokens", "max_output_tokens", "tokenizer", "tool_prompt_tokens", "thinks_by_default"),
)
_FIGURES = {
    "usd_per_run": "its expected cost a run",
    "usd_per_day": "its expected cost a day",
    "high_usd_per_run": "its worst case a run",
    "high_usd_per_day": "its worst case a day",
}


class Costs(NamedTuple):
    """Money counts the steps that have a price and the triggers whose traffic is known."""

    usd_per_run: float
    high_usd_per_run: float
    usd_per_day: float
    high_usd_per_day: float
    unpriced_calls: float
    unknown_triggers: int
    models: Mapping[str, Any]  # the billing terms behind these figures, by "provider/name"


def costs_of(estimate: Estimate, analyzer: Analyzer) -> Costs:
    run = estimate.priced_usd_per_run
    day = total(t.priced_usd_per_run.times(t.runs_per_day) for t in estimate.triggers if t.runs_per_day)
    unpriced = sum(step.calls.expected for step in estimate.steps if step.usd is None)
    models = {
        _key(analyzer.settings.models.get(step.model_name, step.model_name), step.model): _terms(step.model)
        for step in estimate.steps
        if step.model_name
    }
    return Costs(
        round(run.expected, 8),
        round(run.high, 8),
        round(day.expected, 8),
        round(day.high, 8),
        round(unpriced, 8),
        sum(trigger.lacks_traffic for trigger in estimate.triggers),
        json.loads(json.dumps(models)),  # as it will be read back
    )


def rise_since(before: Costs, estimate: Estimate, analyzer: Analyzer) -> str | None:
    """How the workflow has become dearer, at the prices of that time, so that a price update is no rise."""
    now = costs_of(estimate, analyzer)
    if now.models != before.models:
        catalog = _PinnedCatalog(analyzer.catalog, before.models)
        pinned = Analyzer(analyzer.settings, catalog, analyzer.today, analyzer.library)
        now = costs_of(pinned.estimate(estimate.workflow), pinned)
    percent = analyzer.settings.max_increase_percent
    factor = 1 + (TOLERANCE_PERCENT if percent is None else percent) / 100
    if now.unpriced_calls > before.unpriced_calls:
        calls = counted(now.unpriced_calls, "call")
        return f"it makes {calls} of unknown cost a run, up from {before.unpriced_calls:g}"
    if now.unknown_triggers > before.unknown_triggers:
        return "its cost a day has become unknown, as a trigger has no runs-per-day"
    if now.high_usd_per_run == inf > before.high_usd_per_run:
        return f"its cost has become unbounded; the worst case was {usd(before.high_usd_per_run)} a run"
    for figure, words in _FIGURES.items():
        old, new = getattr(before, figure), getattr(now, figure)
        newly_known = figure.endswith("day") and now.unknown_triggers < before.unknown_triggers
        if new > old * factor and not newly_known:
            return f"{words} rose from {usd(old)} to {usd(new)}"
    return None


def _key(name: str, model: Model | None) -> str:
    return f"{model.provider if model else 'unknown'}/{name}"


def _terms(model: Model | None) -> dict[str, Any] | None:
    return None if model is None else {field: getattr(model, field) for field in _BILLING}


def with_terms(model: Model, terms: Mapping[str, Any]) -> Model:
    recorded = {field: terms[field] for field in _BILLING}
    recorded["rates"] = terms["rates"] and Rates(*terms["rates"])
    recorded["tiers"] = tuple(Tier(above, Rates(*rates)) for above, rates in terms["tiers"])
    return model._replace(**recorded, retirement=None)


class _PinnedCatalog(Catalog):
    """Today's catalog, but for the models that the baseline knew."""

    def __init__(self, catalog: Catalog, models: Mapping[str, Any]) -> None:
        super().__init__(catalog.snapshot, catalog.price_file)
        self._models = models

    def resolve(self, name: str, provider: str | None = None) -> Model | None:
        model = super().resolve(name, provider)
        if model is None or _key(name, None) in self._models:
            return None
        terms = self._models.get(_key(name, model))
        return with_terms(model, terms) if terms else model
