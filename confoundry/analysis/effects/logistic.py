"""Logistic regression on a table of counts, which costs the same for any number of people."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from confoundry.analysis.arrays import Flags, Floats

_MOST_STEPS = 35
_SETTLED = 1e-9
# Log odds this far out are running away, and rounding would soon pass for convergence.
_CERTAIN = 23


class Fit(NamedTuple):
    """A column that earlier ones already explain has NaN. `penalised` means Firth's method."""

    coefficients: Floats
    standard_errors: Floats
    penalised: bool


def fit(design: ArrayLike, cases: ArrayLike, totals: ArrayLike) -> Fit:
    """Each row of `design`, intercept included, stands for `totals` people, `cases` of them cases.

    Under separation the likelihood has no maximum, so Firth's penalty is used.

    >>> found = fit([[1, 0], [1, 1]], cases=[10, 20], totals=[110, 120])
    >>> round(float(np.exp(found.coefficients[1])), 6), found.penalised
    (2.0, False)
    """
    size = np.asarray(totals, float)
    rows, events = np.asarray(design, float)[size > 0], np.asarray(cases, float)[size > 0]
    free = independent_columns(rows.T @ rows)
    problem = np.ascontiguousarray(rows[:, free]), events, size[size > 0]
    found, settled = _newton(*problem, firth=False)
    if not settled:
        found, _ = _newton(*problem, firth=True)
    coefficients, errors = np.full((2, rows.shape[1]), np.nan)
    coefficients[free], errors[free] = found
    return Fit(coefficients, errors, not settled)


def independent_columns(gram: Floats) -> Flags:
    """Which columns are no combination of those before them, given their inner products."""
    rest, free = gram.copy(), np.zeros(len(gram), bool)
    for at in range(len(gram)):
        free[at] = rest[at, at] > 1e-9 * gram[at, at]
        if free[at]:
            rest -= np.outer(rest[at], rest[at] / rest[at, at])
    return free


def _newton(
    rows: Floats, cases: Floats, totals: Floats, *, firth: bool
) -> tuple[tuple[Floats, Floats], bool]:
    def evaluate(coefficients: Floats) -> tuple[float, Floats, Floats]:
        log_odds = rows @ coefficients
        risk = expit(log_odds)
        information = rows.T @ (rows * (totals * risk * (1 - risk))[:, None])
        likelihood = totals @ log_expit(log_odds) - (totals - cases) @ log_odds
        return likelihood + (firth and np.linalg.slogdet(information)[1] / 2), risk, information

    # Least squares on the cells' own log odds starts close to the answer.
    observed = (cases + 0.5) / (totals + 1)
    weighted = rows.T * (totals * observed * (1 - observed))
    coefficients: Floats = scipy.linalg.solve(
        weighted @ rows, weighted @ np.log(observed / (1 - observed))
    )
    likelihood, risk, information = evaluate(coefficients)
    for _ in range(_MOST_STEPS * (1 + 9 * firth)):
        if not firth and np.abs(rows @ coefficients).max() > _CERTAIN:
            return (coefficients, coefficients), False
        covariance = scipy.linalg.pinvh(information, atol=0, rtol=0)
        residuals = cases - totals * risk
        if firth:
            leverage = totals * risk * (1 - risk) * ((rows @ covariance) * rows).sum(axis=1)
            residuals += leverage * (0.5 - risk)
        step = covariance @ (rows.T @ residuals)
        errors = np.sqrt(np.abs(np.diag(covariance)))
        if np.abs(step).max() < _SETTLED:
            return (coefficients + step, errors), True
        step /= max(np.abs(step).max() / 5, 1)
        while (tried := evaluate(coefficients + step))[0] < likelihood - 1e-9 * abs(likelihood):
            step /= 2
        coefficients, (likelihood, risk, information) = coefficients + step, tried
    return (coefficients, errors), False
