"""Where sub-workflows are looked up."""

from collections.abc import Iterable

from wflint.flow.session import Library
from wflint.workflow.model import Workflow


def library_of(workflows: Iterable[Workflow]) -> Library:
    by_id: dict[str, list[Workflow]] = {}
    by_name: dict[str | None, list[Workflow]] = {}
    for workflow in workflows:
        if workflow.id is None:
            by_name.setdefault(workflow.name, []).append(workflow)
        else:
            by_id.setdefault(workflow.id, []).append(workflow)
    return lambda workflow_id, name: by_id.get(workflow_id) or by_name.get(name) or ()
