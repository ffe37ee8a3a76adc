"""Nodes that call a provider themselves, not through a model sub-node."""

from collections.abc import Callable

from wflint.nodes.context import Spender
from wflint.nodes.direct import (
    anthropic,
    code,
    community,
    gemini,
    http,
    openai,
    openai_legacy,
    perplexity,
    vendors,
)
from wflint.workflow.model import Node, Workflow

_Family = Callable[[Node], Spender | None]

_APPS: dict[str, _Family] = {
    "openAi": openai_legacy.spender,
    "perplexity": perplexity.spender,
    "lc.openAi": openai.spender,
    "lc.anthropic": anthropic.spender,
    "lc.googleGemini": gemini.spender,
    **dict.fromkeys(vendors.KINDS, vendors.spender),
}
_FAMILIES: dict[str, _Family] = {
    **_APPS,
    **{f"{kind}Tool": family for kind, family in _APPS.items()},
    **dict.fromkeys(("httpRequest", "httpRequestTool", "lc.toolHttpRequest"), http.spender),
    **dict.fromkeys(("code", "function", "functionItem", "lc.toolCode"), code.spender),
    "lc.openAiAssistant": openai.assistant_spender,
}


def spender_for(node: Node, workflow: Workflow) -> Spender | None:
    """An HTTP node may have one and still send nothing, once its URL is known."""
    if family := _FAMILIES.get(node.kind):
        return family(node)
    return community.spender(node, workflow)
