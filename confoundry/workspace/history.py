"""What each refresh and rollback did. It outlives the releases that it names."""

import json
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from confoundry import durable
from confoundry.workspace.store import Store

COLUMNS = ["time", "source", "status", "rows_kept", "release", "files", "error"]


def record(store: Store, events: Sequence[dict[str, Any]]) -> None:
    if events:
        now = datetime.now(UTC)
        stamp = {"time": f"{now:%Y-%m-%dT%H:%M:%SZ}", "release": store.current_name()}
        path = store.folder / "history" / f"{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:4]}.json"
        path.parent.mkdir(exist_ok=True)
        durable.replace(path, json.dumps([stamp | event for event in events]))


def read(store: Store) -> pd.DataFrame:
    """Newest first."""
    paths = sorted(store.folder.glob("history/*.json"), reverse=True)
    events = [{"files": []} | event for path in paths for event in json.loads(path.read_text())]
    return pd.DataFrame(events, columns=COLUMNS).astype({"rows_kept": "Int64"})
