"""Nordon et al.'s causal graph of a condition: edge rules, proximity, paths and agreement.

Matrices have a row for each subject and a column for each object, and count triples.
"""

from collections.abc import Collection, Hashable

import networkx as nx
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

CAUSAL_PREDICATES = ("CAUSES", "PREVENTS", "DISRUPTS", "INHIBITS", "PREDISPOSES", "PRODUCES")
# Each rule's m. The paper's value for C4 is not legible in the copy that we have.
THRESHOLDS = {"C1": 1, "C2": 2, "C3": 2, "C4": 4, "C5": 6}


def select_edges(
    causal: sp.csr_array, other: sp.csr_array, rule: str, threshold: float | None = None
) -> sp.csr_array:
    """C1: any causal triple. C2: m of them. C3, C4: m times the others. C5: m of any kind.

    >>> causal, other = sp.csr_array([[0, 1, 4, 4]]), sp.csr_array([[6, 0, 2, 3]])
    >>> [select_edges(causal, other, rule).indices.tolist() for rule in THRESHOLDS]
    [[1, 2, 3], [2, 3], [1, 2], [1], [0, 2, 3]]
    """
    m = threshold or THRESHOLDS[rule]
    if rule == "C5":
        return causal + other >= m
    if rule == "C2":
        return causal >= m
    return causal > 0 if rule == "C1" else (causal > 0) > (causal < m * other)


def cooccurrence(triples: sp.csr_array, first: NDArray, second: NDArray) -> NDArray[np.float64]:
    """For each pair, the triples that have both, over the triples of one plus those of the other.

    >>> cooccurrence(sp.csr_array([[0, 2, 1], [1, 0, 0], [0, 0, 0]]), [0, 0], [1, 2]).round(2)
    array([0.43, 0.2 ])
    """
    if not len(first):
        return np.zeros(0)
    totals = triples.sum(axis=0) + triples.sum(axis=1)
    both = triples[first, second] + triples[second, first]
    return both / np.maximum(totals[first] + totals[second], 1)


def linked(graph: nx.DiGraph, condition: int, longest: int) -> dict[int, list[int]]:
    """A shortest directed path between the condition and each node that has one short enough."""
    paths = nx.single_target_shortest_path(graph, condition, cutoff=longest)
    for node, path in nx.single_source_shortest_path(graph, condition, cutoff=longest).items():
        paths[node] = min(paths.get(node, path), path, key=len)
    del paths[condition]
    return paths


def agreement(
    causal: Collection[Hashable], correlated: Collection[Hashable]
) -> tuple[float | None, float | None]:
    """EMR precision and recall: the overlap, as a share of the text's and of the records' list.

    >>> agreement("abcd", "ab")
    (0.5, 1.0)
    """
    both = len(set(causal) & set(correlated))
    return both / len(causal) if causal else None, both / len(correlated) if correlated else None
