"""n8n's LangChain nodes: agents, chains and vector stores, with the sub-nodes plugged into them."""

from collections.abc import Callable

from wflint.nodes.cluster import classifiers, embeddings, judges, retrieval
from wflint.nodes.cluster.agents import run_agent
from wflint.nodes.cluster.chains import run_chain
from wflint.nodes.cluster.custom import run_custom
from wflint.nodes.cluster.parsers import run_fixer
from wflint.nodes.cluster.summarization import run_summarization
from wflint.nodes.cluster.tool_runs import run_server
from wflint.nodes.cluster.vector_stores import vector_store
from wflint.nodes.context import Spender
from wflint.workflow.model import Node, Workflow

_FIXER = Spender(run_fixer)
_EMBEDDINGS = Spender(embeddings.run_embeddings)
_RERANKER = Spender(embeddings.run_reranker)
_ALWAYS = {
    "lc.agent": Spender(run_agent),
    "lc.agentTool": Spender(run_agent),
    "lc.chainLlm": Spender(run_chain),
    "lc.informationExtractor": Spender(classifiers.run_extractor),
    "lc.chainSummarization": Spender(run_summarization),
    "lc.chainRetrievalQa": Spender(retrieval.run_qa_chain),
    "lc.toolVectorStore": Spender(retrieval.run_qa_tool),
    "lc.retrieverMultiQuery": Spender(retrieval.run_retriever),
    "lc.retrieverContextualCompression": Spender(retrieval.run_retriever),
    "lc.outputParserAutofixing": _FIXER,
    "lc.mcpTrigger": Spender(run_server),
    **dict.fromkeys(embeddings.EMBEDDINGS, _EMBEDDINGS),
    **dict.fromkeys(embeddings.RERANKERS, _RERANKER),
}
_BY_PARAMETERS: dict[str, Callable[[Node], Spender | None]] = {
    "lc.textClassifier": classifiers.classifier,
    "lc.sentimentAnalysis": classifiers.sentiment,
    "lc.guardrails": judges.guardrails,
    "evaluation": judges.evaluation,
    "lc.outputParserStructured": lambda node: _FIXER if node.get("autoFix") is True else None,
}


def spender_for(node: Node, workflow: Workflow) -> Spender | None:
    """For main-flow nodes, and for sub-nodes that make requests themselves. Never for a chat model."""
    if spender := _ALWAYS.get(node.kind):
        return spender
    if choose := _BY_PARAMETERS.get(node.kind):
        return choose(node)
    if node.kind.startswith("lc.vectorStore"):
        return vector_store(node)
    ports = workflow.sub_nodes.get(node.name)
    if not ports or is_chat_model(node, workflow):
        return None
    if "ai_embedding" in ports and node.choice("mode"):  # a community store, built on n8n's
        return vector_store(node)
    foreign = not node.kind.startswith("lc.") and ("ai_languageModel" in ports or "ai_embedding" in ports)
    return Spender(run_custom) if foreign or node.kind == "lc.code" else None


def is_chat_model(node: Node, workflow: Workflow) -> bool:
    owners = workflow.owners.get(node.name, ())
    return any(sub is node for owner in owners for sub in workflow.plugged(owner, "ai_languageModel"))
