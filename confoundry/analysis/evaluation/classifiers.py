"""The papers' classifiers, and honest ways to score the pairs that they were trained on."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from confoundry.analysis.evaluation.metrics import auroc

NAMES = ("forest", "logistic", "svm")
# With fewer pairs of either label, a classifier can be neither trained nor judged.
FEWEST_EXAMPLES = 20
FOLDS = 5
TREES = 200
_ROWS_AT_ONCE = 20_000

Split = tuple[np.ndarray, np.ndarray]


def tuned(name: str, features: np.ndarray, labels: np.ndarray, seed: int) -> Any:
    """An unfitted classifier with the settings that do best on these examples."""
    if name == "forest":
        forests = [
            RandomForestClassifier(
                TREES, max_features=share, min_samples_leaf=2, n_jobs=-1, random_state=seed
            )
            for share in ("sqrt", 0.5)
        ]

        return max(
            forests, key=lambda each: auroc(labels, trained(each, features, labels, seed)[1])
        )
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", tol=1e-3, random_state=seed)
    model, costs = (lasso, [0.03, 0.3, 3]) if name == "logistic" else (SVC(), [0.3, 3, 30])
    search = GridSearchCV(model, {"C": costs}, scoring="roc_auc", cv=3, refit=False)
    model.set_params(**search.fit(_scaled().fit_transform(features), labels).best_params_)
    calibrated = model if name == "logistic" else CalibratedClassifierCV(model, ensemble=False)
    return make_pipeline(_scaled(), calibrated)


def _scaled() -> Any:
    # Counts and ratios span many orders of magnitude.
    filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_pipeline(FunctionTransformer(np.arcsinh), filled, StandardScaler())


def fitted(model: Any, features: np.ndarray, labels: np.ndarray) -> Any:
    model = clone(model).fit(features, labels)
    # Threads would add up the trees' votes in any order, and the last bits would differ.
    return model.set_params(n_jobs=1) if isinstance(model, RandomForestClassifier) else model


def trained(
    model: Any, features: np.ndarray, labels: np.ndarray, seed: int
) -> tuple[Any, np.ndarray]:
    """The model fitted to all rows, and each row's score from a fit that left it out."""
    if isinstance(model, RandomForestClassifier):
        # A forest's out-of-bag scores are a cross-validation that costs nothing.
        forest = fitted(clone(model).set_params(oob_score=True), features, labels)
        return forest, forest.oob_decision_function_[:, 1]
    parts = np.random.default_rng(seed).permutation(len(labels)) % FOLDS
    return fitted(model, features, labels), cross_validated(model, features, labels, parts, seed)


def scores(model: Any, features: np.ndarray) -> np.ndarray:
    parts = (features[at : at + _ROWS_AT_ONCE] for at in range(0, len(features), _ROWS_AT_ONCE))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.concatenate([[], *(each[:, 1] for each in pool.map(model.predict_proba, parts))])


def held_out(labels: np.ndarray, share: float, seed: int) -> Split:
    """Rows to train on and rows to test on, drawn at random."""
    rows = np.arange(len(labels))
    train, test = train_test_split(rows, test_size=share, stratify=labels, random_state=seed)
    return train, test


def folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> Iterator[Split]:
    """Folds that keep each group whole. One that leaves too little to learn from is skipped."""
    count = min(FOLDS, len(np.unique(groups)), np.bincount(labels).max())
    if count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        for train, test in splitter.split(labels, labels, groups):
            if len(test) and np.bincount(labels[train], minlength=2).min() >= FOLDS:
                yield train, test


def cross_validated(
    model: Any, features: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int
) -> np.ndarray:
    """Each row's score from a model that saw none of its group."""
    found = np.full(len(labels), np.nan)
    for train, test in folds(labels, groups, seed):
        found[test] = scores(fitted(model, features[train], labels[train]), features[test])
    return found


def combined(features: np.ndarray, labels: np.ndarray, drugs: np.ndarray, seed: int) -> np.ndarray:
    """Several methods' scores as one, by ridge logistic regression cross-validated by drug."""
    model = make_pipeline(_scaled(), LogisticRegression(C=0.1, max_iter=1000))
    finite = np.clip(features, -1e12, 1e12)
    return cross_validated(model, finite, labels, drugs, seed)
