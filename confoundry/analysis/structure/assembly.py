"""Assemble weighed arrows into an acyclic graph around an exposure and an outcome."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
import pandas as pd

from confoundry.analysis.structure.arrows import keys
from confoundry.analysis.structure.cycles import closing_arrows

# Why an arrow was left out.
DENIED = "more denied than claimed"
WEAK = "too weak to trust"
UNTIMELY = "against the order in patients' records"
CYCLE = "the weakest arrow of a cycle"

# One false arrow between two other concepts can turn a confounder into a mediator, and the more
# is written, the more such arrows there are. So where the pair has over `_QUIET` neighbours, one
# needs some share of the usual strength of the pair's own arrows, which rises to `_HIGHEST_BAR`.
# It must also be well above chance, or hubs such as pain would join everything to everything.
_QUIET, _HIGHEST_BAR, _MOST_TIMES_CHANCE = 15, 3.0, 40


def assemble(
    arrows: pd.DataFrame,
    exposure: int,
    outcome: int,
    neighbours: int,
    earlier: Mapping[tuple[int, int], bool],
) -> pd.DataFrame:
    """The claimed arrows, best first, with `cut`: why one was left out, or "".

    The arrow under study is taken as given. Then come an expert's, then those in the order that
    patients' records show, and then the rest by strength, with ties in the order given.
    `earlier[a, b]` says whether a is usually recorded before b.
    """
    arrows = arrows[arrows["support"] > 0]
    pairs = keys(arrows["cause"], arrows["effect"])
    known = [(a, b) if first else (b, a) for (a, b), first in earlier.items()]
    before, after = np.array(known, np.int64).reshape(-1, 2).T
    timely, untimely = np.isin(pairs, keys(before, after)), np.isin(pairs, keys(after, before))
    direct = arrows["cause"].isin([exposure, outcome]) | arrows["effect"].isin([exposure, outcome])
    usual = arrows["strength"][direct & (arrows["support"] >= arrows["opposite"])]
    alone = arrows["support"] ** 2 / (arrows["support"] + arrows["chance"])
    bar = min(neighbours / 40, _HIGHEST_BAR) * usual[~arrows["accepted"]].median()
    by_chance = arrows["support"] < arrows["chance"] * min(neighbours / 4, _MOST_TIMES_CHANCE)
    floor = min(bar, (neighbours - _QUIET) / 8)
    weak = ~direct & (neighbours > _QUIET) & (by_chance | (alone < floor))
    given = arrows["accepted"] | (arrows["cause"] == exposure) & (arrows["effect"] == outcome)
    arrows = arrows.assign(
        cut=np.select(
            [given, arrows["denials"] > arrows["support"], untimely, weak],
            ["", DENIED, UNTIMELY, WEAK],
            "",
        ),
        timely=timely,
        # Between equals, the safer mistake is to leave a concept unadjusted.
        follows=arrows["cause"].isin([exposure, outcome]),
    ).sort_values(["accepted", "timely", "strength", "follows"], ascending=False, kind="stable")
    trusted = arrows[arrows["cut"] == ""]
    closing = closing_arrows([(exposure, outcome), *_pairs(trusted)])[1:]
    arrows.loc[trusted.index[np.array(closing, bool)], "cut"] = CYCLE
    return arrows.drop(columns="follows")


def to_graph(arrows: pd.DataFrame, exposure: int, outcome: int) -> nx.DiGraph:
    return nx.DiGraph([(exposure, outcome), *_pairs(arrows[arrows["cut"] == ""])])


def disputed(arrows: pd.DataFrame, exposure: int, outcome: int) -> pd.DataFrame:
    """The cut arrows that would have given a concept another role, with `concept` and `focus`."""
    cut = arrows[arrows["cut"].isin([CYCLE, UNTIMELY])]
    from_focus, to_focus = (cut[end].isin([exposure, outcome]) for end in ("cause", "effect"))
    return cut.assign(
        concept=cut["effect"].where(from_focus, cut["cause"]),
        focus=cut["cause"].where(from_focus, cut["effect"]),
    )[from_focus != to_focus]


def _pairs(arrows: pd.DataFrame) -> list[tuple[int, int]]:
    return list(zip(arrows["cause"].tolist(), arrows["effect"].tolist(), strict=True))
