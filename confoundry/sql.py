"""DuckDB connections, and tables stored as folders of Parquet parts."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

import duckdb

from confoundry import interrupts
from confoundry.errors import ConfigError

Database = duckdb.DuckDBPyConnection
# The suffix of a part whose rows are on Spark.
POINTER = ".spark"
# What a write raises when the disk or the memory is full.
NO_ROOM = (duckdb.IOException, duckdb.OutOfMemoryException, OSError)


class Remote(Protocol):
    """A database that leaves its rows where they are, and a pointer in the folder."""

    def sql(self, query: str) -> duckdb.DuckDBPyRelation: ...

    def execute(self, query: str) -> object: ...

    def append(self, folder: Path, query: str) -> int: ...


# What has patients' rows. Its SQL keeps to what sqlglot can translate: `date_diff` for days between
# dates, and no parameters, lists, `QUALIFY`, `* REPLACE`, or alias used in its own query's `WHERE`.
Patients = Database | Remote


def connect(scratch: Path | None = None) -> Database:
    """An in-memory database. Work past its memory limit spills into `scratch`."""
    memory = os.environ.get("CONFOUNDRY_MEMORY", "4GB")
    try:
        db = duckdb.connect(config={"memory_limit": memory, "temp_directory": str(scratch or "")})
    except duckdb.Error:
        raise ConfigError(f"CONFOUNDRY_MEMORY is {memory!r}. Give a size such as 8GB.") from None
    # In a notebook without ipywidgets the bar is off already, and setting it at all is an error.
    if scalar(db, "SELECT current_setting('enable_progress_bar')"):
        db.execute("SET enable_progress_bar = false")
    interrupts.watch(db)
    return db


def literal(value: object) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literals(values: Iterable[object]) -> str:
    return "[" + ", ".join(map(literal, values)) + "]::VARCHAR[]"


def scalar(db: Database, query: str, parameters: object = None) -> Any:
    return db.execute(query, parameters).fetchall()[0][0]


def count(db: Patients, relation: str) -> int:
    return db.sql(f"SELECT count(*) FROM {relation}").fetchall()[0][0]


def bring(patients: Patients, db: Database, name: str, query: str) -> None:
    """Show in `db` the result of a query that sums up patients' rows."""
    db.register(name, patients.sql(query).to_arrow_table())


def slices(db: Database, table: str, rows: int = 2_000_000) -> Iterator[dict[str, Any]]:
    """A table as arrays, a slice at a time. Other queries may run in between."""
    for start in range(0, count(db, table), rows):
        yield db.sql(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + rows}").fetchnumpy()


def parts(*folders: Path) -> list[Path]:
    return [
        part
        for folder in folders
        for part in sorted(folder.glob("*.*"))
        if part.suffix in (".parquet", POINTER)
    ]


def is_on_spark(folder: Path) -> bool:
    return any(part.suffix == POINTER for part in parts(folder))


def scan(*folders: Path) -> str:
    """The rows stored in `folders`, as a relation."""
    paths = literals(glob.escape(str(part)) for part in parts(*folders))
    return f"read_parquet({paths}, hive_partitioning = false)"


def unescaped(path: str) -> str:
    """A path in `scan` as it is on disk."""
    return re.sub(r"\[([*?[])\]", r"\1", path)


def next_part(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{len(parts(folder)):05}.parquet"


def append(db: Patients, folder: Path, query: str, *, for_look_up: bool = False) -> int:
    """Store a query's rows as one more part of `folder`, and return how many there were."""
    if not isinstance(db, Database):
        return db.append(folder, query)
    blocks = ", ROW_GROUP_SIZE 4096" if for_look_up else ""
    return scalar(db, f"COPY ({query}) TO {literal(next_part(folder))} (FORMAT parquet{blocks})")


def append_sorted(db: Patients, folder: Path, query: str, order: str) -> None:
    """For the largest tables. DuckDB's sort may fail, and not spill, while a join holds memory."""
    if not isinstance(db, Database):
        db.append(folder, f"{query} ORDER BY {order}")
        return
    db.execute(f"CREATE TEMP TABLE unsorted AS {query}")
    append(db, folder, f"FROM unsorted ORDER BY {order}")
    db.execute("DROP TABLE unsorted")


def store(db: Patients, folder: Path, query: str, view: str | None = None) -> None:
    """Append, and show the stored rows as a view, by default of the folder's name."""
    append(db, folder, query)
    db.execute(f"CREATE VIEW {view or folder.name} AS FROM {scan(folder)}")
