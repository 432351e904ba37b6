"""The paths of a pattern that an accepted arrow completes. The graph holds no such arrow."""

from collections.abc import Sequence
from functools import reduce

import pandas as pd

from confoundry.analysis.structure import arrows
from confoundry.queries.concepts import Selection
from confoundry.queries.paths import Arm, fewest_citations
from confoundry.queries.structure.knowledge import Knowledge

# The variables that the arms join.
_ONE_STEP, _TWO_STEPS = {"cd", "co"}, {"cd", "cv", "ov"}


def paths(
    knowledge: Knowledge, arms: Sequence[Arm], drug: Selection, outcome: Selection
) -> pd.DataFrame:
    """`id`, `name`, perhaps `via`, and each arm's citations. An accepted arrow counts as one."""
    shape = set(map(_joins, arms))
    if not shape or not (shape <= _ONE_STEP or shape == _TWO_STEPS):
        return pd.DataFrame()
    pair = [drug.numbers[0], outcome.numbers[0]]
    ends, steps = {"d": pair[:1], "o": pair[1:]}, []
    fewest = fewest_citations(arms) if shape == _TWO_STEPS else 1
    # The middle arm comes last, when both of its ends are narrowed down.
    for arm in sorted(arms, key=lambda arm: _joins(arm) == "cv"):
        steps.append(_step(knowledge, arm, ends, fewest))
        ends |= {end: steps[-1][end].unique().tolist() for end in "cv" if end in steps[-1]}
    found = reduce(pd.merge, reversed(steps))
    found = found[found[[f"{arm.name}_accepted" for arm in arms]].any(axis=1)]
    vouched = {end for r in knowledge.rulings if r.accepted for end in (r.cause, r.effect)}
    for end, shown in (("c", {"id": "id", "name": "name"}), ("v", {"name": "via"})):
        if end in found and len(found):
            concepts = knowledge.concepts(found[end].unique()).drop(pair, errors="ignore")
            usable = concepts[~concepts["generic"] | concepts.index.isin(vouched)]
            found = found.join(usable[list(shown)].rename(columns=shown), on=end, how="inner")
    return found


def _joins(arm: Arm) -> str:
    return "".join(sorted([arm.subject, arm.object]))


def _step(knowledge: Knowledge, arm: Arm, ends: dict[str, list[int]], fewest: int) -> pd.DataFrame:
    predicates, own = arm.predicates.split("|"), {arm.subject, arm.object}
    if focus := own & {"d", "o"}:
        claims = knowledge.touching(ends[focus.pop()], predicates)
    else:
        claims = knowledge.among(sorted({*ends["c"], *ends["v"]}), predicates)
    cause, effect = arrows.ends(claims)
    subject, object = (effect, cause) if predicates[0] in arrows.BACKWARD else (cause, effect)
    accepted, citations = claims["predicate"] == arrows.ACCEPTED, claims["citations"]
    step = pd.DataFrame({arm.subject: subject, arm.object: object}, claims.index)
    kept = (accepted | (citations >= fewest)) & (subject != object)
    for end in own & ends.keys():
        kept &= step[end].isin(ends[end])
    step = step.assign(**{f"{arm.name}_citations": citations, f"{arm.name}_accepted": accepted})
    return step[kept].groupby([arm.subject, arm.object], as_index=False).max()
