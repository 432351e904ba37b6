"""Claims read from a Neo4j server, for a connection that has no workspace."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from confoundry.queries.context import Context
from confoundry.queries.structure.claims import COLUMNS, STORED

_ANY = "|".join(STORED)
_CLAIM = {
    "subject": "startNode(r).id",
    "predicate": "type(r)",
    "object": "endNode(r).id",
    "citations": "coalesce(r.citations, 1)",
    "pmid": "coalesce(r.pmids[0], 0)",
}
_CONCEPT = {
    **{name: f"c.{name}" for name in ("id", "name", "kind", "generic")},
    "degree": f"COUNT {{ (c)-[:{_ANY}]->() }} + COUNT {{ (c)<-[:{_ANY}]-() }}",
}


class ServedClaims:
    """Concepts are numbered as they are met, after those that the user has named."""

    def __init__(self, context: Context) -> None:
        self._engine = context.engine
        self._numbers = dict(context.db.sql("SELECT id, concept FROM concepts").fetchall())
        self._id_of = {number: identifier for identifier, number in self._numbers.items()}

    @cached_property
    def total(self) -> int:
        return int(self._engine.run(f"MATCH ()-[r:{_ANY}]->() RETURN count(r)", {}).iloc[0, 0])

    def touching(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        return self._match("(c:Concept)-[r]-(:Concept) WHERE c.id IN $ids", numbers, predicates)

    def among(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        both = "(s:Concept)-[r]->(o:Concept) WHERE s.id IN $ids AND o.id IN $ids"
        return self._match(both, numbers, predicates)

    def concepts(self, numbers: ArrayLike) -> pd.DataFrame:
        ids = self._ids(numbers)
        found = self._rows("MATCH (c:Concept) WHERE c.id IN $ids", _CONCEPT, ids=ids)
        found = found.set_index("id", drop=False).loc[ids].set_axis(np.asarray(numbers, np.int64))
        return found.astype({"generic": bool, "degree": "int64"})

    def _ids(self, numbers: ArrayLike) -> list[str]:
        return [self._id_of[number] for number in np.asarray(numbers).tolist()]

    def _match(self, path: str, numbers: Sequence[int], types: Collection[str]) -> pd.DataFrame:
        match = f"MATCH {path} AND type(r) IN $types AND r.managed WITH DISTINCT r"
        found = self._rows(match, _CLAIM, ids=self._ids(numbers), types=list(types))
        ends = {end: found[end].tolist() for end in ("subject", "object")}
        new = sorted(set().union(*ends.values()).difference(self._numbers))
        for number, identifier in enumerate(new, max(self._id_of, default=0) + 1):
            self._numbers[identifier], self._id_of[number] = number, identifier
        for end, ids in ends.items():
            found[end] = [self._numbers[identifier] for identifier in ids]
        return found.astype(COLUMNS)

    def _rows(self, match: str, columns: Mapping[str, str], **parameters: object) -> pd.DataFrame:
        """As one record, since the driver spends far longer on each record than on its values."""
        query = f"{match} RETURN collect([{', '.join(columns.values())}])"
        return pd.DataFrame(self._engine.run(query, parameters).iloc[0, 0], columns=list(columns))
