"""Disproportionality in spontaneous reports.

Of the cases, a have the drug and the reaction, b only the drug, c only the reaction, d neither.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from confoundry.analysis.arrays import Floats, Z
from confoundry.analysis.signals.association import without_zero_cells


def measures(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> dict[str, Floats]:
    """ROR, PRR and the shrunk information component, with 95% bounds.

    >>> found = measures(3, 97, 47, 19_853)
    >>> [round(float(found[name]), 2) for name in ("prr", "prr_lower", "prr_upper", "ic")]
    [12.7, 4.02, 40.14, 2.22]
    """
    a, b, c, d = np.array([a, b, c, d], dtype=float)
    return ratios(a, b, c, d) | information_component(a, (a + b) * (a + c) / (a + b + c + d))


def ratios(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> dict[str, Floats]:
    """ROR and PRR. A table with a zero has a half added to each cell.

    With no case at all the ratios stay 0, since that half would make a signal of any rare drug.
    """
    seen = np.asarray(a) > 0
    a, b, c, d = without_zero_cells(a, b, c, d)
    found = {
        **bounded("ror", a * d / (b * c), 1 / a + 1 / b + 1 / c + 1 / d),
        **bounded("prr", a * (c + d) / (c * (a + b)), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)),
    }
    return {name: v if name.endswith("upper") else v * seen for name, v in found.items()}


def bounded(name: str, ratio: Floats, log_variance: Floats) -> dict[str, Floats]:
    factor = np.exp(Z * np.sqrt(log_variance))
    return {name: ratio, f"{name}_lower": ratio / factor, f"{name}_upper": ratio * factor}


def information_component(observed: Floats, expected: Floats) -> dict[str, Floats]:
    """Norén et al. (2013), with their approximation to its 95% credible interval."""
    shrunk = observed + 0.5
    ic, root = np.log2(shrunk / (expected + 0.5)), shrunk**-0.5
    return {
        "ic": ic,
        "ic_lower": ic - 3.3 * root - 2 * root / shrunk,
        "ic_upper": ic + 2.4 * root - 0.5 * root / shrunk,
    }


def excess_p(observed: Floats, expected: Floats, most: Floats) -> Floats:
    """The chance of so many cases or more, when there could have been `most`.

    This binomial tail errs a little above Fisher's exact test, in strata too. The chi-square test
    would make a discovery of every single report of a rare drug.
    """
    chance = np.minimum(expected / np.maximum(most, 1), 1)
    return np.where(observed > 0, betainc(np.maximum(observed, 1), most - observed + 1, chance), 1)


def false_discovery_rates(p: Floats, tests: int) -> Floats:
    """Benjamini and Hochberg's q. The tests that are not listed had a p of 1.

    >>> false_discovery_rates(np.array([0.04, 0.01]), tests=4).tolist()
    [0.08, 0.04]
    """
    order, q = np.argsort(p), np.empty(len(p))
    q[order] = np.minimum.accumulate((p[order] * tests / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.minimum(q, 1)
