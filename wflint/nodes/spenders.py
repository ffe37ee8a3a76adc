"""Which nodes spend."""

from wflint.nodes import cluster, direct
from wflint.nodes.context import Spender
from wflint.workflow.model import Node, Workflow


def spender_for(node: Node, workflow: Workflow) -> Spender | None:
    return cluster.spender_for(node, workflow) or direct.spender_for(node, workflow)
