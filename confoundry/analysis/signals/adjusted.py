"""A reporting odds ratio adjusted by logistic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from confoundry.analysis.effects import logistic
from confoundry.analysis.signals import disproportionality


def adjusted_ror(
    exposed: np.ndarray, outcome: np.ndarray, covariates: Sequence[np.ndarray]
) -> dict[str, Any]:
    """Each array has a value per case: true or false, or for a covariate the number of a level.

    There is no estimate if no case has both, or if the covariates tell exactly who was exposed.
    """
    columns = [exposed, *covariates]
    levels = [int(column.max()) + 1 for column in columns]
    pattern, patterns = pd.factorize(np.ravel_multi_index(tuple(columns), levels))
    drug, *others = np.unravel_index(patterns, levels)
    dummies = [values == level for values in others for level in np.unique(values)[1:]]
    # The drug comes last, so that it is the one dropped if it repeats the others.
    design = np.column_stack([np.ones(len(patterns)), *dummies, drug])
    found = logistic.fit(design, np.bincount(pattern, outcome), np.bincount(pattern))
    ratio = np.exp(found.coefficients[-1] + (0 if (exposed & outcome).any() else np.nan))
    return disproportionality.bounded("adjusted_ror", ratio, found.standard_errors[-1] ** 2)
