"""Telling workflows from the other JSON that a repository holds."""

from typing import Any, Literal, NamedTuple

from wflint.edge.reading import File, parse_json, read
from wflint.errors import InputError
from wflint.workflow.model import Workflow
from wflint.workflow.parse import find_workflows, parse_workflows

Kind = Literal["workflow", "run report", "execution", "other"]
_NOT_A_WORKFLOW = 'not a workflow: no "nodes" and "connections"'


class Source(NamedTuple):
    """The file that a workflow was read from."""

    path: str
    content: bytes


class NoWorkflow(Exception):
    """The file holds something else. The message is the reason for skipping it."""


def kind_of(document: Any) -> Kind:
    """What parsed JSON holds. A list, or an API page, is what its first entry is."""
    if any(find_workflows(document)):
        return "workflow"
    if isinstance(document, dict) and isinstance(document.get("data"), list):
        document = document["data"]
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict):
        return "other"
    if "results" in first:
        return "run report"
    return "execution" if "workflowData" in first or {"workflowId", "startedAt"} <= first.keys() else "other"


def searchable(content: bytes) -> bytes:
    """The bytes in a form where ASCII text can be found, be they UTF-8, -16 or -32."""
    return content.replace(b"\0", b"") if b"\0" in content[:4] else content


def looks_like_workflow(content: bytes) -> bool:
    text = searchable(content)
    return b'"nodes"' in text and any(
        sign in text for sign in (b'"connections"', b'"parameters"', b"n8n-nodes")
    )


def read_workflows(file: File) -> tuple[Source, list[Workflow]]:
    """Raises `InputError` for a file that cannot be read, and `NoWorkflow` for one to skip."""
    content = read(file)
    claims_json = file.named and (file.content is not None or file.path.lower().endswith(".json"))
    if not claims_json and b'"nodes"' not in searchable(content):
        raise NoWorkflow(_NOT_A_WORKFLOW)
    try:
        document = parse_json(content)
    except InputError as error:
        if claims_json or looks_like_workflow(content):
            raise
        raise NoWorkflow(f"not a workflow: {error}") from None
    if workflows := parse_workflows(document, file.path, file.project_path):
        return Source(file.path, content), workflows
    if isinstance(document, dict) and "nodes" in document and "connections" in document:
        raise InputError('"nodes" is not a list, so n8n could not import this workflow')
    kind = kind_of(document)
    raise NoWorkflow(
        _NOT_A_WORKFLOW if kind == "other" else f"not a workflow: `wflint usage` reads this {kind}"
    )


def holds_workflow(path: str) -> bool:
    """A broken one counts too."""
    try:
        read_workflows(File(path, path))
    except NoWorkflow:
        return False
    except InputError:
        return True
    return True
