"""Which workflows a project holds and where, learnt from as few of its files as the question allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wflint.edge.documents import NoWorkflow, read_workflows
from wflint.edge.reading import File
from wflint.errors import InputError
from wflint.workflow.model import JsonPath, Workflow

Key = tuple[str, JsonPath]
_CALLING = {"executeWorkflow", "executeWorkflowTool", "lc.toolWorkflow", "lc.retrieverWorkflow"}
_FILES_KEPT = 32


class Entry(NamedTuple):
    """What is remembered of a workflow after its file has been let go."""

    key: Key
    id: str | None
    name: str
    calls: tuple[tuple[str, str | None], ...]  # ids and names; the id is empty where only a walk can tell


def entry_of(workflow: Workflow) -> Entry:
    calls = []
    for node in workflow.all_nodes:
        if node.kind in _CALLING:
            target = node.get("workflowId", "value") or node.get("workflowId")
            written = str(target).removeprefix("=") if isinstance(target, str | int) else ""
            name = node.choice("workflowId", "cachedResultName") or None
            calls.append(("" if "{{" in written else written, name))
    return Entry(workflow.key, workflow.id, workflow.name, tuple(calls))


class Index:
    """The project's `Library`. Files are known by their project path."""

    def __init__(self, named: Sequence[File], find_others: Callable[[], Iterable[File]]) -> None:
        self._named = named
        self._find_others = find_others
        self.known: dict[str, Sequence[Entry]] = {}
        self._workflows_in = lru_cache(_FILES_KEPT)(self._read)

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self._named, self._find_others)

    @cached_property
    def files(self) -> dict[str, File]:
        """The named files, then the rest of the project."""
        files = {file.project_path: file for file in self._named}
        for file in self._find_others():
            files.setdefault(file.project_path, file)
        return files

    def _read(self, project_path: str) -> dict[JsonPath, Workflow]:
        try:
            return {found.json_path: found for found in read_workflows(self.files[project_path])[1]}
        except (InputError, NoWorkflow):  # reported if the file is named; a caller reports a missing callee
            return {}

    def load(self, entry: Entry) -> Workflow | None:
        return self._workflows_in(entry.key[0]).get(entry.key[1])

    def __iter__(self) -> Iterator[Entry]:
        """Those already read come first, so that a search may end before any other file is opened."""
        for entries in list(self.known.values()):
            yield from entries
        for path in self.files:
            if path not in self.known:
                self.known[path] = [entry_of(workflow) for workflow in self._workflows_in(path).values()]
                yield from self.known[path]

    @cached_property
    def _by_identity(self) -> dict[tuple[str, str | None], list[Entry]]:
        found: dict[tuple[str, str | None], list[Entry]] = {}
        for entry in sorted(self, key=lambda entry: entry.key[0]):
            found.setdefault(("name", entry.name) if entry.id is None else ("id", entry.id), []).append(entry)
        return found

    def find(self, workflow_id: str, name: str | None) -> Sequence[Entry]:
        return self._by_identity.get(("id", workflow_id)) or self._by_identity.get(("name", name), ())

    def __call__(self, workflow_id: str, name: str | None) -> list[Workflow]:
        return [workflow for entry in self.find(workflow_id, name) if (workflow := self.load(entry))]

    def possible_callers(self, keys: Iterable[Key]) -> set[Key]:
        """The workflows that call one of these at any depth, and those whose callee only a walk can tell."""
        callers = [entry for entry in self if entry.calls]
        if not callers:
            return set()
        import networkx as nx

        called_by: nx.DiGraph[Key] = nx.DiGraph()
        anything: Key = ("", ())
        called_by.add_edges_from((anything, key) for key in keys)
        for caller in callers:
            for workflow_id, name in caller.calls:
                callees = [entry.key for entry in self.find(workflow_id, name)] if workflow_id else [anything]
                called_by.add_edges_from((callee, caller.key) for callee in callees)
        return nx.descendants(called_by, anything) if anything in called_by else set()
