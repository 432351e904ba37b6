"""Notes' drugs and disorders: in order for embeddings, and as cases for counting."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from confoundry import sql
from confoundry.analysis.signals import scan
from confoundry.errors import QuestionError
from confoundry.graph.derive.notes import IS_AFFIRMED
from confoundry.queries import release
from confoundry.queries.cache import stored
from confoundry.queries.context import Context
from confoundry.queries.signals import cases

log = logging.getLogger(__name__)

_NOTES_AT_ONCE = 50_000


class Part(NamedTuple):
    """A run of notes, from number `first`: their concepts in order, and each note's offset."""

    first: int
    concepts: np.ndarray
    starts: np.ndarray

    def matrix(self, width: int, wanted: np.ndarray) -> sp.csr_array:
        """Which notes have which of the wanted concepts."""
        kept, notes = wanted[self.concepts], len(self.starts) - 1
        note = np.repeat(np.arange(notes, dtype=np.int32), np.diff(self.starts))
        return scan.incidence(note[kept], self.concepts[kept], (notes, width))


@dataclass(frozen=True)
class Corpus:
    """It is read a part at a time, so its size does not matter."""

    folder: Path

    def parts(self, order: np.random.Generator | None = None) -> Iterator[Part]:
        firsts = sorted(int(path.stem) for path in self.folder.glob("*.npz"))
        for first in firsts if order is None else order.permutation(firsts):
            with np.load(self.folder / f"{first}.npz") as part:
                yield Part(int(first), part["concepts"], part["starts"])


def loaded(context: Context) -> bool:
    return bool(context.db.sql("FROM mentions LIMIT 1").fetchall())


def corpus(context: Context) -> Corpus:
    if not loaded(context):
        raise QuestionError(
            'No note with a known concept is loaded. Add a source of kind "notes" and refresh.'
        )
    return Corpus(stored(context, "corpus", None, lambda draft: _write_corpus(context, draft)))


def _write_corpus(context: Context, folder: Path) -> None:
    log.info("Indexing the notes, once for this release")
    wanted = release.of_kind(context, "drug") | release.of_kind(context, "disorder")
    last = sql.scalar(context.db, "SELECT max(note) FROM notes")
    for first in range(1, last + 1, _NOTES_AT_ONCE):
        end = min(first + _NOTES_AT_ONCE, last + 1)
        note, concept = (
            context.db.sql(
                f"""SELECT note, concept FROM mentions
                    WHERE note >= {first} AND note < {end} AND {IS_AFFIRMED}
                    ORDER BY note, start, concept"""
            )
            .fetchnumpy()
            .values()
        )
        kept = wanted[concept]
        starts = np.searchsorted(note[kept], np.arange(first, end + 1))
        np.savez(folder / str(first), concepts=concept[kept], starts=starts)


def as_cases(context: Context, unit: str) -> cases.Cases:
    """A case is a note, or a patient with all their notes and the date of their first."""
    folder = stored(context, "notes", unit, lambda draft: _write_cases(context, unit, draft))
    return cases.Cases(folder, context.width, unit)


def _write_cases(context: Context, unit: str, folder: Path) -> None:
    text, width, matrices = corpus(context), context.width, defaultdict(list)
    kinds = {
        "drugs": release.of_kind(context, "drug"),
        "outcomes": release.of_kind(context, "disorder"),
    }
    for part in text.parts():
        for name, wanted in kinds.items():
            matrices[name].append(part.matrix(width, wanted))
    found = {name: sp.vstack(matrices.pop(name), "csr") for name in kinds}
    key = "note" if unit == "note" else "person"
    columns = context.db.sql(
        f"""SELECT person, {cases.traits("year(date) - birth_year", "sex", "date", "year(date)")}
            FROM (SELECT {key} AS key, min(person) AS person, min(date) AS date
                  FROM notes GROUP BY 1)
            LEFT JOIN people USING (person) ORDER BY key"""
    ).fetchnumpy()
    if unit == "patient":
        author = context.db.sql("SELECT person FROM notes ORDER BY note").fetchnumpy()["person"]
        shape = len(columns["person"]), len(author)
        owns = scan.incidence(
            np.searchsorted(columns["person"], author), np.arange(shape[1]), shape
        )
        found = {name: owns @ matrix for name, matrix in found.items()}
    kept = cases.complete(**found)
    if not kept.any():
        raise no_pairs()
    for name, values in (found | columns).items():
        cases.save(folder, name, [values[kept]])


def no_pairs() -> QuestionError:
    return QuestionError(
        "No note affirms both a drug and a disorder. If the concepts have no kinds, add a "
        'vocabulary that gives them, such as a source of kind "terms" with a kind column.'
    )
