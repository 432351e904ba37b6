"""Train Mower et al.'s embeddings on a release's reports or notes, keep them, and score pairs."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import tables
from confoundry.analysis.embeddings import mower, skipgram
from confoundry.analysis.signals import scan
from confoundry.errors import QuestionError, choice
from confoundry.queries import release
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.signals import counting, notes, reports

log = logging.getLogger(__name__)

_CASES_AT_ONCE = 200_000
_LIMITS = {
    "dimensions": (mower.FEWEST_DIMENSIONS, 2_000),
    "window": (1, 100),
    "negatives": (1, 100),
    "epochs": (1, 1_000),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Embedding:
    """A token is a place in `concepts`. `counts` is 0 for one whose scores may not be shown."""

    method: str
    source: str
    settings: mower.Settings
    model: skipgram.Model
    concepts: np.ndarray
    is_drug: np.ndarray
    counts: np.ndarray

    def tokens(self, chosen: Selection | None, *, drugs: bool) -> np.ndarray:
        wanted = np.isin(self.concepts, chosen.numbers) if chosen else True
        return np.flatnonzero(wanted & (self.is_drug == drugs) & (self.counts > 0))

    def scores(self, drug: Selection | None, outcome: Selection | None) -> pd.DataFrame:
        """Best first. `drug` and `outcome` are concept numbers, or 0 for the one that was named."""
        drugs, outcomes = self._grid(drug, outcome)
        keys = [self.concepts[drugs] * (not drug), self.concepts[outcomes] * (not outcome)]
        means = self._means(drugs, outcomes, keys).rename_axis(["drug", "outcome"])
        return means.sort_values("score", ascending=False, kind="stable").reset_index()

    def of_pairs(self, pairs: Sequence[tuple[Selection, Selection]]) -> pd.DataFrame:
        """By their places in the list. A pair that has no score has no row."""
        grids = [self._grid(*pair) for pair in pairs]
        places = np.repeat(np.arange(len(pairs)), [grid.shape[1] for grid in grids])
        drugs, outcomes = np.hstack(grids)
        return self._means(drugs, outcomes, [places])

    def _grid(self, drug: Selection | None, outcome: Selection | None) -> np.ndarray:
        sides = self.tokens(drug, drugs=True), self.tokens(outcome, drugs=False)
        return np.reshape(np.meshgrid(*sides), (2, -1))

    def _means(self, drugs: np.ndarray, outcomes: np.ndarray, keys: list) -> pd.DataFrame:
        """A concept set's score is its members' mean, weighted by how often each occurs."""
        found = pd.DataFrame(mower.scores(self.method, self.model, self.settings, drugs, outcomes))
        weights = self.counts[drugs].astype(float) * self.counts[outcomes]
        sums = found.mul(weights, axis=0).assign(weight=weights).groupby(keys).sum()
        return sums.div(sums.pop("weight"), axis=0)


def listed(
    context: Context, trained: Embedding, drug: Selection | None, outcome: Selection | None
) -> pd.DataFrame:
    for chosen, role in ((drug, "drug"), (outcome, "outcome")):
        if chosen and not len(trained.tokens(chosen, drugs=role == "drug")):
            cases = "patients' notes" if trained.source == "notes" else "reports"
            raise QuestionError(
                f"{chosen.name!r} has no scores: fewer than {tables.SMALLEST_SHOWN_COUNT} {cases} "
                f"have it as their {role}. {release.ORDER_HINT}"
            )
    found = release.named(context, trained.scores(drug, outcome), drug=drug, outcome=outcome)
    return found.assign(method=trained.method, source=trained.source)


def embedding(
    context: Context, method: str | None, source: str | None, settings: mower.Settings
) -> Embedding:
    """With no method: the paper's best on notes, and aer2vec on reports."""
    for name, (least, most) in _LIMITS.items():
        if (given := getattr(settings, name)) is not None and not least <= given <= most:
            raise QuestionError(f"Give {name} from {least} to {most:,}.")
    method = method and choice("method", method, mower.METHODS)
    ordered = method not in (None, "aer2vec")
    source = counting.source_of(context, source or ("notes" if ordered else None))
    if ordered and source == "faers":
        raise QuestionError(f"{method} needs mentions in order. Use it on notes, or use aer2vec.")
    name = method or ("aer2vec" if source == "faers" else "earp-directional")

    def train(folder: Path) -> None:
        text = _Reports(context) if source == "faers" else _Notes(context, name == "aer2vec")
        _train(name, text, settings, folder)

    folder = stored(context, name, [source, asdict(settings)], train)
    with np.load(folder / "model.npz") as saved:
        model = skipgram.Model(saved["inputs"], saved["outputs"])
        tokens = (saved[key] for key in ("concepts", "is_drug", "counts"))
        return Embedding(name, source, settings, model, *tokens)


class _Reports:
    """Sentences of concept numbers. A drug's number is raised by `width`, to tell its role."""

    def __init__(self, context: Context) -> None:
        self.cases = reports.as_cases(context)
        self.width = self.cases.width

    def batches(self, order: np.random.Generator) -> Iterator[skipgram.Batch]:
        # Reports come in order of time, and the last ones seen would count for most.
        shuffled = order.permutation(self.cases.drugs.shape[0])
        for start in range(0, len(shuffled), _CASES_AT_ONCE):
            rows = shuffled[start : start + _CASES_AT_ONCE]
            yield mower.bags(sp.hstack([self.cases.outcomes[rows], self.cases.drugs[rows]]))


class _Notes:
    """The same, of the notes that have both a drug and a disorder."""

    def __init__(self, context: Context, distinct: bool) -> None:
        self._corpus, self._distinct = notes.corpus(context), distinct
        self._is_drug, self.width = release.of_kind(context, "drug"), context.width
        self.cases = notes.as_cases(context, "patient")

    def batches(self, order: np.random.Generator) -> Iterator[skipgram.Batch]:
        for part in self._corpus.parts(order):
            is_drug = self._is_drug[part.concepts]
            tokens = part.concepts + np.int32(self.width) * is_drug
            drugs, sizes = np.diff(np.r_[0, np.cumsum(is_drug)][part.starts]), np.diff(part.starts)
            shape = len(sizes), 2 * self.width
            text = sp.csr_array((np.ones(len(tokens), bool), tokens, part.starts), shape=shape)
            text = text[order.permutation(np.flatnonzero((drugs > 0) & (drugs < sizes)))]
            if self._distinct:
                text.sum_duplicates()
            yield text.indices, text.indptr


def _train(method: str, text: _Reports | _Notes, settings: mower.Settings, folder: Path) -> None:
    order, counts = np.random.default_rng(settings.seed), np.zeros(2 * text.width, np.int64)
    for tokens, _ in text.batches(order):
        counts += np.bincount(tokens, minlength=len(counts))
    used, token_of = np.flatnonzero(counts), np.cumsum(counts > 0, dtype=np.int32) - 1
    if not len(used):
        raise notes.no_pairs()
    epochs = settings.epochs or mower.epochs_for(counts.sum())
    log.info(
        "Training %s for %s epochs on %s mentions, once for this release",
        *(method, epochs, f"{counts.sum():,}"),
    )

    def batches() -> Iterator[skipgram.Batch]:
        return ((token_of[tokens], starts) for tokens, starts in text.batches(order))

    is_drug, concepts = used >= text.width, used % text.width
    model = mower.train(method, batches, counts[used], is_drug, settings)
    # A rarer concept's vector is mostly noise, and in notes it would describe a few patients.
    cases = np.r_[scan.totals(text.cases.outcomes), scan.totals(text.cases.drugs)]
    np.savez(
        folder / "model",
        inputs=model.inputs,
        outputs=model.outputs,
        concepts=concepts,
        is_drug=is_drug,
        counts=counts[used] * (cases[used] >= tables.SMALLEST_SHOWN_COUNT),
    )
