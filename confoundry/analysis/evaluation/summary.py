"""A table of measures for several scores: in each group, pooled and weighted."""

from typing import Any

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import metrics

POOLED, WEIGHTED = "pooled", "weighted"
_COUNTS = ["n", "positives", "unscored"]
_AVERAGED = ["auroc", "auprc", "map_at_k", "partial_auc"]
_COLUMNS = [
    *("group", "score", *_COUNTS, "auroc", "auroc_lower", "auroc_upper", *_AVERAGED[1:]),
    *("delong_z", "delong_p"),
]


def summarise(
    labels: np.ndarray,
    scores: pd.DataFrame,
    groups: np.ndarray | None = None,
    *,
    k: int = 10,
    specificity: float = 0.8,
    unscored_last: bool = False,
) -> pd.DataFrame:
    """A row for each column of `scores` and each group. NaN is a pair with no score.

    Such pairs are counted, and left out or ranked last. DeLong's test compares each score with the
    first, on the pairs that have both. `weighted` is the mean over the groups that have both
    labels, each weighted by its `n`.
    """
    missing = scores.isna().to_numpy()
    # Ranks keep an infinitely low score above none at all.
    ranks = scores.rank().fillna(0).to_numpy(float)
    used = ~missing | unscored_last
    members = {} if groups is None else pd.Series(groups).groupby(groups).indices

    def row(group: str, column: int, rows: np.ndarray) -> dict[str, Any]:
        kept = rows[used[rows, column]]
        shared = kept[used[kept, 0]]
        found = {"group": group, "score": scores.columns[column], "n": len(kept)}
        found |= {"positives": labels[kept].sum(), "unscored": missing[rows, column].sum()}
        if _has_both(labels[kept]):
            found |= _measures(labels[kept], ranks[kept, column], k, specificity)
        if column and _has_both(labels[shared]):
            test = metrics.delong(labels[shared], ranks[shared, column], ranks[shared, 0])
            found |= {"delong_z": test[0], "delong_p": test[1]}
        return found

    table = []
    for column in range(scores.shape[1]):
        parts = [row(group, column, rows) for group, rows in members.items()]
        table += [*parts, row(POOLED, column, np.arange(len(labels)))]
        table += [_weighted(parts)] if parts else []
    return pd.DataFrame(table, columns=_COLUMNS)


def _has_both(labels: np.ndarray) -> bool:
    return 0 < labels.sum() < len(labels)


def _measures(labels: np.ndarray, scores: np.ndarray, k: int, specificity: float) -> dict:
    lower, upper = metrics.auroc_interval(labels, scores)
    return {
        "auroc": metrics.auroc(labels, scores),
        "auroc_lower": lower,
        "auroc_upper": upper,
        "auprc": metrics.average_precision(labels, scores),
        "map_at_k": metrics.average_precision(labels, scores, k),
        "partial_auc": metrics.partial_auc(labels, scores, specificity),
    }


def _weighted(parts: list[dict[str, Any]]) -> dict[str, Any]:
    measured = [part for part in parts if "auroc" in part]
    found = {"group": WEIGHTED, "score": parts[0]["score"]}
    found |= {name: sum(part[name] for part in measured) for name in ("n", "positives")}
    found["unscored"] = sum(part["unscored"] for part in parts)
    for name in _AVERAGED if measured else ():
        found[name] = sum(part[name] * part["n"] for part in measured) / found["n"]
    return found
