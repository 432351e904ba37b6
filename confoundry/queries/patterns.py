"""Run a discovery pattern and rank what it finds by the product of its two arms' support.

A pattern is a `.cypher` file that returns `id` and `name` and, for each of the arms `drug` and
`outcome`, a `_claim` as [subject, predicate, object] and its `_citations`.
"""

import logging

import pandas as pd

from confoundry import sql
from confoundry.errors import QuestionError
from confoundry.graph.derive.claims import support
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among

log = logging.getLogger(__name__)

_ARMS = ("drug", "outcome")
_COLUMNS = {"id": "str", "name": "str"} | dict.fromkeys(
    ("score", "drug_citations", "outcome_citations"), "int64"
)
# One citation on each arm is as likely to be two reading errors.
_WEAKEST_SCORE = 2


def discover(
    context: Context, pattern: str, drug: Selection, outcome: Selection, until: int | None = None
) -> pd.DataFrame:
    if set(drug.ids) & set(outcome.ids):
        raise QuestionError(f"{drug.name!r} is both the drug and the outcome. Name two things.")
    check_years(context, until)
    paths = context.match(pattern, drug=drug.ids, outcome=outcome.ids)
    ids, names = paths["id"].tolist(), paths["name"].tolist()
    # The graph's counts are for single claims over all years.
    if ids and (until is not None or len(set(ids)) < len(ids)):
        arms = [_recount(context, paths, arm, until) for arm in _ARMS]
    else:
        arms = [dict(zip(ids, paths[f"{arm}_citations"].tolist(), strict=True)) for arm in _ARMS]
    synonyms = concepts.synonyms_of(context, (drug, outcome), names) if names else set()
    rows = []
    for identifier, name in dict(zip(ids, names, strict=True)).items():
        first, second = (arm.get(identifier, 0) for arm in arms)
        if first * second >= _WEAKEST_SCORE and name not in synonyms:
            rows.append((identifier, name, first * second, first, second))
    rows.sort(key=lambda row: (-row[2], row[0]))
    found = pd.DataFrame(rows, columns=list(_COLUMNS))
    return found if rows else found.astype(_COLUMNS)


def check_years(context: Context, until: int | None) -> None:
    if until is None:
        return
    if not context.literature:
        raise QuestionError(
            "The graph has no counts by year. Ask a workspace, which has the papers."
        )
    total, dated = context.literature["predications"], context.literature["dated"]
    if dated == total:
        return
    if not dated:
        raise QuestionError(
            "The literature has no years, so it cannot be cut at one. Add SemMedDB's CITATIONS "
            "table, or a year column, and refresh."
        )
    log.warning(
        "%s of %s predications have no year, and are left out.", f"{total - dated:,}", f"{total:,}"
    )


def _recount(context: Context, paths: pd.DataFrame, arm: str, until: int | None) -> dict[str, int]:
    """Each concept's citations on one arm, from the evidence rows."""
    db = context.db
    claims = pd.DataFrame(list(paths[f"{arm}_claim"]), columns=["subject", "predicate", "object"])
    db.register("named_claims", claims.assign(id=paths["id"]).drop_duplicates())
    claims = db.sql(
        """SELECT n.id, predicate, s.concept AS subject, o.concept AS object FROM named_claims n
           JOIN concepts s ON s.id = n.subject JOIN concepts o ON o.id = n.object"""
    ).df()
    db.register("claims", claims)
    predicates = ", ".join(map(sql.literal, set(claims["predicate"])))
    rows = f"""(FROM evidence WHERE predicate IN ({predicates})
                AND subject {among(set(claims["subject"]))}
                AND object {among(set(claims["object"]))}
                AND {"true" if until is None else f"year <= {int(until)}"})
               JOIN claims USING (predicate, subject, object)"""
    return dict(db.sql(f"SELECT id, citations FROM ({support(rows, 'id')})").fetchall())
