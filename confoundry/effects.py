"""Effect estimators for a plain DataFrame with one row per person.

Each of `weighting`, `standardisation`, `aipw` and `tmle` takes the frame, the names of its
exposure and outcome columns, a list of covariates, and any of `Options`. It returns an `Effect`.

>>> import pandas as pd
>>> rows = [(1, 1, 1)] * 30 + [(1, 0, 1)] * 30 + [(0, 1, 1)] * 10 + [(0, 0, 1)] * 30
>>> rows += [(1, 1, 0)] * 4 + [(1, 0, 0)] * 16 + [(0, 1, 0)] * 8 + [(0, 0, 0)] * 72
>>> data = pd.DataFrame(rows, columns=["drug", "bleed", "ulcer"])
>>> round(tmle(data, "drug", "bleed", ["ulcer"]).ratio.estimate, 3)
2.0
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from confoundry.analysis.effects import estimators, propensity, risk, verdict
from confoundry.analysis.effects.calibration import Null, calibrate_with_positives, fit_null
from confoundry.analysis.effects.intervals import Effect, Interval, e_value
from confoundry.analysis.effects.learners import Learners
from confoundry.errors import QuestionError, choice, suggest

__all__ = [
    "Effect",
    "Interval",
    "Null",
    "Options",
    "aipw",
    "calibrate_with_positives",
    "e_value",
    "fit_null",
    "standardisation",
    "tmle",
    "weighting",
]

_MOST_LEVELS = 200


class Options(TypedDict, total=False):
    target: str
    """One of "ate" (the default), "att" and "overlap"."""
    learner: Any
    """A scikit-learn classifier for both models. The default is plain regression."""
    exposure_learner: Any
    outcome_learner: Any
    folds: int
    """For cross-fitting. The default is 5 with a learner, and otherwise 1."""
    seed: int
    interactions: Sequence[str]
    """Covariates that the outcome model also multiplies by the exposure."""
    days: str
    """A column of days followed. The outcome is then the risk within `risk_days`."""
    risk_days: int


def weighting(
    data: pd.DataFrame,
    exposure: str,
    outcome: str,
    covariates: Sequence[str],
    **options: Unpack[Options],
) -> Effect:
    """Inverse probability weighting. It needs the exposure's model to be right."""
    return _estimate("weighting", data, exposure, outcome, covariates, options)


def standardisation(
    data: pd.DataFrame,
    exposure: str,
    outcome: str,
    covariates: Sequence[str],
    **options: Unpack[Options],
) -> Effect:
    """The g-formula. It needs the outcome's model to be right."""
    return _estimate("standardisation", data, exposure, outcome, covariates, options)


def aipw(
    data: pd.DataFrame,
    exposure: str,
    outcome: str,
    covariates: Sequence[str],
    **options: Unpack[Options],
) -> Effect:
    """Augmented weighting. It needs either model to be right."""
    return _estimate("aipw", data, exposure, outcome, covariates, options)


def tmle(
    data: pd.DataFrame,
    exposure: str,
    outcome: str,
    covariates: Sequence[str],
    **options: Unpack[Options],
) -> Effect:
    """Targeted maximum likelihood. It needs either model to be right."""
    return _estimate("tmle", data, exposure, outcome, covariates, options)


def _estimate(
    method: str,
    data: pd.DataFrame,
    exposure: str,
    outcome: str,
    covariates: Sequence[str],
    options: Options,
) -> Effect:
    for name in options:
        choice("option", name, Options.__annotations__)
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    if own := {exposure, outcome, options.get("days")} & set(covariates):
        raise QuestionError(f"{own.pop()!r} cannot also be a covariate.")
    exposed, values = _column(data, exposure), _column(data, outcome)
    if set(np.unique(exposed)) != {0, 1}:
        raise QuestionError(f"{exposure!r} must hold both 0 and 1, and nothing else.")
    exposed = exposed > 0
    values, observed = _followed(data, exposed, values, options)
    if not np.ptp(values[observed > 0]):
        raise QuestionError(f"{outcome!r} is the same for everyone, so there is no effect to find.")
    binary = bool(np.isin(values, (0, 1)).all())
    if binary and not (values[exposed].any() and values[~exposed].any()):
        raise QuestionError(
            f"One group has no events in {outcome!r}, so no interval can be trusted."
        )
    learners = _learners(options, binary=binary)
    design = _design(data, covariates)
    target = choice("target", options.get("target", "ate"), propensity.TARGETS)
    if method == "weighting":
        return estimators.weighting(_sample(learners, design, exposed, values, observed, target))
    learners, modifiers = learners.side_by_side(), _design(data, options.get("interactions", []))
    with ThreadPoolExecutor(1) as pool:
        predicted = pool.submit(learners.outcomes, design, exposed, values, observed, modifiers)
        sample = _sample(learners, design, exposed, values, observed, target)
    return estimators.WITH_OUTCOME_MODEL[method](sample, predicted.result())


def _sample(
    learners: Learners,
    design: np.ndarray,
    exposed: np.ndarray,
    outcome: np.ndarray,
    observed: np.ndarray,
    target: str,
) -> estimators.Sample:
    size = len(exposed)
    scores = learners.scores(design, exposed) if design.size else np.full(size, exposed.mean())
    if not verdict.overlap(scores, exposed):
        raise QuestionError(
            "The covariates all but decide the exposure, so the groups cannot be compared."
        )
    scores = propensity.bounded(scores, exposed)
    return estimators.Sample(exposed, outcome, observed, scores, target)


def _learners(options: Options, *, binary: bool) -> Learners:
    exposure = options.get("exposure_learner", options.get("learner"))
    outcome = options.get("outcome_learner", options.get("learner"))
    if outcome is not None and not binary and is_classifier(outcome):
        raise QuestionError("The outcome is not 0 or 1. Give a regressor as outcome_learner.")
    return Learners.checked(exposure, outcome, options.get("folds"), options.get("seed", 0))


def _followed(
    data: pd.DataFrame, exposed: np.ndarray, values: np.ndarray, options: Options
) -> tuple[np.ndarray, np.ndarray]:
    """The outcome, and its weights for censoring."""
    if ("days" in options) != ("risk_days" in options):
        raise QuestionError("Give both days and risk_days, or neither.")
    if "days" not in options:
        return values, np.ones(len(values))
    days, last = _column(data, options["days"]), options["risk_days"]
    if days.min() < 0 or not np.isin(values, (0, 1)).all():
        raise QuestionError(
            "With days of follow-up, they cannot be negative and the outcome must be 0 or 1."
        )
    event = (values > 0) & (days <= last)
    # Only the order of the times matters, so they need not be whole days.
    times, ranks = np.unique(np.r_[np.minimum(days, last), last], return_inverse=True)
    if reasons := verdict.refusals(exposed, np.minimum(days, last), event, last):
        raise QuestionError(" ".join(reasons))
    return event.astype(float), risk.censoring_weights(exposed, ranks[:-1], event, len(times) - 1)


def _present(data: pd.DataFrame, name: str) -> pd.Series:
    if name not in data:
        raise QuestionError(f"There is no column {name!r}. {suggest(str(name), map(str, data))}")
    if missing := data[name].isna().sum():
        raise QuestionError(
            f"{name!r} has {missing:,} missing values. Impute them, or drop those rows."
        )
    column = data[name].infer_objects()
    dated = pd.api.types.is_datetime64_any_dtype(column)
    return (column - column.min()).dt.total_seconds() if dated else column


def _column(data: pd.DataFrame, name: str) -> np.ndarray:
    column = _present(data, name)
    if (
        not pd.api.types.is_numeric_dtype(column)
        or not np.isfinite(values := column.to_numpy(float)).all()
    ):
        raise QuestionError(f"{name!r} must hold finite numbers, or True and False.")
    return values


def _design(data: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Text and categories become indicators. Other numbers are standardised."""
    columns = []
    for name in names:
        if pd.api.types.is_numeric_dtype(column := _present(data, name)):
            values = _column(data, name)
            binary = ((values == 0) | (values == 1)).all()
            columns.append(values if binary else (values - values.mean()) / (values.std() or 1))
            continue
        codes, levels = pd.factorize(column, sort=True)
        if len(levels) > _MOST_LEVELS:
            raise QuestionError(
                f"{name!r} has {len(levels):,} different values. Make it a number, or group them."
            )
        columns += [codes == level for level in range(1, len(levels))]
    return np.array(columns, float).reshape(len(columns), len(data)).T
