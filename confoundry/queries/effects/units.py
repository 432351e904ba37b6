"""Which notes or patients, numbered from 1, have some concepts."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from confoundry import sql
from confoundry.graph.derive.notes import IS_AFFIRMED
from confoundry.queries.cache import stored
from confoundry.queries.context import Context, among
from confoundry.queries.structure import records

_UNITS = {
    "note": ("notes", f"(SELECT concept, note AS unit FROM mentions WHERE {IS_AFFIRMED})"),
    "patient": ("people", "(SELECT concept, person AS unit FROM first_events)"),
}


class Units(NamedTuple):
    """`counts` has the number of units for each concept number."""

    total: int
    counts: np.ndarray
    having: Callable[[Sequence[int]], np.ndarray]


def of(context: Context, per: str) -> Units:
    table, rows = _UNITS[per]
    shape = context.width, sql.count(context.patients, table) + 1
    return (_asked if context.on_spark else _indexed)(context, per, rows, shape)


def _indexed(context: Context, per: str, rows: str, shape: tuple[int, int]) -> Units:
    def write(folder: Path) -> None:
        concepts, units = context.db.sql(f"FROM {rows}").fetchnumpy().values()
        matrix = sp.csr_array((np.ones(len(units), bool), (concepts, units)), shape=shape)
        np.save(folder / "starts.npy", matrix.indptr)
        np.save(folder / "units.npy", matrix.indices)

    folder = stored(context, "units", per, write)
    starts = np.load(folder / "starts.npy")
    units = np.load(folder / "units.npy", "r").view(np.ndarray)

    def having(members: Sequence[int]) -> np.ndarray:
        lists = [units[starts[n] : starts[n + 1]] for n in members]
        return lists[0] if len(lists) == 1 else np.unique(np.concatenate(lists))

    return Units(shape[1] - 1, np.diff(starts), having)


def _asked(context: Context, per: str, rows: str, shape: tuple[int, int]) -> Units:
    """An index would bring every record here, so a study fetches only its own columns."""
    counts = records.recorded(context).reindex(range(shape[0]), fill_value=0).to_numpy()

    @lru_cache(maxsize=32)
    def fetched(*members: int) -> np.ndarray:
        if not members:
            return np.zeros(0, np.int32)
        query = f"SELECT DISTINCT unit FROM {rows} WHERE concept {among(members)}"
        return context.patients.sql(query).fetchnumpy()["unit"]

    return Units(shape[1] - 1, counts, lambda members: fetched(*(m for m in members if counts[m])))
