"""Four ways from propensity scores and predicted outcomes to an effect.

Intervals come from each estimator's influence function.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from confoundry.analysis.arrays import Flags, Floats
from confoundry.analysis.effects import propensity
from confoundry.analysis.effects.intervals import Effect


@dataclass(frozen=True)
class Sample:
    """`observed` weighs each outcome for censoring, and is 0 where it is not known."""

    exposed: Flags
    outcome: Floats
    observed: Floats
    scores: Floats
    target: str

    @property
    def arm_weights(self) -> Floats:
        """A row for the exposed and one for the rest."""
        weights = propensity.weights(self.scores, self.exposed, self.target) * self.observed
        return np.array([self.exposed, ~self.exposed]) * weights

    @property
    def membership(self) -> Floats:
        """Each person's part in the target population, allowing for error in their score."""
        residuals = self.exposed - self.scores
        shares = {"overlap": residuals**2, "att": self.exposed, "ate": np.ones(len(residuals))}
        return shares[self.target].astype(float)


def weighting(sample: Sample) -> Effect:
    """Weighted means. The interval takes the weights as known, which errs a little wide."""
    shares = sample.arm_weights / sample.arm_weights.sum(axis=1, keepdims=True)
    means = shares @ sample.outcome
    influence = shares * (sample.outcome - means[:, None])
    return Effect.of(means, influence @ influence.T)


def standardisation(sample: Sample, predicted: Floats) -> Effect:
    """The mean of `predicted`: a row of outcomes if exposed, and one if not.

    It borrows AIPW's interval, since a learner has none of its own.
    """
    return _effect(sample, predicted, np.average(predicted, axis=1, weights=sample.membership))


def aipw(sample: Sample, predicted: Floats) -> Effect:
    """Standardisation, corrected by the weighted residuals (Robins, Rotnitzky and Zhao)."""
    residuals = (sample.arm_weights * (sample.outcome - predicted)).sum(axis=1)
    totals = predicted @ sample.membership + residuals
    return _effect(sample, predicted, totals / sample.membership.sum())


def tmle(sample: Sample, predicted: Floats) -> Effect:
    """Shift each row's log odds until its weighted residuals vanish (van der Laan and Rubin).

    Unlike AIPW's, its means stay within the range of the outcomes.
    """
    low, span = sample.outcome.min(), np.ptp(sample.outcome)
    outcome, updated = (sample.outcome - low) / span, []
    for weights, row in zip(sample.arm_weights, (predicted - low) / span, strict=True):
        log_odds, arm = logit(np.clip(row, 5e-4, 1 - 5e-4)), weights > 0
        own, start, wanted, shift = weights[arm], log_odds[arm], weights @ outcome, 0.0
        for _ in range(50):
            fitted = expit(start + shift)
            step = (wanted - own @ fitted) / max(own @ (fitted * (1 - fitted)), 1e-300)
            shift += np.clip(step, -1, 1)
            if abs(step) < 1e-8:
                break
        updated.append(low + span * expit(log_odds + shift))
    return standardisation(sample, np.array(updated))


WITH_OUTCOME_MODEL = {"standardisation": standardisation, "aipw": aipw, "tmle": tmle}
METHODS = ("weighting", *WITH_OUTCOME_MODEL)


def _effect(sample: Sample, predicted: Floats, means: Floats) -> Effect:
    influence = sample.membership * (predicted - means[:, None])
    influence += sample.arm_weights * (sample.outcome - predicted)
    influence /= sample.membership.sum()
    return Effect.of(means, influence @ influence.T)
