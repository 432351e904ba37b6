"""The entrants' covariates: what was recorded of them by time zero."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import tables
from confoundry.analysis.arrays import flagged
from confoundry.graph.derive.notes import IS_AFFIRMED
from confoundry.queries.context import Context
from confoundry.queries.effects import cohorts
from confoundry.queries.release import open_record
from confoundry.queries.structure.index import claim_index

BURDEN = "number of recorded concepts"
# With fewer concepts, each can speak for itself.
_FEWEST_FOR_BURDEN = 20
# What is not a concept, by the name that adds or excludes it.
BUILT_IN = {
    "age": ("age", "age squared", "age unknown"),
    "sex": ("female", "sex unknown"),
    "calendar time": ("calendar time", "calendar time squared"),
    BURDEN: (BURDEN,),
}


@dataclass(frozen=True)
class Covariates:
    """`concepts` has each column's concept number, or 0. `history` has a column per number."""

    matrix: sp.csr_array
    names: list[str]
    concepts: np.ndarray
    history: sp.csc_array

    @classmethod
    def of(
        cls,
        context: Context,
        entrants: cohorts.Entrants,
        lookback_days: int | None,
        excluded: Collection[int | str],
    ) -> "Covariates":
        """`excluded` has concept numbers and names from `BUILT_IN`."""
        history = entrants.before
        if lookback_days is not None:
            history = _recent(context, len(entrants.people), lookback_days)
        history = _without(history, [each for each in excluded if not isinstance(each, str)])
        # Rarer ones cannot move an estimate, and their names could be anyone's private text.
        concepts = np.flatnonzero(np.diff(history.indptr) >= tables.SMALLEST_SHOWN_COUNT)
        general = _general(
            entrants.people, np.bincount(history.indices, minlength=history.shape[0])
        )
        if len(concepts) < _FEWEST_FOR_BURDEN:
            excluded = [*excluded, BURDEN]
        general = general.drop(
            columns=[c for name in BUILT_IN.keys() & excluded for c in BUILT_IN[name]],
            errors="ignore",
        )
        blocks = [history[:, concepts], _sparse(general.to_numpy(np.float32))]
        names = claim_index(context).concepts(concepts)["name"].tolist()
        return cls(
            sp.hstack(blocks, format="csc", dtype=np.float32).tocsr(),
            [*names, *general],
            np.r_[concepts, np.zeros(general.shape[1], int)],
            history,
        )

    def including(self, wanted: Mapping[str, Sequence[int]]) -> tuple["Covariates", dict[str, int]]:
        """With a column for each named group of concepts that anyone has, and its place."""
        places: dict[str, int] = {}
        added, names = [], list(self.names)
        counts = np.diff(self.history.indptr)
        for name, members in wanted.items():
            recorded = [member for member in members if counts[member]]
            own = np.flatnonzero(np.isin(self.concepts, recorded))
            if len(own) == len(recorded) == 1 and own[0] not in places.values():
                places[name], names[own[0]] = int(own[0]), name
            elif recorded:
                places[name] = len(names)
                names.append(name)
                added.append(flagged(self.history, recorded))
        matrix = self.matrix
        if added:
            matrix = sp.hstack(
                [matrix, sp.csr_array(np.transpose(added), dtype=np.float32)], format="csr"
            )
        return Covariates(
            matrix, names, np.r_[self.concepts, np.zeros(len(added), int)], self.history
        ), places


def _without(history: sp.csc_array, concepts: Sequence[int]) -> sp.csc_array:
    """With those columns emptied."""
    kept = history.copy()
    for number in concepts:
        kept.data[kept.indptr[number] : kept.indptr[number + 1]] = False
    kept.eliminate_zeros()
    return kept


def _sparse(dense: np.ndarray) -> sp.csc_array:
    """With its zeros stored, which is far quicker than finding them."""
    rows, columns = dense.shape
    places = np.tile(np.arange(rows, dtype=np.int32), columns)
    starts = np.arange(columns + 1, dtype=np.int32) * rows
    return sp.csc_array((dense.ravel("F"), places, starts), shape=dense.shape)


def _recent(context: Context, size: int, days: int) -> sp.csc_array:
    """From every record, since an old condition may have been recorded again since its first."""
    open_record(context, tables.EVENTS)
    rows = context.patients.sql(
        f"""SELECT DISTINCT position, concept FROM entrants JOIN (
                SELECT person, concept, date FROM events
                JOIN identities USING (source, patient) JOIN links USING (source, term)
                UNION ALL SELECT person, concept, date FROM mentions JOIN notes USING (note)
                WHERE {IS_AFFIRMED}
            ) USING (person) WHERE date BETWEEN time_zero - {days} AND time_zero"""
    ).fetchnumpy()
    return cohorts.matrix(context, size, *rows.values())


def _general(people: pd.DataFrame, recorded: np.ndarray) -> pd.DataFrame:
    columns = {
        "female": people["sex"] == "F",
        "sex unknown": people["sex"].isna(),
        "age unknown": people["age"].isna(),
        # It stands in for frailty, of which each single record may be too weak a sign.
        BURDEN: _standard(pd.Series(np.log1p(recorded))),
    }
    day = (people["time_zero"] - pd.Timestamp(2000, 1, 1)).dt.days
    for name, values in (("age", people["age"].astype(float)), ("calendar time", day)):
        columns |= {name: (standard := _standard(values)), f"{name} squared": standard**2}
    for name in sorted(people["population"].unique())[1:]:
        columns[f"population {name}"] = people["population"] == name
    frame = pd.DataFrame(columns)
    return frame.loc[:, frame.min() < frame.max()]


def _standard(values: pd.Series) -> pd.Series:
    return (
        ((values - values.mean()) / values.std()).fillna(0)
        if values.min() < values.max()
        else 0 * values.fillna(0)
    )
