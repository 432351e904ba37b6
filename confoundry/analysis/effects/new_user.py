"""The default analysis of a new-user cohort: weights, a risk ratio, diagnostics and a verdict."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from confoundry.analysis.effects import propensity, risk

# OHDSI's thresholds.
MAX_DIFFERENCE = 0.1
MIN_EQUIPOISE = 0.2
MAX_DETECTABLE_RATIO = 10

# Below these, the weights or the follow-up leave too few people to stand for an arm.
_MIN_OVERLAP = 0.02
_MIN_FOLLOWED = 0.1
_FEW_EVENTS = 5


@dataclass(frozen=True)
class Cohort:
    """One row per person. `covariates` date from time zero or before; `forced` ones stay in."""

    exposed: NDArray[np.bool_]
    days: NDArray[np.int64]
    event: NDArray[np.bool_]
    covariates: sp.csc_array
    names: list[str]
    forced: NDArray[np.bool_]


@dataclass(frozen=True)
class Analysis:
    verdict: str
    reasons: list[str]
    crude: float | None = None
    adjusted: risk.Ratio | None = None
    covariates: list[str] = field(default_factory=list)
    diagnostics: dict[str, float] = field(default_factory=dict)
    balance: pd.DataFrame = field(default_factory=pd.DataFrame)


def analyse(cohort: Cohort, risk_days: int) -> Analysis:
    exposed, days, event = cohort.exposed, cohort.days, cohort.event
    if refusals := _refusals(cohort, risk_days):
        return Analysis("refused", refusals)
    unweighted = np.ones(len(exposed))
    crude = risk.risk_ratio(exposed, days, event, unweighted).estimate
    scores, used = propensity.propensity_scores(cohort.covariates, exposed, cohort.forced)
    weights = propensity.overlap_weights(scores, exposed)
    before = propensity.standardised_differences(cohort.covariates, exposed, unweighted)
    # With no confounding, the weights add up to 2 n p (1 - p).
    overlap = weights.sum() / (2 * len(exposed) * exposed.var())
    if overlap < _MIN_OVERLAP:
        reason = (
            f"The two groups do not overlap: they differ most in "
            f"{cohort.names[np.abs(before).argmax()]}. Choose another comparator."
        )
        return Analysis("refused", [reason], crude)

    after = propensity.standardised_differences(cohort.covariates, exposed, weights)
    balance = pd.DataFrame(
        {"covariate": cohort.names, "in_model": used, "before": before, "after": after}
    )
    diagnostics = {
        "max_standardised_difference": float(np.abs(after).max(initial=0)),
        "equipoise": propensity.equipoise(scores, exposed),
        "minimum_detectable_risk_ratio": risk.minimum_detectable_ratio(
            exposed.mean(), int(event.sum())
        ),
    }
    reasons = _cautions(cohort, diagnostics, balance, weights, risk_days)
    return Analysis(
        "caution" if reasons else "pass",
        reasons,
        crude,
        risk.risk_ratio(exposed, days, event, weights),
        list(balance["covariate"][used]),
        diagnostics,
        balance,
    )


def _arms(cohort: Cohort) -> dict[str, NDArray[np.bool_]]:
    return {"exposed": cohort.exposed, "comparator": ~cohort.exposed}


def _refusals(cohort: Cohort, risk_days: int) -> list[str]:
    reasons = []
    for name, arm in _arms(cohort).items():
        if not arm.any():
            reasons.append(
                f"The {name} group is empty: nobody qualifies after a year of observation without "
                "the outcome."
            )
        elif not cohort.event[arm].any():
            reasons.append(f"There are no events in the {name} group, so no ratio can be formed.")
        elif cohort.days[arm].max() < risk_days and not cohort.event[arm].all():
            reasons.append(
                f"Nobody in the {name} group was followed for {risk_days} days. Shorten the risk "
                "window."
            )
    return reasons


def _cautions(
    cohort: Cohort,
    diagnostics: dict[str, float],
    balance: pd.DataFrame,
    weights: NDArray[np.float64],
    risk_days: int,
) -> list[str]:
    reasons = []
    if (worst := diagnostics["max_standardised_difference"]) > MAX_DIFFERENCE:
        name = balance["covariate"][balance["after"].abs().idxmax()]
        reasons.append(
            f"After weighting the groups still differ in {name} (standardised difference "
            f"{worst:.2f}, limit {MAX_DIFFERENCE})."
        )
    if (share := diagnostics["equipoise"]) < MIN_EQUIPOISE:
        reasons.append(
            f"Only {share:.0%} of people could plausibly have had either treatment "
            f"(limit {MIN_EQUIPOISE:.0%})."
        )
    if (ratio := diagnostics["minimum_detectable_risk_ratio"]) > MAX_DETECTABLE_RATIO:
        reasons.append(f"There are too few events to detect a risk ratio below {ratio:.3g}.")
    for name, arm in _arms(cohort).items():
        counted = weights[arm & cohort.event]
        if counted.sum() ** 2 < _FEW_EVENTS * (counted @ counted):
            reasons.append(f"The {name} group has too few events for the interval to be trusted.")
        if np.mean((cohort.days[arm] == risk_days) | cohort.event[arm]) < _MIN_FOLLOWED:
            reasons.append(f"Few in the {name} group were followed for all {risk_days} days.")
    # A check that was not run can never count as passed.
    reasons.append("Residual bias was not checked with negative controls.")
    return reasons
