"""A Bayesian network on binary variables, learnt from their table of counts.

The table has an axis of length 2 for each variable. A set of variables is a whole number, with
bit i for axis i.
"""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import permutations

import numpy as np
from scipy.special import chdtrc

from confoundry.analysis.arrays import Floats
from confoundry.analysis.kernels import kernel

Arcs = Collection[tuple[int, int]]

_LEVEL = 0.05
# Two moves whose scores differ by less than this are the same but for rounding.
_TIED = 1e-6


def mmhc(table: np.ndarray, required: Arcs = (), forbidden: Arcs = ()) -> set[tuple[int, int]]:
    """Max-min hill climbing (Tsamardinos, Brown and Aliferis), with G² tests and BIC.

    >>> chain = np.einsum("a,ab,bc->abc", [500, 500], *[[[0.8, 0.2], [0.2, 0.8]]] * 2)
    >>> sorted(mmhc(chain))
    [(0, 1), (1, 2)]
    """
    size = table.ndim
    fits = _fits(np.ascontiguousarray(table.T, float).ravel(), size)
    neighbours = [_candidates(fits, size, node, required, forbidden) for node in range(size)]
    allowed = [
        (a, b)
        for a, b in permutations(range(size), 2)
        if neighbours[a] >> b & neighbours[b] >> a & 1 and (a, b) not in forbidden
    ]
    parents = _climb(fits.tolist(), size, allowed, set(required), float(np.log(table.sum())) / 2)
    return {(a, b) for b in range(size) for a in _members(parents[b])}


def conditional(table: np.ndarray, node: int, arcs: Arcs) -> Floats:
    """P(node | its parents) by maximum likelihood, or NaN for parents that are never seen."""
    family = {node, *(a for a, b in arcs if b == node)}
    counts = table.sum(axis=tuple(set(range(table.ndim)) - family), keepdims=True)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=node, keepdims=True)


def joint(table: np.ndarray, arcs: Arcs, without: Collection[int] = ()) -> Floats:
    """The product of the conditionals, which is exact. To intervene on a node, leave it out."""
    product = np.ones([1] * table.ndim)
    for node in set(range(table.ndim)) - set(without):
        product = product * np.nan_to_num(conditional(table, node, arcs), nan=0.5)
    return product


@kernel
def _fits(cells: Floats, size: int) -> Floats:
    """For every set of variables, the sum of n log n over its own table of counts.

    Every test and every score is a difference of these.
    """
    fits, tables = np.zeros(len(cells)), np.zeros((size + 1, len(cells)))
    tables[0] = cells
    # Depth first: a set's table is that of its parent with one more variable summed out.
    pending = [(len(cells) - 1, 0, size)]
    while pending:
        members, depth, dropped = pending.pop()
        table, length = tables[depth], len(cells) >> depth
        if depth:
            low = (1 << dropped) - 1
            for cell in range(length):
                at = (cell & ~low) << 1 | cell & low
                table[cell] = tables[depth - 1, at] + tables[depth - 1, at | 1 << dropped]
        for count in table[:length]:
            if count > 0:
                fits[members] += count * np.log(count)
        for variable in range(dropped):
            pending.append((members ^ 1 << variable, depth + 1, variable))
    return fits


def _candidates(fits: Floats, size: int, node: int, required: Arcs, forbidden: Arcs) -> int:
    """MMPC: the variables that no subset of the others chosen separates from `node`."""
    fixed = sum({1 << (a + b - node) for a, b in required if node in (a, b)})
    barred = {node} | {b for a, b in forbidden if a == node and (b, a) in forbidden}

    def worst_p(others: list[int], given: np.ndarray) -> Floats:
        other, own = (1 << np.array(others))[:, None], 1 << node
        g = 2 * (fits[given | own | other] - fits[given | own] - fits[given | other] + fits[given])
        freedom = np.broadcast_to(2.0 ** np.bitwise_count(given), g.shape)
        # Far out in the tail, p is 0 for every purpose here.
        near, p = g < 1.5 * freedom + 200, np.zeros(g.shape)
        p[near] = chdtrc(freedom[near], np.maximum(g[near], 0))
        return p.max(axis=1)

    chosen, new = fixed, _subsets(fixed)
    weakest = {
        other: 0.0 for other in range(size) if other not in barred and not fixed >> other & 1
    }
    while weakest:
        found = np.maximum(list(weakest.values()), worst_p(list(weakest), new))
        weakest = {other: p for other, p in zip(weakest, found, strict=True) if p <= _LEVEL}
        if weakest:
            del weakest[best := min(weakest, key=weakest.__getitem__)]
            chosen, new = chosen | 1 << best, _subsets(chosen) | 1 << best
    for other in _members(chosen & ~fixed):
        if worst_p([other], _subsets(chosen ^ 1 << other))[0] > _LEVEL:
            chosen ^= 1 << other
    return chosen


def _climb(fits: list[float], size: int, allowed: Arcs, required: Arcs, price: float) -> list[int]:
    """Add, remove or reverse the arc that most raises BIC, until none does."""
    parents = [sum(1 << a for a, b in required if b == node) for node in range(size)]
    free = [arc for arc in allowed if arc not in required and arc[::-1] not in required]

    @cache
    def score(node: int, given: int) -> float:
        return fits[given | 1 << node] - fits[given] - price * (1 << given.bit_count())

    def gain(a: int, b: int) -> float:
        return score(b, parents[b] ^ 1 << a) - score(b, parents[b])

    def leads_to(start: int, given: int) -> bool:
        reached = 0
        while new := given & ~reached:
            reached |= new
            for member in _members(new):
                given |= parents[member]
        return bool(reached >> start & 1)

    while True:
        present = [(a, b) for a, b in free if parents[b] >> a & 1]
        moves = [[(a, b)] for a, b in free if not (parents[b] >> a | parents[a] >> b) & 1]
        moves += [[arc] for arc in present]
        moves += [[(a, b), (b, a)] for a, b in present if (b, a) in allowed]
        best, most = [], 0.0
        for move in moves:
            if (total := sum(gain(*arc) for arc in move)) > most + _TIED:
                a, b = move[-1]
                removal = parents[b] >> a & 1
                if removal or not leads_to(b, parents[a] & ~(1 << b)):
                    best, most = move, total
        if not best:
            return parents
        for a, b in best:
            parents[b] ^= 1 << a


def _members(variables: int) -> Iterator[int]:
    """The places of the set bits, highest first."""
    while variables:
        place = variables.bit_length() - 1
        variables ^= 1 << place
        yield place


def _subsets(members: int) -> np.ndarray:
    subsets = np.zeros(1, np.int64)
    for member in _members(members):
        subsets = np.concatenate([subsets, subsets | 1 << member])
    return subsets
