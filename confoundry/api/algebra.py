"""PSI's vector algebra, by concept name."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import pandas as pd
from numpy.typing import ArrayLike

from confoundry.analysis.embeddings.psi import Vector, bundle
from confoundry.api.questions import checked_limit
from confoundry.errors import QuestionError
from confoundry.queries import concepts
from confoundry.queries.context import Context
from confoundry.queries.structure import psi


class Algebra:
    """In Malec et al.'s notation. `a * b` binds or releases, and `a + b` superposes."""

    def __init__(
        self, context: Callable[[], AbstractContextManager[Context]], seed: int, until: int | None
    ) -> None:
        self._context, self._settings = context, (seed, until)

    def E(self, concept: str) -> Vector:
        """The elemental vector: random bits that stand for the concept itself."""
        with self._context() as context:
            return psi.elemental(concepts.select(context, concept), self._settings[0])

    def S(self, concept: str) -> Vector:
        """The semantic vector: all that the literature claims of the concept."""
        with self._context() as context:
            named = concepts.select(context, concept)
            if vector := psi.Space(context, [named], *self._settings).semantic(named):
                return vector
        raise QuestionError(f"The literature has no claim about {named.name}, so it has no vector.")

    def P(self, predicate: str) -> Vector:
        """A predicate's vector. "CAUSES_INV" reads "is caused by"."""
        return psi.predicate(predicate, self._settings[0])

    @staticmethod
    def bundle(vectors: Sequence[Vector], weights: ArrayLike | None = None) -> Vector:
        """Superpose any number of vectors, by weighted majority."""
        return bundle(vectors, weights)

    def nearest(self, vector: Vector, limit: int = 10) -> pd.DataFrame:
        """The concepts whose elemental vectors are most like it. Below 0.03 may well be chance."""
        if not isinstance(vector, Vector):
            raise QuestionError('Give a vector, such as S("aspirin") * P("TREATS").')
        with self._context() as context:
            found = psi.Space(context, [], *self._settings).nearest(vector, checked_limit(limit))
            return found[["id", "name", "kind", "score"]].reset_index(drop=True)
