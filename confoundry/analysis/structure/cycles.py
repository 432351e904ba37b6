"""Make a graph acyclic by giving up its least supported arrows.

A search for each arrow would cross the whole graph each time. So one pass over the graph serves a
batch of arrows, and the rest is settled among those, with a bit for each.
"""

import math
from collections.abc import Hashable, Iterable, Iterator

# This many times the square root of the arrows balances the passes against the settling.
_BATCH = 5


def closing_arrows(arrows: Iterable[tuple[Hashable, Hashable]]) -> list[bool]:
    """Take the arrows best first, and say of each whether it would close a cycle with those kept.

    So an arrow is cut only where it is the weakest of a cycle (Tideman's ranked pairs).

    >>> closing_arrows([("a", "b"), ("b", "c"), ("c", "a"), ("a", "c")])
    [False, False, True, False]
    """
    places: dict[Hashable, int] = {}
    pairs = [[places.setdefault(end, len(places)) for end in arrow] for arrow in arrows]
    parents: list[list[int]] = [[] for _ in places]
    children = [0] * len(places)
    closing: list[bool] = []
    size = _BATCH * math.isqrt(len(pairs)) + 1
    for start in range(0, len(pairs), size):
        batch = pairs[start : start + size]
        ahead = _arrows_ahead(parents, children.copy(), [cause for cause, _ in batch])
        closing += _settled([ahead[effect] for _, effect in batch])
        for (cause, effect), closes in zip(batch, closing[start:], strict=True):
            if not closes:
                parents[effect].append(cause)
                children[cause] += 1
    return closing


def _arrows_ahead(parents: list[list[int]], waiting: list[int], causes: list[int]) -> list[int]:
    """For each node, the batch's arrows that start at it or below. It waits for its children."""
    ahead = [0] * len(parents)
    for arrow, cause in enumerate(causes):
        ahead[cause] |= 1 << arrow
    ready = [node for node, children in enumerate(waiting) if not children]
    for node in ready:
        bits = ahead[node]
        for parent in parents[node]:
            ahead[parent] |= bits
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    return ahead


def _settled(ahead: list[int]) -> Iterator[bool]:
    """Whether each arrow leads to itself through earlier ones that were kept (Warren 1975)."""
    kept = 0
    for arrow, bits in enumerate(ahead):
        own, unfollowed = 1 << arrow, kept
        while not bits & own and (through := bits & unfollowed):
            first = through & -through
            bits |= ahead[first.bit_length() - 1]
            unfollowed ^= first
        ahead[arrow] = bits
        kept |= own & ~bits
        yield bool(bits & own)
