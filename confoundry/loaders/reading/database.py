"""Read the tables of a DuckDB file, an SQLite file or a PostgreSQL server, as text."""

import logging
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb
import pyarrow as pa

from confoundry import sql
from confoundry.errors import SourceError, one_line
from confoundry.loaders.reading.files import File, named
from confoundry.loaders.source import Source

log = logging.getLogger(__name__)

_FILES = r".*\.(duckdb|ddb|sqlite3?|db3?)"
_BATCH_ROWS = 200_000
_CATALOG = """SELECT table_schema::TEXT, table_name::TEXT, column_name::TEXT
              FROM information_schema.columns
              WHERE table_schema NOT IN ('information_schema', 'pg_catalog')"""
_SQLITE_CATALOG = """SELECT 'main', t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
                     WHERE t.type IN ('table', 'view')"""


@dataclass(frozen=True, order=True)
class DatabaseTable(File):
    """`path` names the database, and `member` is schema.table."""

    columns: tuple[str, ...] = ()
    quoted: str = ""
    cursor: Any = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.member.lower()}.table"

    def read(self, columns: Sequence[str]) -> Iterator[Sequence[pa.Array]]:
        log.info("Reading %s", self)
        is_sqlite = isinstance(self.cursor, sqlite3.Cursor)
        texts = map(_sqlite_text if is_sqlite else _text, columns)
        query = f"SELECT {', '.join(texts)} FROM {self.quoted}"
        if isinstance(self.cursor, duckdb.DuckDBPyConnection):
            yield from (
                each.columns for each in self.cursor.sql(query).to_arrow_reader(_BATCH_ROWS)
            )
            return
        self.cursor.execute(query)
        if is_sqlite:
            while rows := self.cursor.fetchmany(_BATCH_ROWS):
                yield [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
        else:
            yield from (batch.columns for batch in self.cursor.fetch_record_batch())


def _text(column: str) -> str:
    return f"CAST({sql.quoted(column)} AS TEXT)"


def _sqlite_text(column: str) -> str:
    """SQLite has no date type. OHDSI's tools store dates in it as seconds since 1970."""
    value = sql.quoted(column)
    is_number = f"typeof({value}) IN ('integer', 'real')"
    if column.lower().endswith("_date"):
        seconds = f"WHEN {is_number} AND {value} % 86400 = 0 THEN date({value}, 'unixepoch')"
    else:
        seconds = ""
    whole = f"CAST({value} AS INTEGER)"
    return f"""CASE {seconds} WHEN {is_number} AND {value} = {whole} THEN CAST({whole} AS TEXT)
                    ELSE {_text(column)} END"""


def server_name(url: str) -> str:
    """A server's host and database, without the login."""
    return re.sub(r"^\w+://(.*@)?|\?.*", "", url)


def server_state(url: str) -> str:
    """A text that is different after anything on the server has been written to."""
    with _server(url) as cursor:
        cursor.execute("SELECT txid_current_snapshot()::TEXT")
        return cursor.fetchone()[0]


@contextmanager
def tables(source: Source, found: Sequence[File]) -> Iterator[list[File]]:
    """`found`, with each database among them replaced by its tables."""
    databases = named(found, _FILES)
    listed = [file for file in found if file not in databases]
    with ExitStack() as stack:
        if source.server:
            cursor = stack.enter_context(_server(source.server))
            listed = _list(cursor, Path(server_name(source.server)), source.schema)
        for file in databases:
            listed += _list(stack.enter_context(_file(file)), file.path, source.schema)
        yield listed


def _list(cursor: Any, database: Path, schemas: Sequence[str]) -> list[File]:
    cursor.execute(_SQLITE_CATALOG if isinstance(cursor, sqlite3.Cursor) else _CATALOG)
    columns = defaultdict(list)
    for schema, table, column in cursor.fetchall():
        if not schemas or schema.lower() in map(str.lower, schemas):
            columns[schema, table].append(column)
    if not columns:
        raise SourceError(
            f"{database} has no tables that can be read. Check this source's schema, and the "
            "login's permissions."
        )
    return [
        DatabaseTable(database, ".".join(key), tuple(names), ".".join(map(sql.quoted, key)), cursor)
        for key, names in sorted(columns.items())
    ]


@contextmanager
def _file(file: File) -> Iterator[Any]:
    if file.member or not str(file).lower().endswith(file.name):
        raise SourceError(f"{file} is a database inside an archive. Unpack it, and give its path.")
    with file.open() as raw:
        is_sqlite = raw.read(6) == b"SQLite"
    try:
        if is_sqlite:
            with closing(
                sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)
            ) as db:
                yield db.cursor()
        else:
            with _duckdb(file) as cursor:
                yield cursor
    except sqlite3.Error as error:
        raise _unreadable(file, error) from None


def _duckdb(file: File) -> duckdb.DuckDBPyConnection:
    try:
        return duckdb.connect(file.path, read_only=True)
    except duckdb.Error as error:
        raise _unreadable(file, error) from None


def _unreadable(file: File, error: Exception) -> SourceError:
    return SourceError(
        f"{file} cannot be read as an SQLite or DuckDB database ({one_line(error)[:150]}). Close "
        "any program that is writing to it, or copy it again."
    )


@contextmanager
def _server(url: str) -> Iterator[Any]:
    """A cursor that sees one moment of the database, and cannot change it."""
    from adbc_driver_postgresql import dbapi

    try:
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.executescript("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.executescript("SET LOCAL datestyle = 'ISO'")
            yield cursor
    except dbapi.Error as error:
        cause = str(error)
        for password in re.findall(r"(?:^\w+://[^:/]*:(.+)@|password=([^&]+))", url):
            for piece in filter(None, re.split("[@/]", "".join(password))):
                cause = cause.replace(piece, "***").replace(unquote(piece), "***")
        raise SourceError(
            f"PostgreSQL at {server_name(url)} cannot be read ({one_line(cause)}). Check that it "
            "runs, this source's url, and the password in PGPASSWORD or ~/.pgpass."
        ) from None
