"""A tiktoken vocabulary kept as a trie, which opens at once and can be read in part."""

from collections.abc import Iterable
from struct import iter_unpack

from marisa_trie import BinaryTrie

from wflint.resources import PACKAGE

FOLDER = PACKAGE / "tokens"
_LONGEST_TOKEN = 128  # bytes, in both vocabularies


class Vocabulary:
    def __init__(self, encoding: str) -> None:
        self.tokens = BinaryTrie().frombytes((FOLDER / f"{encoding}.marisa").read_bytes())
        # A little-endian 32-bit rank for each of the trie's key ids.
        self._ranks = (FOLDER / f"{encoding}.ranks").read_bytes()

    def ranks(self) -> dict[bytes, int]:
        by_key_id = [rank for (rank,) in iter_unpack("<I", self._ranks)]
        return {token: by_key_id[key_id] for token, key_id in self.tokens.iteritems()}
