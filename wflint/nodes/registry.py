"""Which code knows a node type."""

from collections.abc import Callable

from wflint.nodes.core.code import code_effect
from wflint.nodes.core.conditions import if_effect, switch_effect
from wflint.nodes.core.fields import rename_effect, set_effect
from wflint.nodes.core.lists import LIST_EFFECTS, item_lists_effect
from wflint.nodes.core.merge import compare_effect, merge_effect
from wflint.nodes.core.services import service_effect
from wflint.nodes.effects import Each, Effect
from wflint.workflow.model import Node

_EFFECTS: dict[str, Callable[[Node], Effect]] = {
    **LIST_EFFECTS,
    **dict.fromkeys(("code", "function", "functionItem", "aiTransform"), code_effect),
    "set": set_effect,
    "renameKeys": rename_effect,
    "itemLists": item_lists_effect,
    "if": if_effect,
    "filter": if_effect,
    "switch": switch_effect,
    "merge": merge_effect,
    "compareDatasets": compare_effect,
}


def effect_of(node: Node) -> Effect:
    if node.disabled and node.kind not in ("merge", "compareDatasets"):
        return Each()
    effect = _EFFECTS.get(node.kind, service_effect)(node)
    if node.disabled:  # it still waits for its inputs
        return effect._replace(outputs=lambda scope, inputs: inputs[:1], appends=False)  # type: ignore[call-arg,arg-type]
    return effect
