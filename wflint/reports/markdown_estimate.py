"""Estimates as Markdown."""

from collections.abc import Sequence
from math import inf

from wflint.errors import Problem
from wflint.reports import markdown
from wflint.reports.estimate_json import Entry
from wflint.reports.markdown import name, text
from wflint.reports.markdown_check import error_list
from wflint.wording import counted, number, usd


def render(workflows: Sequence[Entry], totals: Entry, problems: Sequence[Problem]) -> str:
    """`problems` are unreadable files, unknown models and broken budgets."""
    spending = sorted((workflow for workflow in workflows if workflow["steps"]), key=_weight, reverse=True)
    steps = [(step, workflow) for workflow in spending for step in workflow["steps"] if not step["idle"]]
    steps.sort(key=lambda pair: -pair[0]["usd"]["expected"] if pair[0]["usd"] else -inf)
    cells = [
        [
            name(step["node"]),
            name(workflow["name"]),
            name(step["model"] or "unknown"),
            number(step["calls"]["expected"]),
            _usd(step["usd"]),
        ]
        for step, workflow in steps
    ]
    top = [
        f"### wflint{' failed' if problems else ''}: {_headline(spending, totals)}",
        "",
        *error_list(problems),
        *markdown.short_table(["Node", "Workflow", "Model", "Calls", "A run"], cells, "<<<>>"),
    ]
    header = ["Workflow", "File", "A run", "Worst case a run", "Runs a day", "A day", "A month"]
    head = "\n".join(markdown.table(header, [], "<<>>>>>")) + "\n"
    details = ((head if not index else "") + _row(workflow) for index, workflow in enumerate(spending))
    return markdown.comment(top, "Cost by workflow", details, len(spending), "workflow")


def _headline(spending: Sequence[Entry], totals: Entry) -> str:
    if not spending:
        return f"No LLM step in {counted(totals['workflows'], 'workflow')}."
    scope = f"{counted(len(spending), 'workflow')} with LLM steps"
    day, month = totals["known_usd_per_day"], totals["known_usd_per_month"]
    if day and (totals["usd_per_day"] or day["expected"]):
        floor = "" if totals["usd_per_day"] else "At least "
        return f"{floor}{_usd(day)} a day, {_usd(month)} a month, for {scope}."
    run = f"{_usd(spending[0]['usd_per_run'])} a run for " if len(spending) == 1 else ""
    return f"{run}{scope}; the cost a day is unknown."


def _weight(workflow: Entry) -> tuple[float, float]:
    day = workflow["usd_per_day"]
    return day["expected"] if day else 0, workflow["priced_usd_per_run"]["expected"]


def _usd(amount: Entry | None, bound: str = "expected") -> str:
    if amount is None:
        return usd(None)
    return usd(inf if amount[bound] is None else amount[bound])


def _row(workflow: Entry) -> str:
    run = workflow["usd_per_run"]
    cells = [name(workflow["name"]), text(workflow["path"], 100), _usd(run), _usd(run, "high")]
    cells += [
        number(workflow["runs_per_day"]),
        _usd(workflow["usd_per_day"]),
        _usd(workflow["usd_per_month"]),
    ]
    return f"| {' | '.join(cells)} |"
