"""Risk and risk ratios from weighted, censored follow-up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = 1.959963984540054


class Ratio(NamedTuple):
    estimate: float
    lower: float
    upper: float


def cumulative_risk(
    days: NDArray[np.int64], event: NDArray[np.bool_], weights: NDArray[np.float64]
) -> tuple[float, float]:
    """The weighted Kaplan-Meier risk at the end of follow-up, and its robust variance.

    A person is followed through day `days`, and has the outcome on that day if `event`.

    >>> cumulative_risk(np.array([1, 2, 3, 3]), np.array([0, 1, 0, 0], bool), np.ones(4))[0]
    0.33333333333333326
    """
    at_risk = np.bincount(days, weights)[::-1].cumsum()[::-1]
    hazard = np.bincount(days, weights * event) / np.maximum(at_risk, 1e-300)
    survival = np.prod(1 - hazard)
    # The infinitesimal jackknife: how much each person's weight moves the log of survival.
    survivors = np.maximum(at_risk * (1 - hazard), 1e-300)
    influence = survival * weights * (event / survivors[days] - (hazard / survivors).cumsum()[days])
    return float(1 - survival), float(influence @ influence)


def risk_ratio(
    exposed: NDArray[np.bool_],
    days: NDArray[np.int64],
    event: NDArray[np.bool_],
    weights: NDArray[np.float64],
) -> Ratio:
    """With a 95% interval that takes the weights as known, which errs a little wide."""
    (risk1, variance1), (risk0, variance0) = (
        cumulative_risk(days[arm], event[arm], weights[arm]) for arm in (exposed, ~exposed)
    )
    factor = float(np.exp(Z * np.sqrt(variance1 / risk1**2 + variance0 / risk0**2)))
    return Ratio(risk1 / risk0, risk1 / risk0 / factor, risk1 / risk0 * factor)


def minimum_detectable_ratio(share_exposed: float, events: int) -> float:
    """The smallest ratio found with 80% power at the 5% level, by Schoenfeld's formula.

    >>> round(minimum_detectable_ratio(0.5, 100), 2)
    1.75
    """
    exponent = (Z + 0.8416212335729143) / np.sqrt(events * share_exposed * (1 - share_exposed))
    return float(np.exp(min(exponent, 700)))
