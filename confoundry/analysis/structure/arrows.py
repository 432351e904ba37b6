"""From machine-read claims to arrows, each with the weight of the evidence behind it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ACCEPTED = "ACCEPTED"

# What one citation, or one label, counts for as evidence that the subject acts on the object.
FORWARD = {
    ACCEPTED: 1000.0,
    "CAUSES": 1.0,
    "INDEXED_AS_INDUCING": 1.0,
    "PREDISPOSES": 0.8,
    **dict.fromkeys(("PREVENTS", "STIMULATES", "INHIBITS", "PRODUCES"), 0.5),
    "AFFECTS": 0.4,
    # Labels list whatever happened in trials, the indication included.
    "HAS_ADVERSE_EFFECT": 0.9,
}
# Here the object is the cause: a condition decides whether its treatment is given. TREATS counts
# for less, because drugs are often said to treat the harms that they do.
BACKWARD = {"TREATS": 0.6, "INDICATED_FOR": 4.0, "CONTRAINDICATED_IN": 4.0}
UNDIRECTED = {"COEXISTS_WITH": 0.15, "ASSOCIATED_WITH": 0.1}
# Two things are said to go together once or twice whatever they are.
_PASSING_MENTION = 0.31

_CLAIMS = FORWARD | BACKWARD
_DENIALS = {f"NEG_{name}": weight for name, weight in _CLAIMS.items()}
_DRAWN_BACKWARD = {prefix + name: 1.0 for name in BACKWARD for prefix in ("", "NEG_")}
DIRECTED = (*_CLAIMS, *_DENIALS)
PREDICATES = (*DIRECTED, *UNDIRECTED)

Numbers = NDArray[np.int64]


def ends(claims: pd.DataFrame) -> tuple[Numbers, Numbers]:
    """The cause and the effect of the arrow that each claim draws or denies."""
    backward = _weights(claims, _DRAWN_BACKWARD) > 0
    subject, object = (claims[end].to_numpy(np.int64) for end in ("subject", "object"))
    return np.where(backward, object, subject), np.where(backward, subject, object)


def keys(cause: Numbers, effect: Numbers) -> Numbers:
    """One number for each ordered pair of concept numbers."""
    return np.asarray(cause, np.int64) << 32 | np.asarray(effect, np.int64)


def weigh(claims: pd.DataFrame, degrees: pd.Series, total: int) -> pd.DataFrame:
    """Both directions of every linked pair, as `cause` and `effect`.

    `claims` has `subject`, `predicate`, `object` and `citations`. `degrees` is each concept's
    number of claims, out of `total`. An arrow's `strength` is its support, times the share that
    this has beside its rivals: denials, the opposite arrow, and the claims that two concepts so
    much written about would have by chance. `association` is the same for undirected claims.

    >>> claims = pd.DataFrame(
    ...     {"subject": [1, 2], "predicate": "CAUSES", "object": [2, 1], "citations": [6, 2]}
    ... )
    >>> weigh(claims, pd.Series({1: 2, 2: 2}), total=2)["strength"].round(2).tolist()
    [4.0, 0.44]
    """
    claims = claims[claims["subject"] != claims["object"]]
    cause, effect = ends(claims)
    at, pairs = pd.factorize(np.concatenate([keys(cause, effect), keys(effect, cause)]))
    forward, backward = at[: len(claims)], at[len(claims) :]

    def tally(places: Numbers, weights: dict[str, float]) -> NDArray[np.float64]:
        counted = claims["citations"].to_numpy() * _weights(claims, weights)
        return np.bincount(places, counted, len(pairs)).astype(float)

    support, opposite = tally(forward, _CLAIMS), tally(backward, _CLAIMS)
    denials = tally(forward, _DENIALS)
    together = tally(forward, UNDIRECTED) + tally(backward, UNDIRECTED)
    together *= together > _PASSING_MENTION
    cause, effect = pairs >> 32, pairs & 0xFFFFFFFF
    degree = np.bincount(degrees.index, degrees)
    chance = np.maximum(degree[cause] * degree[effect] / (2 * max(total, 1)), 1e-9)
    rivals = denials + opposite + chance
    return pd.DataFrame(
        {
            "cause": cause,
            "effect": effect,
            "support": support,
            "opposite": opposite,
            "denials": denials,
            "chance": chance,
            "strength": support**2 / (support + rivals),
            "association": together**2 / (together + rivals),
            "accepted": tally(forward, {ACCEPTED: 1.0}) > 0,
        },
        copy=False,
    )


def around(arrows: pd.DataFrame, exposure: int, outcome: int) -> pd.DataFrame:
    """For each other concept, the strengths of its four possible arrows and two associations."""
    cause, effect = arrows["cause"].to_numpy(), arrows["effect"].to_numpy()
    strength = arrows["strength"].where(arrows["denials"] <= arrows["support"], 0).to_numpy()
    # Every pair is there in both directions, so each neighbour is some arrow's cause.
    linked = np.bincount(cause[(effect == exposure) | (effect == outcome)]) > 0
    place = linked.cumsum() - 1

    def column(values: np.ndarray, other: Numbers, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(place[other[chosen]], values[chosen], linked.sum()).astype(float)

    columns = {}
    for name, focus in (("exposure", exposure), ("outcome", outcome)):
        columns[f"to_{name}"] = column(strength, cause, effect == focus)
        columns[f"from_{name}"] = column(strength, effect, cause == focus)
        columns[f"with_{name}"] = column(arrows["association"].to_numpy(), cause, effect == focus)
    return pd.DataFrame(columns, np.flatnonzero(linked)).drop([exposure, outcome], errors="ignore")


def _weights(claims: pd.DataFrame, weights: dict[str, float]) -> NDArray[np.float64]:
    predicates = claims["predicate"].astype("category").array
    by_code = np.array([weights.get(name, 0.0) for name in predicates.categories.tolist()])
    return by_code.take(predicates.codes)
