"""Rank the concepts around an exposure and an outcome, given the strengths of their arrows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

# Mostly, only disorders both steer prescribing and are written in a patient's record.
_RELEVANCE = {"disorder": 1.0, "other": 0.4, "drug": 0.3, "procedure": 0.3, "anatomy": 0.0}
_OTHER_RELEVANCE = 0.15
# What a missing arm is worth, since the literature leaves out many true links.
# A list puts whole matches first; a graph must also hold the likely partial ones.
_UNREPORTED_IN_LISTS, _UNREPORTED = 0.15, 0.35
# Leaving out a confounder is worse than leaving out a mediator.
_BOTH_ARMS = 1.5
# A smaller graph is too small to have hubs.
_FEWEST_CLAIMS = 1_000


def specificity(degrees: pd.Series, total: int) -> pd.Series:
    """Near 1 for most concepts, and low for hubs.

    Above the square root of the number of claims, two concepts are linked by chance alone.
    """
    return 1 / (1 + degrees / max(total, _FEWEST_CLAIMS) ** 0.5)


def confounding(links: pd.DataFrame) -> pd.Series:
    """How much each concept looks like a common cause.

    `links` is from `arrows.around`, with each concept's `kind` and `specificity`.

    A concept that the exposure or the outcome only ever leads to scores 0.
    """
    score = _relevance(links["kind"]) * links["specificity"] * is_cause(links)
    for focus in ("exposure", "outcome"):
        into, out_of = links[f"to_{focus}"], links[f"from_{focus}"]
        arm = np.log1p(into + links[f"with_{focus}"]) + _UNREPORTED_IN_LISTS
        score *= arm * (into / (into + out_of)).fillna(1)
    return score


def prominence(links: pd.DataFrame) -> pd.Series:
    """How much each concept deserves a place in a small graph, whatever its role."""
    score = _relevance(links["kind"]) * links["specificity"]
    for focus in ("exposure", "outcome"):
        strongest = links[[f"to_{focus}", f"from_{focus}"]].max(axis=1)
        score *= np.log1p(strongest) + _UNREPORTED
    score *= np.where((links["to_exposure"] > 0) & (links["to_outcome"] > 0), _BOTH_ARMS, 1)
    return score * np.where(
        matters(links), 1, 0.01 * (links["from_exposure"] + links["from_outcome"] > 0)
    )


def is_cause(links: pd.DataFrame) -> pd.Series:
    return links["to_exposure"] + links["to_outcome"] > 0


def matters(links: pd.DataFrame) -> pd.Series:
    """What merely follows from one of the two bears on no adjustment."""
    shared = (links["from_exposure"] > 0) & (links["from_outcome"] > 0)
    return shared | is_cause(links)


def bridging(
    arrows: pd.DataFrame, links: pd.DataFrame, chosen: Sequence[int], kinds: pd.Series
) -> pd.Series:
    """How strongly each concept joins the exposure's side to a chosen cause of the outcome.

    It may do so as a common cause or as a step from the exposure. A path is as strong as its
    weakest arrow.
    """
    sound = arrows[arrows["support"] > arrows[["opposite", "denials", "chance"]].max(axis=1)]
    steers = links["to_exposure"].where(links["to_exposure"] > links["from_exposure"])
    follows = links["from_exposure"].where(links["from_exposure"] > links["to_exposure"])
    harms = links["to_outcome"].where(links["to_outcome"] > links["from_outcome"])

    def through(last: pd.Series, start: str, middle: str) -> pd.Series:
        onward = sound[middle].map(last[last.index.isin(chosen)])
        best = np.minimum(sound["strength"], onward).groupby(sound[start]).max()
        return best.reindex(kinds.index).fillna(0)

    # A chosen confounder already blocks the paths that run through it.
    to_outcome = through(harms.where(steers.isna()), "cause", "effect")
    to_exposure = through(steers.where(harms.isna()), "cause", "effect")
    sides = [to_exposure, through(follows, "effect", "cause"), steers, follows]
    exposure_side = pd.concat(sides, axis=1).max(axis=1).reindex(kinds.index)
    return _relevance(kinds) * np.minimum(exposure_side, to_outcome)


def _relevance(kinds: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(kinds, use_na_sentinel=False)
    values = np.array([_RELEVANCE.get(kind, _OTHER_RELEVANCE) for kind in distinct])
    return pd.Series(values[codes], kinds.index)
