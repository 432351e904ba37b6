"""The simulated world's concepts. The names are real; every id and every fact is invented."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

DRUG, COMPARATOR, OUTCOME = "Celecoxib", "Naproxen", "Gastrointestinal hemorrhage"
MEDIATOR, COLLIDER = "Gastric erosion", "Anemia"

DRUGS = (DRUG, COMPARATOR, "Warfarin", "Methotrexate", "Metformin", "Lisinopril", "Omeprazole")
DISORDERS = (
    *(OUTCOME, MEDIATOR, COLLIDER, "Peptic ulcer", "Rheumatoid arthritis"),
    *("Chronic kidney disease", "Osteoarthritis", "Hypertension", "Type 2 diabetes", "Gout"),
    *("Atrial fibrillation", "Nausea", "Toxic effect"),
)
NAMED = (*DRUGS, *DISORDERS)


@dataclass(frozen=True)
class World:
    """How large the simulation is. Beside the named concepts are `filler` ones with no story."""

    patients: int = 40_000
    events_per_patient: int = 4
    predications: int = 5_000
    cases: int = 4_000
    quarters: int = 2
    filler: int = 120
    hazard_ratio: float = 0.6
    seed: int = 1

    @cached_property
    def is_drug(self) -> NDArray[np.bool_]:
        return np.array(
            [*(name in DRUGS for name in NAMED), *(n % 4 == 0 for n in range(self.filler))]
        )

    @cached_property
    def names(self) -> pa.Array:
        kinds = np.where(self.is_drug, "drug", "disorder")[len(NAMED) :]
        return pa.array([*NAMED, *(f"Simulated {kind} {n}" for n, kind in enumerate(kinds))])

    @cached_property
    def cuis(self) -> pa.Array:
        """UMLS has not issued CUIs this high."""
        return pa.array([f"C{9_000_000 + number}" for number in range(len(self.is_drug))])

    def random(self, part: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, part])

    def filler_of(self, *, drugs: bool | None) -> NDArray[np.int64]:
        """The filler drugs, the filler disorders, or with None both."""
        pool = np.arange(len(NAMED), len(self.is_drug))
        return pool if drugs is None else pool[self.is_drug[pool] == drugs]

    def draw_filler(
        self,
        random: np.random.Generator,
        size: int,
        *,
        drugs: bool | None = None,
        most: int | None = None,
    ) -> NDArray[np.int64]:
        """Filler concepts, of which a few are very common and most are rare."""
        pool = self.filler_of(drugs=drugs)
        return pool[heavy_tailed(random, len(pool[:most]), size)]


def heavy_tailed(random: np.random.Generator, choices: int, size: int) -> NDArray[np.int64]:
    """Numbers below `choices`, with k drawn in proportion to 1 / (k + 10)."""
    return (10 * (1 + choices / 10) ** random.random(size) - 10).astype(np.int64)


def number(name: str) -> int:
    return NAMED.index(name)
