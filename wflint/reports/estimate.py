"""Estimates as text: the expected cost first, then where it comes from."""

from collections.abc import Iterator, Sequence
from math import inf

from wflint.reports.estimate_json import Entry
from wflint.reports.explanation import explanation_lines
from wflint.reports.layout import fitted, wrapped
from wflint.reports.text import Cell, Line, Span, shorten
from wflint.wording import counted, number, usd

MOST_IN_DETAIL = 5
MOST_ROWS = 20
_PERIODS = ("A run", "Runs/day", "A day", "A month")
_STEP_COLUMNS = ("Step", "Model", "Calls", "Tokens in", "out", "A run", "Share")
_UNKNOWN = Span("unknown", "yellow")
_NO_TRAFFIC_OF_ITS_OWN = {"manual": "by hand", "sub-workflow": "by callers"}


def report(
    workflows: Sequence[Entry], totals: Entry, everything: bool = False, columns: int = 100
) -> Iterator[Line]:
    """With `everything`, no table is cut short and each workflow is shown in detail."""
    if not workflows:
        yield ["No workflow was read, so nothing was estimated."]
        return
    spending = sorted((workflow for workflow in workflows if workflow["steps"]), key=_weight, reverse=True)
    if not spending:
        which = f'"{workflows[0]["name"]}"' if len(workflows) == 1 else counted(len(workflows), "workflow")
        yield [f"No LLM step in {which}."]
        return
    days, most = totals["days_per_month"], None if everything else MOST_ROWS
    if len(workflows) > 1:
        yield from _total(totals, _about(*spending))
    if len(spending) > 1:
        yield from _overview(spending, days, most, columns)
    if len(spending) > MOST_IN_DETAIL and not everything:
        legend = "~ rests on an assumption. " if _about(*spending) else ""
        yield from ([], [Span(f"{legend}Name a file to see its steps, or add --all.", "dim")])
        return
    for workflow in spending:
        if len(workflows) > 1:
            yield []
        yield from _detail(workflow, days, most, columns)
    yield from _legend(spending)


def _weight(workflow: Entry) -> tuple[float, float]:
    return _priced_per_day(workflow), workflow["priced_usd_per_run"]["expected"]


def _priced_per_day(workflow: Entry) -> float:
    days = filter(None, (trigger["priced_usd_per_day"] for trigger in workflow["triggers"]))
    return float(sum(day["expected"] for day in days))


def _expected(amount: Entry | None, at_least: float = 0) -> Span:
    if amount:
        return Span(usd(amount["expected"]))
    return Span(f"{usd(at_least)}+", "yellow") if at_least else _UNKNOWN


def _about(*workflows: Entry) -> str:
    return "~" if any(step["assumed"] for workflow in workflows for step in workflow["steps"]) else ""


def _high(amount: Entry) -> str:
    return usd(inf if amount["high"] is None else amount["high"])


def _total(totals: Entry, about: str) -> Iterator[Line]:
    scope = f"{counted(totals['workflows'], 'workflow')}, {totals['workflows_with_steps']:,} with LLM steps"
    day, month = totals["known_usd_per_day"], totals["known_usd_per_month"]
    if day and (totals["usd_per_day"] or day["expected"]):
        cost = f"{about}{usd(day['expected'])} a day, {usd(month['expected'])} a month"
        yield [Span(cost if totals["usd_per_day"] else f"At least {cost}", "bold green"), f" for {scope}"]
    else:
        yield [Span(scope, "bold"), "; the cost a day is unknown"]
    gaps = {
        "workflows_without_traffic": "no runs-per-day",
        "workflows_with_unpriced_steps": "a step with no price",
    }
    left_out = [f"{counted(totals[key], 'workflow')} with {gap}" for key, gap in gaps.items() if totals[key]]
    if left_out:
        yield from wrapped("Not fully counted: ", "; ".join(left_out))
    if endless := totals["workflows_unbounded"]:
        yield from wrapped(
            "No worst case: ", f"{counted(endless, 'workflow')} with a cost that nothing bounds"
        )


def _overview(workflows: Sequence[Entry], days: float, most: int | None, columns: int) -> Iterator[Line]:
    rows = []
    for workflow in workflows[:most]:
        runs, known = workflow["runs_per_day"], _priced_per_day(workflow)
        daily: list[Cell] = [Span(_why_no_runs(workflow), "dim") if runs is None else number(runs), "", ""]
        if runs is not None or known:
            daily[1:] = (
                _expected(workflow["usd_per_day"], known),
                _expected(workflow["usd_per_month"], known * days),
            )
        run = _expected(workflow["usd_per_run"], workflow["priced_usd_per_run"]["expected"])
        if run is not _UNKNOWN:
            run = run._replace(text=_about(workflow) + run.text)
        rows.append([workflow["name"], Span(workflow["path"], "dim"), run, *daily])
    yield []
    yield from fitted(["Workflow", "File", *_PERIODS], rows, "<<>>>>", columns)
    if hidden := len(workflows) - len(rows):
        yield [Span(f"  and {hidden:,} more", "dim")]


def _why_no_runs(workflow: Entry) -> str:
    kinds = [trigger["kind"] for trigger in workflow["triggers"] if trigger["steps"]]
    if any(trigger["lacks_traffic"] for trigger in workflow["triggers"]):
        return "not set"
    return _NO_TRAFFIC_OF_ITS_OWN.get(kinds[0], "unknown") if kinds else "never"


def _detail(workflow: Entry, days: float, most: int | None, columns: int) -> Iterator[Line]:
    yield from _headline(workflow)
    steps = sorted(workflow["steps"], key=_step_weight, reverse=True)
    # A step of another trigger is no part of the dearest run, so shares are of the steps' sum.
    whole = sum(step["usd"]["expected"] for step in steps if step["usd"])
    rows = [_step_row(step, workflow, whole) for step in steps[:most]]
    yield []
    yield from fitted(_STEP_COLUMNS, rows, "<<>>>>>", columns)
    if hidden := steps[len(rows) :]:
        rest = sum(step["usd"]["expected"] for step in hidden if step["usd"])
        yield [Span(f"  and {len(hidden):,} more, {usd(rest)} together; --all lists them", "dim")]
    triggers = [trigger for trigger in workflow["triggers"] if trigger["steps"]]
    if len(triggers) > 1:
        yield []
        yield from fitted(
            ["Trigger", *_PERIODS], [_trigger_row(it, days) for it in triggers], "<>>>>", columns
        )
    if remarks := list(_remarks(workflow, steps[:most])):
        yield []
        for label, text in remarks:
            yield from wrapped(f"  {label}: ", text)
    if "explanation" in workflow:
        yield from explanation_lines(workflow)


def _step_weight(step: Entry) -> tuple[bool, float]:
    """What has no price comes first: it may be the dearest."""
    return not step["idle"], step["usd"]["expected"] if step["usd"] else inf


def _headline(workflow: Entry) -> Iterator[Line]:
    run, priced, day = workflow["usd_per_run"], workflow["priced_usd_per_run"], workflow["usd_per_day"]
    about = _about(workflow)
    if run:
        cost = f"{about}{usd(run['expected'])} a run"
    elif priced["expected"]:
        cost = f"{about}{usd(priced['expected'])} a run, plus steps with no price"
    else:
        cost = "Unknown cost a run"
    if day:
        cost += f", {usd(day['expected'])} a day, {usd(workflow['usd_per_month']['expected'])} a month"
    yield [Span(shorten(workflow["name"], 70), "bold"), "  ", Span(workflow["path"], "dim")]
    yield [Span(cost, "bold green" if run else "bold yellow")]
    facts = []
    if run:
        facts.append(f"a run costs at least {usd(run['low'])}, worst case {_high(run)}")
    if workflow["runs_per_day"] is not None:
        facts.append(f"{counted(workflow['runs_per_day'], 'run')} a day")
    if facts:
        line = "; ".join(facts)
        yield [Span(line[0].upper() + line[1:], "dim")]


def _step_row(step: Entry, workflow: Entry, whole: float) -> list[Cell]:
    name = step["node"] + (" (fallback)" if step["fallback"] else "")
    if (step["path"], step["workflow"]) != (workflow["path"], workflow["name"]):
        name = f"{shorten(step['workflow'], 20)} > {name}"
    model = step["model"] or f"({'?' if step['kind'] == 'text' else step['kind']})"
    labels: list[Cell] = [name, Span(model, "cyan")]
    if step["idle"]:
        return [*labels, "0", "", "", Span("$0", "dim"), Span("idle", "dim")]
    if step["usd"] and not step["calls"]["expected"]:
        return [*labels, "0", "", "", Span("$0", "dim"), Span("rare", "dim")]
    share = ""
    if step["usd"] and step["usd"]["expected"]:
        part = step["usd"]["expected"] / whole
        share = f"{part:.0%}" if part >= 0.01 else "<1%"
    figures = [_figure(step, key) for key in ("calls", "input_tokens", "output_tokens")]
    return [*labels, *figures, _expected(step["usd"]), share]


def _figure(step: Entry, key: str) -> str:
    value = step[key]["expected"]
    if key != "calls" and not value:
        return "-"  # not billed by the token, or not known
    approximate = "*" if step["approximate"] and key == "input_tokens" else ""
    return f"{'~' if key in step['assumed'] else ''}{number(value)}{approximate}"


def _trigger_row(trigger: Entry, days: float) -> list[Cell]:
    cells: list[Cell] = [
        trigger["node"],
        _expected(trigger["usd_per_run"], trigger["priced_usd_per_run"]["expected"]),
    ]
    if trigger["runs_per_day"] is None:
        return [*cells, Span(_NO_TRAFFIC_OF_ITS_OWN.get(trigger["kind"], "not set"), "dim"), "", ""]
    known = trigger["priced_usd_per_day"]["expected"]
    day, month = _expected(trigger["usd_per_day"], known), _expected(trigger["usd_per_month"], known * days)
    return [*cells, number(trigger["runs_per_day"]), day, month]


def _remarks(workflow: Entry, steps: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    for unbounded in workflow["unbounded"]:
        yield "Unbounded", unbounded["cause"]
    missing = {callee["node"]: callee["reference"] for callee in workflow["missing_sub_workflows"]}
    for node, reference in missing.items():
        yield "Missing", f'"{node}" calls the workflow "{reference}", which is not in the project'
    alike: dict[tuple[str, str], list[str]] = {}
    for step in steps:
        if step["idle"]:
            alike.setdefault(("Idle", step["idle"]), []).append(step["node"])
        elif step["usd"] is None and step["unpriced"] and step["node"] not in missing:
            # The remedy for an unknown model follows as an error.
            cause = step["unpriced"]["message"]
            if step["unpriced"]["cause"] == "unknown-model":
                cause = f'unknown model "{step["model"]}"'
            alike.setdefault(("No price", cause), []).append(step["node"])
    for (label, cause), nodes in alike.items():
        yield label, ", ".join(f'"{node}"' for node in nodes) + f": {cause}"
    for trigger in workflow["triggers"]:
        if trigger["lacks_traffic"]:
            polls = trigger["polls_per_day"]
            ceiling = f" (it polls {counted(polls, 'time')} a day)" if polls else ""
            remedy = "pass --runs-per-day, or set runs-per-day in wflint.toml"
            yield "A day", f'the traffic of "{trigger["node"]}" is not known{ceiling}; {remedy}'


def _legend(workflows: Sequence[Entry]) -> Iterator[Line]:
    steps = [step for workflow in workflows for step in workflow["steps"] if not step["idle"]]
    notes = []
    if any(step["assumed"] for step in steps):
        notes.append(
            "~ rests on an assumption" + ("" if "explanation" in workflows[0] else "; --explain shows which")
        )
    if any(step["approximate"] and step["input_tokens"]["expected"] for step in steps):
        notes.append("* approximate: this model's tokenizer is not one of OpenAI's")
    if any(step["usd"] and not step["calls"]["expected"] for step in steps):
        notes.append("rare: not called in the typical run, but part of the worst case")
    if notes:
        yield []
        yield from ([Span(note, "dim")] for note in notes)
