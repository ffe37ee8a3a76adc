"""Which nodes spend, and which code knows how."""

from wflint.nodes.context import Spender
from wflint.nodes.loading import loaded
from wflint.workflow.model import Node, Workflow

# Nodes that always spend, and the function that runs one item.
RUNNERS = {
    "lc.agent": "cluster.agents.run_agent",
    "lc.agentTool": "cluster.agents.run_agent",
    "lc.chainLlm": "cluster.chains.run_chain",
    "lc.informationExtractor": "cluster.classifiers.run_extractor",
    "lc.chainSummarization": "cluster.summarization.run_summarization",
    "lc.chainRetrievalQa": "cluster.retrieval.run_qa_chain",
    "lc.toolVectorStore": "cluster.retrieval.run_qa_tool",
    "lc.retrieverMultiQuery": "cluster.retrieval.run_retriever",
    "lc.retrieverContextualCompression": "cluster.retrieval.run_retriever",
    "lc.outputParserAutofixing": "cluster.parsers.run_fixer",
    "lc.mcpTrigger": "cluster.tool_runs.run_server",
    "lc.rerankerCohere": "cluster.embeddings.run_reranker",
}
_APPS = {
    "openAi": "direct.openai_legacy.spender",
    "perplexity": "direct.perplexity.spender",
    "lc.openAi": "direct.openai.spender",
    "lc.anthropic": "direct.anthropic.spender",
    "lc.googleGemini": "direct.gemini.spender",
    **dict.fromkeys(
        ("lc.ollama", "lc.moonshot", "lc.minimax", "lc.alibabaCloud", "mistralAi", "jinaAi"),
        "direct.vendors.spender",
    ),
}
# Nodes whose parameters decide, and the function that gives the `Spender` or None.
CHOOSERS = {
    **_APPS,
    **{f"{kind}Tool": chooser for kind, chooser in _APPS.items()},
    **dict.fromkeys(("httpRequest", "httpRequestTool", "lc.toolHttpRequest"), "direct.http_signs.spender"),
    **dict.fromkeys(("code", "function", "functionItem", "lc.toolCode"), "direct.code.spender"),
    "lc.openAiAssistant": "direct.openai.assistant_spender",
    "lc.textClassifier": "cluster.classifiers.classifier",
    "lc.sentimentAnalysis": "cluster.classifiers.sentiment",
    "lc.guardrails": "cluster.judges.guardrails",
    "evaluation": "cluster.judges.evaluation",
}


def spender_for(node: Node, workflow: Workflow) -> Spender | None:
    """For main-flow nodes, and for sub-nodes that make requests themselves. Never for a chat model.

    An HTTP node may have one and still send nothing, once its URL is known.
    """
    kind = node.kind
    if kind in RUNNERS:
        return Spender(loaded(RUNNERS[kind]))
    found: Spender | None = None
    if kind in CHOOSERS:
        found = loaded(CHOOSERS[kind])(node)
    elif "." not in kind:
        return None
    elif kind.startswith("lc.embeddings"):
        found = Spender(loaded("cluster.embeddings.run_embeddings"))
    elif kind == "lc.outputParserStructured" and node.get("autoFix") is True:
        found = Spender(loaded("cluster.parsers.run_fixer"))
    elif kind.startswith("lc.vectorStore") or (_uses(node, workflow, "ai_embedding") and node.choice("mode")):
        found = loaded("cluster.vector_stores.vector_store")(node)  # community stores are built on n8n's
    elif kind == "lc.code" or not kind.startswith("lc."):
        ports = workflow.sub_nodes.get(node.name, ()) if kind == "lc.code" else ()
        if _uses(node, workflow, "ai_languageModel", "ai_embedding", *ports):
            return Spender(loaded("cluster.custom.run_custom"))
        found = loaded("direct.community.spender")(node, workflow)
    return found


def model_user(node: Node, workflow: Workflow) -> Spender | None:
    """For a node with a chat model: one call to it, whatever the node's settings say."""
    is_model = node.kind.startswith(("lc.lm", "lc.modelSelector"))
    if node.disabled or is_model or not _uses(node, workflow, "ai_languageModel"):
        return None
    return Spender(loaded("cluster.asking.ask_once"))


def _uses(node: Node, workflow: Workflow, *ports: str) -> bool:
    """Whether it has a sub-node on one of these ports, without being a chat model itself."""
    if workflow.sub_nodes.get(node.name, {}).keys().isdisjoint(ports):
        return False
    owners = workflow.owners.get(node.name, ())
    return not any(sub is node for owner in owners for sub in workflow.plugged(owner, "ai_languageModel"))
