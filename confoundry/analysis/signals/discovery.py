"""Wang et al.'s classifier of drug-disorder pairs: examples, comparison and scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import classifiers, summary
from confoundry.analysis.signals.similarity import PATIENTS, Knowledge

# The paper has 1,898 positives and 4,336 negatives, and tests on 30% of them.
MOST_POSITIVES, _NEGATIVES_EACH, _HELD_OUT = 2_000, 2.3, 0.3
_BINS_PER_DOUBLING = 2
_PAIRS_AT_ONCE = 200_000

# A classifier's name, and the families of features that it is given.
Variant = tuple[str, tuple[str, ...]]


class Examples(NamedTuple):
    drug: np.ndarray
    disorder: np.ndarray
    label: np.ndarray


def examples(knowledge: Knowledge, seed: int, unused: np.ndarray | None = None) -> Examples:
    """Known pairs, and others of the same drugs and disorders with about as many patients.

    `unused` marks the pairs that must not be drawn as negatives.
    """
    random = np.random.default_rng(seed)
    known = knowledge.known.toarray()
    positives = random.permutation(np.flatnonzero(known))[:MOST_POSITIVES]
    free = np.outer(known.any(axis=1), known.any(axis=0)) & ~known
    pool = np.flatnonzero(free if unused is None else free & ~unused)
    joint = knowledge.mentions.joint.ravel() if knowledge.mentions else np.zeros(known.size, "i1")
    wanted, offered = (
        (np.log2(joint[pairs] + 1.0) * _BINS_PER_DOUBLING).astype(np.int8)
        for pairs in (positives, pool)
    )
    negatives = []
    for level, count in zip(*np.unique(wanted, return_counts=True), strict=True):
        alike = pool[offered == level]
        size = min(round(count * _NEGATIVES_EACH), len(alike))
        negatives.append(random.choice(alike, size, replace=False))
    pairs = np.concatenate([positives, *negatives])
    drug, disorder = np.unravel_index(pairs, known.shape)
    return Examples(drug, disorder, known[drug, disorder])


class Classifiers:
    """Those trained on one set of examples. Each is tuned once, on the paper's 70% of them."""

    def __init__(self, knowledge: Knowledge, chosen: Examples, seed: int) -> None:
        self._knowledge, self._chosen, self._seed = knowledge, chosen, seed
        self._split = classifiers.held_out(chosen.label, _HELD_OUT, seed)
        self._untested = self._features_without(self._split[1])
        self._tuned: dict[Variant, Any] = {}
        self.families = tuple(self._untested)

    def compared(self, ablated: str) -> pd.DataFrame:
        """Every classifier with all features, and the `ablated` one with fewer."""
        subsets: list[tuple[str, ...]] = [(each,) for each in self.families]
        subsets += [(PATIENTS, each) for each in self.families[1:] if PATIENTS in self.families]
        names = sorted(classifiers.NAMES, key=lambda name: name != ablated)
        variants = [(name, self.families) for name in names]
        return self.performance(variants + [(ablated, s) for s in subsets if s != self.families])

    def performance(self, variants: Sequence[Variant]) -> pd.DataFrame:
        """On a random split, and cross-validated by drug."""
        y, tables = self._chosen.label, []
        by_drug = classifiers.folds(y, self._chosen.drug, self._seed)
        for split, parts in (("random 30%", [self._split]), ("by drug", list(by_drug))):
            scores = np.full((len(y), len(variants)), np.nan)
            for train, test in parts:
                features = self._features_without(test)
                for column, variant in enumerate(variants):
                    x = _joined(features, variant[1])
                    model = classifiers.fitted(self._model(variant), x[train], y[train])
                    scores[test, column] = classifiers.scores(model, x[test])
            names = [(split, name, " + ".join(families)) for name, families in variants]
            tested = ~np.isnan(scores[:, 0])
            measures = summary.summarise(y[tested], pd.DataFrame(scores[tested]))
            table = pd.DataFrame(names, columns=["split", "classifier", "features"])
            tables.append(table.join(measures.drop(columns=["group", "score", "unscored"])))
        return pd.concat(tables, ignore_index=True)

    def scores(self, name: str, pairs: np.ndarray) -> np.ndarray:
        """For pairs numbered row by row, from training on all the examples.

        An example's own score is from a fit without it, so a pair that happened to be drawn as a
        negative can still be discovered.
        """
        drug, disorder, label = self._chosen
        shape, untrained = self._knowledge.known.shape, self._model((name, self.families))
        features = _joined(self._knowledge.features(drug, disorder), self.families)
        model, left_out = classifiers.trained(untrained, features, label, self._seed)
        numbers = pd.Index(np.ravel_multi_index((drug, disorder), shape))
        found = np.empty(len(pairs), np.float32)
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part = pairs[start : start + _PAIRS_AT_ONCE]
            features = _joined(self._knowledge.features(*np.divmod(part, shape[1])), self.families)
            fresh, example = classifiers.scores(model, features), numbers.get_indexer(part)
            found[start : start + len(part)] = np.where(example < 0, fresh, left_out[example])
        return found

    def _features_without(self, test: np.ndarray) -> dict[str, np.ndarray]:
        """Test pairs leave the known effects before any feature is computed."""
        drug, disorder, _ = self._chosen
        return self._knowledge.without(drug[test], disorder[test]).features(drug, disorder)

    def _model(self, variant: Variant) -> Any:
        if variant not in self._tuned:
            train = self._split[0]
            x, y = _joined(self._untested, variant[1])[train], self._chosen.label[train]
            self._tuned[variant] = classifiers.tuned(variant[0], x, y, self._seed)
        return self._tuned[variant]


def _joined(features: Mapping[str, np.ndarray], families: Sequence[str]) -> np.ndarray:
    return np.hstack([features[name] for name in families])
