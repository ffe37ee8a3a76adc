"""Regular expressions from a workflow, matched against its literal text."""

from functools import lru_cache
from typing import Any

from wflint.expressions.convert import TooMuchWork
from wflint.expressions.machine import Object
from wflint.expressions.values import UNDEFINED, Value

_SECONDS = 0.25  # a pattern that backtracks without end gives an unknown


class Pattern(Object):
    def __init__(self, source: str, flags: str = "") -> None:
        self.source = source
        self.flags = flags
        self.position = 0  # where the next `exec` of a global pattern starts

    def get(self, key: Value) -> Value:
        return self.source if key == "source" else UNDEFINED

    def spans_lines(self) -> bool:
        """Whether one match can be much of a text."""
        return "s" in self.flags or any(part in self.source for part in (r"\s\S", r"\S\s", "[^", ".{"))

    def matches(self, text: str, every: bool = False, start: int = 0) -> list[Any]:
        compiled = _compiled(self.source, self.flags)
        try:
            if every:
                return list(compiled.finditer(text, timeout=_SECONDS))
            found = compiled.search(text, start, timeout=_SECONDS)
        except TimeoutError:
            raise TooMuchWork from None
        return [found] if found else []


def groups(found: Any) -> list[Value]:
    """A match as JavaScript gives it."""
    return [UNDEFINED if group is None else group for group in (found[0], *found.groups())]


@lru_cache(maxsize=256)
def _compiled(source: str, flags: str) -> Any:
    import regex

    options = regex.ASCII if source.isascii() and "\\p{" not in source else regex.UNICODE
    for letter, option in (("i", regex.IGNORECASE), ("m", regex.MULTILINE), ("s", regex.DOTALL)):
        options |= option if letter in flags else 0
    if regex.search(r"\{\d{4}", source):  # compiling unrolls counted repeats
        raise TooMuchWork
    try:
        return regex.compile(source.replace("[^]", r"[\s\S]"), options)
    except (regex.error, ValueError):
        raise TooMuchWork from None
