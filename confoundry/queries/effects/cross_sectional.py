"""Malec et al.'s design: which notes or patients have the drug, the outcome and each covariate."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from confoundry import sql
from confoundry.analysis.effects import cross_sectional as models
from confoundry.analysis.effects.intervals import Effect, Interval
from confoundry.analysis.signals import association
from confoundry.errors import QuestionError
from confoundry.queries import patterns
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.effects import doubts, result, units
from confoundry.queries.effects.result import CrossSectionalEstimate
from confoundry.queries.effects.settings import CrossSectional
from confoundry.queries.structure import combined, psi, records
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.knowledge import check_distinct
from confoundry.queries.years import check_years

_FEWEST_CO_MENTIONS = 10
_SEARCH_DEPTH = 200


class Survey:
    """Units are notes or patients, numbered from 1."""

    def __init__(self, context: Context, settings: CrossSectional) -> None:
        check_years(context, settings.until)
        has_notes = sql.count(context.db, "notes") > 0
        per = settings.per or ("note" if has_notes else "patient")
        if per == "note" and not has_notes:
            raise QuestionError('There are no notes. Count per patient, or add a "notes" source.')
        self._context, self.settings = context, replace(settings, per=per)
        self._units = units.of(context, per)
        self._concepts = claim_index(context).every_concept

    def estimates(
        self, drug: Selection, outcome: Selection, variants: Sequence[CrossSectional]
    ) -> list[CrossSectionalEstimate]:
        check_distinct(drug, outcome)
        groups = [self._with_descendants(outcome.numbers), drug.numbers]
        pair = np.zeros(self._units.total + 1, np.uint16)
        for bit, members in zip((2, 1), groups, strict=True):
            pair[self._units.having(members)] |= bit
        own = {*groups[0], *groups[1]}
        most = max(each.n_confounders for each in variants)
        tables = {}
        for search in dict.fromkeys(each.search for each in variants):
            candidates = self._candidates(drug, outcome, search) if most else ()
            chosen = dict(islice(self._eligible(candidates, pair, own), most))
            cells = pair << len(chosen)
            for bit, having in enumerate(reversed(chosen.values())):
                cells[having] |= 1 << bit
            tables[search] = list(chosen), models.table_of(cells[1:], 2 + len(chosen))
        found = []
        for each in variants:
            numbers, table = tables[each.search]
            names = self._concepts["name"][numbers[: each.n_confounders]].tolist()
            facts = _analyse(table.sum(axis=tuple(range(2 + len(names), table.ndim))))
            if not facts["n_exposed"] or not facts["events_exposed"] + facts["events_comparator"]:
                facts["reasons"] = (
                    doubts.unrecorded(self._context, [drug, outcome]) or facts["reasons"]
                )
            found.append(
                CrossSectionalEstimate(
                    drug=drug.name,
                    outcome=outcome.name,
                    comparator="none",
                    covariates=names,
                    confounders=[] if each.search == "random" else names,
                    release=self._context.release,
                    settings=each,
                    **facts,
                )
            )
        return found

    @cached_property
    def _descendants(self) -> dict[int, np.ndarray]:
        found = self._context.db.sql(
            f"""SELECT concept, list(descendant) AS members FROM descendants
                WHERE descendant IN (SELECT concept FROM {records.people_with(self._context)})
                GROUP BY concept"""
        ).fetchnumpy()
        return dict(zip(found["concept"].tolist(), found["members"], strict=True))

    def _with_descendants(self, numbers: Sequence[int]) -> list[int]:
        return sorted({int(m) for n in numbers for m in (n, *self._descendants.get(n, ()))})

    def _candidates(self, drug: Selection, outcome: Selection, search: str) -> Iterable[int]:
        context, until = self._context, self.settings.until
        if search == "random":
            common = self._units.counts[1:] >= _FEWEST_CO_MENTIONS
            pool = self._concepts.index[common & ~self._concepts["generic"]]
            seed = self.settings.seed, zlib.crc32(" ".join([*drug.ids, *outcome.ids]).encode())
            return np.random.default_rng(seed).permutation(pool).tolist()
        if search == "psi":
            space = psi.Space(context, [drug, outcome], self.settings.seed, until)
            return psi.ranked(space, drug, outcome, _SEARCH_DEPTH).index
        if search == "exact":
            found = patterns.discover(context, "confounders", drug, outcome, until)
        else:
            found = combined.confounders(context, drug, outcome, _SEARCH_DEPTH, until)
        return self._numbers.loc[found["id"]].tolist()

    @cached_property
    def _numbers(self) -> Any:
        return self._concepts.reset_index().set_index("id")["index"]

    def _eligible(
        self, candidates: Iterable[int], pair: np.ndarray, own: set[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Those mentioned often enough with the drug, and with the outcome."""
        if min(np.count_nonzero(pair & bit) for bit in (1, 2)) < _FEWEST_CO_MENTIONS:
            return
        for number in candidates:
            if number not in own and (
                members := [m for m in self._with_descendants([number]) if m not in own]
            ):
                marks = pair[having := self._units.having(members)]
                if min(np.count_nonzero(marks & bit) for bit in (1, 2)) >= _FEWEST_CO_MENTIONS:
                    yield number, having


def _analyse(table: np.ndarray) -> dict[str, Any]:
    (d, b), (c, a) = table.reshape(2, 2, -1).sum(axis=2).tolist()
    facts: dict[str, Any] = {
        "n_exposed": a + b,
        "n_comparator": c + d,
        "events_exposed": a,
        "events_comparator": c,
        "verdict": "refused",
    }
    if not min(a + b, c + d, a + c, b + d):
        return facts | {
            "reasons": ["The drug or the outcome is in none of the records, or in all."]
        }
    crude = association.stratified([[a]], [[a + b]], [[a + c]], [[a + b + c + d]])
    facts |= {"ror": float(crude["odds_ratio"][0]), "chi_square": float(crude["chi_square"][0])}
    if not (fit := models.regression(table)):
        return facts | {
            "reasons": ["The confounders decide who has the drug, so there is no overlap."]
        }
    facts |= result.named("beta beta_lower beta_upper", Interval.around(fit.beta, fit.error))
    facts |= {"penalised": fit.penalised, "delta": models.delta(table, fit.risks)}
    reasons = ["This design ignores which came first, so it shows association and not cause."]
    if fit.penalised:
        reasons.append("The data is separated, so beta comes from a penalised fit (Firth's).")
    if not a or not c:
        return facts | {
            "reasons": ["One group has no events, so no ratio can be formed.", *reasons]
        }
    sizes = np.array([a + b, c + d])
    risks = np.array([a, c]) / sizes
    unadjusted = Effect.of(risks, np.diag(risks * (1 - risks) / sizes)).ratio
    return (
        facts | result.measures(unadjusted, fit.effect) | {"verdict": "caution", "reasons": reasons}
    )
