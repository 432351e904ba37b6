"""Keep counts of one to four patients, and what would give them away, out of what is shared."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from confoundry.tables import SMALLEST_SHOWN_COUNT


def is_small(counts: Any) -> Any:
    return (counts > 0) & (counts < SMALLEST_SHOWN_COUNT)


def safe_ends(counts: np.ndarray) -> np.ndarray:
    """Where to end runs of neighbouring cells, so that each run holds enough people.

    >>> safe_ends(np.array([1, 6, 0, 5, 2, 3, 1])).tolist()
    [1, 3, 6]
    """
    ends, held = [], 0
    for place, count in enumerate(counts.tolist()):
        if (held := held + count) >= SMALLEST_SHOWN_COUNT:
            ends.append(place)
            held = 0
    return np.unique([*(ends[:-1] if held else ends), len(counts) - 1])


def safe_steps(counts: Sequence[int]) -> list[int | None]:
    """Falling counts, with None wherever one, or its difference from a later one, is small.

    >>> safe_steps([120, 102, 102, 100, 100])
    [120, None, None, 100, 100]
    """
    shown: list[int | None] = []
    later = 0
    for count in reversed(counts):
        shown.append(None if is_small(count - later) else count)
        later = later if shown[-1] is None else count
    return shown[::-1]
