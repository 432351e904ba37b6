"""Predict exposure and outcome with any scikit-learn learner, across folds."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.special import logit
from threadpoolctl import ThreadpoolController

from confoundry.analysis.arrays import Flags, Floats
from confoundry.errors import QuestionError

Matrix: TypeAlias = np.ndarray | sp.csr_array


@dataclass(frozen=True)
class Learners:
    """None stands for a plain regression. With several folds, nobody's own row predicts them."""

    exposure: Any = None
    outcome: Any = None
    folds: int = 1
    seed: int = 0
    cores: int = field(default=os.cpu_count() or 1, compare=False, repr=False)

    @classmethod
    def checked(cls, exposure: Any, outcome: Any, folds: int | None, seed: int) -> "Learners":
        """A flexible learner overfits its own rows, so by default it is cross-fitted."""
        if exposure is not None and not hasattr(exposure, "predict_proba"):
            raise QuestionError("The exposure's learner must be a classifier with predict_proba.")
        if outcome is not None and not hasattr(outcome, "predict"):
            raise QuestionError("The outcome's learner must be a scikit-learn estimator.")
        if folds is None:
            folds = 1 if exposure is None and outcome is None else 5
        if not 1 <= folds <= 20 or seed < 0:
            raise QuestionError("There may be from 1 to 20 folds, and the seed cannot be negative.")
        return cls(exposure, outcome, folds, seed)

    def scores(self, covariates: Matrix, exposed: Flags) -> Floats:
        """As predicted. Pass them through `propensity.bounded` before dividing by them."""
        learner = _regression(binary=True) if self.exposure is None else self.exposure
        everyone = np.ones(len(exposed))
        (scores,) = self._predict(learner, covariates, exposed, everyone, exposed, [covariates])
        if self.exposure is None or self.folds == 1:
            return scores
        # A noisy learner's scores make wild weights. Stacked with plain regression, it counts
        # only for what it adds.
        log_odds = logit(np.clip(scores, 1e-3, 1 - 1e-3))[:, None]
        both = (sp.hstack if sp.issparse(covariates) else np.hstack)([log_odds, covariates])
        return _regression(binary=True).fit(both, exposed).predict_proba(both)[:, 1]

    def outcomes(
        self,
        covariates: Matrix,
        exposed: Flags,
        outcome: Floats,
        observed: Floats,
        modifiers: np.ndarray | None = None,
    ) -> Floats:
        """A row of predictions if exposed, and one if not. `modifiers` interact with exposure."""
        terms = np.c_[
            np.ones(len(exposed)), np.empty((len(exposed), 0)) if modifiers is None else modifiers
        ]

        def design(exposure: np.ndarray) -> Matrix:
            if sp.issparse(covariates):
                return sp.hstack([sp.csr_array(terms * exposure), covariates], format="csr")
            return np.hstack([terms * exposure, covariates])

        binary = np.isin(outcome, (0, 1)).all()
        learner = _regression(binary=bool(binary)) if self.outcome is None else self.outcome
        strata = exposed + 2 * (binary & (outcome > 0))
        worlds = [design(np.array(level)) for level in (1, 0)]
        return self._predict(learner, design(exposed[:, None]), outcome, observed, strata, worlds)

    def side_by_side(self) -> "Learners":
        """For fitting the exposure's and the outcome's models at once."""
        return replace(self, cores=max(self.cores // 2, 1))

    def _predict(
        self,
        learner: Any,
        design: Matrix,
        target: np.ndarray,
        weights: Floats,
        strata: np.ndarray,
        worlds: list[Matrix],
    ) -> Floats:
        # It takes a second to import, and the default estimate has no use for it.
        import sklearn.utils

        if sp.issparse(design) and not sklearn.utils.get_tags(learner).input_tags.sparse:
            design, *worlds = (sp.csr_array(each).toarray() for each in (design, *worlds))
        random = np.random.default_rng(self.seed)
        fold = np.empty(len(target), int)
        fold[np.lexsort((random.random(len(target)), strata))] = np.arange(len(target)) % self.folds
        predicted = np.empty((len(worlds), len(target)))

        def fit_and_predict(number: int) -> None:
            held = np.flatnonzero(fold == number) if self.folds > 1 else slice(None)
            taught = np.flatnonzero(((fold != number) | (self.folds == 1)) & (weights > 0))
            with sklearn.config_context(assume_finite=True):
                # Fits gain more from a core each than from sharing them all.
                with _at_most_threads(max(self.cores // self.folds, 1)):
                    model = self._fit(learner, design[taught], target[taught], weights[taught])
                predicted[:, held] = [_expected(model, each[held]) for each in worlds]

        with ThreadPoolExecutor(min(self.folds, os.cpu_count() or 1)) as pool:
            list(pool.map(fit_and_predict, range(self.folds)))
        return predicted

    def _fit(self, learner: Any, design: Matrix, target: np.ndarray, weights: Floats) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        model = clone(learner)
        unseeded = (
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        )
        model.set_params(**dict.fromkeys(unseeded, self.seed))
        if not np.ptp(weights):
            return model.fit(design, target)
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(design, target, sample_weight=weights)
        # Systematic resampling: each row is repeated in proportion to its weight.
        rows = np.searchsorted(np.cumsum(weights / weights.mean()), np.arange(len(weights)) + 0.5)
        return model.fit(design[rows], target[rows])


def _at_most_threads(most: int) -> AbstractContextManager[object]:
    """For what this thread starts."""
    return _openmp().limit(limits=min([most, *(each["num_threads"] for each in _openmp().info())]))


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _regression(*, binary: bool) -> Any:
    """The penalty only keeps a coefficient finite where a covariate separates the groups."""
    from sklearn.linear_model import LinearRegression, LogisticRegression

    if binary:
        return LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8)
    return LinearRegression()


def _expected(model: Any, design: Matrix) -> Floats:
    if hasattr(model, "classes_"):
        return model.predict_proba(design) @ np.asarray(model.classes_, float)
    return model.predict(design)
