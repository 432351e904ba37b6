"""Load what changed, build a release beside the current one, and switch to it."""

import logging
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from confoundry import tables
from confoundry.errors import ConfigError, RefreshError, SourceError, WorkspaceError, one_line
from confoundry.loaders.load import Account
from confoundry.version import __version__
from confoundry.workspace import servers
from confoundry.workspace.config import Config
from confoundry.workspace.loading import load_source, rejected_file
from confoundry.workspace.store import Release, Store

log = logging.getLogger(__name__)


def refresh(config: Config, store: Store, *, force: bool = False) -> pd.DataFrame:
    if not config.sources:
        raise ConfigError(
            f"{store.folder.parent / 'confoundry.toml'} lists no sources. Add a [sources.NAME] "
            "section with a kind and a path."
        )
    with store.locked() as scratch:
        current = store.release(store.current_name())
        before = current.manifest["sources"] if current else {}
        entries, failures, rows = {}, [], []
        try:
            for name, source in config.sources.items():
                try:
                    entries[name] = load_source(
                        source, before.get(name), store, scratch, force=force
                    )
                except SourceError as error:
                    kept = " Its previous data stays in use." if name in before else ""
                    failures.append(f"Source {name!r}: {error}{kept}")
                    entries |= {name: before[name]} if name in before else {}
                    rows.append({"source": name, "status": "failed", **row_counts(Account())})
                    continue
                account = Account(**entries[name]["account"])
                status = "unchanged" if entries[name] is before.get(name) else "loaded"
                rows.append({"source": name, "status": status, **row_counts(account)})
                if status == "loaded" and account.rejected:
                    log.warning(
                        "%s: the rows set aside, with reasons, are in %s",
                        name,
                        rejected_file(source, store),
                    )
            settings = _settings(config)
            stale = force or (current and current.manifest["settings"] != settings)
            # A source that was renamed and then failed must not take the old data with it.
            if failures and any(
                row["status"] == "failed" and row["source"] not in before for row in rows
            ):
                entries = before | entries
            if entries and (entries != before or stale):
                store.switch_to(_build(entries, settings, current, store, scratch))
            if entries:
                servers.synchronise(config, store, scratch, force=force)
        finally:
            store.clean()
    results = pd.DataFrame(rows)
    if failures:
        raise RefreshError(" ".join(failures), results)
    return results


def row_counts(account: Account) -> dict[str, int]:
    return {
        "rows_read": account.read,
        "rows_kept": account.kept,
        "rows_rejected": account.rows_rejected,
        "rows_skipped": sum(account.skipped.values()),
    }


def _settings(config: Config) -> dict[str, Any]:
    """What a release depends on, beside its sources' loads."""
    return {
        "version": __version__,
        "populations": {k: v.population for k, v in config.sources.items() if v.population},
        "cooccurrence_per": config.cooccurrence_per,
    }


def _build(
    entries: dict[str, Any],
    settings: dict[str, Any],
    current: Release | None,
    store: Store,
    scratch: Path,
) -> Release:
    from confoundry.graph.build import build

    release = Release(
        store.new_folder("releases"),
        {
            "format": tables.FORMAT_VERSION,
            "settings": settings,
            "previous": current and current.name,
            "sources": entries,
        },
    )
    try:
        release.manifest.update(build(release.loads, settings, release.folder, scratch / "spill"))
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        raise WorkspaceError(
            f"The new release could not be built ({one_line(error)}), so the last one stays in "
            "use. Free some disk space, or raise CONFOUNDRY_MEMORY, and refresh again."
        ) from None
    return release
