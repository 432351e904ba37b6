"""What a workspace holds."""

from typing import Any

import pandas as pd

from confoundry.loaders.load import Account
from confoundry.workspace import servers
from confoundry.workspace.config import Config
from confoundry.workspace.refresh import row_counts
from confoundry.workspace.store import Release, Store


def sources(config: Config, release: Release | None) -> pd.DataFrame:
    entries = release.manifest["sources"] if release else {}
    rows = []
    for name in config.sources | entries:
        entry = entries.get(name) or {"kind": config.sources[name].kind, "loaded": None}
        linkage: dict[str, Any] = release.manifest["linkage"].get(name, {}) if release else {}
        rows.append(
            {
                "source": name,
                "kind": entry["kind"],
                "loaded": entry["loaded"],
                **row_counts(Account(**entry.get("account", {}))),
                "terms": linkage.get("terms", 0),
                "terms_linked": linkage.get("terms_linked", 0),
                "unlinked": linkage.get("unlinked", []),
            }
        )
    return pd.DataFrame(rows, columns=None if rows else ["source", "kind", "loaded"])


def steps(release: Release) -> pd.DataFrame:
    """Each source's counts after each cleaning step, and its rows left out, by reason."""
    rows = []
    for name, entry in release.manifest["sources"].items():
        account = Account(**entry["account"])
        counts = {
            "rows read": account.read,
            **{f"rejected: {reason}": n for reason, n in sorted(account.rejected.items())},
            **{f"skipped: {reason}": n for reason, n in sorted(account.skipped.items())},
            "rows kept": account.kept,
            **account.figures,
        }
        rows += [{"source": name, "step": step, "count": n} for step, n in counts.items()]
    return pd.DataFrame(rows)


def summary(config: Config, store: Store) -> dict[str, object]:
    release = store.current()
    address = servers.address(config, store)
    counts = dict(release.manifest["counts"])
    return {
        "release": release.name,
        "engine": f"Neo4j at {address.uri}" if address else "embedded",
        "concepts": counts.pop("Concept"),
        "relationships": sum(counts.values()),
    }


def local_server(store: Store) -> pd.DataFrame:
    server = servers.local(store)
    address = server.address()
    row = {
        "status": "running" if address else "stopped",
        "uri": address and address.uri,
        "username": address and address.username,
        "password_file": address and str(server.password_file),
    }
    return pd.DataFrame([row])
