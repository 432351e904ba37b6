"""Longest matches of many phrases in a run of tokens."""

from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from confoundry.text.tokens import Indices, Tokens

_WIDTH = 4


class Matches(NamedTuple):
    """Each match's phrase, its first token, and the token after its last."""

    phrase: Indices
    first: Indices
    after: Indices

    def where(self, chosen: np.ndarray) -> "Matches":
        return Matches._make(column[chosen] for column in self)


class Phrases:
    """The matcher runs over numbered words, so it is small and matches only whole words."""

    def __init__(self, keys: pa.Array) -> None:
        split = pc.split_pattern(keys, " ")
        words = split.flatten().dictionary_encode()
        self._numbers = {word: n for n, word in enumerate(words.dictionary.to_pylist(), 1)}
        data = _as_bytes(words.indices.to_numpy() + 1)
        cuts = (_WIDTH * split.offsets.to_numpy()).tolist()
        self._matcher = BytesAhoCorasick(
            (data[start:end] for start, end in pairwise(cuts)),
            MatchKind.LeftmostLongest,
            Implementation.ContiguousNFA,
        )

    def find(self, tokens: Tokens, hidden: np.ndarray | None = None) -> Matches:
        """Matches do not overlap, and never include a `hidden` token."""
        numbers = np.array([self._numbers.get(key, 0) for key in tokens.keys])[tokens.codes]
        if hidden is not None:
            numbers[hidden] = 0
        found = self._matcher.find_matches_as_indexes(_as_bytes(numbers))
        phrase, start, end = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
        return Matches(phrase, start // _WIDTH, end // _WIDTH)


def _as_bytes(numbers: np.ndarray) -> bytes:
    """Seven bits to a byte. Only a word's first byte has the eighth set, so none starts midway."""
    n = numbers.astype(np.uint32)
    spread = n & 0x7F | (n & 0x3F80) << 1 | (n & 0x1FC000) << 2 | (n & 0xFE00000) << 3
    return (spread | 0x80).astype("<u4").tobytes()
