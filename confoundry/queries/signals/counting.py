"""The 2x2 tables of a set of cases, for the pairs that a question names."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import tables
from confoundry.analysis.signals import ebgm, scan
from confoundry.errors import QuestionError, choice
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.signals import notes, reports
from confoundry.queries.signals.cases import Cases

log = logging.getLogger(__name__)

SOURCES = ("faers", "notes")
# Five parameters need many pairs.
_FEWEST_PAIRS_FOR_PRIOR = 200


def source_of(context: Context, source: str | None) -> str:
    """The source that was asked for, or else FAERS if it is loaded."""
    if source is not None:
        return choice("source", source, SOURCES)
    if not (reports.loaded(context) or notes.loaded(context)):
        raise QuestionError(
            'This needs reports or notes. Add a source of kind "faers" or "notes", and refresh.'
        )
    return "faers" if reports.loaded(context) else "notes"


def cases_of(context: Context, source: str | None, per: str | None) -> Cases:
    if source_of(context, source or (per and "notes")) == "notes":
        return notes.as_cases(context, choice("unit", per or "patient", ("patient", "note")))
    if per:
        raise QuestionError("`per` is for notes. FAERS is always counted in cases: leave it out.")
    return reports.as_cases(context)


def columns(matrix: sp.csr_array, chosen: Sequence[Selection] | None) -> sp.csr_array:
    """A column for each selection or, with none, for each concept."""
    return matrix if chosen is None else scan.merged(matrix, [each.numbers for each in chosen])


def prior(context: Context, cases: Cases, strata: tuple[str, ...]) -> ebgm.Prior:
    """Fitted to all pairs, whichever were asked for."""

    def fit(folder: Path) -> None:
        found = scan.tables(cases.drugs, cases.outcomes, cases.stratum(strata))
        fitted = ebgm.fit_prior(found["a"], found["expected"])
        (folder / "prior.json").write_text(json.dumps([len(found), fitted]))

    folder = stored(context, "prior", [cases.unit, strata], fit)
    pairs, fitted = json.loads((folder / "prior.json").read_text())
    if pairs < _FEWEST_PAIRS_FOR_PRIOR:
        log.warning("EBGM's prior rests on only %s pairs. IC needs no such fit.", pairs)
    return ebgm.Prior(*fitted)


def private(
    cases: Cases, drugs: sp.csr_array, outcomes: sp.csr_array, found: pd.DataFrame
) -> np.ndarray:
    """Which tables have a count of patients from 1 to 4. FAERS is public."""
    if cases.unit == "report":
        return np.zeros(len(found), bool)
    from confoundry.analysis.signals import disclosure

    hidden = disclosure.too_few(*(found[cell] for cell in "abcd"))
    if cases.unit == "note":
        rest = np.flatnonzero(~hidden)
        pairs = (found[end].to_numpy()[rest] for end in ("drug", "outcome"))
        people = disclosure.patients_behind(drugs, outcomes, cases.column("person"), *pairs)
        hidden[rest] = disclosure.too_few(people)
    return hidden


def withheld_note(count: int) -> None:
    if count:
        fewest = tables.SMALLEST_SHOWN_COUNT
        log.info("%s rows are withheld: they rest on fewer than %s patients.", f"{count:,}", fewest)
