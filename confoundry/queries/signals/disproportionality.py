"""`signals`: disproportionality for one pair, one drug, one outcome or everything."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry.analysis.signals import scan
from confoundry.errors import QuestionError, choice
from confoundry.queries import release
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.signals import counting, reports
from confoundry.queries.signals.cases import STRATA, TRAITS, Cases, label

_BOUNDED = [f"{m}{end}" for m in ("ror", "prr", "ic", "ebgm") for end in ("", "_lower", "_upper")]
_FIGURES = [*"abcd", "expected", *_BOUNDED, "chi_square", "p", "q"]
# In this share of its cases, a "reaction" was also given as the reason for the drug.
_INDICATION_SHARE = 0.1


@dataclass(frozen=True)
class Question:
    """None for the drug or the outcome means each of them."""

    drug: Selection | None
    outcome: Selection | None
    strata: tuple[str, ...] = ()
    by: str | None = None
    min_cases: int = 1
    fdr: float | None = None
    limit: int | None = None

    @property
    def is_pair(self) -> bool:
        return bool(self.drug and self.outcome)

    def __post_init__(self) -> None:
        if self.by and not self.is_pair:
            raise QuestionError(f"Rows by {self.by} are for one pair. Name a drug and an outcome.")
        if self.by and self.strata:
            raise QuestionError("Ask either for strata pooled or for a row for each, not both.")
        if self.fdr is not None and not 0 < self.fdr <= 1:
            raise QuestionError("The false-discovery rate must be above 0 and at most 1, as 0.05.")


def strata_named(strata: str | Sequence[str]) -> tuple[str, ...]:
    """From a list, or from names with commas between."""
    words = (strata if isinstance(strata, str) else ",".join(strata)).replace(",", " ").split()
    return tuple(sorted({choice("stratum", word, STRATA) for word in words}))


def signals(context: Context, cases: Cases, asked: Question) -> pd.DataFrame:
    """`drug` and `outcome` are concept numbers, or 0 for the one that was named."""
    drugs = _side(cases, cases.drugs, asked.drug, "drug")
    outcomes = _side(cases, cases.outcomes, asked.outcome, "outcome")
    stratum = cases.stratum(asked.strata)
    if asked.by:
        found = _by_level(cases, drugs, outcomes, choice("trait", asked.by, TRAITS))
    else:
        found = scan.tables(drugs, outcomes, stratum, unseen=asked.is_pair)
        found = scan.tested(found, scan.pairs_possible(drugs, outcomes))
        found["withheld"] = counting.private(cases, drugs, outcomes, found)
    counting.withheld_note(found["withheld"].sum())
    if not asked.is_pair:
        # Even a row's presence would say that somebody has both.
        wanted = (found["a"] >= asked.min_cases) & (found["q"] <= (asked.fdr or 1))
        found = found[wanted & ~found["withheld"]]
    found = scan.shrunk(found, counting.prior(context, cases, asked.strata))
    if not asked.is_pair:
        found = found.iloc[np.lexsort([found["outcome"], found["drug"], -found["ebgm_lower"]])]
    found = scan.measured(scan.pooled(found[: asked.limit], drugs, outcomes, stratum))
    found = _with_indications(context, cases, asked, found)
    if found["withheld"].any():
        found = found.astype(dict.fromkeys("abcd", "Int64"))
        found.loc[found["withheld"], _FIGURES] = None
    first = ["drug", "outcome", *([asked.by.lower()] if asked.by else []), *_FIGURES]
    return found[[*first, *found.columns.drop(first)]]


def _side(cases: Cases, matrix: sp.csr_array, chosen: Selection | None, role: str) -> sp.csr_array:
    found = counting.columns(matrix, [chosen] if chosen else None)
    if chosen and not found.nnz:
        if cases.unit == "report":
            role = "suspect drug" if role == "drug" else "reaction"
        raise QuestionError(
            f"No {cases.unit} has {chosen.name!r} as its {role}. {release.ORDER_HINT}"
        )
    return found


def _by_level(cases: Cases, drug: sp.csr_array, outcome: sp.csr_array, trait: str) -> pd.DataFrame:
    """One pair's table at each level of a trait and, for reports in time, up to each."""
    levels, level = cases.levels(trait)
    cell = 3 - 2 * np.diff(drug.indptr) - np.diff(outcome.indptr)
    cells = np.bincount(4 * level + cell, minlength=4 * len(levels)).reshape(-1, 4)
    found = pd.DataFrame({"drug": 0, "outcome": 0, **scan.from_cells(*cells.T), "withheld": False})
    found[trait] = [label(trait, each) for each in levels]
    if cases.unit != "report":
        from confoundry.analysis.signals import disclosure

        people = cells[:, 0]
        if cases.unit == "note":
            both = np.column_stack([level, cases.column("person")])[cell == 0]
            people = np.bincount(np.unique(both, axis=0)[:, 0], minlength=len(levels))
        found["withheld"] = disclosure.withheld_parts(np.column_stack([cells, people]))
    elif trait in ("year", "quarter"):
        so_far = np.cumsum(cells, axis=0)
        sums = scan.measured(pd.DataFrame(scan.from_cells(*so_far.T)))
        found = found.join(sums[["a", "ror", "ic", "ic_lower"]].add_prefix("cumulative_"))
    return scan.tested(found, len(found))


def _with_indications(
    context: Context, cases: Cases, asked: Question, found: pd.DataFrame
) -> pd.DataFrame:
    """Flag the outcomes that the drug is given for, by its label or by the reports themselves."""

    def keys(rows: pd.DataFrame) -> np.ndarray:
        drug = rows["drug"].to_numpy(np.int64) * (not asked.drug)
        return drug * cases.width + rows["outcome"].to_numpy(np.int64) * (not asked.outcome)

    chosen = {"drug": asked.drug, "outcome": asked.outcome}
    labelled = context.db.sql(
        f"SELECT drug, outcome FROM {release.edges(context, 'INDICATED_FOR')}"
    )
    pairs = pd.Series(keys(found), found.index)
    flagged = pairs.isin(keys(release.only(labelled.df(), **chosen)))
    if cases.unit != "report":
        return found.assign(indication=flagged)
    rows = release.only(reports.indicated(cases), **chosen)
    stated = pairs.map(rows["case"].groupby(keys(rows)).nunique()).fillna(0).astype(int)
    total = found["a"].sum() if asked.by else found["a"]
    found = found.assign(indication=flagged | (stated >= np.maximum(_INDICATION_SHARE * total, 1)))
    return found if asked.by else found.assign(indication_cases=stated)
