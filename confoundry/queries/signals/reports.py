"""FAERS as cases: the same ones that REPORTED_WITH counts."""

import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import tables
from confoundry.analysis.signals.scan import incidence
from confoundry.errors import QuestionError
from confoundry.graph.derive.reports import IS_SUSPECT, current_cases
from confoundry.queries import release
from confoundry.queries.cache import stored
from confoundry.queries.context import Context
from confoundry.queries.signals import cases

log = logging.getLogger(__name__)


def loaded(context: Context) -> bool:
    return release.has_edges(context, "REPORTED_WITH")


def as_cases(context: Context) -> cases.Cases:
    """`drugs` are the suspects. `history` has every drug and every indication."""
    if not loaded(context):
        raise QuestionError(
            'No report with a suspect drug and a reaction is loaded. Add a source of kind "faers" '
            "and refresh."
        )
    folder = stored(context, "reports", None, lambda draft: _write(context, draft))
    return cases.Cases(folder, context.width, "report")


def indicated(reports: cases.Cases) -> pd.DataFrame:
    """Each `case` in which a suspect `drug` was given for the very `outcome` reported."""
    return pd.DataFrame(reports.column("indicated"), columns=["case", "drug", "outcome"])


def _write(context: Context, folder: Path) -> None:
    log.info("Indexing the reports, once for this release")
    db = context.db
    release.open_record(
        context,
        *(tables.CASES, tables.DELETED_CASES),
        *(tables.CASE_DRUGS, tables.CASE_REACTIONS, tables.CASE_INDICATIONS),
    )
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE standing AS
            SELECT source, case_id, {cases.traits("age", "sex", "received", "year")}
            FROM {current_cases(db)}"""
    )
    parts, earlier = defaultdict(list), 0
    for (year,) in db.sql("SELECT DISTINCT year FROM standing ORDER BY year").fetchall():
        found, indications = _year(context, year)
        kept = cases.complete(found["drugs"], found["outcomes"])
        for name, values in found.items():
            parts[name].append(values[kept])
        indications[:, 0] = earlier + np.cumsum(kept)[indications[:, 0]] - 1
        parts["indicated"].append(indications)
        earlier += kept.sum()
    for name in list(parts):
        cases.save(folder, name, parts.pop(name))


def _year(context: Context, year: int) -> tuple[dict, np.ndarray]:
    db = context.db
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE placed AS
            SELECT (row_number() OVER (ORDER BY case_id) - 1)::INTEGER AS place, *
            FROM standing WHERE year = {year}"""
    )
    found = db.sql(f"SELECT {', '.join(cases.TRAITS)} FROM placed ORDER BY place").fetchnumpy()
    shape = len(found["year"]), context.width
    for table in ("drugs", "reactions", "indications"):
        db.execute(
            f"""CREATE OR REPLACE TEMP TABLE placed_{table} AS
                SELECT * EXCLUDE (source, case_id, term, year) FROM case_{table}
                JOIN (SELECT source, case_id, place FROM placed) USING (source, case_id)
                JOIN links USING (source, term) WHERE year = {year}"""
        )

    def matrix(rows: str) -> sp.csr_array:
        place, concept = db.sql(f"SELECT place, concept FROM {rows}").fetchnumpy().values()
        return incidence(place, concept, shape)

    indications = db.sql(
        f"""SELECT DISTINCT place, d.concept AS drug, i.concept AS outcome
            FROM placed_indications i SEMI JOIN placed_reactions USING (place, concept)
            JOIN placed_drugs d USING (place, drug_seq) WHERE {IS_SUSPECT}"""
    )
    return {
        **found,
        "drugs": matrix(f"placed_drugs WHERE {IS_SUSPECT}"),
        "outcomes": matrix("placed_reactions"),
        "history": matrix("placed_drugs") + matrix("placed_indications"),
    }, np.column_stack(list(indications.fetchnumpy().values()))
