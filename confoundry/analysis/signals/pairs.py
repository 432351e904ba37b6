"""Count how often each pair of concepts is recorded for one person, and which came first."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp

from confoundry.analysis.kernels import kernel

NO_DATE = -(2**31)
_BLOCK_CELLS = 1 << 22


class Stratum(Protocol):
    """One population: its `total` people, and in `singles` how many have each concept."""

    @property
    def total(self) -> int: ...

    @property
    def singles(self) -> np.ndarray: ...

    def tally(self, rows: range, cells: np.ndarray) -> None:
        """Fill in the people with both, earlier and later, for these subjects and later objects."""


class Records(NamedTuple):
    """A `Stratum` with a row per person, a column per concept, and the day of the first record."""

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

    @property
    def singles(self) -> np.ndarray:
        return np.diff(self.by_concept.indptr)

    def tally(self, rows: range, cells: np.ndarray) -> None:
        people, concepts = ((each.indptr, each.indices, each.data) for each in self[:2])
        _tally(people, concepts, rows.start, cells)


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


def count(strata: Sequence[Stratum], fewest: int, subjects: int | None = None) -> Iterator[Counts]:
    """The pairs that at least `fewest` people have, or would have by chance, in order.

    With `subjects`, only those in which one concept is among the first so many.

    >>> records = Records.of(*np.array([[0, 0, 1], [0, 1, 0], [3, 7, 5]]), concepts=2, total=2)
    >>> [(int(each.joint[0, 0]), int(each.earlier[0])) for each in count([records], fewest=1)]
    [(1, 1)]
    """
    singles = np.array([each.singles for each in strata], np.int64)
    blocks, workers = _blocks(singles.shape[1], len(strata), subjects), os.cpu_count() or 1
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(blocks), 2 * workers):
            some = blocks[start : start + 2 * workers]
            yield from pool.map(partial(_count_block, strata, singles, fewest), some)


def tallies(records: Records) -> Iterator[tuple[np.ndarray, ...]]:
    """Subject, object, both, earlier and later, for each pair that anyone has."""
    concepts = len(records.singles)
    for rows in _blocks(concepts, 1, None):
        (cells,) = _tallied([records], rows, concepts)
        subject, object = np.nonzero(cells[..., 0])
        yield subject + rows.start, object + rows.start, *cells[subject, object].T


def _blocks(concepts: int, strata: int, subjects: int | None) -> list[range]:
    size, rows = max(_BLOCK_CELLS // (concepts * strata), 1), range(concepts)[:subjects]
    return [rows[start : start + size] for start in rows[::size]]


def _tallied(strata: Sequence[Stratum], rows: range, concepts: int) -> np.ndarray:
    """For each population, subject and object: the people with both, earlier and later."""
    cells = np.zeros((len(strata), len(rows), concepts - rows.start, 3), np.int32)
    for stratum, out in zip(strata, cells, strict=True):
        stratum.tally(rows, out)
    return cells


def _count_block(
    strata: Sequence[Stratum], singles: np.ndarray, fewest: int, rows: range
) -> Counts:
    totals = np.array([[each.total] for each in strata])
    cells = _tallied(strata, rows, singles.shape[1])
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


@kernel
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
