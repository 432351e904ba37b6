"""Every way of scoring a reference set. Each gives columns with a row per pair, NaN if unscored."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry.analysis.embeddings import mower
from confoundry.analysis.signals import ebgm, scan
from confoundry.errors import QuestionError, SourceError
from confoundry.queries import release
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.signals import (
    adjusted,
    bradford_hill,
    cells,
    counting,
    embeddings,
    notes,
    reports,
)
from confoundry.queries.signals.cases import Cases
from confoundry.queries.signals.discover import Discovery, Training
from confoundry.queries.signals.listed_pairs import Reference
from confoundry.queries.structure import records, rulings

Method = Callable[[Context, Reference, int], pd.DataFrame]

CELLS = list("abcd")
_MEASURES = ["ror", "prr", "ic", "ic_lower", "ebgm", "ebgm_lower"]


def _counts(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    """Tables that were counted elsewhere. EBGM's prior is fitted to these pairs alone."""
    rows = reference.rows[CELLS].apply(cells.numbers, file="The reference set", whole=True).dropna()
    if ((rows < 0) | (rows % 1 != 0)).any(axis=None):
        raise SourceError(
            "The reference set's a, b, c and d must be counts. Correct or rename them."
        )
    found = pd.DataFrame(scan.from_cells(*rows.to_numpy().T), rows.index).query("variance > 0")
    seen = found[found["a"] > 0]
    if seen.empty:
        raise QuestionError("The file has no counts in columns a, b, c and d.")
    found = scan.measured(scan.shrunk(found, ebgm.fit_prior(seen["a"], seen["expected"])))
    return found[_MEASURES].add_prefix("counts_")


def _tables(context: Context, reference: Reference, cases: Cases) -> pd.DataFrame:
    (drug, drugs), (outcome, outcomes) = map(_distinct, (reference.drugs, reference.outcomes))
    sides = counting.columns(cases.drugs, drugs), counting.columns(cases.outcomes, outcomes)
    found = scan.tables(*sides, unseen=True).iloc[drug * len(outcomes) + outcome]
    found = found.reset_index(drop=True).query("variance > 0")
    return scan.measured(scan.shrunk(found, counting.prior(context, cases, ())))


def _distinct(selections: list[Selection]) -> tuple[np.ndarray, list[Selection]]:
    places = pd.factorize(pd.Series([each.name for each in selections]))[0]
    return places, list({each.name: each for each in selections}.values())


def _faers(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    return _tables(context, reference, reports.as_cases(context))[_MEASURES].add_prefix("faers_")


def _kept(method: Method, context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    """For a slow method, since a set is often asked about again with other options."""
    pairs = [[each.numbers for each in side] for side in (reference.drugs, reference.outcomes)]
    settings = [method.__name__, pairs, seed, rulings.read(context)]

    def score(folder: Path) -> None:
        method(context, reference, seed).to_parquet(folder / "scores.parquet")

    return pd.read_parquet(stored(context, "scores", settings, score) / "scores.parquet")


def _adjusted(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    """Where there is nothing to adjust for, or no case, the crude ROR stands."""
    cases = reports.as_cases(context)
    crude = _tables(context, reference, cases)
    seen = crude.index[crude["a"] > 0]
    pairs = [(reference.drugs[row], reference.outcomes[row]) for row in seen]
    found = adjusted.adjusted(context, cases, pairs)["adjusted_ror"].set_axis(seen)
    return found.reindex(crude.index).fillna(crude["ror"]).to_frame("faers_adjusted_ror")


def _notes(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    found = _tables(context, reference, notes.as_cases(context, "note"))
    return found[["ror", "prr", "ic"]].add_prefix("notes_")


def _embedding(
    method: str, source: str, context: Context, reference: Reference, seed: int
) -> pd.DataFrame:
    trained = embeddings.embedding(context, method, source, mower.Settings(seed=seed))
    found = trained.of_pairs(list(zip(reference.drugs, reference.outcomes, strict=True)))
    name = f"{source}_{method.replace('-', '_')}"
    return found.filter(like="score").rename(columns=lambda title: title.replace("score", name))


def _bradford_hill(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    """The reference pairs are not trained on. One that is recorded but no candidate scores 0."""
    found, members = bradford_hill.candidates(context, None), reference.members
    asked = pd.MultiIndex.from_frame(members[["drug", "outcome"]])
    is_asked = pd.MultiIndex.from_frame(found[["drug", "outcome"]]).isin(asked)
    labels = bradford_hill.labels(context, found, None).mask(is_asked)
    scores = found[["drug", "outcome"]].assign(
        score=bradford_hill.classified(found, labels, seed).scores
    )
    recorded = records.recorded(context).index
    members = members[members["drug"].isin(recorded) & members["outcome"].isin(recorded)]
    return _best(members.merge(scores, how="left").fillna(0), "bradford_hill")


def _discover(context: Context, reference: Reference, seed: int) -> pd.DataFrame:
    return _best(Discovery(context, Training(seed=seed)).of_unseen(reference.members), "discover")


def _best(members: pd.DataFrame, name: str) -> pd.DataFrame:
    return members.groupby("pair")["score"].max().to_frame(name)


def _listed(
    columns: dict[str, tuple[str, str]], context: Context, reference: Reference, seed: int
) -> pd.DataFrame:
    """Sums over each pair's edges. A drug that has no such edge to anything is unscored."""
    context.db.register("listed_members", reference.members)
    found = {}
    for name, (relationship, weight) in columns.items():
        if release.has_edges(context, relationship):
            edges = release.edges(context, relationship)
            sums = context.db.sql(
                f"""SELECT pair, coalesce(sum(weight), 0)::DOUBLE FROM listed_members
                    SEMI JOIN {edges} USING (drug)
                    LEFT JOIN (SELECT drug, outcome, {weight} AS weight FROM {edges})
                        USING (drug, outcome) GROUP BY pair"""
            )
            found[name] = pd.Series(dict(sums.fetchall()), dtype=float)
    if not found:
        raise QuestionError("No source of it is loaded.")
    return pd.DataFrame(found)


METHODS: dict[str, Method] = {
    "counts": _counts,
    "faers": _faers,
    "adjusted": partial(_kept, _adjusted),
    "faers-aer2vec": partial(_embedding, "aer2vec", "faers"),
    "notes": _notes,
    **{f"notes-{name}": partial(_embedding, name, "notes") for name in mower.METHODS},
    "bradford-hill": _bradford_hill,
    "discover": partial(_kept, _discover),
    "labels": partial(_listed, {"label_terms": ("HAS_ADVERSE_EFFECT", "1")}),
    "literature": partial(
        _listed,
        {
            "literature_causes": ("CAUSES", "citations"),
            "medline_citations": ("INDEXED_AS_INDUCING", "citations"),
        },
    ),
}
# With the notes' margins, these would give away small counts of patients.
PRIVATE = ["notes_ror", "notes_prr", "notes_ic"]
