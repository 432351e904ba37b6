"""node2vec (Grover and Leskovec) on a directed, weighted graph."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from confoundry.analysis.embeddings import skipgram
from confoundry.analysis.embeddings.hashing import STRIDE, scrambled
from confoundry.analysis.kernels import inlined, kernel

# So few that they stay in the processor's cache.
_WALKS_AT_ONCE = 2_500


def embed(
    graph: sp.csr_array,
    *,
    dimensions: int = 128,
    p: float = 1.0,
    q: float = 1.0,
    walks_per_node: int = 10,
    length: int = 80,
    window: int = 10,
    epochs: int = 1,
    seed: int = 0,
) -> NDArray[np.float32]:
    """A vector for each row of `graph`, whose entries weigh the arrows from row to column."""
    walker = Walker(graph, p=p, q=q, length=length)

    def batches() -> Iterator[skipgram.Batch]:
        for turn in range(walks_per_node):
            yield from walker.from_every_node([seed, turn])

    # One round of walks tells well enough how often each node is visited.
    size = graph.shape[0]
    visits = sum(np.bincount(nodes, minlength=size) for nodes, _ in walker.from_every_node([seed]))
    return skipgram.train(
        batches,
        walks_per_node * (np.zeros(size) + visits),
        dimensions=dimensions,
        window=window,
        negatives=5,
        epochs=epochs,
        subsample=1e-3,
        seed=seed,
    ).inputs


class Walker:
    """Steps are drawn by weight and then accepted by p and q, so memory is linear in the arrows.

    >>> walker = Walker(sp.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]]), p=1, q=1, length=5)
    >>> walker.walk(np.array([0, 1]), seed=0)
    (array([0, 1, 2, 1, 2], dtype=int32), array([0, 3, 5]))
    """

    def __init__(self, graph: sp.csr_array, *, p: float, q: float, length: int) -> None:
        graph = sp.csr_array(graph, dtype=float, copy=True)
        graph.sum_duplicates()
        graph.eliminate_zeros()
        if min(p, q, graph.data.min(initial=1)) <= 0:
            raise ValueError("p, q and the weights must be above 0")
        starts = graph.indptr.astype(np.int64)
        self._graph = starts, graph.indices.astype(np.int32), _shares(starts, graph.data)
        self._settings = 1 / p, 1 / q, length

    def from_every_node(self, seed: list[int]) -> Iterator[skipgram.Batch]:
        random = np.random.default_rng([len(seed), *seed])
        origins = random.permutation(np.flatnonzero(np.diff(self._graph[0])))
        for at in range(0, len(origins), _WALKS_AT_ONCE):
            yield self.walk(origins[at : at + _WALKS_AT_ONCE], int(random.integers(2**63)))

    def walk(self, origins: np.ndarray, seed: int) -> skipgram.Batch:
        """One walk from each origin. It ends early at a node with no way out."""
        walks = np.full((len(origins), self._settings[2]), -1, np.int32)
        walks[:, 0] = origins
        states = np.random.default_rng(seed).integers(2**64, size=len(origins), dtype=np.uint64)
        cuts = np.linspace(0, len(origins), 1 + (os.cpu_count() or 1)).astype(int)
        with ThreadPoolExecutor() as pool:
            parts = [slice(*cut) for cut in pairwise(cuts)]
            list(
                pool.map(
                    lambda s: _walk(*self._graph, *self._settings[:2], states[s], walks[s]), parts
                )
            )
        return walks[walks >= 0], np.r_[0, (walks >= 0).sum(axis=1).cumsum()]


@kernel
def _shares(starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each arrow's running share of its node's weight."""
    shares = np.empty(len(weights))
    for node in range(len(starts) - 1):
        if starts[node] < starts[node + 1]:
            running = np.cumsum(weights[starts[node] : starts[node + 1]])
            shares[starts[node] : starts[node + 1]] = running / running[-1]
    return shares


@inlined
def _uniform(state: np.uint64) -> float:
    return (scrambled(state) >> np.uint64(11)) * 2.0**-53


@inlined
def _first_above(values: np.ndarray, low: int, high: int, value: float) -> int:
    """A search with no unpredictable branch. It gives the last place if nothing is above."""
    size = high - low
    while size > 1:
        half = size // 2
        low += half * (values[low + half - 1] <= value)
        size -= half
    return low


@kernel
def _walk(
    starts: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    back: float,
    onward: float,
    states: np.ndarray,
    walks: np.ndarray,
) -> None:
    """A step back has the bias 1/p, one to a successor of the last node 1, and any other 1/q."""
    ceiling = max(back, onward, 1.0)
    # All walks take a step together, so that their waits for memory overlap.
    for step in range(1, walks.shape[1]):
        for row in range(len(walks)):
            here = walks[row, step - 1]
            if here < 0 or starts[here] == starts[here + 1]:
                continue
            state = states[row]
            while True:
                state += STRIDE
                there = targets[
                    _first_above(shares, starts[here], starts[here + 1], _uniform(state))
                ]
                if step == 1:
                    break
                state += STRIDE
                bar, last = ceiling * _uniform(state), walks[row, step - 2]
                if there == last:
                    bias = back
                elif (bar < 1) == (bar < onward):
                    bias = 1.0
                else:
                    at = _first_above(targets, starts[last], starts[last + 1], there - 1)
                    bias = 1.0 if targets[at] == there else onward
                if bar < bias:
                    break
            walks[row, step], states[row] = there, state
