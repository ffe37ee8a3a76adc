"""Code nodes that call a provider themselves. How often, and with what, only running them would tell."""

import re
from collections.abc import Iterator

from wflint.expressions.values import UNDEFINED, Value
from wflint.nodes.calls import ModelChoice, Place, Request
from wflint.nodes.context import Context, Spender
from wflint.nodes.endpoints import HOLE, endpoint, model_in
from wflint.pricing.model import Kind
from wflint.workflow.model import Node

_SOURCES = ("jsCode", "functionCode", "pythonCode")
_CLIENTS = ("fetch(", "ttpRequest", "helpers.request", "axios", ".post(", ".request(", "urlopen(", "$http")
_LIBRARIES = {
    "new OpenAI(": "openai",
    "from openai import": "openai",
    "import openai": "openai",
    "new Anthropic(": "anthropic",
    "import anthropic": "anthropic",
    "new GoogleGenerativeAI(": "google",
    "new GoogleGenAI(": "google",
}
_KINDS: dict[str | None, Kind] = {
    **{kind: kind for kind in ("embedding", "rerank", "image", "video")},
    **dict.fromkeys(("speech", "transcription"), "audio"),
    **dict.fromkeys(("ocr", "search", "predict", "job", "service"), "other"),
}


def spender(node: Node) -> Spender | None:
    for key in _SOURCES:
        source = node.parameters.get(key)
        if isinstance(source, str) and _may_call(source) and next(_requests(node, key), None):
            return Spender(
                _run, once=node.kind != "functionItem" and node.get("mode") != "runOnceForEachItem"
            )
    return None


def _may_call(source: str) -> bool:
    return ("://" in source and any(client in source for client in _CLIENTS)) or (
        ("import " in source or "require(" in source) and any(library in source for library in _LIBRARIES)
    )


def _requests(node: Node, key: str) -> Iterator[Request]:
    source = re.sub(r"(?m)^[ \t]*(?://|#|\*|/\*).*", "", str(node.get(key, default="")))
    named = re.search(r"""\bmodel["']?\s*[:=]\s*["'`]([\w./:@-]+)["'`]""", source)
    found: dict[tuple[str | None, Kind], str | None] = {}
    if any(client in source for client in _CLIENTS):
        for url in re.findall(r"""https?://(?:\$\{[^}\n]{0,200}\}|[^\s"'`])+""", source):
            target = endpoint(re.sub(r"\$?\{[^{}]*\}", HOLE, url))
            if target.certain:
                kind = target.makes or _KINDS.get(target.task, "text")
                found.setdefault((target.provider, kind), model_in(target.path))
    for library, maker in _LIBRARIES.items():
        if library in source:
            found.setdefault((maker, "text"), None)
    for (provider, kind), in_path in found.items():
        name = in_path if in_path and HOLE not in in_path else named[1] if named and len(found) == 1 else None
        model = ModelChoice(name, provider, "hidden", Place(node, (key,)))
        yield Request(node, model, kind, unpriced="its code makes requests that wflint cannot count")


def _run(context: Context, node: Node) -> Value:
    for key in _SOURCES:
        for request in _requests(node, key):
            context.send(request)
    return UNDEFINED
