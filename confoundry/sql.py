"""DuckDB connections, and tables stored as folders of Parquet parts."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from confoundry.errors import ConfigError

Database = duckdb.DuckDBPyConnection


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
    return db


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an error of its own. This turns it back."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def literal(value: object) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    return "[" + ", ".join(map(literal, values)) + "]::VARCHAR[]"


def scalar(db: Database, query: str, parameters: object = None) -> Any:
    return db.execute(query, parameters).fetchall()[0][0]


def count(db: Database, relation: str) -> int:
    return scalar(db, f"SELECT count(*) FROM {relation}")


def slices(db: Database, table: str, rows: int = 2_000_000) -> Iterator[dict[str, Any]]:
    """A table as arrays, a slice at a time. Other queries may run in between."""
    for start in range(0, count(db, table), rows):
        yield db.sql(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + rows}").fetchnumpy()


def parts(*folders: Path) -> list[Path]:
    return [part for folder in folders for part in sorted(folder.glob("*.parquet"))]


def scan(*folders: Path) -> str:
    """The rows stored in `folders`, as a relation."""
    paths = literals(glob.escape(str(part)) for part in parts(*folders))
    return f"read_parquet({paths}, hive_partitioning = false)"


def next_part(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{len(parts(folder)):05}.parquet"


def append(db: Database, folder: Path, query: str, *, for_look_up: bool = False) -> int:
    """Store a query's rows as one more part of `folder`, and return how many there were."""
    blocks = ", ROW_GROUP_SIZE 4096" if for_look_up else ""
    return scalar(db, f"COPY ({query}) TO {literal(next_part(folder))} (FORMAT parquet{blocks})")
