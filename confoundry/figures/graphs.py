"""Pictures of causal graphs whose nodes are names. Positions are in inches."""

import textwrap
from collections.abc import Mapping
from itertools import groupby

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from confoundry.analysis.structure.export import COLOURS, OTHER_COLOUR
from confoundry.analysis.structure.roles import CAUSES, ROLES
from confoundry.figures.canvas import GREY, Picture, drawing, shortened

Point = tuple[float, float]

_WIDTH, _ROW, _BOX, _END = 7.2, 0.29, 2.7, 1.3
_MOST_OF_A_ROLE = {"confounder": 10, "mediator": 5}
_NOT_DRAWN = ("effect of exposure", "effect of outcome", "unrelated")
_MOST_OF_OTHERS, _MOST_BETWEEN, _MOST_IN_A_COLUMN = 4, 3, 20


def pair_graph(graph: nx.DiGraph) -> Picture:
    """The drug, the outcome, and between them a row for each concept, grouped by `role`.

    The first two nodes are the pair, and the rest come best supported first.
    """
    role = nx.get_node_attributes(graph, "role")
    drug, outcome, *others = (node for node in graph if role[node] not in _NOT_DRAWN)
    rows: dict[str, float] = {}
    headings, depth, middle = {}, 0.1, None
    for name, group in groupby(sorted(others, key=lambda n: ROLES.index(role[n])), role.get):
        if name not in CAUSES and middle is None:
            middle, depth = depth + 0.15, depth + 0.3
        members = list(group)
        # Unmeasured confounders matter most. Of other roles, what is measured does.
        members.sort(
            key=lambda node: name != "confounder" and graph.nodes[node]["observed"] == "no"
        )
        shown = members[: _MOST_OF_A_ROLE.get(str(name), _MOST_OF_OTHERS)]
        share = f" ({len(shown)} of {len(members)})" if len(shown) < len(members) else ""
        headings[f"{name}{share}".capitalize()] = depth + 0.12
        rows |= {node: depth + 0.36 + _ROW * at for at, node in enumerate(shown)}
        depth += 0.26 + _ROW * len(shown)
    middle = max(depth + 0.2 if middle is None else middle, 0.45)
    height = max(depth + 0.1, middle + 0.45)
    centre, left, right = _WIDTH / 2, (_WIDTH - _BOX) / 2, (_WIDTH + _BOX) / 2
    with drawing(_WIDTH, height) as (picture, axes):
        _blank(picture, axes, _WIDTH, height)
        for text, y in headings.items():
            axes.text(centre, y, text, ha="center", va="center", color=GREY, size=8, style="italic")
        for node, y in rows.items():
            _box(axes, shortened(node, 40), (centre, y), (_BOX, 0.22), graph.nodes[node])
        for node, x in ((drug, 0.05 + _END / 2), (outcome, _WIDTH - 0.05 - _END / 2)):
            name = textwrap.fill(shortened(node, 45), 17, max_lines=3, placeholder="…")
            _box(axes, name, (x, middle), (_END, 0.6), graph.nodes[node])
        doors = {drug: (0.05 + _END, left), outcome: (_WIDTH - 0.05 - _END, right)}
        _arrow(
            axes, (doors[drug][0], middle), (doors[outcome][0], middle), colour="black", width=1.8
        )
        between = sorted(
            graph.subgraph(rows).edges(data="strength"), key=lambda edge: (-edge[2], edge)
        )
        for cause, effect, _ in between[:_MOST_BETWEEN]:
            ends = (right, rows[cause]), (right, rows[effect])
            _arrow(axes, *ends, bend=0.35 / (rows[cause] - rows[effect]), width=0.6)
        for cause, effect in graph.edges:
            node, focus = (cause, effect) if cause in rows else (effect, cause)
            if node in rows and focus in doors:
                # Arrows fan out along the box's edge, so that their heads stay apart.
                y = rows[node]
                inset = (1 if focus == outcome else -1) * _END * 0.9 * abs(y - middle) / height
                door = doors[focus][0] + inset, middle + (-0.3 if y < middle else 0.3)
                path = (doors[focus][1], y), door
                _arrow(axes, *(path if focus == effect else path[::-1]))
    return picture


def condition_graph(graph: nx.DiGraph) -> Picture:
    """The first node, with its causes to the left and its effects to the right, by distance."""
    target = next(iter(graph))
    steps = {node: -n for node, n in nx.single_target_shortest_path_length(graph, target).items()}
    for node, n in nx.single_source_shortest_path_length(graph, target).items():
        steps[node] = min(steps.get(node, n), n, key=abs)
    columns = {
        n: sorted(k for k in steps if steps[k] == n)[:_MOST_IN_A_COLUMN]
        for n in sorted(set(steps.values()))
    }
    width, height = 2.3 * len(columns), 0.2 + 0.36 * max(map(len, columns.values()))
    places = {
        node: (2.3 * (across + 0.5), height / 2 + 0.36 * (down - (len(nodes) - 1) / 2))
        for across, nodes in enumerate(columns.values())
        for down, node in enumerate(nodes)
    }
    with drawing(width, height) as (picture, axes):
        _blank(picture, axes, width, height)
        for node, place in places.items():
            _box(
                axes,
                shortened(node, 24),
                place,
                (1.6, 0.24),
                {"role": "outcome" if node == target else ""},
            )
        for cause, effect in graph.subgraph(places).edges:
            if steps[effect] - steps[cause] == 1:
                (x, y), (to_x, to_y) = places[cause], places[effect]
                _arrow(axes, (x + 0.8, y), (to_x - 0.8, to_y))
    return picture


def _blank(picture: Picture, axes: Axes, width: float, height: float) -> None:
    picture.set_layout_engine("none")
    axes.set(position=(0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()


def _box(axes: Axes, text: str, centre: Point, size: Point, facts: Mapping[str, str]) -> None:
    """What the patient data does not measure is hollow and dashed."""
    colour = COLOURS.get(facts.get("role", ""), OTHER_COLOUR)
    hidden = facts.get("observed") == "no"
    tint = [1 - 0.35 * (1 - part) for part in to_rgb(colour)]
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    look: dict = {
        "facecolor": "white" if hidden else tint,
        "edgecolor": colour,
        "linestyle": "--" if hidden else "-",
    }
    axes.add_patch(
        FancyBboxPatch(
            corner,
            *size,
            boxstyle="round,pad=0,rounding_size=0.06",
            linewidth=1.3,
            zorder=2,
            **look,
        )
    )
    axes.text(*centre, text, ha="center", va="center", size=8.5, zorder=3)


def _arrow(
    axes: Axes, start: Point, end: Point, *, bend: float = 0, colour: str = GREY, width: float = 0.8
) -> None:
    shape: dict = {
        "arrowstyle": "-|>",
        "connectionstyle": f"arc3,rad={bend}",
        "shrinkA": 0,
        "shrinkB": 1,
    }
    axes.add_patch(
        FancyArrowPatch(
            start,
            end,
            mutation_scale=7 + 3 * width,
            color=colour,
            linewidth=width,
            zorder=1,
            **shape,
        )
    )
