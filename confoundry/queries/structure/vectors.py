"""Embeddings of a release's concepts, trained on first use and kept with it."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import sql, tables
from confoundry.analysis.embeddings import node2vec, skipgram
from confoundry.errors import QuestionError, choice
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure.index import claim_index

log = logging.getLogger(__name__)

_DIMENSIONS = 128
_AFFIRMED = [name for name in tables.PREDICATES if not name.startswith("NEG_")]
# Small corpora need more passes to settle, up to this many tokens in all.
_TOKENS_TO_SETTLE, _MOST_EPOCHS = 20_000_000, 50
_MOST_REPEATS = 20
# Large graphs get shorter walks, which find the nearest neighbours as well. Below 20 they do not.
_STEPS_IN_A_ROUND, _SHORTEST_WALK, _LONGEST_WALK = 4_000_000, 20, 80


def similar(
    context: Context,
    concept: Selection,
    *,
    method: str,
    any_kind: bool,
    limit: int | None,
    p: float,
    q: float,
    seed: int,
) -> pd.DataFrame:
    check_settings(p, q, seed)
    found = claim_index(context).every_concept
    by_text = choice("method", method, ("node2vec", "word2vec")) == "word2vec"
    vectors = of_text(context, seed) if by_text else of_graph(context, p, q, seed)
    if not vectors[concept.numbers].any():
        raise QuestionError(f"The literature has no claim about {concept.name} to learn from.")
    found = found.assign(score=(vectors[1:] @ unit(vectors[concept.numbers].sum(axis=0))))
    wanted = vectors[1:].any(axis=1) & ~found["generic"] & ~found.index.isin(concept.numbers)
    if not any_kind:
        wanted &= found["kind"].isin(found["kind"][concept.numbers])
    best = found[wanted].sort_values("score", ascending=False, kind="stable")[:limit]
    return (
        best[["id", "name", "kind", "score"]]
        .astype({"score": float})
        .round(4)
        .reset_index(drop=True)
    )


def check_settings(p: float, q: float, seed: int) -> None:
    if not (0.01 <= p <= 100 and 0.01 <= q <= 100):
        raise QuestionError("p and q must be from 0.01 to 100.")
    if seed < 0:
        raise QuestionError("The seed cannot be negative.")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def kept(
    context: Context, name: str, settings: object, train: Callable[[], np.ndarray]
) -> np.ndarray:
    """Vectors of length 1, from the release if they were trained before."""

    def write(folder: Path) -> None:
        log.info("Training %s, once for this release and these settings", name)
        np.save(folder / "vectors.npy", unit(train()))

    return np.load(stored(context, name, settings, write) / "vectors.npy", "r")


def of_graph(context: Context, p: float, q: float, seed: int) -> np.ndarray:
    """By concept number. Walks follow claims either way, since few claims lead to a drug."""

    def train() -> np.ndarray:
        index = claim_index(context)
        found = index.every_concept
        claims = index.among(found.index[~found["generic"]], _AFFIRMED)
        claims = claims[claims["subject"] != claims["object"]]
        ends = [claims[end].to_numpy(np.int32) for end in ("subject", "object")]
        weights = np.log1p(claims["citations"].to_numpy(np.float32))
        graph = sp.csr_array((weights, ends), shape=(len(found) + 1,) * 2)
        graph = graph + graph.T
        linked = np.diff(graph.indptr)[:, None] > 0
        steps = np.clip(_STEPS_IN_A_ROUND // max(linked.sum(), 1), _SHORTEST_WALK, _LONGEST_WALK)
        vectors = node2vec.embed(graph, dimensions=_DIMENSIONS, p=p, q=q, length=steps, seed=seed)
        return vectors * linked

    return kept(context, "node2vec", (float(p), float(q), seed), train)


def of_text(context: Context, seed: int) -> np.ndarray:
    """By concept number. A paper is read as the concepts of its claims, in order.

    A claim that names no paper is a text of its own, repeated for each mention up to a limit.
    """

    def train() -> np.ndarray:
        db = context.db
        db.execute(
            f"""CREATE OR REPLACE TEMP TABLE corpus AS
                SELECT subject, object,
                       if(pmid ISNULL, hash(predicate, subject, object, copy), hash(pmid)) AS text
                FROM (SELECT *, unnest(range(if(pmid ISNULL, least(mentions, {_MOST_REPEATS}), 1)))
                          AS copy FROM evidence)
                ORDER BY text, sentence_id, subject, object"""
        )

        def batches() -> Iterator[skipgram.Batch]:
            for rows in sql.slices(db, "corpus"):
                opens = np.flatnonzero(np.r_[True, rows["text"][1:] != rows["text"][:-1], True])
                tokens = np.stack([rows["subject"], rows["object"]], axis=1).ravel()
                yield tokens.astype(np.int32), 2 * opens

        size = context.width
        counts = sum((np.bincount(each, minlength=size) for each, _ in batches()), np.zeros(size))
        epochs = int(np.clip(_TOKENS_TO_SETTLE // max(counts.sum(), 1), 1, _MOST_EPOCHS))
        model = skipgram.train(
            batches,
            counts,
            dimensions=_DIMENSIONS,
            window=5,
            negatives=5,
            epochs=epochs,
            subsample=1e-3,
            seed=seed,
        )
        return model.inputs * (counts[:, None] > 0)

    return kept(context, "word2vec", seed, train)
