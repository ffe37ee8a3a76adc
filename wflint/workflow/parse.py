"""Workflows from parsed JSON. What n8n would ignore is ignored."""

from collections.abc import Iterator
from typing import Any

from wflint.workflow.model import Edge, JsonPath, Node, Workflow

_WRAPPERS = ("workflow", "data")
_MOST_PORTS = 1000
_kinds: dict[str, str] = {}


def is_workflow(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(nodes := value.get("nodes"), list):
        return False
    # A few nodes pasted from the editor may come without connections.
    return "connections" in value or any(
        isinstance(node, dict) and "n8n-nodes" in str(node.get("type")) for node in nodes
    )


def find_workflows(document: Any, at: JsonPath = ()) -> Iterator[tuple[JsonPath, dict[str, Any]]]:
    """Those of one workflow, an export array, an API page or a template wrapper."""
    if is_workflow(document):
        yield at, document
    elif len(at) > 3:
        return
    elif isinstance(document, list):
        for index, entry in enumerate(document):
            yield from find_workflows(entry, (*at, index))
    elif isinstance(document, dict):
        for key in _WRAPPERS:
            if key in document:
                yield from find_workflows(document[key], (*at, key))


def parse_workflows(document: Any, path: str, project_path: str | None = None) -> list[Workflow]:
    return [parse_workflow(raw, path, project_path, at) for at, raw in find_workflows(document)]


def parse_workflow(
    raw: dict[str, Any], path: str = "workflow.json", project_path: str | None = None, at: JsonPath = ()
) -> Workflow:
    all_nodes = [_node(entry, place) for place, entry in enumerate(raw["nodes"]) if isinstance(entry, dict)]
    nodes = {node.name: node for node in all_nodes}
    outgoing: dict[str, list[Edge]] = {}
    incoming: dict[str, list[Edge]] = {}
    plugs = []
    for port, edge in _connections(raw.get("connections"), nodes):
        if port == "main":
            outgoing.setdefault(edge.source, []).append(edge)
            incoming.setdefault(edge.target, []).append(edge)
        elif port.startswith("ai_"):
            plugs.append((port, edge))
    sub_nodes: dict[str, dict[str, list[Node]]] = {}
    owners: dict[str, list[Node]] = {}
    for port, edge in sorted(dict.fromkeys(plugs), key=lambda plug: plug[1].input):
        sub_nodes.setdefault(edge.target, {}).setdefault(port, []).append(nodes[edge.source])
        owners.setdefault(edge.source, []).append(nodes[edge.target])
    name, workflow_id = raw.get("name"), raw.get("id")
    return Workflow(
        path,
        project_path or path,
        at,
        name if isinstance(name, str) and name else _name_from(path),
        str(workflow_id) if isinstance(workflow_id, str | int) and workflow_id != "" else None,
        raw,
        all_nodes,
        nodes,
        outgoing,
        incoming,
        sub_nodes,
        owners,
    )


def _name_from(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".json")


def _node(raw: dict[str, Any], place: int) -> Node:
    name, version, parameters = raw.get("name"), raw.get("typeVersion"), raw.get("parameters")
    full_type = str(raw.get("type"))
    kind = _kinds.get(full_type)
    if kind is None:
        kind = full_type.removeprefix("n8n-nodes-base.").replace("@n8n/n8n-nodes-langchain.", "lc.")
        _kinds[full_type] = kind
    if not isinstance(version, (int, float)):
        version = _number(version, 1)
    return Node(
        name if isinstance(name, str) else f"node {place + 1}",
        kind,
        version,
        parameters if isinstance(parameters, dict) else {},
        raw,
        place,
        raw.get("disabled") is True,
    )


def _number(written: Any, default: float) -> float:
    try:
        return float(written)
    except (TypeError, ValueError):
        return default


def _connections(connections: Any, nodes: dict[str, Node]) -> Iterator[tuple[str, Edge]]:
    if not isinstance(connections, dict):
        return
    for source, ports in connections.items():
        if source not in nodes or not isinstance(ports, dict):
            continue
        for port, outputs in ports.items():
            for output, links in enumerate(outputs[:_MOST_PORTS] if isinstance(outputs, list) else ()):
                for link in links if isinstance(links, list) else (links,):
                    target = link.get("node") if isinstance(link, dict) else None
                    if isinstance(target, str) and target in nodes:
                        index = link.get("index") or 0
                        if type(index) is not int:
                            index = _number(index, 0)
                        yield (
                            port,
                            Edge(source, output, target, int(index) if 0 <= index < _MOST_PORTS else 0),
                        )
