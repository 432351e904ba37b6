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
    weighed, found = knowledge.weigh(best_cited(knowledge, chosen))
    score = ranking.bridging(weighed, links, chosen, found["kind"]).round(9)
    found = found.assign(score=score).drop(barred, errors="ignore")
    found = found[(found["score"] > 0) & ~found["generic"]]
    return found.sort_values(["score", "id"], ascending=[False, True]).index.tolist()


def best_cited(knowledge: Knowledge, numbers: Sequence[int]) -> pd.DataFrame:
    """Each concept's best supported causal claims, since a hub's are too many to follow."""
    hub = knowledge.concepts(numbers)["degree"] > _CLAIMS_FOLLOWED
    pieces = [knowledge.touching(hub.index[~hub].tolist(), arrows.DIRECTED)]
    for number in hub.index[hub]:
        claims = knowledge.touching([number], arrows.DIRECTED)
        citations = claims["citations"].to_numpy()
        if len(claims) > _CLAIMS_FOLLOWED:
            bar = np.partition(citations, -_CLAIMS_FOLLOWED - 1)[-_CLAIMS_FOLLOWED - 1]
            claims = claims[(citations > bar) | (claims["predicate"] == arrows.ACCEPTED)]
        pieces.append(claims)
    return pd.concat(pieces).drop_duplicates(["subject", "predicate", "object"])
