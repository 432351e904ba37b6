"""A file of labelled drug-outcome pairs: OHDSI's OMOP and EU-ADR sets as published, or a user's."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from confoundry import names
from confoundry.errors import ConceptError, SourceError
from confoundry.queries import concepts, release
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.signals import cells

log = logging.getLogger(__name__)

File = str | os.PathLike[str]

_TITLES = {
    "drug": ("drug", "exposureName"),
    "outcome": ("outcome", "outcomeName"),
    "label": ("label", "groundTruth"),
    "term": ("term", "meddra_pt"),
}
_OMOP_ID = "exposureId"
# The published sets name OMOP's cohort definitions, which no vocabulary has.
_PUBLISHED_OUTCOMES = {
    "omop acute liver failure 1": """acute liver failure, acute hepatic failure, liver failure,
        hepatic failure, acute liver injury, liver injury, drug-induced liver injury,
        hepatotoxicity, hepatitis, acute hepatitis, toxic hepatitis, hepatic necrosis, jaundice""",
    "omop acute renal failure 1": """acute kidney injury, acute kidney failure, acute renal failure,
        renal failure acute, renal failure, kidney failure, acute tubular necrosis""",
    "omop acute myocardial infarction 1": "acute myocardial infarction, myocardial infarction",
    "hoi upper gi #3": """upper gastrointestinal hemorrhage, gastrointestinal hemorrhage,
        gastric hemorrhage, peptic ulcer hemorrhage, hematemesis, melena, melaena""",
    "omop aplastic anemia 1": "aplastic anemia, pancytopenia",
    "anaphylaxis #1": "anaphylaxis, anaphylactic reaction, anaphylactic shock",
    "cardiac valve fibrosis #1": "heart valve disease, cardiac valve disease, valvular fibrosis",
    "leukopenia including neutropenia and agranulocytosis": """leukopenia, neutropenia,
        agranulocytosis""",
    "rhabdomyolysis #1": "rhabdomyolysis",
    "stevens-johnson syndrome #1": "stevens-johnson syndrome, toxic epidermal necrolysis",
}


class Reference(NamedTuple):
    """`rows` has the file's text. A name that no source knows is a selection of nothing."""

    rows: pd.DataFrame
    labels: np.ndarray
    drugs: list[Selection]
    outcomes: list[Selection]

    @property
    def members(self) -> pd.DataFrame:
        """`drug` and `outcome` as concept numbers, with their `pair` and its label."""
        found = release.members(self.drugs, "drug").merge(release.members(self.outcomes, "outcome"))
        return found.assign(label=self.labels[found["pair"]].astype(float))


def read(
    context: Context, file: File, definitions: File | None = None, also: Sequence[str] = ()
) -> Reference:
    """`definitions` lists each outcome's terms. `also` names columns to keep if they are there."""
    rows = _read(file, ("drug", "outcome", "label"), [_OMOP_ID, *also])
    labels = cells.labels(rows["label"], file)
    usable = labels.notna() & rows["drug"].notna() & rows["outcome"].notna()
    if not usable.all():
        log.warning("%s: %s rows lack a drug, an outcome or a label.", file, (~usable).sum())
    rows = rows.assign(label=labels)[usable]
    for column in ("drug", "outcome"):
        rows[column] = cells.one_spelling(rows[column])
    rows = _without_repeats(rows, file)
    terms = _outcome_terms(context, definitions)
    codes = dict(zip(rows["drug"], rows[_OMOP_ID], strict=True))
    codes = {name: code and code.removesuffix(".0") for name, code in codes.items()}
    spellings = {name: [name, f"OMOP:{code}"] if code else [name] for name, code in codes.items()}
    drugs = resolved(context, spellings, file, "drugs")
    meant = {name: terms.get(cells.folded(name), [name]) for name in rows["outcome"]}
    outcomes = resolved(context, meant, file, "outcomes")
    return Reference(
        rows,
        rows["label"].to_numpy(bool),
        [drugs.get(name, Selection(name, [], [])) for name in rows["drug"]],
        [outcomes.get(name, Selection(name, [], [])) for name in rows["outcome"]],
    )


def resolved(
    context: Context, meant: Mapping[str, Sequence[str]], file: File, what: str
) -> dict[str, Selection]:
    """Each name as the concepts of those of its terms that are known. The rest are reported."""
    every, known = sorted({term for terms in meant.values() for term in terms}), {}
    # Suggesting the nearest to each of hundreds of unknown names would take minutes.
    findable = context.db.execute(
        f"""SELECT term FROM unnest(?::VARCHAR[]) terms(term)
            WHERE {names.name_key("term")} IN (SELECT key FROM names)""",
        [every],
    ).fetchall()
    sets = {cells.folded(name): name for name in context.concept_sets}
    for (term,) in findable:
        with suppress(ConceptError):
            known[term] = concepts.select(context, term)
    known |= {
        t: concepts.select(context, sets[cells.folded(t)]) for t in every if cells.folded(t) in sets
    }
    found = {}
    for name, terms in meant.items():
        chosen = [known[term] for term in terms if term in known]
        members = sorted({m for each in chosen for m in zip(each.numbers, each.ids, strict=True)})
        if members:
            found[name] = Selection(name, [m[1] for m in members], [m[0] for m in members])
    if missing := [name for name in meant if name not in found]:
        log.warning(
            "%s: %s of %s %s match no one concept (%s). A concept set of that name settles it.",
            *(file, len(missing), len(meant), what, "; ".join(missing[:8])),
        )
    return found


def _read(file: File, columns: Sequence[str], also: Sequence[str] = ()) -> pd.DataFrame:
    from confoundry.loaders.reading.frames import read_frame

    titles = [title for column in columns for title in _TITLES[column]]
    rows = read_frame(file, [], [*titles, *also])
    for column in columns:
        filled = [title for title in _TITLES[column] if rows[title].notna().any()]
        if not filled:
            either = " or ".join(map(repr, _TITLES[column]))
            raise SourceError(f"{file} has no column {either} with values. Correct its header row.")
        rows[column] = rows[filled[0]]
    return rows


def _without_repeats(rows: pd.DataFrame, file: File) -> pd.DataFrame:
    distinct = rows.drop_duplicates(["drug", "outcome", "label"]).reset_index(drop=True)
    for row in distinct[distinct.duplicated(["drug", "outcome"])].itertuples():
        raise SourceError(
            f"{file} labels {row.drug} and {row.outcome} both positive and negative. Remove one."
        )
    if len(distinct) < len(rows):
        log.warning("%s: %s repeated pairs count once.", file, len(rows) - len(distinct))
    return distinct


def _outcome_terms(context: Context, definitions: File | None) -> dict[str, list[str]]:
    """The file of definitions comes first, then concept sets, then ours."""
    sets = set(map(cells.folded, context.concept_sets))
    found = {
        name: [" ".join(term.split()) for term in terms.split(",")]
        for name, terms in _PUBLISHED_OUTCOMES.items()
        if name not in sets
    }
    if definitions:
        rows = _read(definitions, ("outcome", "term")).dropna(subset=["outcome", "term"])
        found |= rows["term"].groupby(rows["outcome"].map(cells.folded)).agg(list).to_dict()
    return found
