"""Disproportionality in spontaneous reports.

Of the cases, a have the drug and the reaction, b only the drug, c only the reaction, d neither.
"""

import numpy as np
from numpy.typing import ArrayLike

from confoundry.analysis.signals.association import Floats, without_zero_cells

_Z = 1.959963984540054


def measures(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> dict[str, Floats]:
    """ROR and PRR with 95% bounds, and the shrunk information component with its lower bound.

    >>> found = measures(3, 97, 47, 19_853)
    >>> [round(float(found[name]), 2) for name in ("prr", "prr_lower", "prr_upper", "ic")]
    [12.7, 4.02, 40.14, 2.22]
    """
    a, b, c, d = np.array([a, b, c, d], dtype=float)
    ic = np.log2((a + 0.5) / ((a + b) * (a + c) / (a + b + c + d) + 0.5))
    ic_lower = ic - 3.3 * (a + 0.5) ** -0.5 - 2 * (a + 0.5) ** -1.5
    a, b, c, d = without_zero_cells(a, b, c, d)
    return {
        **_bounded("ror", a * d / (b * c), 1 / a + 1 / b + 1 / c + 1 / d),
        **_bounded("prr", a * (c + d) / (c * (a + b)), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)),
        "ic": ic,
        "ic_lower": ic_lower,
    }


def _bounded(name: str, ratio: Floats, log_variance: Floats) -> dict[str, Floats]:
    factor = np.exp(_Z * np.sqrt(log_variance))
    return {name: ratio, f"{name}_lower": ratio / factor, f"{name}_upper": ratio * factor}
