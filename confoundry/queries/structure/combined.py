"""The default search for confounders: whole and partial matches in one ranking."""

import numpy as np
import pandas as pd

from confoundry.analysis.structure import ranking
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import citing
from confoundry.queries.structure.knowledge import Knowledge, check_distinct


def confounders(
    context: Context, drug: Selection, outcome: Selection, limit: int | None, until: int | None
) -> pd.DataFrame:
    check_distinct(drug, outcome)
    knowledge = Knowledge(context, [drug, outcome], until)
    links = knowledge.neighbours(drug.numbers[0], outcome.numbers[0])
    links["score"] = ranking.confounding(links).round(3)
    found = best(context, links[links["usable"] & (links["score"] > 0)], drug, outcome, limit)
    return with_support(knowledge, found, drug, outcome)


def best(
    context: Context, scored: pd.DataFrame, drug: Selection, outcome: Selection, limit: int | None
) -> pd.DataFrame:
    """The rows with the highest `score`, leaving out synonyms of the pair."""
    if limit:
        scored = scored.nlargest(2 * limit + 10, "score", keep="all")
    ranked = scored.sort_values(["score", "id"], ascending=[False, True])
    synonyms = concepts.synonyms_of(context, (drug, outcome), ranked["name"].tolist())
    return ranked[~ranked["name"].isin(synonyms)].head(limit or len(ranked))


def with_support(
    knowledge: Knowledge, found: pd.DataFrame, drug: Selection, outcome: Selection
) -> pd.DataFrame:
    """`id`, `name` and `score`, with the claims that really stand behind each arm."""
    pair = {"drug": drug.numbers[0], "outcome": outcome.numbers[0]}
    claims = knowledge.touching(list(pair.values()))
    claims = claims[claims["subject"].isin(found.index) | claims["object"].isin(found.index)]
    said, weighed = citing.by_arrow(claims), knowledge.weigh(claims)[0]
    rows, linked = found[["id", "name", "score"]].copy(), {}
    for arm, focus in pair.items():
        into = weighed[weighed["effect"] == focus].set_index("cause").reindex(found.index)
        linked[arm] = (into["support"] > 0) | (into["association"] > 0)
        rows[f"{arm}_citations"] = citing.citations(claims, focus).reindex(
            found.index, fill_value=0
        )
    rows["match"] = np.select(
        [linked["drug"] & linked["outcome"], linked["drug"], linked["outcome"]],
        ["both", "drug only", "outcome only"],
        "none",
    )
    for arm, focus in pair.items():
        rows[f"{arm}_claims"] = [said.get((number, focus), "") for number in found.index]
    return rows.reset_index(drop=True)
