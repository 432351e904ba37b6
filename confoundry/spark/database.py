"""A Spark session that takes DuckDB's SQL, and answers as a DuckDB connection does."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from confoundry import sql
from confoundry.errors import SparkError
from confoundry.spark import cluster, scratch
from confoundry.spark.scratch import Scratch

if TYPE_CHECKING:
    from sqlglot import exp


class SparkDatabase:
    """A table that it does not know, such as the vocabulary's, is sent up from `local`."""

    def __init__(self, kept_in: Scratch, local: sql.Database) -> None:
        self.session = cluster.session(kept_in.engine)
        from confoundry.spark import dialect

        self._dialect, self._scratch, self._local = dialect, kept_in, local
        self._results = sql.connect()
        self._views: dict[str, exp.Expr] = {}
        self._tables: dict[str, str] = {}
        self._cached: list[Any] = []
        self._numbers = itertools.count()

    def sql(self, query: str) -> duckdb.DuckDBPyRelation:
        with self.failures():
            return self._results.from_arrow(self._frame(query).toArrow())

    def execute(self, query: str) -> None:
        """Run statements that each create a view or a temporary table."""
        for statement in self._dialect.parse(query):
            name = statement.this.name
            if statement.args["kind"] == "VIEW":
                self._views[name] = statement.expression
            else:
                with self.failures():
                    self.show(name, self._cache(self._translated(statement.expression)))

    def show(self, name: str, frame: Any) -> None:
        """Give a Spark data frame a name in SQL."""
        self._views.pop(name, None)
        self._tables[name] = self._view_of(frame)

    def append(self, folder: Path, query: str) -> int:
        pointer = sql.next_part(folder).with_suffix(sql.POINTER)
        with self.failures():
            self._scratch.write(self._frame(query), pointer)
            return scratch.read(self.session, pointer).count()

    def map_parts(
        self,
        name: str,
        query: str,
        function: Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]],
        columns: str,
        *,
        by: str,
        parts: int,
    ) -> None:
        """Show as `name` what `function` makes of each part of the rows, on the workers."""
        with self.failures():
            self.show(name, self._frame(query).repartition(parts, by).mapInArrow(function, columns))

    def failures(self) -> AbstractContextManager[None]:
        return cluster.failures(self._scratch.engine)

    def __enter__(self) -> "SparkDatabase":
        return self

    def __exit__(self, *error: object) -> None:
        self._results.close()
        # If the cluster has gone, so have these, and the error that says so must not be replaced.
        with suppress(SparkError), self.failures():
            for frame in reversed(self._cached):
                frame.unpersist()
            cluster.end(self.session)

    def _frame(self, query: str) -> Any:
        return self._translated(self._dialect.parse(query)[0])

    def _translated(self, query: "exp.Expr") -> Any:
        """Each table, view and scan of files becomes a view of Spark's, as it is now."""
        resolved = self._dialect.with_tables(query, self._named, self._scanned, self._united)
        return self.session.sql(self._dialect.for_spark(resolved))

    def _named(self, name: str) -> str:
        if name in self._views:
            return self._view_of(self._translated(self._views[name]))
        return self._tables.get(name) or self._view_of(self._sent_up(name))

    def _scanned(self, scan: str, paths: list[str]) -> str:
        parts = [Path(sql.unescaped(path)) for path in paths]
        if parts[0].suffix != sql.POINTER:
            return self._view_of(self._sent_up(scan))
        frames = [scratch.read(self.session, part) for part in parts]
        return self._view_of(reduce(lambda one, other: one.unionAll(other), frames))

    def _united(self, first: "exp.Expr", second: "exp.Expr") -> str:
        one, other = self._translated(first), self._translated(second)
        return self._view_of(one.unionByName(other, allowMissingColumns=True))

    def _sent_up(self, relation: str) -> Any:
        found = self._local.sql(f"FROM {relation}")
        if len(rows := found.to_arrow_table()):
            return self.session.createDataFrame(rows)
        nulls = (
            f"NULL::{k} AS {sql.quoted(c)}" for c, k in zip(found.columns, found.types, strict=True)
        )
        return self._frame(f"SELECT {', '.join(nulls)} WHERE false")

    def _cache(self, frame: Any) -> Any:
        self._cached.append(frame.persist())
        return frame

    def _view_of(self, frame: Any) -> str:
        """Each has a new name, since replacing a view would drop what was cached from it."""
        name = f"confoundry_{next(self._numbers)}"
        frame.createTempView(name)
        return name


def holding(
    kept_in: Scratch | None, local: sql.Database, engine: str | None
) -> AbstractContextManager[sql.Patients]:
    """The database that has the patients' rows: Spark's, or with no scratch `local` itself.

    `engine` is the cluster's address today, which may have changed since the rows were written.
    """
    if not kept_in:
        return nullcontext(local)
    return SparkDatabase(Scratch(engine or kept_in.engine, kept_in.place), local)
