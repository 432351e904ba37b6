"""The analysis of a new-user cohort: an effect, its negative controls, and the diagnostics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry.analysis.arrays import Flags, Floats, Z
from confoundry.analysis.effects import calibration, estimators, propensity, risk, sums, verdict
from confoundry.analysis.effects.intervals import Effect, Interval
from confoundry.analysis.effects.learners import Learners
from confoundry.analysis.effects.propensity import Propensity
from confoundry.disclosure import is_small


class FollowUp(NamedTuple):
    """For each person: whether they are at risk of an outcome, their last day, and if it came."""

    at_risk: Flags
    days: risk.Days
    event: Flags


@dataclass(frozen=True)
class Cohort:
    """One row per person. `covariates` date from time zero or before.

    `forced` ones are always in the model and, with `select`, the rest may join them. Censoring
    is independent within `strata`.
    """

    exposed: Flags
    days: risk.Days
    event: Flags
    covariates: sp.csr_array
    names: list[str]
    forced: Flags
    select: bool = True
    strata: np.ndarray | None = None


@dataclass(frozen=True)
class Method:
    risk_days: int = 365
    target: str = "overlap"
    estimator: str = "weighting"
    learners: Learners = field(default_factory=Learners)


@dataclass(frozen=True)
class Analysis:
    verdict: str
    reasons: list[str]
    crude: Interval | None = None
    effect: Effect | None = None
    hazard_ratio: Interval | None = None
    calibrated: Interval | None = None
    calibrated_p: float | None = None
    covariates: list[str] = field(default_factory=list)
    diagnostics: dict[str, float] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def analyse(
    cohort: Cohort,
    method: Method,
    controls: Iterable[tuple[str, FollowUp]] = (),
    start: Propensity | None = None,
) -> Analysis:
    """Negative controls share the cohort, its propensity scores and the estimator."""
    exposed, days, event = cohort.exposed, cohort.days, cohort.event
    if refusals := verdict.refusals(exposed, days, event, method.risk_days):
        return Analysis("refused", refusals)
    unweighted = np.ones(len(exposed))
    crude = risk.LifeTable(exposed, days, event, unweighted).effect().ratio
    scores, used, _ = propensity.fit(
        cohort.covariates, exposed, cohort.forced, start, select=cohort.select
    )
    before = propensity.standardised_differences(cohort.covariates, exposed, unweighted)
    if not verdict.overlap(scores, exposed):
        reason = (
            f"The two groups do not overlap: they differ most in "
            f"{cohort.names[np.abs(before).argmax()]}. Choose another comparator."
        )
        return Analysis("refused", [reason], crude)
    learns = method.estimator != "weighting" or method.learners.exposure is not None
    design = cohort.covariates[:, np.flatnonzero(used)].astype(float) if learns else None
    if method.learners.exposure is not None and used.any():
        scores = propensity.bounded(method.learners.scores(design, exposed), exposed)
    weights = propensity.weights(scores, exposed, method.target)

    def effect_on(follow_up: FollowUp) -> Effect:
        return _effect(method, design, cohort, scores, weights, follow_up)

    effect = effect_on(FollowUp(unweighted > 0, days, event))
    if not effect.ratio:
        return Analysis("refused", ["The estimated risk in one group is not above 0."], crude)
    after = propensity.standardised_differences(cohort.covariates, exposed, weights)
    balance = pd.DataFrame(
        {
            "covariate": cohort.names,
            "in_model": used,
            "before": before,
            "after": after,
            "rare": _rare(cohort),
        }
    )
    checked = pd.DataFrame(
        [_control(name, exposed, each, method, effect_on) for name, each in controls],
        columns=["outcome", "events_exposed", "events_comparator", "log_ratio", "error"],
    ).astype({"log_ratio": float, "error": float})
    checked["used"] = checked["error"] > 0
    if len(estimated := checked[checked["used"]]):
        strays = calibration.outliers(*estimated[["log_ratio", "error"]].to_numpy().T)
        checked.loc[estimated.index[strays], "used"] = False
    usable = checked[checked["used"]]
    diagnostics = {
        "max_standardised_difference": float(np.abs(after).max(initial=0)),
        "equipoise": propensity.equipoise(scores, exposed),
        "minimum_detectable_risk_ratio": risk.minimum_detectable_ratio(
            exposed.mean(), int(event.sum())
        ),
        "n_negative_controls": len(usable),
    }
    calibrated = p = None
    if len(usable) >= calibration.FEWEST_CONTROLS:
        null = calibration.fit_null(usable["log_ratio"], usable["error"])
        calibrated, p = null.calibrate(np.log(effect.ratio.estimate), effect.log_ratio_error)
        diagnostics |= {
            "null_mean": null.mean,
            "null_sd": null.sd,
            "systematic_error": null.expected_error,
            "null_margin": Z * null.mean_error,
        }
    reasons = [
        *verdict.failed_checks(diagnostics, balance),
        *verdict.thin_data(exposed, days, event, weights, method.risk_days),
    ]
    life = risk.LifeTable(exposed, days, event, weights, cohort.strata)
    tables = {"balance": balance, "negative_controls": checked}
    return Analysis(
        "caution" if reasons else "pass",
        reasons,
        crude,
        effect,
        life.hazard_ratio(),
        calibrated,
        p,
        list(balance["covariate"][used]),
        diagnostics,
        tables | _curves(cohort, scores, life.incidence()),
    )


def _effect(
    method: Method,
    design: sp.csr_array,
    cohort: Cohort,
    scores: Floats,
    weights: Floats,
    follow_up: FollowUp,
) -> Effect:
    exposed, (rows, days, event) = cohort.exposed, follow_up
    if method.estimator == "weighting":
        return risk.LifeTable(exposed, days, event, weights * rows, cohort.strata).effect()
    days, event = days[rows], event[rows]
    observed = risk.censoring_weights(exposed[rows], days, event, method.risk_days)
    sample = estimators.Sample(
        exposed[rows], event.astype(float), observed, scores[rows], method.target
    )
    predicted = method.learners.outcomes(design[rows], sample.exposed, sample.outcome, observed)
    return estimators.WITH_OUTCOME_MODEL[method.estimator](sample, predicted)


def _control(
    name: str,
    exposed: Flags,
    follow_up: FollowUp,
    method: Method,
    effect_on: Callable[[FollowUp], Effect],
) -> tuple[object, ...]:
    groups = [arm & follow_up.at_risk for arm in verdict.arms(exposed).values()]
    counts = [int(np.count_nonzero(group & follow_up.event)) for group in groups]
    finish = follow_up.days >= method.risk_days
    if min(counts) and all((group & finish).any() for group in groups):
        effect = effect_on(follow_up)
        if effect.ratio:
            return name, *counts, np.log(effect.ratio.estimate), effect.log_ratio_error
    return name, *counts, np.nan, np.nan


def _rare(cohort: Cohort) -> Flags:
    """The covariates that only a few in either group have, or lack."""
    groups = verdict.arms(cohort.exposed).values()
    # A column of zeros and ones sums to its count. Others are standardised, and show no count.
    totals, squares = sums.moments(cohort.covariates, *groups)
    counts = zip(np.where(totals == squares, totals, 0), map(np.sum, groups), strict=True)
    return np.any([is_small(have) | is_small(size - have) for have, size in counts], axis=0)


def _curves(cohort: Cohort, scores: Floats, risks: Floats) -> dict[str, pd.DataFrame]:
    """Each group's weighted cumulative incidence, and its people by propensity score."""
    edges = np.linspace(0, 1, 21)
    incidence = pd.DataFrame({"day": np.arange(risks.shape[1])})
    overlap = pd.DataFrame({"score_from": edges[:-1], "score_to": edges[1:]})
    for (name, arm), curve in zip(verdict.arms(cohort.exposed).items(), risks, strict=True):
        incidence[name] = curve
        incidence[f"events_{name}"] = np.bincount(cohort.days[arm & cohort.event], None, len(curve))
        overlap[name] = np.histogram(scores[arm], edges)[0]
    return {"incidence": incidence, "overlap": overlap}
