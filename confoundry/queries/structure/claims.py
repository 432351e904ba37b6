"""The claims of the literature and of labels, fetched by concept number."""

from collections.abc import Collection, Sequence
from typing import Protocol

import pandas as pd
from numpy.typing import ArrayLike

from confoundry import tables
from confoundry.analysis.structure.arrows import ACCEPTED

STORED = (*tables.PREDICATES, *tables.RELATIONS.values())
PREDICATE = pd.CategoricalDtype([*STORED, ACCEPTED])
# A label counts as one citation. `pmid` is the highest, or 0.
COLUMNS = {
    "subject": "int64",
    "predicate": PREDICATE,
    "object": "int64",
    "citations": "int64",
    "pmid": "int64",
}


class Claims(Protocol):
    @property
    def total(self) -> int: ...

    def touching(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        """The claims with one of these concepts at either end, each once."""

    def among(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        """The claims with these concepts at both ends."""

    def concepts(self, numbers: ArrayLike) -> pd.DataFrame:
        """By number: `id`, `name`, `kind`, `generic`, and `degree`, its number of claims."""


def claim_frame(rows: Sequence[Sequence[object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
