"""Malec et al.'s models of a drug, an outcome and k confounders, all present or absent.

They need only the table of counts, whose axes are the outcome, the drug and then the confounders.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from confoundry.analysis.effects import logistic, network
from confoundry.analysis.effects.intervals import Effect
from confoundry.analysis.kernels import kernel

OUTCOME, DRUG = 0, 1


class Regression(NamedTuple):
    """`effect` standardises the model's risks, and `risks` has them for each cell of the table."""

    beta: float
    error: float
    penalised: bool
    effect: Effect
    risks: np.ndarray


def tabulate(columns: Sequence[ArrayLike]) -> np.ndarray:
    """The table of counts, from a column of flags for each variable.

    >>> tabulate([[0, 1, 1, 1], [0, 0, 1, 1]]).tolist()
    [[1, 0], [1, 2]]
    """
    cells = np.zeros(np.size(columns[0]), np.uint16)
    for column in columns:
        cells += cells
        cells += np.asarray(column, bool)
    return table_of(cells, len(columns))


def table_of(cells: np.ndarray, variables: int) -> np.ndarray:
    """From each row's flags as bits, the first variable's highest."""
    return _count(cells, 1 << variables).reshape([2] * variables)


def regression(table: np.ndarray) -> Regression | None:
    """β, the drug's coefficient in a logistic model. None if the confounders decide the drug."""
    flags = np.indices(table.shape[1:]).reshape(table.ndim - 1, -1).T
    # The drug comes last, so that it is the one dropped if it adds nothing.
    design = np.c_[np.ones(len(flags)), flags[:, 1:], flags[:, 0]]
    totals = table.sum(axis=OUTCOME).ravel()
    fit = logistic.fit(design, table[1].ravel(), totals)
    if np.isnan(fit.coefficients[-1]):
        return None
    free = np.isfinite(fit.coefficients)
    design, strata = design[:, free], totals.reshape(2, -1).sum(axis=0) / totals.sum()
    risks = expit(design @ fit.coefficients[free])
    slopes = design * (risks * (1 - risks))[:, None]
    gradients = (strata @ slopes.reshape(2, len(strata), -1))[::-1]
    covariance = gradients @ np.linalg.solve((slopes.T * totals) @ design, gradients.T)
    effect = Effect.of((risks.reshape(2, -1) @ strata)[::-1], covariance)
    beta, error = float(fit.coefficients[-1]), float(fit.standard_errors[-1])
    return Regression(beta, error, fit.penalised, effect, risks.reshape(table.shape[1:]))


def structure(table: np.ndarray) -> set[tuple[int, int]]:
    """Each confounder must cause both ends, and the drug the outcome. The rest is learnt.

    Left to the search, the drug's arc may be dropped, and Δ is then exactly 0.
    """
    confounders = range(2, table.ndim)
    required = {(DRUG, OUTCOME), *((c, end) for c in confounders for end in (DRUG, OUTCOME))}
    return network.mmhc(table, required, {arc[::-1] for arc in required})


def delta(table: np.ndarray, unseen_risks: np.ndarray) -> float:
    """Δ = P(outcome | do(drug)) - P(outcome | do(no drug)), in the learnt network.

    `unseen_risks` stand in for cells with nobody in them, where a network has no estimate.
    """
    arcs = structure(table)
    risks = network.conditional(table, OUTCOME, arcs)[1]
    risks = np.where(np.isnan(risks), unseen_risks, risks)
    strata = network.joint(table, arcs, without=(OUTCOME, DRUG))[0, 0]
    return float((strata * (risks[1] - risks[0])).sum())


@kernel
def _count(cells: np.ndarray, size: int) -> np.ndarray:
    """Four tallies take turns, or each row would wait for the last, which is mostly its twin."""
    counts = np.zeros((4, size), np.int64)
    for at in range(len(cells)):
        counts[at & 3, cells[at]] += 1
    return counts.sum(axis=0)
