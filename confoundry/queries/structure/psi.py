"""PSI on a release: semantic vectors made on demand from each concept's own claims."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import xor
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry import tables
from confoundry.analysis.embeddings import psi
from confoundry.analysis.embeddings.psi import Vector
from confoundry.analysis.structure.arrows import ACCEPTED
from confoundry.errors import QuestionError, suggest
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import combined
from confoundry.queries.structure.claims import PREDICATE
from confoundry.queries.structure.index import ClaimIndex, claim_index
from confoundry.queries.structure.knowledge import Knowledge, check_distinct

_SYMMETRIC = ("COEXISTS_WITH", "ASSOCIATED_WITH", "INTERACTS_WITH", "COMPARED_WITH", "SAME_AS")
# An accepted arrow weighs as much as a claim with this many citations.
_ACCEPTED_CITATIONS = 100


def inverse(name: str) -> str:
    if name.removeprefix("NEG_") in _SYMMETRIC:
        return name
    return name.removesuffix("_INV") if name.endswith("_INV") else f"{name}_INV"


_STORED = ["CAUSES" if name == ACCEPTED else name for name in PREDICATE.categories]
_RELATIONS = np.array([*_STORED, *map(inverse, _STORED)], object)


class Space:
    """Generic concepts are left out, and so are labels, which the paper does not use."""

    def __init__(
        self, context: Context, named: Sequence[Selection], seed: int, until: int | None = None
    ) -> None:
        self._index = claim_index(context, until)
        self.knowledge = Knowledge(context, named, until)
        self._seed, self._until = seed, until
        self._seeds = _seeds(self._index, seed)
        self._generic = self._index.every_concept["generic"].to_numpy()
        self._degrees = self._index.every_concept["degree"].to_numpy()

    def predicate(self, name: str) -> Vector:
        return predicate(name, self._seed)

    def semantic(self, concept: Selection) -> Vector | None:
        """A claim weighs log(1 + citations) times the other concept's IDF. None with no claims."""
        number = concept.numbers[0]
        if number in self._index.hubs and not (self._seed or self.knowledge.alters(number)):
            return self.hub_vector(number)
        return self._bundled(*self._claims(concept))

    def hub_vector(self, number: int) -> Vector | None:
        """From the sources' claims as they are. It is kept with the release."""

        def write(folder: Path) -> None:
            claims = self._index.touching([number], tables.PREDICATES)
            vector = self._bundled(*self._seen_from(number, claims))
            (folder / "words").write_bytes(vector.words.tobytes() if vector else b"")

        folder = stored(self.knowledge.context, "psi", (number, self._seed, self._until), write)
        words = np.fromfile(folder / "words", np.uint64)
        return Vector(words) if len(words) else None

    def nearest(self, vector: Vector, limit: int | None) -> pd.DataFrame:
        """By concept number, those whose elemental vectors are most like `vector`."""
        places = np.flatnonzero(~self._generic & (self._degrees > 0))
        scores = psi.similarities(vector, self._seeds[places])
        top = pd.Series(scores).nlargest(limit or len(scores)).index.to_numpy()
        return self._index.concepts(places[top] + 1).assign(score=scores[top].round(4))

    def patterns(self, pairs: Sequence[tuple[Selection, Selection]]) -> pd.DataFrame:
        """The two-predicate paths that best explain the pairs (Cohen et al. 2012).

        S(a) * S(b) resembles P(first) * P(second) wherever the two share a neighbour. XOR cannot
        tell which predicate is whose, so real paths share out each product's similarity.
        """
        paths: Counter[tuple[str, str]] = Counter()
        explained: Counter[tuple[str, str]] = Counter()
        products = []
        for pair in pairs:
            drug, outcome = map(self.semantic, pair)
            if not drug or not outcome:
                continue
            products.append(drug * outcome)
            first, second = (
                pd.DataFrame({"middle": others, "relation": _RELATIONS[relations]})
                for others, relations, _ in map(self._claims, pair)
            )
            shared = first.merge(second, on="middle").value_counts(["relation_x", "relation_y"])
            paths.update(shared.to_dict())
            explained.update(shared.index.tolist())
        alike: Counter[object] = Counter()
        for path, count in paths.items():
            alike[_product(path)] += count
        query = psi.bundle(products) if products else None
        rows = [
            (
                f"{first} + {second}",
                query.similarity(self.predicate(first) * self.predicate(second))
                * count
                / alike[_product((first, second))],
                explained[first, second],
                count,
            )
            for (first, second), count in paths.items()
            if query
        ]
        found = pd.DataFrame(rows, columns=["pattern", "score", "pairs", "paths"]).round(4)
        return found.sort_values(["score", "pattern"], ascending=[False, True], ignore_index=True)

    def _bundled(
        self, others: np.ndarray, relations: np.ndarray, citations: np.ndarray
    ) -> Vector | None:
        if not len(others):
            return None
        idf = np.log1p(self._index.total / np.maximum(self._degrees[others - 1], 1))
        predicates = psi.seeds(_RELATIONS, self._seed)[relations]
        return psi.semantic(self._seeds[others - 1], predicates, idf * np.log1p(citations))

    def _claims(self, concept: Selection) -> tuple[np.ndarray, ...]:
        number = concept.numbers[0]
        return self._seen_from(number, self.knowledge.touching([number], tables.PREDICATES))

    def _seen_from(self, number: int, claims: pd.DataFrame) -> tuple[np.ndarray, ...]:
        """Of each claim: the other concept, a place in `_RELATIONS`, and the citations."""
        subject, object = claims["subject"].to_numpy(), claims["object"].to_numpy()
        others = np.where(subject == number, object, subject)
        codes = claims["predicate"].array.codes.astype(np.int64)
        accepted = (claims["predicate"] == ACCEPTED).to_numpy()
        relations = codes + len(_STORED) * (subject != number)
        # An accepted arrow into a drug is what TREATS says.
        if self._index.concepts([number])["kind"].iloc[0] == "drug":
            relations[accepted & (object == number)] = _STORED.index("TREATS")
        citations = np.where(accepted, _ACCEPTED_CITATIONS, claims["citations"])
        kept = (subject != object) & ~self._generic[others - 1]
        return others[kept], relations[kept], citations[kept]


def elemental(concept: Selection, seed: int) -> Vector:
    return psi.bundle([psi.elemental(each, seed) for each in concept.ids])


def predicate(name: str, seed: int) -> Vector:
    """Such as TREATS, or CAUSES_INV for "is caused by"."""
    key = "_".join(name.upper().replace("-", " ").split())
    if (plain := key.removesuffix("_INV")) not in tables.PREDICATES:
        raise QuestionError(f"There is no predicate {name!r}. {suggest(plain, tables.PREDICATES)}")
    return psi.elemental(key if key == plain else inverse(plain), seed)


def confounders(
    context: Context, drug: Selection, outcome: Selection, limit: int | None, until: int | None
) -> pd.DataFrame:
    space = Space(context, [drug, outcome], 0, until)
    return combined.with_support(
        space.knowledge, ranked(space, drug, outcome, limit), drug, outcome
    )


def ranked(space: Space, drug: Selection, outcome: Selection, limit: int | None) -> pd.DataFrame:
    """Malec et al.'s query: S(drug) * P(TREATS) + S(outcome) * P(CAUSES_INV)."""
    check_distinct(drug, outcome)
    arms = [
        vector * space.predicate(relation)
        for concept, relation in ((drug, "TREATS"), (outcome, "CAUSES_INV"))
        if (vector := space.semantic(concept))
    ]
    own = [*drug.numbers, *outcome.numbers]
    query = psi.bundle(arms) if arms else psi.elemental("")
    found = space.nearest(query, limit and 2 * limit + 10 + len(own)).drop(own, errors="ignore")
    return combined.best(
        space.knowledge.context, found if arms else found[:0], drug, outcome, limit
    )


def _product(path: tuple[str, str]) -> frozenset[str]:
    return reduce(xor, (frozenset([name]) for name in path))


@lru_cache(maxsize=2)
def _seeds(index: ClaimIndex, seed: int) -> psi.Words:
    return psi.seeds(index.every_concept["id"], seed)
