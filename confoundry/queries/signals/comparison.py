"""`compare`: every available method on a reference set, and their combination."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from confoundry.analysis.evaluation import classifiers
from confoundry.errors import QuestionError, choice
from confoundry.queries.context import Context
from confoundry.queries.signals.listed_pairs import Reference
from confoundry.queries.signals.methods import METHODS, PRIVATE

log = logging.getLogger(__name__)

COMBINED = "combined"


def scores(
    context: Context, reference: Reference, wanted: Sequence[str], seed: int
) -> pd.DataFrame:
    """A column for each score. A method that was not asked for by name may be unavailable."""
    asked = [choice("method", name, METHODS) for name in wanted]
    parts = []
    lacked: dict[str, list[str]] = {}
    for name in dict.fromkeys(asked or METHODS):
        try:
            found = METHODS[name](context, reference, seed)
        except QuestionError as error:
            if asked:
                raise QuestionError(f"The method {name} cannot be used. {error}") from None
            lacked.setdefault(str(error), []).append(name)
        else:
            parts.append(found.reindex(reference.rows.index))
    for reason, names in lacked.items():
        log.warning("Left out: %s. %s", ", ".join(names), reason)
    if not parts or (table := pd.concat(parts, axis=1)).isna().all(axis=None):
        raise QuestionError(
            "No method could score any pair. Load reports, notes, labels or literature that have "
            "the reference set's drugs and outcomes."
        )
    return _with_combination(table, reference, seed)


def _with_combination(table: pd.DataFrame, reference: Reference, seed: int) -> pd.DataFrame:
    """It comes first, so that DeLong's test compares every method with it."""
    if np.bincount(reference.labels).min() < classifiers.FEWEST_EXAMPLES:
        log.warning("A combination needs %s pairs of each label.", classifiers.FEWEST_EXAMPLES)
        return table
    # Two names of one drug must fall in one fold.
    names = [" ".join(each.ids) or each.name for each in reference.drugs]
    drugs = pd.factorize(pd.Series(names))[0]
    combined = classifiers.combined(table.to_numpy(float), reference.labels, drugs, seed)
    table.insert(0, COMBINED, np.where(table.notna().any(axis=1), combined, np.nan))
    return table


def per_pair(reference: Reference, table: pd.DataFrame) -> pd.DataFrame:
    pairs = reference.rows[["drug", "outcome"]].assign(label=reference.labels.astype(int))
    return pairs.join(table.drop(columns=PRIVATE, errors="ignore"))
