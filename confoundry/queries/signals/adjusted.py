"""The ROR adjusted for the graph's confounders, from each report's indications and drugs."""

import logging
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry.analysis.arrays import flagged
from confoundry.analysis.signals import scan
from confoundry.analysis.signals.adjusted import adjusted_ror
from confoundry.errors import QuestionError
from confoundry.progress import Meter
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.signals.cases import Cases
from confoundry.queries.structure import dag

log = logging.getLogger(__name__)

MOST_PAIRS = 500
_MOST_CONFOUNDERS, _MOST_COVARIATES = 10, 20
_FEWEST_CASES = 5
_COLUMNS = ["adjusted_ror", "adjusted_ror_lower", "adjusted_ror_upper", "adjusted_for"]


def of_rows(
    context: Context, rows: pd.DataFrame, drug: Selection | None, outcome: Selection | None
) -> list[tuple[Selection, Selection]]:
    """The pairs in rows of `signals`."""
    if len(rows) > MOST_PAIRS:
        raise QuestionError(
            f"Each adjusted ROR needs its own causal graph, and {len(rows):,} pairs are too many. "
            f"Set a limit up to {MOST_PAIRS}."
        )
    numbers = among({*rows["drug"], *rows["outcome"]})
    found = context.db.sql(f"SELECT concept, id, name FROM concepts WHERE concept {numbers}")
    single = {number: Selection(name, [id], [number]) for number, id, name in found.fetchall()}
    pairs = zip(rows["drug"], rows["outcome"], strict=True)
    return [(drug or single[first], outcome or single[second]) for first, second in pairs]


def adjusted(
    context: Context,
    cases: Cases,
    pairs: Sequence[tuple[Selection, Selection]],
    strata: Sequence[str] = (),
    covariates: Sequence[Selection] = (),
) -> pd.DataFrame:
    """A row for each pair. One with nothing to adjust for has no adjusted ROR."""
    if cases.unit != "report":
        raise QuestionError(
            "The adjusted ROR uses reports' indications and other drugs, so it is for FAERS. For "
            "patients, use `confoundry estimate`."
        )
    if len(covariates) > _MOST_COVARIATES:
        raise QuestionError(f"Name at most {_MOST_COVARIATES} covariates. A concept set is one.")
    history, factors = cases.matrix("history"), [cases.levels(trait)[1] for trait in strata]
    seen = scan.totals(history)
    for each in covariates:
        if not seen[each.numbers].any():
            raise QuestionError(f"No report has {each.name!r} as a drug or an indication.")
    chosen, meter = [], Meter("Finding each pair's confounders")
    for done, pair in enumerate(pairs):
        meter.reach(done / len(pairs))
        chosen.append(_covariates(context, *pair, seen, covariates))
    had = _having(history, (group for groups in chosen for group in groups.values()))
    took = _having(cases.drugs, (drug.numbers for drug, _ in pairs))
    suffered = _having(cases.outcomes, (outcome.numbers for _, outcome in pairs))
    rows = []
    for (drug, outcome), groups in zip(pairs, chosen, strict=True):
        found = {}
        if groups or factors:
            traits = [*map(had, groups.values()), *factors]
            found = adjusted_ror(took(drug.numbers), suffered(outcome.numbers), traits)
        rows.append(found | {"adjusted_for": [*groups, *strata]})
    if unadjusted := sum(not row["adjusted_for"] for row in rows):
        log.info(
            "For %s of %s pairs the graph has no confounder that reports name, so there is no "
            "adjusted ROR. That does not mean that there is no confounding.",
            unadjusted,
            len(rows),
        )
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[:3], float))


def _having(matrix: sp.csr_array, groups: Iterable[list[int]]) -> Callable[[list[int]], np.ndarray]:
    """Which cases have any concept of a group. One pass over the cases serves every group."""
    distinct = list(dict.fromkeys(map(tuple, groups)))
    by_group = scan.merged(matrix, distinct).tocsc()
    return lambda group: flagged(by_group, [distinct.index(tuple(group))])


def _covariates(
    context: Context,
    drug: Selection,
    outcome: Selection,
    seen: np.ndarray,
    required: Sequence[Selection],
) -> dict[str, list[int]]:
    groups = _confounders(context, drug, outcome, seen)
    groups |= {each.name: each.numbers for each in required}
    own = {*drug.numbers, *outcome.numbers}
    return {name: rest for name, group in groups.items() if (rest := sorted(set(group) - own))}


def _confounders(
    context: Context, drug: Selection, outcome: Selection, seen: np.ndarray
) -> dict[str, list[int]]:
    """A report does not say what came first, so one that may also be a mediator is left out."""
    if set(drug.ids) & set(outcome.ids):
        return {}
    found = dag.candidates(context, [drug], outcome)
    found = found[found["role"] == "confounder"]
    reported = [
        (name, members)
        for name, members in zip(found["name"], found["members"], strict=True)
        if seen[members].sum() >= _FEWEST_CASES
    ]
    return dict(reported[:_MOST_CONFOUNDERS])
