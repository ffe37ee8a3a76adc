"""`wflint usage`"""

import sys
from pathlib import Path

import click

from wflint.cli import options
from wflint.cli.console import emit, notice, report_errors
from wflint.edge import clock
from wflint.edge.config import find_config
from wflint.edge.prices import load_catalog
from wflint.edge.runs import read_runs
from wflint.reports.document import document
from wflint.reports.usage import Month, caveats, usage_body, usage_lines
from wflint.usage.ledger import WORKING_DAYS, Ledger, Pricer


@click.command("usage")
@options.paths
@click.option("--per-day", type=options.AMOUNT, help="Requests a day, to project a month.")
@click.option("--days", type=options.AMOUNT, default=WORKING_DAYS, show_default=True, help="Days in a month.")
@options.config
@options.prices
@options.formats()
def command(
    paths: tuple[str, ...],
    per_day: float | None,
    days: float,
    config_file: Path | None,
    price_file: Path | None,
    form: str,
    output: Path | None,
) -> None:
    """Sum the measured use in run reports and n8n executions."""
    today = clock.today()
    catalog, notices = load_catalog(price_file, today)
    ledger = Ledger(Pricer(catalog, find_config(paths, config_file).settings.models, today))
    skipped, errors = read_runs(paths, ledger)
    month = Month(per_day, days)
    emit(
        document(usage_body(ledger, month), skipped, errors)
        if form == "json"
        else usage_lines(ledger, month),
        output,
    )
    for message in (*notices, *caveats(ledger)):
        notice(message)
    report_errors(errors)
    sys.exit(2 if errors else 0)
