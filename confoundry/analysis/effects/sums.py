"""Sums over the rows of a sparse matrix, in one pass and on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from confoundry.analysis.arrays import Flags, Floats
from confoundry.analysis.kernels import kernel

# The pieces do not depend on the machine, so neither does the rounding.
_ROWS_IN_A_PIECE, _MOST_PIECES = 100_000, 8


def moments(matrix: sp.csr_array, first: np.ndarray, second: np.ndarray) -> tuple[Floats, Floats]:
    """Each column's weighted sum, and that of its squares: a row for each of two weightings.

    >>> sums, squares = moments(sp.csr_array([[1.0, 0], [2, 3]]), np.ones(2), np.array([0, 1.0]))
    >>> sums.tolist(), squares.tolist()
    ([[3.0, 3.0], [2.0, 3.0]], [[5.0, 9.0], [4.0, 9.0]])
    """
    weights = (np.array(each, float) for each in (first, second))
    found = _summed(_moments, matrix, matrix.shape[1], *weights).T
    return found[:2], found[2:]


def likelihood(
    design: sp.csr_array, outcome: Flags, coefficients: Floats
) -> tuple[float, Floats, Floats]:
    """A logistic model's log likelihood, gradient and probabilities. The intercept is last."""
    scores = np.empty(len(outcome))
    found = _summed(_likelihood, design, np.array(outcome), coefficients, scores)
    return found[-1], found[:-1], scores


def information(design: sp.csr_array, weights: Floats) -> Floats:
    """The upper triangle of X'WX, with a last column of ones. Rows' columns must be in order."""
    return _summed(_information, design, design.shape[1] + 1, weights)


def _summed(kernel: Callable[..., Floats], matrix: sp.csr_array, *others: object) -> Floats:
    size, arrays = matrix.shape[0], (matrix.indptr, matrix.indices, matrix.data)
    if size <= _ROWS_IN_A_PIECE:
        return kernel(0, size, *arrays, *others)
    cuts = np.linspace(0, size, 2 + min(size // _ROWS_IN_A_PIECE, _MOST_PIECES - 1)).astype(int)
    with ThreadPoolExecutor() as pool:
        return np.sum(
            list(pool.map(lambda cut: kernel(*cut, *arrays, *others), pairwise(cuts))), axis=0
        )


@kernel
def _moments(
    low: int,
    high: int,
    starts: np.ndarray,
    columns: np.ndarray,
    values: Floats,
    width: int,
    first: Floats,
    second: Floats,
) -> Floats:
    sums = np.zeros((width, 4))
    for row in range(low, high):
        one, other = first[row], second[row]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = np.uint32(columns[at]), values[at]
            sums[column, 0] += one * value
            sums[column, 1] += other * value
            sums[column, 2] += one * value * value
            sums[column, 3] += other * value * value
    return sums


@kernel
def _likelihood(
    low: int,
    high: int,
    starts: np.ndarray,
    columns: np.ndarray,
    values: Floats,
    outcome: Flags,
    coefficients: Floats,
    scores: Floats,
) -> Floats:
    sums = np.zeros(len(coefficients) + 1)
    for row in range(low, high):
        cells = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        log_odds = coefficients[-1]
        for at in cells:
            log_odds += coefficients[np.uint32(columns[at])] * values[at]
        scores[row] = 1 / (1 + np.exp(-log_odds))
        residual = outcome[row] - scores[row]
        for at in cells:
            sums[np.uint32(columns[at])] += residual * values[at]
        sums[-2] += residual
        sums[-1] += np.log(max(1 - abs(residual), 1e-300))
    return sums


@kernel
def _information(
    low: int,
    high: int,
    starts: np.ndarray,
    columns: np.ndarray,
    values: Floats,
    size: int,
    weights: Floats,
) -> Floats:
    sums = np.zeros((size, size))
    for row in range(low, high):
        sums[-1, -1] += weights[row]
        end = np.uint64(starts[row + 1])
        for first in range(np.uint64(starts[row]), end):
            column, weight = np.uint32(columns[first]), weights[row] * values[first]
            sums[column, size - 1] += weight
            for second in range(first, end):
                sums[column, np.uint32(columns[second])] += weight * values[second]
    return sums
