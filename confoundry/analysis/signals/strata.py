"""Mantel and Haenszel's estimates for many drug-outcome pairs at once."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry.analysis.arrays import Floats
from confoundry.analysis.kernels import inlined, kernel
from confoundry.analysis.signals import disproportionality

_TERMS = 14


class Strata:
    """Cases in strata, and the pairs of `drug` and `outcome` to be measured in them."""

    def __init__(
        self,
        drugs: sp.csr_array,
        outcomes: sp.csr_array,
        stratum: np.ndarray,
        drug: np.ndarray,
        outcome: np.ndarray,
    ) -> None:
        (drug, used_drugs), (outcome, used_outcomes) = pd.factorize(drug), pd.factorize(outcome)
        self._by_drug, self._by_case = drugs[:, used_drugs].tocsc(), outcomes[:, used_outcomes]
        self._stratum, self._sizes = stratum, np.bincount(stratum).astype(float)
        order = np.argsort(drug, kind="stable")
        starts = np.searchsorted(drug[order], np.arange(len(used_drugs) + 1))
        self._pairs = starts, order, outcome

    def expected(self) -> Floats:
        """This alone is much quicker than `pooled`."""
        return self._sums(1)[:, 0]

    def pooled(self) -> dict[str, Floats]:
        """ROR and PRR with their bounds, and the variance of the count for Cochran's test.

        The bounds are Robins, Breslow and Greenland's, and Greenland and Robins's. A pair has no
        ratio if no stratum has cases with and without each of its members.
        """
        return _estimates(self._sums(_TERMS))

    def _sums(self, terms: int) -> Floats:
        sums = np.zeros((len(self._pairs[1]), terms))
        _sum_tables(
            (self._by_drug.indptr, self._by_drug.indices),
            (self._by_case.indptr, self._by_case.indices),
            (self._stratum, self._sizes, self._by_case.shape[1]),
            self._pairs,
            sums,
        )
        return sums


def _estimates(sums: Floats) -> dict[str, Floats]:
    _, variance, r, s, pr, mixed, qs, exposed, unexposed, spread, *cells = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        found = {
            **disproportionality.bounded("ror", r / s, (pr / r**2 + mixed / r / s + qs / s**2) / 2),
            **disproportionality.bounded("prr", exposed / unexposed, spread / exposed / unexposed),
        }
    corrected = disproportionality.ratios(*cells)
    return {"variance": variance} | {
        name: np.where(variance > 0, np.where(r * s > 0, values, corrected[name]), np.nan)
        for name, values in found.items()
    }


@kernel
def _sum_tables(by_drug: tuple, by_case: tuple, strata: tuple, pairs: tuple, sums: Floats) -> None:
    drug_starts, cases = by_drug
    case_starts, outcomes = by_case
    stratum, sizes, width = strata
    pair_starts, pair_order, pair_outcomes = pairs
    reported, joint = np.zeros((2, width, len(sizes)), np.int32)
    for case in range(len(stratum)):
        for at in range(case_starts[case], case_starts[case + 1]):
            reported[outcomes[at], stratum[case]] += 1
    for drug in range(len(drug_starts) - 1):
        exposed = np.zeros(len(sizes))
        for case in cases[drug_starts[drug] : drug_starts[drug + 1]]:
            exposed[stratum[case]] += 1
            for at in range(case_starts[case], case_starts[case + 1]):
                joint[outcomes[at], stratum[case]] += 1
        present, shares = np.flatnonzero(exposed), exposed / sizes
        for pair in pair_order[pair_starts[drug] : pair_starts[drug + 1]]:
            outcome = pair_outcomes[pair]
            if sums.shape[1] == 1:
                sums[pair, 0] = _dot(shares, reported[outcome], present)
                continue
            for each in present:
                if reported[outcome, each]:
                    both, having = float(joint[outcome, each]), float(reported[outcome, each])
                    for place, term in enumerate(_terms(both, exposed[each], having, sizes[each])):
                        sums[pair, place] += term
        for case in cases[drug_starts[drug] : drug_starts[drug + 1]]:
            for at in range(case_starts[case], case_starts[case + 1]):
                joint[outcomes[at], stratum[case]] = 0


@inlined
def _dot(first: Floats, second: np.ndarray, places: np.ndarray) -> float:
    total = 0.0
    for place in places:
        total += first[place] * second[place]
    return total


@inlined
def _terms(a: float, drug: float, outcome: float, n: float) -> tuple[float, ...]:
    """One stratum's part in each of the sums that `_estimates` names."""
    b, c, d, per = drug - a, outcome - a, n - drug - outcome + a, 1 / n
    expected, r, s, p = drug * outcome * per, a * d * per, b * c * per, (a + d) * per
    variance = expected * (n - drug) * (n - outcome) * per * per
    spread = (expected * (n - drug) - a * c) * per
    tells = 1.0 * (variance > 0)
    return (
        *(expected, variance, r, s, p * r, p * s + (1 - p) * r, (1 - p) * s),
        *(a * (n - drug) * per, c * drug * per, spread),
        *(a * tells, b * tells, c * tells, d * tells),
    )
