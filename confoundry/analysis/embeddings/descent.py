"""The compiled inner loops of skip-gram. `skipgram.py` explains them."""

from typing import NamedTuple

import numpy as np

from confoundry.analysis.embeddings.hashing import STRIDE, scrambled
from confoundry.analysis.embeddings.lanes import (
    WIDTH,
    filled,
    load,
    multiply_add,
    prefetch,
    store,
    total,
)
from confoundry.analysis.kernels import inlined, kernel

# One drawn negative stands for at most this many.
HEAVIEST_NEGATIVE = 5
# A token's vector is updated after at most this many of its examples.
_STEP = 16
_FLOATS_IN_A_LINE = 16
# A group with more rows than this outgrows the cache. Its negatives then come from a short list
# that slides along a stream of draws, so that each is fetched once for several uses.
_ROWS_IN_CACHE, _LISTED, _USES = 8_000, 256, 4
_LIMIT, _PER_UNIT = 8, 128
_SIGMOID = (
    1 / (1 + np.exp(-(np.arange(2 * _LIMIT * _PER_UNIT + 1) + 0.5) / _PER_UNIT + _LIMIT))
).astype(np.float32)


class Weights(NamedTuple):
    """Flat matrices. An output's nth lane meets the input's lane that starts at `lanes[p, n]`."""

    inputs: np.ndarray
    outputs: np.ndarray
    lanes: np.ndarray


class Objective(NamedTuple):
    """Which rows predict and which are predicted. A window of 0 is the whole sentence."""

    predicts: np.ndarray
    predicted: np.ndarray
    window: int
    negatives: int


class Group(NamedTuple):
    """The rows from `start` to `stop`, their share of the noise, and its alias table."""

    start: int
    stop: int
    share: float
    keep: np.ndarray
    alias: np.ndarray


@kernel
def train_block(
    weights: Weights,
    objective: Objective,
    rows: np.ndarray,
    starts: np.ndarray,
    inputs: Group,
    outputs: Group,
    rate: float,
    seed: int,
) -> None:
    """Learn from the examples whose input is in one group and whose output is in another."""
    predicts, predicted, window, negatives = objective
    weight = min(negatives, HEAVIEST_NEGATIVE)
    draws_per_pair = outputs.share * negatives / weight
    positional = len(weights.lanes) > 1
    widest = 2 * window + 1 if window else np.diff(starts).max()
    # An example is an output row, a position, and whether it was seen or drawn.
    room = widest * (2 + int(draws_per_pair)) + 2
    examples = np.empty((2 * room, 3), np.int64)
    # A token's examples wait in one half while the last token's are learned from the other, which
    # gives their vectors time to come from memory.
    waiting_row = waiting_from = waiting_to = 0
    steps = np.empty(_STEP, np.float32)
    change = np.zeros(weights.lanes.shape[1] * WIDTH, np.float32)
    state, stream, draws = np.uint64(seed), scrambled(np.uint64(seed)), 0
    for sentence in range(len(starts) - 1):
        for centre in range(starts[sentence], starts[sentence + 1]):
            row = rows[centre]
            if not (inputs.start <= row < inputs.stop and predicts[row]):
                continue
            state, owed, chance = _uniforms(state)
            first, last = starts[sentence], starts[sentence + 1]
            if window:
                reach = 1 + int(chance * window)
                first, last = max(first, centre - reach), min(last, centre + reach + 1)
            found = half = room - waiting_from
            for other in range(first, last):
                seen, position = rows[other], (other - centre + window) * positional
                counts = (other != centre) & predicted[seen]
                examples[found, 0], examples[found, 1], examples[found, 2] = seen, position, 1
                found += counts & (seen >= outputs.start) & (seen < outputs.stop)
                owed += draws_per_pair * counts
                while owed >= 1:
                    state, which, chance = _uniforms(state)
                    if len(outputs.keep) > _ROWS_IN_CACHE:
                        place, draws = draws // _USES + int(which * _LISTED), draws + 1
                        _, which, chance = _uniforms(stream + np.uint64(place) * STRIDE)
                    drawn = int(which * len(outputs.keep))
                    alias = outputs.alias[drawn]
                    drawn = outputs.start + (drawn if chance < outputs.keep[drawn] else alias)
                    examples[found, 0], examples[found, 1], examples[found, 2] = drawn, position, 0
                    found, owed = found + 1, owed - 1
            _prefetch_row(weights.inputs, row, len(change))
            for at in range(half, found):
                _prefetch_row(weights.outputs, examples[at, 0], len(change))
            for at in range(waiting_from, waiting_to, _STEP):
                some = min(_STEP, waiting_to - at)
                _descend(weights, waiting_row, examples, at, some, rate, weight, steps, change)
            waiting_row, waiting_from, waiting_to = row, half, found
    for at in range(waiting_from, waiting_to, _STEP):
        some = min(_STEP, waiting_to - at)
        _descend(weights, waiting_row, examples, at, some, rate, weight, steps, change)


@inlined
def _prefetch_row(matrix: np.ndarray, row: int, size: int) -> None:
    for start in range(row * size, (row + 1) * size, _FLOATS_IN_A_LINE):
        prefetch(matrix, start)


@inlined
def _descend(
    weights: Weights,
    row: int,
    examples: np.ndarray,
    first: int,
    count: int,
    rate: float,
    weight: int,
    steps: np.ndarray,
    change: np.ndarray,
) -> None:
    """One step up the likelihood. All the products come first, so that they overlap in time."""
    inputs, outputs, lanes = weights
    size = len(change)
    source = row * size
    for n in range(np.uint64(count)):
        example = np.uint64(first + n)
        target, position = examples[example, 0] * size, np.uint64(examples[example, 1])
        product = filled(0)
        for lane in range(np.uint64(lanes.shape[1])):
            moved = load(inputs, source + lanes[position, lane])
            product = multiply_add(moved, load(outputs, target + lane * WIDTH), product)
        steps[n] = total(product)
    for n in range(np.uint64(count)):
        place = (min(_LIMIT, max(-_LIMIT, steps[n])) + _LIMIT) * _PER_UNIT
        seen, chance = examples[np.uint64(first + n), 2], _SIGMOID[np.uint64(place)]
        steps[n] = rate * (seen - chance) * (weight - seen * (weight - 1))
    for n in range(np.uint64(count)):
        example = np.uint64(first + n)
        target, position = examples[example, 0] * size, np.uint64(examples[example, 1])
        step = filled(steps[n])
        for lane in range(np.uint64(lanes.shape[1])):
            here, there = lanes[position, lane], target + lane * WIDTH
            output = load(outputs, there)
            store(change, here, multiply_add(step, output, load(change, here)))
            store(outputs, there, multiply_add(step, load(inputs, source + here), output))
    for here in range(0, size, WIDTH):
        moved = multiply_add(filled(1), load(change, here), load(inputs, source + here))
        store(inputs, source + here, moved)
        store(change, here, filled(0))


@inlined
def _uniforms(state: np.uint64) -> tuple[np.uint64, float, float]:
    """The next state, and two numbers from 0 up to 1."""
    state += STRIDE
    bits = scrambled(state)
    return state, np.int64(bits >> np.uint64(32)) / 2**32, np.int64(np.uint32(bits)) / 2**32


@kernel
def subsampled(
    tokens: np.ndarray, starts: np.ndarray, row_of: np.ndarray, keep: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sentences as rows, each token kept with its own probability."""
    rows, new_starts = np.empty(starts[-1] - starts[0], np.int32), np.zeros_like(starts)
    state, kept = np.uint64(seed), 0
    for sentence in range(len(starts) - 1):
        for token in tokens[starts[sentence] : starts[sentence + 1]]:
            state, chance, _ = _uniforms(state)
            rows[kept] = row_of[token]
            kept += chance < keep[token]
        new_starts[sentence + 1] = kept
    return rows[:kept], new_starts


@kernel
def alias_table(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Walker's method: pick a place evenly, and keep it or else take its alias."""
    keep = weights * len(weights) / weights.sum()
    alias = np.full(len(weights), np.argmax(weights), np.int32)
    small, large = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while small and large:
        short, tall = small.pop(), large[-1]
        alias[short] = tall
        keep[tall] -= 1 - keep[short]
        if keep[tall] < 1:
            small.append(large.pop())
    return keep.astype(np.float32), alias
