"""Measures of a ranking. A higher score always means positive: none is ever turned around.

Labels are Booleans, with some of each. Ties count alike whatever the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from confoundry.analysis.arrays import Z


class Curve(NamedTuple):
    """How many negatives and positives score at or above each distinct score, from (0, 0)."""

    false: np.ndarray
    true: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, scores: np.ndarray) -> "Curve":
        level = np.unique(-scores, return_inverse=True)[1] + 1
        return cls(np.bincount(level, ~labels).cumsum(), np.bincount(level, labels).cumsum())

    @property
    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        """One minus specificity, and sensitivity."""
        return self.false / self.false[-1], self.true / self.true[-1]


def auroc(labels: np.ndarray, scores: np.ndarray) -> float:
    """
    >>> auroc(np.array([False, True, False, True]), np.array([1, 2, 3, 4]))
    0.75
    """
    return partial_auc(labels, scores, 0)


def partial_auc(labels: np.ndarray, scores: np.ndarray, specificity: float) -> float:
    """The area where specificity is at least this. It is not rescaled, so at most 1 minus that."""
    x, y = Curve.of(labels, scores).rates
    inside, edge = x <= 1 - specificity, 1 - specificity
    return float(np.trapezoid([*y[inside], np.interp(edge, x, y)], [*x[inside], edge]))


def average_precision(labels: np.ndarray, scores: np.ndarray, k: int | None = None) -> float:
    """The mean precision at each positive: all of them, or those in the top `k` and its ties.

    >>> average_precision(np.array([False, True, False, True]), np.array([4, 3, 2, 1]), k=3)
    0.5
    """
    false, true = Curve.of(labels, scores)
    ranked = false + true
    last = np.searchsorted(ranked, min(k or len(labels), len(labels)))
    precision = true[1 : last + 1] / ranked[1 : last + 1]
    return float(np.diff(true[: last + 1]) @ precision / max(true[last], 1))


def auroc_interval(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """DeLong's 95% interval, on the logit scale. There is none when the ranking is perfect."""
    placements = _placements(labels, scores)
    area, variance = placements[0].mean(), _variance(*placements)
    if not variance > 0:
        return np.nan, np.nan
    margin = Z * np.sqrt(variance) / (area * (1 - area))
    return float(expit(logit(area) - margin)), float(expit(logit(area) + margin))


def delong(labels: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Z and two-sided p for the first AUROC less the second (DeLong et al. 1988)."""
    pairs = zip(_placements(labels, first), _placements(labels, second), strict=True)
    positives, negatives = (one - other for one, other in pairs)
    difference, variance = positives.mean(), _variance(positives, negatives)
    if not variance > 1e-20:
        return (0.0, 1.0) if variance >= 0 and abs(difference) < 1e-12 else (np.nan, np.nan)
    z = difference / np.sqrt(variance)
    return float(z), float(2 * ndtr(-abs(z)))


def _placements(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each positive the share of negatives that it beats, and the reverse."""

    def share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
        ordered = np.sort(others)
        below = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
        return below / 2 / len(others)

    positives, negatives = scores[labels], scores[~labels]
    return share_below(positives, negatives), 1 - share_below(negatives, positives)


def _variance(*placements: np.ndarray) -> float:
    return sum(each.var(ddof=1) / len(each) if len(each) > 1 else np.nan for each in placements)
