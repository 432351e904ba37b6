"""FAERS: REPORTED_WITH, from suspect drugs and reactions counted in distinct cases."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from confoundry import sql
from confoundry.analysis.signals import disproportionality, ebgm
from confoundry.analysis.signals.scan import incidence
from confoundry.graph.schema import GraphTables

IS_SUSPECT = "role IN ('PS', 'SS')"
_PAIRS_AT_A_TIME = 2_000_000


class _Counts(NamedTuple):
    """Of the cases that have both a suspect drug and a reaction. Each adds up over years."""

    total: int
    drugs: np.ndarray
    reactions: np.ndarray
    pairs: sp.csr_array
    positive_years: sp.csr_array
    indicated: sp.csr_array


def write(db: sql.Database, graph: GraphTables, sources: Sequence[str]) -> None:
    counts = _count(db)
    if not counts or not counts.total:
        return
    counts.pairs.sort_indices()
    (subjects, objects), cases = counts.pairs.tocoo().coords, counts.pairs.data.astype(np.int64)
    expected = counts.drugs[subjects].astype(float) * counts.reactions[objects] / counts.total
    prior = ebgm.fit_prior(cases, expected)
    numbers = db.sql("SELECT DISTINCT source FROM cases ORDER BY source").fetchall()
    names = sql.literals(sources[number] for (number,) in numbers)
    for start in range(0, len(cases), _PAIRS_AT_A_TIME):
        part = slice(start, start + _PAIRS_AT_A_TIME)
        a, subject, object = cases[part], subjects[part], objects[part]
        b, c = counts.drugs[subject] - a, counts.reactions[object] - a
        columns = {
            "subject": subject,
            "object": object,
            "cases": a,
            **disproportionality.measures(a, b, c, counts.total - a - b - c),
            "ebgm": ebgm.ebgm(a, expected[part], prior),
            "positive_years": counts.positive_years[subject, object],
            "indication_cases": counts.indicated[subject, object],
        }
        db.register("measured", pa.table(columns))
        graph.add(db, "REPORTED_WITH", f"SELECT *, {names} AS sources FROM measured")
    db.unregister("measured")


def current_cases(db: sql.Database) -> str:
    """The rows of `cases` that stand: where sources share a case, its latest version."""
    if sql.scalar(db, "SELECT count(DISTINCT source) FROM cases") <= 1:
        return "cases"
    return """(FROM cases ANTI JOIN deleted_cases USING (case_id)
        QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY version DESC, source) = 1)"""


def _count(db: sql.Database) -> _Counts | None:
    """A year at a time, so that memory follows the pairs and not the cases."""
    db.execute(
        f"CREATE TEMP TABLE current AS SELECT source, case_id, year FROM {current_cases(db)}"
    )
    counts = None
    for (year,) in db.sql("SELECT DISTINCT year FROM current").fetchall():
        more = _count_year(db, year)
        counts = _Counts._make(map(operator.add, counts, more)) if counts else more
    db.execute("DROP TABLE current")
    if counts:
        # Looking a pair up in an unsorted row would scan it.
        counts.positive_years.sort_indices()
        counts.indicated.sort_indices()
    return counts


def _count_year(db: sql.Database, year: int) -> _Counts:
    cases = db.sql(f"SELECT case_id, source FROM current WHERE year = {year}").df()
    case_ids, sources = pd.Index(cases["case_id"]), cases["source"].to_numpy()
    width = sql.scalar(db, "SELECT coalesce(max(concept), 0) + 1 FROM links")

    def rows(table: str, condition: str = "true", *others: str) -> pd.DataFrame:
        columns = ", ".join(("source", "case_id", "concept", *others))
        found = db.sql(
            f"""SELECT {columns} FROM {table} JOIN links USING (source, term)
                WHERE year = {year} AND {condition}"""
        ).df()
        found["case"] = case = case_ids.get_indexer(found.pop("case_id"))
        return found[(case >= 0) & (sources[case] == found.pop("source"))]

    suspects = rows("case_drugs", IS_SUSPECT, "drug_seq")
    drugs, reactions = (
        incidence(found["case"], found["concept"], (len(cases), width))
        for found in (suspects, rows("case_reactions"))
    )
    is_complete = (np.diff(drugs.indptr) > 0) & (np.diff(reactions.indptr) > 0)
    total = int(is_complete.sum())
    of_drug, of_reaction = (each.T @ is_complete.astype(np.int64) for each in (drugs, reactions))
    pairs = drugs.T.tocsr().astype(np.int32) @ reactions
    # The risk difference is above 0 exactly when there are more cases than expected.
    (drug, reaction), positive = pairs.tocoo().coords, pairs.copy()
    positive.data[:] = pairs.data * np.int64(total) > of_drug[drug] * of_reaction[reaction]
    indications = rows("case_indications", "drug_seq NOTNULL", "drug_seq")
    indicated = _indicated(suspects, indications, reactions)
    return _Counts(total, of_drug, of_reaction, pairs, positive, indicated)


def _indicated(
    suspects: pd.DataFrame, indications: pd.DataFrame, reactions: sp.csr_array
) -> sp.csr_array:
    """For each pair, the cases in which the drug was given for the very reaction reported."""
    if len(indications):
        indications = indications[reactions[indications["case"], indications["concept"]]]
    found = suspects[suspects["case"].isin(indications["case"])].merge(
        indications.rename(columns={"concept": "reaction"}), on=["case", "drug_seq"]
    )
    _, drug, reaction = found[["case", "concept", "reaction"]].drop_duplicates().to_numpy().T
    width = reactions.shape[1]
    return sp.csr_array((np.ones(len(drug), np.int32), (drug, reaction)), shape=(width, width))
