"""The default estimate: a new-user cohort, the graph's covariates, and negative controls."""

import logging
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from confoundry.analysis.arrays import flagged
from confoundry.analysis.effects import dropout, propensity, verdict
from confoundry.analysis.effects.intervals import Interval, e_value
from confoundry.analysis.effects.new_user import Analysis, Cohort, FollowUp, analyse
from confoundry.errors import QuestionError
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.effects import cohorts, comparators, controls, doubts, result
from confoundry.queries.effects.covariates import BUILT_IN, Covariates
from confoundry.queries.effects.protocol import Protocol
from confoundry.queries.effects.result import NewUserEstimate
from confoundry.queries.structure import dag, records
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.knowledge import Knowledge, check_distinct
from confoundry.queries.structure.results import labels_of

log = logging.getLogger(__name__)


class NewUserStudy:
    """A drug and its comparator. Outcomes share the entrants and their first propensity model."""

    def __init__(self, context: Context, protocol: Protocol, drug: Selection, against: str | None):
        self._context, self._protocol, self._settings = context, protocol, protocol.settings
        comparator, self._why = None, ""
        if against is None:
            comparator, self._why = comparators.choose(
                context, drug, self._settings, protocol.excluded
            )
        elif against.strip().lower() != "none":
            comparator = concepts.select(context, against)
            if set(comparator.ids) & set(drug.ids):
                raise QuestionError(
                    f"{against!r} is the drug itself. Choose another comparator, or none."
                )
            kinds = claim_index(context).concepts([drug.numbers[0], *comparator.numbers])["kind"]
            if kinds.iloc[0] == "drug" and (kinds == "disorder").any():
                raise QuestionError(f"{against!r} is a disorder. Name a treatment, or none.")
        self._drugs = [drug, comparator] if comparator else [drug]
        numbers = [number for each in self._drugs for number in each.numbers]
        cohorts.gather_starts(context.patients, numbers)
        self._entrants = cohorts.enrol(context, drug, comparator, self._settings)
        self._exposed = self._entrants.people["exposed"].to_numpy(bool)
        left_out = [*protocol.excluded, *numbers]
        self._covariates = Covariates.of(
            context, self._entrants, self._settings.lookback_days, left_out
        )

    def estimate(self, outcome: Selection) -> NewUserEstimate:
        context, settings = self._context, self._settings
        for drug in self._drugs:
            check_distinct(drug, outcome)
        outcomes = records.with_descendants(context.db, outcome)
        blind = doubts.blind_populations(context, outcomes)
        seen = ~self._entrants.people["population"].isin(blind).to_numpy()
        at_risk, days, event = self._entrants.follow(outcomes, settings.risk_start)
        kept = seen & at_risk

        graph = self._from_graph(outcome)
        allowed = graph[~graph.index.isin(self._protocol.excluded)]
        from_graph = allowed.groupby("name", sort=False)["members"].sum().to_dict()
        covariates, places = self._covariates.including(from_graph | self._protocol.added)
        analysis = self._analyse(
            covariates, list(places.values()), FollowUp(kept, days, event), outcome
        )
        confounders = graph[graph["role"] == "confounder"].drop_duplicates("name").set_index("name")
        recorded = [k for k, v in confounders["members"].items() if self._entrants.had(v).any()]
        at_start = seen & flagged(self._entrants.at_start, outcomes)
        if analysis.effect:
            reasons = [
                *analysis.reasons,
                *self._doubts(blind, places, recorded),
                *verdict.hidden_events(self._exposed, at_start, kept, event),
            ]
            if analysis.calibrated and self._protocol.controls is None:
                reasons += [
                    f"No loaded label lists effects of {name}, so some may be among the negative "
                    "controls. Check them, or name your own."
                    for name in controls.unlabelled(context, self._drugs)
                ]
        else:
            reasons = doubts.unrecorded(context, [*self._drugs, outcome]) or analysis.reasons
            if self._why and not self._drugs[1:] and reasons is analysis.reasons:
                reasons = [
                    *reasons,
                    f"{self._why} So non-users were tried: name one with --comparator.",
                ]
        in_model = [name for name in places if name in analysis.covariates]
        exposed, event = self._exposed[kept], event[kept]
        return NewUserEstimate(
            drug=self._drugs[0].name,
            outcome=outcome.name,
            comparator=self._drugs[1].name if self._drugs[1:] else "none",
            n_exposed=int(exposed.sum()),
            n_comparator=int((~exposed).sum()),
            events_exposed=int(event[exposed].sum()),
            events_comparator=int(event[~exposed].sum()),
            verdict="refused" if not analysis.effect else "caution" if reasons else "pass",
            reasons=reasons,
            covariates=[*in_model, *(name for name in analysis.covariates if name not in in_model)],
            confounders=[name for name in confounders.index if name in in_model],
            graph_covariates=[name for name in from_graph if name in in_model],
            unmeasured_confounders=[name for name in confounders.index if name not in recorded],
            comparator_reason=self._why,
            comparator_concept=self._drugs[1] if self._drugs[1:] else None,
            risk_days=settings.risk_days,
            release=context.release,
            settings=settings,
            diagnostics=analysis.diagnostics,
            attrition=self._attrition(seen, seen & ~self._entrants.had(outcomes), at_start, kept),
            population=cohorts.describe(self._entrants.people[kept]),
            calibrated_p=analysis.calibrated_p,
            **result.measures(analysis.crude, analysis.effect),
            **result.named(
                "calibrated_risk_ratio calibrated_lower calibrated_upper", analysis.calibrated
            ),
            **result.named(
                "hazard_ratio hazard_ratio_lower hazard_ratio_upper", analysis.hazard_ratio
            ),
            **_e_values(
                analysis.calibrated or (analysis.effect.ratio if analysis.effect else None)
            ),
            **analysis.tables,
        )

    @cached_property
    def _first_fit(self) -> propensity.Propensity:
        matrix = self._covariates.matrix
        return propensity.fit(matrix, self._exposed, np.zeros(matrix.shape[1], bool))

    @cached_property
    def _dropout_strata(self) -> np.ndarray:
        leaves = self._entrants.people["days"].to_numpy() < self._settings.risk_days
        return dropout.strata(self._covariates.matrix, self._exposed, leaves)

    @cached_property
    def _candidate_controls(self) -> list[int]:
        return controls.candidates(self._context, self._drugs, self._entrants)

    def _from_graph(self, outcome: Selection) -> pd.DataFrame:
        if self._settings.covariates_from == "records":
            return pd.DataFrame(columns=["name", "role", "members"])
        return dag.candidates(self._context, self._drugs, outcome)

    def _analyse(
        self,
        covariates: Covariates,
        places: list[int],
        follow_up: FollowUp,
        outcome: Selection,
    ) -> Analysis:
        kept, days, event = follow_up
        asked = [column for name in self._protocol.added for column in BUILT_IN.get(name, ())]
        forced = np.isin(covariates.names, asked) & (covariates.concepts == 0)
        forced[places] = True
        matrix = covariates.matrix if kept.all() else covariates.matrix[kept]
        select = self._settings.covariates_from != "graph"
        start = None
        if select and 0 < self._exposed.sum() < len(kept):
            start = self._first_fit.widened(len(forced))
        cohort = Cohort(
            self._exposed[kept],
            days[kept],
            event[kept],
            matrix,
            covariates.names,
            forced,
            select,
            self._dropout_strata[kept],
        )
        return analyse(cohort, self._protocol.method, self._controls(outcome, kept), start)

    def _controls(self, outcome: Selection, kept: np.ndarray) -> Iterator[tuple[str, FollowUp]]:
        context, chosen, rows = self._context, self._protocol.controls, np.flatnonzero(kept)
        own = {
            *controls.relatives(context, outcome.numbers),
            *(n for d in self._drugs for n in d.numbers),
        }
        if chosen is None and self._candidate_controls:
            knowledge = Knowledge(context, [outcome])
            own |= controls.near(knowledge, outcome)
            numbers = [n for n in self._candidate_controls if n not in own][: controls.WANTED]
            names = labels_of(knowledge.claims.concepts(numbers))
            chosen = {name: [number] for number, name in names.items()}
        for name, members in (chosen or {}).items():
            if own.intersection(members):
                log.warning(
                    "%s is no negative control here: it is, or holds, the outcome or a drug.", name
                )
            else:
                follow_up = self._entrants.follow(members, self._settings.risk_start)
                yield name, FollowUp._make(each.take(rows) for each in follow_up)

    def _doubts(
        self, blind: list[str], places: dict[str, int], confounders: list[str]
    ) -> Iterator[str]:
        if not self._drugs[1:]:
            yield "Non-users may differ from users in ways that are not recorded."
        if self._entrants.people["inferred"].any():
            yield "The records do not say when people left, so all are taken to stay."
        if absent := [
            n for n, members in self._protocol.added.items() if members and n not in places
        ]:
            yield f"Nobody's earlier records have {'; '.join(absent)}, so it was not adjusted for."
        if ignored := [name for name in confounders if name not in places]:
            yield (
                f"The settings keep recorded confounders out of the model: {'; '.join(ignored)}. "
                "If they are none, reject their arrows in rulings.csv."
            )
        yield from doubts.about_records(self._context, self._drugs, blind)

    def _attrition(
        self, seen: np.ndarray, free: np.ndarray, at_start: np.ndarray, kept: np.ndarray
    ) -> pd.DataFrame:
        steps = {} if seen.all() else {"Are in a population that records the outcome": seen}
        steps["Had not had the outcome"] = free | at_start
        if at_start.any():
            steps["Did not have it on the first day"] = free
        if (start := self._settings.risk_start) > 1:
            steps[f"Are still at risk on day {start:,}"] = kept
        rows = [
            (step, int((flags & self._exposed).sum()), int((flags & ~self._exposed).sum()))
            for step, flags in steps.items()
        ]
        return pd.DataFrame(
            [*self._entrants.attrition, *rows], columns=["step", "exposed", "comparator"]
        )


def _e_values(ratio: Interval | None) -> dict[str, Any]:
    if not ratio:
        return {}
    nearest = min(max(1, ratio.lower), ratio.upper)
    return {"e_value": e_value(ratio.estimate), "e_value_bound": e_value(nearest)}
