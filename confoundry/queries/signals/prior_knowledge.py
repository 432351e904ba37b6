"""What Wang et al.'s classifier learns from: patients' mentions, known effects and usages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import sql, tables
from confoundry.analysis.evaluation.classifiers import FEWEST_EXAMPLES
from confoundry.analysis.signals import pairs, scan
from confoundry.analysis.signals.similarity import Knowledge, Likeness, Mentions
from confoundry.errors import QuestionError
from confoundry.graph.derive import strata
from confoundry.queries import release
from confoundry.queries.context import Context
from confoundry.queries.signals import drug_groups
from confoundry.queries.structure import records

MOST_PAIRS = 40_000_000
# Left to itself, training takes the strongest levels of evidence that make this many pairs.
_ENOUGH_POSITIVES = 200
_UNRANKED = 1_000
_PEOPLE_AT_ONCE = 200_000


@dataclass(frozen=True)
class Grid:
    """The concept numbers of the drugs and the disorders whose every pair is scored."""

    drugs: np.ndarray
    disorders: np.ndarray
    from_patients: bool

    def places(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that are in the grid, with their `row` and `column` in it."""
        row = pd.Index(self.drugs).get_indexer(rows["drug"])
        column = pd.Index(self.disorders).get_indexer(rows["outcome"])
        return rows.assign(row=row, column=column)[(row >= 0) & (column >= 0)]

    def matrix(self, rows: pd.DataFrame) -> sp.csr_array:
        found = self.places(rows)
        return scan.incidence(found["row"], found["column"], (len(self.drugs), len(self.disorders)))


def known_effects(context: Context, rank: int | None, until: int | None) -> pd.DataFrame:
    """Each known adverse effect, whose `knowledge` is "training", "weaker" or "later"."""
    found = context.db.sql(
        f"""SELECT drug, outcome, evidence, coalesce(evidence_rank, {_UNRANKED}) AS rank,
                   year(first_date::DATE) AS year
            FROM {release.edges(context, "HAS_ADVERSE_EFFECT")} ORDER BY drug, outcome"""
    ).df()
    if until is not None and found["year"].isna().all():
        raise QuestionError(
            "The adverse effects have no dates, so they cannot be cut at a year. Give their source "
            "a date column, and refresh."
        )
    later = found["year"].astype(float) > (until or np.inf)
    if rank is None:
        ranks = np.sort(found["rank"][~later])[:_ENOUGH_POSITIVES]
        rank = int(ranks.max(initial=1))
    status = np.select([later, found["rank"] > rank], ["later", "weaker"], "training")
    return found[["drug", "outcome", "evidence"]].assign(knowledge=status)


def grid(context: Context, training: pd.DataFrame, min_patients: int) -> Grid:
    """The concepts that patients have or, if few known effects are among them, the labels'."""
    recorded = context.db.sql(
        f"""SELECT concept, kind FROM (
                SELECT concept FROM {records.people_with(context)} GROUP BY concept
                HAVING sum(people) >= {max(int(min_patients), tables.SMALLEST_SHOWN_COUNT)})
            JOIN concepts USING (concept) WHERE NOT generic ORDER BY concept"""
    ).df()
    drugs, disorders = (recorded["concept"][recorded["kind"] == k] for k in ("drug", "disorder"))
    found = Grid(drugs.to_numpy(), disorders.to_numpy(), from_patients=True)
    if len(found.places(training)) < FEWEST_EXAMPLES:
        found = Grid(np.unique(training["drug"]), np.unique(training["outcome"]), False)
    if (size := len(found.drugs) * len(found.disorders)) > MOST_PAIRS:
        raise QuestionError(
            f"There are {size:,} pairs to score, and the limit is {MOST_PAIRS:,}. Leave out rare "
            "concepts with --min-patients, or train on stronger evidence with --evidence-rank."
        )
    return found


def profiles(context: Context) -> dict[str, pd.DataFrame]:
    return {
        "indications": drug_groups.by_indication(context),
        "drug targets": drug_groups.by_target(context),
        "drug classes": drug_groups.by_class(context),
    }


def knowledge(context: Context, scored: Grid, training: pd.DataFrame) -> Knowledge:
    likenesses: dict[str, Likeness] = {}
    for name, groups in profiles(context).items():
        shape = context.width, context.width
        matrix = scan.incidence(groups["drug"], groups["family"], shape)[scored.drugs]
        likenesses |= {name: Likeness(matrix)} if matrix.nnz else {}
    mentions = _mentions(context, scored) if scored.from_patients else None
    return Knowledge(scored.matrix(training), mentions, likenesses)


def _mentions(context: Context, scored: Grid) -> Mentions:
    """Counted in patients, by the first record or note of each concept."""
    db, drugs = context.patients, len(scored.drugs)
    concepts = np.concatenate([scored.drugs, scored.disorders])
    places = pd.DataFrame({"concept": concepts, "place": np.arange(len(concepts))})
    context.db.register("gridded", places)
    total = sql.count(db, "people")
    singles = np.zeros(len(concepts), np.int64)
    cells = np.zeros((3, drugs, len(scored.disorders)), np.int32)
    at_once = total + 1 if context.on_spark else _PEOPLE_AT_ONCE
    for first in range(0, total + 1, at_once):
        rows = f"""SELECT person - {first} AS unit, place::INTEGER AS position, {strata.DAY} AS day
                   FROM first_events JOIN gridded USING (concept)
                   WHERE person >= {first} AND person < {first + at_once}"""
        # No total is stated, so that no pair is listed just for being expected.
        stratum = strata.of(db, rows, concepts=len(concepts), total=2**62)
        singles += stratum.singles
        for block in pairs.count([stratum], fewest=1, subjects=drugs):
            mixed = block.object >= drugs
            counts = np.array([block.joint[0], block.earlier, block.later])[:, mixed]
            cells[:, block.subject[mixed], block.object[mixed] - drugs] += counts.astype(np.int32)
    return Mentions(total, singles[:drugs], singles[drugs:], *cells)
