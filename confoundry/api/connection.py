"""Graph questions for an analyst who has a Neo4j address and no workspace."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any, NoReturn, TypeVar, cast

import pandas as pd
import pyarrow as pa

from confoundry import sql, tables
from confoundry.api.questions import Questions
from confoundry.errors import GraphError, QuestionError
from confoundry.graph.engine import to_frame
from confoundry.graph.neo4j import catalog
from confoundry.graph.neo4j.address import Address
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.interrupts import interruptible
from confoundry.queries import concepts
from confoundry.queries.context import Context

# How long a question waits for a publish to end. One that was cut off never does.
PATIENCE_SECONDS = 10
_TRIES = 5

_Question = TypeVar("_Question", bound=Callable[..., Any])


class _OvertakenError(GraphError):
    """A new release arrived during a question, whose answer may therefore mix two."""


def _repeated(question: _Question) -> _Question:
    @wraps(question)
    def ask(*arguments: Any, **options: Any) -> Any:
        kept = [list(each) if isinstance(each, Iterator) else each for each in arguments]
        for _ in range(_TRIES - 1):
            with suppress(_OvertakenError):
                return question(*kept, **options)
        return question(*kept, **options)

    return cast(_Question, ask)


class Connection(Questions):
    """A server that some workspace has published to. Sentences and patients are not on it.

    The server holds one release only, so a question that a refresh overtakes is asked again.
    """

    search = _repeated(Questions.search)
    cypher = _repeated(Questions.cypher)
    confounders = _repeated(Questions.confounders)
    pattern = _repeated(Questions.pattern)
    patterns = _repeated(Questions.patterns)
    dag = _repeated(Questions.dag)
    audit = _repeated(Questions.audit)
    cooccurrence = _repeated(Questions.cooccurrence)

    def __init__(self, address: Address) -> None:
        self._server = Neo4jEngine(address)
        self._db = sql.connect()
        try:
            self._release()
        except GraphError:
            self.close()
            raise

    @_repeated
    def evidence(self, subject: str, object: str) -> pd.DataFrame:
        """Each claim from the first concept to the second, with up to three of its papers."""
        with self._context() as context:
            first, second = concepts.select(context, subject), concepts.select(context, object)
            claims = context.match("evidence", subject=first.ids, object=second.ids)["claim"]
        columns = ["citations", "first_year", "pmids", "sources"]
        rows = [[c["type"], *map(c.get, columns)] for c in claims if c["type"] in tables.PREDICATES]
        return to_frame(["predicate", *columns], sorted(rows))

    def estimate(self, *_: object, **__: object) -> NoReturn:
        raise QuestionError(
            "An estimate needs patient records, which never reach the server. Use confoundry.open "
            "on the workspace."
        )

    def close(self) -> None:
        self._server.close()
        self._db.close()

    def __repr__(self) -> str:
        return f"Connection({self._server.address.uri!r})"

    def _release(self) -> str:
        marker, uri = self._server.marker(), self._server.address.uri
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "to_release" in marker and time.monotonic() < deadline:
            time.sleep(0.1)
            marker = self._server.marker()
        if not marker:
            raise GraphError(
                f"Neo4j at {uri} holds no Confoundry graph. Check the address and the database, or "
                "publish one with `confoundry refresh`."
            )
        if "release" not in marker:
            raise GraphError(
                f"A publish to {uri} is under way, so its graph is not whole. Ask again when the "
                "refresh has ended; if it was cut off, the next one finishes it."
            )
        return marker["release"]

    @contextmanager
    def _context(self) -> Iterator[Context]:
        release = self._release()
        with self._db.cursor() as db, interruptible(db):
            db.execute(
                """CREATE TEMP TABLE fetched (id VARCHAR PRIMARY KEY, name VARCHAR, kind VARCHAR,
                                              keys VARCHAR[], ranks INTEGER[]);
                   CREATE TEMP VIEW concepts AS
                   SELECT rowid AS concept, id, name, kind, keys AS aliases FROM fetched;
                   CREATE TEMP VIEW names AS
                   SELECT unnest(keys) AS key, rowid AS concept, unnest(ranks) AS rank
                       FROM fetched"""
            )
            try:
                yield Context(db, self._server, release, fetch_names=partial(self._fetch, db))
            finally:
                if self._server.marker().get("release") != release:
                    raise _OvertakenError("New releases kept overtaking this question. Ask again.")

    def _fetch(self, db: sql.Database, key: str, loosely: bool) -> None:
        if rows := (catalog.resembling if loosely else catalog.named)(self._server, key):
            db.register("batch", pa.Table.from_pylist(rows))
            db.execute("INSERT OR IGNORE INTO fetched BY NAME FROM batch")
