"""Negative controls: outcomes that, as far as any source knows, neither drug affects."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from confoundry.queries import release
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.effects.cohorts import Entrants
from confoundry.queries.structure.claims import STORED
from confoundry.queries.structure.knowledge import Knowledge
from confoundry.queries.structure.selection import best_cited

WANTED = 50
_FEWEST_EVENTS = 10
# In real literature some path leads to everything, so only the best supported are followed.
_PATH_STEPS, _EFFECTS_FOLLOWED = 3, 30


def candidates(context: Context, drugs: Sequence[Selection], entrants: Entrants) -> list[int]:
    """Disorders with no link to the drugs, the commonest first, whichever group has them.

    Those never reported with the drugs come first. So do those that some source knows, since the
    others could have links under another name.
    """
    events = np.bincount(entrants.after.tocoo().col[entrants.after.data > 0], minlength=1)
    common = np.flatnonzero(events >= _FEWEST_EVENTS)
    if not len(common):
        return []
    knowledge = Knowledge(context, drugs)
    numbers = [drug.numbers[0] for drug in drugs]
    claims = knowledge.touching(numbers, STORED)
    reported = _reported(context, drugs)
    linked = {*claims["subject"], *claims["object"], *reported.index[reported]}
    linked |= _downstream(knowledge, numbers) | {n for drug in drugs for n in drug.numbers}
    found = knowledge.claims.concepts(common).assign(events=events[common])
    found = found[found["kind"].isin(["disorder", "other"]) & ~found["generic"]]
    found = found[~found.index.isin(relatives(context, linked - _too_broad(knowledge, linked)))]
    found = found.assign(typed=found["kind"] == "disorder", known=found["degree"] > 0)
    found["unreported"] = ~found.index.isin(reported.index)
    found = found[found["typed"]] if found["typed"].any() else found
    return found.sort_values(
        ["unreported", "known", "events"], ascending=False, kind="stable"
    ).index.tolist()


def unlabelled(context: Context, drugs: Sequence[Selection]) -> list[str]:
    """Drugs whose known effects could pass for controls, as the loaded labels do not have them."""
    if not release.has_edges(context, "HAS_ADVERSE_EFFECT"):
        return []
    knowledge = Knowledge(context, drugs)
    return [
        d.name for d in drugs if knowledge.touching(d.numbers[:1], ["HAS_ADVERSE_EFFECT"]).empty
    ]


def near(knowledge: Knowledge, outcome: Selection) -> set[int]:
    """The outcome's effects, which the drug would share in, and its causes, which may mediate."""
    weighed = knowledge.weigh(best_cited(knowledge, outcome.numbers[:1]))[0]
    sound = weighed[weighed["support"] > weighed["chance"]]
    return {*sound["cause"], *sound["effect"]}


def _downstream(knowledge: Knowledge, numbers: Sequence[int]) -> set[int]:
    """What these lead to, in up to three steps."""
    reached, frontier = set(numbers), list(numbers)
    for _ in range(_PATH_STEPS):
        weighed, found = knowledge.weigh(best_cited(knowledge, frontier))
        sound = weighed[weighed["cause"].isin(frontier) & (weighed["support"] > weighed["chance"])]
        sound = sound[~sound["effect"].isin(reached)].sort_values(
            ["strength", "effect"], ascending=False
        )
        effects = found.loc[sound["effect"].unique()]
        reached.update(effects.index)
        # A drug that is given for an effect is not itself one.
        effects = effects[~effects["generic"] & (effects["kind"] != "drug")]
        if not (frontier := effects.index[:_EFFECTS_FOLLOWED].tolist()):
            break
    return reached


def relatives(context: Context, numbers: Collection[int]) -> list[int]:
    """These concepts, with those below and above them in the vocabulary."""
    context.db.register("kin", pd.DataFrame({"concept": list(numbers)}, dtype="int64"))
    found = context.db.sql(
        """FROM kin UNION SELECT descendant FROM descendants SEMI JOIN kin USING (concept)
           UNION SELECT concept FROM descendants WHERE descendant IN (FROM kin)"""
    )
    return found.fetchnumpy()["concept"].tolist()


def _too_broad(knowledge: Knowledge, numbers: Collection[int]) -> set[int]:
    found = knowledge.claims.concepts(list(numbers))
    return set(found.index[found["generic"]])


def _reported(context: Context, drugs: Sequence[Selection]) -> pd.Series:
    """For each reaction reported with the drugs, whether that is more often than expected."""
    numbers = among(number for drug in drugs for number in drug.numbers)
    found = context.db.sql(
        f"""SELECT outcome AS concept,
                   bool_or(ror_lower > 1 OR cases >= 3 AND ror > 1) IS TRUE AS raised
            FROM {release.edges(context, "REPORTED_WITH")} WHERE drug {numbers} GROUP BY outcome"""
    )
    return found.df().set_index("concept")["raised"]
