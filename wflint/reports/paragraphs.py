"""Sentences that may be longer than a terminal's line."""

from collections.abc import Iterator
from textwrap import wrap

from wflint.reports.text import Line, Span, printable

COLUMNS = 96


def wrapped(label: str, text: str) -> Iterator[Line]:
    """`text` after `label`, with further lines aligned under its start."""
    lines = wrap(printable(text), COLUMNS - len(label), break_long_words=False, break_on_hyphens=False)
    for index, line in enumerate(lines):
        yield [Span(" " * len(label) if index else label, "dim"), line]
