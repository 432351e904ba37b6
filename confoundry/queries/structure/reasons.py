"""Why a concept has its role, in words, with the claims behind it."""

from collections import defaultdict
from typing import Any

import networkx as nx
import pandas as pd

from confoundry.analysis.structure import assembly
from confoundry.analysis.structure.roles import CAUSES

_INCOMPLETE = "A cause of either is adjusted for, since the literature misses links."
_ONLY_EARLIER = "Only its records from before treatment are safe to adjust for."
_ADVICE = {
    "confounder": "",
    "cause of outcome": _INCOMPLETE,
    "cause of exposure": _INCOMPLETE,
    "mediator": "Adjusting for it would hide part of the effect.",
    "collider": "Adjusting for it would create a false association.",
    "effect of exposure": _ONLY_EARLIER,
    "effect of outcome": _ONLY_EARLIER,
    "unrelated": "The graph knows no path from it, which is no evidence against it. Keep it if you "
    "have a reason and it dates from before treatment; `estimate` does if it is out of balance.",
}
_VERBS = {
    (True, "drug"): "decides who gets the drug",
    (True, "outcome"): "acts on the outcome",
    (False, "drug"): "is acted on by the drug",
    (False, "outcome"): "follows from the outcome",
}


class Explainer:
    def __init__(
        self,
        graph: nx.DiGraph,
        arrows: pd.DataFrame,
        names: pd.Series,
        pair: tuple[int, int],
        method: str,
        status: str,
    ) -> None:
        self._graph, self._names = graph, names.to_dict()
        self._method, self._status = method, status
        ends = zip(arrows["cause"].tolist(), arrows["effect"].tolist(), strict=True)
        self._claims = dict(zip(ends, arrows["claims"].tolist(), strict=True))
        self._foci = dict(zip(pair, ("drug", "outcome"), strict=True))
        # For each direction and end of the pair, every linked concept's next step towards that end.
        self._steps = {
            (causes, label): _next_steps(graph.pred if causes else graph.succ, focus, pair)
            for causes in (True, False)
            for focus, label in self._foci.items()
        }
        self._disputes = defaultdict(list)
        for arrow in assembly.disputed(arrows, *pair).itertuples():
            self._disputes[arrow.concept].append(arrow)

    def reason(self, row: Any) -> str:
        number = row.Index
        links = [
            self._link(number, steps[number], *key)
            for key, steps in self._steps.items()
            if number in steps
        ]
        if row.role == "collider" and len(links) < 2:
            parents = sorted(
                self._names[n] for n in self._graph.pred[number] if n not in self._foci
            )
            links += [f"follows from {' and '.join(parents[:3])}"] if parents else []
        sentences = [f"It {' and '.join(links)}." if links else "", self._advice(row)]
        sentences += map(self._dispute, self._disputes[number])
        if row.measured is False and row.role in CAUSES:
            sentences.append("The patient data does not measure it.")
        return " ".join(filter(None, sentences))

    def _link(self, number: int, step: int, causes: bool, label: str) -> str:
        claims = self._claims[(number, step) if causes else (step, number)]
        through = "" if step in self._foci else f" through {self._names[step]}"
        return f"{_VERBS[causes, label]}{through} ({claims})"

    def _advice(self, row: Any) -> str:
        if self._method == "causes" or row.role not in CAUSES:
            return _ADVICE[row.role]
        if self._status == "none exists":
            return "No set of measured concepts is enough."
        return f"It is {'' if row.adjust else 'not '}in the {self._method} set."

    def _dispute(self, arrow: Any) -> str:
        verb = _VERBS[arrow.cause == arrow.concept, self._foci[arrow.focus]]
        by = (
            "the order in patients' records"
            if arrow.cut == assembly.UNTIMELY
            else "weight of evidence"
        )
        return f"Conflict: it is also said that it {verb} ({arrow.claims}); settled by {by}."


def _next_steps(neighbours: Any, focus: int, pair: tuple[int, int]) -> dict[int, int]:
    """Along a shortest path that avoids the other end. Stronger arrows are tried first."""
    steps, reached = {}, [focus]
    for node in reached:
        for other in neighbours[node]:
            if other not in steps and other not in pair:
                steps[other] = node
                reached.append(other)
    return steps
