"""What a workspace holds."""

from typing import Any

import pandas as pd

from confoundry.loaders.load import Account
from confoundry.loaders.people import UNMAPPED
from confoundry.workspace import servers
from confoundry.workspace.config import Config
from confoundry.workspace.store import Release, Store


def sources(config: Config, release: Release | None) -> pd.DataFrame:
    from confoundry.workspace.refresh import row_counts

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


def patients(release: Release) -> pd.DataFrame:
    """One row per source of patient data."""
    rows = []
    for name, profile in sorted(release.manifest["patients"].items()):
        account = Account(**release.manifest["sources"][name]["account"])
        unmapped = account.skipped.get(UNMAPPED, 0)
        dropped = sorted((account.rejected | account.skipped).items(), key=lambda item: -item[1])
        rows.append(
            {
                "source": name,
                **profile,
                "share_unmapped": unmapped / max(unmapped + profile["events"], 1),
                "dropped": [f"{count:,}: {reason}" for reason, count in dropped],
                "notices": [
                    f"{count:,} {figure}" for figure, count in account.figures.items() if count
                ],
            }
        )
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
        "browser": address and server.browser_url(),
        "uri": address and address.uri,
        "username": address and address.username,
        "password_file": address and str(server.password_file),
    }
    return pd.DataFrame([row])
