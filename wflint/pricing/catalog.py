"""The models that wflint knows, and which of them a name means."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from wflint import errors
from wflint.pricing.model import Model, Rates
from wflint.pricing.snapshot import Snapshot


class Catalog:
    def __init__(self, snapshot: Snapshot, own: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self._snapshot = snapshot
        self.own = own or {}
        self.checked: date | None = snapshot.checked
        self.featured: tuple[str, ...] = tuple(snapshot.header["featured"])

    def resolve(self, name: str, provider: str | None = None) -> Model | None:
        if provider in ("ollama", "lemonade") or name.endswith(":free"):
            return Model(name, provider or "openrouter", Rates(0, 0), tokenizer="other")
        found = self._snapshot.named(name.lower().rpartition("/")[2])
        return found.get(provider or "") or next(iter(found.values()), None)

    def billed_as(self, model: Model, today: date) -> Model:
        end = model.retirement
        if end and end.rerouted and end.successor and end.on <= today:
            return self.resolve(end.successor, model.provider) or model
        return model

    def models(self) -> Iterator[Model]:
        return iter(self._snapshot)

    def nearest(self, name: str) -> list[str]:
        return errors.nearest(name, {model.id for model in self.models()}, 3)


def unknown_model_message(name: str, catalog: Catalog) -> str:
    near = catalog.nearest(name)
    known = f" (nearest known: {', '.join(near)})" if near else ""
    return (
        f'unknown model "{name}"{known}; add its price to a price file (--prices FILE), '
        "or name the model it stands for under [models] in wflint.toml"
    )
