"""Random bits that depend only on a counter, so that threads and order change nothing."""

import numpy as np

from confoundry.analysis.kernels import inlined

STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inlined
def scrambled(state: np.uint64) -> np.uint64:
    """SplitMix64's output (Steele, Lea and Flood). Its states are `STRIDE` apart."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)
