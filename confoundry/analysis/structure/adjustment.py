"""Adjustment sets for a total effect, in linear time (van der Zander, Liśkiewicz and Textor)."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass

import networkx as nx

METHODS = ("causes", "minimal", "optimal")

Nodes = set[Hashable]


@dataclass(frozen=True)
class Adjustment:
    """`status` is "sufficient", "none needed" or "none exists"."""

    status: str
    covariates: frozenset[Hashable]


def adjustment_set(
    graph: nx.DiGraph,
    exposures: Collection[Hashable],
    outcomes: Collection[Hashable],
    *,
    method: str = "causes",
    unmeasured: Collection[Hashable] = (),
) -> Adjustment:
    """A set of measured nodes that blocks every biasing path.

    "causes" takes every cause of either end that the exposure does not act through: dagitty's
    canonical set. "minimal" has no node to spare. "optimal" keeps what is closest to the outcome,
    which gives the least variance when all is measured (Henckel, Perković and Maathuis).

    >>> graph = nx.DiGraph(["ZX", "CX", "CY", "PY", "XY"])
    >>> [sorted(adjustment_set(graph, "X", "Y", method=each).covariates) for each in METHODS]
    [['C', 'P', 'Z'], ['C'], ['C', 'P']]
    >>> adjustment_set(graph, "X", "Y", unmeasured="C").status
    'none exists'
    """
    treated, affected = set(exposures), set(outcomes)
    back_door, forbidden = _back_door(graph, treated, affected)
    relevant = upstream(graph, treated | affected)
    chosen = relevant - forbidden - affected - set(unmeasured)
    # If any set is valid, this one is.
    if not nx.is_d_separator(back_door, treated, affected, chosen):
        return Adjustment("none exists", frozenset())
    if method == "minimal":
        chosen = nx.find_minimal_d_separator(back_door, treated, affected, restricted=chosen)
    elif method == "optimal":
        chosen = _nearest(back_door.subgraph(relevant), affected | forbidden - treated, chosen)
    unconfounded = nx.is_d_separator(back_door, treated, affected, set())
    return Adjustment("none needed" if unconfounded else "sufficient", frozenset(chosen))


def upstream(graph: nx.DiGraph, nodes: Iterable[Hashable], avoid: Collection = ()) -> Nodes:
    """The nodes and their ancestors, by paths that pass through none of `avoid`."""
    return _reach(graph.pred, nodes, avoid)


def downstream(graph: nx.DiGraph, nodes: Iterable[Hashable], avoid: Collection = ()) -> Nodes:
    return _reach(graph.succ, nodes, avoid)


def _reach(neighbours: dict, nodes: Iterable[Hashable], avoid: Collection) -> Nodes:
    found = set(nodes)
    pending = list(found)
    while pending:
        new = [
            each for each in neighbours[pending.pop()] if each not in found and each not in avoid
        ]
        found.update(new)
        pending += new
    return found


def _back_door(graph: nx.DiGraph, exposures: Nodes, outcomes: Nodes) -> tuple[nx.DiGraph, Nodes]:
    """The graph without the first arrow of each causal path, and what must not be adjusted for."""
    causal = downstream(graph, exposures) & upstream(graph, outcomes, avoid=exposures)
    back_door = nx.DiGraph()
    back_door.add_nodes_from(graph)
    back_door.add_edges_from(
        (a, b) for a, b in graph.edges if a not in exposures or b not in causal
    )
    return back_door, downstream(graph, causal, avoid=exposures) | exposures


def _nearest(graph: nx.DiGraph, start: Nodes, allowed: Nodes) -> Nodes:
    """The allowed nodes that are met first on leaving `start` in the moral graph."""
    seen = start & set(graph)
    pending = list(seen)
    while pending:
        node = pending.pop()
        family = {node, *graph.succ[node]}
        new = family.union(*(graph.pred[member] for member in family)) - seen
        seen |= new
        pending += new - allowed
    return seen & allowed
