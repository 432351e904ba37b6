"""What each node of an acyclic graph is to an exposure and an outcome."""

from collections.abc import Hashable

import networkx as nx

from confoundry.analysis.structure.adjustment import downstream, upstream

CAUSES = ("confounder", "cause of outcome", "cause of exposure")
ROLES = (*CAUSES, "mediator", "collider", "effect of exposure", "effect of outcome", "unrelated")


def roles(graph: nx.DiGraph, exposure: Hashable, outcome: Hashable) -> dict[Hashable, str]:
    """A collider is any common effect of the two sides, or what follows from one.

    >>> roles(nx.DiGraph(["XY", "CX", "CY", "XM", "MY", "XK", "YK"]), "X", "Y")
    {'C': 'confounder', 'M': 'mediator', 'K': 'collider'}
    """
    steers = upstream(graph, [exposure])
    harms = upstream(graph, [outcome], avoid=[exposure])
    exposure_effects = downstream(graph, [exposure], avoid=[outcome])
    outcome_effects = downstream(graph, [outcome])
    exposure_side = downstream(graph, steers, avoid=[outcome])
    outcome_side = downstream(graph, harms - exposure_effects, avoid=[exposure])
    either_side = exposure_side | outcome_side
    meetings = [
        node
        for node in graph.nodes - steers - harms
        if len(parents := set(graph.pred[node]) & either_side) > 1
        and parents & exposure_side
        and parents & outcome_side
    ]
    tests = {
        "confounder": steers & harms,
        "mediator": exposure_effects & harms,
        "cause of exposure": steers,
        "cause of outcome": harms,
        "collider": downstream(graph, meetings),
        "effect of exposure": exposure_effects,
        "effect of outcome": outcome_effects,
    }
    return {
        node: next((role for role, members in tests.items() if node in members), "unrelated")
        for node in graph
        if node not in (exposure, outcome)
    }
