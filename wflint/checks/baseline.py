"""The findings and costs that a project has accepted, and their file format."""

import json
from collections.abc import Collection, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple

from wflint.checks.costs import Costs, with_terms
from wflint.errors import InputError
from wflint.pricing.model import Model

FORMAT = 1
_MARK = "wflint_baseline"


class Entry(NamedTuple):
    """One workflow."""

    path: str  # from the project's root
    identity: str  # its id or else its name, which find it again after its file is renamed
    costs: Costs
    findings: frozenset[tuple[str, str]]  # each a rule and a `Finding.cause`


class Baseline(NamedTuple):
    entries: Mapping[str, Entry] = {}  # by the workflow's label
    total: float | None = None  # the budget for the whole project, if breaking it was accepted
    moved: Mapping[str, Entry] = {}  # by identity: those whose file is gone

    def find(self, label: str, identity: str) -> Entry | None:
        return self.entries.get(label) or self.moved.get(identity)

    def updated(
        self, fresh: Mapping[str, Entry], covered: Collection[str], rules: Collection[str]
    ) -> "Baseline":
        """`covered` are the files that were read whole or are gone; `rules` are those that ran."""
        entries = {label: entry for label, entry in self.entries.items() if entry.path not in covered}
        for label, entry in fresh.items():
            earlier = self.find(label, entry.identity)
            unchecked = {found for found in earlier.findings if found[0] not in rules} if earlier else set()
            entries[label] = entry._replace(findings=entry.findings | unchecked)
        return Baseline(entries, self.total)


def serialise(baseline: Baseline) -> str:
    """Sorted, with a line for each finding, so that it reads well in a review and merges cleanly."""
    workflows = {
        label: {
            "path": entry.path,
            "identity": entry.identity,
            "findings": sorted(f"{rule}: {cause}" for rule, cause in entry.findings),
            "costs": {key: None if value == inf else value for key, value in entry.costs._asdict().items()},
        }
        for label, entry in sorted(baseline.entries.items())
    }
    document = {_MARK: FORMAT, "broken_total_budget": baseline.total, "workflows": workflows}
    return json.dumps(document, indent=2) + "\n"


def parse_baseline(document: Any) -> Baseline:
    """Raises `InputError`; the caller adds the file's name."""
    if not isinstance(document, dict) or _MARK not in document:
        raise InputError("not a wflint baseline")
    if document[_MARK] != FORMAT:
        raise InputError(f"a baseline of format {document[_MARK]!r}, and this wflint reads format {FORMAT}")
    try:
        entries = {label: _entry(entry) for label, entry in document["workflows"].items()}
        return Baseline(entries, document["broken_total_budget"])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("a damaged baseline; restore it, or delete it and write it again") from None


def _entry(entry: dict[str, Any]) -> Entry:
    figures = dict(entry["costs"])
    models = figures.pop("models")
    for terms in filter(None, models.values()):
        with_terms(Model("", "", None), terms)
    amounts: dict[str, Any] = {key: _amount(key, value) for key, value in figures.items()}
    return Entry(
        str(entry["path"]),
        str(entry["identity"]),
        Costs(**amounts, models=models),
        _accepted(entry["findings"]),
    )


def _amount(key: str, value: Any) -> float:
    amount = inf if value is None and key.startswith("high") else float(value)
    if not amount >= 0:
        raise ValueError(key)
    return amount


def _accepted(lines: Iterable[str]) -> frozenset[tuple[str, str]]:
    return frozenset((rule, cause) for rule, _, cause in (line.partition(": ") for line in lines))
