"""The `.confoundry` folder: loads and releases that never change, and which one is current."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from confoundry import tables
from confoundry.errors import WorkspaceError


@dataclass(frozen=True)
class Release:
    """A built graph, and the load of each source that it was built from."""

    folder: Path
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def loads(self) -> dict[str, Path]:
        """Each source's tables, in the order that gives the sources their numbers."""
        sources = sorted(self.manifest["sources"].items())
        return {name: self.folder.parent.parent / "loads" / each["load"] for name, each in sources}


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def of(cls, workspace: Path) -> "Store":
        return cls(workspace / ".confoundry")

    @property
    def identity(self) -> str:
        """What a Neo4j server knows this workspace by."""
        return (self.folder / "identity").read_text()

    def current_name(self) -> str | None:
        try:
            return (self.folder / "current").read_text()
        except FileNotFoundError:
            return None

    def release(self, name: str | None) -> Release | None:
        """A release that is still stored."""
        folder = self.folder / "releases" / Path(name or "-").name
        if not (folder / "manifest.json").exists():
            return None
        manifest = json.loads((folder / "manifest.json").read_text())
        if manifest["format"] > tables.FORMAT_VERSION:
            raise WorkspaceError(f"{self.folder} was written by a newer Confoundry. Upgrade it.")
        return Release(folder, manifest)

    def current(self) -> Release:
        if release := self.release(self.current_name()):
            return release
        raise WorkspaceError(
            f"{self.folder.parent} has no data yet. List your sources in confoundry.toml, then run "
            "`confoundry refresh`."
        )

    @contextmanager
    def locked(self) -> Iterator[Path]:
        """Become the only writer, with a scratch folder."""
        # It holds patient rows, so it starts out private.
        self.folder.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WorkspaceError(
                f"Another refresh of {self.folder.parent} is running. Wait for it to end."
            ) from None
        scratch = self.folder / "scratch"
        try:
            if not (self.folder / "identity").exists():
                (self.folder / ".gitignore").write_text("*\n")
                _replace(self.folder / "identity", uuid.uuid4().hex)
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()

    def new_folder(self, kind: str) -> Path:
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:6]}"
        (self.folder / kind / name).mkdir(parents=True)
        return self.folder / kind / name

    def switch_to(self, release: Release) -> None:
        """Make a finished release the current one, in one step."""
        (release.folder / "manifest.json").write_text(json.dumps(release.manifest, indent=1))
        for folder in (release.folder, *release.loads.values()):
            for path in filter(Path.is_file, folder.rglob("*")):
                _flush(path)
        _replace(self.folder / "current", release.name)

    def clean(self) -> None:
        """Keep the current release, the one before it for its readers, and their loads."""
        current = self.release(self.current_name())
        previous = current and self.release(current.manifest["previous"])
        kept = {path for r in (current, previous) if r for path in (r.folder, *r.loads.values())}
        for kind in ("releases", "loads"):
            remove_others(self.folder / kind, kept)


def remove_others(parent: Path, kept: set[Path]) -> None:
    for folder in set(parent.glob("*")) - kept:
        shutil.rmtree(folder, ignore_errors=True)


def _replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    _flush(draft)
    draft.replace(path)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
