"""Questions about causal structure that need a workspace's tables."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from confoundry.api.questions import Questions, checked_limit
from confoundry.queries import concepts

if TYPE_CHECKING:
    from confoundry.api.algebra import Algebra
    from confoundry.queries.structure.results import CausalGraph


class Structure(Questions):
    def rulings(self) -> pd.DataFrame:
        """Each arrow that `rulings.csv` accepts or rejects, with what the sources claim of it."""
        from confoundry.queries.structure import rulings
        from confoundry.queries.structure.citing import of_rulings

        with self._context() as context:
            return of_rulings(context, rulings.read(context))

    def causal_graph(
        self,
        condition: str,
        *,
        edges: str = "C1",
        threshold: float | None = None,
        reduce: str = "node2vec-cooccurrence",
        size: int = 25,
        max_path: int = 5,
        min_patients: int = 0,
        p: float = 1.0,
        q: float = 1.0,
        seed: int = 0,
    ) -> "CausalGraph":
        """The conditions that cause it or follow from it, pruned by patients (Nordon et al.).

        `edges` is a rule from C1 to C5, and `threshold` its m. `reduce` is how the `size` nearest
        conditions are found. Conditions with fewer than `min_patients` are not tested.

        >>> kg.causal_graph("anemia", reduce="none", max_path=2).conditions["path"][1]
        'Gastric erosion -> Gastrointestinal hemorrhage -> Anemia'
        """
        from confoundry.queries.structure.causal_graph import Settings, causal_graph

        settings = Settings(
            edges.strip().upper(),
            threshold,
            reduce.strip().lower(),
            size,
            max_path,
            min_patients,
            p,
            q,
            seed,
        )
        with self._context() as context:
            return causal_graph(context, concepts.select(context, condition), settings)

    def similar(
        self,
        concept: str,
        *,
        method: str = "node2vec",
        any_kind: bool = False,
        limit: int = 10,
        p: float = 1.0,
        q: float = 1.0,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The nearest concepts of the same kind, by "node2vec" or "word2vec" vectors."""
        from confoundry.queries.structure.vectors import similar

        with self._context() as context:
            named = concepts.select(context, concept)
            return similar(
                context,
                named,
                method=method,
                any_kind=any_kind,
                limit=checked_limit(limit),
                p=p,
                q=q,
                seed=seed,
            )

    def psi(self, *, seed: int = 0, until: int | None = None) -> "Algebra":
        """The literature as 32,000-bit vectors: `E`, `S`, `P`, `bundle` and `nearest`.

        >>> v = kg.psi()
        >>> v.nearest(v.S("methotrexate") * v.P("TREATS"))["name"][0]
        'Rheumatoid arthritis'
        """
        from confoundry.api.algebra import Algebra

        return Algebra(self._context, seed, until)

    def infer_patterns(
        self,
        pairs: str | os.PathLike[str] | pd.DataFrame | Iterable[tuple[str, str]],
        *,
        limit: int = 10,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The two-step paths that best explain example pairs of a drug and an outcome.

        "TREATS + CAUSES_INV" reads: the drug treats X, and the outcome is caused by X.

        >>> kg.infer_patterns([("celecoxib", "GI bleed")])["pattern"][0]
        'TREATS + CAUSES_INV'
        """
        from confoundry.queries.pairs import read_pairs
        from confoundry.queries.structure.psi import Space

        with self._context() as context:
            named = [
                (concepts.select(context, pair.drug), concepts.select(context, pair.outcome))
                for pair in read_pairs(pairs)
            ]
            space = Space(context, [each for pair in named for each in pair], seed)
            return space.patterns(named)[: checked_limit(limit)]
