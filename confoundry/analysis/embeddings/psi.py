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

BITS = 32_000
_WORDS = BITS // 64
_LOW_BITS = np.uint64(0x0101010101010101)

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
    order = np.argsort(whole)
    kinds, distinct = pd.factorize(predicates)
    table = np.array([_words(each) for each in distinct], np.uint64).reshape(-1, _WORDS)
    with ThreadPoolExecutor() as pool:
        votes = pool.map(
            lambda part: _votes(concepts[part], kinds[part], table, whole[part]), _parts(order)
        )
        return _majority(2 * np.sum(list(votes), axis=0).T.ravel() - whole.sum())


def similarities(vector: Vector, concepts: Words) -> NDArray[np.float64]:
    """The similarity of `vector` to the elemental vector of each seed."""
    with ThreadPoolExecutor() as pool:
        distances = pool.map(lambda part: _distances(vector.words, part), _parts(concepts))
        return 1 - 2 * np.concatenate(list(distances)) / BITS


def _parts(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, min(os.cpu_count() or 1, 1 + len(values) // 1000))


def _majority(votes: np.ndarray) -> Vector:
    """Ties fall at random, but alike for the same votes."""
    won, tied = (
        np.packbits(each, bitorder="little").view(np.uint64) for each in (votes > 0, votes == 0)
    )
    return Vector(won | tied & _words(won.sum() ^ tied.sum()))


@numba.njit(cache=True, nogil=True)
def _words(seed: np.uint64) -> Words:
    words = np.empty(_WORDS, np.uint64)
    for at in range(_WORDS):
        words[at] = scrambled(seed + np.uint64(at) * STRIDE)
    return words


@intrinsic
def _ones(context: object, word: object) -> object:
    """The processor's own count of set bits."""
    return numba.uint64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@numba.njit(cache=True, nogil=True)
def _distances(words: Words, concepts: Words) -> NDArray[np.int64]:
    distances = np.empty(len(concepts), np.int64)
    for row, seed in enumerate(concepts):
        distance = np.uint64(0)
        for at in range(_WORDS):
            differing = words[at] ^ scrambled(seed + np.uint64(at) * STRIDE)
            distance += _ones(differing)  # type: ignore[call-arg]
        distances[row] = distance
    return distances


@numba.njit(cache=True, nogil=True)
def _votes(concepts: Words, kinds: np.ndarray, table: Words, weights: np.ndarray) -> np.ndarray:
    """For each bit of each word, the weight of the bound products that have it set.

    A run of equal weights is first counted in bytes, eight bits to an addition.
    """
    votes = np.zeros((64, _WORDS), np.int64)
    counts = np.zeros((8, _WORDS), np.uint64)
    run = 0
    for row, seed in enumerate(concepts):
        predicate = table[kinds[row]]
        for at in range(_WORDS):
            word = predicate[at] ^ scrambled(seed + np.uint64(at) * STRIDE)
            for shift in range(8):
                counts[shift, at] += word >> np.uint64(shift) & _LOW_BITS
        run += 1
        if run == 255 or row + 1 == len(concepts) or weights[row + 1] != weights[row]:
            for bit in range(64):
                byte, weight = np.uint64(bit // 8 * 8), weights[row]
                for at in range(_WORDS):
                    votes[bit, at] += weight * np.int64(
                        counts[bit % 8, at] >> byte & np.uint64(255)
                    )
            counts[:] = 0
            run = 0
    return votes
