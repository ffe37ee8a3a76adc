"""The example workflows, changed at random: never a fault, and always numbers in order."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.scratch import folder, run  # noqa: F401

EXAMPLES = sorted((Path(__file__).parents[1] / "fixtures/workflows").glob("*.json"))
CODE = [
    "0/0",
    "1/0",
    "-1",
    "10**400",
    "[]",
    "({})",
    "null",
    "x => x",
    "$json",
    "$('Gone').item",
    "'a'.repeat(1e9)",
]
VALUES = [
    *(None, True, 0, -1, 0.5, 1e308, 10**400, float("nan"), float("inf")),
    *("", "=", "={{", "\ud800", "²", [], [None], [[]], {}, {"__rl": True, "value": {}}),
    *(f"={{{{ {piece} }}}}" for piece in CODE),
]


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def mutant(chance):
    workflow = json.loads(chance.choice(EXAMPLES).read_bytes())
    for holder, key in chance.sample(list(slots(workflow)), chance.choice([2, 8, 24])):
        holder[key] = chance.choice(VALUES)
    for holder, key in slots(workflow):
        if isinstance(holder[key], str) and chance.random() < 0.3:
            holder[key] = re.sub(r"\$json[.\w]*", lambda _: f"({chance.choice(CODE)})", holder[key])
    return workflow


@pytest.mark.parametrize("seed", range(5))
def test_mutants(seed):
    chance = random.Random(seed)
    for number in range(20):
        Path(f"{number}.json").write_text(json.dumps(mutant(chance)))
    estimated = run("estimate", "--json", "--explain")
    for result in (estimated, run("check"), run("check", "--diff"), run("graph")):
        assert "please report it" not in result.stderr
    steps = [step for workflow in json.loads(estimated.stdout)["workflows"] for step in workflow["steps"]]
    assert steps
    amounts = [step[key] for step in steps for key in ("calls", "input_tokens", "usd")]
    for amount in (it for it in amounts if it and it["expected"] is not None):
        assert 0 <= amount["low"] <= amount["expected"]
        assert amount["high"] is None or amount["expected"] <= amount["high"]
