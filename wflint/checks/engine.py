"""Runs the checks over one workflow, and makes findings of their hits."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import wflint.checks.rules  # noqa: F401 (fills the registry)
from wflint.checks.findings import Finding, Hit
from wflint.checks.pages import page, require_rule
from wflint.checks.registry import CHECKS, Check
from wflint.checks.subject import Subject
from wflint.checks.suppression import directives
from wflint.errors import InputError
from wflint.settings import Severity
from wflint.workflow.model import Location, Node, Workflow


class Rules(NamedTuple):
    """The rules of one run."""

    checks: Mapping[str, Check]
    custom: Mapping[str, Severity]  # the user's own, chosen or not
    selected: Collection[str]  # asked for by name, so they run even where config turns them off


def choose_rules(select: Collection[str] = (), ignore: Collection[str] = ()) -> Rules:
    for option, names in (("--select", select), ("--ignore", ignore)):
        for name in names:
            require_rule(name, option)
    chosen = {
        name: check for name, check in CHECKS.items() if name in (select or CHECKS) and name not in ignore
    }
    return Rules(chosen, {}, select)


def check(subject: Subject, rules: Rules) -> list[Finding]:
    """The workflow's findings, still without lines: see `findings.located`."""
    levels = subject.settings.rules
    notes = [directive for node in subject.workflow.all_nodes for directive in directives(node)]
    silenced = {name for directive in notes if directive.covers_workflow for name in directive.rules}
    findings: dict[tuple[str, str], Finding] = {}
    for name, run in rules.checks.items():
        level = levels.get(name)
        if name in silenced or (level == "off" and name not in rules.selected):
            continue
        for hit in run(subject):
            if notes and any(name in note.rules for node in _nodes_of(hit) for note in directives(node)):
                continue
            severity = level if level and level != "off" else rules.custom.get(name) or page(name).severity
            finding = _finding(subject, name, severity, hit)
            earlier = findings.get((name, finding.cause))
            findings[name, finding.cause] = _merged(earlier, finding) if earlier else finding
    return list(findings.values())


def faulty_notes(workflow: Workflow, rules: Rules) -> Iterator[str]:
    """A note that names no rule, or a misspelt one, would silence nothing without a word."""
    for node in workflow.all_nodes:
        for directive in directives(node):
            where = (
                f'the sticky note "{node.name}"'
                if directive.covers_workflow
                else f'the Notes of "{node.name}"'
            )
            if not directive.rules:
                yield f'{where}: no rule is named; write "wflint: ignore RULE -- reason"'
            try:
                for name in directive.rules:
                    require_rule(name, where, rules.custom)
            except InputError as problem:
                yield f'{problem} (the form is "wflint: ignore RULE, RULE -- reason")'


def label(workflow: Workflow) -> str:
    """Names a workflow across edits: its file, and within an export of several its id or name."""
    listed = any(isinstance(key, int) for key in workflow.json_path)
    return f"{workflow.project_path}#{workflow.id or workflow.name}" if listed else workflow.project_path


def _nodes_of(hit: Hit) -> Iterator[Node]:
    if hit.place:
        yield hit.place.node
    if hit.step:
        yield from (hit.step.node, hit.step.root, hit.step.request.model.place.node)


def _finding(subject: Subject, rule: str, severity: Severity, hit: Hit) -> Finding:
    workflow, place = subject.workflow, hit.place
    location: Location
    if place is None:
        location, cause = workflow.locate(None, "name" if "name" in workflow.raw else "nodes"), []
    elif hit.setting:
        location = subject.holder(place.node).locate(place.node, hit.setting)
        cause = [place.node.name, hit.setting]
    else:
        location, cause = subject.locate(place), [place.node.name, ".".join(map(str, place.path))]
    usd = hit.step.usd if hit.step else subject.estimate.priced_usd_per_run
    return Finding(
        rule,
        "warning" if hit.unconfirmed and severity == "error" else severity,
        location,
        workflow.name,
        hit.message,
        hit.help,
        label(workflow),
        " / ".join(filter(None, [*cause, hit.detail])),
        usd.expected if usd else 0,
        hit.saving,
        hit.fix,
        hit.quote,
    )


def _merged(first: Finding, second: Finding) -> Finding:
    """One cause that several steps meet, such as a shared model node: their money adds up."""
    savings = [
        saving for saving in (first.saving_usd_per_run, second.saving_usd_per_run) if saving is not None
    ]
    graver = first if first.reaches(second.severity) else second
    return graver._replace(usd=first.usd + second.usd, saving_usd_per_run=sum(savings) if savings else None)
