"""Nodes that read or write outside the workflow, and any node that wflint does not know."""

import re

from wflint.expressions.access import fields_of
from wflint.expressions.convert import to_number
from wflint.expressions.values import REST, Repeat, Unknown, Value, known_text
from wflint.nodes.effects import Each, Effect, Expand, Scope
from wflint.quantity import Quantity, derive
from wflint.workflow.model import Node

# The operation that a node performs when none is written, where that yields a list.
_LISTS_BY_DEFAULT = {
    "googleSheets": "read",
    "rssFeedRead": "read",
    "extractFromFile": "csv",
    "spreadsheetFile": "fromFile",
    "readBinaryFiles": "read",
    "mongoDb": "find",
    "baserow": "getAll",
    "grist": "getAll",
    "n8n": "getAll",
    "googleBigQuery": "executeQuery",
}
_LIST_OPERATIONS = frozenset(
    "getall getmany list search read lookup select find query executequery readrows "
    "getrows history replies csv xls xlsx ods fromfile getdatasetitems getitems".split()
)
_LISTS_WITHOUT_PAGES = ("googleSheets", "rssFeedRead", "extractFromFile", "spreadsheetFile", "mongoDb")
_NOT_LISTS = ("readWriteFile", "redis")
_USUAL_LIMIT = 50  # of n8n's "Get Many" operations, unless "Return All" is on
_SIZES = {
    "httpRequest": "response-tokens",
    "graphql": "response-tokens",
    "gmail": "email-tokens",
    "microsoftOutlook": "email-tokens",
    "googleDocs": "document-tokens",
    "readPDF": "document-tokens",
    "html": "page-tokens",
    "htmlExtract": "page-tokens",
    "form": "form-tokens",
}
_PASS_ON = frozenset(
    "noOp respondToWebhook executionData start stickyNote editImage compression writeBinaryFile".split()
)
_ADD_FIELDS = frozenset(("dateTime", "crypto", "markdown", "readWriteFile", "moveBinaryData"))
_SQL_LIMIT = r"(?is)\b(?:limit|top|fetch\s+first)\s+(\d{1,9})\b"
_SQL_ONE_ROW = (
    r"(?is)^\s*(?:insert|update|delete|create|drop|alter|truncate"
    r"|select\b(?!.*\bfrom\b)|select\s+(?:count|sum|avg|max|min|exists)\s*\((?!.*\bgroup\s+by))"
)


def operation_of(node: Node) -> str:
    if node.kind == "googleDrive" and node.choice("resource") == "fileFolder":
        return "search"
    if node.kind == "hackerNews" and node.choice("resource") == "all":
        return "getAll"
    only_sheets = node.kind == "googleSheets" and node.choice("resource") == "spreadsheet"
    return node.choice("operation", default="" if only_sheets else _LISTS_BY_DEFAULT.get(node.kind, ""))


def is_list_source(node: Node) -> bool:
    operation = operation_of(node).lower()
    if node.kind in _NOT_LISTS or not node.parameters:
        return False
    if node.kind == "dataTable":
        return operation == "get"
    return operation in _LIST_OPERATIONS or "dataset" in operation or node.get("returnAll") is True


def is_filtered(node: Node) -> bool:
    """Whether a list source asks for only some rows."""
    return bool(_filters(node))


def _filters(node: Node) -> str:
    keys = ("filtersUI", "filters", "filter", "filterByFormula", "filterString", "where", "lookupValue")
    found = [node.get(key) for key in keys if node.get(key)]
    query = node.get("query") or node.get("queryString") or node.get("sqlQuery")
    if isinstance(query, str) and (
        not query.lstrip("= \n").lower().startswith("select") or "where" in query.lower()
    ):
        found.append(query)
    return str(found) if found else ""


def brings_file(node: Node) -> bool:
    """Whether its items carry a file, which an agent passes on to its model if it is an image."""
    as_file = node.get("options", "response", "response", "responseFormat") == "file"
    return (
        as_file or node.choice("operation") == "download" or node.kind.startswith(("readBinary", "readWrite"))
    )


def waits_for_person(node: Node) -> bool:
    if node.kind == "wait":
        return node.choice("resume") in ("webhook", "form")
    return node.choice("operation") == "sendAndWait" or node.kind in ("form", "lc.chat")


def service_effect(node: Node) -> Effect:
    kind = node.kind
    if kind in _PASS_ON or (kind == "wait" and not waits_for_person(node)):
        return Each()
    if kind in _ADD_FIELDS or (kind == "googleDrive" and node.choice("operation") == "download"):
        return Each(
            lambda scope: fields_of(scope.json) | {REST: Unknown(node.name, _SIZES.get(kind, "item-tokens"))}
        )
    if kind == "extractFromFile" and node.choice("operation") == "binaryToPropery":  # n8n's spelling
        encoded = {node.choice("destinationKey", default="data"): Unknown(node.name, "base64-tokens")}
        return Each(lambda scope: fields_of(scope.json) | encoded)
    if kind == "stopAndError":
        return Expand(lambda scope: [])
    if is_list_source(node):
        return Expand(lambda scope: [Repeat(_rows(scope), scope.unknown(_SIZES.get(kind, "row-tokens")))])
    sized_by = "document-tokens" if kind == "extractFromFile" else _SIZES.get(kind, "item-tokens")
    return Each(lambda scope: scope.unknown(sized_by), assumed=True)


def _rows(scope: Scope) -> Quantity:
    node = scope.node
    limit = _own_limit(scope)
    if limit is not None:
        if scope.is_set("items"):
            return scope.assume("items").at_most(limit)
        return derive(0, limit, limit).named("items", node.name)
    # A filter on a field of the item looks up that item's row.
    rows = scope.assume(
        "items", Quantity(0, 1, 50) if "$json" in (it := _filters(node)) or "$(" in it else None
    )
    paged = operation_of(node) in ("getAll", "get") and node.kind not in _LISTS_WITHOUT_PAGES
    return rows.at_most(_USUAL_LIMIT) if paged and not node.get("returnAll") else rows


def _own_limit(scope: Scope) -> float | None:
    node = scope.node
    options = str(node.get("options", default=""))
    if "'returnFirstMatch': True" in options or "'returnAllMatches': 'returnFirstMatch'" in options:
        return 1
    if operation_of(node) == "executeQuery":
        query = known_text(scope.get("query") or scope.get("sqlQuery"))
        limits = re.findall(_SQL_LIMIT, query)
        return int(limits[-1]) if limits else 1 if re.match(_SQL_ONE_ROW, query) else None
    if node.get("returnAll") is True:
        return None
    written: Value = (
        scope.get("limit") or scope.get("options", "limit") or scope.get("options", "maxRowCount")
    )
    limit = to_number(written)
    return limit if limit is not None and 0 < limit < 1e12 else None
