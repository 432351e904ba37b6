"""DuMouchel's gamma-Poisson shrinker.

A pair's count is Poisson around its expected count times a ratio, and the ratios come from a
mixture of two gammas fitted to all pairs. EBGM is the ratio's posterior geometric mean.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.optimize.elementwise import find_root
from scipy.special import digamma, expit, gammainc, gammaincinv, gammaln, logit
from threadpoolctl import threadpool_limits

from confoundry.analysis.signals.association import Floats

# Pairs with one count and expected counts within 1% of each other are fitted as one.
_BINS_PER_LOG = 100
_NODES_PER_LOG = 250
_TINY = 1e-300


class Prior(NamedTuple):
    shape1: float
    rate1: float
    shape2: float
    rate2: float
    weight1: float


_STARTS = (Prior(0.2, 0.1, 2.0, 4.0, 1 / 3), Prior(2.0, 0.5, 2.0, 2.0, 0.1))


def fit_prior(observed: ArrayLike, expected: ArrayLike) -> Prior:
    """Maximum likelihood on the pairs seen at least once, allowing for the others' absence."""
    n, e, pairs = _squash(np.asarray(observed), np.asarray(expected))

    # A step of the numerical gradient moves one gamma at most, so the other's values are kept.
    @lru_cache(maxsize=8)
    def truncated(shape: float, rate: float) -> Floats:
        """Each gamma is truncated by itself, as in DuMouchel and Pregibon (2001)."""
        return _log_probability(n, e, shape, rate) - np.log(-np.expm1(-shape * np.log1p(e / rate)))

    def loss(point: Floats) -> float:
        first, second = (truncated(*gamma) for gamma in np.exp(point[:4]).reshape(2, 2))
        mixed = np.logaddexp(first + np.log(expit(point[4])), second + np.log(expit(-point[4])))
        return -float(pairs @ mixed / pairs.sum())

    fits = (
        minimize(
            loss,
            [*np.log(start[:4]), logit(start.weight1)],
            method="L-BFGS-B",
            bounds=[(-9, 6)] * 5,
            options={"ftol": 1e-11, "gtol": 1e-7},
        )
        for start in _STARTS
    )
    # The problem is so small that waking BLAS's threads would take most of the time.
    with threadpool_limits(1):
        best = min(fits, key=lambda fit: fit.fun).x
    return Prior._make([*np.exp(best[:4]), expit(best[4])])


def ebgm(observed: ArrayLike, expected: ArrayLike, prior: Prior) -> Floats:
    """
    >>> round(float(ebgm(16, 0.406436, Prior(3.2538, 0.3999, 2.0261, 1.9081, 0.06535))), 2)
    23.26
    """
    n, e = np.asarray(observed, dtype=float), np.asarray(expected, dtype=float)
    first = _share_of_first(n, e, prior)
    return np.exp(
        first * (digamma(prior.shape1 + n) - np.log(prior.rate1 + e))
        + (1 - first) * (digamma(prior.shape2 + n) - np.log(prior.rate2 + e))
    )


def bounds(observed: ArrayLike, expected: ArrayLike, prior: Prior) -> tuple[Floats, Floats]:
    """EB05 and EB95, solved on a fine grid of expected counts and interpolated.

    >>> prior = Prior(3.2538, 0.3999, 2.0261, 1.9081, 0.06535)
    >>> np.round(bounds([16], [0.406436], prior), 1).ravel().tolist()
    [15.7, 33.5]
    """
    place = np.log(expected) * _NODES_PER_LOG + 2**15
    which, keys = pd.factorize(np.asarray(observed, np.int64) << 16 | place.astype(np.int64))
    nodes = np.union1d(keys, keys + 1)
    below, part = np.searchsorted(nodes, keys)[which], place % 1
    n, e = (nodes >> 16).astype(float), np.exp(((nodes & 0xFFFF) - 2**15) / _NODES_PER_LOG)

    def quantile(level: float) -> Floats:
        solved = _log_quantile(level, n, e, prior)
        start, step = solved[below], np.diff(solved)[below]
        found = start + part * step
        # It can leap from one gamma to the other within a step.
        steep = np.abs(step) > 1.1 / _NODES_PER_LOG
        found[steep] = _log_quantile(level, n[below[steep]], np.asarray(expected)[steep], prior)
        return np.exp(found)

    return quantile(0.05), quantile(0.95)


def _log_quantile(level: float, n: Floats, e: Floats, prior: Prior) -> Floats:
    def excess(log_ratio: Floats, n: Floats, e: Floats, first: Floats) -> Floats:
        one, other = (gammainc(shape + n, (rate + e) * np.exp(log_ratio)) for shape, rate in gammas)
        return first * one + (1 - first) * other - level

    gammas = prior[:2], prior[2:4]
    # A mixture's quantile lies between its parts'.
    parts = [gammaincinv(shape + n, level) / (rate + e) for shape, rate in gammas]
    low, high = np.log(np.sort(np.maximum(parts, _TINY), axis=0))
    found = find_root(
        excess,
        (low - 1e-6, high + 1e-6),
        args=(n, e, _share_of_first(n, e, prior)),
        tolerances={"xatol": 1e-7},
    )
    return np.where(found.success, found.x, low)


def _share_of_first(n: Floats, e: Floats, prior: Prior) -> Floats:
    return expit(
        logit(prior.weight1)
        + _log_probability(n, e, prior.shape1, prior.rate1)
        - _log_probability(n, e, prior.shape2, prior.rate2)
    )


def _log_probability(n: Floats, e: Floats, shape: float, rate: float) -> Floats:
    """The negative binomial that a gamma and a Poisson make."""
    ways = gammaln(shape + n) - gammaln(shape) - gammaln(n + 1)
    return ways - shape * np.log1p(e / rate) - n * np.log1p(rate / e)


def _squash(observed: np.ndarray, expected: np.ndarray) -> tuple[Floats, Floats, np.ndarray]:
    """Each bin's count, expected count and number of pairs. The pairs' order has no effect."""
    # Counts above 50 are binned like the expected counts.
    counts = np.round(np.exp(np.round(np.log(observed) * _BINS_PER_LOG) / _BINS_PER_LOG))
    bins = np.round(np.log(expected) * _BINS_PER_LOG).astype(np.int64) + 2**15
    keys, pairs = np.unique(counts.astype(np.int64) << 16 | bins, return_counts=True)
    return (keys >> 16).astype(float), np.exp(((keys & 0xFFFF) - 2**15) / _BINS_PER_LOG), pairs
