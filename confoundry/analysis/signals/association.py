"""Association between two things in a 2x2 table: a has both, b and c one each, d neither."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfc, gammainc

from confoundry.analysis.arrays import Floats

FINDINGS = ("untested", "independent", "positive", "negative")
_LEVEL = 0.05
# Cochran's rule: with fewer expected in a cell, the chi-square test cannot be trusted.
_FEWEST_EXPECTED = 5


def without_zero_cells(*cells: ArrayLike) -> list[Floats]:
    """Add a half to all four cells of each table that has a zero (Haldane and Anscombe)."""
    table = np.array(cells, dtype=float)
    return list(table + 0.5 * (table == 0).any(axis=0))


def stratified(
    joint: ArrayLike, first: ArrayLike, second: ArrayLike, total: ArrayLike
) -> dict[str, np.ndarray]:
    """Counts and association for pairs, given a row of counts for each stratum.

    With one stratum these are Pearson's chi-square, uncorrected, and the plain odds ratio. With
    more they are Cochran's and Mantel and Haenszel's. `finding` is a place in `FINDINGS`.

    >>> float(stratified([[30]], [[40]], [[40]], [[80]])["phi"][0])
    0.5
    """
    a, first, second, total = np.array([joint, first, second, total], dtype=float)
    b, c, d = first - a, second - a, total - first - second + a
    n = np.maximum(total, 1)
    expected = (first * second / n).sum(axis=0)
    variance = (first * second * (n - first) * (n - second) / n**3).sum(axis=0)
    observed, excess = a.sum(axis=0), a.sum(axis=0) - expected
    pooled = without_zero_cells(*(cell.sum(axis=0) for cell in (a, b, c, d)))
    concordant, discordant = (a * d / n).sum(axis=0), (b * c / n).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        z = np.where(variance > 0, excess / np.sqrt(variance), np.nan)
        corrected = pooled[0] * pooled[3] / (pooled[1] * pooled[2])
        odds_ratio = np.where(concordant * discordant > 0, concordant / discordant, corrected)
    p = erfc(np.abs(z) / np.sqrt(2))
    cells = [a.sum(axis=0) - excess, b.sum(axis=0) + excess, c.sum(axis=0) + excess]
    testable = np.min([*cells, d.sum(axis=0) - excess], axis=0) >= _FEWEST_EXPECTED
    finding = np.where(testable & (variance > 0), np.where(p < _LEVEL, 2 + (z < 0), 1), 0)
    # Too few may be expected for the test, and yet far more be seen than a Poisson count allows.
    rare = np.flatnonzero(~testable & (excess > 0))
    finding[rare[gammainc(observed[rare], expected[rare]) < _LEVEL / 2]] = 2
    return {
        "joint_count": observed,
        "first_count": first.sum(axis=0),
        "second_count": second.sum(axis=0),
        "total": total.sum(axis=0),
        "chi_square": z**2,
        "p": p,
        "odds_ratio": np.where(np.isnan(z), np.nan, odds_ratio),
        "phi": z / np.sqrt(total.sum(axis=0)),
        "finding": finding,
    }
