"""Empirical calibration on controls whose true effect is known (Schuemie et al. 2014, 2018)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize
from scipy.special import ndtr, softmax

from confoundry.analysis.arrays import Flags, Floats, Z
from confoundry.analysis.effects.intervals import Interval

FEWEST_CONTROLS = 5
_OUTLYING_Z, _MOST_OUTLIERS, _LEAST_SD = 4, 0.06, 0.1
# The null's standard deviation is weighed over this grid, under a half-normal prior.
_SPREADS, _PRIOR_SPREAD = np.linspace(0, 2, 401), 0.25


@dataclass(frozen=True)
class Null:
    """The distribution of systematic error in a log ratio, by maximum likelihood.

    `log_ratios` and `errors` are the negative controls' estimates and standard errors.
    """

    mean: float
    sd: float
    log_ratios: Floats
    errors: Floats

    @property
    def expected_error(self) -> float:
        """The expected absolute systematic error: the mean of the folded normal."""
        z = self.mean / max(self.sd, 1e-12)
        return float(
            self.sd * np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) + self.mean * (2 * ndtr(z) - 1)
        )

    @property
    def mean_error(self) -> float:
        """The standard error of `mean`."""
        return float((1 / (self.sd**2 + self.errors**2)).sum() ** -0.5)

    def calibrate(
        self, log_ratio: float, error: float, *, known: bool = False
    ) -> tuple[Interval, float]:
        """The ratio with the bias taken out and its spread added in, and the p-value.

        The null is itself estimated, which matters when controls are few. `known` ignores that,
        as OHDSI's default does.
        """
        if known:
            chances, means, variances = np.ones(1), np.array([self.mean]), np.array([self.sd**2])
        else:
            means, precisions, likelihoods = _profile(self.log_ratios, self.errors, _SPREADS)
            chances = softmax(
                likelihoods - np.log(precisions) / 2 - (_SPREADS / _PRIOR_SPREAD) ** 2 / 2
            )
            variances = _SPREADS**2 + 1 / precisions
        spreads = np.sqrt(variances + error**2)

        def below(truth: float) -> float:
            return float(chances @ ndtr((truth - log_ratio + means) / spreads))

        reach = abs(log_ratio) + np.abs(means).max() + 10 * spreads.max()
        points = (brentq(lambda t, q=q: below(t) - q, -reach, reach) for q in (0.5, 0.025, 0.975))
        above = float(chances @ ndtr((log_ratio - means) / spreads))
        return Interval(*points).exp(), 2 * min(below(0), above)


def fit_null(log_ratios: ArrayLike, errors: ArrayLike) -> Null:
    """From negative controls. Those with no estimate are left out.

    >>> null = fit_null([0.1, 0.3, 0.2, 0.4, 0.0], [0.1] * 5)
    >>> round(null.mean, 2), round(null.sd, 2)
    (0.2, 0.1)
    """
    estimates, noise = _finite(log_ratios, errors)
    if len(estimates) < FEWEST_CONTROLS:
        raise ValueError(f"calibration needs at least {FEWEST_CONTROLS} negative controls")
    spreads = np.linspace(0, np.ptp(estimates), 201)
    for _ in range(3):
        means, _, likelihoods = _profile(estimates, noise, spreads)
        best = int(likelihoods.argmax())
        mean, sd = means[best], spreads[best]
        spreads = np.linspace(spreads[max(best - 1, 0)], spreads[min(best + 1, 200)], 201)
    return Null(float(mean), float(sd), estimates, noise)


def outliers(log_ratios: Floats, errors: Floats) -> Flags:
    """The few controls that are so far from the rest that the drug probably does affect them.

    One would swamp the null. If there are more than a few, the rest count as bias.

    >>> estimates = np.r_[np.linspace(-0.2, 0.2, 30), 1.8, 1.5]
    >>> np.flatnonzero(outliers(estimates, np.full(32, 0.1))).tolist()
    [30]
    """
    distances = np.abs(log_ratios - np.median(log_ratios))
    variance = max((np.median(distances) / 0.6745) ** 2 - np.median(errors) ** 2, _LEAST_SD**2)
    z = distances / np.sqrt(variance + errors**2)
    allowed = np.argsort(-z, kind="stable")[: int(_MOST_OUTLIERS * len(z))]
    return (z > _OUTLYING_Z) & np.isin(np.arange(len(z)), allowed)


def calibrate_with_positives(
    log_ratio: float, error: float, controls: ArrayLike, errors: ArrayLike, truths: ArrayLike
) -> Interval:
    """On the log scale, where the bias and its spread are both linear in the true effect."""
    estimates, noise, true = _finite(controls, errors, truths)

    def bias(model: Floats, truth: Floats | float) -> tuple[Floats, Floats]:
        return model[0] + model[1] * truth, model[2] + model[3] * np.abs(truth)

    def loss(model: Floats) -> float:
        mean, sd = bias(model, true)
        variance = sd**2 + noise**2
        return float((np.log(variance) + (estimates - mean) ** 2 / variance).sum())

    line = np.polynomial.polynomial.polyfit(true, estimates, 1, w=1 / noise)
    start = [*line, np.std(estimates - line[0] - line[1] * true), 0]
    model = minimize(loss, start, method="BFGS").x

    def distance(truth: float, z: float) -> float:
        mean, sd = bias(model, truth)
        return float((mean - log_ratio) / np.hypot(sd, error) - z)

    return Interval(*(brentq(distance, -20, 20, (z,)) for z in (0, -Z, Z)))


def _profile(estimates: Floats, errors: Floats, spreads: Floats) -> tuple[Floats, Floats, Floats]:
    """For each standard deviation: the best mean, its precision, and the log likelihood."""
    weights = 1 / (spreads[:, None] ** 2 + errors**2)
    precisions = weights.sum(axis=1)
    means = weights @ estimates / precisions
    return (
        means,
        precisions,
        (np.log(weights) - weights * (estimates - means[:, None]) ** 2).sum(axis=1) / 2,
    )


def _finite(*columns: ArrayLike) -> Floats:
    table = np.array(columns, float)
    return table[:, np.isfinite(table).all(axis=0) & (table[1] > 0)]
