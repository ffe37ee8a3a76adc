"""Walks workflows and prices what they call."""

from collections.abc import Callable, Iterable
from datetime import date

from wflint.analysis.library import Library, library_of
from wflint.analysis.results import Estimate, Step
from wflint.nodes.calls import Call
from wflint.pricing.catalog import Catalog
from wflint.settings import Settings
from wflint.workflow.model import Workflow


class Analyzer:
    """For a what-if, estimate a changed workflow, or use an analyzer `with_settings`."""

    def __init__(self, settings: Settings, catalog: Catalog, today: date, library: Library) -> None:
        self.settings = settings
        self.catalog = catalog
        self.today = today
        self.library = library

    def with_settings(self, settings: Settings) -> "Analyzer":
        return Analyzer(settings, self.catalog, self.today, self.library)

    def estimate(self, workflow: Workflow) -> Estimate:
        """Raises `InputError` for a workflow beyond the limits of work."""
        raise NotImplementedError


def reprice(step: Step, change: Callable[[Call], Call]) -> float | None:
    """The step's expected cost per run, had each call been changed."""
    raise NotImplementedError


def analyze(
    workflows: Iterable[Workflow], settings: Settings, catalog: Catalog, today: date
) -> list[Estimate]:
    """Estimate each workflow; they may call one another."""
    workflows = list(workflows)
    analyzer = Analyzer(settings, catalog, today, library_of(workflows))
    return [analyzer.estimate(workflow) for workflow in workflows]
