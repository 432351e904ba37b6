"""Association between two things in a 2x2 table: a has both, b and c one each, d neither."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erfc

Floats = NDArray[np.float64]


def without_zero_cells(*cells: ArrayLike) -> list[Floats]:
    """Add a half to all four cells of each table that has a zero (Haldane and Anscombe)."""
    table = np.array(cells, dtype=float)
    return list(table + 0.5 * (table == 0).any(axis=0))


def measures(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> dict[str, Floats]:
    """Pearson's chi-square without continuity correction, its p, phi and the odds ratio.

    All are NaN where everyone or no one has one of the two things.

    >>> float(measures(30, 10, 10, 30)["phi"])
    0.5
    """
    a, b, c, d = np.array([a, b, c, d], dtype=float)
    with np.errstate(invalid="ignore"):
        phi = (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))
    chi_square = (a + b + c + d) * phi**2
    a, b, c, d = without_zero_cells(a, b, c, d)
    return {
        "chi_square": chi_square,
        "p": erfc(np.sqrt(chi_square / 2)),
        "odds_ratio": np.where(np.isnan(phi), np.nan, a * d / (b * c)),
        "phi": phi,
    }
