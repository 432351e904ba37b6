"""Count how often each pair of concepts is recorded for one person, and which came first."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
import scipy.sparse as sp

NO_DATE = -(2**31)
_BLOCK_CELLS = 1 << 22


class Records(NamedTuple):
    """One population: a row per person, a column per concept, and the day of the first record."""

    by_person: sp.csr_array
    by_concept: sp.csc_array
    total: int

    @classmethod
    def of(
        cls, person: np.ndarray, concept: np.ndarray, day: np.ndarray, *, concepts: int, total: int
    ) -> "Records":
        """Each person has a concept at most once. `total` includes the people with none."""
        shape = (int(person.max(initial=0)) + 1, concepts)
        by_person = sp.csr_array((day, (person, concept)), shape=shape)
        return cls(by_person, by_person.tocsc(), total)


class Counts(NamedTuple):
    """A column per pair. The last four have a row per population: 0 where it lacks a concept."""

    subject: np.ndarray
    object: np.ndarray
    earlier: np.ndarray
    later: np.ndarray
    joint: np.ndarray
    first: np.ndarray
    second: np.ndarray
    total: np.ndarray


def count(strata: Sequence[Records], fewest: int, subjects: int | None = None) -> Iterator[Counts]:
    """The pairs that at least `fewest` people have, or would have by chance, in order.

    With `subjects`, only those in which one concept is among the first so many.

    >>> records = Records.of(*np.array([[0, 0, 1], [0, 1, 0], [3, 7, 5]]), concepts=2, total=2)
    >>> [(int(each.joint[0, 0]), int(each.earlier[0])) for each in count([records], fewest=1)]
    [(1, 1)]
    """
    singles = np.array([np.diff(each.by_concept.indptr) for each in strata], np.int64)
    concepts, workers = singles.shape[1], os.cpu_count() or 1
    size = max(_BLOCK_CELLS // (concepts * len(strata)), 1)
    rows = range(concepts)[:subjects]
    blocks = [rows[start : start + size] for start in rows[::size]]
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(blocks), 2 * workers):
            some = blocks[start : start + 2 * workers]
            yield from pool.map(partial(_count_block, strata, singles, fewest), some)


def _count_block(
    strata: Sequence[Records], singles: np.ndarray, fewest: int, rows: range
) -> Counts:
    totals = np.array([[each.total] for each in strata])
    # For each population, subject and object: the people with both, earlier and later.
    cells = np.zeros((len(strata), len(rows), singles.shape[1] - rows.start, 3), np.int32)
    for (by_person, by_concept, _), out in zip(strata, cells, strict=True):
        _tally(
            (by_person.indptr, by_person.indices, by_person.data),
            (by_concept.indptr, by_concept.indices, by_concept.data),
            rows.start,
            out,
        )
    expected = (singles[:, rows] / totals).T @ singles[:, rows.start :]
    subject, object = np.nonzero((cells[..., 0].sum(axis=0) >= fewest) | (expected >= fewest))
    subject, object = subject[subject < object], object[subject < object]
    joint, earlier, later = np.moveaxis(cells[:, subject, object], 2, 0)
    subject, object = subject + rows.start, object + rows.start
    first, second = singles[:, subject], singles[:, object]
    both = (first > 0) & (second > 0)
    return Counts(
        *(subject, object, earlier.sum(axis=0), later.sum(axis=0)),
        *(joint, first * both, second * both, totals * both),
    )


@numba.njit(cache=True, nogil=True)
def _tally(by_person: tuple, by_concept: tuple, start: int, cells: np.ndarray) -> None:
    """One subject at a time, so that its row of counts stays in the processor's cache."""
    person_starts, concepts, days = by_person
    concept_starts, people, subject_days = by_concept
    for subject in range(start, start + len(cells)):
        row = cells[subject - start]
        for at in range(concept_starts[subject], concept_starts[subject + 1]):
            day = subject_days[at]
            # A person's concepts are sorted, and the subject is among them.
            other = person_starts[people[at] + 1] - 1
            while concepts[other] > subject:
                cell = row[concepts[other] - start]
                cell[0] += 1
                cell[1] += (day < days[other]) & (day != NO_DATE)
                cell[2] += (days[other] < day) & (days[other] != NO_DATE)
                other -= 1
