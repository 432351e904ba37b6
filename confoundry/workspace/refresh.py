"""Load what changed, build a release beside the current one, and switch to it."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from confoundry import sql, tables
from confoundry.errors import (
    ConfigError,
    ConfoundryError,
    GraphError,
    RefreshError,
    SourceError,
    WorkspaceError,
    one_line,
)
from confoundry.loaders.load import Account
from confoundry.spark import scratch as spark_scratch
from confoundry.version import __version__
from confoundry.workspace import history, servers
from confoundry.workspace.config import Config
from confoundry.workspace.loading import load_source, rejected_file
from confoundry.workspace.store import Release, Store, remove_others

log = logging.getLogger(__name__)

Entries = dict[str, dict[str, Any]]


def refresh(config: Config, store: Store, *, force: bool, take_over: bool) -> pd.DataFrame:
    if not config.sources:
        raise ConfigError(
            f"{store.folder.parent / 'confoundry.toml'} lists no sources. Add a [sources.NAME] "
            "section with a kind and a path."
        )
    with store.locked() as scratch:
        # A killed refresh may have left gigabytes behind.
        store.clean()
        remove_others(store.folder / spark_scratch.FAILED, set())
        current = store.release(store.current_name())
        before = current.manifest["sources"] if current else {}
        try:
            entries, failures = _load(config, before, store, scratch, force=force)
            history.record(
                store, [{"source": k, "status": "failed", "error": v} for k, v in failures.items()]
            )
            settings = _settings(config, entries)
            stale = force or (current and current.manifest["settings"] != settings)
            if entries and (entries != before or stale):
                store.switch_to(_build(entries, settings, config.engine, store, scratch))
                history.record(store, _changes(before, entries))
            if entries:
                _publish(config, store, scratch, take_over=take_over)
        except ConfoundryError as error:
            history.record(store, [{"status": "failed", "error": str(error)}])
            raise
        finally:
            store.clean()
            spark_scratch.clean(store.folder, config.engine)
    results = pd.DataFrame([_result(name, before, entries, failures) for name in config.sources])
    if failures:
        raise RefreshError(" ".join(f"Source {k!r}: {v}" for k, v in failures.items()), results)
    return results


def rollback(config: Config, store: Store) -> str:
    store.current()
    with store.locked() as scratch:
        if not (previous := store.release(store.previous_name())):
            raise WorkspaceError(
                f"{store.folder.parent} has no earlier release. Restore the files, and refresh."
            )
        store.point_to(previous)
        history.record(store, [{"status": "rolled back"}])
        _publish(config, store, scratch, take_over=False)
    return previous.name


def row_counts(account: Account) -> dict[str, int]:
    return {
        "rows_read": account.read,
        "rows_kept": account.kept,
        "rows_rejected": account.rows_rejected,
        "rows_skipped": sum(account.skipped.values()),
    }


def _load(
    config: Config, before: Entries, store: Store, scratch: Path, *, force: bool
) -> tuple[Entries, dict[str, str]]:
    """The manifest's new entries, and why each source that failed did."""
    entries, failures = {}, {}
    for name, source in config.sources.items():
        try:
            entries[name] = load_source(source, before.get(name), store, scratch, force=force)
        except SourceError as error:
            failures[name] = f"{error}{' Its previous data stays in use.' * (name in before)}"
            entries |= {name: before[name]} if name in before else {}
            continue
        if entries[name] is not before.get(name) and entries[name]["account"]["rejected"]:
            path = rejected_file(source, store)
            log.warning("%s: the rows set aside, with reasons, are in %s", name, path)
    # A source that was renamed and then failed must not take the old data with it.
    kinds = {config.sources[name].kind for name in failures if name not in before}
    return {k: v for k, v in before.items() if v["kind"] in kinds} | entries, failures


def _result(
    name: str, before: Entries, entries: Entries, failures: dict[str, str]
) -> dict[str, Any]:
    if name in failures:
        return {"source": name, "status": "failed", **row_counts(Account())}
    status = "unchanged" if entries[name] is before.get(name) else "loaded"
    return {"source": name, "status": status, **row_counts(Account(**entries[name]["account"]))}


def _changes(before: Entries, entries: Entries) -> list[dict[str, Any]]:
    loaded = [
        {
            "source": k,
            "status": "loaded",
            "rows_kept": Account(**v["account"]).kept,
            "files": v["files"],
        }
        for k, v in entries.items()
        if v is not before.get(k)
    ]
    removed = [{"source": name, "status": "removed"} for name in before if name not in entries]
    return [*loaded, *removed] or [{"status": "rebuilt"}]


def _settings(config: Config, entries: Entries) -> dict[str, Any]:
    """What a release depends on, beside its sources' loads."""
    return {
        "version": __version__,
        "populations": {k: v.population for k, v in config.sources.items() if v.population},
        "term_lists": sorted(name for name, entry in entries.items() if entry["kind"] == "terms"),
        "cooccurrence_per": config.cooccurrence_per,
    }


def _build(
    entries: Entries, settings: dict[str, Any], engine: str | None, store: Store, scratch: Path
) -> Release:
    from confoundry.graph.build import build

    manifest = {"format": tables.FORMAT_VERSION, "settings": settings, "sources": entries}
    release = Release(store.new_folder("releases"), manifest)
    try:
        release.manifest.update(
            build(release.loads, settings, engine, release.folder, scratch / "spill")
        )
    except sql.NO_ROOM as error:
        raise WorkspaceError(
            f"The new release could not be built ({one_line(error)}), so the last one stays in "
            "use. Free some disk space, or raise CONFOUNDRY_MEMORY, and refresh again."
        ) from None
    return release


def _publish(config: Config, store: Store, scratch: Path, *, take_over: bool) -> None:
    try:
        servers.synchronise(config, store, scratch, take_over=take_over)
    except sql.NO_ROOM as error:
        raise GraphError(
            f"The release could not be sent to Neo4j ({one_line(error)}). Free some disk space, "
            "and refresh again."
        ) from None
