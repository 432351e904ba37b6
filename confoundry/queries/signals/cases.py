"""Reports, notes or patients as cases, each with its drugs and its outcomes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy.sparse as sp

_AGE_BANDS = (18, 45, 65, 75, 85)
_AGES = ("0-17", "18-44", "45-64", "65-74", "75-84", "85+")
_SEXES = ("female", "male")
STRATA = ("age", "sex", "year")
TRAITS = (*STRATA, "quarter")


def traits(age: str, sex: str, date: str, year: str) -> str:
    """SQL for the columns of `TRAITS`. Each is a whole number, and 0 where it is unknown."""
    band = " + ".join(f"({age} >= {bound})::INT" for bound in _AGE_BANDS)
    return f"""coalesce(1 + {band}, 0)::SMALLINT AS age,
               (CASE {sex} WHEN 'F' THEN 1 WHEN 'M' THEN 2 ELSE 0 END)::SMALLINT AS sex,
               coalesce({year}, 0)::SMALLINT AS year,
               coalesce(4 * year({date}) + quarter({date}) - 1, 0)::INTEGER AS quarter"""


def label(trait: str, level: int) -> str:
    """
    >>> label("age", 2), label("quarter", 4 * 2024 + 2), label("sex", 0)
    ('18-44', '2024Q3', 'unknown')
    """
    if not level:
        return "unknown"
    if names := {"age": _AGES, "sex": _SEXES}.get(trait):
        return names[level - 1]
    return f"{level // 4}Q{level % 4 + 1}" if trait == "quarter" else str(level)


def save(folder: Path, name: str, parts: list[sp.csr_array] | list[np.ndarray]) -> None:
    """Store a matrix or a column, given in runs of cases."""
    if not sp.issparse(parts[0]):
        np.save(folder / name, np.concatenate(parts))
        return
    matrix = sp.vstack(parts, "csr")
    np.save(folder / f"{name}_starts", matrix.indptr)
    np.save(folder / name, matrix.indices)


@dataclass(frozen=True)
class Cases:
    """Stored arrays, read as they are needed. A matrix has a column for each concept number.

    `unit` is what a case is: a report, a patient or a note.
    """

    folder: Path
    width: int
    unit: str

    @cached_property
    def drugs(self) -> sp.csr_array:
        return self.matrix("drugs")

    @cached_property
    def outcomes(self) -> sp.csr_array:
        return self.matrix("outcomes")

    def matrix(self, name: str) -> sp.csr_array:
        items, starts = self.column(name), self.column(f"{name}_starts")
        shape = (len(starts) - 1, self.width)
        return sp.csr_array((np.ones(len(items), bool), items, starts), shape=shape)

    def column(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="c"))

    def levels(self, trait: str) -> tuple[np.ndarray, np.ndarray]:
        """The values that a trait takes, and each case's place among them."""
        present = np.bincount(values := self.column(trait)) > 0
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[values]

    def stratum(self, strata: tuple[str, ...]) -> np.ndarray | None:
        """A number for each case's combination of these traits."""
        if not strata:
            return None
        values, places = zip(*map(self.levels, strata), strict=True)
        return np.asarray(np.ravel_multi_index(places, [len(each) for each in values]), np.int32)


def complete(drugs: sp.csr_array, outcomes: sp.csr_array) -> np.ndarray:
    """Only what has both a drug and an outcome is a case."""
    return (np.diff(drugs.indptr) > 0) & (np.diff(outcomes.indptr) > 0)
