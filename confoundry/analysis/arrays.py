"""What every statistical module speaks of."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import scipy.sparse as sp

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A 95% interval reaches this many standard errors each way.
Z = 1.959963984540054


def flagged(matrix: "sp.csc_array", columns: Sequence[int]) -> Flags:
    """The rows with an entry in any of these columns."""
    flags = np.zeros(matrix.shape[0], bool)
    flags[matrix[:, np.asarray(columns, int)].indices] = True
    return flags
