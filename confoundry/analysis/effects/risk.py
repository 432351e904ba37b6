"""Risks and hazards from weighted, censored follow-up.

A person is followed through day `days`, and has the outcome on that day if `event`. Intervals take
the weights as known, which errs a little wide.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from confoundry.analysis.effects.intervals import Effect, Interval, Z
from confoundry.analysis.effects.logistic import Flags, Floats

Days = NDArray[np.int64]


def cumulative_risk(days: Days, event: Flags, weights: Floats) -> tuple[float, float]:
    """The weighted Kaplan-Meier risk at the end of follow-up, and its robust variance.

    >>> cumulative_risk(np.array([1, 2, 3, 3]), np.array([0, 1, 0, 0], bool), np.ones(4))[0]
    0.33333333333333326
    """
    at_risk, events = _by_day(days, event, weights)
    hazard = events / at_risk
    survival = np.prod(1 - hazard)
    # The infinitesimal jackknife: how much each person's weight moves the log of survival.
    survivors = np.maximum(at_risk * (1 - hazard), 1e-300)
    influence = survival * weights * (event / survivors[days] - (hazard / survivors).cumsum()[days])
    return float(1 - survival), float(influence @ influence)


def effect(exposed: Flags, days: Days, event: Flags, weights: Floats) -> Effect:
    """The two groups' risks at the end of follow-up."""
    risks, variances = np.transpose(
        [cumulative_risk(days[arm], event[arm], weights[arm]) for arm in (exposed, ~exposed)]
    )
    return Effect.of(risks, np.diag(variances))


def incidence(days: Days, event: Flags, weights: Floats, last_day: int) -> Floats:
    """The cumulative risk by each day from 0 to `last_day`."""
    at_risk, events = _by_day(days, event, weights, last_day + 1)
    return 1 - np.cumprod(1 - events / at_risk)


def hazard_ratio(exposed: Flags, days: Days, event: Flags, weights: Floats) -> Interval | None:
    """Cox's model with Breslow's ties, and Lin and Wei's variance. None if it has no maximum."""
    (risk1, events1), (risk0, events0) = (
        _by_day(days[arm], event[arm], weights[arm], days.max() + 1) for arm in (exposed, ~exposed)
    )
    events = events1 + events0

    def share(log_ratio: float) -> Floats:
        return risk1 / (risk1 + risk0 * np.exp(-log_ratio))

    def score(log_ratio: float) -> float:
        return events1.sum() - events @ share(log_ratio)

    if not score(-15) > 1e-9 > -1e-9 > score(15):
        return None
    log_ratio = brentq(score, -15, 15)
    mean, hazard = share(log_ratio), events / (risk1 * np.exp(log_ratio) + risk0)
    expected = exposed * hazard.cumsum()[days] - (hazard * mean).cumsum()[days]
    influence = weights * (event * (exposed - mean[days]) - np.exp(log_ratio * exposed) * expected)
    error = float(np.linalg.norm(influence) / (events @ (mean * (1 - mean))))
    return Interval.around(log_ratio, error).exp()


def censoring_weights(exposed: Flags, days: Days, event: Flags, last_day: int) -> Floats:
    """Weights under which those whose fate is known by `last_day` stand for their whole group."""
    known = event | (days >= last_day)
    weights = np.zeros(len(days))
    for arm in (exposed, ~exposed):
        at_risk, events = _by_day(days[arm], event[arm], np.ones(arm.sum()))
        lost = np.bincount(days[arm], ~known[arm])
        stays = np.r_[1, np.cumprod(1 - lost / np.maximum(at_risk - events, 1))]
        weights[arm] = known[arm] / stays[days[arm]]
    return weights


def _by_day(days: Days, event: Flags, weights: Floats, length: int = 0) -> tuple[Floats, Floats]:
    """The weight at risk, and that of the events."""
    at_risk = np.bincount(days, weights, length)[::-1].cumsum()[::-1]
    events = np.bincount(days[event], weights[event], len(at_risk)).astype(float)
    return np.maximum(at_risk, 1e-300), events


def minimum_detectable_ratio(share_exposed: float, events: int) -> float:
    """The smallest ratio found with 80% power at the 5% level, by Schoenfeld's formula.

    >>> round(minimum_detectable_ratio(0.5, 100), 2)
    1.75
    """
    exponent = (Z + 0.8416212335729143) / np.sqrt(events * share_exposed * (1 - share_exposed))
    return float(np.exp(min(exponent, 700)))
