"""Notes: find their mentions, and store them in order. The text goes no further."""

import hashlib
import logging
import os
import shutil
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from confoundry import sql, tables
from confoundry.errors import ConfigError
from confoundry.text.mentions import Extractor
from confoundry.version import __version__

log = logging.getLogger(__name__)

IS_AFFIRMED = "NOT (negated OR hypothetical OR other_person)"
_FLAGS = ", ".join(tables.ASSERTIONS)
_FOUND = tables.Table("found", tables.MENTIONS.columns.replace("term VARCHAR", "entry INTEGER"))
_NOBODY = tables.Table("identities", "source TINYINT, patient VARCHAR, person INTEGER")
_BATCH_BYTES = 4 << 20


def find(db: sql.Database, folder: Path, loads: Mapping[str, Path]) -> None:
    """Make `found` (source, note, start, id, flags): the dictionary's concepts in notes' text."""
    dictionary = sql.scan(folder / "dictionary")
    db.execute(f"CREATE TEMP TABLE found AS FROM ({_found(0, _FOUND.scan(), dictionary)})")
    sources = db.sql("SELECT DISTINCT source FROM notes WHERE text NOTNULL ORDER BY 1").fetchall()
    if not sources:
        return
    entries = pq.read_table(sql.parts(folder / "dictionary")[0], columns=["key", "capitals"])
    if not len(entries):
        raise ConfigError(
            f"Source {list(loads)[sources[0][0]]!r} has notes, but no source has names to look for "
            'in them. Add a vocabulary, such as one of kind "umls" or "terms", and refresh again.'
        )
    digest = sql.scalar(db, f"SELECT sum(hash(key, capitals)) FROM {dictionary}")
    name = hashlib.sha256(f"{digest} {__version__}".encode()).hexdigest()[:20]
    extractor = cache(lambda: Extractor(entries))
    for (source,) in sources:
        load = list(loads.values())[source]
        # Text is searched again only when the dictionary has changed.
        cached = load / "found" / name
        if not cached.exists():
            log.info("Searching the notes of %s", list(loads)[source])
            shutil.rmtree(cached.parent, ignore_errors=True)
            draft = cached.with_name("draft")
            sql.append(db, draft / _FOUND.name, _FOUND.empty)
            for batch in _extract(extractor(), load):
                db.register("batch", batch)
                sql.append(db, draft / _FOUND.name, _FOUND.conform("FROM batch"))
            draft.rename(cached)
        _report_ambiguous(db, list(loads)[source], _FOUND.scan(cached), dictionary)
        db.execute(f"INSERT INTO found {_found(source, _FOUND.scan(cached), dictionary)}")


def _numbered(dictionary: str) -> str:
    return f"(SELECT row_number() OVER (ORDER BY key) - 1 AS entry, * FROM {dictionary})"


def _found(source: int, rows: str, dictionary: str) -> str:
    return f"""
        SELECT {source}::TINYINT AS source, note, start, id, {_FLAGS} FROM {rows}
        JOIN (SELECT entry, unnest(concepts).id AS id FROM {_numbered(dictionary)}) USING (entry)"""


def _report_ambiguous(db: sql.Database, source: str, rows: str, dictionary: str) -> None:
    skipped = db.sql(
        f"""SELECT key, count(*) AS uses FROM {rows} JOIN {_numbered(dictionary)} USING (entry)
            WHERE concepts = [] GROUP BY key ORDER BY uses DESC, key"""
    ).fetchall()
    if skipped:
        log.warning(
            "%s: %s mentions of names with several meanings were skipped (%s). To settle one, list "
            'it with its CUI in a source of kind "terms".',
            source,
            f"{sum(uses for _, uses in skipped):,}",
            ", ".join(key for key, _ in skipped[:5]),
        )


def _extract(extractor: Extractor, load: Path) -> Iterator[pa.Table]:
    def search(notes: pa.Table) -> pa.Table:
        found = extractor.extract(notes["text"].to_pylist())
        return found.append_column("note", notes["note"].take(found["text"]))

    workers = os.cpu_count() or 1
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[pa.Table]] = deque()
        for notes in _batches(load):
            running.append(pool.submit(search, notes))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _batches(load: Path) -> Iterator[pa.Table]:
    for part in sql.parts(load / tables.NOTES.name):
        pending: list[pa.RecordBatch] = []
        for batch in pq.ParquetFile(part).iter_batches(128, columns=["note", "text"]):
            pending.append(batch.drop_null())
            if sum(each.nbytes for each in pending) > _BATCH_BYTES:
                yield pa.Table.from_batches(pending)
                pending = []
        if pending:
            yield pa.Table.from_batches(pending)


def write(db: sql.Database, folder: Path) -> None:
    """Store `notes` and `mentions` by number, and make `affirmed`: the mentions that are events."""
    # With no notes it does not matter that the identities may be on Spark.
    identities = "identities" if sql.count(db, "notes") else f"({_NOBODY.empty})"
    db.execute(
        f"""CREATE TEMP TABLE numbered_notes AS
           SELECT (row_number() OVER (ORDER BY source, note))::INTEGER AS number, source, note,
                  min(person) AS person, min(date) AS date
           FROM notes JOIN {identities} USING (source, patient) GROUP BY source, note"""
    )
    sql.append(
        db, folder / "notes", "SELECT number AS note, source, person, date FROM numbered_notes"
    )
    sql.append_sorted(
        db,
        folder / "mentions",
        f"""SELECT number AS note, start, concept, {_FLAGS} FROM (
                SELECT source, note, start, concept, {_FLAGS} FROM found JOIN concepts USING (id)
                UNION ALL SELECT source, note, start, concept, {_FLAGS}
                FROM mentions JOIN links USING (source, term)
            ) JOIN numbered_notes USING (source, note)""",
        "note, start, concept",
    )
    db.execute(
        f"""CREATE VIEW affirmed AS
            SELECT note, source, person, concept, date, historical
            FROM {sql.scan(folder / "mentions")} m JOIN {sql.scan(folder / "notes")} n USING (note)
            WHERE {IS_AFFIRMED}"""
    )
