"""Choose a comparator through the graph, without looking at any outcome."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from confoundry.analysis.effects import propensity
from confoundry.analysis.structure import arrows
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.effects import cohorts
from confoundry.queries.effects.covariates import Covariates
from confoundry.queries.effects.settings import NewUser
from confoundry.queries.structure.knowledge import Knowledge

_SHORTLIST = 5
_FEWEST_USERS = 100
_FEWEST_FOR_EACH_EXPOSED = 0.05
# This many from each group tell well enough how alike the groups are.
_SAMPLE = 5_000
_SOURCES = {"a label": ["INDICATED_FOR"], "the literature": ["INDICATED_FOR", "TREATS"]}


def choose(
    context: Context, drug: Selection, settings: NewUser, excluded: Collection[int | str]
) -> tuple[Selection | None, str]:
    """Of the drugs that share most indications, the one whose users are most like the drug's."""
    knowledge = Knowledge(context, [drug])
    for where, predicates in _SOURCES.items():
        shared = _shared_indications(knowledge, drug, predicates)
        if shared.empty:
            continue
        cohorts.gather_starts(context.patients, [*drug.numbers, *shared.index])
        users = cohorts.new_user_counts(context.patients, settings.washout_days)
        exposed = users.reindex(drug.numbers).sum()
        enough = max(min(_FEWEST_USERS, exposed), _FEWEST_FOR_EACH_EXPOSED * exposed, 1)
        found = knowledge.concepts(shared.index).assign(
            shared=shared.map(len), users=users.reindex(shared.index)
        )
        ranked = found[found["users"] >= enough].sort_values(
            ["shared", "users", "id"], ascending=False
        )
        shortlist = [Selection(r.name, [r.id], [r.Index]) for r in ranked[:_SHORTLIST].itertuples()]
        if not shortlist:
            continue
        best, why = shortlist[0], "No other such drug has enough new users."
        if shortlist[1:]:
            alike = [_equipoise(context, drug, other, settings, excluded) for other in shortlist]
            best = shortlist[int(np.argmax(alike))]
            listed = (f"{o.name} {share:.0%}" for o, share in zip(shortlist, alike, strict=True))
            why = f"Its users are the most alike (in equipoise: {', '.join(listed)})."
        indications = "; ".join(shared[best.numbers[0]][:3])
        return best, f"It shares an indication in {where} ({indications}). {why}"
    return None, "The graph knows no other drug for its indications with enough new users."


def _shared_indications(knowledge: Knowledge, drug: Selection, predicates: list[str]) -> pd.Series:
    """For each other drug, the names of the conditions that both are given for."""

    def uses(numbers: list[int]) -> pd.DataFrame:
        claims = knowledge.touching(numbers, predicates)
        accepted = claims["predicate"] == arrows.ACCEPTED
        claims = claims[
            accepted | (claims["predicate"] == "INDICATED_FOR") | (claims["citations"] > 1)
        ]
        conditions, drugs = (knowledge.concepts(ends) for ends in arrows.ends(claims))
        found = pd.DataFrame(
            {"drug": drugs.index, "condition": conditions.index, "name": conditions["name"].array}
        )
        typed = (
            drugs["kind"].isin(["drug", "other"]).to_numpy()
            & conditions["kind"].isin(["disorder", "other"]).to_numpy()
        )
        return found[typed & ~conditions["generic"].to_numpy()].drop_duplicates()

    found = uses(drug.numbers[:1])
    own = found["condition"][found["drug"] == drug.numbers[0]].tolist()
    others = uses(own)
    others = others[others["condition"].isin(own) & (others["drug"] != drug.numbers[0])]
    return others.groupby("drug")["name"].agg(sorted)


def _equipoise(
    context: Context,
    drug: Selection,
    other: Selection,
    settings: NewUser,
    excluded: Collection[int | str],
) -> float:
    entrants = cohorts.enrol(context, drug, other, settings, most=_SAMPLE)
    exposed = entrants.people["exposed"].to_numpy(bool)
    if exposed.all() or not exposed.any():
        return 0
    left_out = [*excluded, *drug.numbers, *other.numbers]
    matrix = Covariates.of(context, entrants, None, left_out).matrix
    return propensity.equipoise(
        propensity.fit(matrix, exposed, np.zeros(matrix.shape[1], bool)).scores, exposed
    )
