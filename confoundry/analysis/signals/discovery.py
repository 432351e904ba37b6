"""Wang et al.'s classifier of drug-disorder pairs: examples, comparison and scores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import classifiers, summary
from confoundry.analysis.signals.similarity import PATIENTS, Knowledge

# The paper has 1,898 positives and 4,336 negatives, and tests on 30% of them.
MOST_POSITIVES, _NEGATIVES_EACH, _HELD_OUT = 2_000, 2.3, 0.3
_BINS_PER_DOUBLING = 2
_PAIRS_AT_ONCE = 200_000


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


def compare(knowledge: Knowledge, chosen: Examples, ablated: str, seed: int) -> pd.DataFrame:
    """Every classifier with all features, and the `ablated` one with fewer, under both splits."""
    families = tuple(knowledge.features(*chosen[:2]))
    subsets: list[tuple[str, ...]] = [(each,) for each in families]
    subsets += [(PATIENTS, each) for each in families[1:]] if PATIENTS in families else []
    names = sorted(classifiers.NAMES, key=lambda name: name != ablated)
    variants = [(name, families) for name in names]
    variants += [(ablated, subset) for subset in subsets if subset != families]
    return performance(knowledge, chosen, variants, seed)


def performance(
    knowledge: Knowledge, chosen: Examples, variants: Sequence[tuple[str, tuple]], seed: int
) -> pd.DataFrame:
    """Test pairs are taken out of the known effects before any feature is computed."""
    y = chosen.label
    splits = {
        "random 30%": [classifiers.held_out(y, _HELD_OUT, seed)],
        "by drug": list(classifiers.folds(y, chosen.drug, seed)),
    }
    models: dict[tuple, Any] = {}
    tables = []
    for split, parts in splits.items():
        scores = np.full((len(y), len(variants)), np.nan)
        for train, test in parts:
            blind = knowledge.without(chosen.drug[test], chosen.disorder[test])
            features = blind.features(*chosen[:2])
            for column, variant in enumerate(variants):
                x = _joined(features, variant[1])
                if variant not in models:
                    models[variant] = classifiers.tuned(variant[0], x[train], y[train], seed)
                model = classifiers.fitted(models[variant], x[train], y[train])
                scores[test, column] = classifiers.scores(model, x[test])
        tested = ~np.isnan(scores[:, 0])
        table = summary.summarise(y[tested], pd.DataFrame(scores[tested]))
        table = table.drop(columns=["group", "score", "unscored"])
        table.insert(0, "features", [" + ".join(families) for _, families in variants])
        table.insert(0, "classifier", [name for name, _ in variants])
        table.insert(0, "split", split)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


class Scorer:
    """A classifier trained on all the examples."""

    def __init__(self, knowledge: Knowledge, chosen: Examples, name: str, seed: int) -> None:
        self._knowledge, self._chosen, self._seed = knowledge, chosen, seed
        self._features = _joined(knowledge.features(*chosen[:2]))
        self._untrained = classifiers.tuned(name, self._features, chosen.label, seed)
        self._model = classifiers.fitted(self._untrained, self._features, chosen.label)

    def of(self, drug: np.ndarray, disorder: np.ndarray) -> np.ndarray:
        """The scores of pairs that were not examples."""
        return classifiers.scores(self._model, _joined(self._knowledge.features(drug, disorder)))

    def of_every_pair(self) -> np.ndarray:
        """A matrix. An example's score is from a model trained without it.

        A pair that happened to be drawn as a negative can therefore still be discovered.
        """
        found = np.empty(self._knowledge.known.shape, np.float32)
        for drug, disorder in _in_parts(found.shape):
            found[drug, disorder] = self.of(drug, disorder)
        drug, disorder, label = self._chosen
        parts = np.random.default_rng(self._seed).permutation(len(label)) % classifiers.FOLDS
        found[drug, disorder] = classifiers.cross_validated(
            self._untrained, self._features, label, parts, self._seed
        )
        return found


def _joined(features: Mapping[str, np.ndarray], families: Sequence[str] = ()) -> np.ndarray:
    return np.hstack([features[name] for name in families or features])


def _in_parts(shape: tuple[int, ...]) -> Iterator[tuple[np.ndarray, ...]]:
    size = shape[0] * shape[1]
    for start in range(0, size, _PAIRS_AT_ONCE):
        yield np.divmod(np.arange(start, min(start + _PAIRS_AT_ONCE, size)), shape[1])
