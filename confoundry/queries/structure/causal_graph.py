"""Nordon et al.'s causal graph of one condition: from text, cut down, and pruned by records."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import tables
from confoundry.analysis.structure import reduction
from confoundry.errors import QuestionError, choice
from confoundry.graph.schema import GraphTables
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import citing, rulings
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.results import CausalGraph, labels_of

# What picks the nodes and, where node2vec then walks among them, what weighs the edges.
REDUCTIONS = {
    "node2vec-cooccurrence": ("cooccurrence", "cooccurrence"),
    "node2vec-combined": ("word2vec", "cooccurrence"),
    "node2vec-word2vec": ("word2vec", "word2vec"),
    "cooccurrence": ("cooccurrence", None),
    "word2vec": ("word2vec", None),
    "none": (None, None),
}
LONGEST_PATH, MOST_CONDITIONS = 5, 5_000
# node2vec walks among this many times the number of conditions asked for.
_POOL = 10
_CORRELATED = ("positive", "negative")


@dataclass(frozen=True)
class Settings:
    edges: str
    threshold: float | None
    reduce: str
    size: int
    max_path: int
    min_patients: int
    p: float
    q: float
    seed: int

    def __post_init__(self) -> None:
        choice("edge rule", self.edges, reduction.THRESHOLDS)
        choice("reduction", self.reduce, REDUCTIONS)
        if not 1 <= self.max_path <= LONGEST_PATH:
            raise QuestionError(f"A path may have from 1 to {LONGEST_PATH} edges.")
        if not 1 <= self.size <= MOST_CONDITIONS:
            raise QuestionError(f"The size must be from 1 to {MOST_CONDITIONS:,}.")
        if self.threshold is not None and (self.edges == "C1" or not self.threshold > 0):
            raise QuestionError("A threshold must be above 0, and is for the rules C2 to C5.")


def causal_graph(context: Context, condition: Selection, settings: Settings) -> CausalGraph:
    if len(condition.numbers) > 1:
        raise QuestionError(f"{condition.name!r} is a concept set. Name one of its members.")
    (target,), index, ruled = condition.numbers, claim_index(context), rulings.read(context)
    causal, other = _triples(context, target)
    edges = _with_rulings(
        reduction.select_edges(causal, other, settings.edges, settings.threshold), ruled
    )
    nodes = _nearest(context, target, edges, causal + other, settings)
    within = edges[nodes][:, nodes].tocoo()
    text = nx.DiGraph(zip(nodes[within.row].tolist(), nodes[within.col].tolist(), strict=True))
    text.add_node(target)
    claimed = reduction.linked(text, target, settings.max_path)
    text = text.subgraph([target, *claimed])

    findings = _findings(context, nodes, settings.min_patients)
    merged = nx.DiGraph(edge for edge in text.edges if findings.get(edge) != "independent")
    merged.add_node(target)
    paths = reduction.linked(merged, target, settings.max_path)
    with_target = {n: findings.get((target, n), "untested") for n in nodes.tolist()}
    precision, recall = reduction.agreement(
        [number for number in claimed if with_target[number] != "untested"],
        [number for number, finding in with_target.items() if finding in _CORRELATED],
    )

    found = index.concepts([target, *claimed])
    names, ids = labels_of(found).to_dict(), found["id"].to_dict()
    shown = tables.PREDICATES if settings.edges == "C5" else reduction.CAUSAL_PREDICATES
    claims = ruled.apply(index.among(found.index, shown), set(names), both_ends=True)
    said = citing.by_claim(claims)

    def listed(pairs: list[tuple[int, int]]) -> pd.DataFrame:
        rows = [
            (names[a], names[b], findings.get((a, b), "untested"), said[a, b], ids[a], ids[b])
            for a, b in sorted(pairs, key=lambda pair: (target not in pair, pair))
        ]
        columns = ["cause", "effect", "patients", "claims", "cause_id", "effect_id"]
        return pd.DataFrame(rows, columns=columns, dtype="str")

    conditions = [
        (ids[n], names[n], len(path) - 1, " -> ".join(names[step] for step in path), with_target[n])
        for n, path in sorted(paths.items(), key=lambda item: (len(item[1]), item[0]))
    ]
    return CausalGraph(
        names[target],
        precision,
        recall,
        pd.DataFrame(conditions, columns=["id", "name", "steps", "path", "patients"]),
        listed(list(merged.subgraph([target, *paths]).edges)),
        listed([edge for edge in text.edges if findings.get(edge) == "independent"]),
    )


def _triples(context: Context, target: int) -> tuple[sp.csr_array, sp.csr_array]:
    """Causal and other triples between conditions. Untyped concepts count if the target is one."""
    found = claim_index(context).every_concept
    if (kind := found["kind"][target]) not in ("disorder", "other"):
        raise QuestionError(f"{found['name'][target]} is a {kind}. Name a condition.")
    if found["generic"][target]:
        raise QuestionError(f"{found['name'][target]} is too vague. Name a particular condition.")

    def write(folder: Path) -> None:
        graph = GraphTables(folder.parents[2])
        conditions = f"(FROM concepts WHERE kind IN ('disorder', '{kind}') AND NOT generic)"
        totals = [sp.csr_array((len(found) + 1,) * 2, dtype=np.int64)] * 2
        for name in set(graph.present()) & set(tables.PREDICATES):
            rows = context.db.sql(
                f"""SELECT mentions, s.concept AS s, o.concept AS o FROM {graph.scan(name)}
                    JOIN {conditions} s ON s.id = subject JOIN {conditions} o ON o.id = object
                    WHERE subject <> object"""
            ).fetchnumpy()
            counted = sp.csr_array(
                (rows["mentions"], (rows["s"], rows["o"])), shape=totals[0].shape
            )
            at = name not in reduction.CAUSAL_PREDICATES
            totals[at] = totals[at] + counted
        for name, total in zip(("causal", "other"), totals, strict=True):
            sp.save_npz(folder / name, total, compressed=False)

    folder = stored(context, "conditions", kind, write)
    return sp.load_npz(folder / "causal.npz"), sp.load_npz(folder / "other.npz")


def _with_rulings(edges: sp.csr_array, ruled: rulings.Rulings) -> sp.csr_array:
    if not ruled:
        return edges
    votes, *ends = zip(*((2 * r.accepted - 1, r.cause, r.effect) for r in ruled), strict=True)
    return edges + sp.csr_array((votes, ends), shape=edges.shape) > 0


def _nearest(
    context: Context, target: int, edges: sp.csr_array, triples: sp.csr_array, settings: Settings
) -> np.ndarray:
    """The target, then the conditions nearest to it."""
    # The embeddings are slow to import.
    from confoundry.analysis.embeddings import node2vec
    from confoundry.queries.structure import vectors

    vectors.check_settings(settings.p, settings.q, settings.seed)

    def proximity(measure: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if measure == "cooccurrence":
            return reduction.cooccurrence(triples, first, second)
        text = vectors.of_text(context, settings.seed)
        return (1 + np.vecdot(text[first], text[second])) / 2

    def top(nodes: np.ndarray, scores: np.ndarray, size: int) -> np.ndarray:
        order = np.argsort(-scores, kind="stable")
        return np.r_[target, nodes[order[(scores > 0)[order]][:size]]]

    picks, weighs = REDUCTIONS[settings.reduce]
    nodes = np.flatnonzero(triples.sum(axis=0) + triples.sum(axis=1))
    nodes = nodes[nodes != target]
    if not picks:
        if len(nodes) > 10 * MOST_CONDITIONS:
            raise QuestionError(f"The graph has {len(nodes):,} conditions. Choose a reduction.")
        return np.r_[target, nodes]
    scores = proximity(picks, np.full(len(nodes), target), nodes)
    nodes = top(nodes, scores, settings.size * (_POOL if weighs else 1))
    within = edges[nodes][:, nodes].tocoo()
    if not weighs or not within.nnz:
        return nodes
    weights = proximity(weighs, nodes[within.row], nodes[within.col]) + 1e-9
    graph = sp.csr_array((weights, within.coords), shape=within.shape)
    digest = hashlib.sha256(np.r_[nodes, *within.coords, weights].tobytes()).hexdigest()
    walked = vectors.kept(
        context,
        "node2vec",
        (digest, settings.p, settings.q, settings.seed),
        lambda: node2vec.embed(graph, p=settings.p, q=settings.q, epochs=5, seed=settings.seed),
    )
    linked = np.isin(np.arange(len(nodes)), within.coords)
    return top(nodes[1:], ((2 + walked @ walked[0]) * linked)[1:], settings.size)


def _findings(context: Context, nodes: np.ndarray, fewest: int) -> dict[tuple[int, int], str]:
    context.db.register("nodes", pd.DataFrame({"concept": nodes}))
    rows = context.db.sql(
        f"""SELECT subject, object, finding FROM cooccurrence
            WHERE subject IN (FROM nodes) AND object IN (FROM nodes)
                AND least(first_count, second_count) >= {int(fewest)}"""
    ).fetchall()
    return {ends: finding for a, b, finding in rows for ends in ((a, b), (b, a))}
