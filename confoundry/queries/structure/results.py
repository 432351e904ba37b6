"""The results of `dag` and `causal_graph`."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd

from confoundry.analysis.structure import export
from confoundry.analysis.structure.assembly import WEAK
from confoundry.errors import QuestionError

if TYPE_CHECKING:
    from confoundry.figures.canvas import Picture

_STATUS = {
    "sufficient": "The marked concepts block every biasing path in this graph.",
    "none needed": "None needed: this graph has no biasing path. The literature may miss one.",
    "none exists": "None exists: no set of measured concepts blocks every biasing path.",
}


class Drawable(ABC):
    @abstractmethod
    def to_networkx(self) -> nx.DiGraph: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    @abstractmethod
    def summary(self) -> list[str]: ...

    def export(self, file: str | os.PathLike[str]) -> None:
        """Write the graph. The suffix picks the format: .dagitty, .dot or .graphml."""
        path = Path(file).expanduser()
        if not (write := export.FORMATS.get(path.suffix.lower())):
            raise QuestionError(f"{path} has no known suffix. Use .dagitty, .dot or .graphml.")
        path.write_text(write(self.to_networkx()), encoding="utf-8")

    def __str__(self) -> str:
        return "\n".join(self.summary())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{escape(line)}</p>" for line in self.summary()
        ) + self.to_frame().to_html(index=False, justify="left")


@dataclass(frozen=True, eq=False)
class Dag(Drawable):
    """`status` is "sufficient", "none needed" or "none exists", given what is measured.

    `left_out` counts the less supported causes that had no place in the graph.
    """

    drug: str
    outcome: str
    adjustment: str
    status: str
    left_out: int
    concepts: pd.DataFrame = field(repr=False)
    numbered_nodes: pd.DataFrame = field(repr=False)
    numbered_arrows: pd.DataFrame = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """Each concept's role, whether to adjust for it, and why."""
        return self.concepts.reset_index(drop=True)

    @property
    def covariates(self) -> list[str]:
        return self.concepts["name"][self.concepts["adjust"]].tolist()

    @property
    def unmeasured_confounders(self) -> list[str]:
        rows = self.concepts
        return rows["name"][(rows["role"] == "confounder") & rows["measured"].eq(False)].tolist()

    @property
    def edges(self) -> pd.DataFrame:
        """Every claimed arrow among the concepts. `cut` says why one is not in the graph."""
        labels = labels_of(self.numbered_nodes)
        ends = {end: self.numbered_arrows[end].map(labels) for end in ("cause", "effect")}
        return self.numbered_arrows.assign(**ends).round({"strength": 2}).reset_index(drop=True)

    @property
    def cut(self) -> pd.DataFrame:
        """The arrows that lost to others. Those that were never trusted are only in `edges`."""
        edges = self.edges
        return edges[~edges["cut"].isin(["", WEAK])].reset_index(drop=True)

    def to_networkx(self) -> nx.DiGraph:
        """Nodes are names. `observed` is "yes" or "no", as DoWhy reads it."""
        labels, graph = labels_of(self.numbered_nodes), nx.DiGraph()
        for number, role in zip(self.numbered_nodes.index, ("exposure", "outcome"), strict=False):
            graph.add_node(
                labels[number], id=self.numbered_nodes["id"][number], role=role, observed="yes"
            )
        graph.add_edge(*graph, claims="under study")
        for row in self.concepts.itertuples():
            observed = "no" if row.measured is False else "yes"
            facts = {"role": row.role, "adjust": row.adjust, "reason": row.reason}
            graph.add_node(labels[row.Index], id=row.id, observed=observed, **facts)
        for edge in self.edges.query("cut == ''").itertuples():
            graph.add_edge(edge.cause, edge.effect, strength=edge.strength, claims=edge.claims)
        return graph

    def plot(self) -> "Picture":
        """The best supported of each role. What patient data does not measure is dashed."""
        from confoundry.figures.graphs import pair_graph

        return pair_graph(self.to_networkx())

    def summary(self) -> list[str]:
        lines = [f"{self.drug} and {self.outcome}. {_STATUS[self.status]}"]
        if self.unmeasured_confounders:
            lines.append(f"Unmeasured confounders: {'; '.join(self.unmeasured_confounders)}.")
        if self.left_out:
            lines.append(f"Less supported causes that a higher limit would add: {self.left_out:,}.")
        drug, outcome = self.numbered_nodes.index[:2]
        if (
            (self.numbered_arrows["cause"] == outcome) & (self.numbered_arrows["effect"] == drug)
        ).any():
            lines.append("The drug is also said to be given for the outcome, or avoided in it.")
        return lines


@dataclass(frozen=True, eq=False)
class CausalGraph(Drawable):
    """`emr_precision` and `emr_recall` are None where the records can test nothing."""

    condition: str
    emr_precision: float | None
    emr_recall: float | None
    conditions: pd.DataFrame = field(repr=False)
    edges: pd.DataFrame = field(repr=False)
    pruned: pd.DataFrame = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """Each edge, with its claims and what patients' records say of it."""
        return self.edges

    def to_networkx(self) -> nx.DiGraph:
        graph = nx.DiGraph()
        graph.add_node(self.condition)
        for edge in self.edges.itertuples():
            graph.add_node(edge.cause, id=edge.cause_id)
            graph.add_node(edge.effect, id=edge.effect_id)
            graph.add_edge(edge.cause, edge.effect, claims=edge.claims, patients=edge.patients)
        return graph

    def plot(self) -> "Picture":
        """The shortest paths to and from the condition, with up to 20 conditions at each step."""
        from confoundry.figures.graphs import condition_graph

        return condition_graph(self.to_networkx())

    def summary(self) -> list[str]:
        untested = int((self.edges["patients"] == "untested").sum())
        lines = [
            f"{self.condition}: {len(self.conditions):,} linked conditions and {len(self.edges):,} "
            f"edges, of which patients' records cannot test {untested:,}. They pruned "
            f"{len(self.pruned):,} more."
        ]
        for name, value in (("precision", self.emr_precision), ("recall", self.emr_recall)):
            lines += (
                []
                if value is None
                else [f"EMR {name} (agreement with patients' records): {value:.2f}"]
            )
        return lines


def labels_of(nodes: pd.DataFrame) -> pd.Series:
    """Names, with the id where two concepts share one."""
    shared = nodes["name"].duplicated(keep=False)
    return nodes["name"].where(~shared, nodes["name"] + " (" + nodes["id"] + ")")
