"""Claims in words."""

from collections import defaultdict

import pandas as pd

from confoundry import tables
from confoundry.analysis.structure import arrows
from confoundry.queries.context import Context
from confoundry.queries.structure.claims import COLUMNS
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.rulings import Rulings


def by_arrow(claims: pd.DataFrame) -> dict[tuple[int, int], str]:
    """What is said for and against each arrow. An undirected claim is said of both directions."""
    cause, effect = arrows.ends(claims)
    drawn = claims.assign(subject=cause, object=effect)
    undirected = drawn[drawn["predicate"].isin(arrows.UNDIRECTED)]
    turned = undirected.rename(columns={"subject": "object", "object": "subject"})
    return by_claim(pd.concat([drawn, turned]))


def by_claim(claims: pd.DataFrame) -> dict[tuple[int, int], str]:
    """What is said of each subject and object, the best supported first."""
    ranked = claims.sort_values(["citations", "predicate", "pmid"], ascending=[False, True, False])
    said: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for subject, predicate, object, *support in zip(
        *(ranked[c].tolist() for c in COLUMNS), strict=True
    ):
        said[subject, object].setdefault(predicate, _phrase(predicate, *support))
    return {pair: "; ".join(phrases.values()) for pair, phrases in said.items()}


def citations(claims: pd.DataFrame, effect: int) -> pd.Series:
    """By cause, the citations of the best supported claim that draws an arrow to `effect`."""
    causes, effects = arrows.ends(claims)
    drawn = claims["predicate"].isin([*arrows.FORWARD, *arrows.BACKWARD]).to_numpy()
    into = drawn & (effects == effect)
    return claims["citations"][into].groupby(causes[into]).max()


def of_rulings(context: Context, rulings: Rulings) -> pd.DataFrame:
    """One row for each ruled arrow. A rejection with no `claims` changes nothing."""
    index = claim_index(context)
    numbers = sorted({end for each in rulings for end in (each.cause, each.effect)})
    said, names = by_arrow(index.among(numbers, arrows.PREDICATES)), index.concepts(numbers)["name"]
    rows = [
        (
            *(names[each.cause], names[each.effect], "accept" if each.accepted else "reject"),
            *(each.reason, said.get((each.cause, each.effect), "none")),
        )
        for each in rulings
    ]
    return pd.DataFrame(rows, columns=["cause", "effect", "ruling", "reason", "claims"])


def _phrase(predicate: str, citations: int, pmid: int) -> str:
    if predicate == arrows.ACCEPTED:
        return "accepted by a ruling"
    if predicate in tables.RELATIONS.values():
        return f"{predicate} on a label"
    paper = f", PMID {pmid}" if pmid else ""
    return f"{predicate}, {citations:,} citation{'s' * (citations > 1)}{paper}"
