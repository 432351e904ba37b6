"""Every measure of disproportionality, for every pair, from the cases themselves.

Cases are two sparse Boolean matrices with a row per case: a column per drug, and one per outcome.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import ArrayLike

from confoundry.analysis.signals import disproportionality, ebgm


def incidence(case: ArrayLike, item: ArrayLike, shape: tuple[int, int]) -> sp.csr_array:
    """Which cases have which items. A repeat counts once."""
    places = np.asarray(case, np.int32), np.asarray(item, np.int32)
    return sp.csr_array((np.ones(len(places[0]), bool), places), shape=shape)


def merged(matrix: sp.csr_array, groups: Sequence[Sequence[int]]) -> sp.csr_array:
    """A column for each group of columns, which a case has if it has any of them."""
    group = np.repeat(np.arange(len(groups)), [len(members) for members in groups])
    members = [member for each in groups for member in each]
    return matrix @ incidence(members, group, (matrix.shape[1], len(groups)))


def totals(matrix: sp.csr_array) -> np.ndarray:
    """The number of cases in each column."""
    return matrix.T @ np.ones(matrix.shape[0], np.int32)


def tables(
    drugs: sp.csr_array,
    outcomes: sp.csr_array,
    stratum: np.ndarray | None = None,
    *,
    unseen: bool = False,
) -> pd.DataFrame:
    """The 2x2 table of each pair that a case has, or with `unseen` of every pair, in drug order.

    >>> drugs, outcomes = incidence([0, 1], [0, 0], (3, 1)), incidence([1, 2], [0, 0], (3, 1))
    >>> tables(drugs, outcomes)[["a", "b", "c", "d"]].to_numpy().tolist()
    [[1, 1, 1, 0]]
    """
    joint = drugs.T.tocsr().astype(np.int32) @ outcomes
    if unseen:
        (drug, outcome), a = np.indices(joint.shape).reshape(2, -1), joint.toarray().ravel()
    else:
        (drug, outcome), a = joint.tocoo().coords, joint.data
    exposed, reported = totals(drugs)[drug], totals(outcomes)[outcome]
    b, c, d = exposed - a, reported - a, drugs.shape[0] - exposed - reported + a
    found = {"drug": drug, "outcome": outcome} | from_cells(a, b, c, d)
    if stratum is not None:
        from confoundry.analysis.signals.strata import Strata

        found["expected"] = Strata(drugs, outcomes, stratum, drug, outcome).expected()
    return pd.DataFrame(found, copy=False)


def pooled(
    found: pd.DataFrame, drugs: sp.csr_array, outcomes: sp.csr_array, stratum: np.ndarray | None
) -> pd.DataFrame:
    """Add Mantel and Haenszel's ROR and PRR, if there are strata."""
    if stratum is None:
        return found
    from confoundry.analysis.signals.strata import Strata

    pairs = found["drug"].to_numpy(), found["outcome"].to_numpy()
    return found.assign(**Strata(drugs, outcomes, stratum, *pairs).pooled())


def from_cells(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> dict[str, np.ndarray]:
    """The cells, with the mean and the variance of `a` if drug and outcome were independent."""
    n = np.maximum(a + b + c + d, 1.0)
    expected = (a + b) / n * (a + c)
    variance = expected * ((c + d) / n) * ((b + d) / n)
    return {"a": a, "b": b, "c": c, "d": d, "expected": expected, "variance": variance}


def tested(found: pd.DataFrame, tests: int) -> pd.DataFrame:
    """Add p and q. `tests` counts the pairs that no case has too, or the scan would flatter."""
    a, b, c, expected = (found[name].to_numpy(float) for name in ("a", "b", "c", "expected"))
    p = disproportionality.excess_p(a, expected, a + np.minimum(b, c))
    return found.assign(p=p, q=disproportionality.false_discovery_rates(p, tests))


def shrunk(found: pd.DataFrame, prior: ebgm.Prior) -> pd.DataFrame:
    """Add EBGM and its 90% interval.

    The prior describes pairs that have a case. One with none gets 0, and no upper bound.
    """
    seen = found["a"].to_numpy() > 0
    pairs = np.maximum(found["a"].to_numpy(), 1), np.where(seen, found["expected"], 1)
    lower, upper = ebgm.bounds(*pairs, prior)
    return found.assign(
        ebgm=ebgm.ebgm(*pairs, prior) * seen,
        ebgm_lower=lower * seen,
        ebgm_upper=np.where(seen, upper, np.nan),
    )


def measured(found: pd.DataFrame) -> pd.DataFrame:
    """Add chi-square, IC and, unless strata have given them, ROR and PRR."""
    a, b, c, d, expected, variance = (
        found[name].to_numpy(float) for name in (*"abcd", "expected", "variance")
    )
    informative = np.where(variance > 0, 1, np.nan)
    ratios = {} if "ror" in found else disproportionality.ratios(a, b, c, d)
    return found.drop(columns="variance").assign(
        **{name: values * informative for name, values in ratios.items()},
        chi_square=(a - expected) ** 2 / (variance * informative),
        **disproportionality.information_component(a, expected),
    )


def everything(drugs: sp.csr_array, outcomes: sp.csr_array) -> pd.DataFrame:
    """All of the above, for all pairs."""
    found = tested(tables(drugs, outcomes), pairs_possible(drugs, outcomes))
    return measured(shrunk(found, ebgm.fit_prior(found["a"], found["expected"])))


def pairs_possible(drugs: sp.csr_array, outcomes: sp.csr_array) -> int:
    return int(np.count_nonzero(totals(drugs))) * int(np.count_nonzero(totals(outcomes)))
