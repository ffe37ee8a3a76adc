"""`wflint plan`: ways to spend less, side by side."""

from pathlib import Path

import click

from wflint.cli import options
from wflint.cli.console import emit, notice
from wflint.edge.clock import today
from wflint.edge.evaluations import read_evaluations
from wflint.edge.prices import load_catalog
from wflint.edge.scenarios import read_scenario
from wflint.planning.plan import plan
from wflint.planning.workload import scenario_workload
from wflint.reports.plan import as_text
from wflint.reports.plan_json import as_json


@click.command("plan")
@click.argument("file")
@options.prices
@options.formats()
def command(file: str, price_file: Path | None, form: str, output: Path | None) -> None:
    """Compare ways to spend less."""
    scenario = read_scenario(file)
    catalog, notices = load_catalog(price_file, today())
    rows = read_evaluations([scenario.evaluation.file]) if scenario.evaluation.file else None
    result = plan(scenario, scenario_workload(scenario, catalog, today()), rows, catalog, today())
    emit(as_json(result) if form == "json" else as_text(result), output)
    for message in (*notices, *result.notes):
        notice(message)
    if result.recommendation is None:
        raise SystemExit(1)
