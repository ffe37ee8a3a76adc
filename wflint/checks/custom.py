"""Users' own rules: a JSONPath over a node's JSON or over an analysed step, and what its values must be."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from math import inf
from typing import Any, NamedTuple

from wflint.analysis.results import Step
from wflint.checks.findings import RANKS, Hit
from wflint.checks.pages import rule_names
from wflint.checks.subject import Subject
from wflint.errors import InputError, did_you_mean
from wflint.nodes.calls import Place
from wflint.settings import Severity
from wflint.workflow.model import JsonPath, Node

_TEXT, _LIST, _NUMBER = ("text", (str,)), ("a list", (list,)), ("a number", (int, float))
_KEYS = {
    **dict.fromkeys(("name", "message", "help", "severity", "node", "step", "node-type"), _TEXT),
    "allow": _LIST,
    "deny": _LIST,
    "min": _NUMBER,
    "max": _NUMBER,
    "required": ("true or false", (bool,)),
}
_LONGEST_SHOWN = 80


class CustomRule(NamedTuple):
    name: str
    message: str
    help: str = ""
    severity: Severity = "warning"
    node: str | None = None  # one of these two holds the JSONPath
    step: str | None = None
    node_type: str = "*"
    allow: list[Any] | None = None
    deny: list[Any] | None = None
    min: float | None = None
    max: float | None = None
    required: bool = False

    def check(self, subject: Subject) -> Iterator[Hit]:
        if self.node:
            for node in subject.workflow.nodes.values():
                if not node.disabled and self._is_for(node):
                    yield from (self._on_node(node, *fault) for fault in self._faults(self.node, node.raw))
        elif self.step:
            for step in subject.steps:
                if self._is_for(step.node) or self._is_for(step.request.model.place.node):
                    yield from (self._on_step(step, *fault) for fault in self._faults(self.step, _view(step)))

    def _is_for(self, node: Node) -> bool:
        written = str(node.raw.get("type"))
        return any(fnmatchcase(name, self.node_type) for name in (written, written.rpartition(".")[2]))

    def _faults(self, json_path: str, data: Any) -> Iterator[tuple[JsonPath, Any]]:
        try:
            matches = [match for match in _compiled(json_path).find(data) if match.value is not None]
        except (TypeError, KeyError, IndexError, ValueError):  # jsonpath-ng met a value of another shape
            matches = []
        if self.required and not matches:
            yield (), None
        yield from ((_path_of(match), match.value) for match in matches if self._breaks(match.value))

    def _breaks(self, value: Any) -> bool:
        if (self.allow, self.deny, self.min, self.max) == (None,) * 4:
            return not self.required
        if (self.allow is not None and not _among(value, self.allow)) or _among(value, self.deny or []):
            return True
        amount = _number(value)
        low, high = -inf if self.min is None else self.min, inf if self.max is None else self.max
        return amount is not None and not low <= amount <= high

    def _on_node(self, node: Node, path: JsonPath, value: Any) -> Hit:
        hit = self._hit(Place(node), value)
        if path[:1] == ("parameters",):
            return hit._replace(place=Place(node, path[1:]))
        return hit._replace(setting=str(path[0])) if path else hit

    def _on_step(self, step: Step, path: JsonPath, value: Any) -> Hit:
        request = step.request
        places: dict[JsonPath, Place | None] = {
            ("model",): request.model.place,
            ("provider",): request.model.place,
            ("max_output_tokens",): request.cap_place,
            **{("fields", name): place for name, place in request.field_places.items()},
        }
        return self._hit(places.get(path[:2]) or Place(step.node), value)._replace(step=step)

    def _hit(self, place: Place, value: Any) -> Hit:
        # The value may be a prompt or a secret, so it is shown only where the rule's author asks.
        shown = "unset" if value is None else str(value)[:_LONGEST_SHOWN]
        message = f'"{place.node.name}": ' + self.message.replace("{value}", shown)
        return Hit(place, message, self.help, detail=shown if "{value}" in self.message else "")


def parse_custom_rules(tables: Iterable[Mapping[str, Any]]) -> dict[str, CustomRule]:
    """`tables` is the config's `[[custom-rules]]`. Raises `InputError`."""
    rules: dict[str, CustomRule] = {}
    for index, table in enumerate(tables, 1):
        try:
            rule = _parse(table)
            if rule.name in rules or rule.name in rule_names():
                raise InputError("another rule has this name")
        except InputError as problem:
            raise InputError(f"[[custom-rules]] {table.get('name', index)!r}: {problem}") from None
        rules[rule.name] = rule
    return rules


def _parse(table: Mapping[str, Any]) -> CustomRule:
    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(f'unknown key "{key}"{did_you_mean(key, _KEYS)}')
        if type(value) not in _KEYS[key][1] or value != value:
            raise InputError(f"{key} is {value!r}; it must be {_KEYS[key][0]}")
    if not re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", table.get("name", "")):
        raise InputError('it needs a name of lower-case words, such as name = "approved-models"')
    if not table.get("message"):
        raise InputError("it needs a message")
    if table.get("severity", "warning") not in RANKS:
        raise InputError(f'severity is "{table["severity"]}"; it must be one of {", ".join(RANKS)}')
    if ("node" in table) == ("step" in table):
        raise InputError('it needs one JSONPath, as either node = "$..." or step = "$..."')
    _compiled(table.get("node", table.get("step")))
    if (first := re.match(r"(?:\$\.)?(\w+)", table.get("step", ""))) and first[1] not in _STEP_KEYS:
        raise InputError(f'a step has no key "{first[1]}"; it has {", ".join(_STEP_KEYS)}')
    return CustomRule(**{key.replace("-", "_"): value for key, value in table.items()})


@cache
def _compiled(json_path: str) -> Any:
    from jsonpath_ng.ext.parser import parse

    try:
        return parse(json_path)
    except Exception as problem:  # its lexer, parser and extensions share no narrower base
        raise InputError(f'"{json_path}" is not a JSONPath: {problem}') from None


def _path_of(match: Any) -> JsonPath:
    keys: list[str | int] = []
    while match.context is not None:
        keys += getattr(match.path, "fields", None) or getattr(match.path, "indices", ())
        match = match.context
    return tuple(reversed(keys))


def _among(value: Any, patterns: list[Any]) -> bool:
    return any(
        fnmatchcase(value, pattern)
        if isinstance(value, str) and isinstance(pattern, str)
        else value == pattern
        for pattern in patterns
    )


def _number(value: Any) -> float | None:
    """The editor often saves a number as text."""
    try:
        return float(value.removeprefix("=") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None


_QUANTITIES = ("calls", "input_tokens", "output_tokens", "usd")
_STEP_KEYS = (
    *("node", "root", "kind", "fallback", "provider", "model", "max_output_tokens", "prompt", "fields"),
    *_QUANTITIES,
)


def _view(step: Step) -> dict[str, Any]:
    """The step's keys in `estimate --json`, and under "fields" the request's other known fields."""
    request = step.request
    quantities = (getattr(step, key) for key in _QUANTITIES)
    values = (
        *(step.node.name, step.root.name, request.kind, request.fallback, step.provider, step.model_name),
        request.cap,
        {"system": step.prompt.system, "messages": step.prompt.messages, "tools": step.prompt.tools},
        {
            key: value
            for key, value in request.fields.items()
            if isinstance(value, str | int | float | list | dict)
        },
        *(q and {"low": q.low, "expected": q.expected, "high": q.high} for q in quantities),
    )
    return dict(zip(_STEP_KEYS, values, strict=True))
