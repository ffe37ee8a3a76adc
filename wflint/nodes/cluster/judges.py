"""Nodes that have a model judge a text: Guardrails and Evaluation."""

from collections.abc import Iterator

from wflint.expressions.values import Unknown, Value
from wflint.nodes.calls import Message, Place
from wflint.nodes.cluster.asking import ask
from wflint.nodes.cluster.parameters import text
from wflint.nodes.cluster.prompts import Passage, extended, filled, templated, user_text
from wflint.nodes.context import Context, Spender
from wflint.quantity import Quantity
from wflint.workflow.model import Node

# Tokens of n8n's own text.
_CHECKS = {"jailbreak": 263, "nsfw": 141, "topicalAlignment": 49}
_CHECK_FORMAT, _CHECK_RULES = 353, 336
_METRICS = {"correctness": (1070, "expectedAnswer"), "helpfulness": (821, "userQuery")}
_METRIC_INPUT = 6

_PASSING = 1  # as with failures, a typical text passes
_VERDICT = Quantity(10, 22, 44)  # a score and a flag, as JSON


def guardrails(node: Node) -> Spender:
    return Spender(_guard, 1 if node.choice("operation") == "sanitize" else 2, first_share=_PASSING)


def _guard(context: Context, node: Node) -> Value:
    checked = user_text(context, node, "text")
    if node.choice("operation") != "sanitize":
        rules = filled("system", _CHECK_RULES)
        if node.get("customizeSystemMessage") is True:
            rules = templated(context, "system", Place(node, ("systemMessage",)), _CHECK_RULES)
        for check in _checks(context, node):
            system = extended(check, Passage(rules.content, rules.added + _CHECK_FORMAT))
            ask(context, node, [system, checked], answer=_VERDICT, structured=True)
    return {"guardrailsInput": checked.content, "checks": Unknown(node.name, "item-tokens")}


def _checks(context: Context, node: Node) -> Iterator[Message]:
    """The prompt of each check that needs a model."""
    for name, built_in in _CHECKS.items():
        path = ("guardrails", name, "value")
        if node.get(*path) is None:
            continue
        if name == "topicalAlignment" or node.get(*path, "customizePrompt") is True:
            yield templated(context, "system", Place(node, (*path, "prompt")), built_in)
        else:
            yield filled("system", built_in)
    for index in range(len(node.rows("guardrails", "custom", "guardrail"))):
        yield templated(
            context, "system", Place(node, ("guardrails", "custom", "guardrail", index, "prompt")), 0
        )


def evaluation(node: Node) -> Spender | None:
    judged = node.choice("operation") == "setMetrics" and node.version >= 4.7 and _metric(node) in _METRICS
    return Spender(_evaluate) if judged else None


def _metric(node: Node) -> str:
    return node.choice("metric", default="correctness")


def _evaluate(context: Context, node: Node) -> Value:
    built_in, reference = _METRICS[_metric(node)]
    system = templated(context, "system", Place(node, ("prompt",)), built_in)
    compared = (Passage(text(context, node, key)) for key in (reference, "actualAnswer"))
    human = filled("user", _METRIC_INPUT, *compared)._replace(place=Place(node, ("actualAnswer",)))
    ask(context, node, [system, human], structured=True)
    return {_metric(node).title(): Unknown(node.name, "field-tokens", shape="number")}
