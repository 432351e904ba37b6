"""Binary vectors for predication-based semantic indexing (Cohen, Schvaneveldt and Rindflesch).

An elemental vector is a function of its seed, so none is ever stored.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from confoundry.analysis.embeddings.hashing import STRIDE, scrambled
from confoundry.analysis.kernels import inlined, kernel

BITS = 32_000
_WORDS = BITS // 64
_EVERY_FOURTH_BIT, _LOW_NIBBLES = np.uint64(0x1111111111111111), np.uint64(0x0F0F0F0F0F0F0F0F)
_FULL_NIBBLE, _FULL_BYTE = 15, 255
# A thread's piece of work. Its votes fit in 32 bits while weights are below 4,000.
_ROWS_AT_ONCE = 10_000

Words = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Vector:
    """`a * b` binds, and is its own inverse. `a + b` bundles two; for more, use `bundle`.

    >>> drug, treats, pain = map(elemental, ("drug", "TREATS", "pain"))
    >>> ((treats * pain + drug) * treats).similarity(pain) > 0.45
    True
    """

    words: Words

    def __mul__(self, other: "Vector") -> "Vector":
        return Vector(self.words ^ other.words)

    def __add__(self, other: "Vector") -> "Vector":
        return bundle([self, other])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and np.array_equal(self.words, other.words)

    def similarity(self, other: "Vector") -> float:
        """1 for the same bits. Unrelated vectors give 0, with a standard deviation of 0.0056."""
        return 1 - 2 * int(np.bitwise_count(self.words ^ other.words).sum()) / BITS

    def __repr__(self) -> str:
        return f"Vector({BITS:,} bits, starting {int(self.words[0]):016x})"


def seeds(names: ArrayLike, seed: int = 0) -> Words:
    key = f"{seed % 2**64:016x}"
    return pd.util.hash_array(np.asarray(names, object), hash_key=key, categorize=False)


def elemental(name: str, seed: int = 0) -> Vector:
    return Vector(_words(seeds([name], seed)[0]))


def bundle(vectors: Sequence[Vector], weights: ArrayLike | None = None) -> Vector:
    """Each bit by weighted majority."""
    bits = np.unpackbits(
        np.array([each.words for each in vectors]).view(np.uint8), axis=1, bitorder="little"
    )
    shares = np.ones(len(bits)) if weights is None else np.asarray(weights, float)
    return _majority(shares @ (2.0 * bits - 1))


def semantic(concepts: Words, predicates: Words, weights: ArrayLike) -> Vector:
    """The bundle of each predicate bound to its concept, both given as seeds.

    Weights are rounded to hundredths, which makes the sum exact in any order.
    """
    whole = np.rint(100 * np.asarray(weights)).astype(np.int64)
    kinds, distinct = pd.factorize(predicates)
    table = np.array([_words(each) for each in distinct], np.uint64).reshape(-1, _WORDS)

    def votes_of(part: np.ndarray) -> np.ndarray:
        changes = np.flatnonzero(np.diff(whole[part])) + 1
        runs = np.union1d(changes, np.r_[: len(part) : _FULL_BYTE, len(part)])
        return _votes(concepts[part], kinds[part], table, whole[part], runs)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        votes = np.sum(list(pool.map(votes_of, _parts(np.argsort(whole)))), axis=0, dtype=np.int64)
    return _majority(2 * votes.reshape(8, -1).T.ravel() - whole.sum())


def similarities(vector: Vector, concepts: Words) -> NDArray[np.float64]:
    """The similarity of `vector` to the elemental vector of each seed."""
    words, parts = np.array(vector.words), _parts(np.array(concepts))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        distances = pool.map(lambda part: _distances(words, part), parts)
        return 1 - 2 * np.concatenate(list(distances)) / BITS


def _parts(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, 1 + len(values) // _ROWS_AT_ONCE)


def _majority(votes: np.ndarray) -> Vector:
    """Ties fall at random, but alike for the same votes."""
    won, tied = (
        np.packbits(each, bitorder="little").view(np.uint64) for each in (votes > 0, votes == 0)
    )
    return Vector(won | tied & _words(won.sum() ^ tied.sum()))


@inlined
def _word(seed: np.uint64, at: int) -> np.uint64:
    return scrambled(seed + np.uint64(at) * STRIDE)


@kernel
def _words(seed: np.uint64) -> Words:
    words = np.empty(_WORDS, np.uint64)
    for at in range(_WORDS):
        words[at] = _word(seed, at)
    return words


@intrinsic
def _ones(context: object, word: object) -> object:
    """The processor's own count of set bits."""
    return numba.uint64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@kernel
def _distances(words: Words, concepts: Words) -> NDArray[np.int64]:
    distances = np.empty(len(concepts), np.int64)
    for row, seed in enumerate(concepts):
        distance = np.uint64(0)
        for at in range(_WORDS):
            differing = words[at] ^ _word(seed, at)
            distance += _ones(differing)  # type: ignore[call-arg]
        distances[row] = distance
    return distances


@kernel
def _votes(
    concepts: Words, kinds: np.ndarray, table: Words, weights: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """The weight of the bound products that have each bit set, by place in a byte and then by byte.

    A run of equal weights is first counted in nibbles, 16 bits to an addition, and then in bytes.
    """
    votes = np.zeros(BITS, np.uint32)
    nibbles, counts = np.zeros(4 * _WORDS, np.uint64), np.zeros(8 * _WORDS, np.uint64)
    by_bit = counts.view(np.uint8)
    for run in range(len(runs) - 1):
        for first in range(runs[run], runs[run + 1], _FULL_NIBBLE):
            for row in range(first, min(first + _FULL_NIBBLE, runs[run + 1])):
                seed, predicate = concepts[row], table[kinds[row]]
                for at in range(_WORDS):
                    word = predicate[at] ^ _word(seed, at)
                    for place in range(4):
                        nibbles[place * _WORDS + at] += word >> np.uint64(place) & _EVERY_FOURTH_BIT
            for at in range(4 * _WORDS):
                counts[at] += nibbles[at] & _LOW_NIBBLES
                counts[4 * _WORDS + at] += nibbles[at] >> np.uint64(4) & _LOW_NIBBLES
                nibbles[at] = 0
        weight = np.uint32(weights[runs[run]])
        for bit in range(BITS):
            votes[bit] += weight * by_bit[bit]
        counts[:] = 0
    return votes
