"""The Python interface. Each method mirrors the command of the same name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import pandas as pd

from confoundry.errors import QuestionError, suggest
from confoundry.loaders.reading import files
from confoundry.queries import concepts, cooccurrence, evidence, patterns
from confoundry.queries.context import Context
from confoundry.queries.result import Estimate
from confoundry.workspace import config, refresh, servers, status
from confoundry.workspace.reading import Reader
from confoundry.workspace.store import Store

SEARCHES = ("exact",)


class Workspace:
    """A folder with `confoundry.toml`. Each call answers from the release current at its start.

    Name a concept by its id, a code, a name or a synonym in any letter case, or a concept set.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._store = Store.of(self.folder)
        self._reader: Reader | None = None
        self.simulated = self._config.simulated

    def refresh(self, *, force: bool = False) -> pd.DataFrame:
        """Load the sources that changed and switch to a new release. One row per source.

        A source that fails keeps its previous data, and `RefreshError` is raised at the end.
        `force` reads everything again, and replaces whatever graph the Neo4j server holds.
        """
        return refresh.refresh(self._config, self._store, force=force)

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

    def search(self, text: str, *, limit: int = 25) -> pd.DataFrame:
        """Concepts whose names hold the words of `text`, best first."""
        with self._context() as context:
            return concepts.search(context, text, _limit(limit))

    def cypher(self, query: str, /, **parameters: object) -> pd.DataFrame:
        """Run a read-only query. Pass values as parameters: `$name` in the text."""
        with self._context() as context:
            return context.engine.run(query, parameters)

    def confounders(
        self,
        drug: str,
        outcome: str,
        *,
        search: str = "exact",
        limit: int | None = None,
        until: int | None = None,
    ) -> pd.DataFrame:
        """What the drug treats that also causes the outcome, best supported first.

        `until` counts only the papers published in or before that year.
        """
        if search not in SEARCHES:
            raise QuestionError(f"There is no search {search!r}. {suggest(search, SEARCHES)}")
        return self._discover("confounders", drug, outcome, limit, until)

    def mediators(
        self, drug: str, outcome: str, *, limit: int | None = None, until: int | None = None
    ) -> pd.DataFrame:
        """What the drug causes that in turn causes the outcome."""
        return self._discover("mediators", drug, outcome, limit, until)

    def colliders(
        self, drug: str, outcome: str, *, limit: int | None = None, until: int | None = None
    ) -> pd.DataFrame:
        """What both the drug and the outcome cause."""
        return self._discover("colliders", drug, outcome, limit, until)

    def evidence(
        self, subject: str, object: str, *, limit: int | None = 100, until: int | None = None
    ) -> pd.DataFrame:
        """The sentences that link two concepts: the newest `limit` of each predicate, 0 for all."""
        with self._context() as context:
            pair = concepts.select(context, subject), concepts.select(context, object)
            return evidence.evidence(context, *pair, _limit(limit), until)

    def cooccurrence(self, first: str, second: str) -> pd.DataFrame:
        """Whether two concepts go together in patients. `finding` may be "untested"."""
        with self._context() as context:
            pair = concepts.select(context, first), concepts.select(context, second)
            return cooccurrence.between(context, *pair)

    def mentions(
        self, file: str | os.PathLike[str] | None = None, *, text: str = ""
    ) -> pd.DataFrame:
        """The concepts in a text file, or in `text`, with what the note asserts of each."""
        from confoundry.queries import mentions

        note = text if file is None else files.note_text(files.File(Path(file)), "utf-8")
        with self._context() as context:
            return mentions.mentions(context, note)

    def estimate(
        self, drug: str, outcome: str, *, comparator: str | None = None, risk_days: int = 365
    ) -> Estimate:
        """The risk ratio among new users, adjusted by overlap weights.

        Without a `comparator` one is chosen through the graph. "none" compares with non-users.
        """
        from confoundry.queries.estimate import estimate

        with self._context() as context:
            return estimate(context, drug, outcome, comparator, risk_days)

    def start_neo4j(self) -> pd.DataFrame:
        """Run a local Neo4j server that holds this graph. It answers until it is stopped."""
        servers.start_local(self._config, self._store)
        return self.neo4j_status()

    def stop_neo4j(self) -> pd.DataFrame:
        servers.local(self._store).stop()
        return self.neo4j_status()

    def neo4j_status(self) -> pd.DataFrame:
        return status.local_server(self._store)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    @property
    def _config(self) -> config.Config:
        return config.read(self.folder)

    @contextmanager
    def _context(self) -> Iterator[Context]:
        settings, reader = self._config, self._reader
        address = servers.address(settings, self._store)
        if not reader or (reader.release.name, reader.address) != (
            self._store.current_name(),
            address,
        ):
            reader = self._reader = Reader(self._store, self._store.current(), address)
        release = reader.release
        with reader.db.cursor() as db:
            literature = release.manifest["literature"]
            yield Context(
                db, reader, release.name, release.loads, literature, settings.concept_sets
            )

    def _discover(
        self, pattern: str, drug: str, outcome: str, limit: int | None, until: int | None
    ) -> pd.DataFrame:
        with self._context() as context:
            pair = concepts.select(context, drug), concepts.select(context, outcome)
            return patterns.discover(context, pattern, *pair, until)[: _limit(limit)]


def _limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise QuestionError("The limit cannot be negative. Give 0 for every row.")
    return limit or None
