"""Which figures about patients may be shown."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from confoundry.analysis.kernels import kernel
from confoundry.disclosure import is_small


def too_few(*counts: ArrayLike) -> np.ndarray:
    """Where any of the counts is from 1 to 4.

    >>> too_few([0, 4, 5, 9], [9, 9, 9, 1]).tolist()
    [False, True, False, True]
    """
    return np.asarray(is_small(np.array(counts, float)).any(axis=0))


def withheld_parts(counts: np.ndarray) -> np.ndarray:
    """Which parts of a total to withhold, given a row of counts for each.

    The total less the shown parts is the withheld ones' sum, so that must not be too few either.

    >>> withheld_parts(np.array([[2, 50], [90, 90], [8, 70]])).tolist()
    [True, False, True]
    """
    withheld = too_few(*counts.T)
    for part in np.argsort(counts[:, 0], kind="stable"):
        if too_few(*counts[withheld].sum(axis=0)):
            withheld[part] = True
    return withheld


def patients_behind(
    drugs: sp.csr_array,
    outcomes: sp.csr_array,
    person: np.ndarray,
    drug: np.ndarray,
    outcome: np.ndarray,
) -> np.ndarray:
    """How many people the cases of each pair belong to. The pairs are in drug order."""
    by_drug, found = drugs.tocsc(), np.zeros(len(drug), np.int32)
    pair_starts = np.searchsorted(drug, np.arange(drugs.shape[1] + 1))
    for each in np.unique(drug):
        cases = by_drug.indices[by_drug.indptr[each] : by_drug.indptr[each + 1]]
        cases = cases[np.argsort(person[cases])]
        people = _count_people(cases, person, outcomes.indptr, outcomes.indices, outcomes.shape[1])
        pairs = slice(pair_starts[each], pair_starts[each + 1])
        found[pairs] = people[outcome[pairs]]
    return found


@kernel
def _count_people(
    cases: np.ndarray, person: np.ndarray, starts: np.ndarray, outcomes: np.ndarray, width: int
) -> np.ndarray:
    people, last = np.zeros(width, np.int32), np.full(width, -1)
    for case in cases:
        for outcome in outcomes[starts[case] : starts[case + 1]]:
            people[outcome] += last[outcome] != person[case]
            last[outcome] = person[case]
    return people
