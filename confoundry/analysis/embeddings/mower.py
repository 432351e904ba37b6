"""Mower et al.'s embeddings as signal detectors. An outcome's vector predicts a drug's.

aer2vec learns from whole reports or notes, SGNS from mentions near each other, and EARP (Cohen and
Widdows 2018) also from which side a mention is on and, in its proximity form, how far.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from confoundry.analysis.embeddings import skipgram
from confoundry.analysis.embeddings.lanes import WIDTH

METHODS = ("aer2vec", "sgns", "earp-directional", "earp-proximity")
# With fewer, EARP's permutations would have too little to move.
FEWEST_DIMENSIONS = 4 * WIDTH
# Each step further from the token moves this share of the coordinates again.
_RESHUFFLED = 0.25
_EPOCHS, _MOST_EPOCHS = 5, 200
FEWEST_TOKENS_SEEN = 10_000_000


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's. With no `epochs` it is 5, or more for a small corpus."""

    dimensions: int = 200
    window: int = 5
    negatives: int = 5
    epochs: int | None = None
    seed: int = 0


def train(
    method: str,
    batches: Callable[[], Iterable[skipgram.Batch]],
    counts: np.ndarray,
    is_drug: np.ndarray,
    settings: Settings,
) -> skipgram.Model:
    """A sentence is a note's mentions in order or, for aer2vec, a case's distinct concepts."""
    options: dict[str, Any] = asdict(settings) | {"permutations": permutations(method, settings)}
    options["epochs"] = settings.epochs or epochs_for(counts.sum())
    if method == "aer2vec":
        options |= {"window": None, "predicted": is_drug}
    return skipgram.train(batches, counts, subsample=0, **options)


def epochs_for(tokens: int) -> int:
    """After five passes over a few thousand notes, the scores are still mostly noise.

    >>> epochs_for(10**8), epochs_for(200_000)
    (5, 50)
    """
    return int(np.clip(FEWEST_TOKENS_SEEN // max(tokens, 1), _EPOCHS, _MOST_EPOCHS))


def bags(cases: sp.csr_array) -> skipgram.Batch:
    """aer2vec's sentences, from a row per case and a column per token."""
    return cases.indices, cases.indptr


def permutations(method: str, settings: Settings) -> np.ndarray | None:
    """For EARP, the order of the input's coordinates at each position in the window."""
    if not method.startswith("earp"):
        return None
    random, lanes = np.random.default_rng(settings.seed), settings.dimensions // WIDTH

    def moved(order: np.ndarray, count: int) -> np.ndarray:
        places, new = random.permutation(lanes)[:count], order.copy()
        new[places] = order[np.roll(places, 1)]
        return new

    step = max(round(lanes * _RESHUFFLED), 2) if method == "earp-proximity" else 0
    left = [random.permutation(lanes)]
    right = [moved(left[0], lanes)]
    for side in (left, right) * (settings.window - 1):
        side.append(moved(side[-1], step))
    orders = np.array([*left[::-1], np.arange(lanes), *right])
    found = np.tile(np.arange(settings.dimensions), (len(orders), 1))
    found[:, : lanes * WIDTH] = np.repeat(orders * WIDTH, WIDTH, axis=1) + np.tile(
        np.arange(WIDTH), lanes
    )
    return found


def scores(
    method: str, model: skipgram.Model, settings: Settings, drug: np.ndarray, outcome: np.ndarray
) -> dict[str, np.ndarray]:
    """`score` is the sigmoid of the outcome's input weights times the drug's output weights.

    EARP has one for a drug just before the outcome and one for just after. `score` is their mean.
    """
    orders = permutations(method, settings)
    if orders is None:
        return {"score": model.probability(outcome, drug)}
    before, after = (
        model.probability(outcome, drug, orders[settings.window + side]) for side in (-1, 1)
    )
    return {
        "score": (before + after) / 2,
        "score_max": np.maximum(before, after),
        "drug_before": before,
        "drug_after": after,
    }
