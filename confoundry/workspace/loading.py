"""Run one source's loader, unless its files and settings are as they were."""

import hashlib
import re
import shutil
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from confoundry import sql, tables
from confoundry.errors import SourceError, one_line
from confoundry.loaders import LOADERS
from confoundry.loaders.load import Account, Load
from confoundry.loaders.omop import on_spark
from confoundry.loaders.reading import database, download, files
from confoundry.loaders.reading.files import File
from confoundry.loaders.source import Source
from confoundry.spark.scratch import FAILED, Scratch
from confoundry.workspace.checksums import checksums
from confoundry.workspace.store import Store, remove_others

_LEAST_SHARE = 0.5
_FEW_ROWS = 5
_MOST_FILES_LISTED = 2_000


def load_source(
    source: Source, previous: dict[str, Any] | None, store: Store, scratch: Path, *, force: bool
) -> dict[str, Any]:
    """The source's entry in the manifest: `previous` itself if nothing changed."""
    found, states = _locate(source, store)
    # Neither a source's population nor its cluster's address changes what is read from it.
    settings = replace(source, population=None, engine=None, root=Path())
    fingerprint = files.fingerprint([], settings, states)
    if previous and previous["fingerprint"] == fingerprint and not force:
        return previous
    cache = store.folder / "parsed" / _file_name(source)
    if force:
        shutil.rmtree(cache, ignore_errors=True)
    work = scratch / _file_name(source)
    work.mkdir()
    with sql.connect(work / "spill") as db:
        load = Load(source, found, store.new_folder("loads"), work, cache, db)
        try:
            _run(load)
            if previous and not force:
                _check_size(load, previous)
        except SourceError as error:
            if source.engine:
                # Out of the way of cleaning, which would take the rows set aside with it.
                (store.folder / FAILED).mkdir(exist_ok=True)
                load.folder = load.folder.rename(store.folder / FAILED / load.folder.name)
            rejected = _export_rejected(load, store)
            raise SourceError(
                f"{error} The rows set aside are in {rejected}." if rejected else error
            ) from None
        _export_rejected(load, store)
    shutil.rmtree(work)
    remove_others(cache, load.cached)
    return {
        "kind": source.kind,
        "load": load.folder.name,
        "fingerprint": fingerprint,
        "loaded": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "files": _listed(source, states),
        "account": asdict(load.account),
    }


def _locate(source: Source, store: Store) -> tuple[list[File], dict[str, str]]:
    """The source's files, and by name a text for each that changes when its content does."""
    if source.engine:
        return [File(Path(on_spark.name(source)))], on_spark.states(source)
    if source.server:
        name = database.server_name(source.server)
        return [File(Path(name))], {name: f"snapshot {database.server_state(source.server)}"}
    paths = source.path or map(str, download.fetch_all(source, store.folder / "downloads"))
    found = files.find([*paths, *source.join], source.root)
    # A database's newest rows may be in the log beside it.
    logs = (Path(f"{file.path}{end}") for file in found[:10] for end in ("-wal", ".wal"))
    on_disk = [
        *(file.path for file in found),
        *(p for p in logs if p.exists() and p.stat().st_size),
    ]
    try:
        sums = checksums(on_disk, store.folder / "checksums" / f"{_file_name(source)}.json")
    except OSError as error:
        raise SourceError(
            f"{one_line(error)}. Check the file's permissions, and the disk."
        ) from None
    return found, {
        str(
            path.relative_to(source.root) if path.is_relative_to(source.root) else path
        ): f"sha256 {sha}"
        for path, sha in sums.items()
    }


def _listed(source: Source, states: dict[str, str]) -> list[str]:
    # Notes' file names may be patients'.
    if len(states) > (1 if source.kind == "notes" else _MOST_FILES_LISTED):
        return [f"{len(states):,} files (combined {files.fingerprint([], states)})"]
    return [f"{name} ({state})" for name, state in states.items()]


def _check_size(load: Load, previous: dict[str, Any]) -> None:
    """A file that was cut at the end of a line looks sound, but for its size."""
    before, now = Account(**previous["account"]).kept, load.account.kept
    if now < _LEAST_SHARE * before and before - now > _FEW_ROWS:
        raise SourceError(
            f"{load.files[0]} gives {now:,} rows, where the last load gave {before:,}. If the "
            "files are whole and that is intended, refresh with --force."
        )


def _run(load: Load) -> None:
    try:
        LOADERS[load.source.kind].run(load)
    except sql.NO_ROOM as error:
        raise SourceError(
            f"{load.files[0]} could not be stored ({one_line(error)}). Free some disk space, or "
            "raise CONFOUNDRY_MEMORY, and refresh again."
        ) from None
    load.check()
    filled = (tables.TERMS, tables.PAPERS, tables.NOTES)
    if not any(sql.count(load.db, table.scan(load.folder)) for table in filled):
        raise SourceError(f"{load.files[0]} has no rows to load. Check the file and its settings.")


def rejected_file(source: Source, store: Store) -> Path:
    return store.folder / "rejected" / f"{_file_name(source)}.csv"


def _file_name(source: Source) -> str:
    """A source may have any name, and a file may not."""
    if re.fullmatch(r"[a-z0-9_-]{1,60}", source.name):
        return source.name
    plain = re.sub(r"\W", "_", source.name)[:40]
    return f"{plain}.{hashlib.sha256(source.name.encode()).hexdigest()[:8]}"


def _export_rejected(load: Load, store: Store) -> Path | None:
    path = rejected_file(load.source, store)
    path.unlink(missing_ok=True)
    folder = load.folder / tables.REJECTED.name
    if not (parts := sql.parts(folder)):
        return None
    path.parent.mkdir(exist_ok=True)
    if kept_in := Scratch.of(folder):
        # They are patients' rows, so they stay there, and the file says where.
        places = [kept_in.address(part) for part in parts if part.suffix == sql.POINTER]
        load.db.execute(
            f"""CREATE VIEW rejected AS SELECT unnest({sql.literals(places)}) AS file,
                'the rows set aside on Spark are in this table' AS reason, '' AS row"""
        )
    else:
        load.db.execute(f"CREATE VIEW rejected AS FROM {tables.REJECTED.scan(load.folder)}")
    # The apostrophe keeps a spreadsheet from running a row as a formula.
    load.db.execute(
        rf"""COPY (SELECT file, reason, regexp_replace(row, '^([=+@\t\r-])', '''\1') AS row
                   FROM rejected) TO {sql.literal(path)} (HEADER)"""
    )
    return path
