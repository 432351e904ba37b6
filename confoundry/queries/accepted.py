"""The paths of a pattern that an accepted arrow completes. The graph holds no such arrow."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from confoundry.queries.concepts import Selection
from confoundry.queries.paths import Arm, fewest_citations, walk
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.knowledge import Knowledge

# The variables that the arms join.
_ONE_STEP, _TWO_STEPS = {"cd", "co"}, ["cd", "cv", "ov"]


def paths(
    knowledge: Knowledge, arms: Sequence[Arm], drug: Selection, outcome: Selection
) -> pd.DataFrame:
    """`id`, `name`, perhaps `via`, and each arm's citations. An accepted arrow counts as one."""
    shape = sorted("".join(sorted([arm.subject, arm.object])) for arm in arms)
    if not shape or not (set(shape) <= _ONE_STEP or shape == _TWO_STEPS):
        return pd.DataFrame()
    unusable = claim_index(knowledge.context).every_concept["generic"].to_numpy(bool, copy=True)
    vouched = [end for r in knowledge.rulings if r.accepted for end in (r.cause, r.effect)]
    unusable[np.array(vouched, int) - 1] = False
    unusable[[drug.numbers[0] - 1, outcome.numbers[0] - 1]] = True
    ends = {"d": drug.numbers[:1], "o": outcome.numbers[:1]}
    fewest = fewest_citations(arms) if shape == _TWO_STEPS else 1
    found = pd.DataFrame(walk(knowledge, arms, ends, fewest, unusable))
    found = found.groupby([end for end in "cv" if end in found], as_index=False).max()
    found = found[found[[f"{arm.name}_accepted" for arm in arms]].any(axis=1)]
    for end, shown in (("c", {"id": "id", "name": "name"}), ("v", {"name": "via"})):
        if end in found:
            concepts = knowledge.concepts(found[end].unique())
            found = found.join(concepts[list(shown)].rename(columns=shown), on=end)
    return found
