"""Choose the few concepts that a pair's causal graph should hold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from confoundry.analysis.structure import arrows, ranking
from confoundry.queries.concepts import Selection
from confoundry.queries.structure import combined
from confoundry.queries.structure.knowledge import Knowledge

# An eighth of the places are kept for concepts that link others.
_BRIDGE_SHARE = 8
_CLAIMS_FOLLOWED = 200
_IDLE_SHOWN = 4


def choose(
    knowledge: Knowledge,
    links: pd.DataFrame,
    drug: Selection,
    outcome: Selection,
    limit: int | None,
) -> list[int]:
    """The most prominent neighbours, and what joins them into longer paths."""
    links = links.assign(score=ranking.prominence(links).round(9))
    usable = links[links["usable"] & (links["score"] > 0)]
    idle = usable[~ranking.matters(usable)]
    if limit:
        idle = combined.best(knowledge.context, idle, drug, outcome, _IDLE_SHOWN)
    usable = pd.concat([usable[ranking.matters(usable)], idle])
    ranked = combined.best(knowledge.context, usable, drug, outcome, limit).index.tolist()
    room = limit // _BRIDGE_SHARE if limit else len(ranked)
    first = ranked[: limit - room] if limit else ranked
    pair = [drug.numbers[0], outcome.numbers[0]]
    barred = [*pair, *first, *links.index[~links["usable"]]]
    bridges = _bridges(knowledge, links, first[:50], barred)[:room]
    return list(dict.fromkeys([*first, *bridges, *ranked]))[:limit]


def _bridges(
    knowledge: Knowledge, links: pd.DataFrame, chosen: Sequence[int], barred: Sequence[int]
) -> list[int]:
    if not chosen:
        return []
    claims = pd.concat(
        [_best_cited(knowledge.touching([number], arrows.DIRECTED)) for number in chosen]
    )
    weighed, found = knowledge.weigh(claims.drop_duplicates(["subject", "predicate", "object"]))
    score = ranking.bridging(weighed, links, chosen, found["kind"]).round(9)
    found = found.assign(score=score).drop(barred, errors="ignore")
    found = found[(found["score"] > 0) & ~found["generic"]]
    return found.sort_values(["score", "id"], ascending=[False, True]).index.tolist()


def _best_cited(claims: pd.DataFrame) -> pd.DataFrame:
    if len(claims) <= _CLAIMS_FOLLOWED:
        return claims
    citations = claims["citations"].to_numpy()
    bar = np.partition(citations, -_CLAIMS_FOLLOWED - 1)[-_CLAIMS_FOLLOWED - 1]
    return claims[(citations > bar) | (claims["predicate"] == arrows.ACCEPTED)]
