"""The questions that the graph alone can answer, for a workspace or a bare connection."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Self

import pandas as pd

from confoundry.errors import QuestionError, choice
from confoundry.graph.engine import TIMEOUT_SECONDS
from confoundry.queries import concepts, cooccurrence, patterns
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import combined

if TYPE_CHECKING:
    from confoundry.queries.structure.results import Dag

SEARCHES = ("combined", "exact", "psi")


class Questions(ABC):
    """Name a concept by its id, a code, a name or a synonym in any letter case."""

    def search(self, text: str, *, limit: int = 25) -> pd.DataFrame:
        """Concepts whose names hold the words of `text`, best first.

        >>> kg.search("ulcer")["name"].tolist()
        ['Peptic ulcer']
        """
        with self._context() as context:
            return concepts.search(context, text, checked_limit(limit))

    def cypher(
        self, query: str, /, *, timeout: float = TIMEOUT_SECONDS, **parameters: object
    ) -> pd.DataFrame:
        """Run a read-only query. Pass values as parameters: `$name` in the text.

        >>> kg.cypher("MATCH (c:Concept {name: $n}) RETURN c.kind AS kind", n="Gout")["kind"][0]
        'disorder'
        """
        if not timeout >= 0.01:
            raise QuestionError("The timeout must be a number of seconds above 0.")
        with self._context() as context:
            return context.engine.run(query, parameters, timeout)

    def confounders(
        self,
        drug: str,
        outcome: str,
        *,
        search: str = "combined",
        limit: int | None = None,
        until: int | None = None,
    ) -> pd.DataFrame:
        """What may lead both to the drug and to the outcome, best supported first.

        "combined" weighs all the evidence. "exact" and "psi" are Malec et al.'s searches. With no
        `limit` there are 25 rows, or for "exact" all. `until` counts only papers up to that year.

        >>> kg.confounders("celecoxib", "GI bleed", limit=2)["name"].tolist()
        ['Peptic ulcer', 'Rheumatoid arthritis']
        """
        if (name := choice("search", search, SEARCHES)) == "exact":
            return self.pattern("confounders", drug, outcome, limit=limit, until=until)
        rows = checked_limit(25 if limit is None else limit)
        with self._context() as context:
            # These read the workspace's own index, but a lost server fails every search alike.
            context.check_server()
            pair = _pair(context, drug, outcome)
            if name == "combined":
                return combined.confounders(context, *pair, rows, until)
            from confoundry.queries.structure import psi

            return psi.confounders(context, *pair, rows, until)

    def mediators(
        self, drug: str, outcome: str, *, limit: int | None = None, until: int | None = None
    ) -> pd.DataFrame:
        """What the drug causes that in turn causes the outcome.

        >>> kg.mediators("celecoxib", "GI bleed")["name"].tolist()
        ['Gastric erosion']
        """
        return self.pattern("mediators", drug, outcome, limit=limit, until=until)

    def colliders(
        self, drug: str, outcome: str, *, limit: int | None = None, until: int | None = None
    ) -> pd.DataFrame:
        """What both the drug and the outcome cause.

        >>> kg.colliders("celecoxib", "GI bleed")["name"].tolist()
        ['Anemia']
        """
        return self.pattern("colliders", drug, outcome, limit=limit, until=until)

    def pattern(
        self,
        name: str,
        drug: str,
        outcome: str,
        *,
        limit: int | None = None,
        until: int | None = None,
    ) -> pd.DataFrame:
        """Run one of the discovery patterns that `patterns` lists.

        >>> kg.pattern("label-confounders", "celecoxib", "GI bleed")["name"].tolist()
        ['Rheumatoid arthritis']
        """
        with self._context() as context:
            found = patterns.discover(context, name, *_pair(context, drug, outcome), until)
            return found[: checked_limit(limit)]

    def patterns(self) -> pd.DataFrame:
        """The built-in discovery patterns, and the workspace's own in `patterns/NAME.cypher`."""
        with self._context() as context:
            return patterns.available(context)

    def dag(
        self,
        drug: str,
        outcome: str,
        *,
        adjustment: str = "causes",
        limit: int = 40,
        until: int | None = None,
    ) -> "Dag":
        """An acyclic graph of up to `limit` concepts, with each one's role and whether to adjust.

        `adjustment` is "causes" (of either end), "minimal" or "optimal".

        >>> kg.dag("celecoxib", "GI bleed", adjustment="minimal").covariates
        ['Peptic ulcer', 'Rheumatoid arthritis', 'Chronic kidney disease', 'Gout']
        """
        from confoundry.queries.structure.dag import dag

        with self._context() as context:
            pair, size = _pair(context, drug, outcome), checked_limit(limit)
            return dag(context, *pair, limit=size, adjustment=adjustment, until=until)

    def audit(
        self,
        drug: str,
        outcome: str,
        *covariates: str | Iterable[str],
        adjustment: str = "causes",
        limit: int = 40,
        until: int | None = None,
    ) -> pd.DataFrame:
        """The verdicts of `dag` on your own covariates, given one by one or as a list.

        >>> kg.audit("celecoxib", "GI bleed", "gout", "anemia")["role"].tolist()
        ['confounder', 'collider']
        """
        from confoundry.queries.structure.dag import audit

        names = [n for each in covariates for n in ([each] if isinstance(each, str) else each)]
        with self._context() as context:
            pair, size = _pair(context, drug, outcome), checked_limit(limit)
            return audit(context, *pair, names, limit=size, adjustment=adjustment, until=until)

    def cooccurrence(self, first: str, second: str) -> pd.DataFrame:
        """Whether two concepts go together in patients. `finding` may be "untested".

        >>> kg.cooccurrence("peptic ulcer", "GI bleed")["finding"][0]
        'positive'
        """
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


def _pair(context: Context, drug: str, outcome: str) -> tuple[Selection, Selection]:
    return concepts.select(context, drug), concepts.select(context, outcome)


def checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise QuestionError("The limit cannot be negative. Give 0 for every row.")
    return limit or None
