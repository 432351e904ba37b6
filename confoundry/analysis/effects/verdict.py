"""The checks that stand between an estimate and `pass`. Each gives its reasons in words."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from confoundry.analysis.arrays import Flags, Floats
from confoundry.analysis.effects.calibration import FEWEST_CONTROLS
from confoundry.analysis.effects.propensity import MAX_DIFFERENCE
from confoundry.analysis.effects.risk import Days

# OHDSI's thresholds.
MIN_EQUIPOISE = 0.2
MAX_DETECTABLE_RATIO = 10
MAX_SYSTEMATIC_ERROR = 0.25
PASSES: dict[str, Callable[[float], bool]] = {
    "max_standardised_difference": lambda value: value <= MAX_DIFFERENCE,
    "equipoise": lambda value: value >= MIN_EQUIPOISE,
    "minimum_detectable_risk_ratio": lambda value: value <= MAX_DETECTABLE_RATIO,
    "systematic_error": lambda value: value < MAX_SYSTEMATIC_ERROR,
    # Controls with few events show no bias whether or not there is any.
    "null_margin": lambda value: value < MAX_SYSTEMATIC_ERROR,
}

# Below these, the weights or the follow-up leave too few people to stand for an arm.
_MIN_OVERLAP = 0.02
_MIN_FOLLOWED = 0.1
_FEW_EVENTS = 5


def arms(exposed: Flags) -> dict[str, Flags]:
    return {"exposed": exposed, "comparator": ~exposed}


def refusals(exposed: Flags, days: Days, event: Flags, risk_days: int) -> list[str]:
    reasons = []
    for name, arm in arms(exposed).items():
        if not arm.any():
            reasons.append(
                f"The {name} group is empty: see who was lost, as to the washout, in the attrition "
                "table."
            )
        elif not (event & arm).any():
            reasons.append(f"There are no events in the {name} group, so no ratio can be formed.")
        elif not ((days >= risk_days) & arm).any() and not event[arm].all():
            reasons.append(
                f"Nobody in the {name} group was followed for {risk_days} days. Shorten the risk "
                "window."
            )
    return reasons


def overlap(scores: Floats, exposed: Flags) -> bool:
    """With no confounding, overlap weights add up to 2 n p (1 - p)."""
    return np.abs(exposed - scores).sum() >= _MIN_OVERLAP * 2 * len(exposed) * exposed.var()


def failed_checks(diagnostics: Mapping[str, float], balance: pd.DataFrame) -> Iterator[str]:
    failed = {key: v for key, v in diagnostics.items() if key in PASSES and not PASSES[key](v)}
    if (worst := failed.get("max_standardised_difference")) is not None:
        name = balance["covariate"][balance["after"].abs().idxmax()]
        yield (
            f"After weighting the groups still differ in {name} (standardised difference "
            f"{worst:.2f}, limit {MAX_DIFFERENCE})."
        )
    if (share := failed.get("equipoise")) is not None:
        yield (
            f"Only {share:.0%} of people could plausibly have had either treatment "
            f"(limit {MIN_EQUIPOISE:.0%})."
        )
    if (ratio := failed.get("minimum_detectable_risk_ratio")) is not None:
        yield f"There are too few events to detect a risk ratio below {ratio:.3g}."
    # A check that was not run can never count as passed.
    if "systematic_error" not in diagnostics:
        yield (
            f"Residual bias was not checked: that takes {FEWEST_CONTROLS} negative controls with "
            f"events in both groups, and there are {diagnostics['n_negative_controls']}."
        )
    elif (error := failed.get("systematic_error")) is not None:
        yield (
            f"Negative controls show bias that adjustment did not remove (expected systematic "
            f"error {error:.2f}, limit {MAX_SYSTEMATIC_ERROR})."
        )
    elif (margin := failed.get("null_margin")) is not None:
        yield (
            "The negative controls have too few events to rule out bias: they measure it only to "
            f"within a factor of {np.exp(margin):.2f} (limit {np.exp(MAX_SYSTEMATIC_ERROR):.2f})."
        )


def hidden_events(exposed: Flags, at_start: Flags, kept: Flags, event: Flags) -> Iterator[str]:
    """An outcome on the first day is taken for history. That hides a harm which is immediate."""
    lost, share = at_start.sum(), exposed[kept | at_start].mean()
    excess = abs((at_start & exposed).sum() - lost * share)
    if excess > 3 * np.sqrt(lost * share * (1 - share)) and excess > 0.05 * (event & kept).sum():
        yield (
            "Outcomes on the day that treatment started were left out, and one group has far more. "
            "They may be an immediate effect, or the reason for treatment."
        )


def thin_data(
    exposed: Flags, days: Days, event: Flags, weights: Floats, risk_days: int
) -> Iterator[str]:
    for name, arm in arms(exposed).items():
        counted = weights[arm & event]
        if counted.sum() ** 2 < _FEW_EVENTS * (counted @ counted):
            yield f"The {name} group has too few events for the interval to be trusted."
        if np.mean((days[arm] == risk_days) | event[arm]) < _MIN_FOLLOWED:
            yield f"Few in the {name} group were followed for all {risk_days} days."
