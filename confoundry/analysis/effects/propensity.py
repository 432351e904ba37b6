"""The propensity model, and the weights and balance checks that come from it."""

import warnings

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# scikit-learn penalises all columns alike. Stretching one by this much all but frees it.
_FREE = 100.0


def propensity_scores(
    covariates: sp.csc_array, exposed: Flags, forced: Flags
) -> tuple[Floats, Flags]:
    """Each person's probability of exposure, and which covariates the model used.

    `forced` covariates are always used. A lasso picks from the rest, at the penalty that leaves
    out only those whose imbalance is within sqrt(log p) standard errors. The model is then fitted
    again with hardly any shrinkage, since a shrunk coefficient leaves confounding behind.
    """
    spread = np.sqrt(_moments(covariates, np.ones(len(exposed)))[1])
    varies = spread > 1e-9
    used = forced & varies
    if (varies & ~forced).any():
        columns = np.flatnonzero(varies)
        threshold = max(np.sqrt(np.log(len(columns))), 1.0)
        lasso = LogisticRegression(
            l1_ratio=1,
            C=1 / (threshold * np.sqrt(len(exposed)) * exposed.std()),
            solver="liblinear",
            intercept_scaling=_FREE,
            tol=1e-6,
            random_state=0,
        )
        scale = np.where(forced, _FREE, 1.0)[columns] / spread[columns]
        _fit(lasso, covariates[:, columns] @ sp.diags_array(scale), exposed)
        used[columns[lasso.coef_[0] != 0]] = True
    if not used.any():
        return np.full(len(exposed), exposed.mean()), used
    design = covariates[:, np.flatnonzero(used)] @ sp.diags_array(
        np.where(forced, _FREE, 1.0)[used]
    )
    model = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-8)
    return _fit(model, design, exposed).predict_proba(design)[:, 1], used


def _fit(model: LogisticRegression, design: sp.sparray, exposed: Flags) -> LogisticRegression:
    rows = sp.csr_matrix(design)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    with warnings.catch_warnings():
        # A poor fit shows as poor balance, which is checked directly.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(rows, exposed)


def overlap_weights(scores: Floats, exposed: Flags) -> Floats:
    """Each person's probability of having had the other treatment (Li, Morgan and Zaslavsky).

    >>> overlap_weights(np.array([0.75, 0.75]), np.array([True, False]))
    array([0.25, 0.75])
    """
    return np.where(exposed, 1 - scores, scores)


def standardised_differences(covariates: sp.csc_array, exposed: Flags, weights: Floats) -> Floats:
    (mean1, variance1), (mean0, variance0) = (
        _moments(covariates, weights * arm) for arm in (exposed, ~exposed)
    )
    return (mean1 - mean0) / np.sqrt(np.maximum((variance1 + variance0) / 2, 1e-12))


def equipoise(scores: Floats, exposed: Flags) -> float:
    """The share of people whose preference score is from 0.3 to 0.7 (Walker et al.)."""
    share = exposed.mean()
    preference = scores * (1 - share) / (scores * (1 - share) + (1 - scores) * share)
    return float(np.mean((preference >= 0.3) & (preference <= 0.7)))


def _moments(covariates: sp.csc_array, weights: Floats) -> tuple[Floats, Floats]:
    shares = weights / weights.sum()
    mean = shares @ covariates
    variance = shares @ covariates.power(2) - mean**2
    return mean, np.where(variance < 1e-12, 0, variance)
