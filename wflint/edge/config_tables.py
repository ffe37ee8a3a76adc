"""Config tables that are about nothing: a rename must not drop a budget."""

from collections.abc import Iterator

from wflint.edge.index import Index
from wflint.errors import did_you_mean
from wflint.reports.toml import dotted
from wflint.settings import Settings, matches


def unmatched_tables(settings: Settings, index: Index) -> Iterator[str]:
    """A message for each table that matches no workflow or node of the project."""
    for pattern, table in settings.workflows:
        matched = pattern == "*"
        nodes: set[str] = set()
        # A name is in its file's text, which is quicker to search than to parse.
        for entry in index if set(pattern) & set("*?[/") else index.entries(pattern):
            if matches(pattern, entry.name, entry.key[0]):
                matched = True
                if table.nodes and (workflow := index.load(entry)):
                    nodes.update(workflow.nodes)
                if nodes.issuperset(table.nodes):
                    break
        if not matched:
            names = {name for entry in index for name in (entry.name, entry.key[0])}
            hint = did_you_mean(pattern, names)
            yield f"[{dotted('workflows', pattern)}] matches no workflow's name or path in the project{hint}"
            continue
        for node in table.nodes:
            if node not in nodes:
                heading = dotted("workflows", pattern, "nodes", node)
                yield f"[{heading}] matches no node of that workflow{did_you_mean(node, nodes)}"
