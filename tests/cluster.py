"""Agents and chains with their sub-nodes. The texts are those of the recordings of n8n 2.41.1."""

import json

from tests.build import Flow, assuming, estimate, node, step, webhook

ORDER = "Where is order A-1042, and what would 12 spare filters at 7 EUR each cost?"  # 22 tokens
SUPPORT = (
    "You are the support assistant of a small bicycle shop. Answer in at most three sentences. "
    "Never promise a refund; offer a repair appointment instead. If the question is not about "
    "bicycles, orders or opening hours, say politely that you cannot help."
)


class Cluster:
    """A node with what is plugged into it, by port: `Cluster(agent, tool=[calculator])`."""

    def __init__(self, root, **ports):
        self.root, self.ports = root, ports

    def wire(self, flow):
        for port, subs in self.ports.items():
            for index, sub in enumerate(subs if isinstance(subs, list) else [subs]):
                sub = sub.wire(flow) if isinstance(sub, Cluster) else sub
                flow.plug(sub, self.root, port, into=index if port == "languageModel" else 0)
        return self.root


def flow_of(*line):
    flow = Flow(webhook(), *(it.root if isinstance(it, Cluster) else it for it in line))
    for it in line:
        if isinstance(it, Cluster):
            it.wire(flow)
    return flow


def run(*line, **assumed):
    return estimate(flow_of(*line), settings=assuming(**assumed))


def asked(*line, name="Ask", **assumed):
    return step(run(*line, **assumed), name)


def bounds(quantity):
    return quantity.low, quantity.expected, quantity.high


def gpt(name="Model", model="gpt-4o-mini", version=1.2, **options):
    chosen = {"__rl": True, "mode": "list", "value": model}
    return node(name, "lc.lmChatOpenAi", version, model=chosen, options=options)


def using(root, **ports):
    return Cluster(root, **{"languageModel": gpt(f"{root['name']} model"), **ports})


def chain(name="Ask", text=ORDER, version=1.7, parameters=None, **ports):
    parameters = {"hasOutputParser": "outputParser" in ports, **(parameters or {})}
    return using(node(name, "lc.chainLlm", version, promptType="define", text=text, **parameters), **ports)


def agent(version=3.1, name="Ask", text=ORDER, options=None, parameters=None, **ports):
    parameters = {"hasOutputParser": "outputParser" in ports, "options": options or {}, **(parameters or {})}
    return using(node(name, "lc.agent", version, promptType="define", text=text, **parameters), **ports)


def calculator():
    return node("Calculator", "lc.toolCalculator")


def parser(example=None, version=1.3, **parameters):
    example = example or {"priority": "P2", "reason": "A delivery is held back.", "tags": ["billing"]}
    return node(
        "Parser", "lc.outputParserStructured", version, jsonSchemaExample=json.dumps(example), **parameters
    )
