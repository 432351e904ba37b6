"""From scores to new pairs: Wang et al.'s filter, the support and the validation."""

import logging
from dataclasses import dataclass

import pandas as pd

from confoundry.errors import QuestionError
from confoundry.queries import release
from confoundry.queries.context import Context
from confoundry.queries.signals import prior_knowledge, reports
from confoundry.queries.signals.discover import Discovery, Untrainable

log = logging.getLogger(__name__)

_INDEXED, _CLAIMED = "INDEXED_AS_INDUCING", "CAUSES"


@dataclass(frozen=True)
class Filter:
    """The defaults are the paper's."""

    threshold: float = 0.7
    min_reports: int = 2
    min_citations: int = 2

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise QuestionError("The threshold is a score from 0 to 1, such as 0.7.")


def lacked(found: Discovery) -> list[str]:
    """What the method would have used, had it been loaded."""
    context = found.context
    present = {
        "patients with known adverse effects": found.grid.from_patients,
        "known adverse effects": len(found.effects),
        **{name: len(rows) for name, rows in prior_knowledge.profiles(context).items()},
        "FAERS": reports.loaded(context),
        "MEDLINE's indexing": release.has_edges(context, _INDEXED),
    }
    missing = [name for name, there in present.items() if not there]
    if missing:
        log.warning("Working without: %s.", "; ".join(missing))
    return missing


def ranked(found: Discovery, wanted: Filter) -> pd.DataFrame:
    """With too little to train on, the pairs that FAERS and the literature support."""
    context, tests = found.context, _tests(found.context, wanted)
    try:
        pairs, tests = _scored(found, tests), _high_scoring(wanted)
    except Untrainable as error:
        pairs, tests = _unscored(context, error), tests | _disproportionate(context)
    return context.db.sql(
        f"""FROM {_supported(found, pairs)} WHERE {_all(tests)}
            ORDER BY score DESC, faers_ic_lower DESC, medline_citations DESC,
                     literature_citations DESC, drug, outcome"""
    ).df()


def validation(found: Discovery, wanted: Filter) -> pd.DataFrame:
    """The paper's Table 2: the share of each step's pairs that weaker or later knowledge has."""
    if (found.effects["knowledge"] == "training").all():
        raise QuestionError(
            "Every known adverse effect was trained on, so none is left to validate with. Hold "
            "some back with --evidence-rank or --known-until."
        )
    steps = {"every new pair": "true"} | _high_scoring(wanted) | _tests(found.context, wanted)
    steps["all together"] = _all(steps)
    counts = ", ".join(
        f"""[count(*) FILTER ({test}), count(*) FILTER ({test} AND knowledge = 'weaker'),
             count(*) FILTER ({test} AND knowledge = 'later')]"""
        for test in steps.values()
    )
    rows = found.context.db.sql(f"SELECT {counts} FROM {_supported(found, _scored(found, {}))}")
    table = pd.DataFrame(rows.fetchall()[0], columns=["pairs", "weaker", "later"])
    table.insert(0, "step", list(steps))
    return table.assign(ppv=(table["weaker"] + table["later"]) / table["pairs"])


def _tests(context: Context, wanted: Filter) -> dict[str, str]:
    """A source that is not loaded filters nothing. Sentences stand in for MEDLINE's indexing."""
    tests = (
        {"FAERS": f"faers_cases >= {int(wanted.min_reports)}"} if reports.loaded(context) else {}
    )
    if release.has_edges(context, _INDEXED):
        tests["MEDLINE"] = f"medline_citations >= {int(wanted.min_citations)}"
    elif release.has_edges(context, _CLAIMED):
        log.info("The literature's CAUSES claims stand in for MEDLINE's indexing.")
        tests["literature"] = f"literature_citations >= {int(wanted.min_citations)}"
    return tests


def _high_scoring(wanted: Filter) -> dict[str, str]:
    return {"classifier": f"score::FLOAT >= {float(wanted.threshold)}::FLOAT"}


def _disproportionate(context: Context) -> dict[str, str]:
    return {"IC": "faers_ic_lower > 0"} if reports.loaded(context) else {}


def _scored(found: Discovery, tests: dict[str, str]) -> str:
    """Only the new pairs that pass the tests are scored, and they are few among the grid's."""
    db = found.context.db

    def passing() -> pd.DataFrame:
        db.register("grid_drugs", pd.DataFrame({"drug": found.grid.drugs}))
        db.register("grid_outcomes", pd.DataFrame({"outcome": found.grid.disorders}))
        grid = _supported(found, "SELECT *, NULL AS score FROM grid_drugs, grid_outcomes")
        return db.sql(f"SELECT drug, outcome FROM {grid} WHERE {_all(tests)} ORDER BY ALL").df()

    return f"SELECT drug, outcome, score::DOUBLE AS score FROM {found.scored(passing, tests)}"


def _all(tests: dict[str, str]) -> str:
    return " AND ".join(tests.values()) or "true"


def _unscored(context: Context, error: Untrainable) -> str:
    there = [r for r in ("REPORTED_WITH", _INDEXED, _CLAIMED) if release.has_edges(context, r)]
    if not there:
        raise error
    log.warning("%s The pairs have no score, and are ranked by their support.", error)
    return f"""SELECT drug, outcome, NULL::DOUBLE AS score FROM {release.edges(context, there[0])}
               WHERE drug IN (SELECT concept FROM concepts WHERE kind = 'drug' AND NOT generic)
                   AND outcome IN (SELECT concept FROM concepts
                                   WHERE kind = 'disorder' AND NOT generic)"""


def _supported(found: Discovery, pairs: str) -> str:
    """The new ones among `pairs`, with every source's word. NULL is a source that is not loaded."""
    context = found.context
    context.db.register("effects", found.effects.astype({"evidence": "str", "knowledge": "str"}))

    def count(relationship: str, column: str) -> str:
        return f"coalesce({column}, {0 if release.has_edges(context, relationship) else 'NULL'})"

    return f"""(
        SELECT drug, outcome, score, {count("REPORTED_WITH", "r.cases")} AS faers_cases,
               r.ror AS faers_ror, r.ic_lower AS faers_ic_lower, r.ebgm AS faers_ebgm,
               {count(_INDEXED, "m.citations")} AS medline_citations,
               {count(_CLAIMED, "l.citations")} AS literature_citations,
               c.joint_count AS patients, c.odds_ratio AS patients_odds_ratio,
               if(drug < outcome, share_first_earlier, share_second_earlier) AS share_drug_first,
               knowledge, e.evidence
        FROM ({pairs}) p ANTI JOIN {release.edges(context, "INDICATED_FOR")} USING (drug, outcome)
        LEFT JOIN effects e USING (drug, outcome)
        LEFT JOIN {release.edges(context, "REPORTED_WITH")} r USING (drug, outcome)
        LEFT JOIN {release.edges(context, _INDEXED)} m USING (drug, outcome)
        LEFT JOIN {release.edges(context, _CLAIMED)} l USING (drug, outcome)
        LEFT JOIN cooccurrence c
            ON c.subject = least(drug, outcome) AND c.object = greatest(drug, outcome)
        WHERE knowledge IS DISTINCT FROM 'training')"""
