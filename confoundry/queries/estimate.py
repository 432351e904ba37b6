"""The default estimate: the graph's confounders, a new-user cohort, and its analysis."""

from collections.abc import Iterator, Sequence

from confoundry import sql
from confoundry.analysis.effects.new_user import analyse
from confoundry.errors import QuestionError
from confoundry.queries import cohorts, comparators, concepts, patterns
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.result import Estimate

_LONGEST_RISK_DAYS = 36_500


def estimate(
    context: Context, drug_name: str, outcome_name: str, comparator_name: str | None, risk_days: int
) -> Estimate:
    db = context.db
    if not 1 <= risk_days <= _LONGEST_RISK_DAYS:
        raise QuestionError(f"The risk window must be from 1 to {_LONGEST_RISK_DAYS:,} days.")
    drug, outcome = concepts.select(context, drug_name), concepts.select(context, outcome_name)
    if not sql.count(db, "people"):
        raise QuestionError(
            'An estimate needs patient records. Add a source of kind "omop" or "events", then '
            "refresh."
        )
    comparator, why = _comparator(context, drug, comparator_name)
    drugs = [drug, comparator] if comparator else [drug]
    confounders = _graph_confounders(context, drugs, outcome)
    outcomes = cohorts.with_descendants(db, outcome.numbers)
    cohort = cohorts.build(context, drug, comparator, outcomes, confounders, int(risk_days))
    analysis = analyse(cohort, risk_days)

    reasons = analysis.reasons
    asked = [*((each, each.numbers) for each in drugs), (outcome, outcomes)]
    if absent := [
        each for each, numbers in asked if not sql.count(db, cohorts.first_dates(numbers))
    ]:
        reasons = [
            f"No patient record is linked to {each.name} ({', '.join(each.ids)}). Use `confoundry "
            "search` to find what the records call it."
            for each in absent
        ]
    elif not comparator and analysis.adjusted:
        reasons = [*reasons, "Non-users may differ from users in ways that are not recorded."]
    if analysis.adjusted:
        reasons = [*reasons, *_doubts_about_records(db, drugs, outcomes)]
    recorded = cohort.covariates[:, : len(confounders)].sum(axis=0) > 0
    ratio, lower, upper = analysis.adjusted or (None, None, None)
    return Estimate(
        drug=drug.name,
        outcome=outcome.name,
        comparator=comparator.name if comparator else "none",
        n_exposed=int(cohort.exposed.sum()),
        n_comparator=int((~cohort.exposed).sum()),
        events_exposed=int(cohort.event[cohort.exposed].sum()),
        events_comparator=int(cohort.event[~cohort.exposed].sum()),
        crude_risk_ratio=analysis.crude,
        risk_ratio=ratio,
        lower=lower,
        upper=upper,
        verdict=analysis.verdict,
        reasons=reasons,
        covariates=analysis.covariates,
        confounders=[name for name in confounders if name in analysis.covariates],
        unmeasured_confounders=[
            n for n, seen in zip(confounders, recorded, strict=True) if not seen
        ],
        comparator_reason=why,
        risk_days=risk_days,
        release=context.release,
        diagnostics=analysis.diagnostics,
        balance=analysis.balance,
    )


def _doubts_about_records(
    db: sql.Database, drugs: Sequence[Selection], outcomes: Sequence[int]
) -> Iterator[str]:
    if sql.scalar(db, "SELECT bool_or(inferred) FROM cohort"):
        yield "The records do not say when people left, so all are taken to stay."
    if blind := cohorts.blind_populations(db, outcomes):
        yield (
            f"Left out, as they never record this outcome: {', '.join(blind)}. If they code it "
            "otherwise, use a concept set."
        )
    for drug in drugs:
        if others := cohorts.unlinked_spellings(db, drug):
            yield (
                f"Other recorded names hold {drug.name!r} and were not counted as it "
                f"({len(others)}, such as {others[0]!r}). If they are the drug, list them in a "
                "concept set."
            )


def _comparator(
    context: Context, drug: Selection, name: str | None
) -> tuple[Selection | None, str]:
    if name is None:
        return comparators.choose(context, drug)
    if name.strip().lower() == "none":
        return None, ""
    comparator = concepts.select(context, name)
    if set(comparator.ids) & set(drug.ids):
        raise QuestionError(f"{name!r} is the drug itself. Choose another comparator, or none.")
    return comparator, ""


def _graph_confounders(
    context: Context, drugs: Sequence[Selection], outcome: Selection
) -> dict[str, list[int]]:
    """By name, the concept numbers of what confounds either drug's link with the outcome."""
    ids = [
        i for drug in drugs for i in patterns.discover(context, "confounders", drug, outcome)["id"]
    ]
    found = context.db.execute(
        """SELECT name, list(concept) FROM concepts WHERE id IN (SELECT unnest($ids::VARCHAR[]))
           GROUP BY name ORDER BY min(list_position($ids::VARCHAR[], id))""",
        {"ids": ids},
    ).fetchall()
    return {name: cohorts.with_descendants(context.db, numbers) for name, numbers in found}
