"""A pair's causal graph, and what to adjust for in it."""

from collections.abc import Sequence

import networkx as nx
import pandas as pd

from confoundry.analysis.structure import assembly, ranking
from confoundry.analysis.structure.adjustment import METHODS, adjustment_set
from confoundry.analysis.structure.roles import CAUSES, ROLES, roles
from confoundry.errors import ConceptError, QuestionError, choice
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import citing, records, selection
from confoundry.queries.structure.knowledge import Knowledge, check_distinct
from confoundry.queries.structure.reasons import Explainer
from confoundry.queries.structure.results import Dag

_COLUMNS = ["id", "name", "role", "adjust", "reason", "conflict", "measured"]
_BACKGROUND = ("age", "sex", "calendar time")
MOST_CONCEPTS = 20_000
# An estimate can use more covariates than a reader can take in.
CONCEPTS_FOR_ESTIMATES = 60


def dag(
    context: Context,
    drug: Selection,
    outcome: Selection,
    *,
    limit: int | None,
    adjustment: str = "causes",
    until: int | None = None,
    include: Sequence[Selection] = (),
) -> Dag:
    """`include` must be in the graph. The result's frames are indexed by concept number."""
    method = choice("adjustment", adjustment, METHODS)
    check_distinct(drug, outcome)
    knowledge = Knowledge(context, [drug, outcome, *include], until)
    pair = drug.numbers[0], outcome.numbers[0]
    links = knowledge.neighbours(*pair)
    chosen = selection.choose(knowledge, links, drug, outcome, limit)
    nodes = list(dict.fromkeys([*pair, *chosen, *(each.numbers[0] for each in include)]))
    if len(nodes) > MOST_CONCEPTS:
        raise QuestionError(
            f"That graph would have {len(nodes):,} concepts. Set a limit up to {MOST_CONCEPTS:,}."
        )
    found = knowledge.concepts(nodes)
    arrows, graph = _assembled(knowledge, found, len(links))
    role = pd.Series(roles(graph, *pair), dtype="str")
    # What was chosen for arrows that were then cut has nothing to say, unless it was asked about.
    idle = role.index[role == "unrelated"].difference([each.numbers[0] for each in include])
    graph.remove_nodes_from(idle)
    arrows = arrows[~arrows["cause"].isin(idle) & ~arrows["effect"].isin(idle)]
    found = found.drop(idle)

    rows = found[2:].assign(measured=None).join(role.rename("role"))
    unmeasured: set[int] = set()
    if records.has_patients(context):
        members = {number: knowledge.members(number) for number in rows.index}
        unmeasured = set(members) - records.measured(context, members)
        rows["measured"] = ~rows.index.isin(unmeasured)
    valid = adjustment_set(graph, pair[:1], pair[1:], method=method, unmeasured=unmeasured)
    # The default is advice, so it also names the causes that would have to be measured.
    rows["adjust"] = (
        rows["role"].isin(CAUSES) if method == "causes" else rows.index.isin(valid.covariates)
    )
    rows["conflict"] = rows.index.isin(assembly.disputed(arrows, *pair)["concept"])
    explainer = Explainer(graph, arrows, found["name"], pair, method, valid.status)
    rows["reason"] = [explainer.reason(row) for row in rows.itertuples()]
    rows = rows.sort_values("role", key=lambda role: role.map(ROLES.index), kind="stable")
    left_out = int((links["usable"] & ~links.index.isin(nodes) & ranking.is_cause(links)).sum())
    return Dag(
        drug.name,
        outcome.name,
        method,
        valid.status,
        left_out,
        rows[_COLUMNS],
        found[["id", "name"]],
        arrows[["cause", "effect", "strength", "claims", "cut"]],
    )


def audit(
    context: Context,
    drug: Selection,
    outcome: Selection,
    names: Sequence[str],
    *,
    limit: int | None,
    adjustment: str,
    until: int | None,
) -> pd.DataFrame:
    """One row for each covariate, in the order given."""
    asked = [_covariate(context, name) for name in names]
    own = dict.fromkeys(drug.ids, "exposure") | dict.fromkeys(outcome.ids, "outcome")
    others = [each for each in asked if each.ids and not own.keys() & each.ids]
    # Concepts of different sets may overlap, so a set is judged in a graph of its own.
    single = [each for each in others if len(each.ids) == 1]

    def judged(include: Sequence[Selection]) -> pd.DataFrame:
        return dag(
            context, drug, outcome, limit=limit, adjustment=adjustment, until=until, include=include
        ).concepts

    shared, rows = judged(single), []
    for each in asked:
        if not each.ids:
            reason = "No drug can change it, and it often confounds."
            rows.append([None, each.name, "background", True, reason, False, None])
        elif role := next((own[member] for member in each.ids if member in own), None):
            reason = f"It is, or holds, the {role} itself."
            rows.append(["; ".join(each.ids), each.name, role, False, reason, False, None])
        else:
            rows.append(list((shared if each in single else judged([each])).loc[each.numbers[0]]))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _covariate(context: Context, name: str) -> Selection:
    try:
        return concepts.select(context, name)
    except ConceptError:
        if name.strip().lower() in _BACKGROUND:
            return Selection(name.strip().lower(), [], [])
        raise


def for_estimates(context: Context, drug: Selection, outcome: Selection) -> Dag:
    """Built once in a question, since a report shows the graphs that its estimate used."""
    key = (drug.name, *drug.ids), (outcome.name, *outcome.ids)
    if key not in context.graphs:
        context.graphs[key] = dag(context, drug, outcome, limit=CONCEPTS_FOR_ESTIMATES)
    return context.graphs[key]


def candidates(context: Context, drugs: Sequence[Selection], outcome: Selection) -> pd.DataFrame:
    """By concept number, what an estimate adjusts for: `name`, `role` and `members`.

    A concept whose role is in dispute is among them. Only its earlier records are used, and those
    cannot be effects of the drug.
    """
    graphs = [for_estimates(context, drug, outcome) for drug in drugs]
    found = pd.concat([each.concepts for each in graphs])
    found = found[found["adjust"] | found["conflict"] & (found["role"] == "mediator")]
    found = found.sort_values("role", key=lambda role: role.map(ROLES.index), kind="stable")
    own = [*outcome.numbers, *(number for drug in drugs for number in drug.numbers)]
    found = found[~found.index.duplicated() & ~found.index.isin(own)]
    members = records.expanded(context.db, {number: [number] for number in found.index})
    return found[["name", "role"]].assign(members=[members[number] for number in found.index])


def _assembled(
    knowledge: Knowledge, found: pd.DataFrame, neighbours: int
) -> tuple[pd.DataFrame, nx.DiGraph]:
    """Every claimed arrow among concepts of which the first two are the pair; and those kept."""
    nodes = found.index.tolist()
    pair, claims = (nodes[0], nodes[1]), knowledge.among(nodes)
    # Other drugs' labels would join everything to nausea.
    aside = (claims["subject"] != pair[0]) & (claims["object"] != pair[1])
    claims = claims[~(aside & (claims["predicate"] == "HAS_ADVERSE_EFFECT"))]
    arrows = _acyclic(knowledge, claims, found, pair, neighbours)
    graph = assembly.to_graph(arrows, *pair)
    graph.add_nodes_from(nodes)
    return arrows.assign(claims=_evidence(knowledge, claims, arrows)), graph


def _acyclic(
    knowledge: Knowledge,
    claims: pd.DataFrame,
    found: pd.DataFrame,
    pair: tuple[int, int],
    neighbours: int,
) -> pd.DataFrame:
    """Settle by weight of evidence, and then again with patients' timing for what was disputed."""
    weighed = knowledge.weigh(claims)[0]
    places = found["id"].rank()
    weighed = weighed.sort_values(["cause", "effect"], key=lambda end: end.map(places))
    arrows = assembly.assemble(weighed, *pair, neighbours, {})
    disputed = assembly.disputed(arrows, *pair)
    if disputed.empty or not records.has_patients(knowledge.context):
        return arrows
    pairs = sorted(set(zip(disputed["concept"].tolist(), disputed["focus"].tolist(), strict=True)))
    members = {number: knowledge.members(number) for ends in pairs for number in ends}
    order = records.usual_order(knowledge.context, members, pairs, pair[0])
    return assembly.assemble(weighed, *pair, neighbours, order) if order else arrows


def _evidence(knowledge: Knowledge, claims: pd.DataFrame, arrows: pd.DataFrame) -> list[str]:
    said = citing.by_arrow(claims)
    for ruling in knowledge.rulings:
        if ruling.accepted and (arrow := (ruling.cause, ruling.effect)) in said:
            said[arrow] = said[arrow].replace("by a ruling", f"by a ruling: {ruling.reason}")
    ends = zip(arrows["cause"].tolist(), arrows["effect"].tolist(), strict=True)
    return [said[arrow] for arrow in ends]
