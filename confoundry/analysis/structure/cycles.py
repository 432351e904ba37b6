"""Make a graph acyclic by giving up its least supported arrows."""

from collections.abc import Hashable, Iterable, Iterator


def closing_arrows(arrows: Iterable[tuple[Hashable, Hashable]]) -> list[bool]:
    """Take the arrows best first, and say of each whether it would close a cycle with those kept.

    So an arrow is cut only where it is the weakest of a cycle (Tideman's ranked pairs).

    >>> closing_arrows([("a", "b"), ("b", "c"), ("c", "a"), ("a", "c")])
    [False, False, True, False]
    """
    places: dict[Hashable, int] = {}
    pairs = [[places.setdefault(end, len(places)) for end in arrow] for arrow in arrows]
    # Sets of places, as bits. Each node is among its own.
    ancestors = [1 << place for place in range(len(places))]
    descendants = list(ancestors)
    closing = []
    for cause, effect in pairs:
        above, below = ancestors[cause], descendants[effect]
        closing.append(bool(below >> cause & 1))
        if not closing[-1]:
            newly_above, newly_below = above & ~ancestors[effect], below & ~descendants[cause]
            for place in members_of(newly_above):
                descendants[place] |= below
            for place in members_of(newly_below):
                ancestors[place] |= above
    return closing


def members_of(bits: int) -> Iterator[int]:
    """The places of the set bits, highest first."""
    while bits:
        place = bits.bit_length() - 1
        bits ^= 1 << place
        yield place
