"""Where JSON paths lie in a file's text. One pass serves any number of paths."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from wflint.workflow.model import JsonPath

_decode = json.JSONDecoder(strict=False).raw_decode
_GAP = re.compile(r"\ufeff?[\s,:]*")


class Extent(NamedTuple):
    """Offsets into the text."""

    key: int  # where an object's member begins; for anything else, the same as `start`
    start: int
    end: int


class _AllFoundError(Exception):
    """The rest of the text, which may be megabytes of pinned data, need not be read."""


class _Scan:
    def __init__(self, text: str, paths: set[JsonPath]) -> None:
        self.text = text
        self.missing = set(paths)
        self.below: dict[JsonPath, list[JsonPath]] = {}  # by each of their parents
        for path in paths:
            for length in range(len(path)):
                self.below.setdefault(path[:length], []).append(path)
        self.found: dict[JsonPath, Extent] = {}

    def after_gap(self, offset: int) -> int:
        gap = _GAP.match(self.text, offset)
        return gap.end() if gap else offset

    def value(self, path: JsonPath, key: int, start: int) -> int:
        """Read the value at `start`, and give its end."""
        if path in self.below and self.text[start] in "{[":
            end = self.members(path, start)
        else:
            end = _decode(self.text, start)[1]
        if path in self.missing or path in self.below:
            self.found[path] = Extent(key, start, end)
            self.missing.discard(path)
            if path and isinstance(path[-1], int):  # a key may come again, but an index cannot
                self.missing.difference_update(self.below.get(path, ()))
            if not self.missing:
                raise _AllFoundError
        return end

    def members(self, path: JsonPath, start: int) -> int:
        text, keyed, index = self.text, self.text[start] == "{", 0
        offset = self.after_gap(start + 1)
        while text[offset] not in "}]":
            if keyed:
                name, end = _decode(text, offset)
                end = self.value((*path, name), offset, self.after_gap(end))
            else:
                end = self.value((*path, index), offset, offset)
            offset, index = self.after_gap(end), index + 1
        return offset + 1


def extents(text: str, paths: Iterable[JsonPath]) -> dict[JsonPath, Extent]:
    """`text` is valid JSON. A path that it lacks gets the extent of its nearest parent."""
    wanted = set(paths)
    scan = _Scan(text, wanted)
    if wanted:
        with suppress(_AllFoundError):
            start = scan.after_gap(0)
            scan.value((), start, start)
    found = {}
    for path in wanted:
        nearest = path
        while nearest not in scan.found:
            nearest = nearest[:-1]
        found[path] = scan.found[nearest]
    return found


def offset_of(text: str, extent: Extent, quote: str = "") -> int:
    """Where `quote` stands within a value, else where the value's key does."""
    if quote:
        for ascii_only in (False, True):
            offset = text.find(json.dumps(quote, ensure_ascii=ascii_only)[1:-1], extent.start, extent.end)
            if offset >= 0:
                return offset
    return extent.key


def lines_and_columns(text: str, offsets: Iterable[int]) -> dict[int, tuple[int, int]]:
    """Both count from 1."""
    positions = {}
    line, line_start, previous = 1, 0, 0
    for offset in sorted(set(offsets)):
        if breaks := text.count("\n", previous, offset):
            line += breaks
            line_start = text.rfind("\n", previous, offset) + 1
        positions[offset] = line, offset - line_start + 1
        previous = offset
    return positions
