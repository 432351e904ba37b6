"""What questions read from a release and its sources, by concept number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from confoundry import sql, tables
from confoundry.errors import WorkspaceError
from confoundry.graph.derive import record
from confoundry.graph.schema import GraphTables
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context

ORDER_HINT = (
    "The drug comes first and the outcome second. `confoundry search` lists similar names, which a "
    "concept set can join."
)


def has(context: Context, table: tables.Table) -> bool:
    """Whether any source has rows in one of the loaders' tables."""
    rows = record.rows(table, context.loads)
    return bool(_home(context, table).sql(f"FROM {rows} LIMIT 1").fetchall())


def open_record(context: Context, *wanted: tables.Table) -> None:
    """Show the sources' own tables as views, beside `links` and, for patients, `identities`."""
    assert context.folder
    if not sql.parts(context.folder / "links"):
        raise WorkspaceError(
            "This release was built by an earlier Confoundry, and lacks a table that this "
            "question needs. Please run `confoundry refresh`."
        )
    _view(context.db, "links", sql.scan(context.folder / "links"))
    for table in wanted:
        _view(_home(context, table), table.name, record.rows(table, context.loads))
        if table in tables.CLINICAL:
            _view(context.patients, "identities", sql.scan(context.folder / "identities"))


def _home(context: Context, table: tables.Table) -> sql.Patients:
    return context.patients if table in tables.CLINICAL else context.db


def _view(db: sql.Patients, name: str, rows: str) -> None:
    db.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS FROM {rows}")


def edges(context: Context, relationship: str) -> str:
    """A relationship's rows as a relation, with the numbers of its ends as `drug` and `outcome`."""
    assert context.folder
    return f"""(SELECT s.concept AS drug, o.concept AS outcome, r.* EXCLUDE (subject, object)
                FROM {GraphTables(context.folder).scan(relationship)} r
                JOIN concepts s ON s.id = r.subject JOIN concepts o ON o.id = r.object)"""


def has_edges(context: Context, relationship: str) -> bool:
    assert context.folder
    return bool(sql.parts(GraphTables(context.folder).relationships(relationship)))


def of_kind(context: Context, kind: str) -> np.ndarray:
    """For each concept number, whether it is of that kind."""
    found = context.db.execute("SELECT concept FROM concepts WHERE kind = ?", [kind]).fetchnumpy()
    return np.bincount(found["concept"], minlength=context.width) > 0


def named(context: Context, rows: pd.DataFrame, **chosen: Selection | None) -> pd.DataFrame:
    """Turn the numbers in `drug` and `outcome` into names and ids. A chosen one keeps its name."""
    for column in ("drug", "outcome"):
        if selection := chosen.get(column):
            names, ids = selection.name, "; ".join(selection.ids)
        else:
            places, numbers = pd.factorize(rows[column])
            context.db.register("numbered", pd.DataFrame({"concept": numbers.astype(int)}))
            found = context.db.sql(
                "SELECT concept, name, id FROM numbered JOIN concepts USING (concept)"
            )
            known = found.df().set_index("concept").loc[numbers].astype("str")
            names, ids = known["name"].array.take(places), known["id"].array.take(places)
        rows = rows.assign(**{column: names, f"{column}_id": ids})
    return rows.reset_index(drop=True)


def members(selections: Sequence[Selection], column: str) -> pd.DataFrame:
    """A row for each member of each selection, whose place in the list is `pair`."""
    rows = [(place, n) for place, each in enumerate(selections) for n in each.numbers]
    return pd.DataFrame(rows, columns=["pair", column], dtype=int)


def only(rows: pd.DataFrame, **chosen: Selection | None) -> pd.DataFrame:
    """The rows whose `drug` or `outcome` is a member of the one chosen."""
    for column, selection in chosen.items():
        rows = rows[rows[column].isin(selection.numbers)] if selection else rows
    return rows
