"""Claims read from a Neo4j server, for a connection that has no workspace."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from confoundry.queries.context import Context
from confoundry.queries.structure.claims import STORED, claim_frame

_ANY = "|".join(STORED)
_CLAIM = """type(r) IN $types AND r.managed
    RETURN DISTINCT startNode(r).id AS subject, type(r) AS predicate, endNode(r).id AS object,
           coalesce(r.citations, 1) AS citations, coalesce(r.pmids[0], 0) AS pmid"""


class ServedClaims:
    """Concepts are numbered as they are met, after those that the user has named."""

    def __init__(self, context: Context) -> None:
        self._engine = context.engine
        self._numbers = dict(context.db.sql("SELECT id, concept FROM concepts").fetchall())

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
        found = self._engine.run(
            f"""MATCH (c:Concept) WHERE c.id IN $ids
                RETURN c.id AS id, c.name AS name, c.kind AS kind, c.generic AS generic,
                       COUNT {{ (c)-[:{_ANY}]->() }} + COUNT {{ (c)<-[:{_ANY}]-() }} AS degree""",
            {"ids": ids},
        )
        found = found.set_index("id", drop=False).loc[ids].set_axis(np.asarray(numbers, np.int64))
        return found.astype({"generic": bool, "degree": "int64"})

    def _ids(self, numbers: ArrayLike) -> list[str]:
        ids = {number: identifier for identifier, number in self._numbers.items()}
        return [ids[number] for number in np.asarray(numbers).tolist()]

    def _match(self, path: str, numbers: Sequence[int], types: Collection[str]) -> pd.DataFrame:
        parameters = {"ids": self._ids(numbers), "types": list(types)}
        found = self._engine.run(f"MATCH {path} AND {_CLAIM}", parameters)
        first = max(self._numbers.values(), default=0) + 1
        new = sorted({*found["subject"], *found["object"]} - set(self._numbers))
        self._numbers |= {identifier: first + at for at, identifier in enumerate(new)}
        for end in ("subject", "object"):
            found[end] = found[end].map(self._numbers)
        return claim_frame(found.to_numpy().tolist())
