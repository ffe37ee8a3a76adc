"""The catalog file: JSON Lines, sorted by name, so that a look-up parses only the lines it needs.

The first line is a header. Each other line is `[name, provider, fields]`, or `[name, provider, id]`
for another name of the model with that id.
"""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from wflint.pricing.model import Model, Rates, Retirement, Tier

FORMAT = 1


class Snapshot:
    def __init__(self, content: bytes) -> None:
        header, *self._lines = content.splitlines()
        self.header: dict[str, Any] = json.loads(header)
        self.checked = date.fromisoformat(self.header["checked"])

    def named(self, name: str) -> dict[str, Model]:
        """The models that go by this lower-case name, by provider."""
        found = {}
        for _, provider, fields in self._starting([name]):
            if isinstance(fields, str):
                name_there, _, fields = next(self._starting([fields, provider]))
                found[provider] = _decode(name_there, provider, fields)
            else:
                found[provider] = _decode(name, provider, fields)
        return found

    def __iter__(self) -> Iterator[Model]:
        for name, provider, fields in map(json.loads, self._lines):
            if not isinstance(fields, str):
                yield _decode(name, provider, fields)

    def _starting(self, key: list[str]) -> Iterator[Any]:
        prefix = _line(key)[:-1] + b","
        at = bisect_left(self._lines, prefix)
        while at < len(self._lines) and self._lines[at].startswith(prefix):
            yield json.loads(self._lines[at])
            at += 1


def serialise(
    header: Mapping[str, Any], models: Iterable[Model], aliases: Mapping[tuple[str, str], str]
) -> bytes:
    """`aliases` gives the id that each (name, provider) stands for."""
    lines = [_line([model.id.lower(), model.provider, _encode(model)]) for model in models]
    lines += [_line([name.lower(), provider, target.lower()]) for (name, provider), target in aliases.items()]
    return b"\n".join([_line({"format": FORMAT, **header}), *sorted(lines), b""])


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=date.isoformat, allow_nan=False).encode()


def _encode(model: Model) -> dict[str, Any]:
    implied = Model(model.id.lower(), model.provider, None)
    return {key: value for key, value in model._asdict().items() if value != getattr(implied, key)}


def _decode(name: str, provider: str, fields: dict[str, Any]) -> Model:
    if "rates" in fields:
        fields["rates"] = Rates(*fields["rates"])
    if "tiers" in fields:
        fields["tiers"] = tuple(Tier(above, Rates(*rates)) for above, rates in fields["tiers"])
    if "retirement" in fields:
        on, *rest = fields["retirement"]
        fields["retirement"] = Retirement(date.fromisoformat(on), *rest)
    return Model(name, provider, None)._replace(**fields)
