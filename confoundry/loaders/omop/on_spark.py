"""OMOP tables that stay where Spark reads them: Parquet under `path`, or a catalog's `schema`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import pyarrow as pa

from confoundry import sql
from confoundry.errors import SourceError, SparkError
from confoundry.loaders.load import Load
from confoundry.loaders.omop import layout
from confoundry.loaders.reading.database import DatabaseTable
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.header import Header
from confoundry.loaders.reading.values import NO_VALUE, PADDING
from confoundry.loaders.source import Columns, Source
from confoundry.spark.database import SparkDatabase
from confoundry.spark.scratch import Scratch, unglobbed

_ROWS_AT_ONCE = 5_000_000


@dataclass(frozen=True, order=True)
class SparkTable(DatabaseTable):
    """`cursor` is the `SparkDatabase`, in which the table is called `quoted`."""

    kinds: tuple[str, ...] = ()

    def read(self, columns: Sequence[str]) -> Iterator[Sequence[pa.Array]]:
        """Bring a table of the vocabulary here."""
        listed = ", ".join(f"{self.as_text(column)} AS c{n}" for n, column in enumerate(columns))
        rows = f"(SELECT {listed} FROM {self.quoted})"
        slices = sql.count(self.cursor, self.quoted) // _ROWS_AT_ONCE + 1
        for number in range(slices):
            found = self.cursor.sql(f"FROM {rows} WHERE pmod(hash(c0), {slices}) = {number}")
            yield from (batch.columns for batch in found.to_arrow_reader())

    def as_text(self, column: str) -> str:
        """SQL for a column as `read_table` would give it."""
        kind, value = self.kinds[self.columns.index(column)], sql.quoted(column)
        if re.match("float|double|decimal", kind):
            whole = f"try_cast({value} AS BIGINT)"
            return f"if({value} = {whole}, {whole}::VARCHAR, nullif({value}::VARCHAR, 'NaN'))"
        if re.match("string|char|varchar", kind):
            return f"nullif(trim({value}, {sql.literal(PADDING)}), '')"
        return f"{value}::VARCHAR"


@contextmanager
def tables(source: Source, local: sql.Database) -> Iterator[tuple[SparkDatabase, list[File]]]:
    assert source.engine
    try:
        with SparkDatabase(Scratch(source.engine, source.scratch), local) as db:
            with db.failures():
                frames = _in_files(db, source) if source.path else _in_catalog(db, source)
                found = [_shown(db, source, *each) for each in enumerate(frames.items())]
            if not found:
                raise SourceError(
                    f"{name(source)} has no OMOP tables that Spark can read. They must be Parquet "
                    "files, or tables in a catalog: check this source's path or schema."
                )
            yield db, found
    except SparkError as error:
        raise SourceError(error) from None


def name(source: Source) -> str:
    return ", ".join(source.path or source.schema)


def states(source: Source) -> dict[str, str]:
    """A checksum of each table's rows, since a view or a Delta table can change under its files."""
    with sql.connect() as local, tables(source, local) as (db, found):
        sums = (
            f"""SELECT {sql.literal(table)} AS name, count(*) AS n,
                       sum(xxhash64(to_json(struct(*)))::DECIMAL(38, 0))::VARCHAR AS checksum
                FROM {cast(SparkTable, table).quoted}"""
            for table in found
        )
        rows = db.sql(" UNION ALL ".join(sums)).fetchall()
    return {table: f"{count:,} rows, checksum {total}" for table, count, total in sorted(rows)}


def beside(load: Load, db: SparkDatabase) -> Load:
    """The same load, for the tables whose rows stay on Spark."""
    return replace(load, db=cast(sql.Database, db))


def show(load: Load, view: str, columns: Columns, found: Sequence[File]) -> None:
    """`read_table` for a table that stays on Spark."""
    values, rows = dict.fromkeys([*columns.names, "file"], "NULL::VARCHAR"), "WHERE false"
    for table in cast(Sequence[SparkTable], found):
        header = Header({c: c for c in columns.names}, columns.required, published=True)
        places = header.locate(table, table.columns)
        values |= {column: table.as_text(table.columns[at]) for column, at in places.items()}
        for column in places.keys() - columns.required:
            blanks = ", ".join(map(sql.literal, NO_VALUE))
            values[column] = f"if({values[column]} IN ({blanks}), NULL, {values[column]})"
        values["file"], rows = sql.literal(table), f"FROM {table.quoted}"
    listed = ", ".join(f"{value} AS {column}" for column, value in values.items())
    load.db.execute(
        f"""CREATE VIEW {view} AS FROM (SELECT {listed} {rows})
            WHERE coalesce({", ".join(columns.names)}) NOTNULL"""
    )
    for file in found:
        load.count_read(file, sql.count(load.db, view))


def _shown(db: SparkDatabase, source: Source, number: int, named: tuple[str, Any]) -> File:
    member, frame = named
    db.show(view := f"source_{number}", frame)
    columns, kinds = zip(*frame.dtypes, strict=True)
    return SparkTable(Path(source.name), member, columns, view, db, kinds)


def _in_catalog(db: SparkDatabase, source: Source) -> dict[str, Any]:
    return {
        f"{schema}.{row.tableName}": db.session.table(f"{schema}.{row.tableName}")
        for schema in source.schema
        for row in db.session.sql(f"SHOW TABLES IN {schema}").collect()
        if row.tableName.lower() in layout.TABLES and not row.isTemporary
    }


def _in_files(db: SparkDatabase, source: Source) -> dict[str, Any]:
    reader = db.session.read.format("binaryFile").option("recursiveFileLookup", "true")
    listed = reader.load([_address(source, path) for path in source.path]).inputFiles()
    addresses = {File(Path(address)): unglobbed(unquote(address)) for address in listed}
    parquet = [file for file in sorted(addresses) if file.name.endswith(".parquet")]
    frames = {}
    for table in layout.TABLES:
        if pieces := layout.find(parquet, table):
            _refuse_delta(db, addresses[pieces[0]])
            reader = db.session.read.option("mergeSchema", "true")
            frames[f"parquet.{table}"] = reader.parquet(*(addresses[each] for each in pieces))
    return frames


def _address(source: Source, path: str) -> str:
    if re.match(r"\w\w+:/", path):
        return path
    return f"file:{source.root / Path(path).expanduser()}"


def _refuse_delta(db: SparkDatabase, piece: str) -> None:
    """A Delta table's folder still has the files of rows that were changed or deleted."""
    from pyspark.errors import AnalysisException

    folder = re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "", piece)
    try:
        logs = db.session.read.format("binaryFile").load(f"{folder}/_delta_log/*").inputFiles()
    except AnalysisException:
        return
    if logs:
        raise layout.delta_error(folder)
