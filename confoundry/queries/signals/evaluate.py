"""`evaluate`: how well the scores in a table rank its labels. It needs no workspace."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import summary
from confoundry.errors import QuestionError, SourceError, suggest
from confoundry.figures import files
from confoundry.queries.signals import cells

log = logging.getLogger(__name__)

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Judge:
    """How scores are to be judged. It is checked before any slow scoring starts."""

    k: int
    specificity: float
    unscored_last: bool
    figure: File | None

    def __post_init__(self) -> None:
        if self.k < 1 or not 0 <= self.specificity < 1:
            raise QuestionError("K must be 1 or more, and the specificity from 0 to below 1.")
        if self.figure:
            files.destination(self.figure, files.PICTURES)

    def summary(
        self, labels: np.ndarray, scores: pd.DataFrame, groups: np.ndarray | None
    ) -> pd.DataFrame:
        last = self.unscored_last
        if not last and (missing := scores.isna().any(axis=1).sum()):
            log.warning(
                "%s of %s pairs lack some score, and are left out of that score's figures. "
                "--unscored-last ranks them last.",
                f"{missing:,}",
                f"{len(labels):,}",
            )
        if self.figure:
            from confoundry.figures import roc

            curves = roc.curves(labels, scores, unscored_last=last)
            curves.savefig(Path(self.figure).expanduser(), dpi=130, bbox_inches="tight")
        return summary.summarise(
            labels, scores, groups, k=self.k, specificity=self.specificity, unscored_last=last
        )


def evaluate(
    table: File | pd.DataFrame,
    *,
    label: str,
    score: str | Sequence[str],
    by: str | None = None,
    positive: str | None = None,
    k: int = 10,
    specificity: float = 0.8,
    unscored_last: bool = False,
    figure: File | None = None,
) -> pd.DataFrame:
    """AUROC, AUPRC, MAP@K, partial AUC and DeLong's test against the first score.

    A higher score always means positive. Rows with no score are counted in `unscored`, and left
    out unless `unscored_last` ranks them below the rest. `figure` is a file for the ROC curves.
    """
    judge = Judge(k, specificity, unscored_last, figure)
    names = list(dict.fromkeys([score] if isinstance(score, str) else score))
    if not names:
        raise QuestionError("Name at least one column of scores.")
    where = "The table" if isinstance(table, pd.DataFrame) else table
    rows = _read(table, [label, *names, *([by] if by else [])])
    labels = cells.labels(rows[label], where, positive)
    if unlabelled := labels.isna().sum():
        log.warning("%s rows have no label, and are left out.", f"{unlabelled:,}")
    rows = rows[labels.notna()]
    scores = pd.DataFrame({name: cells.numbers(rows[name], where) for name in names})
    truth = labels.dropna().to_numpy(bool)
    check_labels(truth, where)
    return judge.summary(truth, scores, _groups(rows[by]) if by else None)


def check_labels(labels: np.ndarray, where: object) -> None:
    if not 0 < labels.sum() < len(labels):
        raise SourceError(
            f"{where} has {labels.sum():,} positive and {(~labels).sum():,} negative rows. It "
            "needs some of each: check the column of labels."
        )


def _read(table: File | pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        from confoundry.loaders.reading.frames import read_frame

        return read_frame(table, columns)
    for name in columns:
        if name not in table:
            hint = suggest(name, map(str, table.columns))
            raise SourceError(f"The table has no column {name!r}. {hint}")
    return table.reset_index(drop=True)


def _groups(column: pd.Series) -> np.ndarray:
    text = cells.one_spelling(column.astype("str").fillna("(blank)"))
    return text.mask(text.isin([summary.POOLED, summary.WEIGHTED]), text + " (group)").to_numpy()
