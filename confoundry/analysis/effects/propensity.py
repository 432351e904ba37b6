"""The propensity model, and the weights and balance checks that come from it."""

from typing import NamedTuple

import numba
import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.special import expit

from confoundry.analysis.effects.logistic import Flags, Floats

TARGETS = ("overlap", "att", "ate")
MAX_DIFFERENCE = 0.1

# Ridge penalties. A shrunk coefficient leaves confounding behind, so they only keep it finite.
_FORCED_PENALTY, _CHOSEN_PENALTY = 1e-5, 0.1
_PEOPLE_PER_COVARIATE, _MOST_COVARIATES = 5, 2_000
_ROUNDS, _MOST_STEPS = 6, 40


class Propensity(NamedTuple):
    """Each person's probability of exposure, and the model: its intercept comes last."""

    scores: Floats
    used: Flags
    coefficients: Floats

    def widened(self, columns: int) -> "Propensity":
        """The same model, for a matrix with further columns that it does not use."""
        more = columns - len(self.used)
        coefficients = np.r_[self.coefficients[:-1], np.zeros(more), self.coefficients[-1]]
        return Propensity(self.scores, np.r_[self.used, np.zeros(more, bool)], coefficients)


def fit(
    covariates: sp.csc_array,
    exposed: Flags,
    forced: Flags,
    start: Propensity | None = None,
    *,
    select: bool = True,
) -> Propensity:
    """A logistic model of the `forced` covariates, and of any other that is out of balance.

    Another joins if the model so far leaves it sqrt(log p) standard errors out of balance, or two
    and past the limit on standardised differences. `start` is a fit on much the same people.
    """
    size, smaller = len(exposed), min(exposed.sum(), (~exposed).sum())
    squares = covariates.power(2)
    varies = squares.sum(axis=0) / size - (covariates.sum(axis=0) / size) ** 2 > 1e-12
    used = (forced | start.used if start else forced) & varies
    coefficients = np.r_[np.zeros(len(used)), np.log(exposed.sum() / (~exposed).sum())]
    if start:
        coefficients = start.coefficients * np.r_[used, True]
    penalties = np.r_[np.where(forced, _FORCED_PENALTY, _CHOSEN_PENALTY), 0]
    room = min(max(smaller // _PEOPLE_PER_COVARIATE, 5), _MOST_COVARIATES) if select else 0
    for turn in range(_ROUNDS + 1):
        active = np.r_[used, True]
        design = covariates[:, np.flatnonzero(used)].tocsr()
        coefficients[active], scores = _newton(
            design, exposed, penalties[active], coefficients[active]
        )
        information = scores * (1 - scores)
        total = information.sum()
        spread = information @ squares - (information @ covariates) ** 2 / total
        z = np.abs((exposed - scores) @ covariates) / np.sqrt(np.maximum(spread, 1e-9))
        bar = min(np.sqrt(np.log(max(varies.sum(), 3))), max(MAX_DIFFERENCE * np.sqrt(total), 2))
        wanted = np.flatnonzero(varies & ~used & (z > bar))
        # The worst first, since they may account for the rest.
        worst = wanted[np.argsort(-z[wanted], kind="stable")][: 50 << turn]
        worst = worst[: max(room - (used & ~forced).sum(), 0)]
        if turn == _ROUNDS or not len(worst):
            break
        used[worst] = True
    return Propensity(np.clip(scores, 1e-9, 1 - 1e-9), used, coefficients)


def bounded(scores: Floats, exposed: Flags) -> Floats:
    """A learner may say 0 or 1. This is Gruber et al.'s bound, eased for a rare group."""
    share, size = exposed.mean(), len(exposed)
    bound = min(5 / np.sqrt(size) / np.log(size), 0.05)
    return np.clip(scores, min(bound, share / 5), 1 - min(bound, (1 - share) / 5))


def tilt(scores: Floats, target: str) -> Floats:
    """How much each person counts in the target population (Li, Morgan and Zaslavsky)."""
    return {"overlap": scores * (1 - scores), "att": scores, "ate": np.ones(len(scores))}[target]


def weights(scores: Floats, exposed: Flags, target: str = "overlap") -> Floats:
    """Weights that make both groups stand for the target population.

    >>> [weights(np.array([0.75, 0.75]), np.array([True, False]), t).round(2) for t in TARGETS]
    [array([0.25, 0.75]), array([1., 3.]), array([1.33, 4.  ])]
    """
    return tilt(scores, target) / np.where(exposed, scores, 1 - scores)


def standardised_differences(covariates: sp.csc_array, exposed: Flags, weights: Floats) -> Floats:
    shares = np.array([weights * arm / weights[arm].sum() for arm in (exposed, ~exposed)])
    means, squares = (
        np.array([each @ x for each in shares]) for x in (covariates, covariates.power(2))
    )
    variance = (squares - means**2).mean(axis=0)
    differences = means[0] - means[1]
    return np.where(np.abs(differences) < 1e-9, 0, differences) / np.sqrt(
        np.maximum(variance, 1e-12)
    )


def equipoise(scores: Floats, exposed: Flags) -> float:
    """The share of people whose preference score is from 0.3 to 0.7 (Walker et al.)."""
    share = exposed.mean()
    preference = scores * (1 - share) / (scores * (1 - share) + (1 - scores) * share)
    return float(np.mean((preference >= 0.3) & (preference <= 0.7)))


def _newton(
    design: sp.csr_array, exposed: Flags, penalties: Floats, coefficients: Floats
) -> tuple[Floats, Floats]:
    def evaluate(values: Floats) -> tuple[float, Floats]:
        log_odds = design @ values[:-1] + values[-1]
        scores = expit(log_odds)
        likelihood = np.log(np.maximum(np.where(exposed, scores, 1 - scores), 1e-300)).sum()
        return penalties @ values**2 / 2 - likelihood, scores

    loss, scores = evaluate(coefficients)
    for _ in range(_MOST_STEPS):
        residuals = exposed - scores
        gradient = np.r_[residuals @ design, residuals.sum()] - penalties * coefficients
        arrays = design.indptr, design.indices, design.data
        information = _information(*arrays, scores * (1 - scores), len(coefficients))
        factor = scipy.linalg.cho_factor(information + np.diag(penalties + 1e-9))
        step = scipy.linalg.cho_solve(factor, gradient)
        gain = gradient @ step
        while (tried := evaluate(coefficients + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        coefficients, (loss, scores) = coefficients + step, tried
        if gain < 1e-4:
            break
    return coefficients, scores


@numba.njit(cache=True, nogil=True)
def _information(
    starts: np.ndarray, columns: np.ndarray, values: Floats, weights: Floats, size: int
) -> Floats:
    """The upper triangle of X'WX, with a last column of ones. Rows' columns must be in order."""
    information = np.zeros((size, size))
    for row in range(len(weights)):
        information[-1, -1] += weights[row]
        for first in range(starts[row], starts[row + 1]):
            line, weight = information[columns[first]], weights[row] * values[first]
            line[-1] += weight
            for second in range(first, starts[row + 1]):
                line[columns[second]] += weight * values[second]
    return information
