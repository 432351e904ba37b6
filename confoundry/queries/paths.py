"""A discovery pattern's arms, and its paths through a release's index of claims.

A path has `id` and `name`, perhaps other columns and, for each arm, `ARM_citations` and the
columns that `claim_columns` names.
"""

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from confoundry.analysis.structure import arrows
from confoundry.queries.concepts import Selection
from confoundry.queries.structure.index import ClaimIndex
from confoundry.queries.structure.knowledge import Knowledge

_ARM = re.compile(r"\[(\w+)\.id, '([A-Z_|]+)', (\w+)\.id\] AS (\w+)_claim")

# Concept numbers by variable, and citations by arm. Frames would double a small search's time.
Columns = dict[str, np.ndarray]


class Arm(NamedTuple):
    """Its ends are the pattern's variables: `d`, `o`, `c` for what is found, `v` for a step."""

    subject: str
    predicates: str
    object: str
    name: str


def arms_of(pattern: str) -> list[Arm]:
    return [Arm(*each) for each in _ARM.findall(pattern)]


def claim_columns(arm: str) -> list[str]:
    return [f"{arm}_claim {part}" for part in ("subject", "predicates", "object")]


def fewest_citations(arms: Sequence[object]) -> int:
    """What each step of a built-in pattern needs. Weak claims chain everything to everything."""
    return 2 if len(arms) > 2 else 1


def from_index(
    index: ClaimIndex, arms: Sequence[Arm], drug: Selection, outcome: Selection
) -> pd.DataFrame:
    """What a built-in pattern's Cypher finds, in a fraction of either engine's time."""
    unusable = index.every_concept["generic"].to_numpy(bool, copy=True)
    unusable[np.array([*drug.numbers, *outcome.numbers]) - 1] = True
    ends = {"d": drug.numbers, "o": outcome.numbers}
    return _named(index, arms, walk(index, arms, ends, fewest_citations(arms), unusable))


def walk(
    source: ClaimIndex | Knowledge,
    arms: Sequence[Arm],
    ends: dict[str, list[int]],
    fewest: int,
    unusable: np.ndarray,
) -> Columns:
    """The paths between the `ends` `d` and `o`. `unusable` has a flag for each concept."""
    steps = []
    # The arms from the drug and the outcome come first, as they narrow the step between them.
    for arm in sorted(arms, key=lambda arm: {arm.subject, arm.object}.isdisjoint("do")):
        step, free = _claims(source, arm, ends), {arm.subject, arm.object} - {"d", "o"}
        kept = step[f"{arm.name}_accepted"] | (step[f"{arm.name}_citations"] >= fewest)
        for variable in free:
            kept &= ~unusable[step[variable] - 1]
        steps.append(_taken(step, kept))
        ends = ends | {variable: np.unique(steps[-1][variable]).tolist() for variable in free}
    return reduce(_joined, reversed(steps))


def _claims(source: ClaimIndex | Knowledge, arm: Arm, ends: dict[str, list[int]]) -> Columns:
    """`ends` has the values that are still possible for the variables met so far."""
    predicates = arm.predicates.split("|")
    if anchor := {arm.subject, arm.object} & {"d", "o"}:
        claims = source.touching(ends[anchor.pop()], predicates)
    else:
        claims = source.among(sorted({*ends[arm.subject], *ends[arm.object]}), predicates)
    subject, object, citations = (claims[c].to_numpy() for c in ("subject", "object", "citations"))
    accepted = claims["predicate"].array == arrows.ACCEPTED
    if predicates[0] in arrows.BACKWARD:
        subject, object = np.where(accepted, [object, subject], [subject, object])
    if predicates[0] in arrows.UNDIRECTED:
        subject, object = np.r_[subject, object], np.r_[object, subject]
        citations, accepted = np.tile(citations, 2), np.tile(accepted, 2)
    step, kept = {arm.subject: subject, arm.object: object}, subject != object
    for variable in step.keys() & ends.keys():
        kept &= np.isin(step[variable], ends[variable])
    step |= {f"{arm.name}_citations": citations, f"{arm.name}_accepted": accepted}
    return _taken(step, kept)


def _taken(columns: Columns, rows: np.ndarray | None) -> Columns:
    return columns if rows is None else {name: each[rows] for name, each in columns.items()}


def _joined(first: Columns, second: Columns) -> Columns:
    (shared,) = first.keys() & second.keys() & {"c", "v"}
    keys = pd.Index(first[shared]), pd.Index(second[shared])
    _, left, right = keys[0].join(keys[1], how="inner", return_indexers=True)
    return _taken(first, left) | _taken(second, right)


def _named(index: ClaimIndex, arms: Sequence[Arm], found: Columns) -> pd.DataFrame:
    ids, names = (index.every_concept[column].array for column in ("id", "name"))
    steps = {}
    if "v" in found:
        # Of equal paths, the first stands.
        found = _taken(found, names.take(found["v"] - 1).argsort(kind="stable"))
        steps["via"] = names.take(found["v"] - 1)
    id_of = {variable: ids.take(found[variable] - 1) for variable in found.keys() & set("docv")}
    columns = {"id": id_of["c"], "name": names.take(found["c"] - 1), **steps}
    for arm in arms:
        claim = id_of[arm.subject], arm.predicates, id_of[arm.object]
        columns |= zip(claim_columns(arm.name), claim, strict=True)
        columns[f"{arm.name}_citations"] = found[f"{arm.name}_citations"]
    return pd.DataFrame(columns, copy=False)
