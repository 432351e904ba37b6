"""The claims as one question sees them: cut at a year, ruled on, and with concept sets as one."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from confoundry import names
from confoundry.analysis.structure import arrows, ranking
from confoundry.errors import QuestionError
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import rulings
from confoundry.queries.structure.claims import Claims
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.served import ServedClaims
from confoundry.queries.years import check_years

_VAGUE = set(names.VAGUE_WORDS.split())
# SemRep reads everyday words as these concepts, which links them to everything.
_MISREADINGS = ("Question of pregnancy", "Short menstrual periods", "Vitelliform dystrophy")


class Knowledge:
    """A concept set goes by its first member's number, and has its members' best claims."""

    def __init__(
        self, context: Context, named: Sequence[Selection], until: int | None = None
    ) -> None:
        check_years(context, until)
        self.context = context
        self.rulings = rulings.read(context)
        self.claims: Claims = (
            claim_index(context, until) if context.folder else ServedClaims(context)
        )
        self._named = {each.numbers[0]: each for each in reversed(named)}
        self._merged = {n: each.numbers[0] for each in named for n in each.numbers[1:]}

    def members(self, number: int) -> list[int]:
        return self._named[number].numbers if number in self._named else [number]

    def alters(self, number: int) -> bool:
        """Whether this concept's claims may differ from what the sources say."""
        ruled = any(number in (each.cause, each.effect) for each in self.rulings)
        return ruled or bool(self._merged)

    def touching(
        self, numbers: Sequence[int], predicates: Collection[str] = arrows.PREDICATES
    ) -> pd.DataFrame:
        members = [member for number in numbers for member in self.members(number)]
        found = self.claims.touching(members, predicates)
        return self._merge(self.rulings.apply(found, set(members), both_ends=False))

    def among(
        self, numbers: Sequence[int], predicates: Collection[str] = arrows.DIRECTED
    ) -> pd.DataFrame:
        members = [member for number in numbers for member in self.members(number)]
        found = self.claims.among(members, predicates)
        return self._merge(self.rulings.apply(found, set(members), both_ends=True))

    def concepts(self, numbers: Collection[int]) -> pd.DataFrame:
        found = self.claims.concepts(np.asarray(numbers))
        for number, each in self._named.items():
            if len(each.numbers) > 1 and number in found.index:
                degree = self.claims.concepts(each.numbers)["degree"].max()
                found.loc[number, ["id", "name", "degree"]] = [
                    "; ".join(each.ids),
                    each.name,
                    degree,
                ]
        return found

    def weigh(self, claims: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The arrows that these claims draw, and the concepts at their ends."""
        ends = [claims["subject"], claims["object"], np.array(list(self._named), np.int64)]
        found = self.concepts(pd.unique(np.concatenate(ends)))
        return arrows.weigh(claims, found["degree"], self.claims.total), found

    def neighbours(self, exposure: int, outcome: int) -> pd.DataFrame:
        """The concepts next to either, with their arrows' strengths, and `usable`.

        Not usable are the vague, known misreadings, and the pair under another name.
        """
        claims = self.touching([exposure, outcome], (*arrows.PREDICATES, "ISA"))
        # Hundreds of labels list any common outcome, and they cannot be told apart.
        claims = claims[
            (claims["predicate"] != "HAS_ADVERSE_EFFECT") | (claims["subject"] == exposure)
        ]
        weighed, found = self.weigh(claims)
        links = arrows.around(weighed, exposure, outcome).join(found)
        links["specificity"] = ranking.specificity(links["degree"], self.claims.total)
        ruled = claims[claims["predicate"] == arrows.ACCEPTED]
        vouched = links.index.isin([*ruled["subject"], *ruled["object"]])
        isa = claims[(claims["predicate"] == "ISA") & (claims["citations"] > 1)]
        same = [
            *isa["subject"][isa["object"].isin([exposure, outcome])],
            *isa["object"][isa["subject"] == exposure],
            *self._qualified_forms(links["name"], [exposure, outcome]),
        ]
        unfit = links["generic"] | links.index.isin(same) | links["name"].isin(_MISREADINGS)
        links["usable"] = vouched | ~unfit
        return links

    def _qualified_forms(self, candidates: pd.Series, pair: Sequence[int]) -> list[int]:
        """Such as "Liver Failure, Acute" for liver failure."""
        members = [member for number in pair for member in self.members(number)]
        found, lowered = [], candidates.str.lower()
        for words in map(_words, self.claims.concepts(members)["name"]):
            alike = lowered
            # A hub has too many neighbours to split every name into words.
            for word in sorted(words, key=len):
                alike = alike[alike.str.contains(rf"(?:^|\W){re.escape(word)}(?:\W|$)")]
            found += [n for n, other in alike.items() if words <= _words(other) <= words | _VAGUE]
        return found

    def _merge(self, claims: pd.DataFrame) -> pd.DataFrame:
        if not self._merged:
            return claims
        ends = {end: claims[end].replace(self._merged) for end in ("subject", "object")}
        ranked = claims.assign(**ends).sort_values(["citations", "pmid"], ascending=False)
        return ranked.drop_duplicates(["subject", "predicate", "object"])


def check_distinct(drug: Selection, outcome: Selection) -> None:
    if set(drug.ids) & set(outcome.ids):
        raise QuestionError(f"{drug.name!r} is both the drug and the outcome. Name two things.")


def _words(name: str) -> set[str]:
    return set(name.lower().replace(",", " ").split())
