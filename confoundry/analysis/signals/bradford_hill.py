"""Reps and Aickelin's features for Bradford Hill's considerations, and their classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import classifiers, summary
from confoundry.analysis.signals.association import without_zero_cells
from confoundry.analysis.signals.disclosure import too_few

FEATURES = [f"x{n}" for n in range(1, 12)]
FEWEST_PATIENTS = 3
_HELD_OUT = 0.2


def candidates(counts: pd.DataFrame) -> pd.DataFrame:
    """Pairs seen in the month after a first prescription, and more often than the month before."""
    return counts[(counts["cases"] >= FEWEST_PATIENTS) & (counts["cases"] > counts["before"])]


def features(counts: pd.DataFrame) -> pd.DataFrame:
    """x1 to x11, from a row of counts for each pair. NaN is a feature that the data cannot give.

    `users` have a first prescription of the drug, and `cases` are those with the outcome in the
    month after. Each of the two has further columns: `other_` for first prescriptions of any other
    drug, `fresh_` for those with no drug of its family in the year before, `male_`, `female_`,
    `age_of_`, `dose_of_`, and `repeat_` for patients with two distinct prescriptions.
    """
    n = counts.astype(float)

    def risk(prefix: str) -> pd.Series:
        return n[f"{prefix}cases"] / n[f"{prefix}users"]

    def relative(prefix: str) -> pd.Series:
        return n[f"{prefix}cases"] / n[f"{prefix}users"].where(n[f"{prefix}users"] > 0)

    a, b, c, d = without_zero_cells(
        n.cases, n.users - n.cases, n.other_cases, n.other_users - n.other_cases
    )
    men, women, all_men, all_women = without_zero_cells(
        n.male_cases, n.female_cases, n.male_users, n.female_users
    )
    compared = np.where(n.other_users > 0, 1, np.nan)
    sexed = (n.male_cases + n.female_cases > 0) & (n.male_users * n.female_users > 0)
    found = (
        risk("") - risk("other_"),
        a / (a + b) / (c / (c + d)) * compared,
        a * d / (b * c) * compared,
        risk("fresh_") - risk("other_fresh_"),
        n.cases / n.before.clip(lower=0.5),
        relative("age_of_"),
        np.where(sexed, men / women / (all_men / all_women), np.nan),
        n.level,
        relative("dose_of_"),
        risk("repeat_"),
        n.positive_years,
    )
    return pd.DataFrame(dict(zip(FEATURES, found, strict=True)), index=counts.index)


def revealing(counts: pd.DataFrame) -> pd.DataFrame:
    """Which features would give away a count of patients from 1 to 4."""

    def small(*prefixes: str, within: str | None = None) -> np.ndarray:
        cases, users = (counts[[p + end for p in prefixes]].to_numpy(float).T for end in ends)
        hidden = too_few(*cases, *(users - cases))
        if within is not None:
            other_cases = counts[f"{within}cases"] - cases.sum(axis=0)
            other_users = counts[f"{within}users"] - users.sum(axis=0)
            hidden |= too_few(other_cases, other_users - other_cases)
        return hidden

    ends = ("cases", "users")
    found = dict.fromkeys(FEATURES[:3], small("", "other_")) | {
        "x4": small("fresh_", within="") | small("other_fresh_", within="other_"),
        "x5": too_few(counts["before"]),
        "x6": small("aged_"),
        "x7": small("male_", "female_", within=""),
        "x9": small("dosed_"),
        "x10": small("repeat_"),
    }
    return pd.DataFrame(found, index=counts.index).reindex(columns=FEATURES, fill_value=False)


def depths(ancestor: np.ndarray, descendant: np.ndarray, size: int) -> np.ndarray:
    """The length of the longest chain down to each concept. NaN outside the hierarchy.

    >>> depths(np.array([0, 0, 1]), np.array([1, 2, 2]), 4).tolist()
    [1.0, 2.0, 3.0, nan]
    """
    above, depth = np.bincount(descendant, minlength=size), np.full(size, np.nan)
    depth[ancestor] = depth[descendant] = 1
    # Every ancestor is listed, so a concept has more of them than any of its own has.
    for count in np.unique(above[descendant]):
        rows = above[descendant] == count
        np.maximum.at(depth, descendant[rows], depth[ancestor[rows]] + 1)
    return depth


@dataclass(frozen=True)
class Classified:
    """`usable` has every pair's features. `labels` and `drugs` are those of the `known` pairs."""

    usable: pd.DataFrame
    known: np.ndarray
    labels: np.ndarray
    drugs: np.ndarray
    seed: int

    @property
    def scores(self) -> np.ndarray:
        """A labelled pair's score is from a forest that never saw its drug."""
        features = self.usable.to_numpy(float)
        x, y = features[self.known], self.labels
        model = self._tuned(x)
        scores = classifiers.scores(classifiers.fitted(model, x, y), features)
        scores[self.known] = classifiers.cross_validated(model, x, y, self.drugs, self.seed)
        return scores

    @property
    def performance(self) -> pd.DataFrame:
        """Of the classifier with and without consistency, and of consistency alone."""
        labelled, y, (train, test) = self.usable[self.known], self.labels, self._split
        variants = {"with consistency": labelled} if "x11" in labelled else {}
        variants["without consistency"] = labelled.drop(columns="x11", errors="ignore")
        tested, crossed = {}, {}
        for name, columns in variants.items():
            model = self._tuned(x := columns.to_numpy(float))
            trained = classifiers.fitted(model, x[train], y[train])
            tested[name] = classifiers.scores(trained, x[test])
            crossed[name] = classifiers.cross_validated(model, x, y, self.drugs, self.seed)
        if "x11" in labelled:
            crossed["consistency alone"] = labelled["x11"].to_numpy()
            tested["consistency alone"] = crossed["consistency alone"][test]
        tables = [
            summary.summarise(y[test], pd.DataFrame(tested)).assign(group="random 20%"),
            summary.summarise(y, pd.DataFrame(crossed)).assign(group="by drug"),
        ]
        table = pd.concat(tables, ignore_index=True)
        return table.rename(columns={"group": "split", "score": "classifier"})

    @property
    def _split(self) -> classifiers.Split:
        return classifiers.held_out(self.labels, _HELD_OUT, self.seed)

    def _tuned(self, features: np.ndarray) -> Any:
        train = self._split[0]
        return classifiers.tuned("forest", features[train], self.labels[train], self.seed)


def classify(found: pd.DataFrame, labels: pd.Series, drugs: np.ndarray, seed: int) -> Classified:
    """`labels` is 1, 0 or NaN. Only what is then asked of the result is trained."""
    known = labels.notna().to_numpy()
    usable = found.loc[:, found[known].notna().any()]
    return Classified(usable, known, labels[known].to_numpy(bool), drugs[known], seed)
