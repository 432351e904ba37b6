"""Make a graph acyclic by giving up its least supported arrows."""

from collections.abc import Hashable, Iterable

import numpy as np


def closing_arrows(arrows: Iterable[tuple[Hashable, Hashable]]) -> list[bool]:
    """Take the arrows best first, and say of each whether it would close a cycle with those kept.

    So an arrow is cut only where it is the weakest of a cycle (Tideman's ranked pairs).

    >>> closing_arrows([("a", "b"), ("b", "c"), ("c", "a"), ("a", "c")])
    [False, False, True, False]
    """
    places: dict[Hashable, int] = {}
    pairs = [[places.setdefault(end, len(places)) for end in arrow] for arrow in arrows]
    # A row for each node, with a bit for itself and for each of its descendants.
    every = np.arange(len(places))
    below = np.zeros((len(places), len(places) // 8 + 1), np.uint8)
    below[every, every // 8] = 1 << every % 8

    def leads_to(start: int | slice | np.ndarray, end: int) -> np.ndarray:
        return below[start, end // 8] & 1 << end % 8 != 0

    closing = []
    for cause, effect in pairs:
        closing.append(bool(leads_to(effect, cause)))
        if not closing[-1] and not leads_to(cause, effect):
            above = np.flatnonzero(leads_to(slice(None), cause))
            below[above[~leads_to(above, effect)]] |= below[effect]
    return closing
