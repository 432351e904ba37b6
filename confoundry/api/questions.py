"""The questions that the graph alone can answer, for a workspace or a bare connection."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Self

import pandas as pd

from confoundry.errors import QuestionError, suggest
from confoundry.graph.engine import TIMEOUT_SECONDS
from confoundry.queries import concepts, cooccurrence, patterns
from confoundry.queries.context import Context

SEARCHES = ("exact",)


class Questions(ABC):
    """Name a concept by its id, a code, a name or a synonym in any letter case."""

    def search(self, text: str, *, limit: int = 25) -> pd.DataFrame:
        """Concepts whose names hold the words of `text`, best first."""
        with self._context() as context:
            return concepts.search(context, text, checked_limit(limit))

    def cypher(
        self, query: str, /, *, timeout: float = TIMEOUT_SECONDS, **parameters: object
    ) -> pd.DataFrame:
        """Run a read-only query. Pass values as parameters: `$name` in the text."""
        if not timeout >= 0.01:
            raise QuestionError("The timeout must be a number of seconds above 0.")
        with self._context() as context:
            return context.engine.run(query, parameters, timeout)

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

    def cooccurrence(self, first: str, second: str) -> pd.DataFrame:
        """Whether two concepts go together in patients. `finding` may be "untested"."""
        with self._context() as context:
            pair = concepts.select(context, first), concepts.select(context, second)
            return cooccurrence.between(context, *pair)

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _context(self) -> AbstractContextManager[Context]: ...

    def _discover(
        self, pattern: str, drug: str, outcome: str, limit: int | None, until: int | None
    ) -> pd.DataFrame:
        with self._context() as context:
            pair = concepts.select(context, drug), concepts.select(context, outcome)
            return patterns.discover(context, pattern, *pair, until)[: checked_limit(limit)]


def checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise QuestionError("The limit cannot be negative. Give 0 for every row.")
    return limit or None
