"""The `.confoundry` folder: loads and releases that never change, and which one is current."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from confoundry import durable, tables
from confoundry.errors import WorkspaceError
from confoundry.graph.schema import GraphTables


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
        return self._names()[0]

    def previous_name(self) -> str | None:
        return self._names()[1]

    def _names(self) -> list[str | None]:
        try:
            return json.loads((self.folder / "current").read_text())
        except FileNotFoundError:
            return [None, None]

    def release(self, name: str | None) -> Release | None:
        """A release that is still stored."""
        folder = self.folder / "releases" / Path(name or "-").name
        try:
            manifest = json.loads((folder / "manifest.json").read_text())
        except FileNotFoundError:
            return None
        if manifest["format"] > tables.FORMAT_VERSION:
            raise WorkspaceError(f"{self.folder} was written by a newer Confoundry. Upgrade it.")
        return Release(folder, manifest)

    def current(self) -> Release:
        return self.stored(self.current_name())

    def stored(self, name: str | None) -> Release:
        if release := self.release(name):
            return release
        raise WorkspaceError(
            f"{self.folder.parent} has no data yet. List your sources in confoundry.toml, then run "
            "`confoundry refresh`."
        )

    @contextmanager
    def reading(self) -> Iterator[str]:
        """The current release's name. That release is not cleaned away until the block ends."""
        while True:
            name = self.current_name() or self.current().name
            with self._lease(name):
                # Any cleaning that could remove it starts after this, and so sees the lease.
                if name == self.current_name():
                    yield name
                    return

    @contextmanager
    def _lease(self, name: str) -> Iterator[None]:
        """A locked file, so that the system ends the lease of a reader that is killed."""
        path = self.folder / "readers" / f"{name}.{uuid.uuid4().hex}"
        with ExitStack() as stack:
            # A workspace that cannot be written to can still be read.
            with suppress(OSError):
                stack.enter_context(FileLock(path))
                stack.callback(_remove_lease, path)
            yield

    def _being_read(self, kept: list[str | None]) -> set[str]:
        """The other releases that have a reader."""
        names = set()
        for lease in self.folder.glob("readers/*"):
            if lease.stem not in kept:
                try:
                    FileLock(lease).acquire(blocking=False).lock.release()
                except (Timeout, PermissionError):
                    names.add(lease.stem)
                else:
                    _remove_lease(lease)
        return names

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
                durable.replace(self.folder / "identity", uuid.uuid4().hex)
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
            durable.flush_all(folder)
        self.point_to(release)

    def point_to(self, release: Release) -> None:
        durable.replace(self.folder / "current", json.dumps([release.name, self.current_name()]))

    def pins(self) -> dict[str, list[str]]:
        """For each Neo4j server, the releases that it may hold."""
        path = self.folder / "pins"
        return json.loads(path.read_text()) if path.exists() else {}

    def pin(self, server: str, *releases: str | None) -> None:
        pins = self.pins() | {server: sorted(set(filter(None, releases)))}
        durable.replace(self.folder / "pins", json.dumps(pins))

    def graph(self, name: str | None) -> GraphTables | None:
        """The graph of a release that is stored or pinned."""
        for kind in ("releases", "published"):
            if (folder := self.folder / kind / Path(name or "-").name).exists():
                return GraphTables(folder)
        return None

    def clean(self) -> None:
        """Keep the current release, the previous, those being read, and servers' graphs."""
        names = self._names()
        releases = filter(None, map(self.release, {*names, *self._being_read(names)}))
        kept = {path for release in releases for path in (release.folder, *release.loads.values())}
        pinned = {
            self.folder / "published" / name for each in self.pins().values() for name in each
        }
        for target in pinned:
            if (folder := self.folder / "releases" / target.name).exists() and folder not in kept:
                target.parent.mkdir(exist_ok=True)
                folder.rename(target)
            remove_others(target, {target / "nodes", target / "relationships"})
        for kind in ("releases", "loads", "published"):
            remove_others(self.folder / kind, kept | pinned)


def _remove_lease(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def remove_others(parent: Path, kept: set[Path]) -> None:
    for folder in set(parent.glob("*")) - kept:
        if folder.is_file():
            folder.unlink()
        shutil.rmtree(folder, ignore_errors=True)
