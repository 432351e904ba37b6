"""Everything that a workspace knows of one drug and one outcome, for a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import pandas as pd

from confoundry import tables
from confoundry.analysis.structure import arrows
from confoundry.errors import QuestionError
from confoundry.queries import concepts, evidence, release
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.effects import batch
from confoundry.queries.effects.result import NewUserEstimate
from confoundry.queries.effects.settings import Settings
from confoundry.queries.pairs import Pair
from confoundry.queries.signals import counting, disproportionality
from confoundry.queries.structure import citing, dag, records, rulings
from confoundry.queries.structure.knowledge import Knowledge
from confoundry.queries.structure.results import Dag

_SENTENCES_FOR_A_CLAIM = 3
# How many of each role are explained, beside those that the estimate adjusts for.
_EXPLAINED = {"confounder": 60, "cause of outcome": 5, "mediator": 5, "collider": 5}
_LABELS = list(tables.RELATIONS.values())

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Dossier:
    """A source that is not loaded is None. `claims` has the citations of each predicate.

    `strangers` has, for "literature" and "label", those of the pair that it never mentions.
    """

    drug: str
    outcome: str
    estimate: NewUserEstimate | None
    graph: Dag
    covariates: Rows
    claims: dict[str, int] | None
    sentences: Rows
    label: list[str] | None
    reports: dict[str, Any] | None
    trend: pd.DataFrame | None
    rulings: Rows
    strangers: dict[str, list[str]]
    other_names: list[str]
    release: str


def gather(context: Context, pair: Pair, settings: Settings) -> Dossier:
    drug, outcome = concepts.select(context, pair.drug), concepts.select(context, pair.outcome)
    graphs = {drug.name: (drug, dag.for_estimates(context, drug, outcome))}
    estimate = None
    if records.has_patients(context):
        estimate = cast(NewUserEstimate, batch.estimate(context, pair, settings))
        if other := estimate.comparator_concept:
            graphs[other.name] = other, dag.for_estimates(context, other, outcome)

    knowledge = Knowledge(context, [drug, outcome])
    said = knowledge.touching(drug.numbers[:1], (*tables.PREDICATES, *_LABELS))
    strangers = {
        source: [
            each.name
            for each in (drug, outcome)
            if knowledge.touching(each.numbers[:1], predicates).empty
        ]
        for source, predicates in (("literature", tables.PREDICATES), ("label", _LABELS))
    }
    has_label = any(release.has_edges(context, name) for name in _LABELS)
    alike = concepts.search(context, pair.outcome, 7)
    alike = alike[~alike["id"].isin(outcome.ids) & (alike["kind"] == "disorder")]
    said = said[(said["subject"] == drug.numbers[0]) & (said["object"] == outcome.numbers[0])]
    claims = dict(zip(said["predicate"], said["citations"].tolist(), strict=True))
    reports, trend = _reports(context, drug, outcome)
    return Dossier(
        drug.name,
        outcome.name,
        estimate,
        graphs[drug.name][1],
        _covariates(context, list(graphs.values()), outcome, estimate),
        {k: n for k, n in claims.items() if k not in _LABELS}
        if context.literature["predications"]
        else None,
        _sentences(context, drug, outcome, tables.PREDICATES),
        [name for name in _LABELS if name in claims] if has_label else None,
        reports,
        trend,
        _rulings(context, {*drug.numbers, *outcome.numbers}),
        strangers,
        alike["name"][:5].tolist(),
        context.release,
    )


def _covariates(
    context: Context,
    graphs: Sequence[tuple[Selection, Dag]],
    outcome: Selection,
    estimate: NewUserEstimate | None,
) -> Rows:
    """What the estimate used, and the best of each role in the first graph, which is the drug's."""
    found: dict[str, dict[str, Any]] = {}
    for place, (own, graph) in enumerate(graphs):
        ranks = graph.concepts.groupby("role").cumcount()
        for number, row in graph.concepts.to_dict("index").items():
            used = bool(estimate and row["name"] in estimate.covariates)
            is_best = place == 0 and ranks[number] < _EXPLAINED.get(row["role"], 0)
            if row["name"] not in found and (used or is_best):
                quoted = _quotations(context, graph, number, [own, outcome])
                found[row["name"]] = row | {"used": used, "drug": own.name, "sentences": quoted}
    return list(found.values())


def _quotations(context: Context, graph: Dag, number: int, pair: Sequence[Selection]) -> Rows:
    """What is said of a concept and the pair, either way; or failing that, of its other arrows."""
    named, nodes = {each.numbers[0]: each for each in pair}, graph.numbered_nodes
    links = graph.numbered_arrows.query("cause == @number or effect == @number")
    direct = links[links["cause"].isin(named) | links["effect"].isin(named)]
    found: Rows = []
    for arrow in (direct if len(direct) else links[links["cut"] == ""][:2]).itertuples():
        cause, effect = (
            named.get(end) or Selection(nodes["name"][end], [nodes["id"][end]], [end])
            for end in (arrow.cause, arrow.effect)
        )
        for ends, predicates in (
            ((cause, effect), arrows.FORWARD),
            ((effect, cause), arrows.BACKWARD),
        ):
            if any(f"{name}," in arrow.claims for name in predicates):
                found += _sentences(
                    context, *ends, [*predicates, *(f"NEG_{p}" for p in predicates)]
                )
    return found


def _sentences(
    context: Context, subject: Selection, object: Selection, predicates: Sequence[str]
) -> Rows:
    found = evidence.evidence(
        context, subject, object, _SENTENCES_FOR_A_CLAIM, None, predicates=predicates, quiet=True
    )
    found = found[found[["pmid", "sentence"]].notna().any(axis=1)]
    rows = found.assign(subject=subject.name, object=object.name).astype("object")
    return rows.where(rows.notna(), None).to_dict("records")


def _reports(
    context: Context, drug: Selection, outcome: Selection
) -> tuple[dict[str, Any] | None, pd.DataFrame | None]:
    if not release.has(context, tables.CASES):
        return None, None
    cases = counting.cases_of(context, "faers", None)
    try:
        whole, trend = (
            disproportionality.signals(
                context, cases, disproportionality.Question(drug, outcome, (), by, 0, None, None)
            )
            for by in (None, "quarter")
        )
    except QuestionError as error:
        return {"a": 0, "absent": str(error)}, None
    return whole.to_dict("records")[0], trend


def _rulings(context: Context, numbers: set[int]) -> Rows:
    ruled = rulings.Rulings(r for r in rulings.read(context) if numbers & {r.cause, r.effect})
    return citing.of_rulings(context, ruled).to_dict("records")
