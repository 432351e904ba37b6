"""A methods paragraph, and the table of checks, for one estimate."""

from typing import NamedTuple

from confoundry.analysis.effects import verdict
from confoundry.queries.dossier import Dossier
from confoundry.queries.effects.result import NewUserEstimate
from confoundry.queries.effects.settings import NewUser
from confoundry.version import __version__

_TARGETS = {
    "overlap": "people who could have had either treatment (overlap weights; Li et al. 2018)",
    "att": "the drug's users",
    "ate": "the whole cohort",
}
_ESTIMATORS = {
    "weighting": "weighted Kaplan-Meier curves, with robust standard errors",
    "standardisation": "standardisation, weighted for censoring",
    "aipw": "augmented inverse probability weighting, weighted for censoring",
    "tmle": "targeted maximum likelihood, weighted for censoring",
}


class Check(NamedTuple):
    name: str
    value: str
    limit: str
    met: bool | None


def checks(estimate: NewUserEstimate) -> list[Check]:
    """`met` is None for a check that could not be run."""
    rows = []
    for key, name, limit in (
        (
            "max_standardised_difference",
            "Largest standardised difference",
            f"at most {verdict.MAX_DIFFERENCE}",
        ),
        ("equipoise", "Share in equipoise", f"at least {verdict.MIN_EQUIPOISE}"),
        (
            "minimum_detectable_risk_ratio",
            "Smallest detectable risk ratio, before calibration",
            f"at most {verdict.MAX_DETECTABLE_RATIO}",
        ),
        ("systematic_error", "Expected systematic error", f"below {verdict.MAX_SYSTEMATIC_ERROR}"),
        (
            "null_margin",
            "Margin of error of that, on the log scale",
            f"below {verdict.MAX_SYSTEMATIC_ERROR}",
        ),
    ):
        value = estimate.diagnostics.get(key)
        shown = "not run" if value is None else f"{value:.2f}"
        rows.append(
            Check(name, shown, limit, None if value is None else verdict.PASSES[key](value))
        )
    return rows


def paragraph(dossier: Dossier) -> str:
    return _study(dossier.estimate, _graph(dossier)) if dossier.estimate else _graph(dossier)


def _graph(dossier: Dossier) -> str:
    loaded = {"machine-read literature claims": dossier.claims, "drug labels": dossier.label}
    if not (used := " and ".join(name for name, found in loaded.items() if found is not None)):
        return "No literature or labels were available for a causal graph."
    timing = ", and by the order of patients' records" * bool(dossier.estimate)
    cycles = f" Cycles were resolved by weight of evidence{timing}." * (len(dossier.graph.cut) > 0)
    return f"A causal graph was assembled from {used}.{cycles}"


def _study(estimate: NewUserEstimate, graph: str) -> str:
    settings = estimate.settings
    assert isinstance(settings, NewUser)
    if estimate.comparator == "none":
        groups = (
            "non-users, who were dealt the users' start dates and censored if they started later"
        )
    else:
        chosen = ", chosen for a shared indication without regard to outcomes" * bool(
            estimate.comparator_reason
        )
        groups = f"new users of {estimate.against}{chosen}"
    verb = "set out to compare" if estimate.verdict == "refused" else "compared"
    design = (
        f"We {verb} new users of {estimate.drug} with {groups}. Time zero was the first recorded "
        f"use, after at least {settings.washout_days:,} days of observation. People with an "
        f"earlier record of the outcome ({estimate.outcome}) were excluded. Follow-up ran from day "
        f"{settings.risk_start:,} to day {settings.risk_days:,}, whether or not treatment "
        "continued, and was censored when observation ended."
    )
    software = f"The analysis used Confoundry {__version__}."
    if estimate.verdict == "refused":
        return f"{design} No effect could be estimated. {software}"
    history = (
        "all earlier history"
        if settings.lookback_days is None
        else f"the {settings.lookback_days:,} days to time zero"
    )
    model = "logistic regression" if settings.learner is None else type(settings.learner).__name__
    known = len(estimate.graph_covariates)
    sentences = [
        design,
        graph * (settings.covariates_from != "records"),
        f"Covariates were measured over {history}. The propensity model ({model}) held {known:,} "
        f"from the graph and {len(estimate.covariates) - known:,} from the records, where a "
        "covariate was added if it was out of balance.",
        f"The investigators required: {'; '.join(settings.adjust_for)}."
        * bool(settings.adjust_for),
        f"They excluded: {'; '.join(settings.exclude)}." * bool(settings.exclude),
        f"The risk ratio for {_TARGETS[settings.target]} was estimated by "
        f"{_ESTIMATORS[settings.estimator]}.",
        _calibration(estimate, chosen_by_user=settings.negative_controls is not None),
        software,
    ]
    return " ".join(filter(None, sentences))


def _calibration(estimate: NewUserEstimate, *, chosen_by_user: bool) -> str:
    if not estimate.calibrated_risk_ratio:
        return "There were too few negative control outcomes to calibrate it."
    which = "chosen by the investigators" if chosen_by_user else "with no known link to treatment"
    return (
        f"It was calibrated on {estimate.diagnostics['n_negative_controls']} negative control "
        f"outcomes {which} (Schuemie et al. 2014), allowing for uncertainty in their distribution."
    )
