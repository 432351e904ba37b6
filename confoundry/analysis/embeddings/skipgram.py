"""Skip-gram with negative sampling (Mikolov et al. 2013), for node2vec, aer2vec, SGNS and EARP.

A token's input vector learns to tell the output vectors of its neighbours from those of tokens
drawn at random. The objective is word2vec's. Two things differ in how it is reached:

- One negative is drawn, and counted five times, where word2vec draws five.
- The tokens are dealt into two groups. Each thread takes one group's inputs and one group's
  outputs, and then they swap outputs (Gemulla et al. 2011). No row is ever shared, so a seed gives
  the same bits however the threads are scheduled.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from confoundry.analysis.embeddings import descent
from confoundry.analysis.embeddings.lanes import WIDTH
from confoundry.progress import Meter

# Token ids, and the offset of each sentence with the end of the last.
Batch = tuple[np.ndarray, np.ndarray]

_GROUPS = 2
_FIRST_RATE, _LAST_RATE = 0.025, 0.0001
_NOISE_POWER = 0.75
# The threads swap after this many tokens, or sooner if that would make too few turns.
_TURN, _FEWEST_TURNS = 50_000, 100
_CACHE_LINE = 64


@dataclass(frozen=True)
class Model:
    """A row for each token id."""

    inputs: np.ndarray
    outputs: np.ndarray

    def probability(
        self, observed: ArrayLike, context: ArrayLike, permutation: np.ndarray | None = None
    ) -> np.ndarray:
        """For each pair of ids, what training maximised: the sigmoid of input times output."""
        inputs = self.inputs[np.asarray(observed)]
        moved = inputs if permutation is None else inputs[..., permutation]
        return expit(np.vecdot(moved, self.outputs[np.asarray(context)]).astype(float))


def train(
    batches: Callable[[], Iterable[Batch]],
    counts: ArrayLike,
    *,
    dimensions: int,
    window: int | None,
    negatives: int,
    epochs: int,
    subsample: float,
    seed: int,
    predicted: np.ndarray | None = None,
    permutations: np.ndarray | None = None,
) -> Model:
    """Train on `batches()`, which is called once in each epoch.

    `counts` says roughly how often each token occurs in an epoch. As in word2vec, each window has
    a random radius up to `window`, and tokens with a share above `subsample` are thinned out,
    unless it is 0. With no window, the context is the whole sentence.

    `predicted` marks some tokens as the only outputs, and the rest as the only inputs.
    `permutations` has a row for each position from `-window` to `window`, which reorders the input
    for contexts in that position. It must move whole runs of `lanes.WIDTH` coordinates.
    """
    counts = np.asarray(counts, dtype=float)
    if min(dimensions, negatives, epochs, 1 if window is None else window) < 1 or subsample < 0:
        raise ValueError("dimensions, window, negatives and epochs must be at least 1")
    everything = np.ones(len(counts), bool)
    predicts, predicted = (everything,) * 2 if predicted is None else (~predicted, predicted)
    random = np.random.default_rng(seed)
    keep = _chance_of_keeping(counts, subsample)
    token_of, groups = _deal(counts * keep, counts**_NOISE_POWER * predicted, predicted)
    row_of = np.argsort(token_of).astype(np.int32)
    lanes = _lanes(permutations, dimensions, window)
    inputs, outputs = (_zeros(len(counts), lanes.shape[1] * WIDTH) for _ in range(2))
    inputs[:, :dimensions] = (random.random((len(counts), dimensions), "f") * 2 - 1) / dimensions
    weights = descent.Weights(inputs.ravel(), outputs.ravel(), lanes)
    objective = descent.Objective(predicts[token_of], predicted[token_of], window or 0, negatives)

    per_epoch = max(counts.sum(), 1)
    turn = int(np.clip(per_epoch * epochs / _FEWEST_TURNS, 1, _TURN))
    meter = Meter("Training")
    with ThreadPoolExecutor(_GROUPS) as pool:
        for epoch in range(epochs):
            done = 0
            for tokens, starts in _turns(batches(), turn, len(counts)):
                progress = (epoch + min(done / per_epoch, 1)) / epochs
                meter.reach(progress)
                rate = _FIRST_RATE + (_LAST_RATE - _FIRST_RATE) * progress
                done += starts[-1] - starts[0]
                text = descent.subsampled(tokens, starts, row_of, keep, int(random.integers(2**63)))
                for shift in random.permutation(_GROUPS):
                    partners = groups[shift:] + groups[:shift]
                    seeds = random.integers(2**63, size=_GROUPS)
                    jobs = [
                        pool.submit(descent.train_block, weights, objective, *text, a, b, rate, s)
                        for a, b, s in zip(groups, partners, seeds, strict=True)
                    ]
                    for job in jobs:
                        job.result()
    return Model(inputs[row_of, :dimensions], outputs[row_of, :dimensions])


def _chance_of_keeping(counts: np.ndarray, subsample: float) -> np.ndarray:
    if not subsample:
        return np.ones(len(counts))
    ratio = subsample * counts.sum() / np.maximum(counts, 1e-9)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def _deal(
    work: np.ndarray, noise: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, list[descent.Group]]:
    """The token in each row, and groups of consecutive rows with about equal work."""
    ranked = np.lexsort((-work, predicted))
    there_and_back = np.r_[:_GROUPS, _GROUPS - 1 : -1 : -1]
    hands = [ranked[np.resize(there_and_back, len(ranked)) == n] for n in range(_GROUPS)]
    groups, start = [], 0
    for hand in hands:
        share = noise[hand].sum() / noise.sum() if noise[hand].any() else 0.0
        table = descent.alias_table(noise[hand] if share else np.ones(1))
        groups.append(descent.Group(start, start + len(hand), float(share), *table))
        start += len(hand)
    return np.concatenate(hands), groups


def _lanes(permutations: np.ndarray | None, dimensions: int, window: int | None) -> np.ndarray:
    if permutations is None:
        return np.arange(0, dimensions, WIDTH)[None]
    lanes = np.ascontiguousarray(permutations[:, ::WIDTH], np.int64)
    whole = (lanes[..., None] + np.arange(WIDTH)).reshape(len(lanes), -1)[:, :dimensions]
    if (
        permutations.shape != (2 * (window or 0) + 1, dimensions)
        or (np.sort(lanes) != np.arange(0, dimensions, WIDTH)).any()
        or (whole != permutations).any()
    ):
        raise ValueError("give one permutation of whole lanes for each position in the window")
    return lanes


def _zeros(rows: int, columns: int) -> np.ndarray:
    """Aligned, so that no lane straddles two lines of the processor's cache."""
    spare = np.zeros(rows * columns + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + rows * columns].reshape(rows, columns)


def _turns(batches: Iterable[Batch], size: int, vocabulary: int) -> Iterator[Batch]:
    """Runs of whole sentences with about `size` tokens."""
    for batch in batches:
        tokens, starts = np.ascontiguousarray(batch[0], np.int32), np.array(batch[1], np.int64)
        if not len(tokens):
            continue
        # The compiled loops would write outside the matrices.
        if tokens.min() < 0 or tokens.max() >= vocabulary:
            raise ValueError("every token id must have a count")
        if starts[0] < 0 or starts[-1] > len(tokens) or (np.diff(starts) < 0).any():
            raise ValueError("the sentences' offsets must rise, and lie within the tokens")
        cuts = np.searchsorted(starts, np.arange(starts[0], starts[-1], size))
        for first, last in pairwise(np.unique([*cuts, len(starts) - 1])):
            yield tokens, starts[first : last + 1]
