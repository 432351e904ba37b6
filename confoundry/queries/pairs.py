"""A user's list of drugs and outcomes."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import pandas as pd

from confoundry.errors import QuestionError
from confoundry.loaders.reading.frames import check_unmistaken, read_frame

Pairs: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Iterable[Sequence[str]]


class Pair(NamedTuple):
    drug: str
    outcome: str
    comparator: str | None = None


def read_pairs(pairs: Pairs) -> list[Pair]:
    """From rows, or a file or frame with the columns drug, outcome and perhaps comparator."""
    where = "The list of pairs"
    if isinstance(pairs, str | os.PathLike):
        where, pairs = str(pairs), read_frame(pairs, Pair._fields[:2], Pair._fields[2:])
    if isinstance(pairs, pd.DataFrame):
        table = pairs.rename(columns=lambda title: str(title).strip().lower())
        if not {"drug", "outcome"} <= set(table):
            raise QuestionError(f"{where} needs the columns drug and outcome.")
        if "comparator" not in table:
            check_unmistaken(where, "comparator", list(table))
        pairs = table.reindex(columns=Pair._fields).to_numpy().tolist()
    found = []
    for row in pairs:
        if isinstance(row, str) or len(row) not in (2, 3):
            raise QuestionError(f"{row!r} is not a drug, an outcome and perhaps a comparator.")
        drug, outcome, *rest = ("" if pd.isna(cell) else str(cell).strip() for cell in row)
        found.append(Pair(drug, outcome, "".join(rest) or None))
    if not found:
        raise QuestionError(f"{where} has no pairs. Add a row with a drug and an outcome.")
    return found
