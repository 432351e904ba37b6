"""Estimates for one pair or for a list, by either design."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from confoundry.errors import QuestionError
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.effects.result import CrossSectionalEstimate, Estimate, NewUserEstimate
from confoundry.queries.effects.settings import CrossSectional, NewUser, Settings
from confoundry.queries.pairs import Pair
from confoundry.queries.structure import records

log = logging.getLogger(__name__)

_VARIANTS = [(search, size) for search in ("exact", "psi", "random") for size in (5, 10)]

Study = Callable[[Selection], Sequence[Estimate]]


def estimate(context: Context, pair: Pair, settings: Settings) -> Estimate:
    select = partial(concepts.select, context)
    outcome = select(pair.outcome)
    study = _designer(context, settings, select, False)(pair)
    return replace(study(outcome)[0], asked=pair)


def estimates(
    context: Context, pairs: Sequence[Pair], settings: Settings, *, all_variants: bool
) -> pd.DataFrame:
    """Pairs with the same drug and comparator share a study. One that fails gets its own row."""
    select = cache(partial(concepts.select, context))
    design = _designer(context, settings, select, all_variants)
    groups: dict[tuple[str, str], list[int]] = {}
    for place, pair in enumerate(pairs):
        groups.setdefault((pair.drug.lower(), (pair.comparator or "").lower()), []).append(place)
    found: dict[int, Sequence[Estimate]] = {}
    for places in groups.values():
        study = None
        for place in places:
            pair = pairs[place]
            log.info("%s of %s: %s, %s", len(found) + 1, len(pairs), pair.drug, pair.outcome)
            try:
                outcome = select(pair.outcome)
                study = study or design(pair)
                found[place] = study(outcome)
            except QuestionError as error:
                log.warning("%s, %s: %s", pair.drug, pair.outcome, error)
                found[place] = [_failure(context, pair, settings, str(error))]
    rows = pd.DataFrame([each.to_row() for place in sorted(found) for each in found[place]])
    counts = rows.columns[rows.columns.str.match("n_|events_")]
    return rows.astype(dict.fromkeys(counts, "Int64"))


def _designer(
    context: Context, settings: Settings, select: Callable[[str], Selection], all_variants: bool
) -> Callable[[Pair], Study]:
    """What is wrong for every pair is raised here."""
    if not records.has_patients(context):
        raise QuestionError(
            'An estimate needs patient records. Add a source of kind "omop", "events" or "notes", '
            "then refresh."
        )
    if isinstance(settings, CrossSectional):
        from confoundry.queries.effects.cross_sectional import Survey

        survey = Survey(context, settings)
        variants = [replace(survey.settings, search=s, n_confounders=n) for s, n in _VARIANTS]

        def surveyed(pair: Pair) -> Study:
            if pair.comparator and pair.comparator.strip().lower() != "none":
                raise QuestionError("The cross-sectional design has no comparator. Leave it out.")
            return partial(
                survey.estimates,
                select(pair.drug),
                variants=variants if all_variants else [survey.settings],
            )

        return surveyed
    if all_variants:
        raise QuestionError("Only the cross-sectional design has variants.")
    from confoundry.queries.effects.new_user import NewUserStudy
    from confoundry.queries.effects.protocol import Protocol

    assert isinstance(settings, NewUser)
    protocol = Protocol.of(context, settings)

    def followed(pair: Pair) -> Study:
        study = NewUserStudy(context, protocol, select(pair.drug), pair.comparator)
        return lambda outcome: [study.estimate(outcome)]

    return followed


def _failure(context: Context, pair: Pair, settings: Settings, error: str) -> Estimate:
    kind = (
        partial(NewUserEstimate, risk_days=settings.risk_days)
        if isinstance(settings, NewUser)
        else CrossSectionalEstimate
    )
    return kind(
        **pair._asdict(),
        verdict="refused",
        reasons=[error],
        error=error,
        release=context.release,
        settings=settings,
    )
