"""A graph whose nodes are names, in other programs' formats."""

from collections.abc import Callable

import networkx as nx

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "exposure": "#56B4E9",
    "outcome": "#E69F00",
    "confounder": "#009E73",
    "cause of outcome": "#D9CB1A",
    "cause of exposure": "#0072B2",
    "mediator": "#D55E00",
    "collider": "#CC79A7",
}
OTHER_COLOUR = "#AAAAAA"


def dagitty(graph: nx.DiGraph) -> str:
    """For dagitty.net and R's dagitty."""
    lines = []
    for node, facts in graph.nodes(data=True):
        if facts.get("role") in ("exposure", "outcome"):
            status = f" [{facts['role']}]"
        elif facts.get("observed") == "no":
            status = " [latent]"
        else:
            status = " [adjusted]" if facts.get("adjust") else ""
        lines.append(_quoted(node) + status)
    lines += [f"{_quoted(cause)} -> {_quoted(effect)}" for cause, effect in graph.edges]
    return "\n".join(["dag {", *lines, "}\n"])


def dot(graph: nx.DiGraph) -> str:
    """For Graphviz. What is adjusted for is a box, and what is not measured is dashed."""
    lines = ["rankdir=LR"]
    for node, facts in graph.nodes(data=True):
        colour = COLOURS.get(facts.get("role"), OTHER_COLOUR)
        style = "filled,dashed" if facts.get("observed") == "no" else "filled"
        shape = "box" if facts.get("adjust") else "ellipse"
        lines.append(f'{_dot_name(node)} [shape={shape} style="{style}" fillcolor="{colour}"]')
    for cause, effect, claims in graph.edges(data="claims", default=""):
        lines.append(f"{_dot_name(cause)} -> {_dot_name(effect)} [tooltip={_quoted(claims)}]")
    return "\n".join(["digraph {", *lines, "}\n"])


def graphml(graph: nx.DiGraph) -> str:
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(graph), ""])


FORMATS: dict[str, Callable[[nx.DiGraph], str]] = {
    ".dagitty": dagitty,
    ".dag": dagitty,
    ".txt": dagitty,
    ".dot": dot,
    ".gv": dot,
    ".graphml": graphml,
}


def _dot_name(name: str) -> str:
    """DoWhy reads DOT through pydot, which garbles an escaped quote and drops a node "edge".

    >>> print(_dot_name('Fear of "germs"'))
    "Fear of 'germs'"
    """
    return _quoted("edge_" if name == "edge" else name.replace('"', "'"))


def _quoted(text: str) -> str:
    """dagitty has no way to write a backslash, and keeps two words for itself."""
    plain = f"{text}_" if text in ("node", "graph") else text.replace("\\", "/")
    return '"' + plain.replace('"', r"\"") + '"'
