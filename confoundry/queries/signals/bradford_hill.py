"""`bradford-hill`: Reps and Aickelin's candidates, features, labels and classifier on a release."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry import tables
from confoundry.analysis.evaluation.classifiers import FEWEST_EXAMPLES
from confoundry.analysis.signals import bradford_hill, disclosure
from confoundry.errors import QuestionError
from confoundry.queries import release
from confoundry.queries.cache import stored
from confoundry.queries.context import Context
from confoundry.queries.signals import counting, drug_groups, non_adverse, prescriptions, reports

log = logging.getLogger(__name__)

_PAIR = ["drug", "outcome"]
_WHY_MISSING = {
    "x4": "no drug families (give a file, or load indications)",
    "x6": "no years of birth",
    "x7": "no sexes",
    "x8": "no Read codes or hierarchy",
    "x9": "no doses",
    "x10": "no repeat prescriptions",
    "x11": "no FAERS",
}


def candidates(context: Context, families: pd.DataFrame | None) -> pd.DataFrame:
    """The candidate pairs, with their counts and their features."""
    if not release.has(context, tables.EVENTS):
        raise QuestionError(
            'This needs dated prescriptions. Add a source of kind "omop" or "events", and refresh.'
        )
    groups = drug_groups.by_indication(context) if families is None else families

    def count(folder: Path) -> None:
        log.info("Counting around first prescriptions, once for this release")
        found = bradford_hill.candidates(prescriptions.counts(context, groups))
        found.to_parquet(folder / "counts.parquet", index=False)

    settings = None if families is None else families.to_numpy().tolist()
    counts = pd.read_parquet(stored(context, "prescriptions", settings, count) / "counts.parquet")
    counts["level"] = _levels(context, counts["outcome"])
    counts["positive_years"] = _positive_years(context, counts[_PAIR])
    found = counts.join(bradford_hill.features(counts))
    found["x4"] = found["x4"].where(np.full(len(found), len(groups) > 0))
    for feature, reason in _WHY_MISSING.items():
        if len(found) and found[feature].isna().all():
            log.warning("%s is missing: the data has %s.", feature, reason)
    return found


def _levels(context: Context, outcomes: pd.Series) -> pd.Series:
    release.open_record(context, tables.TERMS)
    read = context.db.sql(
        """SELECT concept, max(length(rtrim(left(code, 5), '.'))) FROM terms
           JOIN links USING (source, term) WHERE system = 'READ' GROUP BY concept"""
    ).fetchall()
    lineage = context.db.sql("FROM descendants WHERE concept <> descendant").fetchnumpy()
    depth = bradford_hill.depths(lineage["concept"], lineage["descendant"], context.width)
    levels = outcomes.map(dict(read)).astype(float)
    if (levels.isna() & ~np.isnan(depth[outcomes])).any():
        log.info("x8 is the depth in the hierarchy, where an outcome has no Read code.")
    return levels.fillna(pd.Series(depth[outcomes], outcomes.index))


def _positive_years(context: Context, pairs: pd.DataFrame) -> pd.Series | float:
    if not reports.loaded(context):
        return np.nan
    context.db.register("asked", pairs)
    found = context.db.sql(
        f"""SELECT drug, outcome, positive_years FROM {release.edges(context, "REPORTED_WITH")}
            SEMI JOIN asked USING (drug, outcome)"""
    )
    return pairs.merge(found.df(), how="left")["positive_years"].astype(float).fillna(0)


def labels(context: Context, found: pd.DataFrame, given: pd.DataFrame | None) -> pd.Series:
    """1, 0 or NaN for each pair: the user's, or from drug knowledge and non-adverse outcomes."""
    if given is not None:
        agreed = given.groupby(_PAIR, as_index=False)["label"].mean().query("label in (0, 1)")
        return found[_PAIR].merge(agreed, how="left")["label"].astype(float)
    effects = release.edges(context, "HAS_ADVERSE_EFFECT")
    known = context.db.sql(f"SELECT drug, outcome, 1.0::DOUBLE AS label FROM {effects}").df()
    listed = found[_PAIR].merge(known, how="left")["label"].astype(float)
    return listed.mask(found["outcome"].isin(non_adverse.outcomes(context)), 0)


def classified(found: pd.DataFrame, labels: pd.Series, seed: int) -> bradford_hill.Classified:
    positives, negatives = (labels == 1).sum(), (labels == 0).sum()
    if min(positives, negatives) < FEWEST_EXAMPLES:
        raise QuestionError(
            f"Of {len(found):,} candidate pairs, {positives:,} are labelled adverse and "
            f"{negatives:,} not, but a classifier needs {FEWEST_EXAMPLES} of each. Load more drug "
            "knowledge or records, or give a file of labels."
        )
    features = found[bradford_hill.FEATURES]
    return bradford_hill.classify(features, labels, found["drug"].to_numpy(), seed)


def ranked(found: pd.DataFrame, labels: pd.Series, seed: int) -> pd.DataFrame:
    """The rows that may be shown, best first."""
    try:
        scores = classified(found, labels, seed).scores
    except QuestionError as error:
        log.warning("%s The pairs have no score, and are in order of x1.", error)
        scores = np.full(len(found), np.nan)
    shown = found[_PAIR].assign(
        score=scores,
        label=labels.astype("Int8"),
        users=found["users"],
        after=found["cases"],
        before=found["before"].astype("Int64").mask(disclosure.too_few(found["before"])),
    )
    shown = shown.join(found[bradford_hill.FEATURES].mask(bradford_hill.revealing(found)))
    hidden = disclosure.too_few(found["cases"], found["users"] - found["cases"])
    counting.withheld_note(hidden.sum())
    return shown[~hidden].sort_values(["score", "x1"], ascending=False, kind="stable")
