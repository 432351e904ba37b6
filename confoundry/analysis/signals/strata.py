"""Mantel and Haenszel's estimates for many drug-outcome pairs at once."""

import numba
import numpy as np
import scipy.sparse as sp

from confoundry.analysis.signals import disproportionality
from confoundry.analysis.signals.association import Floats


def pooled(
    drugs: sp.csr_array,
    outcomes: sp.csr_array,
    stratum: np.ndarray,
    drug: np.ndarray,
    outcome: np.ndarray,
) -> dict[str, Floats]:
    """Expected count, Cochran's chi-square, ROR and PRR of the pairs, which are in drug order.

    The variances are Robins, Breslow and Greenland's, and Greenland and Robins's. A pair has no
    ratio if no stratum has cases with and without both of its members.
    """
    by_drug, sizes = drugs.tocsc(), np.bincount(stratum)
    sums = np.zeros((len(drug), 14))
    _sum_tables(
        (by_drug.indptr, by_drug.indices),
        (outcomes.indptr, outcomes.indices),
        (stratum, sizes, outcomes.shape[1]),
        (np.searchsorted(drug, np.arange(drugs.shape[1] + 1)), outcome),
        sums,
    )
    expected, variance, r, s, pr, mixed, qs, exposed, unexposed, spread, *cells = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        found = {
            **disproportionality.bounded("ror", r / s, (pr / r**2 + mixed / r / s + qs / s**2) / 2),
            **disproportionality.bounded("prr", exposed / unexposed, spread / exposed / unexposed),
        }
    corrected = disproportionality.ratios(*cells)
    return {"expected": expected, "variance": variance} | {
        name: np.where(variance > 0, np.where(r * s > 0, values, corrected[name]), np.nan)
        for name, values in found.items()
    }


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sum_tables(by_drug: tuple, by_case: tuple, strata: tuple, pairs: tuple, sums: Floats) -> None:
    drug_starts, cases = by_drug
    case_starts, outcomes = by_case
    stratum, sizes, width = strata
    pair_starts, pair_outcomes = pairs
    reported, joint = np.zeros((2, width, len(sizes)), np.int32)
    for case in range(len(stratum)):
        for at in range(case_starts[case], case_starts[case + 1]):
            reported[outcomes[at], stratum[case]] += 1
    for drug in range(len(drug_starts) - 1):
        if pair_starts[drug] == pair_starts[drug + 1]:
            continue
        exposed = np.zeros(len(sizes))
        for case in cases[drug_starts[drug] : drug_starts[drug + 1]]:
            exposed[stratum[case]] += 1
            for at in range(case_starts[case], case_starts[case + 1]):
                joint[outcomes[at], stratum[case]] += 1
        present = np.flatnonzero(exposed)
        for pair in range(pair_starts[drug], pair_starts[drug + 1]):
            outcome = pair_outcomes[pair]
            for each in present:
                if reported[outcome, each]:
                    table = joint[outcome, each], exposed[each], reported[outcome, each]
                    for place, term in enumerate(_terms(*table, float(sizes[each]))):
                        sums[pair, place] += term
        for case in cases[drug_starts[drug] : drug_starts[drug + 1]]:
            for at in range(case_starts[case], case_starts[case + 1]):
                joint[outcomes[at], stratum[case]] = 0


@numba.njit(error_model="numpy")
def _terms(a: float, drug: float, outcome: float, n: float) -> tuple[float, ...]:
    """One stratum's part in each of the sums that `pooled` names."""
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
