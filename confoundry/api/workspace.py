"""A workspace: loading its sources, and the questions that need its tables."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from confoundry import progress
from confoundry.api.detection import Detection
from confoundry.api.questions import checked_limit
from confoundry.api.structure import Structure
from confoundry.api.studies import Studies
from confoundry.graph.neo4j.address import Address
from confoundry.interrupts import interruptible
from confoundry.queries import concepts
from confoundry.queries.context import Context
from confoundry.workspace import config, history, servers, status
from confoundry.workspace.reading import Reader
from confoundry.workspace.store import Store

if TYPE_CHECKING:
    from confoundry.report.page import Report


class Workspace(Structure, Studies, Detection):
    """A folder with `confoundry.toml`. Each call answers from the release current at its start.

    Name a concept by its id, a code, a name or a synonym in any letter case, or a concept set.
    Threads may share one.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._store = Store.of(self.folder)
        self._reader: Reader | None = None
        self._opening = threading.Lock()
        self.simulated = self._config.simulated
        if progress.is_watched():
            progress.show()

    def refresh(self, *, force: bool = False, take_over: bool = False) -> pd.DataFrame:
        """Load the sources that changed and switch to a new release. One row per source.

        A source that fails keeps its previous data, and `RefreshError` is raised at the end.
        `force` reads everything again, and accepts a source that has shrunk. `take_over` replaces
        another workspace's graph on the Neo4j server.
        """
        from confoundry.queries.structure import ahead, records
        from confoundry.workspace import refresh

        with interruptible():
            results = refresh.refresh(self._config, self._store, force=force, take_over=take_over)
        if (results["status"] == "loaded").any():
            # Now, so that the first question does not wait for them.
            with self._context() as context:
                ahead.prepare(context)
                if records.has_patients(context):
                    records.people_with(context)
        return results

    def rollback(self) -> str:
        """Go back to the previous release, on the Neo4j server too, and return its name."""
        from confoundry.workspace import refresh

        return refresh.rollback(self._config, self._store)

    def history(self) -> pd.DataFrame:
        """What was loaded, when, and from which files with which checksums. Newest first."""
        return history.read(self._store)

    def status(self, *, steps: bool = False) -> pd.DataFrame:
        """One row per source or, with `steps`, one per cleaning step."""
        if steps:
            return status.steps(self._store.current())
        return status.sources(self._config, self._store.release(self._store.current_name()))

    def patients(self) -> pd.DataFrame:
        """For each source of patient data: people, dates, what is unmapped and what was dropped."""
        return status.patients(self._store.current())

    def summary(self) -> dict[str, object]:
        """The current release, the engine that answers, and the graph's size."""
        return status.summary(self._config, self._store)

    def evidence(
        self, subject: str, object: str, *, limit: int | None = 100, until: int | None = None
    ) -> pd.DataFrame:
        """The sentences that link two concepts: the newest `limit` of each predicate, 0 for all.

        >>> kg.evidence("celecoxib", "GI bleed", limit=1)["predicate"].tolist()
        ['CAUSES', 'NEG_CAUSES']
        """
        from confoundry.queries import evidence

        with self._context() as context:
            pair = concepts.select(context, subject), concepts.select(context, object)
            return evidence.evidence(context, *pair, checked_limit(limit), until)

    def mentions(
        self, file: str | os.PathLike[str] | None = None, *, text: str = ""
    ) -> pd.DataFrame:
        """The concepts in a text file, or in `text`, with what the note asserts of each.

        >>> kg.mentions(text="Gout. No anemia.")["negated"].tolist()
        [False, True]
        """
        from confoundry.loaders.reading import files
        from confoundry.queries import mentions

        note = text if file is None else files.note_text(files.File(Path(file)), "utf-8")
        with self._context() as context:
            return mentions.mentions(context, note)

    def report(
        self,
        drug: str,
        outcome: str,
        output: str | os.PathLike[str] | None = None,
        *,
        comparator: str | None = None,
        **options: Any,
    ) -> "Report":
        """One page of all the evidence, saved as `output`. It takes the options of `estimate`.

        >>> kg.report("celecoxib", "GI bleed").to_frame()["source"].tolist()
        ['Literature', 'Label', 'FAERS', 'Patient data']
        """
        from confoundry.queries import dossier
        from confoundry.queries.effects.settings import settings_of
        from confoundry.queries.pairs import Pair
        from confoundry.report import page

        settings, pair = settings_of("new-user", options), Pair(drug, outcome, comparator)
        name = page.checked(output).name if output else "report.html"
        with self._context() as context:
            found = dossier.gather(context, pair, settings)
            loaded = status.sources(self._config, self._store.release(context.release))
        rows = loaded.dropna(subset="loaded").to_dict("records")
        command = settings.command("report", pair, "--output", name)
        report = page.render(found, rows, command, simulated=self.simulated)
        if output:
            report.save(output)
        return report

    def start_neo4j(self) -> pd.DataFrame:
        """Run a local Neo4j server that holds this graph. It answers until it is stopped."""
        from confoundry.queries import browser

        servers.start_local(self._config, self._store, browser.files())
        return self.neo4j_status()

    def stop_neo4j(self) -> pd.DataFrame:
        servers.stop_local(self._store)
        return self.neo4j_status()

    def neo4j_status(self) -> pd.DataFrame:
        return status.local_server(self._store)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def __reduce__(self) -> tuple[type["Workspace"], tuple[Path]]:
        """Another process opens the folder for itself."""
        return type(self), (self.folder,)

    @property
    def _config(self) -> config.Config:
        return config.read(self.folder)

    @contextmanager
    def _context(self) -> Iterator[Context]:
        settings = self._config
        with self._store.reading() as name:
            reader = self._reader_of(name, servers.address(settings, self._store))
            release = reader.release
            with reader.db.cursor() as db, interruptible(db):
                context = Context(
                    db,
                    reader,
                    release.name,
                    release.loads,
                    release.manifest["literature"],
                    settings.concept_sets,
                    folder=release.folder,
                    home=self.folder,
                    check_server=reader.check_server,
                    spark=settings.engine,
                )
                with closing(context):
                    yield context

    def _reader_of(self, release: str, address: Address | None) -> Reader:
        """The one that it replaces is left open, for the threads that are still using it."""
        with self._opening:
            reader = self._reader
            if not reader or (reader.release.name, reader.address) != (release, address):
                reader = self._reader = Reader(self._store, self._store.stored(release), address)
            return reader
