"""Sort people by how likely they are to leave early, so that censoring can be allowed for."""

import numpy as np
import scipy.sparse as sp

from confoundry.analysis.arrays import Flags
from confoundry.analysis.effects import propensity

# Strata are this far apart in log odds, with up to this many on each side of the median.
_WIDTH, _EACH_SIDE = 0.6, 4
_FEWEST_PEOPLE, _MOST_FITTED = 20, 30_000


def strata(covariates: sp.csr_array, exposed: Flags, leaves: Flags) -> np.ndarray:
    """Each group has its own model, of whichever covariates tell who `leaves`."""
    found = np.zeros(len(exposed), np.int8)
    for arm in (exposed, ~exposed):
        rows = np.flatnonzero(arm)[:: 1 + arm.sum() // _MOST_FITTED]
        if min(leaves[rows].sum(), (~leaves[rows]).sum()) < _FEWEST_PEOPLE:
            continue
        model = propensity.fit(covariates[rows], leaves[rows], np.zeros(covariates.shape[1], bool))
        log_odds = (covariates @ model.coefficients[:-1].astype(covariates.dtype))[arm]
        levels = np.rint((log_odds - np.median(log_odds)) / _WIDTH)
        # The outermost few join the stratum next to them.
        ends = np.partition(levels, [_FEWEST_PEOPLE - 1, -_FEWEST_PEOPLE])
        low, high = (
            max(ends[_FEWEST_PEOPLE - 1], -_EACH_SIDE),
            min(ends[-_FEWEST_PEOPLE], _EACH_SIDE),
        )
        found[arm] = np.clip(levels, low, high) - low
    return found
