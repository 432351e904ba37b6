"""Risks and hazards from weighted, censored follow-up.

A person is followed through day `days`, and has the outcome on that day if `event`. Intervals take
the weights as known, which errs a little wide.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from confoundry.analysis.arrays import Flags, Floats, Z
from confoundry.analysis.effects.intervals import Effect, Interval
from confoundry.analysis.kernels import kernel

Days = NDArray[np.int64]

_MOST_STRETCH = 10


class LifeTable:
    """Two groups' weighted follow-up. Results have the exposed first.

    Censoring need only be independent within `strata`: each day, those who remain in a stratum
    are stretched to stand for those who have left it (Robins and Finkelstein).

    >>> days, event = np.array([1, 2, 3, 3, 3]), np.array([0, 1, 0, 0, 1], bool)
    >>> round(LifeTable(np.arange(5) < 4, days, event, np.ones(5)).effect().exposed, 3)
    0.333
    """

    def __init__(
        self,
        exposed: Flags,
        days: Days,
        event: Flags,
        weights: Floats,
        strata: np.ndarray | None = None,
    ) -> None:
        layers = np.zeros(len(days), np.int8) if strata is None else strata
        people = exposed, np.asarray(days, np.int64), event, np.asarray(layers, np.int8), weights
        if len(set(map(len, people))) > 1 or min(days.min(), layers.min()) < 0:
            raise ValueError("give each person one value of each, and no negative day or stratum")
        sums = np.zeros((days.max() + 1, int(layers.max()) + 1, 2, 2, 2))
        _tally(*map(_read_only, people), sums)
        (left, events), self._squares = sums.T
        at_risk = (left + events)[..., ::-1].cumsum(axis=-1)[..., ::-1]
        staying = _staying(left.sum(axis=1), (at_risk - events).sum(axis=1))[:, None]
        own = np.maximum(_staying(left, at_risk - events), 1e-300)
        self._stretch = np.minimum(staying / own, _MOST_STRETCH)
        self._at_risk = np.maximum((self._stretch * at_risk).sum(axis=1), 1e-300)
        self._events = (self._stretch * events).sum(axis=1)

    def incidence(self) -> Floats:
        """One minus the Kaplan-Meier curve, by day."""
        return 1 - np.cumprod(1 - self._events / self._at_risk, axis=1)

    def effect(self) -> Effect:
        """The risks at the end of follow-up."""
        hazard, risks = self._events / self._at_risk, self.incidence()[:, -1]
        survivors = np.where(hazard < 1, np.maximum(self._at_risk - self._events, 1e-100), np.inf)
        return Effect.of(risks, np.diag((1 - risks) ** 2 * self._variances(1 / survivors, hazard)))

    def hazard_ratio(self) -> Interval | None:
        """Cox's model with Breslow's ties, and Lin and Wei's variance. None with no maximum."""
        events = self._events.sum(axis=0)

        def share(log_ratio: float) -> Floats:
            return self._at_risk[0] / (self._at_risk[0] + self._at_risk[1] * np.exp(-log_ratio))

        def score(log_ratio: float) -> float:
            return self._events[0].sum() - events @ share(log_ratio)

        if not score(-15) > 1e-9 > -1e-9 > score(15):
            return None
        log_ratio = brentq(score, -15, 15)
        mean, relative = share(log_ratio), np.array([np.exp(log_ratio), 1])
        hazard = np.outer(relative, events / (relative @ self._at_risk))
        variance = self._variances(np.array([1 - mean, -mean]), hazard).sum()
        return Interval.around(
            log_ratio, float(variance**0.5 / (events @ (mean * (1 - mean))))
        ).exp()

    def _variances(self, worth: Floats, hazard: Floats) -> Floats:
        """The infinitesimal jackknife, where an event moves the estimate by that day's `worth`."""
        moved = self._stretch * worth[:, None]
        expected = (moved * hazard[:, None]).cumsum(axis=-1)
        return (self._squares * np.array([expected, moved - expected]) ** 2).sum(axis=(0, 2, 3))


def _read_only(values: np.ndarray) -> np.ndarray:
    """pandas gives such arrays, and a kernel would be compiled again for each mix."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _tally(
    exposed: Flags, days: Days, event: Flags, strata: np.ndarray, weights: Floats, sums: Floats
) -> None:
    """People matter only through their weights and those squared, by day, stratum, group, fate."""
    for row, weight in enumerate(weights):
        cell = sums[days[row], strata[row], 0 if exposed[row] else 1, 1 if event[row] else 0]
        cell[0] += weight
        cell[1] += weight * weight


def censoring_weights(exposed: Flags, days: Days, event: Flags, last_day: int) -> Floats:
    """Weights under which those whose fate is known by `last_day` stand for their whole group."""
    known = event | (days >= last_day)
    weights = np.zeros(len(days))
    for arm in (exposed, ~exposed):
        everyone, events, left = (
            np.bincount(days[arm], each) for each in (None, event[arm], ~known[arm])
        )
        staying = _staying(left, everyone[::-1].cumsum()[::-1] - events)
        weights[arm] = known[arm] / staying[days[arm]]
    return weights


def _staying(left: np.ndarray, could_leave: np.ndarray) -> Floats:
    """The chance of not having been censored before each day."""
    through = np.cumprod(np.maximum(1 - left / np.maximum(could_leave, 1e-300), 0), axis=-1)
    return np.concatenate([np.ones_like(through[..., :1]), through[..., :-1]], axis=-1)


def minimum_detectable_ratio(share_exposed: float, events: int) -> float:
    """The smallest ratio found with 80% power at the 5% level, by Schoenfeld's formula.

    >>> round(minimum_detectable_ratio(0.5, 100), 2)
    1.75
    """
    exponent = (Z + 0.8416212335729143) / np.sqrt(events * share_exposed * (1 - share_exposed))
    return float(np.exp(min(exponent, 700)))
