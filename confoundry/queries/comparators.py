"""Choose a comparator through the graph, without looking at any outcome."""

from confoundry.analysis.effects import propensity
from confoundry.queries import cohorts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context

_SHORTLIST = 5
_FEWEST_USERS = 100
_FEWEST_FOR_EACH_EXPOSED = 0.05


def choose(context: Context, drug: Selection) -> tuple[Selection | None, str]:
    """Of the drugs that share most indications, the one whose users are most like the drug's."""
    exposed = cohorts.new_user_counts(context.db, drug.ids)["users"].sum()
    enough = max(min(_FEWEST_USERS, exposed), _FEWEST_FOR_EACH_EXPOSED * exposed)
    for pattern, where in (
        ("labelled_alternatives", "label"),
        ("reported_alternatives", "literature"),
    ):
        found = context.match(pattern, drug=drug.ids)
        indications = dict(zip(found["id"], found["indications"], strict=True))
        users = cohorts.new_user_counts(context.db, list(indications))
        users["shared"] = [len(indications[each]) for each in users["id"]]
        ranked = users[users["users"] >= enough].sort_values(
            ["shared", "users", "id"], ascending=False
        )
        shortlist = [
            Selection(row.name, [row.id], [row.concept]) for row in ranked[:_SHORTLIST].itertuples()
        ]
        if shortlist:
            best = max(shortlist, key=lambda other: _equipoise(context, drug, other))
            shared = ", ".join(sorted(indications[best.ids[0]])[:3])
            return (
                best,
                f"It shares a {where} indication ({shared}), and its users are the most alike.",
            )
    return None, "No other drug for the same indication has enough new users."


def _equipoise(context: Context, drug: Selection, other: Selection) -> float:
    cohort = cohorts.build(context, drug, other, outcome=[], confounders={}, risk_days=1)
    if cohort.exposed.all() or not cohort.exposed.any():
        return -1
    scores, _ = propensity.propensity_scores(cohort.covariates, cohort.exposed, cohort.forced)
    return propensity.equipoise(scores, cohort.exposed)
