"""Spend that has no price."""

from collections.abc import Iterator

from wflint.checks.findings import Hit
from wflint.checks.registry import rule
from wflint.checks.subject import Subject
from wflint.nodes.calls import Place
from wflint.pricing.resolution import LONGEST_NAME


@rule
def unknown_model(subject: Subject) -> Iterator[Hit]:
    for step in subject.steps:
        if step.gap == "unknown-model":
            name, place = (step.model_name or "")[:LONGEST_NAME], step.request.model.place
            near = ", ".join(subject.analyzer.catalog.nearest(name))
            yield Hit(
                place,
                f'"{place.node.name}" uses the unknown model "{name}"'
                + (near and f" (nearest known: {near})"),
                "correct the name, add its price to a price file (--prices FILE or ~/.wflint/prices.json), "
                "or name the model it stands for under [models] in wflint.toml",
                step,
                quote=name,
                detail=name,
            )


@rule
def unresolved_model(subject: Subject) -> Iterator[Hit]:
    for step in subject.steps:
        if step.gap != "unresolved-model":
            continue
        choice = step.request.model
        node, name = choice.place.node.name, (choice.name or "")[:LONGEST_NAME]
        if not name or choice.origin in ("run-time", "hidden"):
            when = "outside the workflow" if choice.origin == "hidden" else "at run time"
            message = f'the model of "{node}" is chosen {when}, so its cost is unknown'
            remedy = f'name the model in the node, or set usd-per-call for "{step.node.name}" in wflint.toml'
        else:
            what = {"deployment": "the deployment", "custom-host": "its host's own name"}.get(
                choice.origin, "the router"
            )
            message = f'"{node}" uses {what} "{name}", which does not tell the model or its price'
            remedy = f'add "{name}" = "MODEL" under [models] in wflint.toml'
        yield Hit(choice.place, message, remedy, step, quote=name, detail=name)


@rule
def unpriced_spend(subject: Subject) -> Iterator[Hit]:
    for step in subject.steps:
        if step.gap == "no-price":
            name = step.node.name
            reason = step.request.unpriced or f"the catalog has no price for {step.model_name or 'it'}"
            yield Hit(
                Place(step.node),
                f'"{name}" may spend money that the totals leave out: {reason}',
                f'set usd-per-call under [workflows."{subject.workflow.name}".nodes."{name}"] in wflint.toml',
                step,
            )


@rule
def missing_sub_workflow(subject: Subject) -> Iterator[Hit]:
    for callee in subject.estimate.callees:
        if callee.workflow is None and subject.owns(callee.caller):
            yield Hit(
                Place(callee.node, ("workflowId",) if "workflowId" in callee.node.parameters else ()),
                f'"{callee.node.name}" calls the workflow "{callee.reference}", which is not in the project, '
                "so its cost is unknown",
                "export that workflow into the project, or set usd-per-call for this node in wflint.toml",
            )
