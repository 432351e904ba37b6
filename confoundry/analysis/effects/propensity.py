"""The propensity model, and the weights and balance checks that come from it."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from confoundry.analysis.arrays import Flags, Floats
from confoundry.analysis.effects import sums

TARGETS = ("overlap", "att", "ate")
MAX_DIFFERENCE, _TRIFLE = 0.1, 0.01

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
    covariates: sp.csr_array,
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
    totals, squares = sums.moments(covariates, exposed, ~exposed)
    varies = squares.sum(axis=0) / size - (totals.sum(axis=0) / size) ** 2 > 1e-12
    used = (forced | start.used if start else forced) & varies
    coefficients = np.r_[np.zeros(len(used)), np.log(exposed.sum() / (~exposed).sum())]
    if start:
        coefficients = start.coefficients * np.r_[used, True]
    penalties = np.r_[np.where(forced, _FORCED_PENALTY, _CHOSEN_PENALTY), 0]
    room = min(max(smaller // _PEOPLE_PER_COVARIATE, 5), _MOST_COVARIATES) if select else 0
    for turn in range(_ROUNDS + 1):
        active = np.r_[used, True]
        design = covariates[:, np.flatnonzero(used)]
        coefficients[active], scores = _newton(
            design, exposed, penalties[active], coefficients[active]
        )
        information = scores * (1 - scores)
        total = information.sum()
        (imbalance, weighted), (_, squares) = sums.moments(
            covariates, exposed - scores, information
        )
        z = np.abs(imbalance) / np.sqrt(np.maximum(squares - weighted**2 / total, 1e-9))
        # A standardised difference is about z over the root of the total information.
        trifling, past_limit = np.array([_TRIFLE, MAX_DIFFERENCE]) * np.sqrt(total)
        bar = max(min(np.sqrt(np.log(max(varies.sum(), 3))), max(past_limit, 2)), trifling)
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


def standardised_differences(covariates: sp.csr_array, exposed: Flags, weights: Floats) -> Floats:
    shares = (weights * arm / (weights @ arm) for arm in (exposed, ~exposed))
    means, squares = sums.moments(covariates, *shares)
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
    def evaluate(values: Floats) -> tuple[float, Floats, Floats]:
        likelihood, gradient, scores = sums.likelihood(design, exposed, values)
        return float(penalties @ values**2 / 2 - likelihood), gradient - penalties * values, scores

    loss, gradient, scores = evaluate(coefficients)
    for _ in range(_MOST_STEPS):
        information = sums.information(design, scores * (1 - scores)) + np.diag(penalties + 1e-9)
        step = scipy.linalg.cho_solve(scipy.linalg.cho_factor(information), gradient)
        gain = gradient @ step
        while (tried := evaluate(coefficients + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        coefficients, (loss, gradient, scores) = coefficients + step, tried
        if gain < 1e-4:
            break
    return coefficients, scores
